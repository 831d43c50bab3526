"""Gather assistant records into model calls. A relay may give different calls one id, so evidence decides."""

from collections import defaultdict

from tokenreport.read.bodies import anthropic
from tokenreport.read.bodies.content import content_blocks
from tokenreport.read.harnesses.claude_code.nodes import Cursor, PrefixedPath, RecordNode, Response
from tokenreport.read.harnesses.claude_code.records import Message, Record
from tokenreport.read.lost_counts import completed
from tokenreport.read.thread import identity
from tokenreport.session.model import Iteration, Request
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text, as_time, dump

_SHORTEST_UNIQUE_ID = 12
# No tokenizer packs this many characters into a token, so an output count below it is a placeholder.
_MOST_CHARACTERS_PER_TOKEN = 12


class Responses:
    def __init__(self) -> None:
        self.all: list[Response] = []
        self.by_uuid: dict[str | None, Response] = {}
        self._latest: dict[str, Response] = {}
        self._latest_of_agent: dict[tuple[str, Cursor], Response] = {}
        self._by_size: dict[tuple[str, int], Response] = {}
        self._shared_ids: set[str] = set()

    def take(self, record: Record, message: Message, cursor: Cursor, parent: RecordNode, line: int) -> Response:
        """Return the response that this record is part of, with the record's usage noted."""
        usage = as_object(message.usage)
        response = cursor.writing
        # Most records only add a block to the one before them.
        if not (response and _repeats(response, record, message, usage) and parent.response is response):
            size = _input_tokens(usage)
            response = self._find(record, message, cursor, parent, size)
            response = response or self._start(record, message, cursor, parent, line)
            self._note_usage(response, usage, size)
        if record.uuid:
            self.by_uuid[record.uuid] = response
        if message.paused_responses:
            response.paused = as_objects(message.paused_responses)
        if message.diagnostics:
            response.request.miss_reason = anthropic.read_miss_reason(message.diagnostics)
        response.stopped |= bool(message.stop_reason)
        response.is_metered |= record.is_unmetered is not True
        return response

    def requests(self) -> list[Request]:
        """Return each call with its context and usage, once every record is in."""
        paths: defaultdict[Cursor, PrefixedPath] = defaultdict(PrefixedPath)
        requests = []
        for response in self.all:
            request = response.request
            if response.is_zeroed_copy:
                continue
            request.keep, request.added = paths[response.cursor].move_to(response.prefix, response.context)
            _give_usage(response)
            requests.append(request)
        return requests

    def _note_usage(self, response: Response, usage: Json, size: int) -> None:
        """The output count grows from record to record, and a gateway may log zeros until the last."""
        if response.usage:
            is_earlier = as_count(usage.get("output_tokens")) < as_count(response.usage.get("output_tokens"))
            if not usage or is_earlier or (response.input_tokens and not size):
                return
        response.usage, response.input_tokens = usage, size
        self._by_size[response.request.id, size] = response

    def _find(self, record: Record, message: Message, cursor: Cursor, parent: RecordNode, size: int) -> Response | None:
        message_id = message.id or ""
        if (same := self.by_uuid.get(record.uuid)) and same.request.id == message_id:
            return same
        if message_id not in self._latest:
            return None
        for response in (
            self._latest_of_agent.get((message_id, cursor)),
            self._by_size.get((message_id, size)),
            self._latest[message_id],
        ):
            if response and self._is_part_of(response, record, message, cursor, parent, size):
                return response
        self._shared_ids.add(message_id)
        return None

    def _is_part_of(
        self, response: Response, record: Record, message: Message, cursor: Cursor, parent: RecordNode, size: int
    ) -> bool:
        """Tell whether a record with this response's id is more of it, or a copy of some of it."""
        if record.request_id and response.request_id and record.request_id != response.request_id:
            return False
        is_adjacent = cursor.writing is response and parent.response is response
        if size and response.input_tokens and size != response.input_tokens:
            return is_adjacent and not response.stopped  # some gateways only estimate the input until the end
        message_id = response.request.id
        if is_adjacent or (len(message_id) >= _SHORTEST_UNIQUE_ID and message_id not in self._shared_ids):
            return True
        if size and parent is response.node:  # only its own results lie between
            return True
        blocks = content_blocks("assistant", message.content)
        is_repeat = all((identity(block), block.signature_length) in response.written for block in blocks)
        return is_repeat and bool(size) and as_time(record.timestamp) == response.request.time

    def _start(self, record: Record, message: Message, cursor: Cursor, parent: RecordNode, line: int) -> Response:
        request = Request(
            cursor.agent,
            keep=0,
            added=[],
            output=[],
            model=message.model or "",
            time=as_time(record.timestamp),
            id=message.id or "",
            line=line,
            compacted=cursor.compacted,
            cleared=tuple(cursor.cleared),
            branch=as_text(record.git_branch),
            effort=dump(record.effort),
        )
        forked_from = as_object(record.forked_from)
        response = Response(
            request=request,
            cursor=cursor,
            context=parent,
            prefix=cursor.prefixes.of_request(as_text(record.request_ref)),
            request_id=as_text(record.request_id),
            made_in=as_text(record.request_session_id or forked_from.get("sessionId") or record.session_id),
        )
        self.all.append(response)
        self._latest[request.id] = self._latest_of_agent[request.id, cursor] = response
        return response


def _repeats(response: Response, record: Record, message: Message, usage: Json) -> bool:
    """Tell whether everything that could tell two calls apart is the same."""
    has_same_ids = (message.id or "", record.request_id or "") == (response.request.id, response.request_id)
    return has_same_ids and usage == response.usage


def _input_tokens(usage: Json) -> int:
    cached = as_count(usage.get("cache_read_input_tokens")) + as_count(usage.get("cache_creation_input_tokens"))
    return as_count(usage.get("input_tokens")) + cached


def _give_usage(response: Response) -> None:
    request, usage = response.request, anthropic.read_usage(response.usage)
    characters = sum([len(block.text) or block.signature_length for block in request.output])
    request.output_final = response.stopped and usage.output * _MOST_CHARACTERS_PER_TOKEN >= characters
    # A lost output is recovered as a placeholder is, and the API gives null for a cache that was not used.
    request.usage = completed(usage, fresh=response.usage.get("input_tokens")) if usage.input else None
    request.billed = response.is_metered
    request.iterations = anthropic.read_iterations(response.usage)
    if response.paused:
        _add_paused_calls(response)


def _add_paused_calls(response: Response) -> None:
    request = response.request
    if paused := [each["usage"] for each in response.paused if _input_tokens(as_object(each.get("usage")))]:
        calls = [*paused, response.usage] if request.usage else paused
        request.iterations = tuple(iteration for logged in calls for iteration in _iterations(logged))
        request.usage = anthropic.read_usage(calls[-1])
        request.usage.searches = sum(anthropic.read_usage(logged).searches for logged in calls)
        request.output_final = True


def _iterations(logged: Json) -> tuple[Iteration, ...]:
    usage = anthropic.read_usage(logged)
    return anthropic.read_iterations(logged) or (Iteration(kind="message", model="", usage=usage),)
