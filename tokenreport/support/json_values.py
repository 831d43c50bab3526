"""Read JSON whose shape is not to be trusted: a value of the wrong type counts as absent."""

from datetime import UTC, datetime
from typing import Any

import msgspec

Json = dict[str, Any]

_MOST_TOKENS = 10**12
LATEST_SECONDS = 10**10
_ENCODER = msgspec.json.Encoder(order="sorted")


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_count(value: object) -> int:
    """A token count. OTLP and some gateways write integers as strings or floats."""
    if type(value) is int:
        return value if 0 < value < _MOST_TOKENS else 0
    if isinstance(value, str):
        return int(value) if value.isdecimal() and len(value) <= 12 else 0
    return int(value) if isinstance(value, float) and 0 < value < _MOST_TOKENS else 0


def as_number(value: object) -> float | None:
    """A score or an amount of money, for which zero is not the same as absent. Decimals are saved as strings."""
    if not isinstance(value, int | float | str):
        return None
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    return number if abs(number) < _MOST_TOKENS else None


def as_id(value: object) -> str:
    """An id, which may be a number."""
    return str(value) if type(value) is int else as_text(value)


def as_time(value: object) -> float | None:
    """Seconds since the epoch, from ISO 8601 (UTC unless it says otherwise) or from seconds down to nanoseconds."""
    if isinstance(value, str):
        value = _seconds_in(value)
    if isinstance(value, bool) or not isinstance(value, (int, float)):
        return None
    for per_second in (1, 10**3, 10**6, 10**9):
        if 0 < value < LATEST_SECONDS * per_second:
            return value / per_second
    return None


def _seconds_in(text: str) -> float | None:
    try:
        if text.isdecimal():
            return float(text)
        moment = datetime.fromisoformat(text)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        return None


def dump(value: object) -> str:
    """Text as it is, and anything else as compact JSON, with sorted keys so that re-saving a file changes nothing."""
    if isinstance(value, str):
        return value
    return "" if value is None else _ENCODER.encode(value).decode()


def parse(value: object) -> Any:
    """The value that a string of JSON holds, or None. Anything but a string is already parsed."""
    if not isinstance(value, str):
        return value
    try:
        return msgspec.json.decode(value)
    except (msgspec.DecodeError, RecursionError):
        return None
