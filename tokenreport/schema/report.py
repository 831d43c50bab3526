"""The whole report."""

from typing import Annotated

from msgspec import Struct

import tokenreport
from tokenreport.schema.comparison import Baseline, Budget
from tokenreport.schema.detail import REBUILT, Detail, Plain
from tokenreport.schema.findings import SEVERITIES, Check, Finding, SettingsFile, Severity, WhatIf
from tokenreport.schema.limits import LimitWindow
from tokenreport.schema.plan import Plan, ReplayTable
from tokenreport.schema.rows import AgentRow, Entry, PromptRow, PullRequestRow, RatesRow, RequestRow, SessionRow
from tokenreport.schema.setup import SetupRow
from tokenreport.schema.tables import Cell, flat_rows
from tokenreport.schema.totals import BucketSummary, Method, Normal, RegionSummary, Share, Totals
from tokenreport.schema.warnings import ReportWarning
from tokenreport.session.price_sources import PriceSource

SCHEMA_VERSION = 1
FIRST_RELEASE = "tokenreport 0.1.0"  # as `generator` names it


class Report(Struct):
    """`requests`, `region_summaries` and `rebilling_entries` each sum to `totals`."""

    schema_version: int  # 1.
    generator: Plain  # The release that made it.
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
    breakdowns: Annotated[dict[Plain, list[Share]], REBUILT]  # By model, day, label, project and so on.
    findings: list[Finding]  # Largest saving first, then observations.
    checks: list[Check]  # Every rule.
    what_ifs: list[WhatIf]  # Other choices, replayed.
    warnings: list[ReportWarning]  # Limits on these figures.
    has_placements: bool = True  # False where requests were merged to fit the page, so ranges cannot be re-summed.
    synthetic: bool = False  # True for the demo.
    baseline: Baseline | None = None  # With `--baseline`.
    budget: Budget | None = None  # With `--fail-over`.
    recent: Annotated[Baseline | None, REBUILT] = None  # A history's last days, against as many before them.
    prompts: list[PromptRow] = []  # By session, then by number. They sum to `totals`.
    setup: list[SetupRow] = []  # Costliest first.
    settings: Annotated[list[SettingsFile], REBUILT] = []  # The findings' settings, joined by file.
    pull_requests: Annotated[list[PullRequestRow], REBUILT] = []  # Costliest first.
    skips_older_files: bool = False  # `--since` left files unread, so a pull request that they opened is unknown.
    normal: Normal | None = None  # In a history with a cost.
    limits: list[LimitWindow] = []  # A plan's limit windows, in the order in which they ended.
    plan: Annotated[Plan | None, REBUILT] = None  # What to change. Null only as earlier releases stored it.
    replays: list[ReplayTable] = []  # The sums that the plan is chosen from.
    utc_offset: int | None = None  # Of a history's days, in seconds, at its last request.
    profiles: list[
        "Report"
    ] = []  # In a history, each session's own report, less the rows that stand in the tables above.

    @property
    def session_count(self) -> int:
        """How many sessions it covers. One row of `sessions` can be the sum of many."""
        return sum(row.count for row in self.sessions)

    def findings_by_severity(self) -> dict[Severity, list[Finding]]:
        return {level: [each for each in self.findings if each.severity == level] for level in SEVERITIES}

    def rows(self, table: str) -> list[dict[str, Cell]]:
        """Return one of the tables that `--rows` offers, as flat dicts."""
        return flat_rows(self, table)

    def __repr__(self) -> str:
        totals = self.totals
        cost = f"cost_usd={None if totals.cost_usd is None else round(totals.cost_usd, 4)}"
        sizes = f"sessions={self.session_count} requests={totals.requests} findings={len(self.findings)}"
        return f"<Report {cost} {sizes} warnings={len(self.warnings)} detail={self.detail!r}>"

    def price_source_of(self, request: RequestRow) -> PriceSource | None:
        """Where the request's price came from, if it has one."""
        return None if request.rates is None else self.rates[request.rates].price_source

    def _repr_html_(self) -> str:
        """The page, for a notebook. Its frame may run scripts, and cannot reach the notebook."""
        from html import escape

        page = escape(tokenreport.render_html_report(self))
        frame = 'title="tokenreport" sandbox="allow-scripts allow-downloads" width="100%" height="800" frameborder="0"'
        return f'<iframe {frame} srcdoc="{page}"></iframe>'


# One type serves four uses, and each has a name.
ProfileReport = Report  # one session, with every row
RollupReport = Report  # its request rows are cells: sums by session, day and model
JoinedReport = Report  # several profiles as flat tables
PageSummary = Report  # a rollup that is fitted to a page, beside the profiles that the page holds
