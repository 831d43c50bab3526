"""Set aside a few records of each kind that a file holds, while a reader passes through it."""

from typing import NamedTuple

from tokenreport.read.source.database import json_in

_MOST_OF_A_KIND = 20
_LONGEST_LINE = 1 << 20


class Sample(NamedTuple):
    line: int
    content: object


class Samples:
    """Only a record that may hold token counts is kept, so that a kind which seldom has any is still seen."""

    def __init__(self) -> None:
        self._by_kind: dict[str, list[Sample]] = {}
        self.known_types: tuple[str, ...] = ()  # a reader knows that these hold no usage that it misses

    def offer(self, record: object, line: int, content: object) -> None:
        """`record` may have only the fields that a reader wants. `content` is all of it, as JSON or decoded."""
        if getattr(record, "type", None) in self.known_types:
            return
        own = self._by_kind.setdefault(_kind(record), [])
        if len(own) < _MOST_OF_A_KIND and (not isinstance(content, bytes) or _may_count_tokens(content)):
            own.append(Sample(line, content))

    def of_other_kinds(self, known: frozenset[str]) -> list[Sample]:
        """Decode the samples of all other kinds."""
        others = (each for kind, own in self._by_kind.items() if known.isdisjoint(kind.split()) for each in own)
        return [Sample(line, json_in(content) if isinstance(content, bytes) else content) for line, content in others]


def _kind(record: object) -> str:
    """Name a record's kind, and that of any record that it wraps."""
    if isinstance(record, dict):
        kind, subtype = record.get("type"), record.get("subtype")
        inner = record.get("payload") or record.get("attachment") or record.get("message")
    else:
        kind, subtype = getattr(record, "type", None), getattr(record, "subtype", None)
        inner = getattr(record, "attachment", None)
    if isinstance(inner, dict):
        return f"{kind} {subtype} {inner.get('type')} {inner.get('role')}"
    return f"{kind} {subtype}"


def _may_count_tokens(line: bytes) -> bool:
    return len(line) < _LONGEST_LINE and (b"oken" in line or b"usage" in line or b"Usage" in line)
