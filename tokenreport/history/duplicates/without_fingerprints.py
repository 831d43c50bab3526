"""Find copies of a session where a report does not say which calls it holds.

That is so in reports of the first release, in merged rows, and for calls that had neither id nor time.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from math import isclose

from msgspec import Struct

from tokenreport.history.profile import Profile
from tokenreport.schema.report import FIRST_RELEASE
from tokenreport.schema.rows import RequestRow, SessionRow
from tokenreport.support.errors import InputError
from tokenreport.support.grouping import grouped
from tokenreport.support.patterns import regex

_SHARE_IN_COMMON = 0.6
_ESTIMATE_DRIFT = 0.25
_MOST_CALLS_A_SECOND = 50
_DECORATION = regex(r"^.*/|\.(?:gz|zst|xz|bz2)\b| \(\d+\)$")


class _Copy(Struct, kw_only=True, eq=False):
    """A copy is one session of one profile."""

    profile: int
    path: str
    row: SessionRow
    name: str  # empty where it was withheld
    requests: dict[int, RequestRow]
    is_known: bool  # each of its calls has an identity
    is_merged: bool
    is_complete: bool
    is_old: bool  # later readers count some calls differently

    @property
    def first(self) -> RequestRow:
        return next(iter(self.requests.values()))


def repeated_requests(profiles: list[Profile], known: Sequence[bool], *, in_order: bool) -> dict[int, set[int]]:
    """Find each profile's requests that another copy holds. `in_order` breaks ties for the earlier copy."""
    copies = [copy for index, profile in enumerate(profiles) for copy in _copies(index, profile, known[index])]
    _refuse_pooled_overlap(copies)
    copies.sort(key=lambda copy: (not copy.is_known, -copy.row.requests, copy.is_merged))
    repeated: defaultdict[int, set[int]] = defaultdict(set)
    standing: defaultdict[Hashable, list[_Copy]] = defaultdict(list)
    for copy in copies:
        candidates = () if copy.is_known else (other for key in _keys(copy) for other in standing[key])
        better = next((other for other in candidates if _are_one_session(copy, other)), None)
        if better is None:
            for key in _keys(copy):
                standing[key].append(copy)
        elif _holds_more(copy, better, on_a_tie=in_order and copy.profile < better.profile):
            repeated[better.profile].update(better.requests)
        else:
            repeated[copy.profile].update(copy.requests.keys() - _lacking(better, copy))
    return repeated


def _copies(index: int, profile: Profile, is_known: bool) -> Iterator[_Copy]:
    report = profile.view()
    for session, rows in grouped(enumerate(report.requests), lambda pair: pair[1].session).items():
        row = report.sessions[session]
        yield _Copy(
            profile=index,
            path=profile.origin.path,
            row=row,
            name="" if report.detail == "numbers" else _DECORATION.sub("", row.name),
            requests=dict(rows),
            is_known=is_known,
            is_merged=not report.has_placements,
            is_complete=report.totals.complete,
            is_old=report.generator == FIRST_RELEASE,
        )


def _keys(copy: _Copy) -> list[Hashable]:
    """Two copies of a session have one of these in common."""
    if copy.row.started:
        return [copy.row.started]
    return [("input", copy.first.input_tokens), ("name", copy.name)]


def _are_one_session(copy: _Copy, other: _Copy) -> bool:
    if copy.path == other.path:
        return False
    may_be_namesakes = copy.name == other.name or not (copy.name and other.name)
    if copy.row.started:
        has_other_id = copy.row.id and other.row.id and copy.row.id != other.row.id
        return (
            may_be_namesakes and not has_other_id and (copy.is_merged or other.is_merged or _share_calls(copy, other))
        )
    if copy.is_old and not other.is_old:
        is_as_long = abs(len(copy.requests) - len(other.requests)) <= 1
        starts_alike = is_as_long and isclose(
            copy.first.input_tokens, other.first.input_tokens, rel_tol=_ESTIMATE_DRIFT
        )
        return may_be_namesakes and (
            copy.first.output_tokens == other.first.output_tokens or (starts_alike and len(copy.requests) > 2)
        )
    *earlier, (last, last_of_other) = zip(copy.requests.values(), other.requests.values(), strict=False)
    is_start = all(_usage(one) == _usage(another) for one, another in earlier)
    # The last request of a list that has grown since had no answer then.
    outputs = {last.output_tokens, last_of_other.output_tokens} - {0}
    return (
        is_start
        and last.input_tokens == last_of_other.input_tokens
        and len(outputs) < 2
        and (bool(earlier) or may_be_namesakes)
    )


def _share_calls(copy: _Copy, other: _Copy) -> bool:
    """Parallel runs of one task start alike, so a single call must agree in its output too."""
    by_time = grouped(other.requests.values(), lambda request: request.time)
    if copy.is_old and not other.is_old:
        # The first release made one of the calls that shared an id, with the first's time and the last's usage.
        usages = set(map(_usage, other.requests.values()))
        if all(request.time in by_time and _usage(request) in usages for request in copy.requests.values()):
            return True
    pairs = [
        (request, twin)
        for request in copy.requests.values()
        for twin in by_time.get(request.time, [])[:_MOST_CALLS_A_SECOND]
        if _may_be_one_call(request, twin)
    ]
    is_most = len(pairs) >= _SHARE_IN_COMMON * min(len(copy.requests), len(other.requests))
    has_same_output = all(one.output_tokens == twin.output_tokens or one.estimated for one, twin in pairs)
    return is_most and (len(pairs) > 1 or has_same_output)


def _may_be_one_call(request: RequestRow, twin: RequestRow) -> bool:
    """Estimates of input differ between releases, and a later release may find usage where there was an estimate."""
    if request.estimated or (twin.estimated and not request.time):
        return not twin.estimated or request.output_tokens == twin.output_tokens
    return request.input_tokens == twin.input_tokens


def _refuse_pooled_overlap(copies: list[_Copy]) -> None:
    for pool in (copy for copy in copies if copy.row.count > 1):
        first, last = pool.row.started or 0, pool.row.ended or 0
        for other in copies:
            is_alike = (other.row.project, other.row.harness) == (pool.row.project, pool.row.harness)
            if (
                other.path != pool.path
                and is_alike
                and first <= (other.row.ended or 0)
                and (other.row.started or 0) <= last
            ):
                raise InputError(
                    f"{pool.path}: this page holds {pool.row.count:,} of its sessions only as a sum, which another "
                    "input may overlap. Give its archive's folder, or the transcripts, in its place."
                )


def _usage(request: RequestRow) -> tuple[int, int, int]:
    return request.input_tokens, request.cache_read_tokens, request.output_tokens


def _holds_more(copy: _Copy, better: _Copy, *, on_a_tie: bool) -> bool:
    """Where its requests cannot be told apart, only one of the two can count."""
    if copy.is_merged:
        is_later = (copy.row.ended or 0) > (better.row.ended or 0)
        return is_later or (copy.row.requests > better.row.requests and not (copy.is_old and better.is_complete))
    if copy.row.started or copy.is_old:
        return False
    return copy.row.requests > better.row.requests or (on_a_tie and copy.row.requests == better.row.requests)


def _lacking(better: _Copy, copy: _Copy) -> set[int]:
    """Find the copy's requests that came later, or that the better one has lost with a subagent's file."""
    if copy.is_merged or better.is_merged or not copy.row.started:
        return set()
    times = {request.time for request in better.requests.values()}
    return {
        index
        for index, request in copy.requests.items()
        if request.time
        and request.time not in times
        and (request.time > (better.row.ended or 0) or not better.is_complete)
    }
