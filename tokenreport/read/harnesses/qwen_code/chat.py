"""Read Qwen Code's sessions: Claude Code's envelope around Gemini's parts."""

from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct

from tokenreport.read.bodies import gemini
from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.companions import note_missing_subagents, read_instead
from tokenreport.read.harnesses.common.calls import COMPACTION, Unbilled, side_call
from tokenreport.read.harnesses.common.forks import lies_beside
from tokenreport.read.harnesses.common.linked_log import LinkedLog
from tokenreport.read.harnesses.qwen_code import CHAT_ENDING, SESSION, TELEMETRY_ENDING, telemetry
from tokenreport.read.harnesses.qwen_code.files import beside, records_of
from tokenreport.read.source import Source
from tokenreport.read.thread import Thread, at_line, at_time, reuse
from tokenreport.session.controls import version_number
from tokenreport.session.model import COMPACTION_SUMMARY, Block, Session
from tokenreport.session.notice import Notice
from tokenreport.support.errors import NotATranscriptError
from tokenreport.support.json_values import Json, as_object, as_objects, as_text, as_time

_REFERENCED_FILES = "--- Content from referenced files ---"
_WAKE_UPS = ("notification", "cron", "goal_runtime")  # These are logged as the user's, and nobody typed them.
_SCRIPTS_OWN_RESULT = "code_mode_tool_result"  # which no model is sent
_CLEARED = "[Old tool result content cleared]"
_SENT_SNAPSHOTS = ("permission_context_snapshot", "memory_catalog_snapshot")
_LAST_TO_LOG_SIDE_QUERIES = (0, 15, 10)  # of the versions that were checked


def read(source: Source) -> Iterator[Session]:
    """A file of telemetry leads to its chat."""
    if not (path := beside(source.path, TELEMETRY_ENDING, CHAT_ENDING)):
        yield from _read_chats(source)
        return
    yield from read_instead(path, _read_chats)


def _read_chats(source: Source) -> Iterator[Session]:
    chats: dict[str, _ChatReader] = {}  # by session, since files may have been joined
    chat, reading = None, Session(SESSION)
    for line, record in records_of(source, reading):
        if "parentUuid" in record and not record.get("isSidechain"):
            if chat is None or as_text(record.get("sessionId")):
                key = as_text(record.get("sessionId"))
                chat = chats.get(key) or chats.setdefault(key, _ChatReader(key, source.path))
            chat.add(record, line)
    if not chats:
        raise NotATranscriptError(
            f"{source.name}: a Qwen Code subagent's usage is logged with its session. Give that file, from chats/."
        )
    for chat in chats.values():
        session = chat.close()
        session.files += reading.files
        session.notices += reading.notices
        session.samples |= reading.samples
        yield session


class _TelemetryResponse(Struct, eq=False, kw_only=True):
    """The telemetry logs every response, those that no turn repeats included."""

    reply: Reply
    line: int
    is_in_chat: bool
    kind: str  # of side call, if no turn repeats it


class _ChatReader:
    def __init__(self, session_id: str, path: Path | None) -> None:
        self._path = path
        self._session = Session(SESSION, id=session_id, logs_prefix=False)
        self._thread = Thread(self._session)
        self._log = LinkedLog(self._thread)
        self._subagents = telemetry.TelemetrySubagents(self._session)
        self._unbilled = Unbilled()
        self._unclaimed: list[_TelemetryResponse] = []  # those that no turn has repeated yet
        self._is_compacted = self._is_on_anthropic = self._has_telemetry = False
        self._cleared: list[Block] = []  # since the last request
        self._copied: set[str] = set()  # the ids of records that a fork's parent pays for

    def add(self, record: Json, line: int | None) -> None:
        session = self._session
        session.root = session.root or as_text(record.get("cwd"))
        session.version = as_text(record.get("version")) or session.version
        first_new = len(session.requests)
        if line is None:  # its parent is only the record that it was written after
            self._add_event(record, 0, is_in_chat=False)
        else:
            self._add_to_tree(record, line)
        for request in session.requests[first_new:]:
            request.branch = as_text(record.get("gitBranch"))
        parent = as_text(as_object(record.get("forkedFrom")).get("sessionId"))
        if parent and (self._copied or lies_beside(self._path, f"{parent}.jsonl")):
            self._copied.add(as_text(record.get("uuid")) or "none")
            self._unbilled = Unbilled()

    def close(self) -> Session:
        session = self._session
        self._bill_unclaimed()
        session.notices += self._unbilled.notices()
        if self._is_on_anthropic:
            session.notices.append(Notice(code="unlogged_cache_writes", leaves_gap=True))
        if version_number(session.version) > _LAST_TO_LOG_SIDE_QUERIES:
            session.notices.append(Notice(code="unlogged_calls", cause="side queries"))
        if not self._has_telemetry:
            note_missing_subagents(session, self._subagents.count_unstarted())
        for request in session.requests:
            request.billed = request.id not in self._copied
        return session

    def _add_to_tree(self, record: Json, line: int) -> None:
        kind, subtype = record.get("type"), record.get("subtype")
        self._log.continue_from(record, "parentUuid")
        if kind == "assistant":
            self._add_response(record, line)
        elif (kind in ("user", "tool_result") and subtype != _SCRIPTS_OWN_RESULT) or subtype in _SENT_SNAPSHOTS:
            self._add_input(record, line)
        elif kind == "system":
            self._add_system(record, line)
        self._log.end_entry(as_text(record.get("uuid")))

    def _add_input(self, record: Json, line: int) -> None:
        blocks = at_line(gemini.read_parts("user", as_object(record.get("message")).get("parts")), line)
        is_typed = record["type"] == "user" and record.get("subtype") not in _WAKE_UPS
        has_failed = as_object(record.get("toolCallResult")).get("status") in ("error", "cancelled")
        is_attached = False
        for block in blocks:
            is_attached = is_attached or block.text.lstrip().startswith(_REFERENCED_FILES)
            if block.region == "tool_result":
                block.failed |= has_failed
                if block.failed:
                    self._subagents.give_up_on(block.call_id)
            elif is_attached:
                block.region, block.name = "injected", "attached file"
            elif not is_typed or block.text.startswith("<system-reminder>"):
                block.region, block.name = "injected", block.name or "reminder"
        self._thread.history += at_time(blocks, as_time(record.get("timestamp")))

    def _add_response(self, record: Json, line: int) -> None:
        logged = as_object(record.get("usageMetadata"))
        reply = Reply(
            blocks=at_line(gemini.read_parts("model", as_object(record.get("message")).get("parts")), line),
            usage=telemetry.read_usage(
                prompt=logged.get("promptTokenCount"),
                cached=logged.get("cachedContentTokenCount"),
                answer=logged.get("candidatesTokenCount"),
                thoughts=logged.get("thoughtsTokenCount"),
                total=logged.get("totalTokenCount"),
            ),
            model=as_text(record.get("model")),
            id=as_text(record.get("uuid")),
            time=as_time(record.get("timestamp")),
            ended=as_time(record.get("timestamp")),
        )
        self._claim(reply)
        self._bill_unclaimed()
        if reply.usage or reply.blocks:
            request = self._thread.answer(reply, line)
            request.compacted, self._is_compacted = self._is_compacted, False
            request.cleared, self._cleared = tuple(self._cleared), []
            self._subagents.expect(reply.blocks)

    def _claim(self, reply: Reply) -> None:
        """Take the telemetry's copy of this response off the list, and its usage if the turn's is not whole."""
        own = reply.usage if reply.usage and not reply.usage.lacks_count else None
        for place, event in reversed(list(enumerate(self._unclaimed))):
            repeated, usage = event.reply, event.reply.usage
            if not (own and usage) or usage.lacks_count or (usage.input, usage.output) == (own.input, own.output):
                reply.usage = own or usage
                # A file that is read between the two records holds only the first, and must name the call alike.
                # A chat that is copied without its file of telemetry must too.
                if event.is_in_chat:
                    reply.id, reply.time = repeated.id or reply.id, repeated.time or reply.time
                del self._unclaimed[place]
                return

    def _bill_unclaimed(self) -> None:
        """Bill the harness's own calls, such as those that pick a title or check whose turn it is."""
        for event in self._unclaimed:
            side_call(self._session, event.kind, event.reply, event.line)
        self._unclaimed = []

    def _add_system(self, record: Json, line: int) -> None:
        subtype, payload = record.get("subtype"), as_object(record.get("systemPayload"))
        if subtype == "ui_telemetry":
            self._add_event(record, line, is_in_chat=True)
        elif subtype == "custom_title":
            self._session.title = as_text(payload.get("customTitle"))
        elif subtype == "microcompaction":
            self._clear_results(as_objects(payload.get("edits")), line)
        elif subtype == "chat_compression" and (history := as_objects(payload.get("compressedHistory"))):
            self._compact(history, line)

    def _add_event(self, record: Json, line: int, *, is_in_chat: bool) -> None:
        event = as_object(as_object(record.get("systemPayload")).get("uiEvent"))
        name, subagent = as_text(event.get("event.name")).rpartition(".")[-1], telemetry.subagent_of(event)
        if name == "api_error":
            self._unbilled.failed_lines.append(line)
        elif name == "tool_call" and subagent:
            self._subagents.add_call(subagent, event, line)
        elif name == "api_response":
            self._has_telemetry = True
            self._is_on_anthropic |= event.get("auth_type") == "anthropic"
            reply = telemetry.read_response(event, record, line)
            if subagent:
                self._subagents.add_response(subagent, event, reply, line)
            elif reply.usage:
                kind = COMPACTION if as_text(event.get("prompt_id")).startswith("compress-") else ""
                self._unclaimed.append(_TelemetryResponse(reply=reply, line=line, is_in_chat=is_in_chat, kind=kind))

    def _clear_results(self, edits: list[Json], line: int) -> None:
        texts = {
            as_text(edit.get("source")): as_text(edit.get("replacementText")) or _CLEARED
            for edit in edits
            if edit.get("kind") == "tool"
        }
        history = self._thread.history = list(self._thread.history)
        for place, block in enumerate(history):
            if block.region == "tool_result" and (text := texts.get(f"call:{block.call_id}")):
                history[place] = Block("tool_result", text, name=block.name, call_id=block.call_id, line=line)
                self._cleared.append(block)

    def _compact(self, history: list[Json], line: int) -> None:
        earlier = self._thread.history
        blocks: list[Block] = []
        for message in history:
            blocks += at_line(gemini.read_parts(as_text(message.get("role")), message.get("parts")), line)
        self._thread.history = reuse(blocks, earlier)
        # What was not there before is the summary, and the words that the harness puts around it.
        for block, kept in zip(blocks, self._thread.history, strict=True):
            if block is kept and block.region in ("user_message", "retrieved_content", "assistant_message"):
                block.region, block.name = "injected", COMPACTION_SUMMARY
        self._is_compacted = True
        staying = set(self._thread.history)
        summarised = [block for block in earlier if block not in staying]
        attempts = [event for event in self._unclaimed if event.kind == COMPACTION] or self._unclaimed[-1:]
        for event in attempts:
            self._unclaimed.remove(event)
            side_call(self._session, COMPACTION, event.reply, event.line, sent=summarised)
        if not attempts:
            self._unbilled.unlogged[COMPACTION] += 1
