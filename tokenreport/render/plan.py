"""Word the plan's figures, as the page, the terminal and the Markdown all show them."""

from functools import cached_property

from tokenreport.findings.fixes import WORTH_A_CHANGE
from tokenreport.findings.what_ifs.tables import present_by_harness
from tokenreport.schema.findings import WhatIf
from tokenreport.schema.plan import Plan, PlanStep
from tokenreport.schema.report import Report
from tokenreport.session.harness import OWN_CODE
from tokenreport.support.figures import dollars, listed, percent, plural, short_count


class PlanFigures:
    def __init__(self, report: Report) -> None:
        self._report, self._totals = report, report.totals
        self._plan = report.plan or Plan()
        self.steps, self.settings = self._plan.steps, self._plan.settings

    def saved(self, part: Plan | PlanStep) -> str:
        """Write a saving with its share. Tokens that have no price are counted beside the dollars."""
        tokens = short_count(part.saving_tokens)
        if not self._totals.cost_usd:
            return f"{tokens} tokens ({self.share(part)})"
        known = f"{dollars(part.saving_usd)} ({self.share(part)})"
        if not part.saving_tokens:
            return known
        return f"{known} + {tokens} unpriced tokens" if part.saving_usd else f"{tokens} unpriced tokens"

    def share(self, part: Plan | PlanStep) -> str:
        totals = self._totals
        if totals.cost_usd:
            return percent(part.saving_usd or 0, totals.cost_usd)
        return percent(part.saving_tokens, totals.input_tokens + totals.output_tokens)

    def risk_label(self, step: PlanStep) -> str:
        return "Risk to quality" if step.risks_quality else "Risk"

    @property
    def headline(self) -> str:
        if not self.steps:
            return f"{'Your latest sessions have' if self._model_left_behind else 'There is'} nothing worth changing."
        return f"{plural(len(self.steps), 'change')} would have saved {self.saved(self._plan)}."

    @property
    def why_empty(self) -> str:
        if missed := self._model_left_behind:
            return f"Earlier ones would have cost {dollars(-missed.change_usd)} less on {missed.choice}."
        return (
            f"A change has to save {WORTH_A_CHANGE:.0%} of the bill, and more if it needs a standing rule or could "
            "cost quality."
        )

    @cached_property
    def _model_left_behind(self) -> WhatIf | None:
        """Return the largest saving from a newer model that the plan passes over, as no latest session needs it."""
        needed = {now.newer_model for now in present_by_harness(self._report.replays).values()}
        least = WORTH_A_CHANGE * (self._totals.cost_usd or 0)
        passed_over = [
            each
            for each in self._report.what_ifs
            if each.kind == "newer_model" and each.choice not in needed and -each.change_usd > least
        ]
        return min(passed_over, key=lambda each: each.change_usd, default=None)

    @property
    def safe_part(self) -> str:
        """Say how much of the plan risks no quality. A lone step says that itself."""
        if len(self.steps) == 1:
            return ""
        safe = [str(number) for number, step in enumerate(self.steps, 1) if not step.risks_quality]
        together = "Each step shows only what it adds to those above it."
        if len(safe) in (0, len(self.steps)):
            return f"{together} {'None risks quality' if safe else 'Each could cost some quality'}."
        which = f"Step {safe[0]} risks" if len(safe) == 1 else f"Steps {listed(safe)} risk"
        saving = self._plan.safe_saving_usd
        return f"{together} {which} no quality{f', and alone would have saved {dollars(saving)}' if saving else ''}."

    @property
    def check(self) -> str:
        """Say how to see, a week later, whether it worked."""
        if all(session.harness == OWN_CODE for session in self._report.sessions):
            return "Record a new run, and compare it with this one: `tokenreport NEW --baseline OLD`."
        return "A week later, `tokenreport --since 7d --baseline previous` compares that week with the one before."
