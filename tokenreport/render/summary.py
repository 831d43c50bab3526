"""The headline and the breakdowns, as the page, the Markdown and the terminal all show them."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nlargest

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.read.harnesses import HARNESSES
from tokenreport.render.changes import Comparison
from tokenreport.render.names import ACTIVITY_NAMES, BUCKET_NAMES, REGION_NAMES
from tokenreport.render.plan import PlanFigures
from tokenreport.render.pull_requests import pull_request_name
from tokenreport.report.build.summaries import may_be_too_high
from tokenreport.schema.files import file_of
from tokenreport.schema.findings import Finding
from tokenreport.schema.report import Report
from tokenreport.schema.rows import Entry, PromptRow, RatesRow, RequestRow, SessionRow
from tokenreport.schema.setup import SetupRow
from tokenreport.schema.totals import BucketSummary, RegionSummary, Share
from tokenreport.session.model import Region
from tokenreport.session.price_sources import PriceSource
from tokenreport.support.figures import day, dollars, first_few, percent, plural, short_count
from tokenreport.support.grouping import grouped
from tokenreport.support.local_days import local_day
from tokenreport.support.patterns import regex

_BREAKDOWN_NAMES = {
    "owner": "owner",
    "project": "project",
    "model": "model",
    "harness": "agent",
    "call_site": "call site",
}
_REMAINDER = regex(r"[\d,]+ others")  # This is the last row of a long breakdown.
_IN_A_SENTENCE: dict[Region, str] = {
    "system": "the system prompt",
    "assistant_message": "the model's replies",
    "unlogged": "context that the transcript does not show",
}


class Part(Struct, frozen=True):
    """One row of a breakdown. `value` is dollars, or tokens where nothing was priced."""

    key: str
    name: str
    value: float
    tokens: int
    unpriced_tokens: int = 0


class RankedSession(Struct, frozen=True):
    number: int
    row: SessionRow


class NormalFigure(Struct, frozen=True):
    key: str
    name: str
    value: str  # empty where it is not known


class Summary:
    def __init__(self, report: Report) -> None:
        self.report, totals = report, report.totals
        self.priced = bool(totals.cost_usd)
        self.is_partly_priced = self.priced and totals.unpriced_requests > 0
        self.whole = self.value(totals.input_tokens + totals.output_tokens, totals.cost_usd)
        self.comparison = Comparison(report.baseline) if report.baseline else None
        self.recent = Comparison(report.recent, of_totals=True) if report.recent else None
        self.plan = PlanFigures(report)
        self.savings = [finding for finding in report.findings if finding.severity != "info"]
        self.observations = [finding for finding in report.findings if finding.severity == "info"]
        self.regions = [
            self._part(row.region, REGION_NAMES[row.region], row.input_tokens + row.output_tokens, row)
            for row in report.region_summaries
        ]
        buckets = (row for row in report.bucket_summaries if row.tokens or row.cost_usd)
        self.buckets = [self._part(row.bucket, BUCKET_NAMES[row.bucket], row.tokens, row) for row in buckets]
        self.activities = [
            self._part(row.name, ACTIVITY_NAMES[row.name].name, row.tokens, row)
            for row in report.breakdowns.get("activity", [])
        ]

    def value(self, tokens: int, cost: float | None) -> float:
        return cost or 0 if self.priced else tokens

    def amount(self, value: float, unpriced: int = 0) -> str:
        return dollars(value, unpriced) if self.priced else f"{short_count(value)} tokens"

    def amount_of(self, row: Part | Entry | PromptRow | RequestRow | SessionRow) -> str:
        return self.amount(row.value if isinstance(row, Part) else self.row_value(row), row.unpriced_tokens)

    def share(self, value: float, unpriced: int = 0) -> str:
        """Shares are of the priced part, so what is wholly unpriced has none."""
        return "" if unpriced and not value else percent(value, self.whole)

    def share_of(self, part: Part) -> str:
        return self.share(part.value, part.unpriced_tokens)

    def scope(self, noun: str) -> str:
        """Name what the dollars and their shares are of."""
        return f"the priced part of the {noun}" if self.is_partly_priced else f"the whole {noun}"

    def saved(self, changes: Sequence[Finding], *, with_share: bool = False) -> str:
        """Write what these would save together. Tokens that have no price are counted beside the dollars."""
        value, unpriced = sum(map(self.saving, changes)), sum(map(self.unpriced_saving, changes))
        known = f"{self.amount(value)} ({self.share(value)})" if with_share else self.amount(value)
        if not unpriced:
            free = sum(each.wasted_tokens for each in changes)
            return f"{short_count(free)} free tokens" if free and not value else known
        rest = f"{short_count(unpriced)} unpriced tokens"
        return f"{known} + {rest}" if value else rest

    def unpriced_saving(self, change: Finding) -> int:
        """Count the tokens that it would save beyond its `saving`."""
        if not self.priced or change.severity == "info":
            return 0
        return change.unpriced_tokens

    def saving(self, finding: Finding) -> float:
        return self.value(finding.wasted_tokens, finding.wasted_cost_usd)

    def row_value(self, row: Entry | PromptRow | RequestRow | SessionRow) -> float:
        return self.value(row.input_tokens + row.output_tokens, row.cost_usd)

    def beyond(self, rows: Iterable[Entry | RequestRow]) -> float:
        """What a table that shows only these rows leaves out."""
        return self.whole - sum(map(self.row_value, rows))

    def breakdown(self, key: str) -> list[Part]:
        name = harness_name if key == "harness" else str
        return [self._part("", name(row.name), row.tokens, row) for row in self.report.breakdowns.get(key, [])]

    @property
    def files_and_labels(self) -> list[Part]:
        """Rank each file by its whole cost, among the commands and other text."""
        files, labels = (
            [part for part in self.breakdown(key) if not _REMAINDER.fullmatch(part.name)] for key in ("file", "label")
        )
        # A stored report may lack the breakdown by file.
        others = [part for part in labels if not (files and file_of(part.name))]
        return sorted([*files, *others], key=lambda part: (part.value, part.tokens), reverse=True)

    def breakdowns_worth_showing(self) -> Iterator[tuple[str, list[Part]]]:
        """Choose the breakdowns with something to compare. Labels have a view of their own."""
        for key, name in _BREAKDOWN_NAMES.items():
            parts = self.breakdown(key)
            if len(parts) > 1 or (parts and key == "call_site"):
                yield name, parts

    @property
    def normal(self) -> list[NormalFigure]:
        if not (normal := self.report.normal):
            return []
        session, prompt, share = normal.median_session_usd, normal.median_prompt_usd, normal.dearest_five_share
        priced = "priced " if self.is_partly_priced else ""
        return [
            NormalFigure("session", f"Median {priced}session", "" if session is None else dollars(session)),
            NormalFigure("prompt", f"Median {priced}prompt", "" if prompt is None else dollars(prompt)),
            NormalFigure("dearest", "Share of the five costliest sessions", "" if share is None else percent(share, 1)),
        ]

    def costliest_blocks(self, count: int) -> list[Entry]:
        return nlargest(count, self.report.rebilling_entries, key=self.row_value)

    def costliest_prompts(self, count: int) -> list[PromptRow]:
        return nlargest(count, (prompt for prompt in self.report.prompts if prompt.number), key=self.row_value)

    def costliest_setup(self, count: int) -> list[SetupRow]:
        return nlargest(count, self.report.setup, key=lambda row: self.value(row.input_tokens, row.cost_usd))

    def costliest_sessions(self) -> list[RankedSession]:
        """A row that sums many sessions is not one of them."""
        numbered = (RankedSession(n, row) for n, row in enumerate(self.report.sessions, 1) if row.count == 1)
        return sorted(numbered, key=lambda each: self.row_value(each.row), reverse=True)

    @property
    def total(self) -> str:
        totals, method = self.report.totals, self.report.method
        if totals.cost_usd == 0 and totals.complete and not totals.unpriced_requests:
            return f"{dollars(0)} for {self.amount(self.whole)}"
        if not self.priced:
            return self.amount(self.whole) if totals.complete else f"At least {self.amount(self.whole)}"
        if totals.complete and not totals.unpriced_requests:
            is_estimate = method.estimated_requests * 10 > totals.requests
            return f"About {dollars(self.whole)}" if is_estimate else dollars(self.whole)
        if may_be_too_high(self.report.requests):
            return f"About {dollars(self.whole, totals.unpriced_requests)}"
        return f"At least {dollars(self.whole)}"

    @property
    def extent(self) -> str:
        requests, sessions = plural(self.report.totals.requests, "request"), self.report.session_count
        about = "about " if any(row.count > 1 and row.is_partial for row in self.report.sessions) else ""
        return f"across {requests} in {about}{sessions:,} sessions" if sessions > 1 else f"across {requests}"

    @property
    def all_clear(self) -> str:
        """What to say when no saving calls for a change."""
        if self.savings:
            return "No finding is worth a change"
        checks = self.report.checks
        skipped = sum(check.status == "skipped" for check in checks)
        if 3 * skipped > len(checks):
            return f"Too little is logged for {skipped} of the {len(checks)} rules, and the others found no waste"
        return "No rule found waste"

    @property
    def story(self) -> str:
        """Where most of it went, and how much need not have."""
        regions = self.report.region_summaries
        subject = _IN_A_SENTENCE.get(regions[0].region, REGION_NAMES[regions[0].region].lower())
        again = [self.value(region.rebilled_tokens, region.rebilled_cost_usd) for region in regions]
        if again[0] >= self.whole / 4 and 2 * again[0] > self.regions[0].value:
            went = f"{self.share(again[0])} went on re-reading {subject}"
        elif sum(again) >= self.whole / 2:
            went = f"{self.share(sum(again))} went on re-reading earlier context"
        else:
            went = f"{self.share(self.regions[0].value)} went on {subject}"
        if self.is_partly_priced:
            went = f"Of the priced part, {went}"
        if not (self.savings or self.plan.steps):
            return f"{went}. {self.all_clear}."
        return f"{went}. {self.plan.headline}"

    @property
    def provenance(self) -> str:
        totals, method = self.report.totals, self.report.method
        usage = "From logged usage" if totals.logged else "Estimated from the text"
        if totals.logged and method.estimated_requests:
            usage += f", with {plural(method.estimated_requests, 'request')} estimated"
        if totals.cost_usd is None:
            return f"{usage}. No price is known, so figures are in tokens."
        limits = []
        if totals.unpriced_requests:
            share = percent(totals.unpriced_tokens, totals.input_tokens + totals.output_tokens)
            limits.append(f"{plural(totals.unpriced_requests, 'request')} could not be priced ({share} of the tokens).")
        if self.is_partly_priced:
            limits.append("Shares are of the priced part.")
        if not totals.complete:
            limits.append("Part of the bill is missing; the warnings say which.")
        if may_be_too_high(self.report.requests):
            partly = "Some input has no cache data, and may have cost less."
            limits.append(partly if limits else "Without cache data, this is an upper bound.")
        if totals.logged and totals.logged.output_tokens != totals.output_tokens and not method.estimated_requests:
            logged = dollars(totals.logged.cost_usd, totals.unpriced_requests)
            limits.append(f"The log's placeholder output counts alone give {logged}.")
        return " ".join([f"{usage}, {self._price_sources}", *limits])

    @property
    def _price_sources(self) -> str:
        """Where there are several, the others each get a sentence with their part of the cost."""
        report = self.report
        phrases: dict[PriceSource | None, str] = {
            "list": f"at API list prices of {' to '.join(report.method.price_dates)}",
            "own": "at your own prices",
            "logged": "at the costs that the agent logged",
            "free": "on a free model",
        }
        by_source = grouped(report.requests, report.price_source_of)
        first, *others = [source for source in phrases if source in by_source] or ["list"]
        sentences = [f"{phrases[first]}."]
        for source in others:
            rows = by_source[source]
            count = sum(row.count for row in rows)
            cost = "" if source == "free" else f" ({dollars(sum(row.cost_usd or 0 for row in rows))})"
            sentences.append(f"{plural(count, 'request')}{cost} {'is' if count == 1 else 'are'} {phrases[source]}.")
        return " ".join(sentences)

    @property
    def rates(self) -> list[RatesRow]:
        """List the rates that were paid. Logged costs can give each request its own, and the first stands for them."""
        rows = grouped(self.report.rates, lambda row: row.model if row.price_source == "logged" else id(row))
        return [
            replace(first, conditions=(*first.conditions, "varies by request")) if others else first
            for first, *others in rows.values()
        ]

    @property
    def subject(self) -> list[str]:
        """What the report is about, in a few short facts."""
        report, first = self.report, self.report.sessions[0]
        models = first_few([part.name for part in self.breakdown("model") if part.name != "unknown"], 2)
        pull_requests = (row for row in report.pull_requests if row.requests == report.totals.requests)
        whole = next((pull_request_name(row.project, row.number) for row in pull_requests), "")
        if len(report.sessions) > 1:
            agents = first_few([part.name for part in self.breakdown("harness")], 3)
            times = [time for row in report.sessions for time in (row.started, row.ended) if time]
            days = dict.fromkeys(map(local_day, (min(times), max(times)))) if times else {}
            return list(filter(None, [whole, " to ".join(days), agents]))
        place = whole or first.project or first.name
        return list(filter(None, [first.title, place, first.format, models, day(first.started)]))

    def _part(self, key: str, name: str, tokens: int, row: RegionSummary | BucketSummary | Share) -> Part:
        return Part(key, name, self.value(tokens, row.cost_usd), tokens, row.unpriced_tokens)


def harness_name(harness: str) -> str:
    return HARNESSES[harness].name if harness in HARNESSES else harness
