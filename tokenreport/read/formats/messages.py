"""Read message lists and request bodies of any provider."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from tokenreport.read.bodies import by_shape
from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.call_log import CallLog, with_loaded_tools
from tokenreport.read.charges import note_charges
from tokenreport.read.conversations import next_agent
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.read.stated import reconcile
from tokenreport.read.thread import Thread, at_line
from tokenreport.read.unread_logs import other_agent
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import Request, Session, TokenUsage
from tokenreport.support.json_values import Json, as_object, as_objects, as_text, as_time

FORMAT = "message list"
_MESSAGE_HOLDERS = ("messages", "contents", "input", "data")

_Records = Iterable[tuple[int, Json]]


def recognises(record: Json) -> bool:
    """Recognise the logs of some other agents too, so that they are refused by name."""
    return _holds_messages(record) or bool(other_agent(record))


def read(source: Source) -> Iterator[Session]:
    unread = UnreadUsage(source.name)
    records = _with_messages(source.objects(), unread)
    head = list(islice(records, 2))
    if not head or any(by_shape.is_message(record) for _, record in head[:1]):
        session = _read_lists([*head, *records], unread)
    elif len(head) > 1:
        session = _read_bodies(chain(head, records), source.name)
    else:
        [(line, body)] = head
        session = Session(FORMAT)
        note_charges(session, read_conversation(session, _as_body(body), unread, line))
    unread.check(session)
    yield session


def _holds_messages(record: Json) -> bool:
    return by_shape.is_message(record) or by_shape.is_request(_as_body(record))


def _with_messages(records: _Records, unread: UnreadUsage) -> Iterator[tuple[int, Json]]:
    for line, record in records:
        if _holds_messages(record):
            yield line, record
        else:
            unread.look_around(record, line)


def _as_body(record: Json) -> Json:
    """The Responses API lists a conversation's items under `data`."""
    return {"messages": record["data"]} | record if as_objects(record.get("data")) else record


def _read_bodies(records: _Records, source_name: str) -> Session:
    log = CallLog(Session("request log"), source_name)
    for line, body in records:
        log.add_bodies(_as_body(body), _response_in(body), line)
    return log.close()


def _response_in(body: Json) -> Json | None:
    """A stored completion is request and response in one. Usage is the call's own unless the reply is a message."""
    if "choices" in body or "candidates" in body or body.get("object") == "response":
        return body
    ends_with_reply = any(message.get("role") == "assistant" for message in as_objects(body.get("messages"))[-1:])
    return {"usage": body["usage"]} if body.get("usage") and not ends_with_reply else None


def _read_lists(records: list[tuple[int, Json]], unread: UnreadUsage) -> Session:
    """Read one list, with a message a line or not; or several, with a list a line."""
    session, replies = Session(FORMAT), []
    lists = [list(group) for _, group in groupby(records, key=lambda record: record[0])]
    for group in [records] if len(lists) == len(records) else lists:
        body = {"messages": [message for _, message in group]}
        replies += read_conversation(session, body, unread, lines=[line for line, _ in group])
    note_charges(session, replies)
    return session


def read_conversation(
    session: Session, body: Json, unread: UnreadUsage, line: int = 0, lines: list[int] | None = None
) -> list[Reply]:
    """Add a stored conversation to the session. `line` is the body's, and `lines` are its messages' own."""
    prompt = by_shape.read_request(body)
    thread = Thread(session, next_agent(session))
    thread.header = prompt.header
    own_lines = lines[-len(prompt.messages) :] if lines else [0] * len(prompt.messages)
    replies = []
    for message, own_line in zip(prompt.messages, own_lines, strict=False):
        reply = _read_stored(message, own_line)
        reply.blocks = with_loaded_tools(reply.blocks, prompt.deferred)
        replies.append(reply)
        if not reply.usage:
            unread.look(message, own_line or line)
    if as_objects(body.get("choices")) and (stored_completion := by_shape.read_response(body)):
        replies.append(stored_completion)
    unread.note_writer(body)
    envelope = {key: value for key, value in body.items() if not _lists_messages(key, value)}

    first = len(session.requests)
    thread.add_conversation(replies, prompt.model)
    caching_off = by_shape.leaves_caching_off(body, prompt.model, map(by_shape.marks_cache, prompt.messages))
    for request in session.requests[first:]:
        request.caching_off, request.effort = caching_off, prompt.effort
    stated = None if "choices" in body else by_shape.read_usage(body.get("usage"))
    if stated and _apply_stated(session, stated, session.requests[first:]):
        del envelope["usage"]
    unread.look_around(envelope, line, prompt.messages)
    return replies


def _apply_stated(session: Session, stated: TokenUsage, requests: list[Request]) -> bool:
    """Usage beside several calls that log none may be the last one's or their sum, and then cannot be used."""
    if len(requests) == 1 and not requests[0].usage:
        requests[0].usage = stated
        return True
    logged = [request.usage.input for request in requests if request.usage]
    if requests and len(logged) == len(requests) and stated.input > max(logged):
        reconcile(session, stated, requests, requests[-1].model)
        return True
    return False


def _lists_messages(key: str, value: object) -> bool:
    return key in _MESSAGE_HOLDERS and isinstance(value, list)


def _read_stored(message: Json, line: int) -> Reply:
    """mini-swe-agent keeps the response beside the message; other code appends the response itself to its list."""
    extra = as_object(message.get("extra"))
    response = as_object(extra.get("response")) or (message if message.get("usage") else {})
    reply = (by_shape.read_response(response) if response else None) or Reply(model=as_text(message.get("model")))
    if "role" in message or not reply.blocks:
        reply.blocks = by_shape.read_message(message)
    reply.time = as_time(extra.get("timestamp")) or reply.time
    at_line(reply.blocks, line)
    return reply


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
