"""The particulars of a finding's largest cases. Only the first few are read: a rollup keeps no others' labels."""

import re

from tokenreport.report.schema.findings import Case, Finding
from tokenreport.report.schema.report import Report
from tokenreport.support.figures import dollars, duration, quoted, short_count
from tokenreport.support.grouping import grouped

CASES_SHOWN = 3
ONCE_A_SESSION = ("unused_tool_schema", "unused_skill")
_FIGURE = re.compile(r"\d[\d,.]*[kM]? (?:tokens|seconds?|minutes?|hours?|days?)|line \d+")


def evidence_for(report: Report, finding: Finding) -> str:
    if finding.kind == "expensive_turn":
        return _expense(finding)
    cases = finding.cases[: 1 if finding.kind in ONCE_A_SESSION else CASES_SHOWN]
    notes = [note for case in cases if (note := _note(report, finding, case))]
    if not notes:
        return ""
    if finding.kind in ONCE_A_SESSION:
        return notes[0] if finding.sessions == 1 else f"{notes[0]} of the costliest"
    distinct = [alike[0] for alike in grouped(notes, lambda note: _FIGURE.sub("", note)).values()]
    if finding.count > 1 and len(distinct) == 1:
        return f"the costliest {distinct[0]}"
    shown = "; ".join(distinct)
    return shown if finding.count <= len(distinct) else f"above all {shown}"


def _expense(finding: Finding) -> str:
    parts = []
    if finding.threshold_usd is not None:
        parts.append(f"each above {dollars(finding.threshold_usd)}")
    if finding.cases and finding.cases[0].cost_usd:
        parts.append(f"the dearest {dollars(finding.cases[0].cost_usd)}")
    return ", ".join(parts)


def _note(report: Report, finding: Finding, case: Case) -> str:
    label = "" if case.entry is None else report.rebilling_entries[case.entry].label
    size = f"{short_count(case.tokens)} tokens"
    if not case.tokens:
        return quoted(label) if label else ""
    if finding.kind == "cache_miss":
        return f"{size} {_circumstance(report, finding, case, label)}"
    if finding.kind == "context_growth":
        early, late = short_count(case.tokens_before), short_count(case.tokens)
        return f"from {early} tokens a request in the first quarter to {late} in the last"
    if finding.kind in ONCE_A_SESSION or (finding.kind == "large_prefix" and finding.cause):
        return f"{size} in each request"
    if finding.kind == "large_prefix":
        return f"{size} before the first prompt, the largest part {quoted(label)}" if label else size
    if finding.kind == "empty_polls" and label:
        return f"{size} sent to check on {quoted(label)}"
    note = size if label in ("", finding.subject) else f"{quoted(label)}, {size}"
    return f"{note}, first seen at line {case.other_line}" if case.other_line else note


def _circumstance(report: Report, finding: Finding, case: Case, label: str) -> str:
    if case.seconds:
        return f"after {duration(case.seconds)} " + (f"waiting on {quoted(label)}" if label else "idle")
    if finding.cause in ("model", "short_switch", "cheaper_model"):
        return f"on moving to {quoted(report.requests[case.request].model)}"
    if case.other_line:
        return f"from line {case.other_line} of {quoted(label)} on"
    return "sent again"
