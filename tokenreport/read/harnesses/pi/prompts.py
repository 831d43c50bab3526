"""Read the system prompt and the tools. pi logs them as a first system message, and as patches to it."""

import html
import re

from msgspec import Struct

from tokenreport.read.bodies.blocks import schema_blocks, text_blocks, with_tool_prompt
from tokenreport.read.thread import at_line, reuse
from tokenreport.session.model import DEFERRED_TOOLS, INSTRUCTIONS, Block, SetupKind, SetupPart
from tokenreport.support.json_values import Json, as_object, as_objects, as_text
from tokenreport.support.patterns import regex

_FILE_OPENING = regex(r'^<project_instructions path="(.*)">\n', re.MULTILINE)
_FILE_CLOSING = "\n</project_instructions>"
_AROUND_A_FILE = 20  # tokens
_SKILL = regex(r"^ *<skill>\n *<name>([^<]+)</name>[^<]*(?:<(?!/?skill>)[^<]*)*</skill>\n?", re.MULTILINE)
_SERVER = regex(r"^- mcp__(\w+).*\n?", re.MULTILINE)


class PromptState(Struct, frozen=True, eq=False, kw_only=True):
    """A prompt's state is what stands before the messages at one point of a conversation."""

    content: list[Block] = []
    sections: dict[str, list[Block]] = {}
    tools: dict[str, Block] = {}
    blocks: list[Block] = []  # all of those, in the order in which they are sent

    def patched(self, message: Json, line: int) -> "PromptState":
        parts = as_objects(message.get("content")) or [{"text": message.get("content")}]
        content = self.content + text_blocks("system", "\n".join(as_text(part.get("text")) for part in parts))
        sections = self.sections | {
            name: _section_blocks(name, as_text(text)) for name, text in as_object(message.get("sections")).items()
        }
        removed = {as_text(tool.get("name")) for tool in as_objects(message.get("toolsRemoved"))}
        tools = {name: block for name, block in self.tools.items() if name not in removed}
        tools |= {block.name: block for block in tool_blocks(message.get("toolsAdded"))}
        blocks = [*with_tool_prompt(list(tools.values())), *content]
        blocks += (block for section in sections.values() for block in section)
        at_line([block for block in blocks if not block.line], line)
        return PromptState(content=content, sections=sections, tools=tools, blocks=reuse(blocks, self.blocks))

    def replaced(self, message: Json, line: int) -> "PromptState":
        """A compaction states the whole prompt again."""
        return PromptState(blocks=self.blocks).patched(message, line)


def tool_blocks(tools: object) -> list[Block]:
    sent = ("name", "description", "parameters")
    return schema_blocks(
        {key: tool[key] for key in sent if key in tool} for tool in as_objects(tools) if "name" in tool
    )


def _section_blocks(name: str, text: str) -> list[Block]:
    if name == "project_context":
        return _instruction_files(text)
    if name == "skills":
        return _listing(text, "skill listing", "skill", _SKILL)
    if name in ("mcp_servers", "codemode"):
        return _listing(text, DEFERRED_TOOLS, "mcp_server", _SERVER)
    return text_blocks("system", text)


def _instruction_files(section: str) -> list[Block]:
    heading, *paths_and_texts = _FILE_OPENING.split(section)
    blocks = text_blocks("system", heading)
    for path, rest in zip(paths_and_texts[::2], paths_and_texts[1::2], strict=True):
        text = rest.rpartition(_FILE_CLOSING)[0] or rest
        part = SetupPart(kind="instructions", name=path, start=0, end=len(text))
        blocks.append(
            Block("injected", text, name=INSTRUCTIONS, path=path, setup=(part,), wrapper_tokens=_AROUND_A_FILE)
        )
    return blocks


def _listing(text: str, name: str, kind: SetupKind, item: re.Pattern[str]) -> list[Block]:
    parts = tuple(
        SetupPart(kind=kind, name=html.unescape(found[1]), start=found.start(), end=found.end())
        for found in item.finditer(text)
    )
    return [Block("injected", text, name=name, setup=parts)] if parts else text_blocks("system", text)
