"""Read the parts of OpenCode's messages as blocks, and their token counts as usage."""

from msgspec import Struct

from tokenreport.read.bodies.blocks import call_block, file_block, image_block, result_block
from tokenreport.read.lost_counts import completed
from tokenreport.session.model import SKILL, Block, TokenUsage
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text, as_time

ABORTED = "MessageAbortedError"
ATTACHED_FILE = "attached file"
COMMAND_OUTPUT = "local command output"
TASK_NOTICE = "task notification"
SYSTEM_UPDATE = "system update"  # of the tools or the instructions, in the middle of a conversation
SENT_AS_TEXT = ("text/plain", "application/x-directory")  # a synthetic text part follows with the content

_ATTACHMENT_OPENINGS = ("Called the Read tool", "<path>", "<file>")
_ADDED_NAMES = (ATTACHED_FILE, COMMAND_OUTPUT, SKILL, SYSTEM_UPDATE, TASK_NOTICE)
_REASONING_BESIDE_OUTPUT_FROM = (1, 4)


class StoredMessage(Struct, kw_only=True):
    info: Json
    parts: list[Json]
    release: int = 1  # the major version that wrote it


def created(info: Json) -> float:
    return as_time(as_object(info.get("time")).get("created")) or 0


def user_blocks(parts: list[Json]) -> list[Block]:
    blocks = []
    for part in parts:
        kind, text = part.get("type"), as_text(part.get("text"))
        if kind == "text" and text and not part.get("ignored"):
            blocks.append(_added_text(text, part) if part.get("synthetic") else Block("user_message", text))
        elif kind == "file" and part.get("mime") not in SENT_AS_TEXT:
            blocks.append(_media(part))
        elif kind == "subtask":
            blocks.append(Block("user_message", "The following tool was executed by the user"))
    return blocks


def _added_text(text: str, part: Json) -> Block:
    name = next((name for name in _ADDED_NAMES if name == part.get("added_as")), "")
    return Block(
        "injected", text, name=name or (ATTACHED_FILE if text.startswith(_ATTACHMENT_OPENINGS) else "reminder")
    )


def _media(part: Json) -> Block:
    url = as_text(part.get("url"))
    return image_block(url) if as_text(part.get("mime")).startswith("image/") else file_block(url)


def written_block(part: Json) -> Block | None:
    kind, text = part.get("type"), as_text(part.get("text"))
    if kind == "text" and text:
        return Block("assistant_message", text)
    if kind == "reasoning":
        signature = as_object(as_object(part.get("metadata")).get("anthropic")).get("signature")
        return Block("thinking", text, signature_length=len(as_text(signature)))
    if kind == "tool":
        return _call(part)
    return None


def _call(part: Json) -> Block:
    state = as_object(part.get("state"))
    call = call_block(part.get("tool"), part.get("callID"), state.get("input"))
    if call.name == "execute":  # version 2 calls MCP tools from a script, as `SERVER.TOOL`
        call.arguments = as_text(as_object(call.arguments).get("code"))
        inner = as_objects(as_object(state.get("metadata")).get("toolCalls"))
        call.ran = tuple(
            call_block(as_text(each.get("tool")).replace(".", "_"), "", each.get("input")) for each in inner
        )
    return call


def tool_result(call: Block, state: Json) -> Block:
    metadata = as_object(state.get("metadata"))
    is_complete = state.get("status") == "completed"
    if is_complete:
        text = state.get("output")
    else:
        text = (metadata.get("interrupted") and metadata.get("output")) or state.get("error")
    contents = [Block("tool_result", as_text(text)), *map(_media, as_objects(state.get("attachments")))]
    failed = not is_complete or bool(metadata.get("exit")) or metadata.get("error") is True
    result = result_block(call.call_id, contents, call.name, failed=failed)
    result.call = call
    return result


def logged_usage(tokens: Json) -> TokenUsage:
    """Read the usage with `output` as it stands, which may or may not hold the reasoning."""
    cache = as_object(tokens.get("cache"))
    return TokenUsage(
        fresh=as_count(tokens.get("input")),
        cache_read=as_count(cache.get("read")),
        cache_write=as_count(cache.get("write")),
        output=as_count(tokens.get("output")),
        reasoning=as_count(tokens.get("reasoning")),
    )


def billed_usage(tokens: Json, version: str) -> TokenUsage | None:
    """Read the usage with the reasoning inside its output. The total says where it was logged, or else the version."""
    usage, cache, total = logged_usage(tokens), as_object(tokens.get("cache")), as_count(tokens.get("total"))
    counts = {
        "fresh": tokens.get("input"),
        "output": tokens.get("output"),
        "cache_read": cache.get("read", 0),
        "cache_write": cache.get("write", 0),
    }
    release = tuple(map(as_count, version.split(".")[:2]))
    is_beside = release >= _REASONING_BESIDE_OUTPUT_FROM or usage.reasoning > usage.output
    if is_beside and (total < usage.input + usage.output or None in counts.values()):
        usage.output += usage.reasoning
    whole = completed(usage, total, **counts)
    return whole if usage.input or usage.output else None
