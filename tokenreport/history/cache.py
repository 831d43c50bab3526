"""Keep what came of each input, for as long as none of its files changes."""

import os
import time
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from hashlib import blake2b
from pathlib import Path

from msgspec.structs import replace

import tokenreport
from tokenreport.charge.pricing import price_list_version
from tokenreport.history.files import last_written
from tokenreport.history.job import FileState, Job, Listing, Outcome
from tokenreport.history.profile import Prerender, Profile
from tokenreport.history.struct_cache import StructCache
from tokenreport.history.week_cache import WeekCache
from tokenreport.pipeline import Options
from tokenreport.read.companions import list_files, look_up
from tokenreport.session.model import Session
from tokenreport.support.local_days import local_day, time_zone
from tokenreport.support.resources import package_file

_MOST_BYTES = 1 << 30
_CLOCK_TICK = 20_000_000  # in nanoseconds; a file's time can lag the clock by this much
_SMALLEST_WORTH_NOTING = 1 << 16  # of a file that holds no session


class ProfileCache:
    def __init__(self, options: Options) -> None:
        self._store = StructCache("profiles", _MOST_BYTES)
        self._listing_now = cache(_listing)  # the sessions of a folder share theirs
        self._options = options

    @cached_property
    def _scope(self) -> str:
        options, prices = self._options, self._options.cost_model
        settings = (options.detail, options.cost_threshold, prices.model, sorted(prices.overrides.items()))
        scope = repr((_own_version(), price_list_version(), time_zone(), os.environ.get("TZ"), settings))
        return blake2b(scope.encode(errors="surrogatepass"), digest_size=16).hexdigest()

    @cached_property
    def weeks(self) -> WeekCache:
        return WeekCache(self._scope)

    def surely_new(self, jobs: list[Job]) -> list[Job]:
        """Those whose files were written after anything was last kept. Telling costs far less than `get` does."""
        last_kept = self._store.last_written()
        return [job for job in jobs if last_written(job.path) > last_kept]

    def was_written_today(self) -> bool:
        return local_day(self._store.last_written()) == local_day(time.time())

    def get(self, job: Job) -> Outcome | None:
        outcome = self._store.load(self._key(job), Outcome)
        if outcome is None:
            return None
        is_unchanged = (
            all(_state(file) == state for file, state in outcome.states.items())
            and all(self._listing_now(each.folder, each.pattern) == each for each in outcome.listings)
            and all(look_up(lookup) == text for lookup, text in outcome.lookups)
        )
        return outcome if is_unchanged else None

    def keep(self, job: Job, outcome: Outcome) -> None:
        """Under the states that its files had when they were read, since they may have changed by now."""
        if outcome.states:
            self._store.save(self._key(job), outcome)

    def profile_of(
        self, session: Session, path: str, make: Callable[[], Profile | None], prerender: Prerender | None
    ) -> Profile | None:
        """A database changes whenever any of its sessions does, so each is known by all that was read of it."""
        import pickle  # only ever to hash; it keeps which blocks are one and the same

        content = pickle.dumps(replace(session, harness=session.harness.id, files=[], listings={}))
        key = f"{self._scope} {path} {blake2b(content).hexdigest()} {bool(prerender)}"
        profile = self._store.load(key, Profile)
        if profile is None and (made := make()):
            profile = made.packed_up(prerender)
            self._store.save(key, profile)
        return profile

    def cut_of(self, profile: Profile, kept: list[int], make: Callable[[], Profile]) -> Profile:
        """Resumed sessions are cut in the same place by every run."""
        content = blake2b(profile.packed + repr((kept, profile.origin, profile.sessions)).encode()).hexdigest()
        key = f"{self._scope} {content} {bool(profile.markup)}"
        cut = self._store.load(key, Profile)
        if cut is None:
            cut = make()
            self._store.save(key, cut)
        return cut

    def trim(self) -> None:
        self._store.trim()

    def _key(self, job: Job) -> str:
        return repr((self._scope, os.path.abspath(job.path), job))  # noqa: PTH100 (a link has companions of its own)


def with_states(run: Callable[[Job], Outcome], job: Job) -> Outcome:
    """Run the job, and if its outcome is worth keeping, note the states of the files that it read."""
    started = time.time_ns() - _CLOCK_TICK
    outcome = run(job)
    if outcome.error or outcome.is_waiting or not job.path.is_file():
        return outcome
    states = {file: _state(file) for file in (str(job.path), *outcome.files)}
    # A file that changed while it was being read may have been read in part.
    is_settled = all(state and max(state[:2]) < started for state in states.values())
    if is_settled and (outcome.profiles or job.path.stat().st_size >= _SMALLEST_WORTH_NOTING):
        outcome.states = states
    return outcome


def _listing(folder: str, pattern: str) -> Listing:
    matches = list_files(Path(folder), pattern) if os.path.isdir(folder) else []  # noqa: PTH112 (most do not exist)
    return Listing.of(folder, pattern, matches)


def _state(file: str) -> FileState:
    """When it was written and changed, its size and its inode."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


@cache
def _own_version() -> str:
    """An installation from a clone can change without its version number changing."""
    folders = (Path(tokenreport.__file__).parent, package_file("templates", ""))
    states = [(file, _state(file)) for folder in folders for file in _sources_in(str(folder))]
    return blake2b(repr(sorted(states)).encode()).hexdigest()


def _sources_in(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name != "__pycache__"]
        yield from (f"{parent}{os.sep}{name}" for name in names)
