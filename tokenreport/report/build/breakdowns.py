"""Cost by model, day, month, owner, activity, label, file, project, harness and call site."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tokenreport.schema.files import file_of
from tokenreport.schema.projects import project_names
from tokenreport.schema.report import Report
from tokenreport.schema.rows import Entry, RequestRow
from tokenreport.schema.statement import NO_OWNER, month_of
from tokenreport.schema.sums import add_costs, add_rows, rounded
from tokenreport.schema.totals import Share
from tokenreport.schema.work import activity_parts, has_activities
from tokenreport.support.figures import day
from tokenreport.support.grouping import grouped
from tokenreport.support.local_days import local_day

_MOST_ROWS = 50
_DAY = 86_400

Row = TypeVar("Row", RequestRow, Entry)


def breakdowns(report: Report, labelled: list[Entry]) -> dict[str, list[Share]]:
    requests, sessions = report.requests, report.sessions
    days = sorted(_days(report), key=lambda share: share.name)
    tables = {
        "model": _largest(_shares(requests, lambda request: request.model)),
        "day": days,
        "month": _months(days),
        "activity": _largest(_activities(requests)),
        "label": _largest(_shares(labelled, lambda entry: entry.lasting_label)),
        "file": _largest(_files(labelled)),
        "project": _largest(_projects(report)),
        "call_site": _largest(_shares(requests, lambda request: request.call_site)),
    }
    if report.detail == "numbers":
        del tables["label"], tables["file"]
    if len(sessions) > 1:
        tables["harness"] = _largest(_shares(requests, lambda request: sessions[request.session].harness))
    return {key: rows for key, rows in tables.items() if rows}


def owner_shares(report: Report) -> list[Share]:
    """A history adds this breakdown last, since an owner may be given after a profile is finished."""
    if not any(row.owner for row in report.sessions):
        return []
    return _largest(_shares(report.requests, lambda request: report.sessions[request.session].owner or NO_OWNER))


def _months(days: list[Share]) -> list[Share]:
    months = grouped(days, lambda share: month_of(share.name) or share.name)
    return [add_rows(own, ("count", "tokens", "cost_usd"), name=month) for month, own in months.items()]


def _activities(requests: list[RequestRow]) -> list[Share]:
    if not has_activities(requests):
        return []
    return [
        Share(part.activity or "unknown", part.count, part.tokens, part.cost_usd, part.unpriced_tokens)
        for part in activity_parts(requests)
    ]


def _files(entries: list[Entry]) -> list[Share]:
    return [_share(path, own) for path, own in grouped(entries, lambda entry: file_of(entry.label)).items() if path]


def _projects(report: Report) -> list[Share]:
    if not any(row.project for row in report.sessions):
        return []
    names = project_names(report.sessions)
    return _shares(report.requests, lambda request: names[request.session])


def _days(report: Report) -> list[Share]:
    """A history's days are local. One session's are UTC, so that its report is the same everywhere."""
    if len(report.sessions) > 1:
        return _shares(report.requests, lambda request: local_day(request.time))
    names = {number: day(number * _DAY + 1) for number in {row.time // _DAY for row in report.requests if row.time}}
    return _shares(report.requests, lambda request: names[request.time // _DAY] if request.time else "")


def _shares(rows: Sequence[Row], name: Callable[[Row], str]) -> list[Share]:
    groups = grouped(rows, name)
    if list(groups) == [""]:
        return []
    return [_share(key or "unknown", group) for key, group in groups.items()]


def _share(name: str, rows: list[Row]) -> Share:
    if len(rows) == 1:  # as most labels are
        (row,) = rows
        return Share(name, row.count, row.input_tokens + row.output_tokens, row.cost_usd, row.unpriced_tokens)
    return Share(
        name=name,
        count=sum([row.count for row in rows]),
        tokens=sum([row.input_tokens + row.output_tokens for row in rows]),
        cost_usd=add_costs([row.cost_usd for row in rows]),
        unpriced_tokens=sum([row.unpriced_tokens for row in rows]),
    )


def _largest(shares: list[Share]) -> list[Share]:
    shares.sort(key=lambda share: (share.cost_usd or 0, share.tokens), reverse=True)
    if len(rest := shares[_MOST_ROWS:]) > 1:
        shares[_MOST_ROWS:] = [add_rows(rest, ("count", "tokens", "cost_usd"), name=f"{len(rest):,} others")]
    for share in shares:
        share.cost_usd = rounded(share.cost_usd)
    return shares
