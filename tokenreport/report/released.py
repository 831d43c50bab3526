"""Fill in what the first release's reports did not hold. None of their figures changes."""

from tokenreport.read.harnesses import READERS
from tokenreport.render.wording.warnings import STORED
from tokenreport.report.build.summaries import prompt_rows
from tokenreport.report.released_findings import migrate_findings
from tokenreport.report.schema.report import Report
from tokenreport.session.harness import OWN_CODE
from tokenreport.support.grouping import grouped

_GAPS = ("missing_subagent", "unreadable_file")


def migrate(report: Report) -> None:
    harnesses = {reader.format: reader.harness.id for reader in READERS if reader.harness}
    report.totals.complete = not any(warning.code in _GAPS for warning in report.warnings)
    for warning in report.warnings:
        warning.cause, warning.reason, warning.sessions = STORED, warning.message, list(range(len(report.sessions)))
    for index, requests in grouped(report.requests, lambda row: row.session).items():
        session = report.sessions[index]
        session.harness = harnesses.get(session.format, OWN_CODE)
        session.ended = max((row.time for row in requests if row.time), default=None)
    for request in report.requests:
        request.estimated = report.totals.logged is None
        request.no_cache_data = report.method.upper_bound and not request.cache_read_tokens + request.cache_write_tokens
    report.prompts = prompt_rows(report.requests, {})
    migrate_findings(report)
    if report.baseline:
        for change in report.baseline.regions:
            change.source = change.name
        for change in report.baseline.findings:
            change.source = "A finding"
