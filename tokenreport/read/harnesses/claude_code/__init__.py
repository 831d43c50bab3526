"""Describe and recognise Claude Code."""

from tokenreport.read.harnesses.claude_code.controls import CONTROLS
from tokenreport.read.harnesses.claude_code.storage import (
    AGENT_FILES,
    AUDIT_LOG,
    STORAGE,
    lies_with_a_session,
    session_id_of,
)
from tokenreport.read.harnesses.claude_code.tools import TOOLS
from tokenreport.read.reader import Reader, read_in
from tokenreport.read.source import Source
from tokenreport.session.harness import Checked, Harness
from tokenreport.support.json_values import Json, as_object

SESSION = "Claude Code session"
STREAM = "Claude Code stream"
TRAFFIC = "claude-trace log"

# A file with nothing but these may still have subagents.
_BOOKKEEPING = (
    "queue-operation",
    "file-history-snapshot",
    "last-prompt",
    "custom-title",
    "ai-title",
    "cost-state",
    "permission-mode",
)

KNOWN_RECORDS = ("assistant", "user", "progress", "cost-state", "model_call", "result", "stream_event")
_CHECKED = Checked(
    release="2.1.358",
    records=frozenset(KNOWN_RECORDS),
    fields=frozenset(("request", "response")),  # of claude-trace
    files=("tool-results/*", "agent-*", "workflows/*", "workflows/*/*"),
)
HARNESS = Harness(
    id="claude-code", name="Claude Code", tools=TOOLS, controls=CONTROLS, storage=STORAGE, checked=_CHECKED
)


def _is_session(record: Json) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return "content" in as_object(record.get("message"))
    if kind in ("attachment", "progress"):
        return "parentUuid" in record and "sessionId" in record
    return kind in _BOOKKEEPING or (kind == "summary" and "leafUuid" in record)


def _parent_of(source: Source) -> str:
    return session_id_of(source.first_record) if source.path and source.path.match(AGENT_FILES) else ""


def _is_companion(source: Source) -> bool:
    return source.path is not None and lies_with_a_session(source.path)


def _is_stream(record: Json) -> bool:
    if "sessionId" in record or "parentUuid" in record:
        return False
    is_event = record.get("type") in ("system", "user", "assistant", "result")
    return is_event and any(key in record for key in ("session_id", "parent_tool_use_id", "modelUsage"))


def _is_traffic(record: Json) -> bool:
    return "logged_at" in record and as_object(record.get("request")).keys() >= {"url", "timestamp"}


READERS = (
    Reader(
        format=STREAM,
        recognises=_is_stream,
        read=read_in(__name__, "stream"),
        harness=HARNESS,
        is_companion=lambda source: source.path is not None and source.path.name == AUDIT_LOG,
    ),
    Reader(
        format=SESSION,
        recognises=_is_session,
        read=read_in(__name__, "transcript"),
        harness=HARNESS,
        parent_of=_parent_of,
        is_companion=_is_companion,
    ),
    Reader(format=TRAFFIC, recognises=_is_traffic, read=read_in(__name__, "traffic"), harness=HARNESS),
)
