"""Read HTTP archives, from a browser or a proxy. Model calls lie among unrelated entries."""

import binascii
import io
import zlib
from collections import Counter
from collections.abc import Iterator

from tokenreport.read.bodies import bedrock, by_shape
from tokenreport.read.bodies.token_counts import find_token_counts
from tokenreport.read.call_log import CallLog
from tokenreport.read.formats.exchanges import Exchange, add_exchange
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.read.source.stream import EXPANSION_CHECKED_FROM, ByteStream
from tokenreport.session.model import Session
from tokenreport.session.notice import Notice
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import (
    Json,
    as_count,
    as_list,
    as_number,
    as_object,
    as_objects,
    as_text,
    as_time,
    parse,
)
from tokenreport.support.patterns import regex

FORMAT = "HTTP archive"
_MODEL_PATH = regex(
    r"/(completions|embeddings|responses(/[^/]+){0,2}|model/.+/(converse|invoke)[^/]*"
    r"|retrieveAndGenerate|agentAliases/.+/text)$|:(streamG|g)enerateContent$"
    r"|\.(anthropic|cohere)\.(ai|com)/v\d/(messages|complete|chat|generate|embed)$"
)

_LONGEST = EXPANSION_CHECKED_FROM
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
_TOKEN_COUNT = regex(rb'[tT]oken(?:s|Count)"\s*:\s*\d')
_TEXT_STARTS = (b"{", b"[{", b"[\n", b"data:", b"event:")
_ZLIB_OR_GZIP, _BARE_DEFLATE = 32 + zlib.MAX_WBITS, -zlib.MAX_WBITS


def recognises(record: Json) -> bool:
    return any("request" in entry for entry in _entries(record))


def read(source: Source) -> Iterator[Session]:
    log = CallLog(Session(FORMAT), source.name)
    entries = [entry for _, record in source.objects() for entry in _entries(record)]
    entries.sort(key=lambda entry: as_time(entry.get("startedDateTime")) or 0)
    lost: Counter[str] = Counter()  # responses, by the cause of their notice
    for exchange in filter(None, map(_read_entry, entries)):  # one parsed body in memory at a time
        was_billed = exchange.method == "POST" and 0 < exchange.status < 300 and exchange.is_billed_by_tokens
        if not was_billed or _is_understood(exchange.response):
            add_exchange(log, exchange)
        elif exchange.response != "":
            lost["undecoded"] += 1
        elif add_exchange(log, exchange):
            lost["not_saved"] += 1
        else:
            log.add_unlogged()
    for cause, count in lost.items():
        log.session.notices.append(Notice(code="unreadable_responses", cause=cause, count=count, leaves_gap=True))
    yield log.close()


def _entries(record: Json) -> list[Json]:
    return as_objects(as_object(record.get("log")).get("entries"))


def _read_entry(entry: Json) -> Exchange | None:
    request, response = as_object(entry.get("request")), as_object(entry.get("response"))
    exchange = Exchange(
        request=as_object(parse(_body_text(as_object(request.get("postData"))))),
        response=None,
        url=as_text(request.get("url")),
        method=as_text(request.get("method")),
        status=as_count(response.get("status")),
        error="no answer" if response.get("status") in (0, -1) else "",
        time=as_time(entry.get("startedDateTime")),
    )
    if not (by_shape.is_request(exchange.request) or exchange.media_call or _MODEL_PATH.search(exchange.path)):
        return None
    if exchange.time and (milliseconds := as_number(entry.get("time"))):
        exchange.ended = exchange.time + milliseconds / 1000
    exchange.response = _response_body(response)
    return exchange


def _response_body(response: Json) -> Json | str | None:
    """Return the body, or else its text. Of the headers, only the encoding and Bedrock's token counts are used."""
    headers = {as_text(each.get("name")).lower(): each.get("value") for each in as_objects(response.get("headers"))}
    text = _body_text(as_object(response.get("content")), as_text(headers.get("content-encoding")).lower())
    return bedrock.with_header_counts(by_shape.whole_body(text), headers) or text


def _is_understood(response: object) -> bool:
    """Token counts in an unknown form are left to the call log, which refuses them."""
    body = as_object(response)
    return bool(by_shape.read_response(body) or by_shape.has_failed(body) or next(find_token_counts(body), None))


def _body_text(content: Json, content_encoding: str = "") -> str | None:
    """Return a body's text, or None if it cannot be decoded.

    The header that names an encoding stays when a recorder has undone it.
    """
    text = as_text(content.get("text"))
    is_hex = content.get("_isBinary") is True  # Polly.js before version 6
    if not is_hex and content.get("encoding") != "base64":
        return text
    chunks = as_list(parse(text)) if text.startswith("[") else [text]  # Polly.js lists them as they arrived
    try:
        data = b"".join((binascii.a2b_hex if is_hex else binascii.a2b_base64)(as_text(chunk)) for chunk in chunks)
        return (_decompressed(data, content_encoding).decode(errors="replace") or None) if data else ""
    except (ValueError, zlib.error, InputError):
        return None


def _decompressed(data: bytes, encoding: str) -> bytes:
    if data.startswith(_ZSTD):
        return io.BufferedReader(ByteStream("body", io.BytesIO(data))).read(_LONGEST)
    if data.startswith(_GZIP) or (encoding == "deflate" and data.startswith(b"\x78")):
        return _inflated(data, _ZLIB_OR_GZIP)
    if data.lstrip().startswith(_TEXT_STARTS):
        return data
    if encoding == "deflate":
        return _inflated(data, _BARE_DEFLATE)
    return _from_brotli(data) if encoding == "br" else data


def _inflated(data: bytes, form: int) -> bytes:
    inflater = zlib.decompressobj(form)
    return _if_usable(inflater.decompress(data, _LONGEST), is_whole=inflater.eof)


def _if_usable(text: bytes, *, is_whole: bool) -> bytes:
    """A body that is cut short before its usage must not pass for one that has none."""
    if not (is_whole or _TOKEN_COUNT.search(text)):
        raise ValueError("the body is cut short")
    return text


def _from_brotli(data: bytes) -> bytes:
    import brotli  # few archives need it

    try:
        decompressor = brotli.Decompressor()
        text = bytes(decompressor.process(data, output_buffer_limit=_LONGEST))
        return _if_usable(text, is_whole=decompressor.is_finished())
    except brotli.error as error:
        raise ValueError(error) from error


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
