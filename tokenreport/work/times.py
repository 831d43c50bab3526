"""Work out when each request began, and how long its model, its tools and the person took."""

import re
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from operator import itemgetter

from msgspec import Struct

from tokenreport.charge.ledger import BilledRequest, Ledger
from tokenreport.session.model import WRITTEN_BY_MODEL, Block
from tokenreport.session.tools import Tools
from tokenreport.support.grouping import grouped
from tokenreport.support.json_values import as_count, as_object
from tokenreport.work.clock import Span, counted_once
from tokenreport.work.prompts import Assignment

_INSTANT_KINDS = ("read", "edit", "write", "editor", "patch", "skill")
_LONGEST_INSTANT = 10  # Such a tool takes no more seconds than this, even on a busy machine.
_LONGEST_CALL = 86_400  # No model takes more seconds than this, so one of the two times is wrong.
_TOP_OF_A_RESULT = 400
_ROUNDING = 0.001  # Sums of tenths of a second are out by less.


class Timing(Struct, gc=False):
    """A timing is one request's stretch of the clock. Its fields are those of `RequestRow`."""

    began: float
    model_seconds: float
    tool_seconds: float = 0
    question_seconds: float = 0
    pause_seconds: float = 0
    background_seconds: float = 0
    model_overlap_seconds: float = 0
    tool_overlap_seconds: float = 0

    @property
    def end(self) -> float:
        return self.began + self.model_seconds + self.tool_seconds + self.question_seconds


def time_requests(ledger: Ledger, assignments: Sequence[Assignment], tools: Tools) -> list[Timing | None]:
    """Return a timing for each request, or None where the log does not give both its start and its end."""
    timings: list[Timing | None] = []
    for billed in ledger.requests:
        previous = None if billed.previous is None else timings[billed.previous]
        timing = _model_timing(billed, previous)
        if previous and billed.previous is not None:
            follows_at_once = timing and not (billed.brings_prompt or assignments[billed.number].starts_turn)
            next_start = timing.began if timing and follows_at_once else None
            _time_tools(previous, ledger.requests[billed.previous], billed, next_start, tools)
        timings.append(timing)
    timed = [(timing, assignment) for timing, assignment in zip(timings, assignments, strict=True) if timing]
    for own in grouped(timed, lambda pair: pair[1].prompt).values():
        _note_overlaps([timing for timing, _ in own])
    _note_pauses(timed)
    return timings


def _model_timing(billed: BilledRequest, previous: Timing | None) -> Timing | None:
    """Unless the log says otherwise, a call runs from the arrival of its last input to that of its last output."""
    request = billed.request
    written = [block.time for block in request.output if block.time]
    ended = request.ended or max(written, default=None)
    if ended is None or request.summed:
        return None
    began = request.began
    if began is None:
        first_output = min(written, default=ended)
        # A copy of earlier history may bear the time at which it was copied.
        inputs = [block.time for block in request.added if block.time and block.region not in WRITTEN_BY_MODEL]
        began = max([time for time in inputs if time <= first_output], default=0)
        if not began:
            return None
        if previous:  # What was typed in the meantime had to wait for the last response.
            began = min(max(began, previous.began + previous.model_seconds), ended)
    began, ended = round(began, 1), round(ended, 1)
    return Timing(began, round(ended - began, 1)) if 0 <= ended - began <= _LONGEST_CALL else None


def _time_tools(
    timing: Timing, caller: BilledRequest, following: BilledRequest, next_start: float | None, tools: Tools
) -> None:
    """Its tools run from the end of a response until their last result, or else until the agent's next request."""
    calls = {block for block in caller.request.output if block.region == "tool_call"}
    results = [block for block in following.request.added if block.call in calls]
    if not results:
        return
    answered = timing.began + timing.model_seconds
    clock, waited = answered, 0.0
    for end, result in sorted([(round(each.time or next_start or 0, 1), each) for each in results], key=itemgetter(0)):
        if end > clock:
            waited += _persons_part(end - clock, result, tools)
            clock = end
    timing.question_seconds = round(waited, 1)
    timing.tool_seconds = abs(round(clock - answered - timing.question_seconds, 1))


def _persons_part(seconds: float, result: Block, tools: Tools) -> float:
    """No log marks the wait for permission, so it is whatever the tool cannot have taken itself."""
    kind = tools.kinds.get(result.name.lower())
    if kind == "question":
        return seconds
    if seconds <= _LONGEST_INSTANT:
        return 0
    top = result.text[:_TOP_OF_A_RESULT]
    if kind in _INSTANT_KINDS or any(re.match(pattern, top) for pattern in tools.refused):
        return seconds
    for pattern in tools.run_times:
        if stated := re.search(pattern, top):
            return max(0, seconds - float(stated[1]))
    if kind == "shell" and tools.longest_command and result.call:
        allowed = as_count(as_object(result.call.arguments).get("timeout")) / 1000
        return max(0, seconds - max(allowed, tools.longest_command))
    return 0


def _note_overlaps(timings: list[Timing]) -> None:
    if all(earlier.end < later.began + _ROUNDING for earlier, later in pairwise(timings)):
        return
    spans = [Span(each.began, each.model_seconds, each.tool_seconds, each.question_seconds) for each in timings]
    for timing, (model, tool) in zip(timings, counted_once(spans), strict=True):
        timing.model_overlap_seconds = round(timing.model_seconds - model, 1)
        timing.tool_overlap_seconds = round(timing.tool_seconds - tool, 1)


def _note_pauses(timed: list[tuple[Timing, Assignment]]) -> None:
    """Note the time before each turn in which no request or tool ran."""
    busy_until = -inf
    for timing, assignment in sorted(timed, key=lambda pair: pair[0].began):
        if assignment.starts_turn and -inf < busy_until < timing.began:
            idle = round(timing.began - busy_until, 1)
            timing.pause_seconds, timing.background_seconds = (0, idle) if assignment.wake_up else (idle, 0)
        busy_until = max(busy_until, timing.end)
