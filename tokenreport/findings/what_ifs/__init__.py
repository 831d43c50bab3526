"""A what-if replays a profile's requests under another choice. None is ever added to the recoverable total."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from tokenreport.charge.pricing import PriceBook
from tokenreport.findings.what_ifs import (
    another_model,
    cache_lifetime,
    compact_earlier,
    context_limit,
    effort,
    fresh_start,
    newer_model,
)
from tokenreport.findings.what_ifs.replay import Replay, ReplayContext
from tokenreport.findings.what_ifs.tables import replay_tables
from tokenreport.schema.findings import WhatIf
from tokenreport.schema.report import Report
from tokenreport.schema.sums import add_rows
from tokenreport.support.grouping import grouped

REPLAYS: dict[str, Replay] = {
    replay.kind: replay
    for replay in (
        newer_model.REPLAY,
        context_limit.REPLAY,
        fresh_start.REPLAY,
        effort.REPLAY,
        compact_earlier.REPLAY,
        cache_lifetime.REPLAY,
        another_model.REPLAY,
    )
}


def replay_profile(profile: Report, prices: PriceBook) -> None:
    """Fill in the what-ifs and the plan's tables. They need only a profile's rows, so a cut can have its own."""
    context = ReplayContext.of(profile, prices)
    harnesses = sorted({session.harness for session in profile.sessions})
    found = (each for replay in REPLAYS.values() for each in replay.run(context))
    profile.what_ifs = [replace(each, harnesses=harnesses) for each in found]
    profile.replays = replay_tables(context)


def merge_what_ifs(found: Iterable[WhatIf]) -> list[WhatIf]:
    """Keep one what-if for each choice. The context limit and the effort are chosen anew, for all the sessions."""
    groups = grouped(found, _identity)
    return [group[0] if len(group) == 1 else _merged(group) for group in groups.values()]


def changes_by_choice(own: list[WhatIf]) -> dict[str, float]:
    """Return a profile's part of every what-if that its own could be merged into, under that one's `choice_key`."""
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
    tasks = [task for each in group for task in each.tasks]
    merged = add_rows(group, ["change_usd"], request=None, harnesses=harnesses, sessions=sessions, tasks=tasks)
    if by_size := grouped((limit for each in group for limit in each.limits), lambda limit: limit.tokens):
        limits = [add_rows(by_size[size], ["change_usd", "compactions"]) for size in sorted(by_size)]
        return context_limit.with_best_limit(merged, limits)
    if by_level := grouped((step for each in group for step in each.steps), lambda step: step.level):
        steps = [add_rows(by_level[level], ["change_usd", "sessions"]) for level in sorted(by_level)]
        return effort.with_best_step(merged, steps)
    return merged
