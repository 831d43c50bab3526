"""A summary for a pull-request comment or a job summary."""

from functools import lru_cache

from tokenreport.privacy.masking import printable
from tokenreport.render.changes import budget_phrase, budget_sentence
from tokenreport.render.environment import render_template
from tokenreport.render.evidence import evidence
from tokenreport.render.story import BriefStory
from tokenreport.render.summary import Summary
from tokenreport.render.times import work_sentences
from tokenreport.schema.findings import Finding
from tokenreport.schema.plan import PlanStep
from tokenreport.schema.report import Report
from tokenreport.support.figures import with_spans
from tokenreport.support.patterns import regex

_LONGEST_SENTENCE, _LONGEST_LABEL = 600, 160  # with the template's row counts, these keep it within a comment's limit
_MARKS = {"held": "✅ ", "over": "❌ ", "unknown": "⚠️ "}
_ESCAPES = {ord(sign): f"\\{sign}" for sign in "\\`*_[]<>|~&!$"}
_AUTOLINK = regex(r"[@#](?=\w)|:(?=//|\w+:)|(?<=www)\.")
_WORD_JOINER, _APOSTROPHE = "\u2060", "'"


def render_markdown(report: Report, brief: BriefStory | None = None) -> bytes:
    summary = Summary(report)
    return render_template(
        "summary.md",
        report=report,
        summary=summary,
        brief=brief,
        verdict=_verdict(summary),
        budget=budget_sentence(report, report.budget) if report.budget and report.budget.status == "unknown" else "",
        changes=[_step_markdown(summary, step) for step in summary.plan.steps],
        work=work_sentences(summary),
        code=_cell,
        prose=prose,
        prose_cell=_prose_cell,
    ).encode()


def _verdict(summary: Summary) -> str:
    """The first line: the cost, the change, and whether the budget held."""
    report, comparison = summary.report, summary.comparison
    parts = [f"{summary.total} {summary.extent}"]
    if comparison:
        noise = " (within noise)" if comparison.baseline.verdict == "within_noise" else ""
        parts.append(comparison.headline[0].lower() + comparison.headline[1:] + noise)
    if report.budget:
        parts.append(budget_phrase(report.budget))
    if report.synthetic:
        parts.append("synthetic demo")
    mark = _MARKS[report.budget.status] if report.budget else ""
    return mark + prose(" · ".join(parts))


def _step_markdown(summary: Summary, step: PlanStep) -> str:
    risk = f"{summary.plan.risk_label(step)}: {step.risk}"
    return f"**{prose(summary.plan.saved(step))}: {prose(step.title)}**  \n{prose(step.action)}  \n{prose(risk)}"


def finding_markdown(summary: Summary, finding: Finding) -> str:
    saves = summary.saving(finding) or summary.unpriced_saving(finding)
    worth = f"{prose(summary.saved([finding], with_share=True))}: " if saves else ""
    return f"**{worth}{prose(finding.title)}**  \n{prose(finding.fix)}  \n{prose(evidence(summary.report, finding))}"


@lru_cache(maxsize=1024)  # the sessions of a history share most of their sentences
def prose(text: str) -> str:
    """Labels become code, where nothing links or mentions anyone. The rest is escaped."""
    return with_spans(printable(text)[:_LONGEST_SENTENCE], plain=_plain, label=_code, code=_code)


def _plain(text: str) -> str:
    return _AUTOLINK.sub(lambda found: found[0] + _WORD_JOINER, text.translate(_ESCAPES))


def _code(text: str) -> str:
    return f"`{printable(text)[:_LONGEST_LABEL].replace('`', _APOSTROPHE).strip() or ' '}`"


def _cell(text: str) -> str:
    """In a table, a bar ends the cell even inside code."""
    return _code(text).replace("|", r"\|")


def _prose_cell(text: str) -> str:
    return with_spans(printable(text)[:_LONGEST_SENTENCE], plain=_plain, label=_cell, code=_cell)
