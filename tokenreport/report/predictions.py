"""Many of a profile's figures follow from its others. Each that does is packed as `true`, which takes almost no room.

assets/js/shared/packed.js makes the same predictions. Stored pages depend on these, so none of them may ever change.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from tokenreport.report.columns import Column, plain_values, values_of
from tokenreport.schema.rows import REGIONS, RatesRow

Table = dict[str, Column]

_WRITTEN_REGIONS = ("assistant_message", "thinking", "tool_call")
_MILLION, _PER_DOLLAR = 10**6, 10**12


class _WholeRates(Struct, gc=False):
    """These are whole trillionths of a dollar, in floats, so that a browser gets the very same figures."""

    fresh: float
    cache_write: float
    long_write: float
    cache_read: float
    output: float

    @classmethod
    def of(cls, rates: RatesRow) -> "_WholeRates":
        return cls(*((getattr(rates, name) * _MILLION + 0.5) // 1 for name in cls.__struct_fields__))


def leave_out_predicted(requests: Table, entries: Table, rates: list[RatesRow]) -> None:
    for values, predicted in list(_predictions(requests, entries, rates)):
        values[:] = [True if value == guess else value for value, guess in zip(values, predicted, strict=True)]


def fill_in_predicted(requests: Table, entries: Table, rates: list[RatesRow]) -> None:
    try:
        for values, predicted in _predictions(requests, entries, rates):
            values[:] = [guess if value is True else value for value, guess in zip(values, predicted, strict=True)]
    except (KeyError, TypeError) as error:
        raise ValueError("a column is missing, or of the wrong type") from error


def _predictions(requests: Table, entries: Table, rates: list[RatesRow]) -> Iterator[tuple[list[Any], list[Any]]]:
    """Yield columns with their predicted values. Each prediction may use the columns that came before it."""
    tokens, sends = (msgspec.convert(values_of(entries[name]), list[int]) for name in ("tokens", "times_sent"))
    regions = values_of(entries["region"])
    yield plain_values(entries["input_tokens"]), [size * count for size, count in zip(tokens, sends, strict=True)]
    written = [size if region in _WRITTEN_REGIONS else 0 for size, region in zip(tokens, regions, strict=True)]
    yield plain_values(entries["output_tokens"]), written
    sizes = dict(enumerate(tokens))
    for name in ("placed", "wrote"):
        yield plain_values(requests[name], 1), [sizes.get(entry, 0) for entry in plain_values(requests[name], 0)]

    yield plain_values(requests["context"]), _contexts(requests, regions)
    for name, pairs in (("added_tokens", "placed"), ("output_tokens", "wrote")):
        yield plain_values(requests[name]), [sum(own[1::2]) for own in values_of(requests[pairs])]
    inputs, writes = plain_values(requests["input_tokens"]), plain_values(requests["cache_write_tokens"])
    reads, outputs = values_of(requests["cache_read_tokens"]), values_of(requests["output_tokens"])
    yield inputs, list(map(sum, values_of(requests["context"])))
    long_writes = plain_values(requests["long_write_tokens"])
    yield long_writes, writes.copy()
    price_list = list(map(_WholeRates.of, rates))
    paid = [None if index is None else price_list[index] for index in values_of(requests["rates"])]
    usages = zip(paid, inputs, writes, long_writes, reads, outputs, strict=True)
    costs = [_costs(*usage) for usage in usages]
    itemised = [own for own, listed in zip(costs, values_of(requests["costs"]), strict=True) if listed]
    for bucket in range(4):
        yield plain_values(requests["costs"], bucket), [own[bucket] / _PER_DOLLAR for own in itemised]
    yield plain_values(requests["cost_usd"]), [sum(own) / _PER_DOLLAR for own in costs]

    blocks = zip(values_of(entries["request"]), tokens, sends, values_of(entries["output_tokens"]), strict=True)
    yield (
        plain_values(entries["cost_usd"]),
        [_cached_cost(paid[first], long_writes[first], size, count, output) for first, size, count, output in blocks],
    )


def _cached_cost(rates: _WholeRates | None, is_long: int, size: int, sends: int, output: int) -> float:
    """Price a block that is written to the cache once, and read from it ever after."""
    write, read = size * min(sends, 1), size * max(sends - 1, 0)
    return sum(_costs(rates, write + read, write, write if is_long else 0, read, output)) / _PER_DOLLAR


def _contexts(requests: Table, regions: list[str]) -> list[list[int]]:
    """Sum each request's placements by region."""
    places = dict(enumerate(map(REGIONS.index, regions)))
    stacks: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    sums: defaultdict[str, list[int]] = defaultdict(lambda: [0] * len(REGIONS))
    contexts = []
    for agent, keep, placed in zip(*(values_of(requests[name]) for name in ("agent", "keep", "placed")), strict=True):
        stack, context = stacks[agent], sums[agent]
        while len(stack) > keep:
            place, size = stack.pop()
            context[place] -= size
        for entry, size in zip(placed[::2], placed[1::2], strict=True):
            stack.append((place := places.get(entry, 0), size))
            context[place] += size
        contexts.append(context.copy())
    return contexts


def _costs(rates: _WholeRates | None, size: int, write: int, long: int, read: int, output: int) -> tuple[float, ...]:
    if rates is None:
        return 0, 0, 0, 0
    return (
        (size - write - read) * rates.fresh,
        (write - long) * rates.cache_write + long * rates.long_write,
        read * rates.cache_read,
        output * rates.output,
    )
