"""Say where Claude Code keeps its sessions, and which other files belong to each."""

import os
import re
import unicodedata
from pathlib import Path

from tokenreport.read import disk
from tokenreport.read.harnesses.common.folders import folder_from
from tokenreport.session.harness import Storage
from tokenreport.support.json_values import Json, as_text
from tokenreport.support.patterns import regex

AGENT_FILES = "agent-*.jsonl*"
SIDE_CALL_FILES = "calls.jsonl.record*"
SUBAGENT_FOLDER = "subagents"
AUDIT_LOG = "audit.jsonl"  # Cowork's stream of a task's events, which repeats its transcripts
COMPRESSIONS = ("", ".gz", ".zst", ".xz", ".bz2")

_ENDINGS = tuple(f".jsonl{suffix}" for suffix in COMPRESSIONS)
_SESSION_FOLDERS = (SUBAGENT_FOLDER, "tool-results", "session-memory", "workflows")
_PLAIN_NAME = regex(r"\w[\w.-]{0,200}")
_COWORK_TASKS = ("*/*/local_*", "*/*/agent/local_*")  # each has a `.claude` of its own
# Subagents are listed for the sake of those whose session's own file is empty or gone.
_IN_PROJECTS = (*(f"*/*{ending}" for ending in _ENDINGS), f"*/*/{SUBAGENT_FOLDER}/**/{AGENT_FILES}")
_LONGEST_SLUG = 200  # longer names are cut, and given a hash


def is_plain_name(session_id: str) -> bool:
    """Tell whether an id from a transcript may be used as a file's name."""
    return bool(_PLAIN_NAME.fullmatch(session_id))


def session_id_of(record: Json) -> str:
    return as_text(record.get("sessionId") or record.get("parentSessionId"))


def uncompressed(file: Path) -> Path:
    return file.with_suffix("") if file.suffix in COMPRESSIONS else file


def lies_with_a_session(file: Path) -> bool:
    """Tell whether a session's transcript is there to read this file, or to pass it over, as one of its own."""
    session_folders = (folder.parent for folder in file.absolute().parents if folder.name in _SESSION_FOLDERS)
    transcripts = (folder.parent / f"{folder.name}{ending}" for folder in session_folders for ending in _ENDINGS)
    return file.match(SIDE_CALL_FILES) or any(map(disk.size_of, transcripts))


def audit_logs(transcript: Path) -> list[Path]:
    """Return the audit log of the Cowork task that this transcript belongs to, if any."""
    tasks = [folder.parent for folder in transcript.absolute().parents[2:3] if folder.name == ".claude"]
    return [task / AUDIT_LOG for task in tasks if disk.size_of(task / AUDIT_LOG)]


def _cowork_folders() -> list[Path]:
    """Windows keeps the files of a program from its store in that program's package."""
    from platformdirs import user_config_path, user_data_path

    packaged = disk.find(user_data_path() / "Packages", "*Claude_*/LocalCache/Roaming/")
    return [folder / "Claude/local-agent-mode-sessions" for folder in (user_config_path(roaming=True), *packaged)]


def _folders() -> list[Path]:
    if configured := os.environ.get("CLAUDE_CONFIG_DIR"):
        return [Path(configured).expanduser() / "projects"]
    settings = folder_from("XDG_CONFIG_HOME", Path.home() / ".config")
    return [Path.home() / ".claude" / "projects", settings / "claude" / "projects"]  # some 1.0 versions used the second


def _slug(folder: str) -> str:
    """JavaScript replaces each UTF-16 unit, so a character beyond the first plane becomes two dashes."""
    return re.sub("[^A-Za-z0-9]", lambda other: "--" if ord(other[0]) > 0xFFFF else "-", folder)


def _may_have_run_in(transcript: Path, folder: Path) -> bool:
    session_folder = next((each.parent for each in transcript.parents[:4] if each.name == SUBAGENT_FOLDER), transcript)
    name = session_folder.parent.name
    slugs = {_slug(str(folder)), _slug(unicodedata.normalize("NFC", str(folder)))}
    return any(name == slug if len(slug) <= _LONGEST_SLUG else name.startswith(slug[:_LONGEST_SLUG]) for slug in slugs)


_COWORK = Storage(
    folders=_cowork_folders,
    patterns=tuple(
        f"{task}/{pattern}"
        for task in _COWORK_TASKS
        for pattern in (AUDIT_LOG, *(f".claude/projects/{each}" for each in _IN_PROJECTS))
    ),
    may_have_run_in=_may_have_run_in,
)
STORAGE = Storage(
    folders=_folders,
    patterns=_IN_PROJECTS,
    may_have_run_in=_may_have_run_in,
    passed_over=("tool-results",),
    elsewhere=(_COWORK,),
)
