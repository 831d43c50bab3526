"""Build blocks, as every provider's parser does."""

import binascii
import io
import re
import zlib
from collections.abc import Iterable

from msgspec import Struct

from tokenreport.session.model import TOOL_PROMPT, Block, Iteration, TokenUsage
from tokenreport.support.json_values import Json, as_text, dump
from tokenreport.support.patterns import regex

_RETRIEVAL_MARK = regex(
    r":(?:(?<=retrieved:)|(?<=chunk:)|(?<=source:)|(?<=document:)|(?<=passage:)|(?<=excerpt:))", re.I
)
_HEADER_LENGTH, _JPEG_HEADER_LENGTH = 4000, 400_000  # in base64; a JPEG's size can follow long metadata
_LOW_DETAIL = (0, 0)


class Reply(Struct):
    """A reply is a provider's response."""

    blocks: list[Block] = []
    usage: TokenUsage | None = None
    model: str = ""
    id: str = ""
    time: float | None = None
    iterations: tuple[Iteration, ...] = ()
    output_final: bool = True
    miss_reason: str = ""
    cost: float | None = None  # dollars, where the response states them
    unpriced: tuple[str, ...] = ()  # a noun for each use of a billed tool that has no price here
    pending: bool = False  # the provider goes on with it in the background
    began: float | None = None  # as in `Request`
    ended: float | None = None


def text_blocks(role: str, text: str) -> list[Block]:
    if not text:
        return []
    if role in ("assistant", "model"):
        return [Block("assistant_message", text)]
    if role in ("system", "developer"):
        return [Block("system", text)]
    retrieved = len(text) > 200 and _RETRIEVAL_MARK.search(text, 0, 500)
    return [Block("retrieved_content" if retrieved else "user_message", text)]


def call_block(name: object, call_id: object, arguments: object) -> Block:
    return Block("tool_call", dump(arguments), name=as_text(name), call_id=as_text(call_id), arguments=arguments)


def result_block(call_id: object, parts: list[Block], name: object = "", *, failed: bool = False) -> Block:
    """Return one block for a whole result, whatever mix of text, images and files it holds."""
    text = "\n".join([part.text for part in parts])
    result = Block("tool_result", text, name=as_text(name), call_id=as_text(call_id), failed=failed)
    for part in parts:
        result.images += part.images
        result.loads += part.loads
        result.opaque |= part.opaque
        result.media_digest ^= part.media_digest
    return result


def schema_blocks(tools: Iterable[Json]) -> list[Block]:
    return [
        Block("tool_schema", dump(_without_marks(tool)), name=as_text(tool.get("name")) or as_text(tool.get("type")))
        for tool in tools
    ]


def with_tool_prompt(schemas: list[Block]) -> list[Block]:
    """Most APIs explain tool use to the model in a prompt of their own, which is billed and never shown."""
    return [*schemas, Block("system", name=TOOL_PROMPT)] if schemas else []


def _without_marks(tool: Json) -> Json:
    return {key: value for key, value in tool.items() if key not in ("cache_control", "defer_loading")}


def file_block(reference: str, name: str = "file") -> Block:
    """Return a PDF, a recording or a linked image: sent to the model, at a size that only usage shows."""
    return Block("user_message", name=name, opaque=True, media_digest=zlib.crc32(reference.encode()))


def image_block(reference: str, *, low_detail: bool = False) -> Block:
    """Return an image given as base64, a data URL or a link."""
    block = file_block(reference, "image")
    if size := _LOW_DETAIL if low_detail else _pixels(reference):
        block.images, block.opaque = (size,), False
    return block


def _pixels(reference: str) -> tuple[int, int] | None:
    import imagesize

    start = reference.find(",", 0, 100) + 1
    length = _JPEG_HEADER_LENGTH if reference.startswith("/9j/", start) else _HEADER_LENGTH
    try:
        header = binascii.a2b_base64(reference[start : start + length])
    except ValueError:
        return None
    width, height = imagesize.get(io.BytesIO(header))
    return (int(width), int(height)) if min(width, height) >= 1 else None


def usage_with_cache_inside(prompt: int, read: int, write: int, output: int) -> TokenUsage:
    """Return usage from a log whose input count includes cached tokens. Parts above the whole were logged beside it."""
    fresh = prompt - read - write
    return TokenUsage(fresh=fresh if fresh >= 0 else prompt, cache_read=read, cache_write=write, output=output)


def usage_by_total(*, prompt: int, read: int, write: int, output: int, reasoning: int, total: int) -> TokenUsage:
    """Return usage from a log that may count the cache beside its input, or reasoning beside its output.

    Its total tells.
    """
    usage = usage_with_cache_inside(prompt, read, write, output)
    beyond = total - prompt - output
    if beyond != reasoning and beyond in (read + write, read + write + reasoning):
        usage.fresh = prompt
    if usage.input:
        usage.output = max(output, total - usage.input)
    usage.reasoning = reasoning
    return usage


def set_media(usage: TokenUsage, *, audio: int, cached_audio: int, audio_output: int, image_output: int) -> None:
    """`audio` is all of the input that is audio, cached or not."""
    usage.audio_input = min(usage.fresh, max(0, audio - cached_audio))
    usage.audio_cache_read = min(usage.cache_read, max(cached_audio, audio - usage.audio_input))
    usage.audio_output = min(usage.output, audio_output)
    usage.image_output = min(usage.output - usage.audio_output, image_output)


def service_tier(value: object) -> str:
    tier = as_text(value).lower()
    return "" if tier in ("standard", "default", "auto", "on_demand", "unspecified") else tier
