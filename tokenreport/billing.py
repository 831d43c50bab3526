"""Sizes -> Ledger: find each request's rates, and say what limits the result."""

from collections import Counter

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.ledger import Ledger, build_ledger
from tokenreport.model import EARLIER_HISTORY, Notice, Session
from tokenreport.pricing import PriceBook
from tokenreport.pricing.catalogue import Sheet
from tokenreport.pricing.rates import PER_DOLLAR, Rates, usd
from tokenreport.sizing import Sizes, Step
from tokenreport.wording import dollars, first_few, plural


class Bill(Struct):
    ledger: Ledger
    sheets: list[Sheet | None]
    notices: list[Notice]


def bill_session(session: Session, sizes: Sizes, prices: PriceBook) -> Bill:
    steps = sizes.steps
    sheets = prices.sheets_for((step.request, step.usage) for step in steps)
    rates = [
        sheet.rates(0 if step.request.summed else step.usage.input) if sheet else None
        for step, sheet in zip(steps, sheets, strict=True)
    ]
    at_list_prices = not (prices.cost_model.model or prices.cost_model.overrides)
    is_whole = all(request.billed for request in session.requests)
    notices = _match_stated_costs(session, steps, rates) if at_list_prices and is_whole else []
    ledger = build_ledger(sizes, rates)
    notices += _price_notices(steps, sheets, prices) + _size_notices(ledger)
    return Bill(ledger, sheets, notices)


def _match_stated_costs(session: Session, steps: list[Step], rates: list[Rates | None]) -> list[Notice]:
    """Closing totals do not split cache writes by lifetime, but the run's own cost shows the split."""
    priced = [(step, paid) for step, paid in zip(steps, rates, strict=True) if paid]
    if not session.stated_costs or len(priced) < len(steps):
        return []
    gap = sum(session.stated_costs.values()) * PER_DOLLAR - sum(paid.cost(step.usage) for step, paid in priced)
    for step, paid in priced:
        if step.request.summed and gap > 0 and (premium := paid.long_write - paid.cache_write) > 0:
            step.usage = replace(step.usage, long_write=min(step.usage.cache_write, round(gap / premium)))
            gap -= step.usage.long_write * premium
    stated = sum(session.stated_costs.values())
    if abs(usd(gap)) <= 0.002 * stated or not stated:
        return []
    message = f"The run's closing totals give {dollars(stated)}; its tokens come to {dollars(stated - usd(gap))} here."
    return [Notice("stated_cost_differs", message)]


def _price_notices(steps: list[Step], sheets: list[Sheet | None], prices: PriceBook) -> list[Notice]:
    notices = []
    unpriced = Counter(
        prices.cost_model.model or step.request.model for step, sheet in zip(steps, sheets, strict=True) if not sheet
    )
    for model in unpriced:
        cause = f"No price is known for {model}" if model else "The transcript does not name its model"
        message = f"{cause}, so those requests are counted and not priced. Use --model NAME or --prices FILE."
        notices.append(Notice("unpriced_model", message))
    if ignored := sorted({name for sheet in sheets if sheet for name in sheet.ignored}):
        message = f"No separate price is known for the tier or speed {first_few(ignored)}; standard rates were used."
        notices.append(Notice("tier_not_priced", message))
    return notices


def _size_notices(ledger: Ledger) -> list[Notice]:
    notices = []
    lines = ledger.lines
    if estimated := ledger.estimated_requests:
        message = f"No usage is logged for {plural(estimated, 'request')}, so those tokens are counted from the text."
        if unanswered := sum(not (line.request.usage or line.request.output) for line in lines):
            message += f" The output of {plural(unanswered, 'request')} is not in the file, and is left out."
        notices.append(Notice("estimated_usage", message))
    if ledger.is_upper_bound:
        message = "Input without cache data is priced as fresh, so its cost is an upper bound."
        notices.append(Notice("no_cache_data", message))
    if recovered := sum(1 for line in lines if line.request.usage and line.request.usage.output < line.usage.output):
        message = (
            f"The logged output of {plural(recovered, 'response')} is a placeholder; it was recovered from the text."
        )
        notices.append(Notice("placeholder_output", message))
    if any(block.name == EARLIER_HISTORY for block in ledger.accounts):
        message = (
            "The transcript starts in the middle of a session. What came before is one block with the system prompt."
        )
        notices.append(Notice("starts_midway", message))
    return notices
