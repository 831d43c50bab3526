"""A table by column, in the form that compresses best. assets/js/shared/packed.js reads the same forms."""

from functools import cache
from itertools import accumulate, chain, pairwise, starmap
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import FieldInfo, astuple, fields

from tokenreport.schema.totals import BUCKETS

Row = TypeVar("Row", bound=Struct)


class _Steps(Struct, tag="steps"):
    """Whole numbers, each less the last one before it that is not null."""

    steps: list[int | None]


class _Lists(Struct, tag="lists"):
    """Lists of numbers, end to end and then dealt out in turn, so that like items lie together."""

    lengths: list[Annotated[int, Meta(ge=0)]]
    hands: "list[Column]"


Column = list[Any] | _Steps | _Lists

# These change little from row to row.
_IN_STEPS = frozenset(
    "time line keep prompt largest_added deciding_call request call times_sent cache_read_tokens".split()
)
# For each item of a list's pattern, whether it does.
_PATTERNS = {
    "placed": (True, False),
    "wrote": (True, False),
    "costs": (False,) * len(BUCKETS),
}
_fields_of = cache(fields)


def columns_of(rows: list[Row], kind: type[Row]) -> dict[str, Column]:
    columns = zip(kind.__struct_fields__, zip(*map(astuple, rows), strict=True), strict=False)
    return {name: _coded(name, list(values)) for name, values in columns}


def rows_of(columns: dict[str, Column], kind: type[Row]) -> list[Row]:
    """Make rows of columns by their names, so that a page stays readable when a later release adds a field."""
    if not (count := max(map(_length, columns.values()), default=0)):
        return []
    in_order = [_checked(columns, field, count) for field in _fields_of(kind)]
    return list(starmap(kind, zip(*in_order, strict=True)))


def values_of(column: Column) -> list[Any]:
    if isinstance(column, _Steps):
        if None not in column.steps:
            return list(accumulate(column.steps))
        sums = accumulate([step or 0 for step in column.steps])
        return [None if step is None else value for step, value in zip(column.steps, sums, strict=True)]
    if isinstance(column, _Lists):
        items = list(chain.from_iterable(zip(*map(values_of, column.hands), strict=True)))
        return [items[start:end] for start, end in pairwise(accumulate(column.lengths, initial=0))]
    return column


def plain_values(column: Column, hand: int = 0) -> list[Any]:
    """Return a column's values, or one hand of its lists. Unless they are in steps, changing them changes it."""
    return values_of(column.hands[hand] if isinstance(column, _Lists) else column)


def _length(column: Column) -> int:
    if isinstance(column, _Lists):
        return len(column.lengths)
    return len(column.steps if isinstance(column, _Steps) else column)


def _checked(columns: dict[str, Column], field: FieldInfo, count: int) -> list[Any]:
    """Return a field's values if they have its type, and its default where it has no column."""
    if field.name in columns:
        return msgspec.convert(values_of(columns[field.name]), list[field.type])  # type: ignore[name-defined]
    if field.required:
        raise ValueError(f"the column `{field.name}` is missing")
    if callable(field.default_factory):
        return [field.default_factory() for _ in range(count)]
    return [field.default] * count


def _coded(name: str, values: list[Any]) -> Column:
    if pattern := _PATTERNS.get(name):
        items = list(chain.from_iterable(values))
        hands = [items[place :: len(pattern)] for place in range(len(pattern))]
        coded: list[Column] = [
            _steps(hand) if is_smooth else hand for hand, is_smooth in zip(hands, pattern, strict=True)
        ]
        return _Lists(lengths=list(map(len, values)), hands=coded)
    return _steps(values) if name in _IN_STEPS else values


def _steps(values: list[int | None]) -> _Steps:
    steps: list[int | None] = []
    last = 0
    for value in values:
        steps.append(None if value is None else value - last)
        last = last if value is None else value
    return _Steps(steps)
