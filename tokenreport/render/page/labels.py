"""What each label cost in each cell of a rollup, for a history's scripts to sum over any selection."""

from msgspec import Struct

from tokenreport.report.schema.rows import REGIONS, Entry
from tokenreport.report.sums import add_costs
from tokenreport.support.grouping import grouped

OTHER_LABELS = "Smaller blocks"

_MOST_BYTES = 800_000
_BYTES_A_LABEL, _BYTES_A_CHARGE = 50, 24
_REGION_NUMBERS = {region: number for number, region in enumerate(REGIONS)}


class LabelCharges(Struct, array_like=True, gc=False):
    """By column, which takes a tenth of the room that entries do."""

    label: str
    cells: list[int]  # indexes into `requests`
    regions: list[int]  # in the order in which `Region` lists them
    tokens: list[int]
    costs: list[float | None]


def label_charges(entries: list[Entry]) -> list[LabelCharges]:
    """The costliest labels that fit, and then all the others as one. A label is never named for only a part of it."""
    labels = [_columns(label, own) for label, own in grouped(entries, lambda entry: entry.label).items()]
    labels.sort(key=lambda each: (sum(filter(None, each.costs)), sum(each.tokens)), reverse=True)
    room = _MOST_BYTES
    for count, each in enumerate(labels):
        room -= len(each.label) + _BYTES_A_LABEL + _BYTES_A_CHARGE * len(each.cells)
        if room < 0:
            return [*labels[:count], _as_one(labels[count:])]
    return labels


def _columns(label: str, entries: list[Entry]) -> LabelCharges:
    return LabelCharges(
        label=label,
        cells=[entry.request for entry in entries],
        regions=[_REGION_NUMBERS[entry.region] for entry in entries],
        tokens=[entry.input_tokens + entry.output_tokens for entry in entries],
        costs=[entry.cost_usd for entry in entries],
    )


def _as_one(labels: list[LabelCharges]) -> LabelCharges:
    tokens: dict[tuple[int, int], int] = {}
    costs: dict[tuple[int, int], list[float | None]] = {}
    for each in labels:
        for place, size, cost in zip(zip(each.cells, each.regions, strict=True), each.tokens, each.costs, strict=True):
            tokens[place] = tokens.get(place, 0) + size
            costs.setdefault(place, []).append(cost)
    return LabelCharges(
        label=OTHER_LABELS,
        cells=[cell for cell, _ in tokens],
        regions=[region for _, region in tokens],
        tokens=list(tokens.values()),
        costs=list(map(add_costs, costs.values())),
    )
