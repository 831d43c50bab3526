"""Decide which of two copies of a session has the better record of each call that both hold."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from tokenreport.history.profile import Profile
from tokenreport.schema.detail import allows
from tokenreport.schema.report import Report
from tokenreport.schema.rows import RequestRow
from tokenreport.session.price_sources import ANOTHER_MODEL

_UNPRICED, _WHAT_IF, _FOUND_PRICE, _OWN_PRICE = range(4)

_Version = tuple[int, ...]


class Standing(NamedTuple):
    """A standing compares two records of a call, in the order of importance. 1 is better, and -1 is worse."""

    usage: int = 0
    price: int = 0
    detail: int = 0


class SharedCall(NamedTuple):
    request: int
    other_request: int
    standing: Standing
    is_repriced: bool


def shared_calls(profile: Profile, other: Profile) -> Iterator[SharedCall]:
    """Yield each call that both hold, with how the first profile's record of it stands to the other's."""
    report, other_report = profile.view(), other.view()
    if not (report.has_placements and other_report.has_placements):
        return
    detail = allows(profile.detail, other.detail) - allows(other.detail, profile.detail)
    editions = _edition(report), _edition(other_report)
    for index, other_index in _twins(report.requests, other_report.requests):
        row, other_row = report.requests[index], other_report.requests[other_index]
        is_repriced = _rates(report, row) != _rates(other_report, other_row)
        grade, other_grade = _grade(report, row, editions[0]), _grade(other_report, other_row, editions[1])
        price = (grade > other_grade) - (grade < other_grade) if is_repriced else 0
        yield SharedCall(index, other_index, Standing(other_row.estimated - row.estimated, price, detail), is_repriced)


def _twins(rows: list[RequestRow], others: list[RequestRow]) -> Iterator[tuple[int, int]]:
    """A call that has lost its usage may have lost its fingerprint too. It then goes by its agent and its time."""
    by_fingerprint = {row.fingerprint: index for index, row in enumerate(others) if row.fingerprint}
    by_moment = {moment: index for index, moment in enumerate(_moments(others))}
    for index, (row, moment) in enumerate(zip(rows, _moments(rows), strict=True)):
        if row.fingerprint in by_fingerprint:
            yield index, by_fingerprint[row.fingerprint]
        elif moment in by_moment and not (row.fingerprint and others[by_moment[moment]].fingerprint):
            yield index, by_moment[moment]


def _moments(rows: list[RequestRow]) -> Iterator[Hashable]:
    seen = Counter[Hashable]()
    for row in rows:
        seen[row.agent, row.time] += 1
        yield row.agent, row.time, seen[row.agent, row.time]


def _rates(report: Report, row: RequestRow) -> tuple[float, ...]:
    if row.rates is None:
        return ()
    rates = report.rates[row.rates]
    return rates.fresh, rates.cache_write, rates.long_write, rates.cache_read, rates.output


def _grade(report: Report, row: RequestRow, edition: tuple[_Version, _Version]) -> tuple[int | _Version, ...]:
    """The user's own prices beat all others, and a later release corrects an earlier one.

    A release takes a logged cost only where that beats its list. Among list prices, a later list is the better.
    """
    if row.rates is None:
        return (_UNPRICED,)
    rates = report.rates[row.rates]
    if ANOTHER_MODEL in rates.conditions:
        return (_WHAT_IF,)
    if rates.price_source == "own":
        return (_OWN_PRICE,)
    release, price_list = edition
    is_logged = rates.price_source != "list"
    return _FOUND_PRICE, release, is_logged, () if is_logged else price_list


def _edition(report: Report) -> tuple[_Version, _Version]:
    """Return the version numbers of the release that made it, and then of its price list."""
    return _version(report.generator), _version(report.method.price_source)


def _version(text: str) -> _Version:
    return tuple(map(int, re.findall(r"\d{1,9}", text)))
