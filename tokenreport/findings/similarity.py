"""Find texts that are nearly the same without comparing all pairs."""

from collections.abc import Iterator
from typing import Generic, TypeVar
from zlib import crc32

THRESHOLD = 0.85
_GRAM = 4
_RECENT = 3  # candidates compared for each key
_ENOUGH_LINES = 8
_PROBES, _PROBE_LENGTH = 8, 24
_SHORTEST_RATIO = 0.75  # texts that differ more than this in length cannot reach the threshold

Item = TypeVar("Item")


class Sketches(Generic[Item]):
    """Texts by their smallest hashes. Similar texts share most pieces, so they very likely share one of those."""

    def __init__(self) -> None:
        self._recent: dict[int, list[tuple[str, Item]]] = {}

    def add(self, text: str, item: Item) -> tuple[Item, float] | None:
        """Add a text. Returns a recent similar item, and the share of this text that it holds."""
        match, tried = None, set()
        for key in _keys(text):
            recent = self._recent.setdefault(key, [])
            for other, earlier in reversed(recent):
                if not match and id(other) not in tried and (shared := _shared(text, other)):
                    match = earlier, shared
                tried.add(id(other))
            recent[:] = [*recent[1 - _RECENT :], (text, item)]
        return match


def _keys(text: str) -> set[int]:
    data = text.encode()
    lines = data.split(b"\n")
    if len(lines) >= _ENOUGH_LINES:
        # Blank lines and lone brackets are in every text, so they would only crowd the keys.
        return set(sorted({crc32(line) for line in lines if len(line) > 12})[:2])
    words = data.split()
    hashes = list(map(crc32, words))
    anchors = (hashes.index(smallest) for smallest in (min(hashes), max(hashes))) if hashes else ()
    return {crc32(b" ".join(words[start : start + _GRAM])) for start in anchors}


def _shared(text: str, other: str) -> float:
    if not _SHORTEST_RATIO < len(text) / len(other) < 1 / _SHORTEST_RATIO:
        return 0
    stride = max(1, len(text) // _PROBES)
    probes = (text[start : start + _PROBE_LENGTH] for start in range(0, stride * _PROBES, stride))
    if sum(probe in other for probe in probes) <= _PROBES / 2:
        return 0
    own, others = set(_grams(text)), set(_grams(other))
    common = len(own & others)
    return common / len(own) if common > THRESHOLD * (len(own) + len(others) - common) else 0


def _grams(text: str) -> Iterator[tuple[str, ...]]:
    words = text.split()
    return zip(*(words[start:] for start in range(_GRAM)), strict=False)
