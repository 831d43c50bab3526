"""What each label cost in each cell of a rollup, for a history's scripts to sum over any selection."""

from collections import Counter, defaultdict
from operator import add, not_

from msgspec import Struct

from tokenreport.history.label_table import LabelTable, Name, pack_name, unpack_name
from tokenreport.history.merged_entries import OTHER_LABELS
from tokenreport.report.sums import add_costs
from tokenreport.session.model import Region

_MOST_BYTES = 900_000
_BYTES_A_ROW = 24


class LabelCharges(Struct, kw_only=True):
    """By column, which takes a tenth of the room that entries do."""

    names: list[tuple[str, Region]]  # each is a label, with its region
    name: list[int]  # indexes into those
    cell: list[int]  # indexes into `requests`
    tokens: list[int]
    usd: list[float | None]


def label_charges(table: LabelTable) -> LabelCharges:
    """The costliest labels that fit, and then all the others as one. A label is never named for only a part of it."""
    names = {packed: unpack_name(packed) for packed in dict.fromkeys(table.names)}
    if sum(map(len, names)) + _BYTES_A_ROW * len(table.names) > _MOST_BYTES:
        table = _with_cheapest_merged(table, names)
        names = {packed: unpack_name(packed) for packed in dict.fromkeys(table.names)}
    numbers = {packed: number for number, packed in enumerate(names)}
    return LabelCharges(
        names=[(name.label, name.region) for name in names.values()],
        name=list(map(numbers.__getitem__, table.names)),
        cell=table.cells,
        tokens=list(map(add, table.input_tokens, table.output_tokens)),
        usd=table.costs,
    )


def _with_cheapest_merged(table: LabelTable, names: dict[bytes, Name]) -> LabelTable:
    named = _costliest_that_fit(table, names)
    is_named = [names[packed].label in named for packed in table.names]
    kept, rest = table.only(is_named), table.only(map(not_, is_named))
    places: defaultdict[tuple[int, Region], list[int]] = defaultdict(list)
    for row, (cell, packed) in enumerate(zip(rest.cells, rest.names, strict=True)):
        places[cell, names[packed].region].append(row)
    for (cell, region), rows in places.items():
        kept.names.append(pack_name(Name(region=region, source=OTHER_LABELS, label=OTHER_LABELS)))
        kept.cells.append(cell)
        kept.counts.append(sum([rest.counts[row] for row in rows]))
        kept.input_tokens.append(sum([rest.input_tokens[row] for row in rows]))
        kept.output_tokens.append(sum([rest.output_tokens[row] for row in rows]))
        kept.costs.append(add_costs([rest.costs[row] for row in rows]))
    return kept


def _costliest_that_fit(table: LabelTable, names: dict[bytes, Name]) -> set[str]:
    """Where nothing has a price, the largest."""
    sizes: Counter[str] = Counter()
    for packed, rows in Counter(table.names).items():
        sizes[names[packed].label] += len(packed) + _BYTES_A_ROW * rows
    weights: defaultdict[str, float] = defaultdict(float)
    for packed, weight in zip(table.names, table.costs if any(table.costs) else table.input_tokens, strict=True):
        weights[names[packed].label] += weight or 0
    named, room = set(), _MOST_BYTES
    for label in sorted(weights, key=weights.__getitem__, reverse=True):
        room -= sizes[label]
        if room < 0:
            break
        named.add(label)
    return named
