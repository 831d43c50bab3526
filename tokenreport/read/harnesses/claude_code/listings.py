"""Split Claude Code's listings into the installed things that they describe."""

import re

from tokenreport.read.harnesses.claude_code.tools import TOOLS
from tokenreport.session.model import DEFERRED_TOOLS, INSTRUCTIONS, Block, SetupKind, SetupPart
from tokenreport.support.json_values import Json, as_list, as_text
from tokenreport.support.patterns import regex

_LINE = regex(r"^([\w.-]+).*\n?", re.MULTILINE)
_BULLET = regex(r"^- (.{1,200}?)(?:: |:?$)", re.MULTILINE)
_HEADING = regex(r"^## (.+)$", re.MULTILINE)
_MCP_TOOL = regex("|".join(TOOLS.mcp_names))
_CLOSING_TAG = "</system-reminder>"
_INSTRUCTION_FILE = regex(r"^Contents of (.{1,1000}?\.md)(?: \(.{1,200}\))?:\n\n?", re.MULTILINE)
_AFTER_INSTRUCTIONS = regex(
    r"^# (?:currentDate|userEmail|important-instruction-reminders)$|</system-reminder>", re.MULTILINE
)
_SERVERS_OPENING = "The following MCP servers have provided instructions"


def listed_parts(attachment: Json, text: str) -> tuple[SetupPart, ...]:
    """Return the items of a listing, as stretches of `text`. Any other attachment has none."""
    match attachment.get("type"):
        case "deferred_tools_delta":
            return _deferred_tools(text, _names(attachment, "addedNames"))
        case "skill_listing":
            return _items(text, "skill", _BULLET, _names(attachment, "names"), last_ends_at=_CLOSING_TAG)
        case "agent_listing_delta":
            return _items(text, "subagent_type", _BULLET, _names(attachment, "addedTypes"), last_ends_at="\n\n")
        case "mcp_instructions_delta":
            return _items(text, "mcp_server", _HEADING, _names(attachment, "addedNames"), last_ends_at=_CLOSING_TAG)
    return ()


def describe_reminder(block: Block) -> None:
    """Name a reminder by its text, as a proxy sees it, and find the installed things in it."""
    text, opening = block.text, block.text[:300]
    if "\n# claudeMd\n" in opening and (files := _instruction_files(text)):
        block.name, block.setup = INSTRUCTIONS, files
        block.path = files[-1].name
    elif "skills are available for use with the Skill tool" in opening:
        block.name, block.setup = "skill listing", listed_parts({"type": "skill_listing"}, text)
    elif "Available agent types for the" in opening:
        block.name, block.setup = "agent listing", listed_parts({"type": "agent_listing_delta"}, text)
    elif _SERVERS_OPENING in opening:
        block.name, block.setup = "MCP server instructions", listed_parts({"type": "mcp_instructions_delta"}, text)
    elif "The following deferred tools are" in opening:
        names = {line for line in text.splitlines() if " " not in line}
        block.name, block.setup = DEFERRED_TOOLS, _deferred_tools(text, names)


def _instruction_files(text: str) -> tuple[SetupPart, ...]:
    headings = list(_INSTRUCTION_FILE.finditer(text))
    if not headings:
        return ()
    after = _AFTER_INSTRUCTIONS.search(text, headings[-1].end())
    ends = [*(heading.start() for heading in headings[1:]), after.start() if after else len(text)]
    return tuple(
        SetupPart(kind="instructions", name=heading[1], start=heading.end(), end=end)
        for heading, end in zip(headings, ends, strict=True)
    )


def _names(attachment: Json, key: str) -> set[str]:
    return set(map(as_text, as_list(attachment.get(key))))


def _deferred_tools(text: str, names: set[str]) -> tuple[SetupPart, ...]:
    """The listing has one tool a line. The neighbouring tools of one server are one part."""
    parts: list[SetupPart] = []
    for line in _LINE.finditer(text):
        if line[1] not in names:
            continue
        server = _MCP_TOOL.match(line[1])
        kind: SetupKind = "mcp_server" if server else "tool"
        name, start = server[1] if server else line[1], line.start()
        if parts and (parts[-1].kind, parts[-1].name, parts[-1].end) == (kind, name, start):
            start = parts.pop().start
        parts.append(SetupPart(kind=kind, name=name, start=start, end=line.end()))
    return tuple(parts)


def _items(
    text: str, kind: SetupKind, opening: re.Pattern[str], names: set[str], *, last_ends_at: str
) -> tuple[SetupPart, ...]:
    """Each item runs until the next. Early versions log no names, and then any name without a space opens one."""
    openings = [found for found in opening.finditer(text) if (found[1] in names if names else " " not in found[1])]
    if not openings:
        return ()
    last_end = text.find(last_ends_at, openings[-1].end())
    ends = [*(found.start() for found in openings[1:]), last_end if last_end >= 0 else len(text)]
    return tuple(
        SetupPart(
            kind=kind, name=_as_in_tools(found[1]) if kind == "mcp_server" else found[1], start=found.start(), end=end
        )
        for found, end in zip(openings, ends, strict=True)
    )


def _as_in_tools(server: str) -> str:
    """Spell a server's name as its tools do, so that its instructions and its tools are one thing."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", server)
