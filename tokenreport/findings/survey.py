"""What a session's texts show before any is sized, so that it can be worked out while they are being counted."""

from collections.abc import Iterable
from functools import partial
from itertools import compress
from typing import NamedTuple

from tokenreport.findings.keywords import find_unmentioned
from tokenreport.findings.similarity import find_similar, is_comparable
from tokenreport.session.model import Block, Request
from tokenreport.support.background import start_in_a_copy

_MANY_TEXTS = 1000


class Resemblance(NamedTuple):
    block: Block
    original: Block
    shared: float  # the part of the block that the original holds


class TextSurvey:
    def __init__(self, blocks: dict[Block, Request]) -> None:
        self._blocks = blocks
        self._texts = list(dict.fromkeys([block.text for block in blocks if is_comparable(block)]))
        # Without usage every text is counted in full, which leaves no core to spare.
        would_help = len(self._texts) > _MANY_TEXTS and all(request.usage for request in blocks.values())
        self._found = start_in_a_copy(partial(_survey, self._texts, blocks), would_help=would_help)

    @property
    def unmentioned(self) -> list[Block]:
        return list(compress(self._blocks, self._found().is_unmentioned))

    def similar(self, among: Iterable[Block]) -> list[Resemblance]:
        """Each text is stood for by the first of these blocks that holds it."""
        pairs = [(self._texts[later], self._texts[earlier], shared) for later, earlier, shared in self._found().pairs]
        first = {block.text: block for block in reversed(list(among)) if is_comparable(block)} if pairs else {}
        return [
            Resemblance(first[text], first[original], shared)
            for text, original, shared in pairs
            if text in first and original in first
        ]


class _Found(NamedTuple):
    """By place, since another process's blocks are not ours."""

    pairs: list[tuple[int, int, float]]
    is_unmentioned: list[bool]


def _survey(texts: list[str], blocks: dict[Block, Request]) -> _Found:
    unmentioned = set(find_unmentioned(blocks))
    return _Found(find_similar(texts), [block in unmentioned for block in blocks])
