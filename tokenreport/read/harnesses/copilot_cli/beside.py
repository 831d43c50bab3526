"""Read what Copilot CLI keeps beside a session's events: its name, and a database of each call's usage."""

import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from tokenreport.read import disk
from tokenreport.read.harnesses.copilot_cli.totals import read_usage
from tokenreport.read.source import Database, open_input, open_source
from tokenreport.session.model import Request, Session, TokenUsage
from tokenreport.support.errors import InputError
from tokenreport.support.grouping import grouped
from tokenreport.support.json_values import Json, as_text, as_time
from tokenreport.support.patterns import regex

_NAME = regex(r"^(?:name|summary): *(['\"]?)([^|>\s].*?)\1\r?$", re.MULTILINE)
_STORE = "session-store.db"
_TABLE = "assistant_usage_events"
_COLUMNS = {
    **{name: name for name in ("session_id", "model", "initiator", "created_at")},
    "input_tokens": "inputTokens",
    "output_tokens": "outputTokens",
    "cache_read_tokens": "cacheReadTokens",
    "cache_write_tokens": "cacheWriteTokens",
    "reasoning_tokens": "reasoningTokens",
}
_SAME_MOMENT = 10  # seconds; a call's row and its message are both written as it ends


class StoredCall(Struct, eq=False, kw_only=True):
    usage: TokenUsage
    model: str
    time: float | None
    is_compaction: bool


def stored_title(session: Session, events: Path) -> str:
    for path in disk.find(events.parent, "workspace.yaml"):
        with suppress(InputError), open_source(path) as source:
            session.files.append(path)
            if f"id: {session.id}" in source.opening and (name := _NAME.search(source.opening)):
                return name[2].replace("''", "'")
    return ""


def add_stored_usage(session: Session, events: Path) -> list[StoredCall]:
    """Give the requests that log no usage that of their rows. Returns the calls that are in the database alone."""
    home = events.absolute().parent.parent.parent
    rows = disk.look_up(home, _STORE, _rows_by_session, session.id) if session.id else None
    calls = list(filter(None, map(_stored_call, rows or [])))
    pairs: dict[StoredCall, Request] = {}
    for key_of_request, key_of_call in _KEYS:
        waiting, paired = defaultdict[Hashable, deque[StoredCall]](deque), set(pairs.values())
        for call in calls:
            if call not in pairs:
                waiting[key_of_call(call)].append(call)
        for request in session.requests:
            if request not in paired and (matches := waiting.get(key_of_request(request))):
                pairs[matches.popleft()] = request
    bare = [request for request in session.requests if not (request.usage or request.logged_output)]
    pairs |= _paired_by_time([call for call in calls if call not in pairs], bare)
    for call, request in pairs.items():
        if not request.usage:
            request.usage, request.model = call.usage, call.model or request.model
    return [call for call in calls if call not in pairs]


def _lone_output(request: Request) -> int | None:
    return None if request.usage else request.logged_output or None


# Rows have no id of their call, so they are known by their figures. The surest evidence comes first.
_KEYS: tuple[tuple[Callable[[Request], Hashable], Callable[[StoredCall], Hashable]], ...] = (
    (
        lambda request: request.usage and (request.usage.input, request.usage.output),
        lambda call: (call.usage.input, call.usage.output),
    ),
    (lambda request: request.usage and request.usage.input, lambda call: call.usage.input),
    (
        lambda request: (request.model, _lone_output(request)),
        lambda call: (call.model, call.usage.output),
    ),
    (_lone_output, lambda call: call.usage.output),
)


def _paired_by_time(calls: list[StoredCall], requests: list[Request]) -> Iterator[tuple[StoredCall, Request]]:
    """Requests and rows are both in order. Where either has no time, the order alone decides."""
    waiting = deque(call for call in calls if not call.is_compaction)
    for request in requests:
        while waiting and _seconds_apart(waiting[0], request) < -_SAME_MOMENT:
            waiting.popleft()
        if waiting and _seconds_apart(waiting[0], request) <= _SAME_MOMENT:
            yield waiting.popleft(), request


def _seconds_apart(call: StoredCall, request: Request) -> float:
    return call.time - request.time if call.time and request.time else 0


def _stored_call(row: Json) -> StoredCall | None:
    if (usage := read_usage(row)) is None:
        return None
    return StoredCall(
        usage=usage,
        model=as_text(row.get("model")),
        time=as_time(row.get("created_at")),
        is_compaction=row.get("initiator") == "compaction",
    )


def _rows_by_session(paths: list[Path]) -> dict[str, list[Json]]:
    rows: list[Json] = []
    for path in paths:
        with suppress(InputError), open_input(path) as store:
            if isinstance(store, Database) and "session_id" in (present := store.columns(_TABLE)):
                columns = ", ".join(f"{column} AS {name}" for column, name in _COLUMNS.items() if column in present)
                rows += store.rows(f"SELECT {columns} FROM {_TABLE} ORDER BY rowid")
    return grouped(rows, lambda row: as_text(row["session_id"]))
