"""Fit a history into a page that is small enough to attach. Nothing else drops detail, and sums are kept."""

from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

import msgspec
from msgspec.structs import replace
from zlib_ng import zlib_ng

from tokenreport.findings.merge import merge_findings
from tokenreport.history.history import History
from tokenreport.history.normal import prompt_costs_of
from tokenreport.history.profile import Profile
from tokenreport.history.rollup.cells import Rollup, cells_of, join_rollups, roll_up
from tokenreport.history.rollup.labels import pack_labels, summed
from tokenreport.history.rollup.merged_entries import (
    heaviest_labels,
    shown_entries,
    with_entries_merged,
    with_shown_cases,
)
from tokenreport.pipeline import finish
from tokenreport.render.page.embedded import markups_of
from tokenreport.render.page.labels import label_charges
from tokenreport.render.page.session_shares import session_shares
from tokenreport.report.packing import pack
from tokenreport.schema import renumber
from tokenreport.schema.report import PageSummary, Report
from tokenreport.schema.rows import PromptRow
from tokenreport.schema.sums import add_rows
from tokenreport.schema.warnings import ReportWarning
from tokenreport.support.figures import plural
from tokenreport.support.grouping import grouped
from tokenreport.support.local_days import local_day
from tokenreport.support.pool import IN_PLACE, Pool
from tokenreport.wording.warnings import warning_message
from tokenreport.work.limits.uses import UseLog

MOST_DATA_BYTES = 19_300_000  # with the markup, the scripts and the primers, the page stays under 20 MB
MOST_SESSIONS = 3000
_MOST_LABELLED_ENTRIES = 800
_LEAST_LABEL_BYTES, _MOST_LABEL_BYTES = 400_000, 2_000_000  # by the room that the sessions leave
_SPARE_FOR_LABELS = 1 / 6  # the summary needs much of the rest
_MERGED_REQUEST_ROWS = 200
_QUICK_LEVEL = 2  # of compression, for what is made again in every run
_NEARLY_ALL = 0.99
_ELEMENT_BYTES = 200  # around each embedded profile
_NAMES_BYTES = 300  # for each session: its title, its key and its days, which lie beside the report
_POOLED_BY = attrgetter("owner", "project", "harness", "knows_pull_requests")
_IN_THE_PROFILE = (
    "files_edited",
    "edited_files",
    "tests_passed",
    "tests_failed",
    "commits",
    "wake_up_cost_usd",
    "carried_cost_usd",
)


class FittedPage(NamedTuple):
    report: PageSummary  # `sessions[].profile` indexes the next two
    profiles: list[bytes]
    markups: list[bytes]
    data: bytes  # the report, as the page holds it
    details: bytes = b""  # what a history's scripts sum beside it, as compressed JSON

    @property
    def days(self) -> list[str]:
        """The local day of each request row."""
        return [local_day(request.time) for request in self.report.requests]


class _Embedded(NamedTuple):
    profile: Profile
    markup: bytes

    @property
    def size(self) -> int:
        return _base64_size(self.profile.packed) + _base64_size(self.markup) + _ELEMENT_BYTES


def fit_to_page(history: History, pool: Pool = IN_PLACE) -> FittedPage:
    if history.session_count == 1:
        return _fit_session(history)
    profiles = [profile.packed_up() for profile in history.profiles]
    # A pool does not say when each of its sessions ran, or what it cost.
    unpooled = replace(history.overview, recent=history.recent)
    if history.session_count > MOST_SESSIONS:
        profiles = _with_cheapest_pooled(profiles)
        history = History(profiles, history.notes)
    room = MOST_DATA_BYTES - _NAMES_BYTES * history.session_count
    embedded = _with_markup(sorted((each for each in profiles if each.packed), key=_cost, reverse=True), room, pool)
    needs = [0, *accumulate(each.size for each in embedded)]  # by how many are embedded
    details = _details(history, spare=room - needs[-1])
    room -= _base64_size(details)
    count = max(0, bisect_right(needs, room) - 1)
    while True:
        page = _embedding(embedded[:count], history, profiles, details, unpooled)
        if count == 0 or len(page.data) + needs[count] <= room:
            return page
        # The summary will grow a little with each session that is left out.
        count = max(0, bisect_right(needs, _NEARLY_ALL * (room - len(page.data))) - 1)


def page_json(value: object) -> bytes:
    """JSON that cannot close its script element or open a comment."""
    return msgspec.json.encode(value).replace(b"<", b"\\u003c")


def _details(history: History, spare: int) -> bytes:
    label_bytes = min(max(_LEAST_LABEL_BYTES, int(_SPARE_FOR_LABELS * spare)), _MOST_LABEL_BYTES)
    labels, shares = label_charges(history.labels, label_bytes), session_shares(history.overview, history.contributions)
    prompt_costs = [profile.prompt_costs for profile in history.profiles]
    details = msgspec.json.encode({"labels": labels, "sessions": shares, "prompt_costs": prompt_costs})
    return zlib_ng.compress(details, _QUICK_LEVEL)


def _embedding(
    chosen: list[_Embedded], history: History, profiles: list[Profile], details: bytes, unpooled: Report
) -> FittedPage:
    markups = {id(each.profile): each.markup for each in chosen}
    embedded = [profile for profile in profiles if id(profile) in markups]
    places = {id(profile): place for place, profile in enumerate(embedded)}
    holders = [places.get(id(profile)) for profile in profiles for _ in profile.sessions]
    overview = replace(
        with_shown_cases(history.overview), limits=history.limits, recent=unpooled.recent, normal=unpooled.normal
    )
    # A session that is left out lives on only in the summary, so there each of its cells keeps entries of its own.
    apart = [cell if holders[row.session] is None else None for cell, row in enumerate(overview.requests)]
    summary = with_entries_merged(overview, shown_entries(overview), lambda entry: (apart[entry.request], entry.region))
    summary.sessions = [replace(row, profile=place) for row, place in zip(summary.sessions, holders, strict=True)]
    summary.prompts = [row if holders[row.session] is None else _cost_alone(row) for row in summary.prompts]
    if lost := sum(row.count for row in summary.sessions if row.profile is None):
        _warn(summary, "summarised_sessions", lost, "linked" if any(row.page for row in summary.sessions) else "")
    return FittedPage(
        report=summary,
        profiles=[each.packed for each in embedded],
        markups=[markups[id(each)] for each in embedded],
        data=page_json(summary),
        details=details,
    )


def _cost_alone(prompt: PromptRow) -> PromptRow:
    """Leave out the counts and shares that the history's views do not show, and that the session's profile has."""
    return replace(prompt, **dict.fromkeys(_IN_THE_PROFILE))


def _fit_session(history: History) -> FittedPage:
    report = history.report
    if len(data := page_json(report)) <= MOST_DATA_BYTES:
        return FittedPage(report, [], [], data)
    packed = pack(history.profiles[0].view())
    if _base64_size(packed) < 0.95 * MOST_DATA_BYTES:
        summary = _with_few_entries(roll_up(report))
        summary.sessions = [replace(summary.sessions[0], profile=0)]
        return FittedPage(summary, [packed], [], page_json(summary))
    stride = -(-len(report.requests) // _MERGED_REQUEST_ROWS)
    summary = _with_few_entries(roll_up(report, lambda index: index // stride))
    _warn(summary, "merged_requests", report.totals.requests)
    return FittedPage(summary, [], [], page_json(summary))


def _with_few_entries(rollup: Report) -> Report:
    """One session's costliest labels, and those that findings show, stay exact. The rest go by region."""
    rollup, entries = with_shown_cases(rollup), rollup.rebilling_entries
    if len(entries) <= _MOST_LABELLED_ENTRIES:
        return rollup
    weights: Counter[str] = Counter()
    for entry in entries:
        weights[entry.label] += round(1e6 * (entry.cost_usd or 0)) or 1
    named = heaviest_labels(weights, Counter(entry.label for entry in entries), _MOST_LABELLED_ENTRIES)
    named.update(entries[id].label for id in shown_entries(rollup))
    kept = {entry.id for entry in entries if entry.label in named}
    return with_entries_merged(rollup, kept, attrgetter("request", "region"))


def _with_cheapest_pooled(profiles: list[Profile]) -> list[Profile]:
    """Past the limit, the cheapest sessions become one row for each owner, project and harness."""
    ranked = sorted(profiles, key=_cost, reverse=True)
    pools = grouped(ranked[MOST_SESSIONS * 2 // 3 :], lambda each: _POOLED_BY(each.sessions[0]))
    return sorted([*ranked[: MOST_SESSIONS * 2 // 3], *map(_pooled, pools.values())], key=lambda each: each.started)


def _pooled(profiles: list[Profile]) -> Profile:
    joined = join_rollups([profile.rollup() for profile in profiles])
    report, sessions = joined.report, joined.report.sessions
    sums = (
        "requests",
        "input_tokens",
        "output_tokens",
        "cost_usd",
        "recoverable_cost_usd",
        "count",
        "model_seconds",
        "tool_seconds",
        "person_seconds",
    )
    times = [time for row in sessions for time in (row.started, row.ended) if time]
    pool = add_rows(
        sessions,
        sums,
        name=plural(report.session_count, "smaller session"),
        id="",
        title="",
        topic="",
        branch="",
        task="",
    )
    # Findings count their sessions as they merge, so they do that while the sessions are still apart.
    report.findings = merge_findings(report.findings, [request.session for request in report.requests])
    report.sessions = [replace(pool, page="", started=min(times, default=None), ended=max(times, default=None))]
    renumber.renumber_sessions(report, [0] * len(sessions))
    report.agents = list({agent.name: agent for agent in report.agents}.values())
    report.prompts = [replace(prompt, number=0, title="") for prompt in report.prompts]
    cells = cells_of(report)
    old_cells = grouped(range(len(cells)), cells.__getitem__).values()
    labels = [pack_labels(summed(joined.labels[cell] for cell in own)) for own in old_cells]
    rollup = Rollup(Rollup.of(finish(report, report.detail)).report, labels)
    profile = Profile.of(rollup.report, profiles[0].origin)
    return replace(
        profile,
        unpacked=None,
        rolled_up=rollup.packed(),
        packed_uses=UseLog.pooled(each.uses() for each in profiles).packed(),
        last_reading=max(filter(None, (each.last_reading for each in profiles)), default=None),
        last_cut_off=max(filter(None, (each.last_cut_off for each in profiles)), default=None),
        prompt_costs=prompt_costs_of(profiles),
    )


def _warn(summary: Report, code: str, count: int, cause: str = "") -> None:
    warning = ReportWarning(code=code, message="", cause=cause, count=count)
    summary.warnings = [*summary.warnings, replace(warning, message=warning_message(warning, summary))]


def _cost(profile: Profile) -> tuple[float, int]:
    return sum(row.cost_usd or 0 for row in profile.sessions), sum(row.input_tokens for row in profile.sessions)


def _with_markup(profiles: list[Profile], room: int, pool: Pool) -> list[_Embedded]:
    """Render the profiles that would fit without their markup, and the first that would not, and no others."""
    sizes = list(accumulate(_Embedded(profile, b"").size for profile in profiles))
    candidates = profiles[: bisect_right(sizes, room) + 1]
    return list(map(_Embedded, candidates, markups_of(candidates, pool)))


def _base64_size(data: bytes) -> int:
    return len(data) * 4 // 3
