"""Hold one window's requests, and sum them up in a row."""

from collections.abc import Callable, Hashable, Iterable
from heapq import nlargest
from math import fsum

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.schema.limits import FiveHours, LimitReading, LimitShare, LimitStep, LimitWindow
from tokenreport.schema.sums import add_costs
from tokenreport.support.grouping import grouped
from tokenreport.work.limits.uses import Titles, Use

_SHARES_KEPT = 5
_WAVER_SECONDS = 300


class Window(Struct, kw_only=True):
    stated: LimitReading  # the last that was logged of it
    session: int
    uses: list[Use] = []
    points: list[float] = []  # one for each use, where the log gives percentages
    curve: list[LimitStep] = []
    reached_at: int | None = None

    def row(self, harness: str, titles: Titles, five_hours: FiveHours | None) -> LimitWindow:
        is_metered, everything = self.stated.percent is not None, self._share(range(len(self.uses)))
        times = [*(use.time for use in self.uses), *(step.time for step in self.curve)] or [self.reached_at or 0]
        sessions, prompts = self._largest(_session_of), self._largest(_prompt_of)
        return LimitWindow(
            harness=harness,
            meter=self.stated.meter,
            session=self.session,
            window_minutes=self.stated.window_minutes,
            resets_at=self.stated.resets_at,
            first_percent=self.curve[0].level if is_metered else None,
            last_percent=self.curve[-1].level if is_metered else None,
            reached_at=self.reached_at,
            started=min(times),
            ended=max(times),
            requests=len(self.uses),
            tokens=everything.tokens,
            cost_usd=everything.cost_usd,
            unpriced_tokens=everything.unpriced_tokens,
            curve=self.curve,
            sessions=[replace(share, session=use.session) for use, share in sessions],
            prompts=[
                replace(share, session=use.session, prompt=use.prompt, title=titles.get(_prompt_of(use), ""))
                for use, share in prompts
            ],
            activities=[replace(share, activity=use.activity) for use, share in self._largest(_activity_of)],
            five_hours=five_hours,
        )

    def _largest(self, key: Callable[[Use], Hashable]) -> list[tuple[Use, LimitShare]]:
        """Sum the uses by this key, and return the largest sums, each with the first of its uses."""
        keys = list(map(key, self.uses))
        groups = grouped(range(len(keys)), keys.__getitem__).values()
        shares = [(self.uses[own[0]], self._share(own)) for own in groups]
        return nlargest(_SHARES_KEPT, shares, key=lambda pair: (pair[1].points or 0, pair[1].cost_usd or 0))

    def _share(self, indexes: Iterable[int]) -> LimitShare:
        uses = [self.uses[index] for index in indexes]
        return LimitShare(
            points=round(fsum([self.points[index] for index in indexes]), 6) if self.points else None,
            tokens=sum([use.tokens for use in uses]),
            cost_usd=add_costs([use.cost_usd for use in uses]),
            unpriced_tokens=sum([use.tokens for use in uses if use.cost_usd is None]),
        )


def _session_of(use: Use) -> int:
    return use.session


def _prompt_of(use: Use) -> tuple[int, int]:
    return use.session, use.prompt


def _activity_of(use: Use) -> str:
    return use.activity


Stated = tuple[str, int | None, int | None]


def stated_by(reading: LimitReading) -> Stated:
    return reading.meter, reading.window_minutes, reading.resets_at


def window_numbers(readings: Iterable[LimitReading]) -> dict[Stated, int]:
    """Give the readings of one window one number, although the time of its reset wavers."""
    numbers: dict[Stated, int] = {}
    for own in grouped(dict.fromkeys(map(stated_by, readings)), lambda stated: stated[:2]).values():
        last: Stated | None = None
        for stated in sorted(own, key=lambda each: each[2] or 0):
            is_near = last is not None and (stated[2] or 0) - (last[2] or 0) <= _WAVER_SECONDS
            numbers[stated] = numbers[last] if last and is_near else len(numbers)
            last = stated
    return numbers
