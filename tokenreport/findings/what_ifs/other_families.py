"""Find the older models that a user still takes turns with, although the latest session ran on another family."""

from tokenreport.findings.fixes import Remedy
from tokenreport.findings.what_ifs.tables import present_by_harness
from tokenreport.schema.plan import ReplayTable
from tokenreport.schema.report import Report
from tokenreport.support.figures import quoted

_WEEK = 7 * 86_400


def still_in_use(report: Report, harness: str) -> dict[str, ReplayTable]:
    """Return the latest table of each such model, by its successor.

    In the last week it ran between two sessions on the latest one's model, and its successor did not run at all.
    """
    tables = [table for table in report.replays if table.harness == harness]
    if len(tables) < 2:
        return {}
    now = present_by_harness(tables)[harness]
    # Sessions give the times, since those of requests are merged in a rollup.
    uses = ((row.model, report.sessions[row.session]) for row in report.requests)
    ends = {(model, each.ended or 0) for model, each in uses if each.harness == harness and each.count == 1}
    recent = [(model, ended) for model, ended in ends if ended >= now.ended - _WEEK]
    since = min((ended for model, ended in recent if model == now.model), default=now.ended)
    return {
        table.newer_model: table
        for table in sorted(tables, key=lambda table: table.ended)
        if table.newer_model not in ("", now.newer_model)
        and table.ended > since
        and not (table.is_brief or any(table.newer_model in model for model, _ in recent))
    }


def in_its_place(table: ReplayTable) -> Remedy:
    """A setting would change the model of every session, so this is done by hand."""
    return Remedy(text=f"Where you would choose {quoted(table.model)}, choose `{table.newer_model}`.")
