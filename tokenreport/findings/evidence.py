"""Describe a finding's largest cases. Only the first few are read, since a rollup keeps no others' labels."""

from collections.abc import Callable

from tokenreport.schema.findings import CASES_SHOWN, Case, Finding
from tokenreport.schema.report import Report
from tokenreport.support.figures import quoted, short_count
from tokenreport.support.grouping import grouped
from tokenreport.support.patterns import regex

_FIGURE = regex(r"\d[\d,.]*[kM]? (?:tokens|seconds?|minutes?|hours?|days?)|line \d+")

# This describes a case that has a size, given the label of its block.
Describe = Callable[[Report, Finding, Case, str], str]


def size_of(case: Case) -> str:
    return f"{short_count(case.tokens)} tokens"


def label_and_size(report: Report, finding: Finding, case: Case, label: str) -> str:
    note = size_of(case) if label in ("", finding.subject) else f"{quoted(label)}, {size_of(case)}"
    return f"{note}, first seen at line {case.other_line}" if case.other_line else note


def size_in_each_request(report: Report, finding: Finding, case: Case, label: str) -> str:
    return f"{size_of(case)} in each request"


def largest_cases(report: Report, finding: Finding, describe: Describe = label_and_size) -> str:
    """Describe the first few cases. Of those that differ only in their figures, the first stands for all."""
    notes = [note for case in finding.cases[:CASES_SHOWN] if (note := _note(report, finding, case, describe))]
    if not notes:
        return ""
    distinct = [alike[0] for alike in grouped(notes, lambda note: _FIGURE.sub("", note)).values()]
    if finding.count > 1 and len(distinct) == 1:
        return f"the costliest {distinct[0]}"
    shown = "; ".join(distinct)
    return shown if finding.count <= len(distinct) else f"above all {shown}"


def costliest_session(report: Report, finding: Finding) -> str:
    """Describe the largest case of a finding that has one case for each session."""
    note = _note(report, finding, finding.cases[0], size_in_each_request) if finding.cases else ""
    return f"{note} of the costliest" if note and finding.sessions != 1 else note


def _note(report: Report, finding: Finding, case: Case, describe: Describe) -> str:
    label = "" if case.entry is None else report.rebilling_entries[case.entry].label
    if case.tokens:
        return describe(report, finding, case, label)
    return quoted(label) if label else ""
