"""Small phrases and figures that messages, findings and renderers share."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from tokenreport.support.patterns import regex

# Sums of floats depend on their order, so these two leave room for that error.
_HALF = 0.500001
_NOTHING = 1e-12

_OPEN, _CLOSE = "“", "”"
QUOTED_LABEL = regex(f"{_OPEN}[^{_CLOSE}]*{_CLOSE}")
_SPAN = regex(f"({QUOTED_LABEL.pattern}|`[^`]+`)")


def quoted(label: str) -> str:
    """A label inside a sentence. These quotation marks are how a renderer finds it again, to set it as code."""
    return _OPEN + label.replace(_OPEN, '"').replace(_CLOSE, '"') + _CLOSE


def with_spans(
    sentence: str, *, plain: Callable[[str], str], label: Callable[[str], str], code: Callable[[str], str]
) -> str:
    """Rewrite a sentence's quoted labels, its `code`, and the text between them, each in its own way."""
    parts = _SPAN.split(sentence)
    parts[::2] = map(plain, parts[::2])
    parts[1::2] = [(code if span[0] == "`" else label)(span[1:-1]) for span in parts[1::2]]
    return "".join(parts)


def plural(count: int, noun: str, many: str = "") -> str:
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def first_few(items: Sequence[object], most: int = 5, separator: str = ", ") -> str:
    shown = separator.join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def listed(names: list[str]) -> str:
    *first, last = dict.fromkeys(names)
    return f"{', '.join(first)} and {last}" if first else last


def continued(sentence: str) -> str:
    """Lower a sentence's first letter, so that it can follow other words."""
    return sentence[:1].lower() + sentence[1:]


def shortened(text: str, most: int) -> str:
    """Cut in the middle, because the end of a path says the most."""
    return text if len(text) <= most else f"{text[: most // 4]}…{text[most // 4 + 1 - most :]}"


def fixed(size: float, places: int = 0) -> str:
    """Halves round up. assets/js/shared/format.js does the same arithmetic, so that the page agrees with us."""
    scale = 10**places
    return f"{(size * scale + _HALF) // 1 / scale:,.{places}f}"


def dollars(amount: float | None, unpriced: int = 0) -> str:
    """Write a cost. If it leaves out anything `unpriced`, it is marked as a floor, and is never $0.00."""
    if amount is None or (unpriced and amount < _NOTHING):
        return "unpriced"
    if unpriced:
        return f"{dollars(amount)} + unpriced"
    size = abs(amount)
    if size < _NOTHING:
        return "$0.00"
    if size < 0.00005:
        return "<$0.0001"
    places = 2 if size >= 0.0995 else 3 if size >= 0.00995 else 4
    return f"{_minus(amount)}${fixed(size, places)}"


def signed_dollars(change: float) -> str:
    return f"+{dollars(change)}" if change >= _NOTHING else dollars(change)


def short_count(tokens: float) -> str:
    size = abs(tokens)
    for least, unit, suffix in ((999_950_000, 1e9, "B"), (999_950, 1e6, "M"), (10_000, 1e3, "k")):
        if size >= least:
            return f"{_minus(tokens)}{fixed(size / unit, 1)}{suffix}"
    return _minus(tokens) + fixed(size)


def percent(part: float, whole: float) -> str:
    share = part / whole if whole else 0
    return "<1%" if _NOTHING < share < 0.005 else f"{_minus(share)}{fixed(100 * abs(share))}%"


def _minus(value: float) -> str:
    return "−" if value < -_NOTHING else ""


def duration(seconds: float) -> str:
    for least, unit, name in ((172_800, 86_400, "day"), (7200, 3600, "hour")):
        if seconds >= least:
            return plural(round(seconds / unit), name)
    return plural(round(seconds / 60), "minute")


def short_duration(seconds: float) -> str:
    """Write a time for a table, such as `40 s`, `12 min` or `2 h 5 min`."""
    if round(seconds) < 90:
        return f"{round(seconds)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return " ".join(f"{count:,} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)


def day(time: float | None) -> str:
    return datetime.fromtimestamp(time, UTC).date().isoformat() if time else ""
