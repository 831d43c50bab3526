"""What each label cost in each cell of a rollup, for a history's scripts to sum over any selection."""

from collections import Counter, defaultdict
from itertools import chain, count

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.history.rollup.labels import Name, PackedLabels, unpack_labels, unpack_name
from tokenreport.history.rollup.merged_entries import OTHER_LABELS, heaviest_labels
from tokenreport.schema.files import file_of
from tokenreport.schema.sums import add_costs
from tokenreport.session.model import Region

_BYTES_A_ROW = 21


class CellCharges(Struct, array_like=True, gc=False):
    """A cell's charges are held by column, which takes a tenth of the room that entries do."""

    names: list[int]  # indexes into the page's names
    tokens: list[int]
    costs: list[float | None]


class LabelCharges(Struct, kw_only=True):
    names: list[tuple[str, Region]]  # each is a label, with its region
    cells: list[CellCharges]  # one for each of the rollup's `requests`
    others: str = OTHER_LABELS


def label_charges(packed: list[PackedLabels], most_bytes: int) -> LabelCharges:
    """The costliest labels that fit, and then all the others as one. No label or file is named for only a part."""
    numbers: defaultdict[bytes, int] = defaultdict(count().__next__)
    tables = map(unpack_labels, packed)
    cells = [CellCharges(list(map(numbers.__getitem__, each.names)), each.tokens, each.costs) for each in tables]
    names = list(map(unpack_name, numbers))
    if sum(map(len, numbers)) + _BYTES_A_ROW * sum(len(cell.names) for cell in cells) > most_bytes:
        named = _costliest_that_fit(names, cells, most_bytes)
        names = [name if _subject(name) in named else replace(name, label=OTHER_LABELS) for name in names]
        return _with_each_name_once([(name.label, name.region) for name in names], cells)
    return LabelCharges(names=[(name.label, name.region) for name in names], cells=cells)


def _subject(name: Name) -> str:
    return file_of(name.label) or name.label


def _costliest_that_fit(names: list[Name], cells: list[CellCharges], room: int) -> set[str]:
    """Choose the costliest labels that fit, or the largest where nothing has a price."""
    subjects = list(map(_subject, names))
    sizes: Counter[str] = Counter()
    for number, rows in Counter(chain.from_iterable(cell.names for cell in cells)).items():
        name = names[number]
        sizes[subjects[number]] += len(name.label) + len(name.region) + _BYTES_A_ROW * rows
    is_priced = any(any(cell.costs) for cell in cells)
    weights: defaultdict[str, float] = defaultdict(float)
    for cell in cells:
        for number, weight in zip(cell.names, cell.costs if is_priced else cell.tokens, strict=True):
            weights[subjects[number]] += weight or 0
    return heaviest_labels(weights, sizes, room)


def _with_each_name_once(names: list[tuple[str, Region]], cells: list[CellCharges]) -> LabelCharges:
    numbers: defaultdict[tuple[str, Region], int] = defaultdict(count().__next__)
    new = [numbers[name] for name in names]
    merged = []
    for cell in cells:
        tokens: defaultdict[int, int] = defaultdict(int)
        costs: defaultdict[int, list[float | None]] = defaultdict(list)
        for old, size, cost in zip(cell.names, cell.tokens, cell.costs, strict=True):
            tokens[new[old]] += size
            costs[new[old]].append(cost)
        sums = [own[0] if len(own) == 1 else add_costs(own) for own in costs.values()]
        merged.append(CellCharges(list(tokens), list(tokens.values()), sums))
    return LabelCharges(names=list(numbers), cells=merged)
