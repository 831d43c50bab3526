"""What-ifs: a profile's requests replayed under another choice. They are never added to the recoverable total."""

from collections.abc import Iterable, Iterator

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


def shares_of(merged: list[WhatIf], profiles: Iterable[list[WhatIf]]) -> Iterator[list[float]]:
    """From each profile's own what-ifs, its part of the change of each that they were merged into."""
    places = {_identity(each): place for place, each in enumerate(merged)}
    for own in profiles:
        changes = [0.0] * len(merged)
        for each in own:
            place = places[_identity(each)]
            changes[place] += _change_under(merged[place].choice, each)
        yield changes


def _change_under(choice: str, what_if: WhatIf) -> float:
    if what_if.limits:
        return sum(limit.change_usd for limit in what_if.limits if str(limit.tokens) == choice)
    if what_if.steps:
        return sum(step.change_usd for step in what_if.steps if step.level == choice)
    return what_if.change_usd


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
