"""Find the windows whose log gives percentages. Each rise is shared among the requests since the one before."""

from collections import defaultdict
from operator import itemgetter

from tokenreport.schema.limits import LimitReading, LimitStep
from tokenreport.work.limits.uses import Use, is_cut_off
from tokenreport.work.limits.window import Window, stated_by, window_numbers

# Sessions side by side log readings a little out of date. A fall that is deeper and later than that is a fresh start.
_STALE_POINTS, _STALE_SECONDS = 5, 600
_CLOCK_SLACK = 300  # seconds

_Event = tuple[int, Use, LimitReading, bool]  # the last is whether the reading was logged at that time


def metered_windows(uses: list[Use]) -> list[Window]:
    """Find the windows of one account's uses, which are in order of time."""
    numbers = window_numbers(each for use in uses for each in use.readings or use.earlier_readings)
    events: defaultdict[int, list[_Event]] = defaultdict(list)
    for use in uses:
        is_logged = bool(use.readings)
        slack = _CLOCK_SLACK if is_logged else 0
        for reading in use.readings or use.earlier_readings:
            time = reading.time if is_logged and reading.time else use.time
            # The last reading is repeated until there is a new one, even once its window is over.
            if reading.percent is not None and time <= (reading.resets_at or 0) + slack:
                events[numbers[stated_by(reading)]].append((time, use, reading, is_logged))
    return [window for own in events.values() for window in _followed(sorted(own, key=itemgetter(0)))]


def _followed(events: list[_Event]) -> list[Window]:
    meters: list[_Meter] = []
    for time, use, reading, is_logged in events:
        if is_logged and (not meters or meters[-1].has_started_over(time, reading)):
            meters.append(_Meter(Window(stated=reading, session=use.session)))
        if meters and not (is_logged and reading.time):  # a reading with a time of its own came without a request
            meters[-1].add(use)
        if is_logged:
            meters[-1].read(time, reading)
    return [meter.finish() for meter in meters]


class _Meter:
    def __init__(self, window: Window) -> None:
        self._window = window
        self._shared = 0  # how many of the uses have had their points
        self._level_seen = self._last_seen = 0

    def has_started_over(self, time: int, reading: LimitReading) -> bool:
        fall = self._window.curve[-1].level - (reading.percent or 0)
        return fall > _STALE_POINTS and time - self._level_seen > _STALE_SECONDS

    def add(self, use: Use) -> None:
        uses = self._window.uses
        if not uses or uses[-1] is not use:
            uses.append(use)
            self._window.points.append(0)

    def read(self, time: int, reading: LimitReading) -> None:
        window, percent = self._window, reading.percent or 0
        level = window.curve[-1].level if window.curve else percent
        window.stated, self._last_seen = reading, time
        if percent >= level:
            self._level_seen = time
        if percent > level:
            self._share(percent - level, time)
        if percent > level or not window.curve:
            window.curve.append(LimitStep(time, percent))
            self._shared = len(window.uses)
        if is_cut_off(reading):
            window.reached_at = window.reached_at or time

    def finish(self) -> Window:
        curve = self._window.curve
        if self._last_seen > curve[-1].time:
            curve.append(LimitStep(self._last_seen, curve[-1].level))
        return self._window

    def _share(self, points: float, time: int) -> None:
        """Share by cost, or by tokens if any has no price."""
        uses = self._window.uses[self._shared :]
        if not uses:
            # A request's last points can show a little after it. Any later ones were taken elsewhere.
            if self._window.uses and time - self._window.uses[-1].time <= _STALE_SECONDS:
                self._window.points[-1] += points
            return
        is_priced = all(use.cost_usd for use in uses)
        weights = [use.cost_usd or 0 if is_priced else use.tokens or 1 for use in uses]
        whole = sum(weights)
        self._window.points[self._shared :] = [points * weight / whole for weight in weights]
