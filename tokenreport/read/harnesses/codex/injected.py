"""Tell what Codex adds to a conversation from what the user typed, and find the installed things in it."""

import re

from tokenreport.session.model import (
    DEFERRED_TOOLS,
    HOOK_OUTPUT,
    INSTRUCTIONS,
    INTERRUPTION,
    SCHEDULED_PROMPT,
    SKILL,
    Block,
    SetupPart,
)
from tokenreport.support.patterns import regex

_PERSONAL_FILE = "~/.codex/AGENTS.md"
_INSTRUCTIONS_OPENING = regex(r"\s*(?:# AGENTS\.md.*?(?: for (.+))?\n\s*(?:<INSTRUCTIONS>)?|<user_instructions>)\s*")
_CLOSING_TAGS = ("</INSTRUCTIONS>", "</user_instructions>")
_PROJECT_MARK = "\n\n--- project-doc ---\n\n"
_SKILLS_HEADING = regex(r"^## Skills\n(?:A skill is |These skills are )", re.MULTILINE)
_SKILL = regex(r"^- (\S+): .*\((?:file|[a-z ]+ resource): .*\n?", re.MULTILINE)
_SERVER = regex(r"^- mcp__([\w-]+?)(?:__[\w-]*)?(?::.*)?$\n?", re.MULTILINE)

Parts = tuple[SetupPart, ...]

BASE_INSTRUCTIONS = "base instructions"
ENVIRONMENT = "environment context"
SUBAGENT_MESSAGE = "subagent notification"

_SKILL_LISTING = "skill listing"
_PLUGIN_LISTING = "plugin listing"
_OPENING = regex(r"\s*(?:<(/?[a-z_ -]+)[ >]|(# AGENTS\.md))")
_SKILL_HEAD = regex(r"\s*<skill>\s*<name>([^<]+)</name>(?:\s*<path>([^<]+)</path>)?")
_NAMES = {
    "# AGENTS.md": INSTRUCTIONS,
    "user_instructions": INSTRUCTIONS,
    "environment_context": ENVIRONMENT,
    "permissions instructions": "permissions instructions",
    "collaboration_mode": "collaboration mode",
    "multi_agent_mode": "collaboration mode",
    "multi_agent_role": "subagent instructions",
    "skills_instructions": _SKILL_LISTING,
    "skill": SKILL,
    "apps_instructions": "app listing",
    "app-context": "app context",
    "plugins_instructions": _PLUGIN_LISTING,
    "recommended_plugins": _PLUGIN_LISTING,
    "hook_prompt": HOOK_OUTPUT,
    "subagent_notification": SUBAGENT_MESSAGE,
    "user_action": "review result",
    "user_shell_command": "local command output",
    "turn_aborted": INTERRUPTION,
    "codex_internal_context": "harness message",
    "heartbeat": SCHEDULED_PROMPT,
    "model_switch": "model switch notice",
    "image": "image marker",
    "/image": "image marker",
}


def instruction_files_and_skills(text: str) -> tuple[Parts, Parts]:
    """The user's own file comes first, then the project's. Some versions list the skills after them."""
    opening = _INSTRUCTIONS_OPENING.match(text)
    start = opening.end() if opening else 0
    heading = _SKILLS_HEADING.search(text, start)
    closing = max(text.rfind(tag, start) for tag in _CLOSING_TAGS)
    end = heading.start() if heading else closing if closing >= 0 else len(text)

    files = []
    if (mark := text.find(_PROJECT_MARK, start, end)) >= 0:
        files.append(SetupPart(kind="instructions", name=_PERSONAL_FILE, start=start, end=mark))
        start = mark + len(_PROJECT_MARK)
    if start < end:
        files.append(SetupPart(kind="instructions", name=_project_file(opening), start=start, end=end))
    return tuple(files), listed_skills(text, end)


def _project_file(opening: re.Match[str] | None) -> str:
    """Files of the folders above this one are joined to it with no mark between them."""
    folder = opening[1].strip() if opening and opening[1] else ""
    separator = "\\" if "\\" in folder else "/"
    return f"{folder.rstrip(separator)}{separator}AGENTS.md" if folder else "AGENTS.md"


def listed_skills(text: str, start: int = 0) -> Parts:
    return tuple(
        SetupPart(kind="skill", name=entry[1], start=entry.start(), end=entry.end())
        for entry in _SKILL.finditer(text, start)
    )


def deferred_servers(text: str) -> Parts:
    """A server whose tools are loaded on demand is listed with the start of its instructions."""
    return tuple(
        SetupPart(kind="mcp_server", name=entry[1], start=entry.start(), end=entry.end())
        for entry in _SERVER.finditer(text)
    )


def mark_injected(block: Block, kind: str = "") -> None:
    """`kind` is Codex's own word for the text, such as `user.text`, in versions that log one."""
    if block.region not in ("system", "user_message", "retrieved_content"):
        return
    if kind == "model.base_instructions":
        block.region, block.name = "system", BASE_INSTRUCTIONS
    elif name := _name(block, kind):
        block.region, block.name = "injected", name
        _mark_setup(block)


def _name(block: Block, kind: str) -> str:
    opening = _OPENING.match(block.text)
    tag = opening[1] or opening[2] if opening else ""
    if tag in _NAMES:
        return _NAMES[tag]
    if kind.startswith("hook"):
        return HOOK_OUTPUT
    if block.region == "system":
        return DEFERRED_TOOLS if tag == "tools" else "developer instructions"
    return "harness message" if "." in kind and not kind.startswith("user.") else ""


def _mark_setup(block: Block) -> None:
    if block.name == INSTRUCTIONS:
        files, skills = instruction_files_and_skills(block.text)
        block.setup = files + skills
        if files:
            block.path = files[-1].name
        elif skills:
            block.name = _SKILL_LISTING
    elif block.name == _SKILL_LISTING:
        block.setup = listed_skills(block.text)
    elif block.name == DEFERRED_TOOLS:
        block.setup = deferred_servers(block.text)
    elif block.name == _PLUGIN_LISTING:
        block.setup = (SetupPart(kind="harness", name=_PLUGIN_LISTING, start=0, end=len(block.text)),)
    elif block.name == SKILL and (head := _SKILL_HEAD.match(block.text)):
        block.path = head[2] or f"{head[1]}/SKILL.md"
