"""Read the tasks of Cline's, Roo Code's and Kilo Code's extensions.

One file holds the usage, and another the messages.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tokenreport.read import disk
from tokenreport.read.bodies.blocks import Reply, usage_with_cache_inside
from tokenreport.read.companions import first_record, read_instead
from tokenreport.read.harnesses.cline import HARNESS, KILO_CODE, ROO_CODE, TASK
from tokenreport.read.harnesses.cline.records import EVENTS, is_event
from tokenreport.read.harnesses.cline.storage import CLINE_EXTENSION, KILO_EXTENSION, ROO_EXTENSION
from tokenreport.read.harnesses.cline.task_content import EDITOR_STATE, between, blocks_of
from tokenreport.read.harnesses.cline.task_events import (
    Cuts,
    TaskCall,
    calls_in,
    latest_states,
    places_of_replies,
    shown_messages,
)
from tokenreport.read.harnesses.common.calls import COMPACTION, INTERRUPTED_CALL, StatedCost, Unbilled, side_call
from tokenreport.read.lost_counts import completed
from tokenreport.read.source import Source, open_source
from tokenreport.read.thread import Thread
from tokenreport.session.harness import Harness
from tokenreport.session.model import Block, Request, Session, TokenUsage
from tokenreport.session.notice import Notice
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import Json, as_count, as_id, as_number, as_object, as_objects, as_text, as_time
from tokenreport.support.patterns import regex

_SENT_MESSAGES, _METADATA = "api_conversation_history.json", "task_metadata.json"
_BY_EXTENSION = {CLINE_EXTENSION: HARNESS, ROO_EXTENSION: ROO_CODE, KILO_EXTENSION: KILO_CODE}
_WORKING_FOLDER = regex(r"^# Current Work(?:ing|space) Directory \((.{1,1000})\) Files", re.MULTILINE)
# Cline counts the cache apart from the input, except where it passes on these providers' own figure.
_CACHE_INSIDE_INPUT = ("openai", "litellm")


def read(source: Source) -> Iterator[Session]:
    if events := [record for _, record in source.objects() if is_event(record)]:
        session = _EditorTask(latest_states(events), source.path).read()
        if source.damaged_lines:  # the usage is a string inside each event, where no check of the source finds it
            session.notices.append(Notice(code="damaged_records", count=len(source.damaged_lines), leaves_gap=True))
        yield session
        return
    path = source.path and source.path.with_name(EVENTS)
    if not path or path == source.path or disk.size_of(path) is None:
        raise InputError(
            f"{source.name}: this task of Cline, Roo Code or Kilo Code has its usage in {EVENTS}, which is not beside "
            "it. Give the task's folder."
        )
    yield from read_instead(path, read)


class _EditorTask:
    def __init__(self, events: list[Json], path: Path | None) -> None:
        self._events, self._calls, self._path = events, calls_in(events), path
        self._session = Session(TASK, harness=_writer(self._calls, path), logs_prefix=False)
        is_in_place = path is not None and path.parent.parent.name == "tasks"
        self._session.id = path.parent.name if path and is_in_place else as_id(events[0].get("ts"))
        metadata = first_record(path.with_name(_METADATA)) if path else {}
        self._models = as_objects(metadata.get("model_usage"))  # Cline notes each change of model there
        self._model_times = [as_time(each.get("ts")) or 0 for each in self._models]
        self._model = ""  # the others name it in each message
        self._unbilled, self._cost = Unbilled(), StatedCost()

    def read(self) -> Session:
        calls = [call for call in self._calls if not call.is_sum]
        if messages := self._sent_messages():
            self._add_requests(calls, messages, places_of_replies(calls, messages))
        else:
            places = {call: 2 * number + 1 for number, call in enumerate(calls)}
            self._add_requests(calls, shown_messages(self._events[0], calls), places)
        for call in self._calls:
            if call.is_sum and (reply := self._reply(call, [])).usage:
                kind = "subagent" if call.event["say"] == "subagent_usage" else ""
                self._note_billing(side_call(self._session, kind, reply), call).summed = True
        self._unbilled.unlogged[COMPACTION] = sum("contextCondense" in event for event in self._events)
        self._session.notices += self._unbilled.notices()
        self._session.stated_costs = self._cost.by_model()
        return self._session

    def _sent_messages(self) -> list[Json]:
        """The list is empty where the messages' file is missing or damaged, which costs detail and no usage."""
        if self._path is None or not self._path.name.startswith(EVENTS):
            return []
        path = self._path.with_name(_SENT_MESSAGES)
        if disk.size_of(path) is not None:
            self._session.files.append(path)
            with suppress(InputError), open_source(path) as source:
                messages = [record for _, record in source.objects()]
                return [] if source.damaged_lines else messages
        return []

    def _add_requests(self, calls: list[TaskCall], messages: list[Json], places: dict[TaskCall, int]) -> None:
        thread, cuts, blocks = Thread(self._session), Cuts(self._events, messages), blocks_of(messages)
        done, is_cut = 0, False
        for call in calls:
            is_answered = places.get(call, -1) >= done
            end = places[call] if is_answered else done + _is_from_user(messages[done : done + 1])
            answered_at = as_time(messages[end].get("ts")) if is_answered else None
            if cuts.advance(call, answered_at or call.time):
                thread.history, is_cut = [block for place in cuts.sent(0, done) for block in blocks[place]], True
            added = [block for place in cuts.sent(done, end) for block in blocks[place]]
            self._note_editor_state(added)
            thread.history += added
            done = end + is_answered
            reply = self._reply(call, blocks[end] if is_answered else [])
            reply.began, reply.ended = reply.time, answered_at
            if reply.usage or (reply.blocks and not call.logged.get("cancelReason")):
                self._note_billing(thread.answer(reply), call).compacted, is_cut = is_cut, False
            else:
                thread.history += reply.blocks
                self._note_unbilled(call)

    def _note_editor_state(self, blocks: list[Block]) -> None:
        for text in (block.text for block in blocks if block.name == EDITOR_STATE):
            self._model = between(text, "<model>", "</model>") or self._model
            if not self._session.root and (found := _WORKING_FOLDER.search(text)):
                self._session.root = found[1]

    def _note_unbilled(self, call: TaskCall) -> None:
        reason = call.logged.get("cancelReason")
        if reason == "user_cancelled":
            self._unbilled.unlogged[INTERRUPTED_CALL] += 1
        elif reason or any(event.get("ask") == "api_req_failed" for event in call.shown):
            self._unbilled.failed_lines.append(0)

    def _model_and_provider(self, call: TaskCall) -> tuple[str, str]:
        own = as_object(call.event.get("modelInfo"))
        noted = self._models[max(0, bisect_right(self._model_times, call.time) - 1)] if self._models else {}
        model = as_text(own.get("modelId") or noted.get("model_id")) or self._model
        return model, as_text(own.get("providerId") or noted.get("model_provider_id"))

    def _reply(self, call: TaskCall, blocks: list[Block]) -> Reply:
        model, provider = self._model_and_provider(call)
        keys = ("tokensIn", "cacheReads", "cacheWrites", "tokensOut")
        prompt, cached, written, output = (as_count(call.logged.get(key)) for key in keys)
        if self._session.harness is not HARNESS or provider in _CACHE_INSIDE_INPUT:
            usage = usage_with_cache_inside(prompt, cached, written, output)
        else:
            usage = TokenUsage(fresh=prompt, cache_read=cached, cache_write=written, output=output)
        whole = completed(usage, fresh=call.logged.get("tokensIn"), output=call.logged.get("tokensOut"))
        return Reply(blocks=blocks, usage=whole if usage.input else None, model=model, time=call.time or None)

    def _note_billing(self, request: Request, call: TaskCall) -> Request:
        _, request.provider = self._model_and_provider(call)
        request.logged_cost = as_number(call.logged.get("cost"))
        self._cost.add(request.logged_cost)
        return request


def _is_from_user(messages: list[Json]) -> bool:
    return any(message.get("role") == "user" for message in messages)


def _writer(calls: list[TaskCall], path: Path | None) -> Harness:
    """Return the extension whose folder holds the task, or else the one that writes such fields."""
    for folder in path.parts if path else ():
        if folder.lower() in _BY_EXTENSION:
            return _BY_EXTENSION[folder.lower()]
    keys = {key for call in calls for key in call.logged}
    if keys & {"usageMissing", "inferenceProvider"}:
        return KILO_CODE
    return ROO_CODE if "apiProtocol" in keys else HARNESS
