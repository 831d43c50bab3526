"""Find texts that are nearly the same without comparing all pairs."""

from collections.abc import Iterable, Iterator
from zlib import crc32

from tokenreport.model import Block

_THRESHOLD = 0.85  # the Jaccard similarity of word 4-grams
_GRAM = 4
_SHORTEST_TEXT = 120  # in characters; anything shorter is under the rule's 50 tokens
_SHORTEST_RATIO = 0.75  # texts that differ more than this in length cannot reach the threshold
_RECENT = 3  # candidates compared for each key
_ENOUGH_LINES, _LINE_KEYS = 8, 3
_PROBES, _PROBE_LENGTH = 8, 24


def find_similar(blocks: Iterable[Block]) -> dict[Block, tuple[Block, float]]:
    """Each block that resembles a recent one, with that one and the share of the block that it holds.

    Texts are filed under their smallest hashes. Similar texts share most pieces, so very likely one of those.
    """
    recent: dict[int, list[Block]] = {}
    seen: set[str] = set()
    similar = {}
    for block in blocks:
        text = block.text
        if len(text) < _SHORTEST_TEXT or block.region == "tool_schema" or text in seen:
            continue
        seen.add(text)
        candidates: list[Block] = []
        for key in _keys(text):
            filed = recent.get(key, [])
            candidates += filed
            recent[key] = [block, *filed[: _RECENT - 1]]
        for other in dict.fromkeys(candidates):
            if _SHORTEST_RATIO < len(text) / len(other.text) < 1 / _SHORTEST_RATIO and (
                shared := _shared(text, other.text)
            ):
                similar[block] = (other, shared)
                break
    return similar


def _keys(text: str) -> Iterable[int]:
    data = text.encode()
    lines = data.replace(b"\\n", b"\n").split(b"\n") if text[0] == "{" else data.split(b"\n")
    if len(lines) >= _ENOUGH_LINES:
        return sorted(set(map(crc32, filter(None, lines))))[:_LINE_KEYS]
    words = data.split()
    hashes = list(map(crc32, words))
    anchors = (hashes.index(extreme) for extreme in (min(hashes), max(hashes))) if hashes else ()
    return {crc32(b" ".join(words[start : start + _GRAM])) for start in anchors}


def _shared(text: str, other: str) -> float:
    # Most candidates are ruled out by a few short stretches, long before their word sequences are built.
    stride, missing = len(text) // _PROBES, 0
    for start in range(0, stride * _PROBES, stride):
        missing += text[start : start + _PROBE_LENGTH] not in other
        if missing >= _PROBES / 2:
            return 0
    own, others = set(_grams(text)), set(_grams(other))
    common = len(own & others)
    return common / len(own) if common > _THRESHOLD * (len(own) + len(others) - common) else 0


def _grams(text: str) -> Iterator[tuple[str, ...]]:
    words = text.split()
    return zip(*(words[start:] for start in range(_GRAM)), strict=False)
