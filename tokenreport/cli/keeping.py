"""Keep a page for each session, so that the pages can stand in for transcripts that an agent has deleted.

A page is replaced only by one that holds all that it did. Otherwise both stay, and a report counts them once.
"""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import count, takewhile
from pathlib import Path

from tokenreport.cli.outputs import page
from tokenreport.cli.writing import write_files
from tokenreport.history.count_once import holds_all_of
from tokenreport.history.job import Job
from tokenreport.history.job_list import jobs_for
from tokenreport.history.load import Loader
from tokenreport.history.notes import Notes
from tokenreport.history.profile import Profile
from tokenreport.history.profiles import History, Runner
from tokenreport.history.selection import Selection
from tokenreport.report.archive import is_own_page
from tokenreport.report.schema.detail import Detail, allows
from tokenreport.support.errors import InputError
from tokenreport.support.figures import day
from tokenreport.support.grouping import grouped


class Keeper:
    def __init__(self, loader: Loader, run: Runner, detail: Detail, *, synthetic: bool, assumes_model: bool) -> None:
        """`loader` reads at `detail`, the level of the pages."""
        self._loader, self._run, self._detail = loader, run, detail
        self._assumes_model = assumes_model
        self._notes = Notes(synthetic=synthetic)

    def keep_beside(self, transcript: Path, profiles: list[Profile]) -> list[Path]:
        """Returns the pages that were written."""
        return self._keep({transcript.with_suffix(""): profiles})

    def keep_in(self, folder: Path, profiles: list[Profile]) -> list[Path]:
        """Returns the sessions' pages that were written. The index is always written."""
        pages, index = folder / "sessions", folder / "index.html"
        if index.exists() and not (pages.is_dir() and is_own_page(index)):
            raise InputError(
                f"{index}: this is not the index of an archive. Move it, or give --archive another folder."
            )
        written = self._keep(grouped(profiles, lambda profile: pages / _stem(profile)))
        if history := self._loader.choose(self._loader.read(jobs_for([pages])), Selection()):
            write_files([(index, page(history))])
        return written

    def _keep(self, by_stem: dict[Path, list[Profile]]) -> list[Path]:
        stored = self._stored([path for stem in by_stem for path in takewhile(Path.exists, _names(stem))])
        planned: dict[Path, Profile] = {}
        for stem, profiles in by_stem.items():
            for profile in sorted(profiles, key=lambda each: -len(each.fingerprints)):
                if path := self._place(profile, stem, stored):
                    stored[path] = planned[path] = profile

        def write(path: Path) -> Path:
            history = History([planned[path]], self._notes).limited_to(self._detail)
            write_files([(path, page(history))])
            return path

        return list(self._run(write, list(planned)))

    def _stored(self, paths: list[Path]) -> dict[Path, Profile]:
        try:
            # As the index finds them, so that both take one profile from the cache.
            profiles = self._loader.read([Job(path=path, was_found=True) for path in paths]).profiles
        except InputError:
            return {}
        by_path = grouped(profiles, lambda profile: Path(profile.origin.path))
        return {path: own[0] for path, own in by_path.items() if len(own) == 1 and own[0].origin.is_archive}

    def _place(self, profile: Profile, stem: Path, stored: dict[Path, Profile]) -> Path | None:
        """None if a page holds all of it already. A file that is no report of one session is left alone."""
        level = self._level_of_page(profile)
        for path in _names(stem):
            old = stored.get(path)
            if old is None:
                if not path.exists():
                    return path
                continue
            old_level = old.origin.stored_detail or self._level_of_page(old)
            if allows(old_level, level) and holds_all_of(old, profile) and not self._corrects(profile, old):
                return None
            if allows(level, old_level) and holds_all_of(profile, old):
                return path
        return None

    def _corrects(self, profile: Profile, old: Profile) -> bool:
        """Whether the same calls have better figures now: a finished response, or a price that was not right."""
        new_row, old_row = profile.sessions[0], old.sessions[0]
        if profile.origin.is_archive or new_row.requests < old_row.requests:
            return False
        if self._assumes_model:
            return old_row.cost_usd is None and new_row.cost_usd is not None
        return new_row.output_tokens > old_row.output_tokens or new_row.cost_usd not in (None, old_row.cost_usd)

    def _level_of_page(self, profile: Profile) -> Detail:
        return self._detail if allows(profile.detail, self._detail) else profile.detail


def _names(stem: Path) -> Iterator[Path]:
    yield stem.with_name(f"{stem.name}.html")
    yield from (stem.with_name(f"{stem.name}-{number}.html") for number in count(2))


def _stem(profile: Profile) -> str:
    """It stays the same as the session grows, and on another machine."""
    session = profile.sessions[0]
    identity = repr((session.id, profile.fingerprints[0] or session.name))
    return f"{day(session.started) or 'undated'}-{blake2b(identity.encode(), digest_size=5).hexdigest()}"
