"""Replay the ledger under another choice. These stand apart, and are never added to the recoverable total."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from tokenreport.families import family_of
from tokenreport.findings.hit import Scene
from tokenreport.findings.misses import FIVE_MINUTES, ONE_HOUR, cached_by, gap_between
from tokenreport.ledger import Line
from tokenreport.model import Agent
from tokenreport.pricing import PriceBook
from tokenreport.pricing.catalogue import Query
from tokenreport.pricing.rates import usd
from tokenreport.report import WhatIf

_LARGE_CONTEXT, _REQUESTS_LEFT = 100_000, 20
_SUMMARY, _REBUILT = 4000, 25_000
_CURRENT_MODELS = {
    "anthropic": ("claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6", "claude-fable-5-2"),
    "openai": ("gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.3-astra"),
    "google": ("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-4-argon"),
}


def what_ifs(scene: Scene, prices: PriceBook) -> list[WhatIf]:
    return [*_compact_earlier(scene), *_other_lifetime(scene), *_other_models(scene, prices)]


def _compact_earlier(scene: Scene) -> Iterator[WhatIf]:
    prefixes: dict[Agent, int] = {}
    for line in scene.lines:
        if line.previous is None:
            opening = (each for each in line.placed if each.block.region in ("system", "tool_schema"))
            prefixes[line.request.agent] = sum(account.tokens for account in opening)

    # From the end backwards: the requests until the context is next cut, and what a token cost to carry through them.
    ahead: defaultdict[Agent, tuple[int, int]] = defaultdict(lambda: (0, 0))
    best, place = 0, None
    for line in reversed(scene.lines):
        agent, usage, rates = line.request.agent, line.usage, line.rates
        left, carrying = ahead[agent]
        if rates:
            carrying += rates.cache_read if usage.cache_read else rates.fresh
            if line.brings_prompt and line.kept_tokens >= _LARGE_CONTEXT and left + 1 >= _REQUESTS_LEFT:
                write = rates.long_write if usage.long_write else rates.cache_write
                price = line.kept_tokens * rates.cache_read + _SUMMARY * rates.output + (_SUMMARY + _REBUILT) * write
                saving = (line.kept_tokens - prefixes[agent] - _SUMMARY - _REBUILT) * carrying - price
                best, place = (saving, line) if saving > best else (best, place)
        was_cut = line.request.compacted or (line.changed and 2 * line.kept_tokens < usage.input)
        ahead[agent] = (0, 0) if was_cut else (left + 1, carrying)
    if place:
        assumptions = (
            "At the best prompt, chosen with hindsight: one more request, a summary of 4,000 tokens, and 25,000 tokens "
            "read again. What the summary would have lost is not priced."
        )
        yield WhatIf("compact_earlier", "Compacted earlier", usd(-best), assumptions, place.number)


def _other_lifetime(scene: Scene) -> Iterator[WhatIf]:
    lines = [line for line in scene.lines if line.rates and family_of(line.request.model).provider == "anthropic"]
    written = sum(line.usage.cache_write for line in lines)
    if not written or not all(line.request.time for line in lines if line.previous is not None):
        return
    to_long = 2 * sum(line.usage.long_write for line in lines) <= written
    idle = {miss.line for miss in scene.misses if miss.cause == "idle"}
    change = sum(_replayed_cost(scene, line, to_long=to_long, was_idle=line in idle) - line.cost for line in lines)
    assumptions = (
        "The same requests at the same times, with every write at that lifetime's price. A pause longer than the "
        "lifetime loses the whole cache; other misses stay as they were."
    )
    title = f"Used the {'one-hour' if to_long else 'five-minute'} cache"
    yield WhatIf("cache_lifetime", title, usd(change), assumptions)


def _replayed_cost(scene: Scene, line: Line, *, to_long: bool, was_idle: bool) -> int:
    usage, read = line.usage, line.usage.cache_read
    cacheable = read + usage.cache_write
    if line.previous is not None:
        before = scene.lines[line.previous]
        gap = gap_between(before, line)
        if to_long and was_idle and gap <= ONE_HOUR:
            read = max(read, min(cached_by(before), line.kept_tokens, cacheable))
        elif not to_long and FIVE_MINUTES < gap <= ONE_HOUR:
            read = 0
    replayed = replace(usage, cache_read=read, cache_write=cacheable - read, long_write=(cacheable - read) * to_long)
    return line.rates.cost(replayed) if line.rates else 0


def _other_models(scene: Scene, prices: PriceBook) -> Iterator[WhatIf]:
    lines = [line for line in scene.lines if line.rates]
    models = Counter(line.rates.model for line in lines if line.rates)
    provider = family_of(models.most_common(1)[0][0]).provider if models else ""
    others = [model for model in _CURRENT_MODELS.get(provider, ()) if list(models) != [model]]
    usages = [(line.usage.input, line.usage) for line in lines]
    paid = sum(line.cost for line in lines)
    for model, sheet in zip(others, prices.sheets(Query(model) for model in others), strict=True):
        if sheet:
            cost = sum([sheet.rates(size).cost(usage) for size, usage in usages])
            assumptions = (
                "The same tokens at its current standard rates. Another model would count them differently, and "
                "would take other steps."
            )
            yield WhatIf("another_model", f"Run on {model}", usd(cost - paid), assumptions)
