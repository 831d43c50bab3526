"""The tables and figures that are sums over a report's rows."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from tokenreport.charge.ledger import Account
from tokenreport.charge.pricing.rates import usd
from tokenreport.charge.pricing.sheet import DEFAULT_DATE
from tokenreport.schema.findings import Finding
from tokenreport.schema.rows import PromptRow, RatesRow, RequestRow, SessionRow
from tokenreport.schema.sums import add_costs
from tokenreport.schema.totals import BUCKETS, BucketSummary, Method, RegionSummary, Totals, Usage
from tokenreport.schema.work import has_activities, prompt_outcomes
from tokenreport.support.figures import day
from tokenreport.support.grouping import grouped
from tokenreport.work.clock import seconds_of_prompt, seconds_of_session


def usage_of(requests: list[RequestRow]) -> Usage:
    return Usage(
        requests=sum([row.count for row in requests]),
        input_tokens=sum([row.input_tokens for row in requests]),
        cache_read_tokens=sum([row.cache_read_tokens for row in requests]),
        cache_write_tokens=sum([row.cache_write_tokens for row in requests]),
        output_tokens=sum([row.output_tokens for row in requests]),
        cost_usd=add_costs([row.cost_usd for row in requests]),
    )


def totals_of(
    requests: list[RequestRow],
    rates: list[RatesRow],
    regions: list[RegionSummary],
    findings: list[Finding],
    *,
    complete: bool,
) -> Totals:
    usage = usage_of(requests)
    savings = add_costs([0, *(finding.wasted_cost_usd for finding in findings)])
    return Totals(
        requests=usage.requests,
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=usage.cost_usd,
        unpriced_requests=sum([row.count for row in requests if row.cost_usd is None]),
        rebilled_tokens=sum(region.rebilled_tokens for region in regions),
        recoverable_tokens=sum(finding.wasted_tokens for finding in findings),
        recoverable_cost_usd=None if usage.cost_usd is None else savings,
        logged=_logged(requests, rates),
        complete=complete and not any(row.lacks_prefix for row in requests),
    )


def _logged(requests: list[RequestRow], rates: list[RatesRow]) -> Usage | None:
    requests = [row for row in requests if not row.estimated]
    if not requests:
        return None
    logged = usage_of(requests)
    recovered = [row for row in requests if row.recovered_tokens]
    logged.output_tokens -= sum([row.recovered_tokens for row in recovered])
    refunds = [-row.recovered_tokens * rates[row.rates].output / 1e6 for row in recovered if row.rates is not None]
    logged.cost_usd = add_costs([logged.cost_usd, *refunds])
    return logged


def method_of(requests: list[RequestRow], price_source: str) -> Method:
    priced = [row for row in requests if row.cost_usd is not None]
    times = [row.time or DEFAULT_DATE.timestamp() for row in priced]
    floors = sum([row.count for row in requests if row.lacks_prefix])
    return Method(
        price_source=price_source,
        price_dates=sorted({day(min(times)), day(max(times))}) if times else [],
        estimated_requests=sum([row.count for row in requests if row.estimated]),
        upper_bound=not floors and may_be_too_high(requests),
        floor_requests=floors,
    )


def may_be_too_high(requests: Iterable[RequestRow]) -> bool:
    """Whether the cost holds input that is priced as fresh and may have been cached. It is then no floor."""
    return any(row.no_cache_data and row.cost_usd is not None for row in requests)


def region_summaries(accounts: Iterable[Account], *, priced: bool) -> list[RegionSummary]:
    summaries = []
    for region, own in grouped(accounts, lambda account: account.block.region).items():
        cost = sum([account.cost for account in own])
        summaries.append(
            RegionSummary(
                region=region,
                input_tokens=sum([account.input_tokens for account in own]),
                output_tokens=sum([account.output_tokens for account in own]),
                cost_usd=usd(cost) if priced else None,
                rebilled_tokens=sum([account.rebilled_tokens for account in own]),
                rebilled_cost_usd=usd(cost - sum([account.first_cost for account in own])) if priced else None,
            )
        )
    return summaries


def bucket_summaries(requests: list[RequestRow]) -> list[BucketSummary]:
    usage = usage_of(requests)
    tokens = {
        "fresh": usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens,
        "cache_write": usage.cache_write_tokens,
        "cache_read": usage.cache_read_tokens,
        "output": usage.output_tokens,
        "fees": 0,
    }
    priced = [row.costs for row in requests if row.costs]
    return [
        BucketSummary(bucket=bucket, tokens=tokens[bucket], cost_usd=add_costs([costs[column] for costs in priced]))
        for column, bucket in enumerate(BUCKETS)
    ]


def prompt_rows(requests: list[RequestRow], titles: Mapping[tuple[int, int], str]) -> list[PromptRow]:
    """`titles` are by session and number."""
    groups = grouped(range(len(requests)), lambda index: (requests[index].session, requests[index].prompt))
    return [
        prompt_row([requests[index] for index in indexes], indexes[0], number, titles.get((session, number), ""))
        for (session, number), indexes in sorted(groups.items())
    ]


def prompt_row(requests: list[RequestRow], first: int, number: int, title: str) -> PromptRow:
    """Sum a prompt's requests, or some of them. Rows that earlier releases made have no times and no carried cost."""
    usage = usage_of(requests)
    carried = add_costs([row.carried_cost_usd for row in requests])
    woken = None if carried is None else add_costs([0, *(row.cost_usd for row in requests if row.wake_up)])
    return PromptRow(
        session=requests[0].session,
        number=number,
        title=title,
        requests=usage.requests,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=usage.cost_usd,
        request=first,
        wake_up_cost_usd=woken,
        carried_cost_usd=carried,
        **seconds_of_prompt(requests)._asdict(),
        **prompt_outcomes(requests, is_known=has_activities(requests)),
    )


def with_figures_of(session: SessionRow, requests: list[RequestRow], recoverable: float | None) -> SessionRow:
    usage = usage_of(requests)
    times = [row.time for row in requests if row.time]
    return replace(
        session,
        started=min(times, default=None),
        ended=max(times, default=None),
        requests=usage.requests,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=usage.cost_usd,
        recoverable_cost_usd=recoverable,
        branch=next((row.branch for row in reversed(requests) if row.branch), ""),
        **seconds_of_session(requests)._asdict(),
    )
