"""Read logs of `{request, response}` lines, which `capture` also writes."""

from collections.abc import Iterator

from tokenreport.read.bodies import by_shape
from tokenreport.read.bodies.token_counts import TokenCount, find_token_counts, names_tokens
from tokenreport.read.call_log import CallLog
from tokenreport.read.formats.exchanges import Exchange, add_exchange
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.session.model import CAPTURE_VERSION, Request, Session
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import Json, as_count, as_object, as_text, as_time, dump, parse

FORMAT = "request log"


def recognises(record: Json) -> bool:
    if "capture_version" in record or record.get("schemaType") == "ModelInvocationLog":
        return True
    if "request" not in record:
        return False
    exchange = read_exchange(record, line=0)
    return by_shape.is_request(exchange.request) or any(map(names_tokens, _counts_in_response(exchange)))


def _is_model_call(exchange: Exchange) -> bool:
    return by_shape.is_request(exchange.request) or bool(exchange.media_call) or any(_counts_in_response(exchange))


def _counts_in_response(exchange: Exchange) -> Iterator[TokenCount]:
    return find_token_counts(by_shape.whole_body(exchange.response))


def read(source: Source) -> Iterator[Session]:
    log = CallLog(Session(FORMAT), source.name)
    for line, record in source.objects():
        if as_count(record.get("capture_version")) > CAPTURE_VERSION:
            raise InputError(f"{source.name}: a newer tokenreport captured this trace. Upgrade to read it.")
        if record.get("schemaType") == "ModelInvocationLog":
            record = _from_invocation_log(record)
        if "request" not in record and "response" not in record:
            log.unread.look_around(record, line)
        elif call := _add_call(log, record, line):
            if site := as_object(record.get("call_site")):
                call.call_site = (as_text(site.get("file")), as_count(site.get("line")))
            log.session.root = log.session.root or as_text(record.get("cwd"))
    yield log.close()


def _add_call(log: CallLog, record: Json, line: int) -> Request | None:
    exchange = read_exchange(record, line)
    beside = {key: value for key, value in record.items() if key not in ("request", "response")}
    if by_shape.read_usage(record.get("usage")):
        body = by_shape.whole_body(exchange.response) or {"content": as_text(exchange.response)}
        exchange.response = body | {"usage": body.get("usage") or beside.pop("usage")}
    call = add_exchange(log, exchange) if "capture_version" in record or _is_model_call(exchange) else None
    if call is None and exchange.status < 400:
        log.unread.look_around(beside, line)
    elif call and not call.usage:
        log.unread.look(beside, line)
    return call


def read_exchange(record: Json, line: int) -> Exchange:
    """Each side is the body itself, or a proxy's `{url, headers, body}`."""
    request, response = as_object(parse(record.get("request"))), record.get("response")
    envelope = as_object(response)
    return Exchange(
        request=as_object(parse(request.get("body", request))),
        response=envelope.get("body") or envelope.get("body_raw") or response,
        url=as_text(request.get("url") or record.get("url")),
        method=as_text(request.get("method") or record.get("method")),
        status=as_count(record.get("status") or envelope.get("status_code") or envelope.get("status")),
        error=dump(record.get("error") or None),
        model=as_text(request.get("modelId") or record.get("modelId") or record.get("model")),
        time=as_time(record.get("timestamp") or request.get("timestamp")),
        ended=as_time(record.get("ended") or envelope.get("timestamp")),
        line=line,
    )


def _from_invocation_log(record: Json) -> Json:
    """Bedrock's own log keeps large bodies elsewhere, and then has only their counts."""
    sent, received = as_object(record.get("input")), as_object(record.get("output"))
    usage = {
        "input_tokens": sent.get("inputTokenCount"),
        "cache_read_input_tokens": sent.get("cacheReadInputTokenCount"),
        "cache_creation_input_tokens": sent.get("cacheWriteInputTokenCount"),
        "output_tokens": received.get("outputTokenCount"),
    }
    return {
        "request": sent.get("inputBodyJson"),
        "response": received.get("outputBodyJson") or (None if record.get("errorCode") else {"usage": usage}),
        "error": record.get("errorCode"),
        "model": record.get("modelId"),
        "timestamp": record.get("timestamp"),
    }


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
