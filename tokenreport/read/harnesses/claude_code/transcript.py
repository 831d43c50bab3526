"""Read Claude Code's session files: the conversation, its subagents, its side calls and its stated totals."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tokenreport.read.companions import read_companion
from tokenreport.read.harnesses.claude_code import KNOWN_RECORDS, SESSION, storage
from tokenreport.read.harnesses.claude_code.cost_states import CostStates, Moment
from tokenreport.read.harnesses.claude_code.cut_offs import attach_cut_offs
from tokenreport.read.harnesses.claude_code.gaps import Gaps
from tokenreport.read.harnesses.claude_code.nodes import Cursor
from tokenreport.read.harnesses.claude_code.record_tree import RecordTree
from tokenreport.read.harnesses.claude_code.records import Record
from tokenreport.read.harnesses.claude_code.session_files import SessionFiles, SubagentFile
from tokenreport.read.harnesses.claude_code.settle import settle
from tokenreport.read.harnesses.claude_code.side_calls import SideCalls
from tokenreport.read.harnesses.claude_code.subagents import Subagents
from tokenreport.read.source import Source
from tokenreport.session.model import Agent, Session
from tokenreport.support.json_values import as_count, as_object, as_text, as_time

_CLOCK_SLACK = 60  # seconds


def read(source: Source) -> list[Session]:
    reader = _TranscriptReader(source.path)
    if source.path and source.path.match(storage.AGENT_FILES):
        reader.read_lone_subagent(source.path, source)
    else:
        reader.read(source)
        reader.read_companions()
    return [reader.finish()]


class _TranscriptReader:
    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._session = Session(SESSION, logs_prefix=False, calls_are_distinct=True)
        self._files = SessionFiles(self._session, path.parent) if path else None
        self._tree = RecordTree()
        self._main = Cursor(Agent())
        self._subagents = Subagents(self._tree, self._main)
        self._side_calls = SideCalls(self._tree)
        self._states = CostStates()
        self._created: float | None = None  # the first time in the file, which any copied history precedes
        self._session_ids: dict[str, None] = {}
        self._custom_title = self._generated_title = ""
        self._summaries: list[Record] = []
        self._linked: set[int] = set()  # the numbers of pull requests
        self._gaps = Gaps()

    def read(self, source: Source, subagent: Cursor | None = None) -> None:
        """Read the session's own file, or a subagent's."""
        tree, subagents, states = self._tree, self._subagents, self._states
        last: Record | None = None
        source.samples.known_types = KNOWN_RECORDS
        for line, record in source.records(Record):
            if (states.awaits_time or not self._created) and record.timestamp and not subagent:
                self._created = self._created or as_time(record.timestamp)
                states.note_time(record.timestamp)
            if record.model_usage or not (record.uuid or record.type in ("user", "assistant")):
                self._bookkeeping(record, subagent or self._main, line, last)
                continue
            cursor = subagent or (subagents.of_sidechain(record) if record.is_sidechain else self._main)
            if last is None or record.session_id != last.session_id or not self._session.root:
                self._note_origin(record, cursor)
            tree.add(record, cursor, line)
            if record.tool_use_result or record.data:
                subagents.note(record, 0 if subagent else line)
            if record.subtype:
                self._gaps.add_record(record, 0 if subagent else line)
            last = record
        if last and not (subagent and self._session.version):
            self._session.version = as_text(last.version)

    def read_subagent(self, file: SubagentFile, source: Source) -> None:
        if source.first_record:  # an empty file is as good as a missing one
            self.read(source, self._subagents.of_file(file))

    def read_lone_subagent(self, path: Path, source: Source) -> None:
        self.read_subagent(SessionFiles(self._session, path.parent).subagent(path), source)

    def read_companions(self) -> None:
        if not (self._path and self._files):
            return
        self._session.files += storage.audit_logs(self._path)
        own = dict.fromkeys([storage.uncompressed(self._path).stem, self._session.id])
        for file in self._files.subagents(own, list(self._session_ids)):
            self._read_companion(file.path, partial(self.read_subagent, file), file.name)
        # Copied history names subagents whose files stay with the session that ran them.
        if wanted := self._subagents.mentions.keys() - self._subagents.cursors.keys():
            for file in self._files.subagents(name for name in self._earlier_sessions() if name not in own):
                if file.name in wanted:
                    self._read_companion(file.path, partial(self.read_subagent, file), file.name)
        for path in self._files.side_calls(own):
            self._read_companion(path, self._side_calls.read)

    def finish(self) -> Session:
        session = self._session
        for mention in self._subagents.finish():
            self._gaps.add_missing_subagent(mention.moment)
        session.title = self._custom_title or self._generated_title or self._own_summary()
        session.requests = self._tree.responses.requests() + self._side_calls.requests
        self._settle()
        attach_cut_offs(self._tree.cut_offs, session.requests)
        self._gaps.add_tool_calls(self._tree.responses.all)
        session.notices += self._gaps.notices(session.requests, self._states.covers)
        return session

    def _note_origin(self, record: Record, cursor: Cursor) -> None:
        session = self._session
        session.root = session.root or record.cwd or ""
        if record.session_id:
            self._session_ids[record.session_id] = None
            if cursor is self._main or not session.id:
                session.id = record.session_id
        if not self._tree.nodes and record.parent_uuid and record.subtype != "compact_boundary":
            session.starts_midway = cursor is self._main

    def _bookkeeping(self, record: Record, cursor: Cursor, line: int, last: Record | None) -> None:
        match record.type:
            case "api-request":
                cursor.prefixes.add_request(as_text(record.id), as_text(record.shape_hash))
            case "api-request-shape":
                cursor.prefixes.add_shape(as_text(record.shape_hash), as_object(record.shape), line)
            case "custom-title":
                self._custom_title = as_text(record.custom_title)
            case "ai-title":
                self._generated_title = as_text(record.ai_title)
            case "pr-link":
                self._link(as_count(record.pr_number))
            case "summary":
                self._summaries.append(record)
            case "cost-state" if cursor is self._main:
                self._states.add(record, line, as_time(last.timestamp) if last else None)
            case "fork-context-ref" if not cursor.is_fork:
                if cursor is self._main:  # a subagent's file under another name
                    cursor = self._subagents.named(record.agent_id or "")
                self._tree.fork(cursor, self._tree.history_until(as_text(record.parent_last_uuid)))

    def _link(self, number: int) -> None:
        """The record is repeated for as long as the session lasts, so only the first says what led to it."""
        if number not in self._linked and self._tree.responses.all:
            self._tree.responses.all[-1].request.linked_pull_request = number
        self._linked.add(number)

    def _own_summary(self) -> str:
        """A file also holds summaries of other sessions, which name a record of theirs."""
        own = [each for each in self._summaries if not each.leaf_uuid or as_text(each.leaf_uuid) in self._tree.nodes]
        return as_text(own[-1].summary) if own else ""

    def _read_companion(self, path: Path, read: Callable[[Source], None], subagent: str = "") -> None:
        """What a companion file lacks is held back, since a stated total may cover it."""
        notices = self._session.notices
        before = len(notices)
        read_companion(self._session, path, read)
        mention = self._subagents.mentions.get(subagent)
        for notice in notices[before:]:
            self._gaps.add_damage(notice, mention.moment if mention else Moment())
            if subagent:
                self._subagents.named(subagent)  # so that it is not reported as missing too
        del notices[before:]

    def _earlier_sessions(self) -> list[str]:
        """Return the sessions whose history was copied into this file."""
        made_in = dict.fromkeys(response.made_in for response in self._tree.responses.all)
        return [name for name in made_in if name and name != self._session.id and name not in self._states.session_ids]

    def _settle(self) -> None:
        if not self._states.session_ids:
            return
        session, earlier = self._session, self._earlier_sessions()
        created = (self._created or 0) - _CLOCK_SLACK
        copies = {
            response.request
            for response in self._tree.responses.all
            if response.is_zeroed_copy or response.made_in in earlier or (response.request.time or created) < created
        }
        own = [request for request in session.requests if request not in copies]
        opens_compacted = any(request.compacted for request in session.requests[:1])
        periods = self._states.periods(
            own,
            continues_another=bool(copies) or session.starts_midway or opens_compacted,
            earlier_files=lambda: self._files.transcripts(earlier) if self._files else [],
        )
        session.notices += self._states.difference(session.requests)
        settle(session, periods)
