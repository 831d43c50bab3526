"""HTTP archives, from a browser or a proxy. Model calls lie among unrelated entries."""

import binascii
import re
from collections.abc import Iterator

from tokenreport.read.bodies import by_shape
from tokenreport.read.call_log import CallLog
from tokenreport.read.formats.exchanges import Exchange, add_exchange
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.session.model import Session
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text, as_time, parse

FORMAT = "HTTP archive"
_MODEL_PATH = re.compile(r"/(completions|embeddings|responses(/[^/]+){0,2}|model/.+/(converse|invoke)[^/]*)$")


def recognises(record: Json) -> bool:
    return any("request" in entry for entry in _entries(record))


def read(source: Source) -> Iterator[Session]:
    log = CallLog(Session(FORMAT), source.name)
    entries = [entry for _, record in source.objects() for entry in _entries(record)]
    entries.sort(key=lambda entry: as_time(entry.get("startedDateTime")) or 0)
    for exchange in filter(None, map(_read_entry, entries)):  # one parsed body in memory at a time
        is_sent_without_body = exchange.method == "POST" and not (exchange.request or exchange.response)
        if is_sent_without_body and 0 < exchange.status < 400:
            log.add_unlogged()
        else:
            add_exchange(log, exchange)
    yield log.close()


def _entries(record: Json) -> list[Json]:
    return as_objects(as_object(record.get("log")).get("entries"))


def _read_entry(entry: Json) -> Exchange | None:
    request, response = as_object(entry.get("request")), as_object(entry.get("response"))
    exchange = Exchange(
        request=as_object(parse(_text(request.get("postData")))),
        response=None,
        url=as_text(request.get("url")),
        method=as_text(request.get("method")),
        status=as_count(response.get("status")),
        error="no answer" if response.get("status") in (0, -1) else "",
        time=as_time(entry.get("startedDateTime")),
    )
    if not (by_shape.is_request(exchange.request) or exchange.media_call or _MODEL_PATH.search(exchange.path)):
        return None
    exchange.response = _text(response.get("content"))
    return exchange


def _text(content: object) -> str:
    text = as_text(as_object(content).get("text"))
    if as_object(content).get("encoding") != "base64":
        return text
    try:
        return binascii.a2b_base64(text).decode(errors="replace")
    except ValueError:
        return ""


READER = Reader(format=FORMAT, recognises=recognises, read=read)
