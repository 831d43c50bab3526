"""What the templates and the scripts of a history's page need, beside its rollup."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date
from heapq import nlargest
from operator import attrgetter, itemgetter

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from tokenreport.history.rollup.cells import PROMPTS_KEPT
from tokenreport.render.environment import render_template
from tokenreport.render.page.context import (
    Row,
    Spent,
    Table,
    costliest,
    in_a_row,
    prompt_name,
    shared_context,
    spent_on,
    spent_on_prompt,
)
from tokenreport.render.pull_requests import by_pull_request, rest_notes
from tokenreport.render.session_titles import session_title
from tokenreport.render.summary import Summary, harness_name
from tokenreport.schema.findings import Finding
from tokenreport.schema.projects import NO_PROJECT, project_names
from tokenreport.schema.report import Report
from tokenreport.schema.rows import RequestRow
from tokenreport.schema.statement import NO_OWNER, statement
from tokenreport.support.grouping import grouped

HISTORY_SCREEN = "history/screen.html"

# What the page shows without JavaScript.
_SESSIONS_SHOWN = 300
_DAYS_SHOWN = 400
_LINES_SHOWN = 400
_ROWS_SHOWN = 15
_SESSIONS_PER_FINDING = 3
_CHART_HEIGHT = 1000

_SLIGHT_SHARE = 0.001


class SessionNames(Struct, kw_only=True):
    """What a session is called. The scripts get these too, so that they name nothing in another way."""

    key: str  # in a link: its id, which outlasts its place in a history that grows
    title: str
    owner: str
    project: str
    agent: str


def session_names(report: Report) -> list[SessionNames]:
    ids = Counter(row.id for row in report.sessions)
    return [
        SessionNames(
            key=row.id if ids[row.id] == 1 and row.id and not row.id.isdigit() else str(number),
            title=session_title(row) or f"Session {number}",
            owner=row.owner or NO_OWNER,
            project=project,
            agent=harness_name(row.harness) or row.format,
        )
        for number, (row, project) in enumerate(zip(report.sessions, project_names(report.sessions), strict=True), 1)
    ]


class HistoryPage:
    def __init__(self, report: Report, days: list[str]) -> None:
        """`days` has the local day of each request row."""
        self._report, self._summary, self._days = report, Summary(report), days
        self.names = session_names(report)
        self._evidence = list(map(self._evidence_sessions, report.findings))

    @property
    def context(self) -> dict[str, object]:
        report, names = self._report, self.names
        by_day = grouped(range(len(report.requests)), self._days.__getitem__)
        undated = by_day.pop("", [])
        days = [
            Row(name=day, spent=spent_on([report.requests[index] for index in by_day[day]]))
            for day in sorted(by_day, reverse=True)
        ]
        prompts = [
            Row(name=prompt_name(prompt), spent=spent_on_prompt(prompt), note=names[prompt.session].title)
            for prompt in self._summary.costliest_prompts(PROMPTS_KEPT)
        ]
        return shared_context(self._summary) | {
            "days": Table(rows=days[:_DAYS_SHOWN], count=len(days)),
            "daily_chart": self._daily_chart(days) if days else "",
            "undated": sum(report.requests[index].count for index in undated),
            "sessions": self._sessions(),
            "prompts": Table(rows=prompts, count=len(prompts)),
            "labels": self._summary.files_and_labels[:_ROWS_SHOWN],
            "pull_requests": self._pull_requests(),
            "statement": self._statement(),
            "dimensions": self._owner_table()
            | {
                "project": self._table_by(lambda request: names[request.session].project),
                "model": self._table_by(lambda request: request.model),
                "agent": self._table_by(lambda request: names[request.session].agent),
            },
            "evidence_sessions": self._evidence,
            "is_recent_slight": self._is_recent_slight(),
        }

    def _is_recent_slight(self) -> bool:
        """Tell whether the compared days hold so little of the bill that their change is no news."""
        recent, whole = self._report.recent, self._report.totals.cost_usd
        if not (recent and recent.before and recent.after and whole):
            return False
        return (recent.before.cost_usd or 0) + (recent.after.cost_usd or 0) < _SLIGHT_SHARE * whole

    def _owner_table(self) -> dict[str, Table]:
        if not any(row.owner for row in self._report.sessions):
            return {}
        return {"owner": self._table_by(lambda request: self.names[request.session].owner)}

    def _pull_requests(self) -> dict[str, object]:
        rows = [Row(name=name, spent=spent_on(own)) for name, own in by_pull_request(self._report).items()]
        listed = self._report.pull_requests
        shown = [
            replace(row, note=f"{own.sessions:,}") for row, own in zip(rows[:_SESSIONS_SHOWN], listed, strict=False)
        ]
        rest = [replace(row, note=rest_notes(self._report)[row.name]) for row in rows[len(listed) :]]
        return {"listed": Table(rows=shown, count=len(listed)), "rest": rest}

    def _statement(self) -> dict[str, object]:
        """List the latest month first."""
        rows = sorted(statement(self._report), key=attrgetter("month"), reverse=True)
        shown = [row._replace(owner=row.owner or NO_OWNER, project=row.project or NO_PROJECT) for row in rows]
        return {"rows": shown[:_LINES_SHOWN], "count": len(rows)}

    def _table_by(self, name_of: Callable[[RequestRow], str]) -> Table:
        groups = grouped(self._report.requests, name_of)
        return costliest((Row(name=name, spent=spent_on(rows)) for name, rows in groups.items()), _ROWS_SHOWN)

    def _sessions(self) -> Table:
        """Choose the costliest, and every one that a link leads to."""
        ranked = costliest(self._session_rows(), len(self.names))
        linked = {row.session for rows in self._evidence for row in rows}
        rows = [row for rank, row in enumerate(ranked.rows) if rank < _SESSIONS_SHOWN or row.session in linked]
        return Table(rows=rows, count=ranked.count)

    def _session_rows(self) -> Iterator[Row]:
        requests = self._report.requests
        for session, indexes in grouped(range(len(requests)), lambda index: requests[index].session).items():
            names, spent = self.names[session], spent_on([requests[index] for index in indexes])
            note = in_a_row([self._report.sessions[session].owner, names.project, names.agent, self._days[indexes[0]]])
            yield Row(name=names.title, spent=spent, note=note, session=session)

    def _evidence_sessions(self, finding: Finding) -> list[Row]:
        """List the sessions in which most of its saving lies, or most of what an observation involves."""
        requests = self._report.requests
        saved: dict[int, tuple[float, int, int]] = {}
        for charge in finding.charges:
            request = requests[charge.request]
            usd, tokens, unpriced = saved.get(request.session, (0, 0, 0))
            unpriced += charge.tokens if request.cost_usd is None else 0
            saved[request.session] = usd + charge.cost_usd, tokens + charge.tokens, unpriced
        saved = saved or {requests[index].session: (0, 0, 0) for index in finding.requests}
        return [
            Row(name=self.names[session].title, spent=Spent(0, tokens, usd, unpriced), session=session)
            for session, (usd, tokens, unpriced) in nlargest(_SESSIONS_PER_FINDING, saved.items(), key=itemgetter(1))
        ]

    def _daily_chart(self, latest_first: list[Row]) -> Markup:
        summary, first, last = self._summary, latest_first[-1].name, latest_first[0].name
        values = {
            _days_between(first, row.name): summary.value(row.spent.tokens, row.spent.usd) for row in latest_first
        }
        top = max(values.values())
        chart = render_template(
            "history/days.svg",
            title="Cost per day" if summary.priced else "Tokens per day",
            bars=[(place, round(_CHART_HEIGHT * value / (top or 1))) for place, value in values.items()],
            day_count=_days_between(first, last) + 1,
            top=summary.amount(top),
            first=first,
            last=last,
        )
        return Markup(chart)


def _days_between(first: str, last: str) -> int:
    return (date.fromisoformat(last) - date.fromisoformat(first)).days
