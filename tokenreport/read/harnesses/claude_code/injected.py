"""Name what Claude Code adds to a conversation: marked user text, and attachment records."""

import re

from msgspec import Struct

from tokenreport.read.bodies.blocks import result_block
from tokenreport.read.bodies.content import content_blocks
from tokenreport.read.harnesses.claude_code.listings import listed_parts
from tokenreport.read.harnesses.claude_code.records import Record
from tokenreport.session.model import (
    COMPACTION_SUMMARY,
    DEFERRED_TOOLS,
    HOOK_OUTPUT,
    INSTRUCTIONS,
    INTERRUPTION,
    SCHEDULED_PROMPT,
    SKILL,
    TEAMMATE_MESSAGE,
    Block,
    SetupKind,
    SetupPart,
)
from tokenreport.support.json_values import Json, as_list, as_object, as_objects, as_text, dump
from tokenreport.support.patterns import regex

_SKILL_OPENING = "Base directory for this skill: "
_HOOK_OPENINGS = {
    "<user-prompt-submit-hook>": "UserPromptSubmit",
    "<session-start-hook>": "SessionStart",
    "Stop hook feedback:": "Stop",
}
_OPENINGS = {
    "<system-reminder>": "reminder",
    "<task-notification>": "task notification",
    "<teammate-message": TEAMMATE_MESSAGE,
    "<local-command-": "local command output",
    "<bash-": "local command output",
    "<ide_": "IDE context",
    "[Request interrupted": INTERRUPTION,
    "This session is being continued from a previous": COMPACTION_SUMMARY,
    _SKILL_OPENING: SKILL,
    **dict.fromkeys(_HOOK_OPENINGS, HOOK_OUTPUT),
}
_OPENING = regex("|".join(map(re.escape, _OPENINGS)))


class _Kind(Struct, frozen=True):
    name: str
    field: str = ""  # holds its text; without one, only the rendered text shows that it was sent
    wrapper_tokens: int = 20  # sent around that field


_ATTACHMENTS = {
    "task_reminder": _Kind("task reminder", "content", wrapper_tokens=120),
    "todo_reminder": _Kind("task reminder", "content", wrapper_tokens=120),
    "queued_command": _Kind("queued message", "prompt", wrapper_tokens=120),
    "skill_listing": _Kind("skill listing", "content"),
    "deferred_tools_delta": _Kind(DEFERRED_TOOLS, "addedLines"),
    "agent_listing_delta": _Kind("agent listing", "addedLines"),
    "mcp_instructions_delta": _Kind("MCP server instructions", "addedBlocks"),
    "hook_additional_context": _Kind(HOOK_OUTPUT, "content"),
    "hook_blocking_error": _Kind(HOOK_OUTPUT, "blockingError"),
    "hook_success": _Kind(HOOK_OUTPUT, "content"),
    "edited_text_file": _Kind("edited file", "snippet", wrapper_tokens=60),
    "file": _Kind("attached file", "content", wrapper_tokens=60),
    "diagnostics": _Kind("diagnostics", "files"),
    "selected_lines_in_ide": _Kind("IDE context", "content", wrapper_tokens=40),
    "date_change": _Kind("reminder", "newDate", wrapper_tokens=30),
    "environment": _Kind("environment details"),
    "session_context": _Kind("session context"),
}
_OTHER_ATTACHMENT = _Kind("reminder")
_HOOKS_THAT_ADD_CONTEXT = ("SessionStart", "UserPromptSubmit")  # what any other hook prints is only displayed
_AROUND_A_FILE = 30  # tokens that introduce each instruction file or skill


def mark_injected(block: Block, record: Record) -> None:
    if block.region not in ("user_message", "retrieved_content"):
        return
    opening = None if _has_request_after_ide_context(block.text) else _OPENING.match(block.text)
    if record.is_compact_summary:
        block.region, block.name = "injected", COMPACTION_SUMMARY
    elif opening:
        block.region, block.name = "injected", _OPENINGS[opening[0]]
        if block.name == SKILL:
            block.path = block.text[opening.end() : 1000].partition("\n")[0]
        elif block.name == HOOK_OUTPUT:
            block.setup = _whole(block.text, "hook", _HOOK_OPENINGS[opening[0]])
    elif record.scheduled_task_id:
        block.region, block.name = "injected", SCHEDULED_PROMPT
    elif record.is_meta:
        block.region, block.name = "injected", "command or hook text"


def _has_request_after_ide_context(text: str) -> bool:
    """Some editors send their context and the prompt as one text."""
    _, closing, rest = text.rpartition("</ide_") if text.startswith("<ide_") else ("", "", "")
    return bool(closing and rest.partition(">")[2].strip())


def attachment_blocks(attachment: Json, rendered: object) -> list[Block]:
    """Newer versions log the text that they sent as `rendered`, which then replaces our reading of the fields."""
    type_name = as_text(attachment.get("type"))
    if files := _file_blocks(type_name, attachment):
        return files
    kind = _ATTACHMENTS.get(type_name, _OTHER_ATTACHMENT)
    if rendered:
        block = _joined([each.get("content") for each in as_objects(rendered)])
    elif kind.field and (type_name != "hook_success" or _adds_context(attachment)):
        block = _field_block(type_name, attachment.get(kind.field))
        block.wrapper_tokens = kind.wrapper_tokens
    else:
        return []
    if type_name == "queued_command" and attachment.get("commandMode") in ("prompt", None):
        block.region = "user_message"
        return [block]
    block.name, block.path = kind.name, as_text(attachment.get("filename") or attachment.get("path"))
    if kind.name == HOOK_OUTPUT:
        block.setup = _whole(block.text, "hook", as_text(attachment.get("hookName") or attachment.get("hookEvent")))
    else:
        block.setup = listed_parts(attachment, block.text)
    return [block]


def _adds_context(hook: Json) -> bool:
    return bool(hook.get("content")) and hook.get("hookEvent") in _HOOKS_THAT_ADD_CONTEXT


def _file_blocks(type_name: str, attachment: Json) -> list[Block]:
    """Return a block for each instruction file or skill, holding the file's own text so that its lines can be named."""
    if type_name == "instructions":
        return [_file_block(INSTRUCTIONS, file) for file in as_objects(attachment.get("files"))]
    if type_name == "nested_memory":
        return [_file_block(INSTRUCTIONS, attachment | as_object(attachment.get("content")))]
    if type_name == "invoked_skills":  # sent again after a compaction
        skills = as_objects(attachment.get("skills"))
        return [_file_block(SKILL, skill | {"path": skill.get("name")}) for skill in skills]
    return []


def _file_block(name: str, file: Json) -> Block:
    text, path = as_text(file.get("content")), as_text(file.get("path"))
    setup = _whole(text, "instructions", path) if name == INSTRUCTIONS else ()
    return Block("injected", text, name=name, path=path, wrapper_tokens=_AROUND_A_FILE, setup=setup)


def _field_block(type_name: str, value: object) -> Block:
    if type_name == "queued_command":
        return _joined([value])
    if type_name == "file" and (file := as_object(as_object(value).get("file"))):
        return Block("injected", dump(file.get("content") or file.get("cells")), opaque="base64" in file)
    return Block("injected", "\n".join(map(dump, as_list(value) or [value])))


def _joined(contents: list[object]) -> Block:
    """Return one block for these messages' contents, whatever mix of text and images they hold."""
    block = result_block("", [part for content in contents for part in content_blocks("user", content)])
    block.region = "injected"
    return block


def _whole(text: str, kind: SetupKind, name: str) -> tuple[SetupPart, ...]:
    return (SetupPart(kind=kind, name=name or kind, start=0, end=len(text)),)
