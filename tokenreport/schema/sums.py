"""Add up report rows. A cost is null where nothing was priced, and never a made-up zero."""

from collections.abc import Callable, Iterable
from functools import cache
from math import fsum
from operator import attrgetter
from typing import Any, TypeVar

from msgspec import Struct
from msgspec.structs import replace

Row = TypeVar("Row", bound=Struct)
_Adder = Callable[[Iterable[Any]], Any]

_PLACES = 12


def rounded(cost: float | None) -> float | None:
    """Rounding is slow, so a table of which only the top is kept leaves it to the end."""
    return None if cost is None else round(cost, _PLACES)


def add_costs(costs: Iterable[float | None]) -> float | None:
    priced = [cost for cost in costs if cost is not None]
    return round(fsum(priced), _PLACES) if priced else None


def add_seconds(times: Iterable[float | None]) -> float | None:
    known = [seconds for seconds in times if seconds is not None]
    return round(fsum(known), 1) if known else None


def add_rows(rows: list[Row], fields: Iterable[str], **others: Any) -> Row:
    """The first row, with these fields summed over all the rows. What a cost leaves out is summed with it."""
    sums = {field: add(map(read, rows)) for field, read, add in _ways_to_add(type(rows[0]), tuple(fields))}
    return replace(rows[0], **sums, **others)


@cache
def _ways_to_add(kind: type[Struct], fields: tuple[str, ...]) -> list[tuple[str, "attrgetter[Any]", _Adder]]:
    if "unpriced_tokens" in kind.__struct_fields__ and "unpriced_tokens" not in fields:
        fields = (*fields, "unpriced_tokens")
    return [(field, attrgetter(field), _adder_of(field)) for field in fields]


def _adder_of(field: str) -> _Adder:
    if field.endswith("_usd"):
        return add_costs
    return add_seconds if field.endswith("_seconds") else sum
