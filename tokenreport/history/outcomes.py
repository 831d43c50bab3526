"""Run many jobs: each from the cache if it can be, and otherwise in a worker."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import filterfalse, islice
from typing import Any

from msgspec import Struct, json
from msgspec.structs import replace

from tokenreport.history.cache import ProfileCache, with_states
from tokenreport.history.job import Analyst, Job, Outcome
from tokenreport.history.profile import Prerender
from tokenreport.history.profiles import Runner
from tokenreport.report.schema.report import Report
from tokenreport.support.errors import InputError

_FEW_ENTRIES = 20  # these can wait for the next day's trim, which visits every file
_MOST_REQUESTS_SENT = 1000  # a longer report takes more time to send than to render


class Workers(Struct, frozen=True, kw_only=True):
    """How work is shared out. Without these, it is all done in place."""

    run: Runner = map
    run_ahead: Runner = map  # it may begin before its results are asked for
    iterate_ahead: Callable[[Iterator[Any], int], Iterator[Any]] = islice  # likewise
    meanwhile: Callable[[], None] = lambda: None  # for the caller to do in between


def outcomes_of(jobs: list[Job], analyst: Analyst, workers: Workers, cache: ProfileCache | None) -> dict[Job, Outcome]:
    """In the jobs' order. A file that another job is known to have read may have none."""
    if cache is None:
        return dict(zip(jobs, workers.run(analyst.run, jobs), strict=True))
    done = _CachedRun(analyst, workers, cache).run(jobs)
    return {job: done[job] for job in jobs if job in done}


class _CachedRun:
    def __init__(self, analyst: Analyst, workers: Workers, cache: ProfileCache) -> None:
        self._analyst, self._workers, self._cache = analyst, workers, cache
        self._done: dict[Job, Outcome] = {}

    def run(self, jobs: list[Job]) -> dict[Job, Outcome]:
        """New files are read while the others' profiles are fetched."""
        is_first_today = not self._cache.was_written_today()
        new = self._cache.surely_new(jobs)
        being_read = self._start_reading(new)
        others = filterfalse(set(new).__contains__, jobs)
        self._done |= {job: outcome for job in others if (outcome := self._cache.get(job))}
        if new:
            self._use_the_wait()
        for job, outcome in zip(new, being_read, strict=True):
            self._take(job, outcome)
        read = {file for outcome in self._done.values() for file in outcome.files}
        waiting = [job for job in jobs if (self._lacks_markup(job) if job in self._done else str(job.path) not in read)]
        for job, outcome in zip(waiting, self._workers.run(self._complete, waiting), strict=True):
            self._take(job, outcome)
        added = len(new) + len(waiting)
        if added > _FEW_ENTRIES or (added and is_first_today):
            self._cache.trim()
        return self._done

    def _start_reading(self, jobs: list[Job]) -> Iterable[Outcome]:
        if len(jobs) == 1 and (prerender := self._analyst.prerender):
            steps = self._workers.iterate_ahead(self._read_then_pack(jobs[0]), 2)
            return self._render_in_between(jobs[0], steps, prerender)
        return self._workers.run_ahead(partial(with_states, self._analyst.run), jobs)

    def _read_then_pack(self, job: Job) -> Iterator[bytes | Outcome]:
        """First the report, if the file holds just one small one, and then the outcome without that one's markup."""
        outcome = with_states(replace(self._analyst, packs=False).run, job)
        report = outcome.profiles[0].unpacked if outcome.profiles else None
        is_sent = report is not None and len(report.requests) <= _MOST_REQUESTS_SENT
        yield json.encode(report if is_sent else None)
        prerender = None if is_sent else self._analyst.prerender
        yield replace(outcome, profiles=[profile.packed_up(prerender) for profile in outcome.profiles])

    def _render_in_between(self, job: Job, steps: Iterator[Any], prerender: Prerender) -> Iterator[Outcome]:
        """While the worker packs. This process has loaded the page's code by now, so the worker need not."""
        try:
            report = json.decode(next(steps), type=Report | None)
            markup = prerender(report) if report else b""
            (outcome,) = steps
            if markup:
                outcome.profiles[0].markup = markup
        except InputError:  # the worker has died
            raise
        except Exception:  # the analyst knows what to make of a fault in one file
            outcome = self._analyst.run(job)
        yield outcome

    def _use_the_wait(self) -> None:
        self._workers.meanwhile()
        self._cache.weeks.fetch_ahead(profile for outcome in self._done.values() for profile in outcome.profiles)

    def _take(self, job: Job, outcome: Outcome) -> None:
        self._done[job] = outcome
        if not self._lacks_markup(job):
            self._cache.keep(job, outcome)

    def _lacks_markup(self, job: Job) -> bool:
        return bool(self._analyst.prerender) and not all(profile.markup for profile in self._done[job].profiles)

    def _complete(self, job: Job) -> Outcome:
        if job not in self._done:
            return with_states(self._analyst.run, job)
        outcome = self._done[job]
        return replace(outcome, profiles=[each.packed_up(self._analyst.prerender) for each in outcome.profiles])
