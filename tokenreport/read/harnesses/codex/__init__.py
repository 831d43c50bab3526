"""Describe and recognise Codex."""

from tokenreport.read import disk
from tokenreport.read.harnesses.codex import files
from tokenreport.read.harnesses.codex.storage import STORAGE
from tokenreport.read.reader import Reader, read_in
from tokenreport.read.source import Source
from tokenreport.session.controls import PLAIN, PLAIN_OR_PLUGINS, Controls, Option
from tokenreport.session.harness import Checked, Harness
from tokenreport.session.tools import Tools
from tokenreport.support.json_values import Json

TOOLS = Tools(
    kinds={
        "shell": "shell",
        "shell_command": "shell",
        "exec_command": "shell",
        "local_shell": "shell",
        "container.exec": "shell",
        "read_file": "read",
        "view_image": "read",
        "apply_patch": "patch",
        "exec": "script",
        "web_search": "fetch",
        "spawn_agent": "subagent",
        "close_agent": "subagent",
        "write_stdin": "poll",
        "wait": "poll",
        "wait_agent": "poll",
        "request_user_input": "question",
        "tool_search": "tool_search",
    },
    mcp_names=(r"mcp__(.+?)__.+",),
    failed=(
        r"(?:Process exited with code|Exit [Cc]ode:?) ?[1-9]",
        "apply_patch verification failed",
        "exec_command failed",
    ),
    exit_codes=(r"(?m)code(?:(?<=^Process exited with code)|(?<=^Exit code):) (-?\d+)$", r'"exit_code": ?(-?\d+)'),
    mismatch=("apply_patch verification failed", "Failed to find (?:expected lines|context)"),
    started=(r"running with (?:session|cell) ID ([\w-]+)", r'"session_id":([\w-]+)'),
    launched=(r'"(?:agent_id|task_name)": ?"([^"]+)"',),
    reported=(r'"agent_(?:id|path)": ?"([^"]+)"', r"Sender: (\S+)"),
    refused=(r".{0,60}rejected by user",),
    run_times=(r"Wall time:? (\d+(?:\.\d+)?) seconds",),
    tool_functions=(r"tools\.(\w+)",),
    still_running=("running with (?:session|cell) ID", '"timed_out": ?true', r'"session_id":\d'),
)

CONTROLS = Controls(
    instruction_file="AGENTS.md",
    home_instruction_file="~/.codex/AGENTS.md",
    compact_command="/compact",
    new_session_command="/new",
    how_to_wait="Wait for long work in one call, with `yield_time_ms` or `timeout_ms` set to the time that it usually "
    "takes, instead of checking every few seconds.",
    settings_file="~/.codex/config.toml",
    output_cap=(
        Option(
            name="tool_output_token_limit",
            write=lambda tokens: {"tool_output_token_limit": tokens},
            discards=True,
            bytes_per_token=4.8,  # It takes a token to be four bytes, and allows a fifth more.
        ),
    ),
    server_off=(
        Option(
            name="mcp_servers",
            write=lambda server: {"mcp_servers": {server: {"enabled": False}}},
            names=f"(?!codex_apps){PLAIN}",  # its own apps have no table in the file
            note="Spell its name as its own table does: Codex will not start with a server that no file defines.",
            project_file=".codex/config.toml",  # read only in a trusted project
        ),
    ),
    skill_off=(
        Option(
            name="skills.config",
            write=lambda skill: {"skills": {"config": [{"name": skill, "enabled": False}]}},
            since=(0, 151),
            names=PLAIN_OR_PLUGINS,
        ),
    ),
    context_limit=(
        Option(name="model_auto_compact_token_limit", write=lambda tokens: {"model_auto_compact_token_limit": tokens}),
    ),
    model=(Option(name="model", write=lambda model: {"model": model}, names=r"gpt-[a-z0-9.-]+"),),
    effort=(Option(name="model_reasoning_effort", write=lambda level, _: {"model_reasoning_effort": level}),),
)

ROLLOUT = "Codex rollout"
EXEC_OUTPUT = "Codex exec output"

_CHECKED = Checked(
    release="0.177.4", records=frozenset(("response_item", "token_count", "token_usage_record", "compacted"))
)
HARNESS = Harness(id="codex", name="Codex", tools=TOOLS, controls=CONTROLS, storage=STORAGE, checked=_CHECKED)


def _is_rollout(record: Json) -> bool:
    if record.get("type") in ("session_meta", "response_item", "turn_context", "event_msg", "token_usage_record"):
        return "payload" in record
    return record.get("record_type") == "state" or record.keys() - {"git"} == {"id", "timestamp", "instructions"}


def _parent_of(source: Source) -> str:
    return files.file_of(source).header.parent_id


def _has_plain_twin(source: Source) -> bool:
    path = source.path
    return path is not None and files.is_twin(path, plain := path.with_suffix("")) and bool(disk.size_of(plain))


def starts_thread(record: Json) -> bool:
    return record.get("type") == "thread.started" and "thread_id" in record


READERS = (
    Reader(
        format=ROLLOUT,
        recognises=_is_rollout,
        read=read_in(__name__, "threads"),
        harness=HARNESS,
        parent_of=_parent_of,
        is_companion=_has_plain_twin,
    ),
    Reader(format=EXEC_OUTPUT, recognises=starts_thread, read=read_in(__name__, "exec_output"), harness=HARNESS),
)
