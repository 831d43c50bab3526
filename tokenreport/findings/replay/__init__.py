"""What-ifs: a profile's requests replayed under another choice. They are never added to the recoverable total."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from tokenreport.charge.pricing import PriceBook
from tokenreport.findings.replay.choices import lower_effort, other_lifetime, other_models, with_best_step
from tokenreport.findings.replay.compaction import compact_earlier, context_limit, with_best_limit
from tokenreport.findings.replay.conversations import conversations_of
from tokenreport.report.schema.findings import WhatIf
from tokenreport.report.schema.report import Report
from tokenreport.report.sums import add_rows
from tokenreport.support.grouping import grouped


def what_ifs(profile: Report, prices: PriceBook) -> list[WhatIf]:
    """From the rows of one session's report, so that they can be worked out again for a part of it."""
    conversations = conversations_of(profile)
    found = [
        *context_limit(conversations),
        *lower_effort(profile),
        *compact_earlier(conversations),
        *other_lifetime(conversations),
        *other_models(profile, prices),
    ]
    harnesses = sorted({session.harness for session in profile.sessions})
    return [replace(each, harnesses=harnesses) for each in found]


def merge_what_ifs(found: Iterable[WhatIf]) -> list[WhatIf]:
    """One for each choice. The context limit and the effort are chosen anew, for all the sessions together."""
    groups = grouped(found, _identity)
    return [group[0] if len(group) == 1 else _merged(group) for group in groups.values()]


def changes_by_choice(own: list[WhatIf]) -> dict[str, float]:
    """A profile's part of every what-if that its own could be merged into, under the `choice_key` of that one."""
    changes: defaultdict[str, float] = defaultdict(float)
    for what_if in own:
        options = [(str(limit.tokens), limit.change_usd) for limit in what_if.limits]
        options += [(step.level, step.change_usd) for step in what_if.steps]
        for choice, change in options or [(what_if.choice, what_if.change_usd)]:
            changes[choice_key(replace(what_if, choice=choice))] += change
    return dict(changes)


def choice_key(what_if: WhatIf) -> str:
    return " ".join([*_identity(what_if), what_if.choice])


def _identity(what_if: WhatIf) -> tuple[str, str]:
    return what_if.kind, "" if what_if.limits or what_if.steps else what_if.choice


def _merged(group: list[WhatIf]) -> WhatIf:
    harnesses = sorted({harness for each in group for harness in each.harnesses})
    sessions = sum(each.sessions for each in group) if all(each.sessions for each in group) else 0
    merged = add_rows(group, ["change_usd"], request=None, harnesses=harnesses, sessions=sessions)
    if by_size := grouped((limit for each in group for limit in each.limits), lambda limit: limit.tokens):
        limits = [add_rows(by_size[size], ["change_usd", "compactions"]) for size in sorted(by_size)]
        return with_best_limit(merged, limits)
    if by_level := grouped((step for each in group for step in each.steps), lambda step: step.level):
        steps = [add_rows(by_level[level], ["change_usd", "sessions"]) for level in sorted(by_level)]
        return with_best_step(merged, steps)
    return merged
