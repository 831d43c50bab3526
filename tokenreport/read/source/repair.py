"""This is the one repair step: it recovers whole JSON objects from text that does not parse as it stands."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec

from tokenreport.support.json_values import Json
from tokenreport.support.patterns import regex

# Each failure costs a pass over the text, so text that is damaged throughout is given up on.
MOST_FAILURES = 200

_BETWEEN_RECORDS = regex(r"[\s\0\ufeff,\[\]]*")
_SURROGATE = regex(rb"\\u[dD][89a-fA-F]")
# An escaped backslash and a whole pair are matched only so that they are stepped over.
_HALF_A_PAIR = regex(rb"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})", re.IGNORECASE)
_GLUED_RECORD = regex(r'(?<![:,\[])(?<![:,] )\{"\w')
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def decode(data: bytes | bytearray) -> Any:
    """Decode one whole value, or raise a ValueError."""
    try:
        return msgspec.json.decode(data)
    except ValueError:
        return msgspec.json.decode(_without_half_pairs(data))


def salvage(data: bytes | bytearray, first_line: int) -> Iterator[tuple[int, Json | None]]:
    """Yield each object with its line number, and None for each stretch that is lost."""
    text = _without_half_pairs(data).decode(errors="replace")
    position, line, counted, failures = 0, first_line, 0, 0
    while gap := _BETWEEN_RECORDS.match(text, position):
        position = gap.end()
        if position == len(text):
            return
        line, counted = line + text.count("\n", counted, position), position
        try:
            record, position = _object_at(text, position)
        except ValueError as error:
            failures += 1
            # In an indented record, the line to name is the one where it goes wrong.
            is_indented = text[position + 1 : position + 2] in "\r\n"
            yield line + text.count("\n", position, getattr(error, "pos", 0) if is_indented else 0), None
            position = _next_record(text, position) if failures < MOST_FAILURES else len(text)
        else:
            yield line, record


def _object_at(text: str, start: int) -> tuple[Json, int]:
    if text[start] != "{":
        raise ValueError("not an object")
    return _DECODER.raw_decode(text, start)


def _without_half_pairs(data: bytes | bytearray) -> bytes | bytearray:
    """Half a surrogate pair cannot be written out again, so it goes no further than this."""
    if not _SURROGATE.search(data):
        return data
    return _HALF_A_PAIR.sub(lambda escape: b"?" if escape[1] else escape[0], data)


def _next_record(text: str, damaged: int) -> int:
    """Find where a sibling of the damaged record starts; the objects nested inside it are not records."""
    line_start, line_end = text.rfind("\n", 0, damaged) + 1, text.find("\n", damaged)
    line_end = len(text) if line_end < 0 else line_end
    glued = _GLUED_RECORD.search(text, damaged + 1, line_end)
    twin = text.find(text[damaged : damaged + 10], damaged + 1, line_end) if text[damaged] == "{" else -1
    if starts := [start for start in (glued.start() if glued else -1, twin) if start >= 0]:
        return min(starts)
    indent = text[line_start:damaged] if text[line_start:damaged].isspace() else ""
    sibling = re.compile(rf"\n(?:{indent})?[{{\[]").search(text, line_end)
    return sibling.start() if sibling else len(text)
