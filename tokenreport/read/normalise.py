"""Bring every session into one form, once its reader is through."""

from copy import copy

from tokenreport.read.lost_counts import note_lost_counts
from tokenreport.session.model import Agent, Block, Iteration, Request, Session
from tokenreport.support.grouping import grouped

_OWN_CALLS = ("message", "fallback_message")


def normalise(session: Session) -> None:
    _link_results(session.requests)
    if not session.calls_are_distinct:
        _bill_once(session.requests)
    note_lost_counts(session)
    session.requests = in_time_order([part for request in session.requests for part in _split_iterations(request)])


def _link_results(requests: list[Request]) -> None:
    """Give each result its call and its tool's name. Formats without call ids go by name."""
    calls: dict[str, Block] = {}
    for request in requests:
        for block in request.added + request.output:
            if block.region == "tool_call":
                calls[block.call_id or block.name] = block
            elif block.region == "tool_result" and not block.call:
                block.call = calls.get(block.call_id) or calls.get(block.name)
                block.name = block.call.name if block.call else block.name


def _bill_once(requests: list[Request]) -> None:
    """Requests with one id and one size of input are one call, and the first with usage is billed."""
    with_ids = grouped((request for request in requests if request.id and request.billed), lambda request: request.id)
    for namesakes in with_ids.values():
        if len(namesakes) > 1:
            calls = _distinct_calls(namesakes)
            for request in namesakes:
                request.billed = request in calls


def _distinct_calls(namesakes: list[Request]) -> set[Request]:
    sizes = [(request, request.usage.input) for request in namesakes if request.usage]
    if not sizes:
        return {namesakes[0]}
    # An id that comes with several sizes is not unique, so the time has to match as well.
    is_unique = len({size for _, size in sizes}) == 1
    first: dict[tuple[int, float | None], Request] = {}
    for request, size in sizes:
        first.setdefault((size, None if is_unique else request.time), request)
    return set(first.values())


def _split_iterations(request: Request) -> list[Request]:
    """Make a request for each model call behind a response."""
    if not request.iterations:
        return [request]
    own = [iteration for iteration in request.iterations if iteration.kind in _OWN_CALLS]
    differs_from_top_level = len(own) > 1 or any(iteration.model for iteration in own)
    parts = _own_parts(request, own) if differs_from_top_level else [request]
    for index, iteration in enumerate(request.iterations, len(own) + 1):
        if iteration.kind not in _OWN_CALLS:
            part = _part(request, iteration, index)
            part.agent = Agent("background", kind="advisor" if iteration.kind == "advisor_message" else "compaction")
            part.keep = 0
            part.added, part.output = [], []
            part.compacted = False
            parts.append(part)
    return parts


def _own_parts(request: Request, iterations: list[Iteration]) -> list[Request]:
    """A server tool's result ends one call and starts the next."""
    parts: list[Request] = []
    written, length = request.output, request.keep + len(request.added)
    for index, iteration in enumerate(iterations):
        part = _part(request, iteration, index)
        if parts:
            part.keep, part.added = length, parts[-1].output
            part.compacted = False
            length += len(part.added)
        results = (place + 1 for place, block in enumerate(written) if block.region == "tool_result")
        end = len(written) if iteration is iterations[-1] else next(results, 0)
        part.output, written = written[:end], written[end:]
        if part.usage and request.usage:
            part.usage.searches = 0 if parts else request.usage.searches
        parts.append(part)
    return parts


def _part(request: Request, iteration: Iteration, index: int) -> Request:
    part = copy(request)
    part.usage, part.model = copy(iteration.usage), iteration.model or request.model
    part.iterations, part.output_final = (), True
    part.id = f"{request.id}/{index}" if index and request.id else request.id
    return part


def in_time_order(requests: list[Request]) -> list[Request]:
    """Interleave the agents by time. Each agent's own order stands, whatever its clock says."""
    clocks: dict[Agent, float] = {}
    moments = {}
    latest = 0.0
    for request in requests:
        latest = request.time or latest
        moments[request] = clocks[request.agent] = max(clocks.get(request.agent, 0), latest)
    return sorted(requests, key=moments.__getitem__)
