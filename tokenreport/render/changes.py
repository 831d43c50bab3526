"""A comparison and a budget, in words and rows, as the page, the Markdown and the terminal all show them."""

from collections.abc import Callable, Iterator
from itertools import accumulate

from msgspec import Struct

from tokenreport.render.names import REGION_NAMES
from tokenreport.report.schema.comparison import Baseline, Budget, CauseName, Caveat, Change, Runs, Side
from tokenreport.report.schema.report import Report
from tokenreport.support.figures import dollars, duration, first_few, percent, plural, short_count, signed_dollars

_LEAST_SHOWN = 0.0001
_CAUSE_NAMES: dict[CauseName, str] = {
    "sessions": "Sessions",
    "requests": "Requests per session",
    "context": "Context per request",
    "cache": "Input read from the cache",
    "output": "Output per request",
    "prices": "Models and prices",
}
_CAVEATS: dict[Caveat, str] = {
    "unpriced": "is not wholly priced",
    "estimated": "has usage that is estimated",
    "incomplete": "is missing part of its bill",
}


class Row(Struct, frozen=True):
    name: str
    before: str
    after: str
    change: str = ""


class Table(Struct, frozen=True):
    title: str
    rows: list[Row]
    holds_labels: bool = False


class Step(Struct, frozen=True):
    """One bar of the waterfall, from the cost before its cause to the cost after it."""

    name: str
    detail: str
    change: str
    start: float
    end: float


class Comparison:
    """With `of_totals` it asks what the bill did. Otherwise it asks what a session costs."""

    def __init__(self, baseline: Baseline, *, of_totals: bool = False) -> None:
        self.baseline = baseline
        then, now = baseline.before, baseline.after
        self._sides = (then, now) if then and now else None  # the first release kept none
        self._per_session = bool(then and now and then.sessions != now.sessions and not of_totals)
        self._of_totals = of_totals
        self._divisors = (then.sessions, now.sessions) if then and now and self._per_session else (1, 1)

    @property
    def titles(self) -> tuple[str, str]:
        """What the two sides are called."""
        if not self._sides:
            return "Baseline", "This report"
        then, now = self._sides
        if then.name == now.name != "":
            return f"{then.name} (baseline)", now.name
        return then.name or " to ".join(then.days) or "Baseline", now.name or " to ".join(now.days) or "This report"

    @property
    def headline(self) -> str:
        """The change, without a full stop."""
        baseline, (old_sessions, sessions) = self.baseline, self._divisors
        totals = baseline.totals
        amount: Callable[[float], str] = dollars
        before, change = totals.cost_usd or 0, baseline.cost_change_usd
        if change is None:
            before, change, amount = totals.input_tokens + totals.output_tokens, baseline.token_change, _tokens
        was, now = before / old_sessions, (before + change) / sessions
        earlier = f"the {amount(was)} of {self.titles[0]}" if self._of_totals else f"the baseline's {amount(was)}"
        unit = " per session" if self._per_session else ""
        if abs(now - was) < 1e-9:
            return f"The same{unit} as {earlier}"
        share = f" ({percent(abs(now - was), was)})" if was else ""
        return f"{amount(abs(now - was))}{share} {'more' if now > was else 'less'}{unit} than {earlier}"

    @property
    def verdict(self) -> str:
        """Whether the change is more than chance, and what limits it."""
        baseline, sentences = self.baseline, []
        if not self._sides or self._of_totals:
            return " ".join(self._caveats())
        noise = dollars(baseline.noise_usd)
        if baseline.verdict == "within_noise":
            sentences.append(f"A change of up to {noise} per session could be chance, so this is within noise.")
        elif baseline.verdict != "unknown":
            sentences.append(f"Chance would explain up to {noise} per session, so the change is real.")
        elif all(side.sessions == 1 for side in self._sides) and baseline.cost_change_usd:
            sentences.append("With one run on each side, it may be chance.")
        return " ".join([*sentences, *self._caveats()])

    @property
    def main_cause(self) -> str:
        """The cause that did most to move the cost the way that it went."""
        steps = [step for step in self.steps if not (self._per_session and step.name == _CAUSE_NAMES["sessions"])]
        change = sum(step.end - step.start for step in steps)
        if abs(change) < 1e-9 or (self.baseline.verdict == "within_noise" and not self._of_totals):
            return ""
        step = max(steps, key=lambda each: (each.end - each.start) * change)
        return f"The largest cause is {step.name.lower()}: {step.detail}."

    @property
    def sides(self) -> list[Row]:
        if not self._sides:
            return []
        then, now = self._sides
        rows = [Row(name, describe(then), describe(now)) for name, describe in _FACTS.items()]
        return [row for row in rows if row.before or row.after]

    @property
    def steps(self) -> list[Step]:
        if not self._sides:
            return []
        then, now = self._sides
        causes = [cause for cause in self.baseline.causes if cause.cost_change_usd]
        starts = accumulate((cause.cost_change_usd for cause in causes), initial=then.cost_usd or 0)
        return [
            Step(
                name=_CAUSE_NAMES[cause.name],
                detail=_cause_detail(cause.name, then, now),
                change=signed_dollars(cause.cost_change_usd),
                start=start,
                end=start + cause.cost_change_usd,
            )
            for cause, start in zip(causes, starts, strict=False)
        ]

    @property
    def tables(self) -> Iterator[Table]:
        baseline, unit = self.baseline, ", per session" if self._per_session else ""
        regions = {str(key): name for key, name in REGION_NAMES.items()}
        for title, changes, names, holds_labels in (
            ("Label", baseline.labels, {}, True),
            ("Set-up item", baseline.setup, {}, True),
            ("Region", baseline.regions, regions, False),
            ("Finding", baseline.findings, {}, False),
        ):
            if rows := [row for change in changes if (row := self._row(names.get(change.name, change.name), change))]:
                yield Table(title + unit, rows, holds_labels)

    @property
    def tasks(self) -> list[Row]:
        return [
            Row(
                task.name, _runs(task.before), _runs(task.after), _difference(task.before.cost_usd, task.after.cost_usd)
            )
            for task in self.baseline.tasks
        ]

    def _row(self, name: str, change: Change) -> Row | None:
        old_sessions, sessions = self._divisors
        if change.cost_before_usd is None or change.cost_after_usd is None:
            before, after = change.tokens_before / old_sessions, change.tokens_after / sessions
            sign = "+" if after > before else ""
            row = Row(name, short_count(before), short_count(after), sign + short_count(after - before))
        else:
            before, after = change.cost_before_usd / old_sessions, change.cost_after_usd / sessions
            row = Row(name, dollars(before), dollars(after), signed_dollars(after - before))
        return row if abs(after - before) >= _LEAST_SHOWN else None

    def _caveats(self) -> Iterator[str]:
        if not (self._sides and any(side.caveats for side in self._sides)):
            return
        names = ("The earlier period", "The later period") if self._of_totals else ("The baseline", "This side")
        for name, side in zip(names, self._sides, strict=True):
            if side.caveats:
                yield f"{name} {' and '.join(map(_CAVEATS.__getitem__, side.caveats))}."
        if self.baseline.cost_change_usd is None:
            yield "So tokens are compared, and not dollars."
        else:
            was, now = (
                (side.input_tokens + side.output_tokens) / count
                for side, count in zip(self._sides, self._divisors, strict=True)
            )
            yield f"In tokens{' per session' if self._per_session else ''}: {short_count(was)} to {short_count(now)}."


def budget_phrase(budget: Budget) -> str:
    """For a heading."""
    limit = dollars(budget.limit_usd) if budget.limit_percent is None else f"+{budget.limit_percent:g}%"
    phrases = {"held": f"within the {limit} budget", "over": f"over the {limit} budget"}
    return phrases.get(budget.status, f"the {limit} budget could not be checked")


def budget_sentence(report: Report, budget: Budget) -> str:
    if budget.status == "unknown":
        unpriced = plural(report.totals.unpriced_requests, "request")
        obstacles = {
            "unpriced": f"no price for {unpriced}. Use --model NAME or --prices FILE.",
            "incomplete": "part of the bill is missing, as the warnings say.",
            "baseline": "the baseline is not wholly priced, or is incomplete.",
        }
        return f"The budget cannot be checked: {obstacles.get(budget.obstacle, 'the cost is not known.')}"
    lead, relation = ("Over budget", "more than") if budget.status == "over" else ("Within budget", "at most")
    if budget.limit_percent is None or not (report.baseline and report.baseline.before):
        cost, limit = report.totals.cost_usd or 0, budget.limit_usd or 0
        if budget.status == "over" and dollars(cost) == dollars(limit):  # they round alike
            return f"{lead}: the cost is {dollars(cost - limit)} more than {dollars(limit)}."
        return f"{lead}: {dollars(cost)} is {relation} {dollars(limit)}."
    now = dollars((report.totals.cost_usd or 0) / len(report.sessions))
    then = _per_session(report.baseline.before)
    return f"{lead}: {now} per session is {relation} {budget.limit_percent:g}% above the baseline's {then}."


def _tokens(count: float) -> str:
    return f"{short_count(count)} tokens"


def _difference(before: float | None, after: float | None) -> str:
    return "" if before is None or after is None else signed_dollars(after - before)


def _cost(side: Side, divisor: int = 1) -> str:
    amount = dollars(None if side.cost_usd is None else side.cost_usd / divisor)
    is_partial = side.cost_usd is not None and {"unpriced", "incomplete"} & set(side.caveats)
    return f"at least {amount}" if is_partial else amount


def _per_session(side: Side) -> str:
    return _cost(side, side.sessions)


def _spread(side: Side) -> str:
    if side.sessions == 1:
        return ""
    spread = "" if side.cheapest_usd is None else f" ({dollars(side.cheapest_usd)} to {dollars(side.dearest_usd)})"
    return _per_session(side) + spread


def _models(side: Side) -> str:
    if len(side.models) == 1:
        return side.models[0].name
    return first_few([f"{model.name} {percent(model.requests, side.requests)}" for model in side.models], 2)


def _cache_share(side: Side) -> str:
    return percent(side.cache_read_tokens, side.input_tokens)


def _cause_detail(cause: CauseName, then: Side, now: Side) -> str:
    if cause == "prices" and _models(then) == _models(now):
        return "the same models at other rates, tiers or fees"
    describe: dict[CauseName, Callable[[Side], str]] = {
        "sessions": lambda side: f"{side.sessions:,}",
        "requests": lambda side: f"{side.requests / side.sessions:,.1f}".removesuffix(".0"),
        "context": lambda side: _tokens(side.input_tokens / side.requests),
        "cache": _cache_share,
        "output": lambda side: _tokens(side.output_tokens / side.requests),
        "prices": _models,
    }
    if cause == "cache" and _cache_share(then) == _cache_share(now):
        return " → ".join(f"{side.cache_read_tokens / (side.input_tokens or 1):.1%}" for side in (then, now))
    return f"{describe[cause](then)} → {describe[cause](now)}"


def _runs(runs: Runs) -> str:
    """Cost, requests, duration and outcome."""
    if runs.solved is None:
        outcome = runs.outcome
    elif runs.count > 1:
        outcome = f"{runs.solved} of {runs.count} solved"
    else:
        outcome = "solved" if runs.solved else "not solved"
    seconds = runs.seconds
    time = "" if seconds is None else f"{seconds:.0f} s" if seconds < 120 else duration(seconds)
    return ", ".join(filter(None, (dollars(runs.cost_usd), plural(round(runs.requests), "request"), time, outcome)))


_FACTS: dict[str, Callable[[Side], str]] = {
    "Dates": lambda side: " to ".join(side.days) if side.name else "",
    "Cost": _cost,
    "Per session": _spread,
    "Sessions": lambda side: f"{side.sessions:,}",
    "Requests": lambda side: f"{side.requests:,}",
    "Models": _models,
    "Input tokens": lambda side: short_count(side.input_tokens),
    "Read from the cache": _cache_share,
    "Output tokens": lambda side: short_count(side.output_tokens),
    "Solved": lambda side: "" if side.solved is None else f"{side.solved:,} of {side.sessions:,}",
    "Cost per solved task": lambda side: _cost(side, side.solved) if side.solved else "",
}
