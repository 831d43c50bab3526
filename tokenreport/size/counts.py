"""The tokens in each block's text."""

from collections import deque
from collections.abc import Callable
from functools import lru_cache
from itertools import islice

from tokenreport.session.model import WRITTEN_BY_MODEL, Block, Request
from tokenreport.session.model_facts import ModelFacts, Tokenizer, facts_of
from tokenreport.size import tokenizer
from tokenreport.support.grouping import grouped

_BATCH = 512
_SAMPLES_REMEMBERED = 10_000  # about 10 MB


class TextCounts:
    """Where usage fixes the total, a sample of each text is enough. Without usage, all of it is counted.

    A helper process counts ahead whatever the sizing is likely to want. Any other sample is counted if it is asked for.
    Whole texts come one batch at first: while it loads its table it takes no more, and the sender would wait.
    """

    def __init__(self, blocks: dict[Block, Request], assumed_model: str = "") -> None:
        self._assumed_model = assumed_model
        self._sampled = _Tally("stand-in")
        self._whole: dict[Block, _Tally] = {}
        self._unsent: deque[tuple[_Tally, dict[str, str]]] = deque()
        without_usage = [block for block, request in blocks.items() if not request.usage]
        for name, its_blocks in grouped(without_usage, lambda block: self.facts(blocks[block].model).tokenizer).items():
            tally = _Tally(name)
            self._queue(tally, {block.text: block.text for block in its_blocks if block.text})
            self._whole.update(dict.fromkeys(its_blocks, tally))
        if tokenizer.counts_ahead():
            measured = _measured_alone(blocks)
            wanted = (block for block, request in blocks.items() if request.usage and block not in measured)
            texts = dict.fromkeys([block.text for block in wanted if block.text])
            self._queue(self._sampled, {text: tokenizer.sample(text) for text in texts})
        if not self._whole:
            self.send_the_rest()
        elif self._unsent:
            self._send_next()

    def send_the_rest(self) -> None:
        while self._unsent:
            self._send_next()

    def facts(self, model: str) -> ModelFacts:
        return facts_of(model or self._assumed_model)

    def __getitem__(self, block: Block) -> float:
        if self._unsent:
            self.send_the_rest()
        return self._whole.get(block, self._sampled)[block.text]

    def _queue(self, tally: "_Tally", parts: dict[str, str]) -> None:
        """Takes each text with the part of it that is to be counted."""
        pairs = iter(parts.items())
        while batch := dict(islice(pairs, _BATCH)):
            self._unsent.append((tally, batch))

    def _send_next(self) -> None:
        tally, batch = self._unsent.popleft()
        tally.start(batch)


class _Tally(dict[str, float]):
    """Each text's tokens by one tokenizer, so that a text which comes twice is counted once."""

    def __init__(self, name: Tokenizer) -> None:
        super().__init__({"": 0})
        self._name = name
        self._batches: dict[str, tuple[dict[str, str], Callable[[], list[int]]]] = {}

    def start(self, batch: dict[str, str]) -> None:
        wait = tokenizer.start_counting(self._name, list(batch.values()))
        self._batches.update(dict.fromkeys(batch, (batch, wait)))

    def __missing__(self, wanted: str) -> float:
        if wanted in self._batches:
            parts, wait = self._batches[wanted]
            counts = wait()
        else:
            parts = {wanted: tokenizer.sample(wanted)}
            counts = [_count_sample(parts[wanted])]
        for (text, part), tokens in zip(parts.items(), counts, strict=True):
            self[text] = tokens * len(text) / len(part)
        return self[wanted]


@lru_cache(maxsize=_SAMPLES_REMEMBERED)
def _count_sample(sample: str) -> int:
    """Sessions share their prompts and listings, the files that they read, and whatever they were resumed from."""
    if tokenizer.counts_ahead():
        return tokenizer.start_counting("stand-in", [sample])()[0]
    return tokenizer.count("stand-in", sample)


def _measured_alone(blocks: dict[Block, Request]) -> set[Block]:
    """Each is all that is new in its request, so its size is the growth. A placeholder output would hide that."""
    if not all(request.output_final for request in blocks.values()):
        return set()
    inputs = grouped([block for block in blocks if block.region not in WRITTEN_BY_MODEL], blocks.__getitem__)
    return {own[0] for own in inputs.values() if len(own) == 1}
