"""What each label cost in each cell of a rollup. These are most of a history's rows, so they are held by column."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import compress

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from tokenreport.report.schema.rows import Entry
from tokenreport.report.sums import add_costs
from tokenreport.session.model import Region


class Name(Struct, array_like=True, frozen=True, gc=False):
    region: Region
    source: str
    label: str


unpack_name = msgspec.msgpack.Decoder(Name).decode


class _Sum(Struct, gc=False):
    count: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    costs: list[float | None] = []


class LabelTable(Struct):
    names: list[bytes] = []  # each is a packed `Name`, so that only the distinct ones need be unpacked
    cells: list[int] = []  # indexes into the rollup's `requests`
    counts: list[int] = []
    input_tokens: list[int] = []
    output_tokens: list[int] = []
    costs: list[float | None] = []

    @classmethod
    def of(cls, entries: list[Entry]) -> "LabelTable":
        return cls(
            names=[pack_name(Name(region=each.region, source=each.source, label=each.label)) for each in entries],
            cells=[each.request for each in entries],
            counts=[each.count for each in entries],
            input_tokens=[each.input_tokens for each in entries],
            output_tokens=[each.output_tokens for each in entries],
            costs=[each.cost_usd for each in entries],
        )

    def add(self, other: "LabelTable", cells: Sequence[int]) -> None:
        """`cells[old]` is the place here of each of the other's cells."""
        self.names += other.names
        self.cells += map(cells.__getitem__, other.cells)
        self.counts += other.counts
        self.input_tokens += other.input_tokens
        self.output_tokens += other.output_tokens
        self.costs += other.costs

    def only(self, wanted: Iterable[bool]) -> "LabelTable":
        marks = list(wanted)
        return LabelTable(*(list(compress(column, marks)) for column in astuple(self)))

    def in_cells(self, cells: Container[int]) -> "LabelTable":
        return self.only(map(cells.__contains__, self.cells))

    def summed(self) -> list[Entry]:
        """One for each name, with its amounts alone: it has no size, and belongs to no request."""
        sums: defaultdict[bytes, _Sum] = defaultdict(_Sum)
        rows = zip(self.names, self.counts, self.input_tokens, self.output_tokens, self.costs, strict=True)
        for name, count, input_tokens, output_tokens, cost in rows:
            own = sums[name]
            own.count += count
            own.input_tokens += input_tokens
            own.output_tokens += output_tokens
            own.costs.append(cost)
        return [_entry(unpack_name(name), own) for name, own in sums.items()]


def pack_name(name: Name) -> bytes:
    return msgspec.msgpack.encode(name)


def _entry(name: Name, own: _Sum) -> Entry:
    return Entry(
        id=-1,
        region=name.region,
        label=name.label,
        source=name.source,
        tokens=0,
        basis="estimated",
        times_sent=0,
        input_tokens=own.input_tokens,
        output_tokens=own.output_tokens,
        cost_usd=add_costs(own.costs),
        request=-1,
        count=own.count,
    )
