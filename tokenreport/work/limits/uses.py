"""Keep the little of each request that limits depend on, so that a history need unpack no profile for them."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from zlib_ng import zlib_ng

from tokenreport.schema.limits import LimitReading
from tokenreport.schema.report import Report
from tokenreport.schema.rows import RequestRow

_QUICK_LEVEL = 2

Titles = dict[tuple[int, int], str]  # by session and prompt


class Use(Struct, array_like=True, gc=False):
    """A use is what one request took of its account."""

    session: int
    prompt: int
    time: int
    model: str
    activity: str
    tokens: int
    cost_usd: float | None
    readings: list[LimitReading]
    earlier_readings: list[LimitReading]  # if it has none, its session's last, which name the meters that it moved


class UseLog(Struct, array_like=True):
    uses: list[Use]
    titles: Titles

    @classmethod
    def of(cls, report: Report) -> "UseLog":
        """Leave out requests that have no time, and rows that sum several."""
        uses = []
        latest: dict[int, list[LimitReading]] = {}
        for row in report.requests:
            if row.time and row.count == 1:
                earlier = [] if row.readings else latest.get(row.session, [])
                latest[row.session] = row.readings or earlier
                tokens = row.input_tokens + row.output_tokens
                facts = row.session, row.prompt, row.time, row.model, row.activity, tokens, row.cost_usd
                uses.append(Use(*facts, row.readings, earlier))
        return cls(uses, {(row.session, row.number): row.title for row in report.prompts if row.title})

    @classmethod
    def joined(cls, logs: Iterable[tuple[int, "UseLog"]]) -> "UseLog":
        """Join logs, each of which comes with the new index of its first session. They are used up."""
        whole = cls([], {})
        for first, log in logs:
            for use in log.uses:
                use.session += first
            whole.uses += log.uses
            whole.titles |= {(first + session, prompt): title for (session, prompt), title in log.titles.items()}
        return whole

    @classmethod
    def pooled(cls, logs: Iterable["UseLog"]) -> "UseLog":
        """Join logs as those of one session, whose prompts are not told apart."""
        return cls([replace(use, session=0, prompt=0) for log in logs for use in log.uses], {})

    def packed(self) -> bytes:
        return zlib_ng.compress(msgspec.msgpack.encode(self), _QUICK_LEVEL)

    @staticmethod
    def unpacked(data: bytes) -> "UseLog":
        return msgspec.msgpack.decode(zlib_ng.decompress(data), type=UseLog)


class Period(Struct, array_like=True, frozen=True, order=True, gc=False):
    """A period is the time that a window may cover, with the moment at which a log spoke of it."""

    seen: int
    start: int
    end: int


def latest_periods(requests: list[RequestRow]) -> tuple[Period | None, Period | None]:
    """Find the period of the last request that has percentages, and that of the last cut-off."""
    stating = [row for row in requests if row.readings]
    metered = next((row for row in reversed(stating) if row.readings[0].percent is not None), None)
    stopped = next((row for row in reversed(stating) if any(map(is_cut_off, row.readings))), None)
    return _period(metered) if metered else None, _period(stopped) if stopped else None


def is_cut_off(reading: LimitReading) -> bool:
    return reading.percent is None or reading.percent >= 100


def _period(row: RequestRow) -> Period:
    seen = max(each.time or row.time or 0 for each in row.readings)
    start = min((each.resets_at or seen) - 60 * (each.window_minutes or 0) for each in row.readings)
    return Period(seen, min(start, row.time or seen), max(each.resets_at or seen for each in row.readings))
