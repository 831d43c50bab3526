"""Divide a stated total among requests that log no input of their own."""

from collections import defaultdict

from tokenreport.session.model import Agent, Request, TokenUsage
from tokenreport.support.apportion import apportion

CHARACTERS_PER_TOKEN = 4
_FRAMING_TOKENS = 8


def context_sizes(
    requests: list[Request], tool_tokens: int = 0, outputs: dict[Request, int] | None = None
) -> dict[Request, float]:
    """Estimate each context's size: the model's own blocks by `outputs`, where it has them, and the rest by length."""
    logged = (outputs or {}).items()
    written = {block: size / len(request.output) for request, size in logged for block in request.output}
    running: defaultdict[Agent, list[float]] = defaultdict(lambda: [float(tool_tokens)])
    sizes = {}
    for request in requests:
        totals = running[request.agent]
        del totals[request.keep + 1 :]
        for block in request.added:
            totals.append(totals[-1] + written.get(block, len(block.text) / CHARACTERS_PER_TOKEN + _FRAMING_TOKENS))
        sizes[request] = totals[-1]
    return sizes


def share_usage(
    total: TokenUsage,
    requests: list[Request],
    unseen_calls: int,
    sizes: dict[Request, float],
    outputs: dict[Request, int],
) -> None:
    """Input goes by the size of each context, and cache reads by how much of it had been sent before."""
    weights = [sizes[request] for request in requests]
    unseen_weight = unseen_calls * sum(weights) / len(weights)
    *inputs, unseen_input = apportion(total.input, [*weights, unseen_weight])
    repeated, latest = [], dict[Agent, int]()
    for request, size in zip(requests, inputs, strict=True):
        repeated.append(min(size, latest.get(request.agent, 0)))
        latest[request.agent] = size
    room = [*inputs, unseen_input]
    reads = _fill(total.cache_read, [*repeated, unseen_input], room)
    room = [size - read for size, read in zip(room, reads, strict=True)]
    writes = _fill(total.cache_write, room, room)

    unknown = [request for request in requests if request not in outputs]
    rest = max(0, total.output - sum(outputs.get(request, 0) for request in requests))
    lengths = [sum(len(block.text) for block in request.output) for request in unknown]
    guessed = dict(zip(unknown, apportion(rest, lengths), strict=True))
    for request, size, read, write in zip(requests, inputs, reads, writes, strict=False):
        output = outputs.get(request) or guessed.get(request, 0)
        request.usage = TokenUsage(fresh=size - read - write, cache_read=read, cache_write=write, output=output)
        request.usage.reasoning = min(output, total.reasoning)


def _fill(total: int, weights: list[int], room: list[int]) -> list[int]:
    """Share by weight, and give none more than its room. What does not fit goes to the earliest that have room."""
    shares = [min(share, limit) for share, limit in zip(apportion(total, weights), room, strict=True)]
    left = total - sum(shares)
    for place, limit in enumerate(room):
        more = min(left, limit - shares[place])
        shares[place] += more
        left -= more
    return shares
