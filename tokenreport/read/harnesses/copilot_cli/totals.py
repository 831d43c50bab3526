"""Read Copilot CLI's usage, and the closing totals that are an older file's only record of input."""

from bisect import bisect_right
from math import inf

from msgspec import Struct

from tokenreport.read.bodies.blocks import usage_with_cache_inside
from tokenreport.read.harnesses.common.calls import COMPACTION
from tokenreport.read.lost_counts import completed
from tokenreport.read.shared_usage import context_sizes, share_usage
from tokenreport.read.stated import beyond_requests, exceeds, reconcile
from tokenreport.session.model import Request, Session, TokenUsage
from tokenreport.session.notice import Notice
from tokenreport.support.json_values import Json, as_count, as_object, as_text

_NANO_CREDITS_PER_DOLLAR = 10**11
_USUAL_TOOL_TOKENS = 6000  # for totals that do not give the size of the schemas


def read_usage(logged: Json) -> TokenUsage | None:
    usage = usage_with_cache_inside(
        prompt=as_count(logged.get("inputTokens")),
        read=as_count(logged.get("cacheReadTokens")),
        write=as_count(logged.get("cacheWriteTokens")),
        output=as_count(logged.get("outputTokens")),
    )
    usage.reasoning = min(usage.output, as_count(logged.get("reasoningTokens")))
    return completed(usage, fresh=logged.get("inputTokens"), output=logged.get("outputTokens")) if usage.input else None


class Mark(Struct, frozen=True):
    """A mark is a moment in the file: the number of requests before it, and its time."""

    place: int
    time: float


START = Mark(0, -inf)


class Shutdown(Struct, kw_only=True):
    """A shutdown is the end of one run of the program."""

    data: Json
    start: Mark
    end: Mark
    compaction: Mark | None  # the last since the previous shutdown, at which older versions reset their totals

    @property
    def metrics(self) -> Json:
        return as_object(self.data.get("modelMetrics"))


class SessionCalls:
    """These are a session's requests.

    Those that only the database holds have no place in the file, and go by their times.
    """

    def __init__(self, logged: list[Request], stored: list[Request]) -> None:
        self._logged, self._stored = logged, sorted(stored, key=_time_of)

    def between(self, start: Mark, end: Mark) -> list[Request]:
        first, last = (bisect_right(self._stored, mark.time, key=_time_of) for mark in (start, end))
        return self._stored[first:last] + self._logged[start.place : end.place]


def _time_of(request: Request) -> float:
    return request.time or 0


class _Total(Struct, kw_only=True):
    """This is what one shutdown states for one model."""

    usage: TokenUsage
    calls: int
    requests: list[Request] = []  # those that it covers
    is_last: bool = True  # no later total goes on from it


def apply_totals(session: Session, shutdowns: list[Shutdown], calls: SessionCalls) -> None:
    if not shutdowns:
        return
    requests = list(session.requests)
    outputs = {request: request.logged_output for request in requests if request.logged_output}
    for shutdown in shutdowns:
        _name_models(calls, shutdown)
    tool_tokens = as_count(shutdowns[-1].data.get("toolDefinitionsTokens")) or _USUAL_TOOL_TOKENS
    sizes = context_sizes(requests, tool_tokens, outputs)
    shared, in_last_totals = 0, set[Request]()
    for model in dict.fromkeys(model for shutdown in shutdowns for model in shutdown.metrics):
        totals = _totals(model, shutdowns, calls)
        in_last_totals.update(totals[-1].requests if totals else [])
        for total in totals:
            # Recent versions leave compactions out of their totals.
            conversation = _without_compactions(total.requests)
            covered = total.requests if total.calls > len(conversation) else conversation
            lacking, rest = [each for each in covered if not each.usage], beyond_requests(total.usage, covered)
            if lacking and rest.input:
                share_usage(rest, lacking, max(0, total.calls - len(covered)), sizes, outputs)
                shared += len(lacking) if len(lacking) > 1 else 0
            if len(covered) == 1 and (usage := covered[0].usage):  # among several, its share would be a guess
                usage.reasoning = min(usage.output, total.usage.reasoning)
            if total.is_last:
                reconcile(session, total.usage, covered, model)
    if shared:
        session.notices.append(Notice(code="shared_usage", count=shared))
    if in_last_totals.issuperset(_without_compactions(requests)):
        _note_stated_cost(session, shutdowns[-1].data)


def _note_stated_cost(session: Session, data: Json) -> None:
    credits = data.get("totalNanoAiu")
    if isinstance(credits, int | float) and 0 < credits < 10**20:
        session.stated_costs[""] = credits / _NANO_CREDITS_PER_DOLLAR


def _name_models(calls: SessionCalls, shutdown: Shutdown) -> None:
    """The oldest files may not say which model answered. A request that no total claimed would count twice."""
    if not shutdown.metrics:
        return
    requests = calls.between(shutdown.start, shutdown.end)
    stated = sum(_call_count(as_object(metrics)) for metrics in shutdown.metrics.values())
    if shutdown.compaction and stated < len(_without_compactions(requests)):  # the reset has lost the earlier models
        requests = calls.between(shutdown.compaction, shutdown.end) + [each for each in requests if not each.model]
    current = as_text(shutdown.data.get("currentModel"))
    for request in requests:
        if not request.usage and request.model not in shutdown.metrics:
            request.model = current if current in shutdown.metrics else next(iter(shutdown.metrics))


def _call_count(metrics: Json) -> int:
    return as_count(as_object(metrics.get("requests")).get("count"))


def _totals(model: str, shutdowns: list[Shutdown], calls: SessionCalls) -> list[_Total]:
    """A total may go on from the last, include a run that was killed, or begin at a compaction. Its figures tell."""
    totals: list[_Total] = []
    covered_until = START
    for shutdown in shutdowns:
        metrics = as_object(shutdown.metrics.get(model))
        stated = as_object(metrics.get("usage"))
        if stated.get("inputTokens") is None or (usage := read_usage(stated)) is None:
            continue
        total = _Total(usage=usage, calls=_call_count(metrics))
        since_last, own, since_compaction = (
            [request for request in calls.between(start, shutdown.end) if request.model == model]
            for start in (covered_until, shutdown.start, shutdown.compaction or shutdown.start)
        )
        earlier = totals[-1] if totals and usage.input >= totals[-1].usage.input else None
        readings = [(before, new) for before in (earlier, None) for new in (since_last, own)]
        before, new = min([*readings, (None, since_compaction)], key=lambda reading: _misfit(total, *reading))
        if new is since_compaction and total.calls >= len(_without_compactions(own)):  # the count outlived the reset
            total.calls -= len(_without_compactions(own)) - len(_without_compactions(new))
        total.requests = before.requests + new if before else new
        if before:
            before.is_last = False
        totals.append(total)
        covered_until = shutdown.end
    return totals


def _misfit(total: _Total, before: _Total | None, new: list[Request]) -> tuple[bool, int]:
    """Tell whether these requests wrote more than the total states, and by how many calls they differ from it."""
    conversation = _without_compactions(new)
    output = sum(request.usage.output if request.usage else request.logged_output for request in conversation)
    output += before.usage.output if before else 0
    expected = (before.calls if before else 0) + len(conversation)
    miscount = abs(total.calls - expected) if total.calls else 0
    return bool(total.usage.output) and exceeds(output, total.usage.output), miscount


def _without_compactions(requests: list[Request]) -> list[Request]:
    return [request for request in requests if request.agent.kind != COMPACTION]
