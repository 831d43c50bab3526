"""What a session's texts show before any is sized, so that a helper can work it out in the meantime."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from tokenreport.findings.texts import survey_texts
from tokenreport.findings.texts.keywords import Kind
from tokenreport.findings.texts.similarity import Pair, is_comparable
from tokenreport.session.model import WRITTEN_BY_MODEL, Block, Region, Request
from tokenreport.size import tokenizer

_KINDS: dict[Region, Kind] = {
    **dict.fromkeys(WRITTEN_BY_MODEL, "written"),
    "tool_result": "result",
    "retrieved_content": "retrieved",
}


class Resemblance(NamedTuple):
    block: Block
    original: Block
    shared: float  # the part of the block that the original holds


class TextSurvey:
    def __init__(self, blocks: dict[Block, Request]) -> None:
        distinct = {block.text: block.text for block in blocks if _is_comparable(block)}
        self._texts = list(distinct)
        self._passages = list(filter(_is_a_passage, blocks))
        passages = [
            (id(blocks[block].agent), _KINDS[block.region], distinct.get(block.text, block.text))
            for block in self._passages
        ]
        self._results: Callable[[], tuple[list[Pair], list[int]]]
        # Without usage the helper has every text to count in full, and no time for this.
        if len(blocks) >= tokenizer.LARGE_SESSION and all(request.usage for request in blocks.values()):
            self._results = cache(tokenizer.start_after_counts(survey_texts, self._texts, passages))
        else:
            results = survey_texts(self._texts, passages)
            self._results = lambda: results

    @property
    def unmentioned(self) -> list[Block]:
        _, indexes = self._results()
        return [self._passages[index] for index in indexes]

    def similar(self, among: Iterable[Block]) -> list[Resemblance]:
        """Each text is stood for by the first of these blocks that holds it."""
        pairs, _ = self._results()
        first = {block.text: block for block in reversed(list(among)) if _is_comparable(block)} if pairs else {}
        texts = ((self._texts[later], self._texts[earlier], shared) for later, earlier, shared in pairs)
        return [
            Resemblance(first[text], first[original], shared)
            for text, original, shared in texts
            if text in first and original in first
        ]


def _is_comparable(block: Block) -> bool:
    return block.region != "tool_schema" and is_comparable(block.text)


def _is_a_passage(block: Block) -> bool:
    return block.region in WRITTEN_BY_MODEL or (block.region in _KINDS and not (block.images or block.opaque))
