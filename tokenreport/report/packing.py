"""A Report as compressed JSON, which is how a history holds each profile: in memory, in the cache and in the page.

Much of a profile, and most of its markup, is the same in every session. So each is compressed against a *primer*: a
sample that the page holds once.
"""

from functools import cache
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from zlib_ng import zlib_ng

from tokenreport.report.columns import Column, columns_of, rows_of, values_of
from tokenreport.report.predictions import fill_in_predicted, leave_out_predicted
from tokenreport.schema.report import Report
from tokenreport.schema.rows import Entry, RequestRow
from tokenreport.schema.totals import Share
from tokenreport.support.resources import package_file

_LEVEL = 7
_MEMORY_LEVEL = 5  # This makes blocks short, so that each column has codes that suit it.
_ZLIB_OR_GZIP = 47  # zlib's name for it
_MOST_BYTES = 1 << 30  # a stored page is not trusted

Kind = Literal["profile", "markup"]


class _Packed(Struct, kw_only=True):
    report: Report  # without the next three
    breakdowns: dict[str, list[Share]] = {}  # These repeat the entries' labels, so they lie next to them.
    rebilling_entries: dict[str, Column]
    requests: dict[str, Column]
    has_predictions: bool = False


def pack(report: Report) -> bytes:
    return compressed(packed_json(report), "profile")


def packed_json(report: Report) -> bytes:
    entries = columns_of(report.rebilling_entries, Entry)
    entries.pop("id", None)  # it is the row's place
    packed = _Packed(
        report=replace(report, requests=[], rebilling_entries=[], breakdowns={}),
        breakdowns=report.breakdowns,
        requests=columns_of(report.requests, RequestRow),
        rebilling_entries=entries,
        has_predictions=bool(report.requests and entries),
    )
    if packed.has_predictions:
        leave_out_predicted(packed.requests, entries, report.rates)
    return msgspec.json.encode(packed)


def unpack(data: bytes, own_primer: bytes | None = None) -> Report:
    """A stored page has a primer of its own."""
    inflater = zlib_ng.decompressobj(_ZLIB_OR_GZIP, zdict=primer("profile") if own_primer is None else own_primer)
    packed = msgspec.json.decode(inflater.decompress(data, _MOST_BYTES), type=_Packed)
    if packed.has_predictions:
        fill_in_predicted(packed.requests, packed.rebilling_entries, packed.report.rates)
    ids = list(range(len(values_of(packed.rebilling_entries.get("region", [])))))
    requests, entries = rows_of(packed.requests, RequestRow), rows_of(packed.rebilling_entries | {"id": ids}, Entry)
    breakdowns = packed.report.breakdowns | packed.breakdowns
    return replace(packed.report, requests=requests, rebilling_entries=entries, breakdowns=breakdowns)


def compressed(data: bytes, kind: Kind) -> bytes:
    """A zlib stream, with the primer as its preset dictionary."""
    deflater = zlib_ng.compressobj(_LEVEL, memLevel=_MEMORY_LEVEL, zdict=primer(kind))
    return deflater.compress(data) + deflater.flush()


@cache
def primer(kind: Kind) -> bytes:
    return package_file("templates", f"primers/{kind}.txt").read_bytes()


def copy_of(report: Report) -> Report:
    return msgspec.json.decode(msgspec.json.encode(report), type=Report)
