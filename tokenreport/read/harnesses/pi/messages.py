"""Read pi's messages as blocks and usage."""

from tokenreport.read.bodies.blocks import Reply, call_block, image_block, result_block
from tokenreport.read.lost_counts import completed
from tokenreport.session.model import SKILL, WRITTEN_BY_MODEL, Block, Region, TokenUsage
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text, as_time

_SKILL_OPENING, _SKILL_CLOSING = '<skill name="', "</skill>"


def read_usage(value: object) -> TokenUsage | None:
    logged = as_object(value)
    usage = TokenUsage(
        fresh=as_count(logged.get("input")),
        cache_read=as_count(logged.get("cacheRead")),
        cache_write=as_count(logged.get("cacheWrite")),
        output=as_count(logged.get("output")),
        reasoning=as_count(logged.get("reasoning")),
    )
    whole = completed(
        usage,
        logged.get("totalTokens"),
        fresh=logged.get("input"),
        output=logged.get("output"),
        cache_read=logged.get("cacheRead", 0),
        cache_write=logged.get("cacheWrite", 0),
    )
    usage.long_write = min(usage.cache_write, as_count(logged.get("cacheWrite1h")))
    return whole if usage.input or usage.output else None


def read_response(message: Json) -> Reply:
    time = as_time(message.get("timestamp"))
    usage = read_usage(message.get("usage"))
    return Reply(
        blocks=_content(message.get("content"), text_region="assistant_message"),
        usage=usage,
        model=as_text(message.get("responseModel") or message.get("model")),
        id=as_text(message.get("responseId")) or (f"pi call at {time}" if time else ""),
        time=time,
    )


def sent_again(message: Json, written: list[Block], *, is_recent: bool) -> list[Block]:
    """pi leaves a broken response out of later requests. On Anthropic's API it once left out thinking without text."""
    if message.get("stopReason") in ("error", "aborted"):
        return []
    if message.get("api") in ("anthropic-messages", "bedrock-converse-stream"):
        return [
            block
            for block in written
            if block.region != "thinking" or block.text.strip() or (is_recent and block.signature_length)
        ]
    return written


def input_blocks(message: Json) -> list[Block]:
    role = message.get("role")
    if role == "bashExecution":
        text = f"{as_text(message.get('command'))}\n{as_text(message.get('output'))}"
        return [] if message.get("excludeFromContext") else [Block("injected", text, name="local command output")]
    blocks = _content(message.get("content"), text_region="user_message")
    if role == "toolResult":
        failed = message.get("isError") is True
        return [result_block(message.get("toolCallId"), blocks, message.get("toolName"), failed=failed)]
    if role == "user":
        return [part for block in blocks for part in _split_skill(block)]
    if role not in ("custom", "hookMessage"):
        return []
    for block in blocks:
        block.region, block.name = "injected", "extension's message"
    return blocks


def edited_blocks(original: Block, replacement: object) -> list[Block]:
    """Return what an edit puts in place of the message that this block came from. The message keeps its role."""
    content = as_object(replacement).get("content", replacement)
    if content is None:
        return []
    if original.region in WRITTEN_BY_MODEL:
        return _content(content, text_region="assistant_message")
    role = {"tool_result": "toolResult", "injected": "custom"}.get(original.region, "user")
    return input_blocks({"role": role, "content": content, "toolCallId": original.call_id, "toolName": original.name})


def nested_calls(result: Json) -> tuple[Block, ...]:
    """Return the calls that a script made."""
    calls = as_objects(as_object(result.get("nestedCalls")).get("calls"))
    return tuple(call_block(call.get("name"), call.get("id"), call.get("arguments")) for call in calls)


def _split_skill(block: Block) -> list[Block]:
    """`/skill:NAME` puts the skill's whole text before what the user typed."""
    body, closing, typed = block.text.partition(_SKILL_CLOSING)
    if not (closing and body.startswith(_SKILL_OPENING)):
        return [block]
    name = body.removeprefix(_SKILL_OPENING).partition('"')[0]
    return [Block("injected", body + closing, name=SKILL), Block("user_message", typed.strip() or f"/skill:{name}")]


def _content(content: object, *, text_region: Region) -> list[Block]:
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)
    blocks = []
    for part in parts:
        kind = part.get("type")
        if kind == "text" and (text := as_text(part.get("text"))):
            blocks.append(Block(text_region, text))
        elif kind == "image":
            blocks.append(image_block(as_text(part.get("data"))))
        elif kind == "thinking":
            signature = as_text(part.get("thinkingSignature"))
            blocks.append(Block("thinking", as_text(part.get("thinking")), signature_length=len(signature)))
        elif kind == "toolCall":
            blocks.append(call_block(part.get("name"), part.get("id"), part.get("arguments")))
    return blocks
