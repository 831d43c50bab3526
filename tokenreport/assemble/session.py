"""One session's Report, before it is ranked and fitted to the page."""

from tokenreport import __version__
from tokenreport.assemble import rows
from tokenreport.assemble.sums import add_costs
from tokenreport.billing import Bill
from tokenreport.findings import Audit
from tokenreport.findings.hit import Scene
from tokenreport.grouping import grouped
from tokenreport.ledger import Ledger, Line
from tokenreport.pricing.catalogue import DEFAULT_DATE
from tokenreport.pricing.rates import usd
from tokenreport.privacy.labels import Labeller
from tokenreport.report import (
    BUCKETS,
    SCHEMA_VERSION,
    BucketSummary,
    Method,
    RegionSummary,
    Report,
    ReportWarning,
    SessionRow,
    Totals,
    Usage,
    WhatIf,
)
from tokenreport.wording import day


class Naming:
    """What a session's blocks and prompts are called."""

    def __init__(self, ledger: Ledger, labeller: Labeller) -> None:
        self.labeller = labeller
        self.prompts = rows.number_prompts(ledger)
        self.labels = rows.label_blocks(ledger, labeller, self.prompts)


def session_report(
    scene: Scene, bill: Bill, audit: Audit, what_ifs: list[WhatIf], naming: Naming, *, excerpts: bool
) -> Report:
    ledger, labeller = bill.ledger, naming.labeller
    agents = rows.agent_rows(ledger, labeller)
    requests = rows.RequestRows(ledger, labeller, agents, naming.prompts)
    regions = _region_summaries(ledger)
    totals = _totals(ledger.lines, regions, audit)
    return Report(
        schema_version=SCHEMA_VERSION,
        generator=f"tokenreport {__version__}",
        detail="excerpts" if excerpts else "labels",
        totals=totals,
        method=_method(bill),
        sessions=[_session_row(scene, bill, totals, labeller)],
        agents=list(agents.values()),
        rates=[rows.rates_row(rates, labeller) for rates in requests.rates],
        requests=requests.build({miss.line for miss in scene.misses}, audit.trips),
        region_summaries=regions,
        bucket_summaries=_bucket_summaries(ledger.lines, totals),
        rebilling_entries=rows.entry_rows(ledger, labeller, naming.labels, excerpts=excerpts),
        breakdowns={},
        findings=audit.findings,
        checks=audit.checks,
        what_ifs=what_ifs,
        warnings=[
            ReportWarning(each.code, labeller.mask(each.message)) for each in scene.session.notices + bill.notices
        ],
    )


def _totals(lines: list[Line], regions: list[RegionSummary], audit: Audit) -> Totals:
    priced = [line for line in lines if line.rates]
    cost = usd(sum([line.cost for line in priced])) if priced else None
    return Totals(
        requests=len(lines),
        input_tokens=sum([line.usage.input for line in lines]),
        cache_read_tokens=sum([line.usage.cache_read for line in lines]),
        cache_write_tokens=sum([line.usage.cache_write for line in lines]),
        output_tokens=sum([line.usage.output for line in lines]),
        cost_usd=cost,
        unpriced_requests=len(lines) - len(priced),
        rebilled_tokens=sum(region.rebilled_tokens for region in regions),
        recoverable_tokens=sum(finding.wasted_tokens for finding in audit.findings),
        recoverable_cost_usd=add_costs([0, *(each.wasted_cost_usd for each in audit.findings)]) if priced else None,
        logged=_logged(lines),
    )


def _logged(lines: list[Line]) -> Usage | None:
    logged = [(line, line.request.usage) for line in lines if line.request.usage]
    costs = [line.cost - (line.usage.output - usage.output) * line.rates.output for line, usage in logged if line.rates]
    if not logged:
        return None
    return Usage(
        requests=len(logged),
        input_tokens=sum([usage.input for _, usage in logged]),
        cache_read_tokens=sum([usage.cache_read for _, usage in logged]),
        cache_write_tokens=sum([usage.cache_write for _, usage in logged]),
        output_tokens=sum([usage.output for _, usage in logged]),
        cost_usd=usd(sum(costs)) if costs else None,
    )


def _region_summaries(ledger: Ledger) -> list[RegionSummary]:
    priced = ledger.is_priced
    summaries = []
    for region, accounts in grouped(ledger.accounts.values(), lambda account: account.block.region).items():
        cost = sum([account.cost for account in accounts])
        summaries.append(
            RegionSummary(
                region=region,
                input_tokens=sum([account.input_tokens for account in accounts]),
                output_tokens=sum([account.output_tokens for account in accounts]),
                cost_usd=usd(cost) if priced else None,
                rebilled_tokens=sum([account.rebilled_tokens for account in accounts]),
                rebilled_cost_usd=usd(cost - sum([account.first_cost for account in accounts])) if priced else None,
            )
        )
    return summaries


def _bucket_summaries(lines: list[Line], totals: Totals) -> list[BucketSummary]:
    fresh = totals.input_tokens - totals.cache_read_tokens - totals.cache_write_tokens
    tokens = (fresh, totals.cache_write_tokens, totals.cache_read_tokens, totals.output_tokens, 0)
    columns = zip(*[line.costs for line in lines if line.rates], strict=True)
    costs: list[float | None] = [usd(sum(column)) for column in columns] or [None] * len(BUCKETS)
    return [BucketSummary(*row) for row in zip(BUCKETS, tokens, costs, strict=True)]


def _method(bill: Bill) -> Method:
    lines = bill.ledger.lines
    times = [line.request.time or DEFAULT_DATE.timestamp() for line in lines if line.rates]
    ends = (min(times), max(times)) if times else ()
    return Method(
        price_source=next((sheet.source for sheet in bill.sheets if sheet and sheet.source), ""),
        price_dates=sorted(set(map(day, ends))),
        estimated_requests=bill.ledger.estimated_requests,
        upper_bound=bill.ledger.is_upper_bound,
    )


def _session_row(scene: Scene, bill: Bill, totals: Totals, labeller: Labeller) -> SessionRow:
    lines = bill.ledger.lines
    last = next((line for line in reversed(lines) if line.request.agent.is_top_level), lines[-1])
    sheet = bill.sheets[last.number]
    return SessionRow(
        name=labeller.safe(scene.session.name),
        project=labeller.project,
        format=scene.session.format,
        started=min((int(line.request.time) for line in lines if line.request.time), default=None),
        requests=totals.requests,
        input_tokens=totals.input_tokens,
        output_tokens=totals.output_tokens,
        cost_usd=totals.cost_usd,
        recoverable_cost_usd=totals.recoverable_cost_usd,
        context_tokens=last.usage.input,
        context_window=sheet.context_window if sheet else None,
    )
