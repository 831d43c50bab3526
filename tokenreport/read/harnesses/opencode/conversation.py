"""Turn OpenCode's messages into requests, whether they come from its database or from an export."""

import heapq
from collections.abc import Container, Iterator

from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.companions import note_missing_subagents
from tokenreport.read.harnesses.common.calls import COMPACTION, INTERRUPTED_CALL, StatedCost, Unbilled, side_call
from tokenreport.read.harnesses.opencode.parts import (
    ABORTED,
    SYSTEM_UPDATE,
    StoredMessage,
    billed_usage,
    created,
    logged_usage,
    tool_result,
    user_blocks,
    written_block,
)
from tokenreport.read.shared_usage import context_sizes, share_usage
from tokenreport.read.stated import beyond_requests, reconcile
from tokenreport.read.thread import Thread
from tokenreport.session.controls import version_number
from tokenreport.session.model import COMPACTION_SUMMARY, Agent, Block, Request, Session, TokenUsage
from tokenreport.session.notice import Notice
from tokenreport.support.json_values import Json, as_number, as_object, as_text, as_time
from tokenreport.support.patterns import regex

_PLACEHOLDER_TITLE = regex(r"(New|Child) session - \d{4}-")
_SUBAGENT_SUFFIX = regex(r" \(@(\S+) subagent\)$")
_NOT_WRITTEN_OUT = (COMPACTION_SUMMARY, SYSTEM_UPDATE)
_LONGEST_RECENT_RESULT = 1250  # in characters; version 2 cuts each result that it writes out after a summary


class SessionReader:
    """This reads a session, and then its subagents.

    A fork's copies are billed only if their ids are among `orphans`.
    """

    def __init__(self, format_name: str, *, orphans: Container[object] = ()) -> None:
        self.session = Session(format_name, logs_prefix=False, calls_are_distinct=True)
        self.unbilled, self.cost = Unbilled(), StatedCost()
        self.spawning_calls: dict[str, Block] = {}  # by the id of the subagent's session
        self.orphans = orphans
        self._ids: set[str] = set()

    def read(self, info: Json, messages: list[StoredMessage]) -> None:
        agent = self._subagent(info) if self._ids else self._main_agent(info)
        self._ids.add(as_text(info.get("id")))
        conversation = _MessageThread(self, info, agent)
        conversation.read(messages)
        has_remainder = conversation.check_totals()
        if agent.role == "main" and self.session.title and _lacks_title_call(info, has_remainder=has_remainder):
            self.unbilled.unlogged["title"] += 1

    def close(self) -> Session:
        note_missing_subagents(self.session, len(self.spawning_calls.keys() - self._ids))
        self.session.notices += self.unbilled.notices()
        self.session.stated_costs = self.cost.by_model()
        return self.session

    def _main_agent(self, info: Json) -> Agent:
        session, title = self.session, as_text(info.get("title"))
        session.id, session.version = as_text(info.get("id")), as_text(info.get("version"))
        session.root = as_text(info.get("directory"))
        if title and not _PLACEHOLDER_TITLE.match(title):
            session.title = title
        return Agent()

    def _subagent(self, info: Json) -> Agent:
        title = as_text(info.get("title"))
        suffix = _SUBAGENT_SUFFIX.search(title)
        return Agent(
            role="subagent",
            kind=suffix[1] if suffix else as_text(info.get("agent")),
            description=_SUBAGENT_SUFFIX.sub("", title),
            spawned_by=self.spawning_calls.get(as_text(info.get("id"))),
        )


class _MessageThread:
    def __init__(self, reader: SessionReader, info: Json, agent: Agent) -> None:
        self._reader, self._info = reader, info
        self._thread = Thread(reader.session, agent)
        self._started = created(info)
        self._requests: list[Request] = []  # those that the stated totals cover
        self._output_overcount = 0  # reasoning that the session's own totals hold twice
        self._in_context: list[tuple[str, list[Block]]] = []  # by message id
        self._tail_start = ""  # the first message that the coming compaction keeps
        self._is_compacted = False
        self._effort = ""
        self._release = 0  # of the last request in the conversation
        self._pruned: list[tuple[float, int, Block]] = []  # a heap of results, by when each was emptied

    def read(self, messages: list[StoredMessage]) -> None:
        for message in messages:
            if message.info.get("role") == "user":
                self._add_prompt(message)
            elif message.info.get("role") == "assistant" or "tokens" in message.info:
                self._add_response(message)

    def check_totals(self) -> bool:
        """Check the stated totals, and return whether they hold calls that left no message."""
        stated = logged_usage(as_object(self._info.get("tokens")))
        if not stated.input:
            return False
        stated.output = max(0, stated.output + stated.reasoning - self._output_overcount)
        remainder = _settle(self._reader.session, stated, as_number(self._info.get("cost")), self._requests)
        if remainder:
            self._reader.cost.add(remainder.logged_cost)
        return remainder is not None

    def _add_prompt(self, message: StoredMessage) -> None:
        info = message.info
        self._effort = as_text(info.get("variant") or as_object(info.get("model")).get("variant"))
        for part in message.parts:
            if part.get("type") == "compaction":
                self._tail_start = as_text(part.get("tail_start_id"))
        self._keep(message, user_blocks(message.parts))

    def _add_response(self, message: StoredMessage) -> None:
        info = message.info
        error = as_object(info.get("error"))
        is_summary = info.get("summary") is True
        is_copy = 0 < created(info) < self._started
        for number, (parts, figures) in enumerate(_steps(message)):
            written, results = self._blocks(parts, info, is_copy=is_copy)
            if request := self._request(message, number, written, figures):
                request.lost_id = is_copy and bool(request.usage) and as_text(info.get("id")) in self._reader.orphans
                request.billed = request.lost_id or not is_copy
                request.provider, request.logged_cost = as_text(info.get("providerID")), as_number(figures.get("cost"))
                self._reader.cost.add(figures.get("cost"))
                if not (is_copy and self._info.get("fork")):  # version 2 starts a fork's totals at zero
                    self._requests.append(request)
            elif error and not is_copy:
                self._note_error(error)
            if is_summary and info.get("finish") and not error:
                self._compact(message, written)
            elif not is_summary and (not error or _is_abort(error)):
                self._keep(message, written + results)

    def _blocks(self, parts: list[Json], info: Json, *, is_copy: bool) -> tuple[list[Block], list[Block]]:
        """Return what the model wrote in one step, and the results of its calls."""
        written, results = [], []
        for part in parts:
            if (block := written_block(part)) is None:
                continue
            block.time = _written_at(part)
            written.append(block)
            if block.region == "tool_call":
                state = as_object(part.get("state"))
                block.folder = as_text(as_object(info.get("path")).get("cwd"))
                results.append(tool_result(block, state))
                results[-1].time = as_time(as_object(state.get("time")).get("end"))
                if emptied := as_time(as_object(state.get("time")).get("compacted")):
                    heapq.heappush(self._pruned, (emptied, id(block), results[-1]))
                metadata = as_object(state.get("metadata"))
                child = as_text(metadata.get("sessionId") or metadata.get("sessionID"))
                if child and block.name in ("task", "subagent") and not is_copy:
                    self._reader.spawning_calls.setdefault(child, block)
        return written, results

    def _request(self, message: StoredMessage, number: int, written: list[Block], figures: Json) -> Request | None:
        info, tokens = message.info, as_object(figures.get("tokens"))
        usage, logged = billed_usage(tokens, as_text(self._info.get("version"))), logged_usage(tokens)
        # A command that the user ran is stored as a response too, and has no step.
        if not usage and (figures is info or not written):
            return None
        self._output_overcount += logged.output + logged.reasoning - usage.output if usage else 0
        reply = Reply(
            blocks=written,
            usage=usage,
            model=as_text(info.get("modelID")),
            id=f"{info['id']}/{number}" if as_text(info.get("id")) else "",
            time=created(info) or None,
            began=None if number else created(info) or None,
        )
        if not any(block.region == "tool_call" for block in written):  # A message is complete only when its tools are.
            reply.ended = as_time(as_object(info.get("time")).get("completed"))
        if info.get("summary") is True:
            sent = self._thread.history if "checkpoint" in info else []
            return side_call(self._reader.session, COMPACTION, reply, sent=sent)
        is_other_release = self._release not in (0, message.release)
        if is_other_release and message.release == 2:  # it loses the signatures of the thinking that it copies
            self._thread.history = [block for block in self._thread.history if block.region != "thinking"]
        request = self._thread.send(reply)
        request.compacted, self._is_compacted = self._is_compacted, False
        request.new_prefix, self._release = is_other_release, message.release
        request.effort = as_text(info.get("variant")) or self._effort
        request.cleared = tuple(self._pruned_before(created(info)))
        return request

    def _pruned_before(self, time: float) -> Iterator[Block]:
        while self._pruned and self._pruned[0][0] <= time:
            *_, result = heapq.heappop(self._pruned)
            yield result

    def _note_error(self, error: Json) -> None:
        if _is_abort(error):
            self._reader.unbilled.unlogged[INTERRUPTED_CALL] += 1
        else:
            self._reader.unbilled.failed_lines.append(0)

    def _keep(self, message: StoredMessage, blocks: list[Block]) -> None:
        self._in_context.append((as_text(message.info.get("id")), blocks))
        self._thread.history += blocks

    def _compact(self, message: StoredMessage, written: list[Block]) -> None:
        checkpoint = as_object(message.info.get("checkpoint"))
        start, keys = as_text(checkpoint.get("from")) or self._tail_start, [key for key, _ in self._in_context]
        tail = self._in_context[keys.index(start) :] if start and start in keys else []
        text = "\n".join(block.text for block in written if block.region == "assistant_message")
        if checkpoint:  # version 2 writes the newest messages out as text, after the summary
            recent = as_text(checkpoint.get("recent")) or _written_out([block for _, own in tail for block in own])
            text, tail = "\n".join(filter(None, (text, recent))), []
        self._in_context, self._thread.history = [], []
        self._keep(message, [Block("injected", text, name=COMPACTION_SUMMARY)])
        self._in_context += tail
        self._thread.history += [block for _, blocks in tail for block in blocks]
        self._is_compacted, self._tail_start = True, ""


def _written_at(part: Json) -> float | None:
    """A call has been written by the time that its tool starts."""
    if part.get("type") == "tool":
        return as_time(as_object(as_object(part.get("state")).get("time")).get("start"))
    return as_time(as_object(part.get("time")).get("end"))


def _written_out(blocks: list[Block]) -> str:
    kept = (block for block in blocks if block.region != "thinking" and block.name not in _NOT_WRITTEN_OUT)
    return "\n".join(each.text[:_LONGEST_RECENT_RESULT] if each.region == "tool_result" else each.text for each in kept)


def _lacks_title_call(info: Json, *, has_remainder: bool) -> bool:
    """Version 2 adds the title's call to the totals.

    Its exports name no version, and may be of a session from version 1.
    """
    if info.get("parentID") or info.get("fork") or "(fork #" in as_text(info.get("title")):
        return False
    version = version_number(as_text(info.get("version")))
    return version < (2,) if version else not has_remainder


def _steps(message: StoredMessage) -> Iterator[tuple[list[Json], Json]]:
    """Return the parts of each model call, with the object that holds its tokens and cost.

    Old versions made several.
    """
    finishes = [part for part in message.parts if part.get("type") == "step-finish"]
    if len(finishes) < 2:
        has_tokens = logged_usage(as_object(message.info.get("tokens"))).input > 0
        yield message.parts, finishes[0] if finishes and not has_tokens else message.info
        return
    parts: list[Json] = []
    for part in message.parts:
        parts.append(part)
        if part.get("type") == "step-finish":
            yield parts, part
            parts = []


def _is_abort(error: Json) -> bool:
    return error.get("name") == ABORTED


def _settle(session: Session, stated: TokenUsage, stated_cost: float | None, requests: list[Request]) -> Request | None:
    """Bill what is stated beyond the requests. Returns the request that stands for it, where that takes a new one.

    From version 2, the stated totals include calls that leave no message.
    """
    rest = beyond_requests(stated, requests)
    rest_cost = (stated_cost or 0) - sum(request.logged_cost or 0 for request in requests)
    if rest.input and (unmetered := [request for request in requests if not request.usage]):
        share_usage(rest, unmetered, 0, context_sizes(requests), {})
        session.notices.append(Notice(code="shared_usage", count=len(unmetered)))
        for request in unmetered:
            request.is_share = True
            request.logged_cost = None if rest_cost > 0 else request.logged_cost
        return None
    known = len(session.requests)
    reconcile(session, stated, requests, requests[-1].model if requests else "")
    if len(session.requests) == known:
        return None
    remainder = session.requests[-1]
    remainder.provider = requests[-1].provider if requests else ""
    remainder.logged_cost = None if stated_cost is None else max(0, round(rest_cost, 12))
    if remainder.logged_cost:  # a smaller model usually writes the title, so only the cost is known
        remainder.model = ""
    return remainder
