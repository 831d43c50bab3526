"""A report's pull requests by name, with the rest of the bill."""

from tokenreport.schema.projects import project_names
from tokenreport.schema.report import Report
from tokenreport.schema.rows import RequestRow
from tokenreport.support.grouping import grouped

NONE, NOT_KNOWN = "No pull request", "Not known"
_LED_TO_NONE = "Led to none that the logs show"


def rest_notes(report: Report) -> dict[str, str]:
    """Say what each part of the bill without a pull request is, by its name."""
    none = "Led to none, or to one from before this period" if report.skips_older_files else _LED_TO_NONE
    return {NONE: none, NOT_KNOWN: "In reports that hold no pull requests"}


def pull_request_name(project: str, number: int) -> str:
    return f"{project} #{number}".lstrip()


def pull_request_names(report: Report) -> list[str]:
    """Name the pull request of each request row, or say why it has none."""
    sessions, projects = report.sessions, project_names(report.sessions)

    def name_of(row: RequestRow) -> str:
        session = sessions[row.session]
        if row.pull_request:
            return pull_request_name(session.project and projects[row.session], row.pull_request)
        return NONE if session.knows_pull_requests else NOT_KNOWN

    return list(map(name_of, report.requests))


def by_pull_request(report: Report) -> dict[str, list[RequestRow]]:
    """Group the request rows, the costliest pull request first and the rest last. It is empty if there is none."""
    if not report.pull_requests:
        return {}
    groups = grouped(zip(pull_request_names(report), report.requests, strict=True), lambda pair: pair[0])
    order = [*(pull_request_name(row.project, row.number) for row in report.pull_requests), NONE, NOT_KNOWN]
    return {name: [row for _, row in groups[name]] for name in order if name in groups}
