"""Read the messages with which Claude Code says that a plan's limit has stopped it, and when that ends."""

import re
from bisect import bisect_right
from contextlib import suppress
from datetime import date, datetime, time, timedelta

from tokenreport.read.harnesses.claude_code.records import Message, Record
from tokenreport.session.limits import FIVE_HOURS, WEEK, MeterReading
from tokenreport.session.model import Request
from tokenreport.support.json_values import as_objects, as_text, as_time
from tokenreport.support.patterns import regex

# An overloaded server is a `rate_limit` error too, so only the words tell a plan's limit from it.
_CUT_OFF = regex(
    r"(?:you.ve (?:hit|reached) your (?P<kind>[\w .-]{0,30}?) ?limit|you.re out of (?:extra )?usage"
    r"|(?P<older_kind>5-hour|session|(?:opus |sonnet )?weekly|claude ai usage) limit reached)(?:\|(?P<epoch>\d+))?",
    re.IGNORECASE,
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_WEEKDAYS = "mon tue wed thu fri sat sun".split()
_RESET = regex(
    rf"resets (?:at )?(?:(?P<month>{'|'.join(_MONTHS)}) (?P<day>\d\d?)(?:, \d{{4}})?(?:,| at)? "
    rf"|(?P<weekday>{'|'.join(_WEEKDAYS)}) )?"
    r"(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d))?\s?(?P<half>[ap])m(?: \((?P<zone>[\w/+-]{1,60})\))?",
    re.IGNORECASE,
)
_MODEL_METERS = ("opus", "sonnet")
_LATE_SECONDS = 300  # a refusal may come just after the reset that it names


def cut_off_in(record: Record, message: Message) -> MeterReading | None:
    """Read a response that Claude Code wrote itself."""
    text = as_text(message.content) or " ".join(as_text(part.get("text")) for part in as_objects(message.content))
    found, now = _CUT_OFF.match(text), as_time(record.timestamp)
    if not (found and now):
        return None
    kind = (found["kind"] or found["older_kind"] or "").lower()
    if "fast" in kind:  # the work goes on at the usual speed
        return None
    if "spend" in kind or "monthly" in kind:
        return MeterReading(meter="spend", time=int(now))
    meter = next((name for name in _MODEL_METERS if name in kind), "")
    resets_at = as_time(found["epoch"]) or _reset_in(text, now)
    if not resets_at:
        return MeterReading(meter=meter, time=int(now))
    is_weekly = meter or "weekly" in kind or resets_at - now > 60 * FIVE_HOURS + _LATE_SECONDS
    minutes = None if resets_at - now > 60 * WEEK + _LATE_SECONDS else WEEK if is_weekly else FIVE_HOURS
    return MeterReading(window_minutes=minutes, resets_at=int(resets_at), meter=meter, time=int(now))


def attach_cut_offs(cut_offs: list[MeterReading], requests: list[Request]) -> None:
    """Keep each with the last request before it, or else with the first."""
    if not cut_offs:
        return
    timed = sorted((each for each in requests if each.billed and each.time), key=_time)
    if not timed:
        return
    for cut_off in cut_offs:
        before = timed[max(0, bisect_right(timed, (cut_off.time or 0) + 1.0, key=_time) - 1)]
        if not any((each.meter, each.resets_at) == (cut_off.meter, cut_off.resets_at) for each in before.readings):
            before.readings += (cut_off,)


def _time(request: Request) -> float:
    return request.time or 0


def _reset_in(text: str, now: float) -> float | None:
    """Find the next moment that fits the words. Without a zone, they are in this machine's."""
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

    if stated := _RESET.search(text):
        clock = time(int(stated["hour"]) % 12 + 12 * (stated["half"].lower() == "p"), int(stated["minute"] or 0))
        with suppress(ZoneInfoNotFoundError, ValueError, OSError):
            zone = ZoneInfo(stated["zone"]) if stated["zone"] else None
            today = datetime.fromtimestamp(now - _LATE_SECONDS, zone).date()
            days = (today + timedelta(later) for later in range(32))
            moments = (datetime.combine(day, clock, zone).timestamp() for day in days if _is_named(day, stated))
            return next((moment for moment in moments if moment >= now - _LATE_SECONDS), None)
    return None


def _is_named(day: date, stated: re.Match[str]) -> bool:
    if stated["month"]:
        return (_MONTHS[day.month - 1], day.day) == (stated["month"].lower(), int(stated["day"]))
    return not stated["weekday"] or _WEEKDAYS[day.weekday()] == stated["weekday"].lower()
