"""Tell what Gemini CLI adds to a user's message from what the user typed."""

import re

from tokenreport.session.model import COMPACTION_SUMMARY, HOOK_OUTPUT, INSTRUCTIONS, Block, SetupPart
from tokenreport.support.patterns import regex

SESSION_CONTEXT = "session context"

_NAMES = {
    "<session_context>": SESSION_CONTEXT,
    "<loaded_context>": SESSION_CONTEXT,
    "This is the Gemini CLI. We are setting up": SESSION_CONTEXT,
    "<hook_context>": HOOK_OUTPUT,
    "<state_snapshot>": COMPACTION_SUMMARY,
    "<scratchpad>": COMPACTION_SUMMARY,
    "Here is the user's editor context": "editor context",
    "Here is a summary of changes in the user's editor context": "editor context",
    "System: ": "harness message",
    "You have stopped calling tools": "harness message",
}
_INSTALLED = regex(
    r"^(?:--- Context from: (?P<path>.+) ---"
    r"|The following are instructions provided by the tool server '(?P<server>.+)':)$",
    re.MULTILINE,
)
_SERVER_END = "---[end of server instructions]---"
_ATTACHMENTS_START = "--- Content from referenced files ---"
_ATTACHMENTS_END = "--- End of content ---"
_ATTACHMENT_HEADING = regex(r"\s*Content from @(.+):\s*$")


def split_injected(blocks: list[Block]) -> list[Block]:
    """Name the harness's own text in a user's message, and split its opening into what it holds."""
    result: list[Block] = []
    attached: str | None = None  # the file whose content comes next, among those that the prompt names with @
    for block in blocks:
        opening = block.text[:100].lstrip()
        if block.region == "tool_result":
            result.append(block)
        elif opening.startswith(_ATTACHMENTS_START):
            attached = ""
        elif attached is not None and opening.startswith(_ATTACHMENTS_END):
            attached = None
        elif attached is not None and (heading := _ATTACHMENT_HEADING.match(block.text[:1000])):
            attached = heading[1]
        elif attached is not None:
            block.region, block.name, block.path = "injected", "attached file", attached
            result.append(block)
        else:
            result += _named(block, opening)
    return result


def _named(block: Block, opening: str) -> list[Block]:
    name = next((name for start, name in _NAMES.items() if opening.startswith(start)), "")
    if name == SESSION_CONTEXT:
        return _session_context(block.text)
    if name:
        block.region, block.name = "injected", name
    return [block]


def _session_context(text: str) -> list[Block]:
    """This holds the date and the folder's tree, then each instruction file and each server's instructions."""
    installed, rest, done = [], [], 0
    while found := _INSTALLED.search(text, done):
        path = found["path"]
        closing = f"--- End of Context from: {path} ---" if path else _SERVER_END
        end = text.find(closing, found.end())
        rest.append(text[done : found.start()])
        done = end + len(closing) if end >= 0 else len(text)
        own = text[found.start() : done]
        part = SetupPart(
            kind="instructions" if path else "mcp_server", name=path or found["server"], start=0, end=len(own)
        )
        installed.append(
            Block("injected", own, INSTRUCTIONS if path else "MCP instructions", path=path or "", setup=(part,))
        )
    return [Block("injected", "".join([*rest, text[done:]]), SESSION_CONTEXT), *installed]
