"""A block's size before usage is consulted: its text's tokens, scaled to the model, plus the provider's framing."""

from tokenreport.session.model import TOOL_PROMPT, Basis, Block, Region
from tokenreport.session.model_facts import ModelFacts
from tokenreport.size.counts import TextCounts
from tokenreport.size.images import image_tokens
from tokenreport.support.patterns import regex

_UNSEEN_CONTENT = 500  # a stand-in for a file or ciphertext, until usage shows its size
_CHARACTERS_PER_TOKEN = 4
_MESSAGE_FRAMING = 4
# Hidden thinking leaves only a signature, whose length follows the thinking's closely. Both are in tokens.
_THINKING_PER_SIGNATURE_CHARACTER, _EMPTY_SIGNATURE = 0.29, 96
_STRING = regex(r'"[^"\\]*(?:\\.[^"\\]*)*"?')  # one that is not closed must not be searched again


class Estimator:
    def __init__(self, facts: ModelFacts, counts: TextCounts) -> None:
        self.facts, self._counts = facts, counts
        self.basis: Basis = "estimated" if facts.tokenizer == "stand-in" else "counted"
        self._framing: dict[Region, int] = {
            "tool_call": facts.call_framing,
            "tool_result": facts.result_framing,
            "tool_schema": facts.schema_framing,
        }

    def estimate(self, block: Block) -> float:
        return self._size(block, self._counts[block])

    def rough(self, block: Block) -> float:
        """Guess a size from the length alone, to check that logged usage is plausible."""
        return self._size(block, len(block.text) / _CHARACTERS_PER_TOKEN)

    def _size(self, block: Block, text_tokens: float) -> float:
        region = block.region
        if region == "thinking" and block.text:
            return text_tokens * self.facts.text_scale + _MESSAGE_FRAMING
        if region == "thinking":
            return max(_THINKING_PER_SIGNATURE_CHARACTER * block.signature_length - _EMPTY_SIGNATURE, 1)
        if region == "system" and block.name == TOOL_PROMPT:
            return self.facts.tool_prompt
        size = text_tokens * (self._schema_scale(block.text) if region == "tool_schema" else self.facts.text_scale)
        size += self._framing.get(region, _MESSAGE_FRAMING) + block.wrapper_tokens
        if block.opaque:
            size += _UNSEEN_CONTENT
        if region == "tool_call":
            size += len(block.name) / _CHARACTERS_PER_TOKEN
        for width, height in block.images:
            size += image_tokens(self.facts, width, height)
        return size

    def _schema_scale(self, schema: str) -> float:
        """A provider may rewrite a schema in a shorter notation, but its sentences stay as they are."""
        facts = self.facts
        if facts.schema_scale == facts.text_scale or not schema:
            return facts.schema_scale
        prose = sum(len(string) for string in _STRING.findall(schema) if " " in string) / len(schema)
        return prose * facts.text_scale + (1 - prose) * facts.schema_scale
