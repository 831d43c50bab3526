"""Find the spans in any of OpenTelemetry's JSON containers, with their attributes as plain values."""

import binascii
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from tokenreport.support.json_values import Json, as_list, as_object, as_objects, as_text, as_time
from tokenreport.support.patterns import regex

_CONTAINERS = ("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans")
_SPAN_LISTS = (*_CONTAINERS, "instrumentationLibrarySpans", "spans")
_BASE64_ID = regex(r"[A-Za-z0-9+/]{11}=|[A-Za-z0-9+/]{22}==")


class SpanEvent(Struct, kw_only=True):
    name: str
    attributes: Json


class Span(Struct, eq=False, kw_only=True):
    id: str  # with its trace's, as the parent's is
    parent: str
    name: str
    start: float | None
    end: float | None
    attributes: Json
    events: list[SpanEvent]
    failed: bool
    line: int


def find_spans(record: Json, line: int = 0) -> Iterator[Span]:
    for key in _SPAN_LISTS:
        for child in as_objects(record.get(key)):
            yield from find_spans(child, line)
    context = as_object(record.get("context"))
    own = _hex_id(first_of(record, "spanId", "span_id") or context.get("span_id"))
    if not own or "attributes" not in record:
        return
    trace = _hex_id(first_of(record, "traceId", "trace_id") or context.get("trace_id"))
    parent = _hex_id(first_of(record, "parentSpanId", "parent_span_id", "parent_id"))
    attributes, status = _mapping(record["attributes"]), as_object(record.get("status"))
    has_error = first_of(status, "code", "status_code") in (2, "STATUS_CODE_ERROR", "ERROR")
    yield Span(
        id=f"{trace}/{own}",
        parent=f"{trace}/{parent}",
        name=as_text(record.get("name")),
        start=as_time(first_of(record, "startTimeUnixNano", "start_time_unix_nano", "start_time")),
        end=as_time(first_of(record, "endTimeUnixNano", "end_time_unix_nano", "end_time")),
        attributes=attributes,
        events=[
            SpanEvent(name=as_text(event.get("name")), attributes=_mapping(event.get("attributes")))
            for event in as_objects(record.get("events"))
        ],
        failed=has_error or attributes.get("success") is False,
        line=line,
    )


def first_of(fields: Json, *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def _hex_id(value: object) -> str:
    """Exporters spell one id in several ways."""
    text = as_text(value)
    return binascii.a2b_base64(text).hex() if _BASE64_ID.fullmatch(text) else text.removeprefix("0x")


def _mapping(attributes: object) -> Json:
    pairs = as_objects(attributes)
    return {as_text(pair.get("key")): _plain(pair.get("value")) for pair in pairs} if pairs else as_object(attributes)


def _plain(typed: object) -> Any:
    for kind, value in as_object(typed).items():
        if kind == "arrayValue":
            return [_plain(item) for item in as_list(as_object(value).get("values"))]
        return _mapping(as_object(value).get("values")) if kind == "kvlistValue" else value
    return None


def indexed(attributes: Json, prefix: str) -> list[Json]:
    """Return the list that was flattened into `prefix.0.key`, `prefix.1.key` and so on."""
    items: dict[int, Json] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) + 1 :].partition(".")
            if index.isdecimal() and len(index) < 10:
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)]
