"""Findings, what-ifs and settings in a terminal."""

from collections.abc import Sequence

from tokenreport.privacy.masking import printable
from tokenreport.render.evidence import evidence
from tokenreport.render.names import SETUP_NAMES
from tokenreport.render.summary import Summary
from tokenreport.render.terminal.layout import Lines, heading, indented, paragraph, table, text, verbatim
from tokenreport.schema.findings import Finding
from tokenreport.support.figures import dollars, plural, short_count, signed_dollars

_SEVERITY_STYLES = {"high": "bold red", "medium": "bold yellow"}
_SETUP_ROWS = 25
_HAVE_NO_USES = ("instructions", "harness")


def top_changes(summary: Summary) -> Lines:
    yield from _plan(summary)
    report = summary.report
    more = {plural(len(report.findings), "finding"): report.findings, "the what-ifs": report.what_ifs}
    hints = ["With --plan: the edits to make, and how to undo them."] if summary.plan.steps else []
    if listed := [name for name, things in more.items() if things]:
        hints.append(f"With --flags: {', '.join(listed)}.")
    if hints:
        yield from paragraph(" ".join(hints), "dark")


def all_findings(summary: Summary) -> Lines:
    report, worthwhile = summary.report, [each for each in summary.savings if not each.is_folded]
    yield text(f"{summary.total} {summary.extent}. {summary.story}", "bold")
    yield from _plan(summary)
    yield from _settings(summary)
    yield from _changes("Findings", summary, worthwhile)
    if folded := [each for each in summary.savings if each.is_folded]:
        amount = f"{plural(len(folded), 'small or past saving')}, {summary.saved(folded)} in all"
        yield from paragraph(f"Not worth a change: {amount}. The page and the JSON list them.", "dark")
    yield from _changes("Recurring costs", summary, [each for each in summary.observations if each.is_promoted])
    yield from setup(summary, _SETUP_ROWS)
    yield from _changes("Observations", summary, [each for each in summary.observations if not each.is_promoted])
    rows = [(signed_dollars(each.change_usd), each.title) for each in report.what_ifs]
    subject = "the priced part" if summary.is_partly_priced else "it"
    yield from table(f"What if {subject} had… (each priced alone)", rows, "><")
    for assumptions in dict.fromkeys(each.assumptions for each in report.what_ifs):
        yield indented(text(assumptions, "dark"))
    if passed := [check.kind for check in report.checks if check.status == "passed"]:
        yield from paragraph(f"Rules that passed: {', '.join(passed)}", "dark")
    skipped = [(check.kind, check.reason) for check in report.checks if check.status == "skipped"]
    yield from table("Rules that could not run", skipped, "<<")


def setup(summary: Summary, count: int) -> Lines:
    is_history = len(summary.report.sessions) > 1
    rows = [
        (
            summary.amount(summary.value(row.input_tokens, row.cost_usd), row.unpriced_tokens),
            short_count(row.tokens),
            SETUP_NAMES[row.kind],
            f"{row.name} ({row.project})" if is_history and row.project else row.name,
            "" if row.kind in _HAVE_NO_USES else plural(row.uses, "use") if row.uses else "never used",
            f"in {plural(row.sessions, 'session')}" if is_history else "",
        )
        for row in summary.costliest_setup(count)
    ]
    yield from table("What your set-up costs (with its tokens in each request)", rows, ">><<<<")
    if (rest := len(summary.report.setup) - len(rows)) > 0:
        yield indented(text(f"and {rest:,} more; --rows setup lists them all", "dark"))


def _plan(summary: Summary) -> Lines:
    plan = summary.plan
    yield from heading("What to change")
    for number, step in enumerate(plan.steps, 1):
        yield indented(text(f"{number}. {plan.saved(step)}  ", "bold", then=f"{step.title} [{step.kind}]"))
        yield indented(text(step.action), by=5)
        yield indented(text(f"{plan.risk_label(step)}: {step.risk}", "dark"), by=5)
    if not plan.steps:
        yield indented(text(f"{plan.headline} {plan.why_empty}"))
    elif plan.safe_part:
        yield indented(text(plan.safe_part))


def _changes(title: str, summary: Summary, findings: Sequence[Finding]) -> Lines:
    if findings:
        yield from heading(title)
    for finding in findings:
        lead = "info  " if finding.severity == "info" else f"{finding.severity}  {summary.saved([finding])}  "
        if finding.is_promoted:
            lead += f"{dollars(finding.observed_cost_usd, finding.unpriced_tokens)} involved  "
        style = _SEVERITY_STYLES.get(finding.severity, "bold")
        yield indented(text(lead, style, then=f"{finding.title} [{finding.kind}]"))
        if finding.fix:
            yield indented(text(finding.fix), by=6)
        yield indented(text(evidence(summary.report, finding), "dark"), by=6)


def _settings(summary: Summary) -> Lines:
    """Flush left and unwrapped, so that they can be pasted as they stand."""
    for settings in summary.plan.settings:
        saving = f" (saves {dollars(settings.saving_usd, settings.is_floor)})" if settings.saving_usd else ""
        yield from heading(f"Add to {settings.place}{saving}")
        yield from verbatim(map(printable, settings.text.rstrip("\n").split("\n")), indent="")
