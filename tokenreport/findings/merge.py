"""Merge findings, checks and set-up tables by their identities, and rank them. Merging twice changes nothing."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter

from msgspec.structs import replace

from tokenreport.schema.findings import Case, Check, Finding
from tokenreport.schema.renumber import set_places
from tokenreport.schema.report import Report
from tokenreport.schema.rows import SessionRow
from tokenreport.schema.setup import ProjectUse, SetupPiece, SetupRow
from tokenreport.schema.sums import add_costs, add_rows
from tokenreport.schema.totals import Totals
from tokenreport.support.grouping import grouped

_HIGH, _MEDIUM = 0.10, 0.02
_STATUSES = ("found", "passed", "skipped")

setup_identity = attrgetter("kind", "name", "project")


def finding_identity(finding: Finding) -> tuple[str, str, str, bool]:
    return finding.kind, finding.cause, finding.subject, finding.severity == "info"


def merge_findings(findings: Iterable[Finding], session_of_request: Sequence[int]) -> list[Finding]:
    """Merge the findings that have one identity. Their references must already point into one table."""
    groups = grouped(findings, finding_identity)
    return [group[0] if len(group) == 1 else _merged(group, session_of_request) for group in groups.values()]


def rank_findings(report: Report) -> list[Finding]:
    savings = [_graded(each, report.totals) for each in report.findings if each.severity != "info"]
    savings.sort(key=lambda each: (weight_of(each, report.totals), each.wasted_tokens), reverse=True)
    return savings + [each for each in report.findings if each.severity == "info"]


def weight_of(saving: Finding, totals: Totals) -> float:
    """Return what a saving is ranked by: its dollars, or its tokens where nothing has a price."""
    if not totals.cost_usd:
        return saving.wasted_tokens
    return (saving.wasted_cost_usd or 0) + saving.unpriced_tokens * _average_rate(totals)


def share_of_bill(totals: Totals, cost: float | None, tokens: int, unpriced: int) -> float:
    """Return the part of the bill that this cost is, or where nothing has a price, the part that these tokens are."""
    if not totals.cost_usd:
        return tokens / max(1, totals.input_tokens + totals.output_tokens)
    rate = _average_rate(totals)
    return ((cost or 0) + unpriced * rate) / (totals.cost_usd + totals.unpriced_tokens * rate)


def _average_rate(totals: Totals) -> float:
    """An unpriced token weighs as much as the average priced one. This orders savings, and is never shown as a cost."""
    return (totals.cost_usd or 0) / max(1, totals.input_tokens + totals.output_tokens - totals.unpriced_tokens)


def merge_checks(checks: Iterable[Check]) -> list[Check]:
    """Keep one check for each rule, which is skipped only if it could run nowhere."""
    groups = grouped(checks, attrgetter("kind"))
    return [min(group, key=lambda check: _STATUSES.index(check.status)) for group in groups.values()]


def merge_setup(rows: list[SetupRow]) -> list[SetupRow]:
    """Merge the rows of one table that share a name, as withheld ones do. Such rows stand in one context."""
    return _costliest_first(_with_each_harness(_in_one_context, same) for same in _same_things(rows))


def join_setup(parts: list[Report]) -> list[SetupRow]:
    """Join the set-up tables of these reports, which are each merged already, given the oldest first."""
    groups = _same_things(parts[0].setup if len(parts) == 1 else chain.from_iterable(map(_with_projects, parts)))
    return _costliest_first(_with_each_harness(_over_sessions, same) for same in groups)


def project_uses(row: SetupRow, sessions: list[SessionRow]) -> list[ProjectUse]:
    """Return a row's figures by project. One that was never joined has none yet, and is of all these sessions."""
    return row.by_project or [_use_in(row, *_project_and_end(sessions))]


def _project_and_end(sessions: list[SessionRow]) -> tuple[str, int | None]:
    project = sessions[0].project if all(each.project == sessions[0].project for each in sessions) else ""
    return project, max([each.ended or 0 for each in sessions]) or None


def _use_in(row: SetupRow, project: str, ended: int | None) -> ProjectUse:
    return ProjectUse(project, row.sessions, row.uses, row.input_tokens, row.cost_usd, row.unpriced_tokens, ended)


def largest_first(cases: Iterable[Case]) -> list[Case]:
    in_order = sorted(cases, key=attrgetter("request"))
    return sorted(in_order, key=attrgetter("cost_usd", "tokens"), reverse=True)


def with_each_block_once(finding: Finding) -> Finding:
    shares = dict.fromkeys(finding.blocks, 0.0)
    for block, share in zip(finding.blocks, finding.shares, strict=False):
        shares[block] += share
    return replace(finding, blocks=list(shares), shares=list(shares.values()) if finding.shares else [])


def _merged(findings: list[Finding], session_of_request: Sequence[int]) -> Finding:
    sessions: set[int] = set()
    unplaced = 0  # sessions whose requests a finding no longer lists
    for each in findings:
        own = set(map(session_of_request.__getitem__, each.requests))
        sessions |= own
        if each.sessions > len(own):
            unplaced += each.sessions - len(own)
    thresholds = [each.threshold_usd for each in findings if each.threshold_usd is not None]
    merged = add_rows(
        findings,
        ("count", "wasted_tokens", "wasted_cost_usd", "observed_cost_usd"),
        harnesses=sorted({harness for each in findings for harness in each.harnesses}),
        blocks=[block for each in findings for block in each.blocks],
        shares=[share for each in findings for share in each.shares],
        charges=[charge for each in findings for charge in each.charges],
        sessions=len(sessions) + unplaced,
        cases=largest_first([case for each in findings for case in each.cases]),
        threshold_usd=min(thresholds, default=None),
    )
    requests = [request for each in findings for request in each.requests]
    set_places(merged, requests, [line for each in findings for line in each.lines])
    return with_each_block_once(merged)


def _graded(finding: Finding, totals: Totals) -> Finding:
    share = share_of_bill(totals, finding.wasted_cost_usd, finding.wasted_tokens, finding.unpriced_tokens)
    return replace(finding, severity="high" if share >= _HIGH else "medium" if share >= _MEDIUM else "low")


def _with_projects(report: Report) -> list[SetupRow]:
    project, ended = _project_and_end(report.sessions)

    def placed(row: SetupRow) -> SetupRow:
        if row.by_project:
            return row
        by_harness = row.by_harness and list(map(placed, row.by_harness))
        return replace(row, by_project=[_use_in(row, project, ended)], by_harness=by_harness)

    return list(map(placed, report.setup))


def _same_things(rows: Iterable[SetupRow]) -> Iterable[list[SetupRow]]:
    return grouped(rows, setup_identity).values()


def _costliest_first(rows: Iterable[SetupRow]) -> list[SetupRow]:
    return sorted(rows, key=lambda row: (row.cost_usd or 0, row.input_tokens), reverse=True)


def _in_one_context(rows: list[SetupRow]) -> SetupRow:
    return _merged_row(rows, tokens=sum([row.tokens for row in rows]), sessions=max([row.sessions for row in rows]))


def _over_sessions(rows: list[SetupRow]) -> SetupRow:
    return _merged_row(rows, tokens=rows[-1].tokens, sessions=sum([row.sessions for row in rows]))


def _with_each_harness(merge: Callable[[list[SetupRow]], SetupRow], rows: list[SetupRow]) -> SetupRow:
    """Advice is given to one program at a time, so each keeps its own figures beside the merged ones."""
    merged = merge(rows)
    if len(rows) == 1 or len(merged.harnesses) < 2:
        return merged
    groups = grouped((part for row in rows for part in row.by_harness or [row]), lambda part: tuple(part.harnesses))
    own = [replace(merge(groups[key]), blocks=[], shares=[], used_at=[]) for key in sorted(groups)]
    return replace(merged, by_harness=own)


def _merged_row(rows: list[SetupRow], *, tokens: int, sessions: int) -> SetupRow:
    if len(rows) == 1:
        return rows[0]
    shares: dict[int, float] = {}
    for row in filter(attrgetter("blocks"), rows):  # a rollup's rows have none
        for block, share in zip(row.blocks, row.shares, strict=False):
            shares[block] = shares.get(block, 0) + share
    return replace(
        rows[-1],
        harnesses=sorted({harness for row in rows for harness in row.harnesses}),
        tokens=tokens,
        input_tokens=sum([row.input_tokens for row in rows]),
        cost_usd=add_costs([row.cost_usd for row in rows]),
        unpriced_tokens=sum([row.unpriced_tokens for row in rows]),
        uses=sum([row.uses for row in rows]),
        sessions=sessions,
        # A file's lines move as it is edited, so only its latest sections can be pointed at.
        pieces=_merged_tools(rows) if rows[0].kind == "mcp_server" else rows[-1].pieces,
        blocks=list(shares),
        shares=list(shares.values()),
        used_at=sorted(request for row in rows for request in row.used_at),
        by_project=_merged_projects([use for row in rows for use in row.by_project]),
    )


def _merged_projects(uses: list[ProjectUse]) -> list[ProjectUse]:
    sums = ("sessions", "uses", "input_tokens", "cost_usd")
    return [
        same[0] if len(same) == 1 else add_rows(same, sums, ended=max([each.ended or 0 for each in same]) or None)
        for _, same in sorted(grouped(uses, attrgetter("project")).items())
    ]


def _merged_tools(rows: list[SetupRow]) -> list[SetupPiece]:
    whole = sum(row.input_tokens for row in rows) or 1
    weighed = [replace(piece, share=piece.share * row.input_tokens / whole) for row in rows for piece in row.pieces]
    merged = [
        replace(same[-1], share=round(sum(each.share for each in same), 6), uses=sum(each.uses for each in same))
        for same in grouped(weighed, lambda piece: piece.label).values()
    ]
    return sorted(merged, key=lambda piece: -piece.share)
