"""Sizes -> Ledger: find each request's rates, and say what limits the result."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.charge.ledger import Ledger, build_ledger
from tokenreport.charge.logged_costs import with_logged_costs
from tokenreport.charge.pricing import CostModel, PriceBook
from tokenreport.charge.pricing.rates import Rates
from tokenreport.charge.pricing.sheet import Sheet
from tokenreport.charge.stated_costs import match_stated_costs
from tokenreport.session.model import EARLIER_HISTORY, Session
from tokenreport.session.notice import Notice
from tokenreport.session.price_sources import ANOTHER_MODEL, LOGGED_COST
from tokenreport.size.steps import SizedRequest, Sizes


class Bill(Struct, kw_only=True):
    ledger: Ledger
    sheets: list[Sheet | None]  # one for each of the ledger's requests
    notices: list[Notice]


def bill_session(session: Session, sizes: Sizes, prices: PriceBook) -> Bill:
    steps, cost_model = sizes.steps, prices.cost_model
    sheets = [prices.sheet_for(step.request, step.usage) for step in steps]
    rates = [_rates_paid(step, sheet, cost_model) if sheet else None for step, sheet in zip(steps, sheets, strict=True)]
    if not cost_model.model:
        rates = with_logged_costs(steps, rates)
    at_list_prices = not (cost_model.model or cost_model.overrides)
    notices = match_stated_costs(session, steps, rates) if at_list_prices else []
    ledger = build_ledger(sizes, rates)
    notices += _price_notices(ledger, sheets, cost_model)
    notices += _size_notices(ledger)
    return Bill(ledger=ledger, sheets=sheets, notices=notices)


def _rates_paid(step: SizedRequest, sheet: Sheet, cost_model: CostModel) -> Rates:
    is_one_known_prompt = not (step.request.summed or step.request.is_share)
    rates = sheet.rates(step.usage.input if is_one_known_prompt else 0)
    if cost_model.replaces(step.request.model):
        return replace(rates, conditions=(*rates.conditions, ANOTHER_MODEL))
    return rates


def _price_notices(ledger: Ledger, sheets: list[Sheet | None], cost_model: CostModel) -> Iterator[Notice]:
    unpriced_models, unpriced_usage = Counter[str](), Counter[str]()
    ignored_variants = set[str]()
    for billed, sheet in zip(ledger.requests, sheets, strict=True):
        if sheet and billed.rates and LOGGED_COST not in billed.rates.conditions:
            ignored_variants.update(sheet.ignored)
        if billed.rates is None:
            unpriced_models[cost_model.model or billed.request.model] += 1
        elif counts := billed.rates.unpriced(billed.usage):
            unpriced_usage.update(counts)
    for model, count in unpriced_models.items():
        yield Notice(code="unpriced_model", model=model, count=count)
    for noun, count in unpriced_usage.items():
        yield Notice(code="unpriced_usage", cause=noun, count=count, leaves_gap=True)
    for name in sorted(ignored_variants):
        yield Notice(code="tier_not_priced", cause=name)


def _size_notices(ledger: Ledger) -> Iterator[Notice]:
    if floors := sum(billed.lacks_prefix for billed in ledger.requests):
        yield Notice(code="estimated_usage", cause="no_prefix", count=floors)
    if estimated := ledger.estimated_requests - floors:
        yield Notice(code="estimated_usage", count=estimated)
    if unanswered := [billed for billed in ledger.requests if not (billed.request.usage or billed.request.output)]:
        yield Notice(code="estimated_usage", cause="unanswered", count=len(unanswered))
    if any(billed.rates and billed.is_priced_as_fresh for billed in ledger.requests):
        yield Notice(code="no_cache_data")
    if recovered := [billed for billed in ledger.requests if billed.has_recovered_output]:
        yield Notice(code="placeholder_output", count=len(recovered))
    if any(block.name == EARLIER_HISTORY for block in ledger.accounts):
        yield Notice(code="starts_midway")
