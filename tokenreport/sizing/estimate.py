"""A block's size before usage is consulted: its text's tokens, scaled to the model, plus the provider's framing."""

from tokenreport.families import Family
from tokenreport.model import TOOL_PROMPT, Basis, Block, Region
from tokenreport.sizing.counts import TextCounts
from tokenreport.sizing.images import image_tokens

_UNSEEN_CONTENT = 500  # a stand-in for a file or ciphertext, until usage shows its size
_CHARACTERS_PER_TOKEN = 4


class Estimator:
    def __init__(self, family: Family, counts: TextCounts) -> None:
        self.family, self._counts = family, counts
        self.basis: Basis = "counted" if family.provider == "openai" else "estimated"
        self._framing: dict[Region, int]
        if family.provider == "anthropic":
            newer_tokenizer = family.version >= (4, 7)
            self._scale = self._schema_scale = 1.5 if newer_tokenizer else 1.12
            self._framing = {"tool_call": 55 if newer_tokenizer else 42, "tool_result": 12, "tool_schema": 18}
            self._tool_prompt = _claude_tool_prompt(family)
            self.reply_framing = 3
        else:
            self._scale, self._schema_scale = 1.0, 0.65
            self._framing = {"tool_call": 8, "tool_result": 6, "tool_schema": 0}
            self._tool_prompt = 0 if family.provider != "openai" else 88 if family.version >= (5, 0) else 5
            self.reply_framing = 2 if family.version >= (5, 0) else 3

    def estimate(self, block: Block) -> float:
        return self._size(block, self._counts[block])

    def rough(self, block: Block) -> float:
        """From its length alone: for checking that logged usage is plausible."""
        return self._size(block, len(block.text) / _CHARACTERS_PER_TOKEN)

    def _size(self, block: Block, text_tokens: float) -> float:
        region = block.region
        if region == "thinking":
            # Hidden thinking leaves only a signature, whose length follows the thinking's closely.
            return text_tokens * self._scale + 4 if block.text else max(0.29 * block.signature_length - 96, 1)
        if region == "system" and block.name == TOOL_PROMPT:
            return self._tool_prompt
        size = text_tokens * (self._schema_scale if region == "tool_schema" else self._scale)
        size += self._framing.get(region, 4) + block.wrapper_tokens + _UNSEEN_CONTENT * block.opaque
        if region == "tool_call":
            size += len(block.name) / _CHARACTERS_PER_TOKEN
        for width, height in block.images:
            size += image_tokens(self.family, width, height)
        return size


def _claude_tool_prompt(family: Family) -> int:
    """Anthropic's published size of the prompt that explains tool use."""
    if family.version == (5, 0) and family.line == "sonnet":
        return 354
    steps = (((5, 0), 286), ((4, 8), 290), ((4, 7), 675), ((4, 5), 496))
    return next((size for since, size in steps if family.version >= since), 313)
