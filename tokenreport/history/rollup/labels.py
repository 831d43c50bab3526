"""What each label cost in one cell of a rollup. These are most of a history's rows, so they are held by column."""

from collections.abc import Iterable
from typing import NewType

import msgspec
from msgspec import Struct

from tokenreport.schema.rows import Entry
from tokenreport.session.model import Region

PackedLabels = NewType("PackedLabels", bytes)  # a `LabelTable`; a summary opens only those of its last days


class Name(Struct, array_like=True, gc=False):
    region: Region
    source: str
    label: str


unpack_name = msgspec.msgpack.Decoder(Name).decode


class LabelTable(Struct, array_like=True, gc=False):
    names: list[bytes]  # each is a packed `Name`, so that only the distinct ones need be unpacked
    counts: list[int]
    tokens: list[int]  # input and output
    costs: list[float | None]
    unpriced: list[int]  # the tokens that each cost leaves out


unpack_labels = msgspec.msgpack.Decoder(LabelTable).decode


def pack_labels(entries: list[Entry]) -> PackedLabels:
    table = LabelTable(
        names=[msgspec.msgpack.encode(Name(each.region, each.source, each.label)) for each in entries],
        counts=[each.count for each in entries],
        tokens=[each.input_tokens + each.output_tokens for each in entries],
        costs=[each.cost_usd for each in entries],
        unpriced=[each.unpriced_tokens for each in entries],
    )
    return PackedLabels(msgspec.msgpack.encode(table))


def summed(tables: Iterable[PackedLabels]) -> list[Entry]:
    """Sum the tables into an entry for each name. It has no size or request, and all its tokens count as input."""
    entries: dict[bytes, Entry] = {}
    for table in map(unpack_labels, tables):
        rows = zip(table.names, table.counts, table.tokens, table.costs, table.unpriced, strict=True)
        for name, count, tokens, cost, unpriced in rows:
            entry = entries.get(name)
            if entry is None:
                entry = entries[name] = _blank_entry(name)
            entry.count += count
            entry.input_tokens += tokens
            entry.unpriced_tokens += unpriced
            if cost is not None:
                entry.cost_usd = cost + (entry.cost_usd or 0)
    return list(entries.values())


def _blank_entry(packed_name: bytes) -> Entry:
    name = unpack_name(packed_name)
    return Entry(
        id=-1,
        region=name.region,
        label=name.label,
        source=name.source,
        tokens=0,
        basis="estimated",
        times_sent=0,
        input_tokens=0,
        output_tokens=0,
        cost_usd=None,
        request=-1,
        count=0,
    )
