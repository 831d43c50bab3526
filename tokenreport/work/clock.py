"""Add up times so that no second counts twice, however many agents were at work in it."""

from bisect import bisect_right
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from msgspec import Struct

from tokenreport.schema.rows import RequestRow


class Span(Struct, frozen=True, gc=False):
    """A span is a response, then any wait for the answer to its question, and then its tools."""

    began: float
    model_seconds: float
    tool_seconds: float
    question_seconds: float = 0


class Seconds(NamedTuple):
    """These are the times of some requests. They are None if none of those has times."""

    model_seconds: float | None
    tool_seconds: float | None
    person_seconds: float | None


def counted_once(spans: Sequence[Span]) -> list[tuple[float, float]]:
    """Return each span's own seconds of model and of tools. A second is the model's if any model was at work in it."""
    models = _newly_covered([(each.began, each.began + each.model_seconds) for each in spans])
    starts = [each.began + each.model_seconds + each.question_seconds for each in spans]
    tools = _newly_covered([(start, start + each.tool_seconds) for start, each in zip(starts, spans, strict=True)])
    modelled = _Covered(models)
    return [
        (model_end - model_start, tool_end - tool_start - modelled.until(tool_end) + modelled.until(tool_start))
        for (model_start, model_end), (tool_start, tool_end) in zip(models, tools, strict=True)
    ]


def seconds_of_prompt(rows: Sequence[RequestRow]) -> Seconds:
    """Sum one prompt's rows, or some of them. Each says how much of its time another has already counted."""
    timed = [row for row in rows if row.model_seconds is not None]
    model = sum([(row.model_seconds or 0) - (row.model_overlap_seconds or 0) for row in timed])
    tool = sum([(row.tool_seconds or 0) - (row.tool_overlap_seconds or 0) for row in timed])
    return _with_waits(timed, model, tool)


def seconds_of_session(rows: Sequence[RequestRow]) -> Seconds:
    """Sum one session's rows. Its prompts may overlap too, since background work outlasts its turn."""
    timed = [row for row in rows if row.model_seconds is not None]
    if any(row.began is None for row in timed):  # Merged rows have only their sums.
        return seconds_of_prompt(timed)
    own = counted_once(list(map(_span_of, timed)))
    return _with_waits(timed, sum([model for model, _ in own]), sum([tool for _, tool in own]))


def _span_of(row: RequestRow) -> Span:
    return Span(row.began or 0, row.model_seconds or 0, row.tool_seconds or 0, row.question_seconds or 0)


def _with_waits(timed: list[RequestRow], model: float, tool: float) -> Seconds:
    if not timed:
        return Seconds(None, None, None)
    background = sum([row.background_seconds or 0 for row in timed])
    person = sum([(row.pause_seconds or 0) + (row.question_seconds or 0) for row in timed])
    # A difference of floats can round to a zero with a minus sign.
    return Seconds(*(abs(round(float(each), 1)) for each in (model, tool + background, person)))


def _newly_covered(intervals: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return each interval without the part that those which began before it cover."""
    parts = intervals.copy()
    covered = -inf
    for index in sorted(range(len(intervals)), key=intervals.__getitem__):
        start, end = intervals[index]
        parts[index] = min(max(start, covered), end), end
        covered = max(covered, end)
    return parts


class _Covered:
    """This tells how many seconds of some disjoint intervals lie before a moment."""

    def __init__(self, intervals: list[tuple[float, float]]) -> None:
        self._starts: list[float] = []
        self._sums = [0.0]
        for start, end in sorted(intervals):
            if start < end:
                self._starts.append(start)
                self._sums.append(self._sums[-1] + end - start)

    def until(self, moment: float) -> float:
        begun = bisect_right(self._starts, moment)
        return begun and min(self._sums[begun], self._sums[begun - 1] + moment - self._starts[begun - 1])
