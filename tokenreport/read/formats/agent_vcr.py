"""Read agent-vcr tapes. Each request holds its whole context, so the tape's tool events would count twice."""

from collections.abc import Iterator

from tokenreport.read.call_log import CallLog
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.session.model import Session
from tokenreport.session.notice import Notice
from tokenreport.support.json_values import Json, as_object, dump, parse

FORMAT = "agent-vcr tape"


def recognises(record: Json) -> bool:
    return record.get("kind") == "model_request"


def read(source: Source) -> Iterator[Session]:
    log = CallLog(Session(FORMAT), source.name)
    waiting: dict[str, tuple[Json, int]] = {}
    destroyed = 0
    for line, record in source.objects():
        number = dump(record.get("seq"))
        if recognises(record):
            if number in waiting:
                body, request_line = waiting.pop(number)
                log.add_bodies(body, None, request_line)
            waiting[number] = (as_object(parse(record.get("body"))), line)
        elif record.get("kind") == "model_response" and number in waiting:
            body, request_line = waiting.pop(number)
            call = log.add_bodies(body, record.get("body"), request_line)
            if call and not call.usage and record.get("content_encoding"):
                destroyed += 1
            elif call and not call.usage:
                log.unread.look({"usage": record.get("usage")}, line)
    for body, line in waiting.values():
        log.add_bodies(body, None, line)
    if destroyed:
        log.session.notices.append(Notice(code="unreadable_responses", count=destroyed))
    yield log.close()


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
