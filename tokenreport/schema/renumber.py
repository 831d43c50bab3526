"""Rows refer to each other by index. When rows are joined, cut or merged, every reference moves with them.

Each function works in place. `new[old]` is a row's new index, or None if the row is gone.
"""

from collections.abc import Sequence
from typing import TypeVar

from tokenreport.schema.findings import Finding
from tokenreport.schema.report import Report
from tokenreport.schema.setup import SetupRow

Numbers = Sequence[int | None]
Item = TypeVar("Item")


def renumber_entries(report: Report, new: Numbers) -> None:
    for request in report.requests:
        if request.placed or request.wrote:
            request.placed[::2] = _kept(request.placed[::2], new)
            request.wrote[::2] = _kept(request.wrote[::2], new)
        request.fee_entry, request.largest_added = moved(request.fee_entry, new), moved(request.largest_added, new)
        request.deciding_call = moved(request.deciding_call, new)
    for entry in report.rebilling_entries:
        entry.id, entry.call = new[entry.id] or 0, moved(entry.call, new)
    for agent in report.agents:
        agent.spawned_by = moved(agent.spawned_by, new)
        agent.inherited_blocks = _kept(agent.inherited_blocks, new)
    for finding in report.findings:
        _renumber_blocks(finding, new)
        for case in finding.cases:
            case.entry = moved(case.entry, new)
    for row in report.setup:
        _renumber_blocks(row, new)


def renumber_requests(report: Report, new: Numbers) -> None:
    """Entries and prompts must not point at a request that is gone."""
    for entry in report.rebilling_entries:
        entry.request = new[entry.request] or 0
    for prompt in report.prompts:
        prompt.request = new[prompt.request] or 0
        for part in prompt.parts:
            part.request = new[part.request] or 0
    for what_if in report.what_ifs:
        what_if.request = moved(what_if.request, new)
    for row in report.setup:
        row.used_at = _kept(row.used_at, new)
    for finding in report.findings:
        finding.charges = [charge for charge in finding.charges if new[charge.request] is not None]
        finding.cases = [case for case in finding.cases if new[case.request] is not None]
        for charge in finding.charges:
            charge.request = new[charge.request] or 0
        for case in finding.cases:
            case.request = new[case.request] or 0
        set_places(finding, _kept(finding.requests, new), _beside_kept(finding.lines, finding.requests, new))


def renumber_sessions(report: Report, new: Numbers) -> None:
    for request in report.requests:
        request.session = new[request.session] or 0
    for agent in report.agents:
        agent.session = new[agent.session] or 0
    for prompt in report.prompts:
        prompt.session = new[prompt.session] or 0
    for warning in report.warnings:
        warning.sessions = _kept(warning.sessions, new)


def renumber_rates(report: Report, new: Numbers) -> None:
    for request in report.requests:
        request.rates = moved(request.rates, new)


def shift(report: Report, *, entries: int, requests: int) -> None:
    """Make room for this many rows in front. No row goes, so this takes a fraction of the time of renumbering."""
    for request in report.requests:
        if request.placed or request.wrote:
            request.placed[::2] = _plus(request.placed[::2], entries)
            request.wrote[::2] = _plus(request.wrote[::2], entries)
        if request.fee_entry is not None:
            request.fee_entry += entries
        if request.largest_added is not None:
            request.largest_added += entries
        if request.deciding_call is not None:
            request.deciding_call += entries
    for entry in report.rebilling_entries:
        entry.id += entries
        entry.request += requests
        if entry.call is not None:
            entry.call += entries
    for agent in report.agents:
        if agent.spawned_by is not None:
            agent.spawned_by += entries
        agent.inherited_blocks = _plus(agent.inherited_blocks, entries)
    for prompt in report.prompts:
        prompt.request += requests
        for part in prompt.parts:
            part.request += requests
    for what_if in report.what_ifs:
        if what_if.request is not None:
            what_if.request += requests
    for row in report.setup:
        if row.blocks or row.used_at:
            row.blocks, row.used_at = _plus(row.blocks, entries), _plus(row.used_at, requests)
    for finding in report.findings:
        finding.blocks, finding.requests = _plus(finding.blocks, entries), _plus(finding.requests, requests)
        for charge in finding.charges:
            charge.request += requests
        for case in finding.cases:
            case.request += requests
            if case.entry is not None:
                case.entry += entries


def set_places(finding: Finding, requests: list[int], lines: list[int]) -> None:
    """Each request once, in order, with the first line given for it."""
    places = dict(zip(reversed(requests), reversed(lines), strict=True))
    finding.requests = sorted(places)
    finding.lines = [places[request] for request in finding.requests]


def numbers_of(kept: Sequence[int], count: int) -> list[int | None]:
    """The new index of each of `count` rows, when only these stay."""
    return group_numbers([[index] for index in kept], count)


def group_numbers(groups: Sequence[Sequence[int]], count: int) -> list[int | None]:
    """The new index of each of `count` rows, when each group becomes one row."""
    numbers: list[int | None] = [None] * count
    for number, group in enumerate(groups):
        for member in group:
            numbers[member] = number
    return numbers


def moved(index: int | None, new: Numbers) -> int | None:
    return None if index is None else new[index]


def _renumber_blocks(row: Finding | SetupRow, new: Numbers) -> None:
    row.blocks, row.shares = _kept(row.blocks, new), _beside_kept(row.shares, row.blocks, new)


def _plus(indexes: list[int], count: int) -> list[int]:
    return [index + count for index in indexes] if indexes else indexes


def _kept(indexes: list[int], new: Numbers) -> list[int]:
    return [number for index in indexes if (number := new[index]) is not None]


def _beside_kept(values: list[Item], indexes: list[int], new: Numbers) -> list[Item]:
    return [value for value, index in zip(values, indexes, strict=False) if new[index] is not None]
