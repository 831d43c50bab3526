"""One set of sessions against another: by how much, whether it is more than chance, and why."""

from datetime import date, timedelta

from tokenreport.history.comparison import changes
from tokenreport.history.comparison.causes import causes
from tokenreport.history.comparison.noise import judge
from tokenreport.history.comparison.part import Part
from tokenreport.history.comparison.tasks import paired_tasks
from tokenreport.history.rollup.cells import Rollup
from tokenreport.schema.comparison import Baseline
from tokenreport.support.local_days import local_day

_RECENT_DAYS = 7


def compare(before: Part, after: Part, *, per_session: bool = True, itemised: bool = True) -> Baseline:
    """`per_session` ranks the changes by what they come to in one session, which is fair where the counts differ.

    Only an `itemised` comparison has the changes by region, label and finding, which take most of its time.
    """
    then, now = before.side, after.side
    is_priced = "unpriced" not in then.caveats + now.caveats
    scale = changes.Scale(
        is_priced=is_priced, before=then.sessions if per_session else 1, after=now.sessions if per_session else 1
    )
    comparison = Baseline(
        totals=before.totals,
        cost_change_usd=None,
        token_change=now.input_tokens + now.output_tokens - then.input_tokens - then.output_tokens,
        regions=changes.by_region(before, after, scale) if itemised else [],
        labels=changes.by_label(before, after, scale) if itemised else [],
        findings=changes.by_finding(before, after, scale) if itemised else [],
        setup=changes.by_setup(before, after, scale),
        activities=changes.by_activity(before, after, scale),
        before=then,
        after=now,
        tasks=paired_tasks(before, after) if then.name else [],
    )
    if is_priced and then.cost_usd is not None and now.cost_usd is not None:
        comparison.cost_change_usd = round(now.cost_usd - then.cost_usd, 12)
        comparison.per_session_change_usd = round(now.cost_usd / now.sessions - then.cost_usd / then.sessions, 12)
        comparison.causes = causes(before, after)
        if not (before.is_pooled or after.is_pooled):  # a sum does not show how much its sessions vary
            judge(comparison, before.session_costs, after.session_costs)
    return comparison


def recent_periods(days: list[str]) -> list[tuple[str, str]]:
    """Choose the week before the last and the last; or, of under two weeks, the halves. One day has no periods."""
    dated = set(days) - {""}
    if len(dated) < 2:
        return []
    first, last = date.fromisoformat(min(dated)), date.fromisoformat(max(dated))
    length = min(_RECENT_DAYS, ((last - first).days + 1) // 2)
    return [(str(end - timedelta(length - 1)), str(end)) for end in (last - timedelta(length), last)]


def recent_change(rollup: Rollup, *, itemised: bool) -> Baseline | None:
    """Compare a history's two recent periods, if it has requests in both."""
    days = [local_day(row.time) for row in rollup.report.requests]
    parts = []
    for first, last in recent_periods(days):
        if rows := [index for index, day in enumerate(days) if first <= day <= last]:
            parts.append(Part(rollup.report, rollup.labels, rows=rows, days=(first, last)))
    return compare(parts[0], parts[1], per_session=False, itemised=itemised) if len(parts) == 2 else None
