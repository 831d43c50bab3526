"""Take the readings of a plan's meters, which come with each count of tokens."""

from hashlib import blake2b

from msgspec.structs import replace

from tokenreport.read.harnesses.codex.responses import RolloutResponse
from tokenreport.session.limits import MeterReading
from tokenreport.support.json_values import Json, as_count, as_number, as_object, as_text, as_time
from tokenreport.support.patterns import regex

_GENERAL_METER = "codex"
_OWN_METER = regex(r"codex_[a-z0-9_]{1,30}")
_MOST_PERCENT = 200  # The last call can overrun a limit, but not by this much.


def note_readings(response: RolloutResponse, limits: Json, timestamp: object) -> None:
    """Give a response the first reading of each meter after its usage.

    A later one belongs to the next call, which may be refused or cut short. So it is kept if it is news.
    """
    meter, now = _public_name(as_text(limits.get("limit_id"))), int(as_time(timestamp) or 0)
    for key in ("primary", "secondary"):
        reading = _reading(as_object(limits.get(key)), meter, now)
        if reading is None:
            continue
        earlier = [each for each in response.readings if _is_same_meter(each, reading)]
        if not earlier:
            response.readings.append(reading)
        elif earlier[-1].percent != reading.percent or now > (earlier[-1].resets_at or 0):
            response.readings.append(replace(reading, time=now or None))


def own_readings(response: RolloutResponse, following: RolloutResponse | None) -> tuple[MeterReading, ...]:
    """Leave out what the next response logs again, so that the rise falls to it. The moment of a cut-off stays."""
    again = {(each.meter, each.window_minutes, each.percent) for each in following.readings} if following else set()
    return tuple(
        each
        for each in response.readings
        if not each.time or (each.percent or 0) >= 100 or (each.meter, each.window_minutes, each.percent) not in again
    )


def _public_name(limit_id: str) -> str:
    """Every level of detail shows a meter's name, and a gateway may name its own after a team or a customer."""
    if limit_id in ("", _GENERAL_METER):
        return ""
    if _OWN_METER.fullmatch(limit_id):
        return limit_id
    return f"other-{blake2b(limit_id.encode(errors='replace'), digest_size=2).hexdigest()}"


def _is_same_meter(one: MeterReading, other: MeterReading) -> bool:
    return one.meter == other.meter and one.window_minutes == other.window_minutes


def _reading(window: Json, meter: str, now: int) -> MeterReading | None:
    percent, minutes = as_number(window.get("used_percent")), as_count(window.get("window_minutes"))
    resets_at = as_time(window.get("resets_at"))
    if not resets_at and now and (left := as_count(window.get("resets_in_seconds"))):
        resets_at = as_time(now + left)
    if percent is None or not 0 <= percent <= _MOST_PERCENT or not (resets_at and 0 < 60 * minutes < resets_at):
        return None
    # Early versions give five hours as 299 minutes.
    whole = minutes + 1 if minutes % 60 == 59 else minutes
    return MeterReading(window_minutes=whole, resets_at=int(resets_at), percent=percent, meter=meter)
