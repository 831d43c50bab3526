"""One side of a comparison: a whole report, or some rows of a rollup."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from math import ceil

from tokenreport.history.rollup.labels import PackedLabels, summed
from tokenreport.history.rollup.merged_entries import OTHER_LABELS
from tokenreport.report.build.summaries import may_be_too_high, totals_of
from tokenreport.schema.comparison import Caveat, Side, SideModel
from tokenreport.schema.report import Report
from tokenreport.schema.rows import Entry
from tokenreport.schema.sums import add_costs
from tokenreport.schema.totals import Totals
from tokenreport.support.figures import day
from tokenreport.support.grouping import grouped
from tokenreport.support.local_days import local_day


class Part:
    def __init__(
        self,
        report: Report,
        labels: Sequence[PackedLabels] = (),
        *,
        name: str = "",
        rows: Sequence[int] | None = None,
        days: Sequence[str] = (),
    ) -> None:
        """A rollup has `labels`. A period is some of its `rows`, and has `days` in place of a name."""
        self.report, self._labels, self._name, self._days = report, labels, name, days
        self.rows = None if rows is None else set(rows)
        self.requests = report.requests if rows is None else [report.requests[index] for index in rows]
        self._by_session = grouped(self.requests, lambda row: row.session)
        self.sessions = [report.sessions[index] for index in self._by_session]
        self.is_pooled = any(row.count > 1 for row in self.sessions)

    @cached_property
    def entries(self) -> list[Entry]:
        if not self._labels:
            return self.report.rebilling_entries
        return summed(self._labels if self.rows is None else (self._labels[row] for row in sorted(self.rows)))

    @cached_property
    def has_merged_labels(self) -> bool:
        """Whether it comes from a page that kept only the sums of some of its blocks."""
        is_said = any(warning.code == "merged_blocks" for warning in self.report.warnings)
        return is_said or any(entry.source == OTHER_LABELS for entry in self.entries)

    @cached_property
    def session_costs(self) -> list[float]:
        return [add_costs(row.cost_usd for row in rows) or 0 for rows in self._by_session.values()]

    @cached_property
    def totals(self) -> Totals:
        report = self.report
        if self.rows is None:
            return report.totals
        gaps = (warning.sessions for warning in report.warnings if warning.code.startswith("missing_"))
        is_whole = report.totals.complete or all(self._by_session.keys().isdisjoint(sessions) for sessions in gaps)
        return totals_of(self.requests, report.rates, [], [], complete=is_whole)

    @cached_property
    def side(self) -> Side:
        totals = self.totals
        models: Counter[str] = Counter()
        for row in self.requests:
            models[row.model] += row.count
        outcomes = [session.solved for session in self.sessions if session.solved is not None]
        has_spread = not (totals.unpriced_requests or self.is_pooled)
        return Side(
            name=self._name,
            days=list(dict.fromkeys(self._days or self._own_days())),
            sessions=self._session_count(),
            requests=totals.requests,
            models=[SideModel(name=name, requests=count) for name, count in models.most_common()],
            input_tokens=totals.input_tokens,
            cache_read_tokens=totals.cache_read_tokens,
            output_tokens=totals.output_tokens,
            cost_usd=totals.cost_usd,
            cheapest_usd=min(self.session_costs) if has_spread else None,
            dearest_usd=max(self.session_costs) if has_spread else None,
            solved=sum(outcomes) if outcomes and not self.is_pooled else None,
            caveats=self._caveats(),
        )

    def _session_count(self) -> int:
        """A pool does not say when each of its sessions ran, so a period has them in proportion to its requests."""
        return sum(
            1 if session.count == 1 else ceil(session.count * sum(row.count for row in rows) / session.requests)
            for session, rows in zip(self.sessions, self._by_session.values(), strict=True)
        )

    def _own_days(self) -> list[str]:
        times = [time for session in self.sessions for time in (session.started, session.ended) if time]
        name_day = local_day if len(self.report.sessions) > 1 else day
        return [name_day(min(times)), name_day(max(times))] if times else []

    def _caveats(self) -> list[Caveat]:
        totals = self.totals
        holds: dict[Caveat, object] = {
            "unpriced": totals.unpriced_requests,
            "estimated": totals.logged is None or totals.logged.requests < totals.requests,
            "incomplete": not totals.complete,
            "no_cache_data": may_be_too_high(self.requests),
            "pooled": self.is_pooled,
        }
        return [caveat for caveat, value in holds.items() if value]
