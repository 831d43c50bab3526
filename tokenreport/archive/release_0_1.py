"""Fill in what the first release's reports did not hold. None of their figures changes."""

from collections import defaultdict

from tokenreport.findings.fixes import ReportFacts
from tokenreport.findings.merge import largest_first
from tokenreport.findings.rule import SEVERAL
from tokenreport.read.harnesses import READERS
from tokenreport.report.build.summaries import prompt_rows
from tokenreport.schema.findings import Case, Finding, WhatIf
from tokenreport.schema.report import Report
from tokenreport.schema.rows import Entry
from tokenreport.session.harness import OWN_CODE
from tokenreport.session.model_facts import FIVE_MINUTES, ONE_HOUR
from tokenreport.support.grouping import grouped
from tokenreport.support.patterns import regex
from tokenreport.wording.findings import word_findings
from tokenreport.wording.warnings import STORED

_HARNESS_BY_FORMAT = {reader.format: reader.harness.id for reader in READERS if reader.harness}
_GAPS = ("missing_subagent", "unreadable_file")
# For each kind, words of a stored title or fix, and the cause that they show. The first found is taken.
_COPIES = {"Invoke it once": "skill", "Send this text once": "message", "": "result"}
_CAUSES = {
    "empty_polls": {"": "still_running"},
    "recurring_failure": {"not installed": "missing_command", "not been read": "not_read", "": "mismatch"},
    "repeat_tool_call": {"": "unchanged"},
    "duplicate": _COPIES,
    "near_duplicate": _COPIES,
    "unused_tool_schema": {"Tools of the MCP server": "mcp_server", "": "tools"},
    "redundant_retrieval": {"": "retrieved"},
    "heavy_tool_result": {"search one folder": "search", "quietly, or": "command", "fewer rows": "mcp", "": "tool"},
    "large_prefix": {"": "unlogged"},
    "cache_miss": {
        "An earlier message changed": "prefix",
        "on an approval": "approval",
        "session was idle": "idle",
        "Switching model": "model",
        "Switching speed": "speed",
        "tool list changed": "tools",
        "": "system",
    },
    "uncached_resend": {"": "caching_off"},
}
_ABOUT_REQUESTS = ("cache_miss", "uncached_resend", "context_growth", "expensive_turn", "empty_polls", "large_prefix")
_MERGED = regex(r": [\d,]+ smaller cases$")
_LEADING_LABEL = regex(r"“(.+)” (?:returned very long output|was run although it is not installed)")
_SERVER = regex(r"MCP server `(.+)` were")
_THRESHOLD = regex(r"each above \$([\d,]+\.\d+)")
_GROWTH = regex(r"from (\d[\d,]*(?:\.\d)?)([kM]?) tokens a request .* to (\d[\d,]*(?:\.\d)?)([kM]?) in the last")
_UNITS = {"": 1, "k": 1000, "M": 1_000_000}


def migrate(report: Report) -> None:
    report.totals.complete = not any(warning.code in _GAPS for warning in report.warnings)
    for warning in report.warnings:
        warning.cause, warning.reason, warning.sessions = STORED, warning.message, list(range(len(report.sessions)))
    for index, requests in grouped(report.requests, lambda row: row.session).items():
        session = report.sessions[index]
        session.harness = _HARNESS_BY_FORMAT.get(session.format, OWN_CODE)
        session.ended = max((row.time for row in requests if row.time), default=None)
    for request in report.requests:
        request.estimated = report.totals.logged is None
        request.no_cache_data = report.method.upper_bound and not request.cache_read_tokens + request.cache_write_tokens
    report.prompts = prompt_rows(report.requests, {})
    _migrate_findings(report)
    if report.baseline:
        for change in report.baseline.regions:
            change.source = change.name
        for change in report.baseline.findings:
            change.source = "A finding"


def _migrate_findings(report: Report) -> None:
    """Only what names no harness is from before findings were data."""
    harnesses = [session.harness or _HARNESS_BY_FORMAT.get(session.format, OWN_CODE) for session in report.sessions]
    released = [finding for finding in report.findings if not finding.harnesses]
    pauses = _pauses(report) if released else {}
    for finding in released:
        sessions = {report.requests[request].session for request in finding.requests}
        finding.harnesses = sorted({harnesses[session] for session in sessions} or set(harnesses))
        if finding.severity != "info":
            finding.cause = _cause(finding)
            _name_subject(report, finding)
        if threshold := _THRESHOLD.match(finding.evidence):
            finding.threshold_usd = float(threshold[1].replace(",", ""))
        is_about_requests = finding.kind in _ABOUT_REQUESTS
        cases = _request_cases(report, finding, pauses) if is_about_requests else _block_cases(report, finding)
        finding.cases = largest_first(cases)
    for what_if in report.what_ifs:
        if not what_if.harnesses:
            what_if.harnesses, what_if.choice = sorted(set(harnesses)), _choice(what_if)
            what_if.sessions = 1 if len(report.sessions) == 1 else 0
    if released and report.detail == "numbers":  # its sentences have gaps where the labels were
        word_findings(ReportFacts(report))


def _cause(finding: Finding) -> str:
    if _MERGED.search(finding.title):
        return SEVERAL
    sentences = f"{finding.title} {finding.fix}"
    return next((cause for words, cause in _CAUSES.get(finding.kind, {}).items() if words in sentences), SEVERAL)


def _name_subject(report: Report, finding: Finding) -> None:
    """A sentence at `numbers` may hold a name that it should not, so none is taken from there."""
    if finding.cause == "mcp_server":
        finding.source, found = "mcp_server", _SERVER.search(finding.title)
    elif finding.cause in ("command", "mcp", "tool", "missing_command") and finding.blocks:
        finding.source = report.rebilling_entries[finding.blocks[0]].source
        found = _LEADING_LABEL.fullmatch(finding.title)
    else:
        return
    finding.subject = found[1] if found and report.detail != "numbers" else finding.source


def _block_cases(report: Report, finding: Finding) -> list[Case]:
    shares = dict(zip(finding.blocks, finding.shares, strict=False))
    entries = [report.rebilling_entries[block] for block in finding.blocks if shares.get(block, 1)]
    if finding.kind == "recurring_failure":
        entries = [entry for entry in entries if entry.region == "tool_result"]
    cases = [_block_case(entry, shares.get(entry.id, 1)) for entry in entries]
    if finding.kind != "unused_tool_schema":
        return cases
    by_request: dict[int, Case] = {}
    for case in cases:
        if (first := by_request.setdefault(case.request, case)) is not case:
            first.tokens += case.tokens
            first.cost_usd += case.cost_usd
    return list(by_request.values())


def _block_case(entry: Entry, share: float) -> Case:
    return Case(
        request=entry.request,
        line=entry.line,
        entry=entry.id,
        tokens=entry.tokens if entry.count == 1 else 0,
        cost_usd=round(share * (entry.cost_usd or 0), 12),
    )


def _request_cases(report: Report, finding: Finding, pauses: dict[int, int]) -> list[Case]:
    """A row that is the sum of several requests says nothing of any one of them."""
    cases = {
        request: Case(request=request, line=line) for request, line in zip(finding.requests, finding.lines, strict=True)
    }
    single = {request: case for request, case in cases.items() if report.requests[request].count == 1}
    for charge in finding.charges:
        if case := single.get(charge.request):
            case.tokens, case.cost_usd = charge.end - charge.start, charge.cost_usd
            case.seconds = pauses.get(charge.request, 0) if finding.cause == "idle" else 0
    if finding.kind == "expensive_turn" and len(single) == len(cases):
        for request, case in single.items():
            case.cost_usd = report.requests[request].cost_usd or 0
    if (growth := _GROWTH.match(finding.evidence)) and len(cases) == 1:
        (case,) = cases.values()
        case.tokens_before, case.tokens = _count(growth[1], growth[2]), _count(growth[3], growth[4])
    return list(cases.values())


def _pauses(report: Report) -> dict[int, int]:
    """Count the seconds before each request, since its agent's last."""
    pauses: dict[int, int] = {}
    latest: defaultdict[tuple[int, str], int] = defaultdict(int)
    for index, row in enumerate(report.requests if report.has_placements else ()):
        if row.time and latest[row.session, row.agent]:
            pauses[index] = max(0, row.time - latest[row.session, row.agent])
        latest[row.session, row.agent] = row.time or 0
    return pauses


def _count(digits: str, unit: str) -> int:
    return round(float(digits.replace(",", "")) * _UNITS[unit])


def _choice(what_if: WhatIf) -> str:
    if what_if.kind == "cache_lifetime":
        return str(ONE_HOUR if "one-hour" in what_if.title else FIVE_MINUTES)
    return what_if.title.removeprefix("Run on ") if what_if.kind == "another_model" else ""
