"""Files, folders and standard input -> a History. Each input is read once, and each request is counted once."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from tokenreport.archive.index import lost_for_good, lost_sessions, pages_by_index
from tokenreport.charge.pricing import CostModel, PriceBook
from tokenreport.findings.what_ifs import replay_profile
from tokenreport.history.duplicates.count_once import own_requests
from tokenreport.history.duplicates.owners import disputed_owners, with_owners_of_copies
from tokenreport.history.history import History
from tokenreport.history.names import name_sessions, with_shared_repositories
from tokenreport.history.notes import Notes
from tokenreport.history.profile import Profile
from tokenreport.history.pull_requests import reassigned, reassignments
from tokenreport.history.rollup.weeks import Week
from tokenreport.history.selection import Selection
from tokenreport.load.cache import ProfileCache
from tokenreport.load.discovery import jobs_for
from tokenreport.load.job import Job, JobRunner, Outcome
from tokenreport.load.subagent_files import jobs_of_orphans, parents_of, unclaimed, without_covered
from tokenreport.pipeline import Options, finish
from tokenreport.privacy.masking import Masker
from tokenreport.read.disk import Listing, state_of
from tokenreport.report.cut import cut
from tokenreport.schema.detail import allows
from tokenreport.schema.warnings import ReportWarning
from tokenreport.session.model import Session
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.grouping import grouped
from tokenreport.support.pool import IN_PLACE, Pool

_MOST_NAMED = 20
_BYTES_WORTH_WORKERS = 10_000_000  # each worker loads a tokenizer of its own, in the time that half of this takes

Change = TypeVar("Change")
# Passes on the outcomes, of which there are this many, and may show how far the run has come.
Progress = Callable[[Iterator[Outcome], int], Iterator[Outcome]]


def _unseen(outcomes: Iterator[Outcome], _count: int) -> Iterator[Outcome]:
    return outcomes


class Inputs(Struct, kw_only=True):
    """Everything that was read, before anything is counted or chosen."""

    profiles: list[Profile] = []
    notes: Notes = field(default_factory=Notes)
    files: list[str] = []  # these must not be overwritten
    listings: list[Listing] = []  # where more of them may appear


class Loader:
    def __init__(
        self, options: Options, pool: Pool = IN_PLACE, *, caches: bool = False, progress: Progress = _unseen
    ) -> None:
        self._options, self._pool, self._progress = options, pool, progress
        may_cache = caches and options.detail != "excerpts"
        self._open_cache = partial(ProfileCache, options) if may_cache else None
        self._cache: ProfileCache | None = None

    def load(self, paths: Sequence[Path]) -> History:
        history = self.choose(self.read(jobs_for(paths)), Selection())
        if history is None:
            raise nothing_in(paths)
        return history

    def read(self, jobs: list[Job], *, may_be_empty: bool = False) -> Inputs:
        """An input that fails becomes a warning. If nothing at all could be read it is an error, by default."""
        wanted = [job for job in jobs if not job.is_old]
        is_many = len(wanted) > 1
        self._cache = self._open_cache() if is_many and self._open_cache else None
        outcomes = self._outcomes([replace(job, may_wait=_may_wait(job, is_many)) for job in wanted], packs=is_many)
        orphans = unclaimed(outcomes)
        if orphans and (old := [replace(job, is_old=False, may_wait=True) for job in jobs if job.is_old]):
            outcomes |= parents_of(orphans, self._outcomes(old, packs=True))
            orphans = unclaimed(outcomes)
        if orphans:
            outcomes |= self._outcomes(jobs_of_orphans(orphans, outcomes), packs=is_many)
        outcomes = _without_demos(without_covered(outcomes))
        warnings = self._restore_from_indexes(outcomes)
        if not (may_be_empty or any(outcome.profiles for outcome in outcomes.values())):
            _raise_first_error(outcomes)
        return self._gather(outcomes, warnings)

    def analyse(self, sessions: Iterable[Session], name: str = "") -> Inputs:
        """Sessions that are already in memory."""
        outcome = Outcome()
        JobRunner(options=self._options).analyse_into(outcome, sessions, name)
        return Inputs(profiles=self._with_pull_requests(outcome.profiles))

    def choose(self, inputs: Inputs, selection: Selection) -> History | None:
        """The selected requests, each counted once. None if there are none."""
        pairs = zip(inputs.profiles, own_requests(inputs.profiles), strict=True)
        chosen = [(profile, kept) for profile, own in pairs if (kept := selection.choose(profile, own))]
        if not chosen:
            return None
        whole = [profile for profile, kept in chosen if len(kept) == len(profile.fingerprints)]
        parts = [(profile, kept) for profile, kept in chosen if len(kept) < len(profile.fingerprints)]
        profiles = [replace(each, sessions=list(map(replace, each.sessions))) for each in whole]
        profiles += self._cuts(parts, may_cache=not selection.has_dates)
        if len(profiles) > 1:
            profiles = [profile.packed_up() for profile in profiles]
        profiles.sort(key=lambda profile: (profile.started, profile.ended))
        name_sessions(profiles)
        is_whole = len(whole) == len(inputs.profiles)
        notes = replace(
            inputs.notes,
            warnings=inputs.notes.warnings + self._warnings_about(inputs.profiles, profiles, selection),
        )
        notes = notes if is_whole else notes.without_comparison()
        return History(profiles, notes, self._cache.weeks.sum_of if self._cache else Week.of)

    def each_session(self, profile: Profile) -> list[Profile]:
        if len(profile.sessions) == 1:
            return [profile]
        requests = profile.view().requests
        own = grouped(range(len(requests)), lambda index: requests[index].session).values()
        return self._cuts([(profile, kept) for kept in own], may_cache=True)

    def _outcomes(self, jobs: list[Job], *, packs: bool) -> dict[Job, Outcome]:
        """Each comes from the cache if it can. A file that a cached session is known to hold has none."""
        cache = self._cache
        done = {job: outcome for job in jobs if (outcome := cache.get(job))} if cache else {}
        read = {file for outcome in done.values() for file in outcome.files}
        new = [job for job in jobs if job not in done and str(job.path) not in read]
        runner = JobRunner(options=self._options, packs=packs, open_cache=self._open_cache)
        is_heavy = sum(state[2] for job in new if (state := state_of(str(job.path)))) > _BYTES_WORTH_WORKERS
        outcomes = self._pool.map(runner.run, new, few=1 if is_heavy else len(new))
        for job, outcome in zip(new, self._progress(outcomes, len(new)), strict=True):
            done[job] = outcome
            if cache:
                cache.keep(job, outcome)
        if cache:
            cache.trim()
        return {job: done[job] for job in jobs if job in done}

    def _restore_from_indexes(self, outcomes: dict[Job, Outcome]) -> list[ReportWarning]:
        """Add the sessions whose pages an archive has lost. Returns a warning of any that its index cannot give."""
        indexes = [(job, outcome.listed) for job, outcome in outcomes.items() if outcome.listed]
        by_index, warnings = pages_by_index(_profiles_in(outcomes) if indexes else ()), []
        for job, listed in indexes:
            pages = by_index.get(job.path, {})
            lost = lost_sessions(listed, pages)
            restored = self._outcomes([replace(job, lost=tuple(lost))], packs=True) if lost else {}
            outcomes |= restored
            if count := lost_for_good(listed, pages, len(_profiles_in(restored))):
                warnings.append(ReportWarning(code="lost_pages", message="", count=count))
        return warnings

    def _gather(self, outcomes: dict[Job, Outcome], warnings: list[ReportWarning]) -> Inputs:
        warnings = warnings + [_unread(job, outcome) for job, outcome in outcomes.items() if outcome.error]
        stored = [outcome.notes for outcome in outcomes.values() if outcome.notes]
        is_reopened = len(stored) == sum(bool(outcome.profiles) for outcome in outcomes.values()) == 1
        notes = (
            stored[0]
            if is_reopened and not warnings
            else Notes.joined([*stored, Notes(warnings=warnings)]).limited_to(self._options.detail)
        )
        read = [outcome for outcome in outcomes.values() if outcome.files]
        files = dict.fromkeys(file for outcome in read for file in (*outcome.files, *outcome.dependencies.files))
        listings = dict.fromkeys(listing for outcome in read for listing in outcome.dependencies.searched)
        profiles = with_owners_of_copies(self._with_pull_requests(with_shared_repositories(_profiles_in(outcomes))))
        return Inputs(profiles=profiles, notes=notes, files=list(files), listings=list(listings))

    def _cuts(self, parts: list[tuple[Profile, list[int]]], *, may_cache: bool) -> list[Profile]:
        """Each profile with only these of its requests."""
        return self._changed(parts, partial(_cut, self._options.cost_model), self._cache if may_cache else None)

    def _with_pull_requests(self, profiles: list[Profile]) -> list[Profile]:
        """Join each session to the pull requests that others show. A filter may leave those out, so it comes later."""
        changes = reassignments(profiles)
        made = self._changed([(profiles[place], change) for place, change in changes.items()], reassigned, self._cache)
        changed = dict(zip(changes, made, strict=True))
        return [changed.get(place, profile) for place, profile in enumerate(profiles)]

    def _changed(
        self,
        parts: list[tuple[Profile, Change]],
        apply: Callable[[tuple[Profile, Change]], Profile],
        cache: ProfileCache | None,
    ) -> list[Profile]:
        done = {place: each for place, part in enumerate(parts) if (each := cache.get_changed(*part))} if cache else {}
        missing = [place for place in range(len(parts)) if place not in done]
        for place, profile in zip(missing, self._pool.map(apply, [parts[place] for place in missing]), strict=True):
            done[place] = profile
            if cache:
                cache.keep_changed(*parts[place], profile)
        return [done[place] for place in range(len(parts))]

    def _warnings_about(self, read: list[Profile], counted: list[Profile], selection: Selection) -> list[ReportWarning]:
        warnings = []
        prices = self._options.cost_model
        if (prices.model or prices.overrides) and any(profile.origin.is_archive for profile in counted):
            warnings.append(ReportWarning(code="not_repriced", message=""))
        if restored := [Masker()(profile.origin.page) for profile in counted if profile.origin.page]:
            files = restored[:_MOST_NAMED] if allows(self._options.detail, "labels") else []
            warnings.append(ReportWarning(code="restored_sessions", message="", count=len(restored), files=files))
        return warnings + disputed_owners(read) + unanswered_filters(read, selection)


def unanswered_filters(profiles: list[Profile], selection: Selection) -> list[ReportWarning]:
    counts: Counter[str] = Counter()
    for profile in profiles:
        for row in profile.sessions:
            counts[selection.unanswered(profile, row)] += row.count
    return [
        ReportWarning(code="unfiltered_sessions", message="", cause=cause, count=count)
        for cause, count in counts.items()
        if cause
    ]


def _cut(cost_model: CostModel, part: tuple[Profile, list[int]]) -> Profile:
    profile, kept = part
    report = cut(profile.view(), kept)
    if report.has_placements:
        replay_profile(report, PriceBook(cost_model))
    made = Profile.of(finish(report, profile.detail), profile.origin)
    return made if profile.unpacked else made.packed_up()


def _profiles_in(outcomes: dict[Job, Outcome]) -> list[Profile]:
    return [profile for outcome in outcomes.values() for profile in outcome.profiles]


def _raise_first_error(outcomes: dict[Job, Outcome]) -> None:
    for outcome in outcomes.values():
        if outcome.error:
            raise (InputError if outcome.is_transcript else NotATranscriptError)(outcome.error)


def _without_demos(outcomes: dict[Job, Outcome]) -> dict[Job, Outcome]:
    """The demo's report often lies in a folder of real sessions."""
    real = {job: each for job, each in outcomes.items() if not (job.was_found and each.notes and each.notes.synthetic)}
    return real if any(outcome.profiles for outcome in real.values()) else outcomes


def nothing_in(paths: Sequence[Path]) -> InputError:
    return NotATranscriptError(
        f"{paths[0]}: no transcript with a request was found there. Give a transcript, or a folder of them."
    )


def _unread(job: Job, outcome: Outcome) -> ReportWarning:
    path, mask = job.path, Masker()
    reason = outcome.error.removeprefix(f"{path}: ").removeprefix(f"{path.name}: ").partition(". ")[0]
    # A message may name another file by its whole path.
    reason = mask(reason.replace(f"{path.parent}{os.sep}", "") if path.parent.parts else reason).removesuffix(".")
    cause = "partly" if outcome.profiles else ""
    return ReportWarning(
        code="unreadable_file", message="", cause=cause, files=[mask(path.name)], reason=reason, count=1
    )


def _may_wait(job: Job, is_many: bool) -> bool:
    """A pipe cannot be opened again, so it never waits."""
    if job.latest_in:
        return False
    return job.was_found or (is_many and os.path.isfile(job.path))  # noqa: PTH113 (this one never raises)
