"""Describe and recognise Qwen Code."""

from pathlib import Path

from tokenreport.read.harnesses.common.folders import folder_from, folders_set_in
from tokenreport.read.reader import Reader, read_in
from tokenreport.session.controls import Controls, Option
from tokenreport.session.harness import Checked, Harness, Storage
from tokenreport.session.tools import Tools
from tokenreport.support.json_values import Json, as_object

SESSION = "Qwen Code session"
CHAT_ENDING, TELEMETRY_ENDING = ".jsonl", ".telemetry.json"


def _folders() -> list[Path]:
    home = folder_from("QWEN_HOME", Path.home() / ".qwen")
    moved = folders_set_in([home, Path(".qwen")], "advanced", "runtimeOutputDir")
    return [folder / "projects" for folder in dict.fromkeys([folder_from("QWEN_RUNTIME_DIR", home), *moved])]


HARNESS = Harness(
    id="qwen-code",
    name="Qwen Code",
    tools=Tools(
        kinds={
            "run_shell_command": "shell",
            "read_file": "read",
            "read_many_files": "read",
            "edit": "edit",
            "write_file": "write",
            "glob": "search",
            "grep_search": "search",
            "list_directory": "search",
            "agent": "subagent",
            "task": "subagent",
            "skill": "skill",
            "ask_user_question": "question",
            "tool_search": "tool_search",
        },
        mcp_names=(r"mcp__(.+?)__.+",),
        failed=(r"Exit Code: [1-9]",),
        exit_codes=(r"Exit Code: (\d+)",),
        not_read=("has not been read in this session",),
        mismatch=("0 occurrences found",),
        launched=(r"d: (?:(?<=\bid: )|(?<=\btask_id: )|(?<=\bagentId: ))([\w-]+)",),
        reported=(r"<task-id>([^<]+)<", r"<tool-use-id>([^<]+)<"),
        saved_output=(r"\.qwen[/\\]tmp[/\\].*\.output",),
    ),
    controls=Controls(
        instruction_file="QWEN.md",
        compact_command="/compress",
        new_session_command="/clear",
        context_command="/context",
        settings_file=".qwen/settings.json",
        output_cap=(
            Option(
                name="tools.truncateToolOutputThreshold",
                write=lambda tokens: {"tools": {"truncateToolOutputThreshold": 4 * tokens}},
            ),
        ),
    ),
    storage=Storage(folders=_folders, patterns=("*/chats/*.jsonl", "*/chats/archive/*.jsonl")),
    checked=Checked(
        release="0.35.1", records=frozenset(("assistant", "tool_result", "ui_telemetry", "chat_compression"))
    ),
)


def _is_session(record: Json) -> bool:
    return "parentUuid" in record and ("systemPayload" in record or "parts" in as_object(record.get("message")))


READERS = (
    Reader(
        format=SESSION,
        recognises=_is_session,
        read=read_in(__name__, "chat"),
        harness=HARNESS,
        is_companion=lambda source: source.path is not None and TELEMETRY_ENDING in source.path.name,
    ),
)
