"""What if the context had been compacted sooner."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from tokenreport.findings.replay.conversations import PER_MILLION, Conversation, Turn
from tokenreport.report.schema.findings import REBUILT_TOKENS, SUMMARY_TOKENS, Limit, WhatIf

_LIMITS = (100_000, 150_000, 200_000, 300_000, 400_000, 600_000)
_GOOD_ENOUGH = 0.8  # of the best limit's saving
_LEAST_ROOM = 20_000  # a compaction that frees less would only be followed by another
_LARGE_CONTEXT, _REQUESTS_LEFT = 100_000, 20
_NEW_START = SUMMARY_TOKENS + REBUILT_TOKENS


def context_limit(conversations: list[Conversation]) -> Iterator[WhatIf]:
    limits = []
    peaks = [max(turn.row.input_tokens for turn in conversation) for conversation in conversations]
    long = [(_steps(each), peak) for each, peak in zip(conversations, peaks, strict=True) if peak > _LIMITS[0]]
    for size in _LIMITS:
        replays = [_under_limit(steps, size) for steps, peak in long if peak > size]
        if compactions := sum(each.compactions for each in replays):
            change = round(sum(each.change_usd for each in replays), 9)
            limits.append(Limit(tokens=size, change_usd=change, compactions=compactions))
    if limits:
        yield with_best_limit(WhatIf(kind="context_limit", change_usd=0), limits)


def with_best_limit(what_if: WhatIf, limits: list[Limit]) -> WhatIf:
    """Every compaction loses something, so this is the highest limit that saves nearly as much as any."""
    best = min(limit.change_usd for limit in limits)
    enough = max(best, _GOOD_ENOUGH * best)
    chosen = max((limit for limit in limits if limit.change_usd <= enough), key=lambda limit: limit.tokens)
    return replace(what_if, choice=str(chosen.tokens), change_usd=chosen.change_usd, limits=limits)


class _Step(NamedTuple):
    """What the replay of one request needs, whatever the limit."""

    turn: Turn
    size: int
    prefix: int
    prefix_cost: float
    history: int  # what a compaction could remove; 0 where the context was cut anyway


def _steps(conversation: Conversation) -> list[_Step]:
    steps = []
    for before, turn in pairwise(conversation):
        size, prefix = turn.row.input_tokens, turn.prefix_tokens
        history = 0 if _was_cut(before, turn) else max(0, min(size, before.row.input_tokens) - prefix)
        steps.append(_Step(turn, size, prefix, turn.cost_below(prefix), history))
    return steps


def _under_limit(steps: list[_Step], limit: int) -> Limit:
    change, compactions, removed = 0.0, 0, 0
    for turn, size, prefix, prefix_cost, history in steps:
        if removed > history:
            removed = history
        if size - removed > limit and history - removed - _NEW_START >= _LEAST_ROOM:
            change += _compaction_cost(turn, size - removed)
            compactions += 1
            removed = history - _NEW_START
        if removed:
            change -= turn.cost_below(prefix + removed) - prefix_cost
    return Limit(tokens=limit, change_usd=change * PER_MILLION, compactions=compactions)


def compact_earlier(conversations: list[Conversation]) -> Iterator[WhatIf]:
    best, place = 0.0, None
    for conversation in conversations:
        # From the end backwards: the requests until the context is next cut, and what a token cost to carry so far.
        left, carrying = 0, 0.0
        for before, turn in reversed(list(pairwise(conversation))):
            left, carrying = left + 1, carrying + turn.carrying_rate
            if "prompt" in turn.row.events and left >= _REQUESTS_LEFT and turn.kept_tokens >= _LARGE_CONTEXT:
                removed = turn.kept_tokens - turn.prefix_tokens - _NEW_START
                saving = removed * carrying - _compaction_cost(turn, turn.kept_tokens)
                if saving > best:
                    best, place = saving, turn.number
            if _was_cut(before, turn):
                left, carrying = 0, 0.0
    if place is not None:
        yield WhatIf(kind="compact_earlier", change_usd=round(-best * PER_MILLION, 9), request=place)


def _compaction_cost(turn: Turn, context: int) -> float:
    """One more request, the summary that it writes, and the first send of the new context."""
    rates = turn.rates
    return context * rates.cache_read + SUMMARY_TOKENS * rates.output + _NEW_START * turn.writing_rate


def _was_cut(before: Turn, turn: Turn) -> bool:
    size, earlier = turn.row.input_tokens, before.row.input_tokens
    return 2 * size < earlier or ("compaction" in turn.row.events and size < earlier)
