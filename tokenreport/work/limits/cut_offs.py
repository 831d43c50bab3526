"""Find the windows whose log gives only a cut-off and its reset. They have shares of cost, and no percentage."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from math import ceil
from statistics import median

from tokenreport.schema.limits import FiveHours, LimitReading, LimitStep
from tokenreport.schema.sums import rounded
from tokenreport.session.limits import FIVE_HOURS
from tokenreport.support.grouping import grouped
from tokenreport.support.local_days import local_day
from tokenreport.work.limits.uses import Use
from tokenreport.work.limits.window import Window, stated_by, window_numbers

_CURVE_STEPS = 60
_FEWEST_STRETCHES = 3


def cut_off_windows(uses: list[Use]) -> list[Window]:
    """Find the windows of one account's uses, which are in order of time."""
    stops = [(each.time or use.time, use, each) for use in uses for each in use.readings if each.percent is None]
    numbers = window_numbers(reading for *_, reading in stops)
    # Every session that tries again is refused again. Where no reset is stated, a day's refusals are taken as one.
    repeats = grouped(
        stops, lambda stop: (numbers[stated_by(stop[2])], stop[2].resets_at is None and local_day(stop[0]))
    )
    firsts = [min(own, key=lambda stop: stop[0]) for own in repeats.values()]
    return [_window(uses, time, use.session, reading) for time, use, reading in firsts]


def _window(uses: list[Use], time: int, session: int, reading: LimitReading) -> Window:
    own = []
    if reading.resets_at and reading.window_minutes:
        first = bisect_left(uses, reading.resets_at - 60 * reading.window_minutes, key=_time)
        # A meter with a name counts one family of models.
        own = [use for use in uses[first : bisect_right(uses, time, key=_time)] if reading.meter in use.model.lower()]
    return Window(stated=reading, session=session, uses=own, curve=_curve(own, time), reached_at=time)


def _curve(uses: list[Use], end: int) -> list[LimitStep]:
    if not uses:
        return []
    is_priced = any(use.cost_usd for use in uses)
    sums = list(accumulate(use.cost_usd or 0 if is_priced else use.tokens for use in uses))
    stride = ceil((end - uses[0].time + 1) / _CURVE_STEPS)
    last_in_stride = {(use.time - uses[0].time) // stride: index for index, use in enumerate(uses)}
    steps = [LimitStep(uses[index].time, round(sums[index], 6)) for index in sorted({0, *last_in_stride.values()})]
    return [*steps, LimitStep(end, steps[-1].level)]


def five_hours(uses: list[Use]) -> FiveHours | None:
    """Compare the dearest five hours with the usual ones, unless there are too few for any to be usual."""
    sums = [0, *accumulate(use.cost_usd or 0 for use in uses)]
    ends = [bisect_left(uses, use.time + 60 * FIVE_HOURS, key=_time) for use in uses]
    costs = [sums[end] - sums[first] for first, end in enumerate(ends)]  # of the five hours from each use
    stretches, first = [], 0
    while first < len(uses):
        stretches.append(costs[first])
        first = ends[first]
    if len(stretches) < _FEWEST_STRETCHES or not sums[-1]:
        return None
    dearest = max(range(len(uses)), key=costs.__getitem__)
    return FiveHours(
        count=len(stretches),
        usual_usd=rounded(median(stretches)) or 0,
        dearest_usd=rounded(costs[dearest]) or 0,
        dearest_from=uses[dearest].time,
        unpriced_tokens=sum(use.tokens for use in uses if use.cost_usd is None),
    )


def _time(use: Use) -> int:
    return use.time
