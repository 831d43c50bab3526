"""Check a report against --fail-over."""

from tokenreport.cli.arguments import Limit
from tokenreport.history.comparison.budget import absolute_budget, relative_budget
from tokenreport.render.changes import budget_sentence
from tokenreport.schema.comparison import Budget
from tokenreport.schema.report import Report

_EXIT_STATUS = {"held": 0, "over": 1, "unknown": 2}


def budget_of(report: Report, limit: Limit) -> Budget:
    if limit.is_percent and report.baseline:
        return relative_budget(report.totals, report.baseline, limit.amount)
    return absolute_budget(report.totals, limit.amount)


def check_budget(report: Report, limit: Limit | None) -> tuple[int, str]:
    """Return the exit status, and why it is not zero."""
    if limit is None:
        return 0, ""
    budget = budget_of(report, limit)
    sentence = budget_sentence(report, budget)
    return _EXIT_STATUS[budget.status], "" if budget.status == "held" else sentence[0].lower() + sentence[1:]
