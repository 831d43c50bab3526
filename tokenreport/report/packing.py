"""A Report as gzipped JSON, which is how a history holds each profile: in memory, in the cache and in the page.

Its two long tables are stored by column. Like values then lie together, and pack a quarter smaller.
"""

import zlib
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace
from zlib_ng import zlib_ng

from tokenreport.report.schema.report import Report
from tokenreport.report.schema.rows import Entry, RequestRow

_GZIP = 31  # zlib's name for it
_LEVEL = 7
_MOST_BYTES = 1 << 30  # a stored page is not trusted

Row = TypeVar("Row", bound=Struct)
Columns = dict[str, list[Any]]


class _Packed(Struct, kw_only=True):
    report: Report  # without those two tables
    requests: Columns
    rebilling_entries: Columns


_DECODER = msgspec.json.Decoder(Report)
_PACKED_DECODER = msgspec.json.Decoder(_Packed)


def pack(report: Report) -> bytes:
    entries = _columns(report.rebilling_entries, Entry)
    entries.pop("id", None)  # it is the row's place
    packed = _Packed(
        report=replace(report, requests=[], rebilling_entries=[]),
        requests=_columns(report.requests, RequestRow),
        rebilling_entries=entries,
    )
    return gzipped(msgspec.json.encode(packed))


def unpack(data: bytes) -> Report:
    packed = _PACKED_DECODER.decode(zlib.decompressobj(_GZIP).decompress(data, _MOST_BYTES))
    ids = list(range(len(packed.rebilling_entries.get("region", []))))
    requests, entries = _rows(packed.requests, RequestRow), _rows(packed.rebilling_entries | {"id": ids}, Entry)
    return replace(packed.report, requests=requests, rebilling_entries=entries)


def gzipped(data: bytes) -> bytes:
    return zlib_ng.compress(data, _LEVEL, _GZIP)


def copy_of(report: Report) -> Report:
    return _DECODER.decode(msgspec.json.encode(report))


def _columns(rows: list[Row], kind: type[Row]) -> Columns:
    return dict(zip(kind.__struct_fields__, map(list, zip(*map(astuple, rows), strict=True)), strict=False))


def _rows(columns: Columns, kind: type[Row]) -> list[Row]:
    """By name, so that a page stays readable when a later release adds a field."""
    rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
    return msgspec.convert(rows, list[kind])  # type: ignore[valid-type]
