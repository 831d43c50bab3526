"""Work out what the messages of an editor's task put into the context.

Calls and results are often plain text in them.
"""

import re

from tokenreport.read.bodies.content import content_blocks
from tokenreport.read.harnesses.cline.records import EDITOR_CONTEXT
from tokenreport.read.harnesses.cline.tools import TASK_KINDS
from tokenreport.session.model import COMPACTION_SUMMARY, Block
from tokenreport.support.json_values import Json, as_object, as_objects, as_text
from tokenreport.support.patterns import regex

EDITOR_STATE = "editor context"

_OTHER_TOOLS = (
    *("use_mcp_tool", "access_mcp_resource", "load_mcp_documentation", "browser_action", "switch_mode"),
    *("update_todo_list", "fetch_instructions", "summarize_task", "condense"),
)
_CALL = regex(f"<({'|'.join([*TASK_KINDS, *_OTHER_TOOLS])})>")
_PARAMETERS = ("path", "command", "cwd", "url", "server_name", "tool_name")
_RESULT = r"\[(\w+)\b[^\n]{0,2000}\] Result:"
_TO_DO = r"\s{0,8}# (?:task_progress|Todo List|TODO LIST)"
_NEXT_PART = regex(rf"\n\n(?={_RESULT.replace('(', '(?:')}|{_TO_DO}|{EDITOR_CONTEXT})")
_TYPED = regex("<(task|feedback|answer|user_message)>")


def as_parts(text: str) -> list[Json]:
    """Return the parts of a user's message, from the one text that the editor showed of it."""
    return [{"type": "text", "text": each} for each in _NEXT_PART.split(text) if each.strip()]


def blocks_of(messages: list[Json]) -> list[list[Block]]:
    """Return the blocks of each message. A result that has no id answers the first call that is still open."""
    result: list[list[Block]] = []
    open_calls: list[Block] = []
    for message in messages:
        content = message.get("content")
        if message.get("isSummary"):
            blocks = [Block("injected", _text_of(content), name=COMPACTION_SUMMARY)]
        elif message.get("role") == "assistant":
            blocks = [piece for block in content_blocks("assistant", content) for piece in _with_calls(block)]
            open_calls = [block for block in reversed(blocks) if block.region == "tool_call"]
        else:
            blocks = _user_blocks(as_parts(content) if isinstance(content, str) else as_objects(content))
            for block in blocks:
                if block.region == "tool_result" and open_calls:
                    call = open_calls.pop()
                    if not block.call_id:
                        block.call, block.name = call, call.name
        result.append(blocks)
    return result


def _text_of(content: object) -> str:
    return "\n".join(block.text for block in content_blocks("assistant", content))


def _with_calls(block: Block) -> list[Block]:
    """A model without native tools writes each call into its reply, as a tag that is named after the tool."""
    if block.region != "assistant_message":
        return [_named_by_server(block)]
    text, pieces, done = block.text, [], 0
    while (opening := _CALL.search(text, done)) and (end := text.find(f"</{opening[1]}>", opening.end())) >= 0:
        pieces.append(Block("assistant_message", text[done : opening.start()]))
        done = end + len(f"</{opening[1]}>")
        call = text[opening.start() : done]
        arguments = {name: value for name in _PARAMETERS if (value := between(call, f"<{name}>", f"</{name}>"))}
        pieces.append(_named_by_server(Block("tool_call", call, name=opening[1], arguments=arguments)))
    return [piece for piece in [*pieces, Block("assistant_message", text[done:])] if piece.text.strip()]


def between(text: str, start: str, end: str) -> str:
    inner, closing, _ = text.partition(start)[2].partition(end)
    return inner.strip() if closing else ""


def _named_by_server(block: Block) -> Block:
    """One tool calls every MCP server. A session names each server's tools so."""
    server, tool = (as_text(as_object(block.arguments).get(key)) for key in ("server_name", "tool_name"))
    if block.name == "use_mcp_tool" and server and tool:
        block.name = f"{server}__{tool}"
    return block


def _user_blocks(parts: list[Json]) -> list[Block]:
    blocks: list[Block] = []
    heading: Block | None = None  # a result whose text is in the next part
    for part in parts:
        text = as_text(part.get("text"))
        if part.get("type") != "text":
            blocks += content_blocks("user", part)
        elif text.startswith(EDITOR_CONTEXT):
            blocks.append(Block("injected", text, name=EDITOR_STATE))
        elif re.match(_TO_DO, text):
            blocks.append(Block("injected", text, name="reminder"))
        elif found := re.match(_RESULT, text):
            blocks.append(Block("tool_result", text, name=found[1]))
            heading = None if text[found.end() :].strip() else blocks[-1]
        elif heading:
            heading.text, heading = f"{heading.text}\n{text}", None
        else:
            blocks.append(Block("injected", text, name="attached file" if "<file_content " in text else "reminder"))
    return [piece for block in blocks for piece in _with_prompt(block)]


def _with_prompt(block: Block) -> list[Block]:
    """Take out what the person typed. A file or a command's output may hold the same tags, and is left whole."""
    opening = _TYPED.search(block.text, 0, 2000)
    if not opening or block.name == EDITOR_STATE:
        return [block]
    before = block.text[: opening.start()]
    typed, closing, after = block.text[opening.end() :].partition(f"</{opening[1]}>")
    if not closing or not _introduces_a_prompt(block, before):
        return [block]
    prompt = Block("user_message", typed.strip())
    block.text = before + after
    if block.region == "tool_result":
        return [block, prompt]
    return [prompt, block] if block.text.strip() else [prompt]


def _introduces_a_prompt(block: Block, before: str) -> bool:
    if block.region != "tool_result":
        return block.region == "injected" and "<file_content " not in before
    body = before.rpartition("] Result:")[2].strip().removeprefix("Done").strip()
    is_answer = not body and (not block.name or TASK_KINDS.get(block.name) == "question")
    return is_answer or body.startswith(("The user ", "[The user "))
