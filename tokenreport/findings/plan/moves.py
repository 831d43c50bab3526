"""A move is one change in one harness. This lists those that the what-ifs offer, and prices any set of moves."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct

from tokenreport.findings.fixes import ReportFacts
from tokenreport.findings.rule import BillPart
from tokenreport.findings.what_ifs import REPLAYS
from tokenreport.findings.what_ifs.effort import PLANNED_EFFORT, THINKING_SAVED, lower_effort
from tokenreport.findings.what_ifs.other_families import still_in_use
from tokenreport.findings.what_ifs.tables import PLANNED_LIMITS, Bills, present_by_harness
from tokenreport.schema.findings import WhatIf, WhatIfKind
from tokenreport.schema.plan import ReplayedBill, ReplayTable
from tokenreport.support.grouping import grouped

_SESSIONS_FOR_A_LIFETIME = 5


class Move(Struct, frozen=True, kw_only=True, eq=False):
    kind: str
    harness: str
    risks_quality: bool
    is_standing_rule: bool = False
    choice: str = ""  # of a what-if
    other_family: ReplayTable | None = None  # of a newer model's, where the latest session ran on another
    finding: int | None = None  # with its saving in this harness, and the part of the bill that holds it:
    saving_usd: float = 0
    saving_tokens: int = 0
    part: BillPart = "history_usd"


class Saving(NamedTuple):
    usd: float
    tokens: int  # that have no cost


class Pricer:
    """This says what moves would have saved together."""

    def __init__(self, facts: ReportFacts) -> None:
        self.facts, self.present = facts, present_by_harness(facts.report.replays)
        self._tables = {
            harness: [(table, Bills(table)) for table in tables]
            for harness, tables in grouped(facts.report.replays, lambda table: table.harness).items()
        }

    def what_if_moves(self) -> Iterator[Move]:
        """Yield the choices that the latest sessions of each harness have not made already."""
        for harness, tables in self._tables.items():
            now = self.present[harness]
            contexts = {bill.context for table, _ in tables for bill in table.bills}
            offers: list[tuple[WhatIfKind, str, object]] = [
                ("newer_model", now.newer_model, now.newer_model),
                ("cache_lifetime", str(now.other_lifetime), now.other_lifetime and self._can_choose_lifetime(harness)),
                ("effort", PLANNED_EFFORT, lower_effort(now.effort) == PLANNED_EFFORT),
                ("fresh_start", "", "fresh_start" in contexts),
            ]
            offers += [("context_limit", str(size), str(size) in contexts) for size in PLANNED_LIMITS]
            for kind, choice, applies in offers:
                replay = REPLAYS[kind]
                if applies and replay.is_open(WhatIf(kind=kind, choice=choice, change_usd=0), now):
                    yield Move(kind=kind, choice=choice, harness=harness, risks_quality=replay.risks_quality)
            for model, table in still_in_use(self.facts.report, harness).items():
                risks = REPLAYS["newer_model"].risks_quality
                yield Move(kind="newer_model", choice=model, harness=harness, risks_quality=risks, other_family=table)

    def saving(self, moves: Sequence[Move]) -> Saving:
        by_harness = grouped(moves, lambda move: move.harness)
        dollars = sum([self._saved_in(harness, own) for harness, own in by_harness.items()])
        return Saving(dollars, sum([move.saving_tokens for move in moves]))

    def share(self, moves: Sequence[Move]) -> float:
        """Return the part of the bill that they would have saved."""
        dollars, tokens = self.saving(moves)
        return self.facts.share(dollars, tokens, tokens)

    def bills(self, harness: str, moves: Iterable[Move]) -> Iterator[tuple[ReplayTable, ReplayedBill, ReplayedBill]]:
        """Yield each of a harness's tables, with its bill as it was and as these moves would have left it."""
        own = [move for move in moves if move.harness == harness]
        choices = {move.kind: move.choice for move in own}
        models = [move.choice for move in own if move.kind == "newer_model"]
        context = "fresh_start" if "fresh_start" in choices else choices.get("context_limit", "")
        for table, bills in self._tables.get(harness, ()):
            has_model = table.newer_model in models
            has_lifetime = choices.get("cache_lifetime") == str(table.other_lifetime)
            yield table, bills.under(("", False, False)), bills.under((context, has_model, has_lifetime))

    def _can_choose_lifetime(self, harness: str) -> bool:
        """A person's pauses differ so much between sessions that a few say nothing of which lifetime pays."""
        (user,) = self.facts.users([harness])
        sessions = sum(row.count for row in self.facts.report.sessions if row.harness == harness)
        has_setting = user.option(user.controls.cache_lifetime) is not None
        return user.controls.writes_requests or (has_setting and sessions >= _SESSIONS_FOR_A_LIFETIME)

    def _saved_in(self, harness: str, moves: list[Move]) -> float:
        """A finding or a lower effort saves as much less as the replay shrinks the part of the bill that it is in."""
        bills = list(self.bills(harness, moves))
        saved = sum([before.cost_usd - after.cost_usd for _, before, after in bills])
        thinking = 0.0
        if any(move.kind == "effort" for move in moves):
            for table, before, after in bills:
                carried = table.thinking_input_usd * _left(before.history_usd, after.history_usd)
                written = table.thinking_output_usd * _left(before.output_usd, after.output_usd)
                saved += THINKING_SAVED * (carried + written)
                thinking += THINKING_SAVED * carried
        history = sum([after.history_usd for *_, after in bills])
        for move in moves:
            if move.finding is not None:
                was = sum([getattr(before, move.part) for _, before, _ in bills])
                left = _left(was, sum([getattr(after, move.part) for *_, after in bills]))
                if move.part in ("read_usd", "missed_usd"):  # whole contexts, which would hold less thinking
                    left *= _left(history, history - thinking)
                saved += move.saving_usd * left
        return saved


def _left(before: float, after: float) -> float:
    return min(1, max(0, after) / before) if before > 0 else 1
