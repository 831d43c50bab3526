"""Turn pi's tree of entries into requests. Every branch is billed, and a request's context is its ancestors."""

from bisect import bisect_left, bisect_right
from collections import Counter

from msgspec import Struct

from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.harnesses.common.calls import COMPACTION, INTERRUPTED_CALL, StatedCost, Unbilled, side_call
from tokenreport.read.harnesses.common.linked_log import LinkedLog
from tokenreport.read.harnesses.pi import kind_of
from tokenreport.read.harnesses.pi.agents import OPENCLAW
from tokenreport.read.harnesses.pi.messages import (
    edited_blocks,
    input_blocks,
    nested_calls,
    read_response,
    read_usage,
    sent_again,
)
from tokenreport.read.harnesses.pi.prompts import PromptState
from tokenreport.read.harnesses.pi.trajectory import Trajectory
from tokenreport.read.stated import logged_input
from tokenreport.read.thread import Thread, at_line, at_time, reuse
from tokenreport.session.model import COMPACTION_SUMMARY, Agent, Block, Request, Session
from tokenreport.support.json_values import Json, as_count, as_number, as_object, as_objects, as_text, as_time

_BRANCH_SUMMARY = "branch summary"
_AROUND_A_SUMMARY = 25  # tokens


class SubagentRun(Struct, kw_only=True):
    """A run is a subagent, as the result of the call that started it describes it."""

    agent: Agent
    id: str
    file: str  # its session's, on the machine that wrote it
    requests: list[Request]  # those that the result itself gives


class EntryReader:
    def __init__(self, format_name: str, agent: Agent | None = None) -> None:
        self.session = Session(format_name)
        self.runs: list[SubagentRun] = []
        self.trajectory: Trajectory | None = None
        self.billed_from = 0.0  # earlier entries are copies, which another session pays for
        self._thread = Thread(self.session, agent)
        self._log = LinkedLog(self._thread)
        self._unbilled = Unbilled()
        self._entries = 0  # so far; the oldest files have positions in place of ids
        self._entry_of: dict[Block, int] = {}  # its position
        self._positions: dict[str, int] = {}
        self._calls: dict[str, Block] = {}
        self._prompt = PromptState()
        self._prompts: dict[str, PromptState] = {}  # as it stood after each entry
        self._edited: dict[int, Block] = {}  # by position, a block of each entry that was edited
        self._cleared: list[Block] = []  # by edits since the last request
        self._provider = self._model = self._effort = ""
        self._is_compacted = False

    def add(self, entry: Json, line: int) -> None:
        key, kind = as_text(entry.get("id")), kind_of(entry)
        first_new, first_run = len(self.session.requests), len(self.runs)
        self._log.continue_from(entry, "parentId")
        self._prompt = self._prompts.get(as_text(entry.get("parentId")) or "none", self._prompt)
        history, length = self._thread.history, len(self._thread.history)
        if kind in ("message", "message_end"):
            self._add_message(self._thread, as_object(entry.get("message")), line, as_time(entry.get("timestamp")))
        elif kind == "custom_message":
            self._thread.history += at_line(input_blocks(entry | {"role": "custom"}), line)
        elif kind == "compaction":
            self._compact(entry, line)
        elif kind == "compaction_end" and as_object(entry.get("result")):
            self._compact(entry["result"], line)
        elif kind == "branch_summary":
            self._thread.history.append(self._summary(entry, _BRANCH_SUMMARY, _BRANCH_SUMMARY, line))
        elif kind == "context_edit":
            self._edit(entry, line)
        else:
            self._note_setting(entry)
            request = self._bill_beside(entry, "", line)
            if request and entry.get("kind") == "cache_warm":
                request.agent.kind = "cache warming"  # its id stays without this name, as stored reports have it
        if self._thread.history is history:
            self._entry_of |= dict.fromkeys(history[length:], self._entries)
        self._positions[key], self._prompts[key] = self._entries, self._prompt
        self._entries += 1
        self._log.end_entry(key)
        if 0 < (as_time(entry.get("timestamp")) or 0) < self.billed_from:
            self._unbilled = Unbilled()
            del self.runs[first_run:]
            for request in self.session.requests[first_new:]:
                request.billed = False

    def close(self) -> Session:
        self.session.notices += self._unbilled.notices()
        self.session.logs_prefix &= self.trajectory is None or self.trajectory.is_whole
        state_cost(self.session)
        return self.session

    def _note_setting(self, entry: Json) -> None:
        session, kind = self.session, entry.get("type")
        if kind == "session":
            session.id, session.root = as_text(entry.get("id")), as_text(entry.get("cwd"))
        elif kind == "session_info":
            session.title = as_text(entry.get("name"))
        elif kind == "title":  # Oh My Pi's first line
            session.title = as_text(entry.get("title"))
        elif kind == "custom" and as_text(entry.get("customType")).startswith(("openclaw", "model-snapshot")):
            session.harness = OPENCLAW
        elif kind == "model_change":
            self._provider = as_text(entry.get("provider"))
        self._model = as_text(entry.get("modelId")) or self._model
        self._effort = as_text(entry.get("thinkingLevel")) or self._effort

    def _add_message(self, thread: Thread, message: Json, line: int, logged_at: float | None = None) -> None:
        if message.get("role") == "system":
            if thread is self._thread:
                self._prompt = self._prompt.patched(message, line)
        elif message.get("role") != "assistant" and "stopReason" not in message:
            thread.history += at_time(at_line(input_blocks(message), line), as_time(message.get("timestamp")))
            if message.get("role") == "toolResult" and thread is self._thread:
                call = self._calls.get(as_text(message.get("toolCallId")))
                if call and "nestedCalls" in message:
                    call.ran = nested_calls(message)
                self._add_subagents(message, call, line)
        elif message.get("provider") == "openclaw":  # a copy of what it delivered, which no model wrote
            self.session.harness = OPENCLAW
        else:
            self._add_response(thread, message, line, logged_at)

    def _add_response(self, thread: Thread, message: Json, line: int, logged_at: float | None) -> None:
        reply, stop = read_response(message), message.get("stopReason")
        reply.began, reply.ended = reply.time, logged_at
        at_line(reply.blocks, line)
        self._calls |= {block.call_id: block for block in reply.blocks if block.call_id}
        if not reply.usage and stop == "error":
            self._unbilled.failed_lines.append(line)
        elif not reply.usage and stop == "aborted":
            self._unbilled.unlogged[INTERRUPTED_CALL] += 1
        elif reply.usage or reply.blocks:
            if thread is self._thread:
                thread.header = self._header_for(reply)
            self.session.logs_prefix &= bool(thread.header)
            request = thread.send(reply, line)
            self._note_charge(request, message)
            if thread is self._thread:
                self._provider, self._model = request.provider, reply.model
                request.effort = as_text(message.get("thinkingLevel")) or self._effort
                request.cleared, self._cleared = tuple(self._cleared), []
                request.compacted, self._is_compacted = self._is_compacted, False
        # A log names no release, and only recent ones log their prompt.
        thread.history += sent_again(message, reply.blocks, is_recent=bool(self._prompt.blocks))

    def _header_for(self, reply: Reply) -> list[Block]:
        if self._prompt.blocks or not self.trajectory:
            return self._prompt.blocks
        return self.trajectory.header_at(reply.time, is_needed=not reply.usage)

    def _add_subagents(self, result: Json, call: Block | None, line: int) -> None:
        """Subagents come from extensions, which keep each run in the details of the result."""
        runs = [run for run in as_objects(as_object(result.get("details")).get("results")) if "agent" in run]
        alike = Counter[int]()  # by input
        for run in runs:
            first_new, file = len(self.session.requests), as_text(run.get("sessionFile"))
            agent = Agent("subagent", kind=as_text(run["agent"]), description=as_text(run.get("task")), spawned_by=call)
            if messages := as_objects(run.get("messages")):
                thread = Thread(self.session, agent)
                for message in messages:
                    self._add_message(thread, message, line)
            elif not file and (request := self._bill_beside(result | run, "subagent", line)):
                request.summed, size = True, logged_input([request])
                alike[size] += 1
                if request.id and alike[size] > 1:  # Runs share their result's id, and would pass for one call.
                    request.id += f" #{alike[size]}"
            requests = self.session.requests[first_new:]
            self.runs.append(SubagentRun(agent=agent, id=as_text(run.get("id")), file=file, requests=requests))
        if not runs:
            self._bill_beside(result, "", line)

    def _compact(self, entry: Json, line: int) -> None:
        position = as_count(entry.get("firstKeptEntryIndex")) or self._entries
        first_kept = self._positions.get(as_text(entry.get("firstKeptEntryId")) or "none", position)
        kept = [block for block in self._thread.history if self._position_of(block) >= first_kept]
        self._thread.history = [self._summary(entry, COMPACTION, COMPACTION_SUMMARY, line), *kept]
        self._is_compacted, self._edited = True, {at: block for at, block in self._edited.items() if at >= first_kept}
        if checkpoint := as_object(entry.get("systemMessage")):
            self._prompt = self._prompt.replaced(checkpoint, line)

    def _edit(self, entry: Json, line: int) -> None:
        """Take an earlier entry's message out of the context, or give it other content."""
        target, history = self._positions.get(as_text(entry.get("targetId")) or "none"), self._thread.history
        if target is None:
            return
        start = bisect_left(history, target, key=self._position_of)
        end = bisect_right(history, target, key=self._position_of)
        old = history[start:end]
        if original := self._edited.setdefault(target, old[0]) if old else self._edited.get(target):
            new = reuse(at_line(edited_blocks(original, entry.get("replacement")), line), old)
            self._entry_of |= dict.fromkeys(new, target)
            self._cleared += [block for block in old if block not in new]
            self._thread.history = history[:start] + new + history[end:]

    def _position_of(self, block: Block) -> int:
        """A compaction's summary stands before every entry."""
        return self._entry_of.get(block, -1)

    def _summary(self, entry: Json, kind: str, name: str, line: int) -> Block:
        text = as_text(entry.get("summary"))
        if request := self._bill_beside(entry, kind, line):
            request.output = [Block("assistant_message", text, line=line)]
        else:
            self._unbilled.unlogged[kind] += 1
        return Block("injected", text, name=name, wrapper_tokens=_AROUND_A_SUMMARY, line=line)

    def _bill_beside(self, entry: Json, kind: str, line: int) -> Request | None:
        """Bill the call that an entry paid for, where it holds usage and is no response."""
        usage, time = read_usage(entry.get("usage")), as_time(entry.get("timestamp"))
        if usage is None:
            return None
        model = as_text(entry.get("model")) or self._model
        reply = Reply(usage=usage, model=model, id=f"pi {kind} at {time}" if time else "", time=time)
        request = side_call(self.session, kind, reply, line)
        self._note_charge(request, entry)
        return request

    def _note_charge(self, request: Request, holder: Json) -> None:
        cost = as_object(holder.get("usage")).get("cost")
        dollars = as_number(cost.get("total") if isinstance(cost, dict) else cost)
        request.provider = as_text(holder.get("provider")) or (self._provider if request.model == self._model else "")
        if request.usage and dollars is not None and dollars >= 0:
            request.logged_cost = dollars


def state_cost(session: Session) -> None:
    cost = StatedCost()
    for request in session.requests:
        if request.billed:
            cost.add(request.logged_cost)
    session.stated_costs = cost.by_model()
