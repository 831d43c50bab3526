"""The Report: what every output is made from, and the schema that archives hold.

The docstrings and field comments here are the source of docs/schema.md.
"""

from typing import Literal, get_args

from msgspec import Struct

from tokenreport.model import Basis, Region

SCHEMA_VERSION = 1
DEFAULT_COST_THRESHOLD = 0.10

Detail = Literal["numbers", "labels", "excerpts"]
Severity = Literal["high", "medium", "low", "info"]
Bucket = Literal["fresh", "cache_write", "cache_read", "output", "fees"]
Event = Literal["prompt", "miss", "compaction", "model"]

DETAIL_LEVELS: tuple[Detail, ...] = get_args(Detail)
SEVERITIES: tuple[Severity, ...] = get_args(Severity)
REGIONS: tuple[Region, ...] = get_args(Region)
BUCKETS: tuple[Bucket, ...] = get_args(Bucket)
NAMED_BY_PROMPT: tuple[Region, ...] = ("user_message", "assistant_message", "thinking")


class Usage(Struct):
    """Requests, tokens and cost."""

    requests: int  # Billed model calls.
    input_tokens: int  # Whole prompts, cached tokens included.
    cache_read_tokens: int  # The part of the input that was read from the cache.
    cache_write_tokens: int  # The part of the input that was written to the cache.
    output_tokens: int  # Thinking included.
    cost_usd: float | None  # At API list prices. Null where nothing could be priced.


class Totals(Usage):
    """The best figures for the whole report: logged usage, with placeholders recovered and gaps estimated."""

    unpriced_requests: int  # Requests whose model has no price. Their tokens count; the cost is then partial.
    rebilled_tokens: int  # Input from every send of a block after its first.
    recoverable_tokens: int  # The sum of the findings' `wasted_tokens`.
    recoverable_cost_usd: float | None  # The sum of the findings' `wasted_cost_usd`.
    logged: Usage | None  # Logged usage alone, unadjusted. Null when the input logs none.


class Method(Struct):
    """How the figures were reached."""

    price_source: str  # The price library and its version, if it was used.
    price_dates: list[str]  # The first and last dates whose prices were used.
    estimated_requests: int  # Requests that log no usage.
    upper_bound: bool  # Some requests have no cache data, so their input is priced as fresh.


class SessionRow(Struct):
    """One transcript, with its subagents."""

    name: str  # The file's name.
    project: str  # The name of its first working directory.
    format: str  # The format that it was read as.
    started: int | None  # Its first request, in seconds since 1970.
    requests: int  # Billed model calls.
    input_tokens: int  # As in `totals`.
    output_tokens: int  # As in `totals`.
    cost_usd: float | None  # As in `totals`.
    recoverable_cost_usd: float | None  # As in `totals`.
    context_tokens: int  # The size of the main agent's last request.
    context_window: int | None  # The most that this request's model accepts, where known.


class AgentRow(Struct, omit_defaults=True):
    """One line of conversation, with a context of its own."""

    name: str  # `main`, `subagent 2`, `conversation 3` or `background 1`; unique within its session.
    session: int = 0  # An index into `sessions`.
    kind: str = ""  # The harness's name for this type of subagent.
    file: str = ""  # Its own transcript, to which its line numbers refer.
    spawned_by: int | None = None  # The entry of the call that started it.


class RatesRow(Struct, frozen=True):
    """Rates that some request paid, in dollars per million tokens."""

    model: str  # The name under which the price was found.
    fresh: float  # Input that was neither read from the cache nor written to it.
    cache_write: float  # With the shorter lifetime.
    long_write: float  # A cache write with the longer lifetime.
    cache_read: float  # Input that the cache held.
    output: float  # Thinking included.
    conditions: tuple[str, ...]  # What made these differ from the standard rates, such as `long context`.


class RequestRow(Struct, omit_defaults=True, gc=False):
    """One billed model call. Its context is the first `keep` placements of its agent's last one, then `placed`."""

    model: str  # As logged.
    agent: str  # A name in `agents`.
    input_tokens: int  # The size of its context.
    output_tokens: int  # Thinking included.
    cost_usd: float | None  # Null if its model has no price.
    cache_read_tokens: int  # These are the first tokens of the context.
    cache_write_tokens: int  # These follow the reads. The rest is fresh.
    costs: list[float]  # Dollars for fresh input, cache writes, cache reads, output and fees. Empty if unpriced.
    context: list[int]  # Input tokens by region, in the order in which `Region` lists them.
    long_write_tokens: int = 0  # The first part of the writes, which has the longer lifetime.
    rates: int | None = None  # An index into `rates`.
    session: int = 0  # An index into `sessions`.
    prompt: int = 0  # The number of the prompt that it answers, within its session.
    time: int | None = None  # Seconds since 1970.
    line: int = 0  # Its line in the transcript; 0 if unknown.
    keep: int = 0  # How many placements stand unchanged.
    placed: list[int] = []  # Pairs of an entry's id and its size in tokens, flattened.
    wrote: list[int] = []  # Pairs of an entry's id and its output tokens, flattened.
    fee_entry: int | None = None  # The entry that carries its fees.
    added_tokens: int = 0  # Tokens that it sent for the first time.
    largest_added: int | None = None  # The largest entry among them.
    events: list[Event] = []  # A new prompt, a cache miss, a compaction or a change of model.
    trip: bool = False  # A finding claims its whole context at the read rate.
    call_site: str = ""  # The file and line that made the call, in a captured trace.
    count: int = 1  # Above 1, the row is the sum of this many requests.


class RegionSummary(Struct):
    """The blocks of one kind."""

    region: Region  # The kind.
    input_tokens: int  # Over all sends.
    output_tokens: int  # Written by the model.
    cost_usd: float | None  # Input, output and fees.
    rebilled_tokens: int  # Input from every send of a block after its first.
    rebilled_cost_usd: float | None  # What those sends cost.


class BucketSummary(Struct):
    """One way of being billed."""

    bucket: Bucket  # The way.
    tokens: int  # Zero for fees.
    cost_usd: float | None  # What they cost.


class Entry(Struct, omit_defaults=True, gc=False):
    """One block of context, however often it was sent."""

    id: int  # Its index in `rebilling_entries`.
    region: Region  # Its kind.
    label: str  # Its file, command, host or prompt; at the `numbers` level, the same as `source`.
    source: str  # Its tool, or its kind of text.
    tokens: int  # Its size when first sent.
    basis: Basis  # A share of logged usage, a count by the model's own tokenizer, or an estimate.
    times_sent: int  # The requests that carried it.
    input_tokens: int  # Over all sends.
    output_tokens: int  # Where the model wrote it.
    cost_usd: float | None  # Over its whole life.
    request: int  # The index of the request that wrote it, or else first sent it.
    line: int = 0  # Its line in the transcript; 0 if unknown.
    call: int | None = None  # For a result, the entry of its call.
    excerpt: str = ""  # Only at the `excerpts` level.
    count: int = 1  # Above 1, the row is the sum of this many small blocks.

    @property
    def lasting_label(self) -> str:
        """A label that means the same in another session, as a prompt's number does not."""
        return self.source if self.region in NAMED_BY_PROMPT else self.label


class Share(Struct):
    """One row of a breakdown."""

    name: str  # The project, day, model, label or call site.
    count: int  # Requests, or for a label, blocks.
    tokens: int  # Input and output.
    cost_usd: float | None  # What they cost.


class RequestCharge(Struct, array_like=True, gc=False):
    """What a finding claims of one request as a whole. Written as an array, in this order."""

    request: int  # An index into `requests`.
    start: int  # The offset in its context where the claim starts.
    end: int  # The offset where it ends.
    tokens: int  # Tokens claimed.
    cost_usd: float  # Dollars claimed.


class Finding(Struct):
    """One cause of waste, or one observation."""

    kind: str  # The rule.
    severity: Severity  # By its share of the bill: `high` from 10%, `medium` from 2%. `info` saves nothing.
    title: str  # What happened. Labels stand in curly quotation marks.
    fix: str  # What to change.
    evidence: str  # Particulars of the largest cases.
    count: int  # How many times it happened.
    wasted_tokens: int  # Tokens that it claims.
    wasted_cost_usd: float | None  # The saving, at the rates that were paid.
    observed_cost_usd: float | None  # For an observation, the whole cost of its blocks or requests.
    blocks: list[int]  # Entry ids.
    shares: list[float]  # For a saving, the part that it claims of each block's charges, trips aside.
    charges: list[RequestCharge]  # Trips, and cache charges above the read rate.
    requests: list[int]  # Where it happened: indexes into `requests`.
    lines: list[int]  # The transcript line of each of those; 0 if unknown.
    sessions: int = 1  # How many sessions it happened in.


class Check(Struct):
    """One rule, and whether it ran."""

    kind: str  # The rule.
    title: str  # What it looks for.
    status: Literal["found", "passed", "skipped"]  # Its outcome.
    reason: str  # Why it was skipped.


class WhatIf(Struct):
    """The ledger replayed under another choice. Never part of the recoverable total."""

    kind: Literal["compact_earlier", "cache_lifetime", "another_model"]  # The choice.
    title: str  # What would have been different.
    change_usd: float  # Negative is a saving.
    assumptions: str  # What the figure takes for granted.
    request: int | None = None  # Where it would have happened: an index into `requests`.


class ReportWarning(Struct, frozen=True):
    """Something that limits the figures."""

    code: str  # A stable name for its kind.
    message: str  # A sentence or two for the reader.


class Change(Struct):
    """One row of a comparison."""

    name: str  # The region, label or finding.
    tokens_before: int  # In the baseline.
    tokens_after: int  # In this report.
    cost_before_usd: float | None  # In the baseline.
    cost_after_usd: float | None  # In this report.


class Baseline(Struct):
    """The comparison with an earlier run. Each list has its largest change first."""

    totals: Totals  # The baseline's own.
    cost_change_usd: float | None  # Null unless both were priced.
    token_change: int  # Input and output.
    regions: list[Change]  # By region.
    labels: list[Change]  # By label; the smallest changes are summed in the last row.
    findings: list[Change]  # By saving.


class Report(Struct):
    """`requests`, `region_summaries` and `rebilling_entries` each sum to `totals`."""

    schema_version: int  # 1.
    generator: str  # The release that made it.
    detail: Detail  # The text that it holds.
    totals: Totals  # The bill.
    method: Method  # How it was reached.
    sessions: list[SessionRow]  # In the order in which they started.
    agents: list[AgentRow]  # In the order of their first requests.
    rates: list[RatesRow]  # Every set of rates that was paid.
    requests: list[RequestRow]  # By session, then by time.
    region_summaries: list[RegionSummary]  # Costliest first.
    bucket_summaries: list[BucketSummary]  # In the order in which `Bucket` lists them.
    rebilling_entries: list[Entry]  # In the order in which they arrived.
    breakdowns: dict[str, list[Share]]  # Cost by `model`, `day`, `label`, `project` and `call_site`, where known.
    findings: list[Finding]  # Largest saving first, then observations.
    checks: list[Check]  # Every rule.
    what_ifs: list[WhatIf]  # Other choices, replayed.
    warnings: list[ReportWarning]  # Limits on these figures.
    has_placements: bool = True  # False where requests were merged to fit the page, so ranges cannot be re-summed.
    synthetic: bool = False  # True for the demo.
    baseline: Baseline | None = None  # With `--baseline`.

    def findings_by_severity(self) -> dict[Severity, list[Finding]]:
        return {level: [each for each in self.findings if each.severity == level] for level in SEVERITIES}
