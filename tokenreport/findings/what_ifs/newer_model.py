"""Replay a profile on the current model of its own family."""

from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from tokenreport.charge.pricing import PriceBook
from tokenreport.charge.pricing.rates import Rates, per_million
from tokenreport.charge.pricing.sheet import Query, Sheet
from tokenreport.findings.fixes import Remedy, User
from tokenreport.findings.what_ifs.conversations import (
    PER_MILLION,
    Conversation,
    PricedRequest,
    cost_of,
    last_request,
)
from tokenreport.findings.what_ifs.replay import Replay, ReplayContext, set_option
from tokenreport.schema.findings import WhatIf
from tokenreport.schema.plan import ReplayTable
from tokenreport.schema.rows import RatesRow
from tokenreport.session.model_facts import facts_of, newer_model_than
from tokenreport.support.figures import continued, quoted

_TIERS = ("", "priority", "flex")
_FULL_WINDOW = 150_000  # An earlier compaction was the person's own choice.
_ASSUMPTIONS = (
    "The same text at its current rates, counted as its own tokenizer would. It would take other steps, "
    "which is not priced."
)


class _Succession(Struct, frozen=True):
    """This is what the newer model changes for the requests that paid one set of rates."""

    sheet: Sheet
    scale: float  # of their tokens
    newly_pays: bool  # The older model cached for nothing, and the newer one charges for writing all that is new.


def _run(context: ReplayContext) -> Iterator[WhatIf]:
    conversations = context.conversations
    if conversations and (model := newer_model(conversations, context.prices)):
        change = cost_of(on_model(conversations, model, context.prices)) - cost_of(conversations)
        yield WhatIf(kind="newer_model", choice=model, change_usd=round(change * PER_MILLION, 9))


def newer_model(conversations: list[Conversation], prices: PriceBook) -> str:
    """Return the successor of the model that the session ended on, if it has one with a price."""
    rates = last_request(conversations).rates
    return newer_model_than(rates.model) if _successors_sheet(rates, prices) else ""


def on_model(conversations: list[Conversation], model: str, prices: PriceBook) -> list[Conversation]:
    """Move the requests of the model's family to it. Those of other families stay as they are."""
    paid = {id(request.rates): request.rates for conversation in conversations for request in conversation}
    successions = {key: _succession(own, model, prices) for key, own in paid.items()}
    as_row = cache(_as_row)

    def moved(request: PricedRequest) -> PricedRequest:
        succession = successions[id(request.rates)]
        if succession is None:
            return request
        scale = succession.scale
        size, read = int(request.size * scale), int(request.read * scale)
        return PricedRequest(
            number=request.number,
            row=request.row,
            rates=as_row(succession.sheet.rates(size)),
            size=size,
            prefix=int(request.prefix * scale),
            kept=int(request.kept * scale),
            read=read,
            written=size - read if succession.newly_pays else int(request.written * scale),
            long_written=int(request.long_written * scale),
            output=int(request.output * scale),
        )

    return [list(map(moved, conversation)) for conversation in conversations]


def _succession(rates: RatesRow, model: str, prices: PriceBook) -> _Succession | None:
    sheet = _successors_sheet(rates, prices) if newer_model_than(rates.model) == model else None
    if sheet is None:
        return None
    newly_pays = facts_of(model).long_cache_lifetime > 0 and not facts_of(rates.model).long_cache_lifetime
    return _Succession(sheet, _token_scale(rates.model, model), newly_pays)


def _successors_sheet(rates: RatesRow, prices: PriceBook) -> Sheet | None:
    """Return the newer model's prices on the same tier. Other terms, such as a price of the user's own, have none."""
    tier = " ".join(condition for condition in rates.conditions if condition != "long context")
    sheet = prices.sheet(Query(newer_model_than(rates.model), tier=tier)) if tier in _TIERS else None
    return None if sheet is None or sheet.ignored else sheet


def _as_row(rates: Rates) -> RatesRow:
    by_bucket = rates.fresh, rates.cache_write, rates.long_write, rates.cache_read, rates.output
    fresh, write, long_write, read, output = map(per_million, by_bucket)
    return RatesRow(rates.model, fresh, write, long_write, read, output, rates.conditions)


def _token_scale(older: str, newer: str) -> float:
    return facts_of(newer).text_scale / facts_of(older).text_scale


def _fix(what_if: WhatIf, user: User, now: ReplayTable) -> Remedy:
    by_hand = f"Choose `{what_if.choice}` as the model."
    option = user.option(user.controls.model)
    if not option or not (option.takes(now.model or what_if.choice) and option.takes(what_if.choice)):
        return Remedy(text=by_hand)  # A reseller has its own names for models.
    remedy = set_option(user, user.controls.model, what_if.choice, otherwise=by_hand)
    return Remedy(text=f"Bring the agent up to date, and {continued(remedy.text)}", settings=remedy.settings)


def same_limit(model: str, user: User, now: ReplayTable) -> Remedy | None:
    """Keep compacting where the older model did. A larger window would let the context outgrow what was priced."""
    if not (now.compacted_at >= _FULL_WINDOW and user.option(user.controls.context_limit)):
        return None
    limit = round(int(now.compacted_at * _token_scale(now.model, model)), -4)
    remedy = set_option(user, user.controls.context_limit, limit, otherwise="")
    return Remedy(text="The block also keeps compacting where the older model did.", settings=remedy.settings)


REPLAY = Replay(
    kind="newer_model",
    run=_run,
    title=lambda what_if: f"Run on {what_if.choice}, its family's current model",
    advice=lambda what_if: f"Move to {what_if.choice}",
    general_advice="Move to {}",
    assumptions=lambda _: _ASSUMPTIONS,
    fix=_fix,
    is_open=lambda what_if, now: now.newer_model == what_if.choice,
    observed=lambda now: f"Your latest session ran on {quoted(now.model)}, whose successor costs less.",
    risk="It may work differently from the model that you know.",
)
