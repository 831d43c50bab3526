"""What each label cost in one cell of a rollup. These are most of a history's rows, so they are held by column."""

from collections import defaultdict
from collections.abc import Iterable

import msgspec
from msgspec import Struct

from tokenreport.report.schema.rows import Entry
from tokenreport.report.sums import add_costs
from tokenreport.session.model import Region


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

    @classmethod
    def of(cls, entries: list[Entry]) -> "LabelTable":
        return cls(
            names=[msgspec.msgpack.encode(Name(each.region, each.source, each.label)) for each in entries],
            counts=[each.count for each in entries],
            tokens=[each.input_tokens + each.output_tokens for each in entries],
            costs=[each.cost_usd for each in entries],
        )


def share_names(tables: Iterable[LabelTable]) -> None:
    """Make equal names one object, so that adding the tables up is quicker."""
    names: dict[bytes, bytes] = {}
    for table in tables:
        table.names = list(map(names.setdefault, table.names, table.names))


class _Sum(Struct, gc=False):
    count: int = 0
    tokens: int = 0
    costs: list[float | None] = []


def summed(tables: Iterable[LabelTable]) -> list[Entry]:
    """One for each name, with its amounts alone: it has no size or request, and all its tokens count as input."""
    sums: defaultdict[bytes, _Sum] = defaultdict(_Sum)
    for table in tables:
        for name, count, tokens, cost in zip(table.names, table.counts, table.tokens, table.costs, strict=True):
            own = sums[name]
            own.count += count
            own.tokens += tokens
            own.costs.append(cost)
    return [_entry(unpack_name(name), own) for name, own in sums.items()]


def _entry(name: Name, own: _Sum) -> Entry:
    return Entry(
        id=-1,
        region=name.region,
        label=name.label,
        source=name.source,
        tokens=0,
        basis="estimated",
        times_sent=0,
        input_tokens=own.tokens,
        output_tokens=0,
        cost_usd=add_costs(own.costs),
        request=-1,
        count=own.count,
    )
