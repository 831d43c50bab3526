"""Describe pi and OpenClaw: their tools, and where they keep their sessions."""

from pathlib import Path

from msgspec.structs import replace

from tokenreport.read.harnesses.common.folders import folder_from, folders_set_in
from tokenreport.session.controls import Controls
from tokenreport.session.harness import Checked, Harness, Storage
from tokenreport.session.tools import Tools
from tokenreport.support.patterns import regex

OPENCLAW_DATABASE = "openclaw-agent.sqlite"
SESSION_NAME = regex(r"\d{4}-\d\d-\d\dT[\d-]+Z_(.+)")  # of its file and its folder; the group is its id
DEBUG_COPIES = "subagent-artifacts"  # the folder in which an extension repeats its subagents' messages


def _pi_folders() -> list[Path]:
    home = folder_from("PI_CODING_AGENT_DIR", Path.home() / ".pi/agent")
    usual, oh_my_pi = home / "sessions", Path.home() / ".omp/agent/sessions"
    moved = [folder_from("PI_CODING_AGENT_SESSION_DIR", usual), *folders_set_in([home, Path(".pi")], "sessionDir")]
    return list(dict.fromkeys([usual, *moved, oh_my_pi]))


def _openclaw_folders() -> list[Path]:
    return [folder_from("OPENCLAW_STATE_DIR", Path.home() / ".openclaw") / "agents"]


_TOOLS = Tools(
    kinds={
        "bash": "shell",
        "read": "read",
        "edit": "edit",
        "write": "write",
        "grep": "search",
        "find": "search",
        "ls": "search",
        "powershell": "shell",
        "codemode": "script",
        "tool_search": "tool_search",
        "subagent": "subagent",
        "task": "subagent",  # this is Oh My Pi's
    },
    exit_codes=(r"Command exited with code (\d+)\s*$",),
    marks_exits=True,
    mcp_names=(r"mcp__(.+?)__.+",),
    other_names=("process", "browser", "message", "cron", "web_search", "web_fetch"),  # these are OpenClaw's
    mismatch=("Could not find the exact text", r"Could not find edits\["),
    saved_output=(r"[/\\]pi-bash-\w+\.log",),
)
_CONTROLS = Controls(instruction_file="AGENTS.md", compact_command="/compact", new_session_command="/new")
_CHECKED = Checked(
    release="1.12.0",
    records=frozenset(
        (
            *("assistant", "toolResult", "usage", "compaction", "compaction_end", "branch_summary", "message_update"),
            *("custom", "custom_message"),  # extensions write these, with whatever they like in them
        )
    ),
    files=("*.trajectory.jsonl*", f"{DEBUG_COPIES}/*"),
)

PI = Harness(
    id="pi",
    name="pi",
    tools=_TOOLS,
    controls=_CONTROLS,
    storage=Storage(
        folders=_pi_folders,
        # Subagents are listed for the sake of those whose session's own file is gone or has not changed since.
        patterns=("*.jsonl", "*/*.jsonl", "*Z_*/**/*.jsonl", "*/*Z_*/**/*.jsonl"),
        passed_over=(DEBUG_COPIES,),
    ),
    checked=_CHECKED,
)
OPENCLAW = Harness(
    id="openclaw",
    name="OpenClaw",
    tools=replace(_TOOLS, kinds={**_TOOLS.kinds, "exec": "shell", "apply_patch": "patch"}),
    controls=_CONTROLS,
    # A session that was reset or deleted keeps its file, with a suffix.
    storage=Storage(folders=_openclaw_folders, patterns=("*/sessions/*.jsonl*", f"*/agent/{OPENCLAW_DATABASE}")),
    checked=replace(_CHECKED, release=""),
)
