"""Keep a page for each session, so that the pages can stand in for transcripts that an agent has deleted."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import blake2b
from itertools import takewhile
from pathlib import Path

from filelock import FileLock

from tokenreport.archive.index import INDEX, PAGES, is_index
from tokenreport.archive.opening import is_damaged, is_own_page, open_archive
from tokenreport.archive.placing import PagePlan, is_what_if, page_names, stem_of
from tokenreport.cli.messages import say
from tokenreport.cli.outputs import page
from tokenreport.cli.writing import remove_staged_files, write_files, writing
from tokenreport.history.duplicates.count_once import holds_all_of, own_requests
from tokenreport.history.history import History
from tokenreport.history.notes import Notes
from tokenreport.history.profile import Profile
from tokenreport.history.selection import Selection
from tokenreport.load.discovery import jobs_for
from tokenreport.load.job import Job
from tokenreport.load.loader import Inputs, Loader
from tokenreport.read.source import open_source
from tokenreport.schema.detail import Detail, allows
from tokenreport.support.errors import InputError
from tokenreport.support.figures import first_few, plural
from tokenreport.support.grouping import grouped
from tokenreport.support.pool import Pool
from tokenreport.wording.warnings import warning_sentence

_LOCK = ".tokenreport-lock"


class ArchiveWriter:
    def __init__(self, loader_at: Callable[[Detail], Loader], pool: Pool, detail: Detail, *, synthetic: bool) -> None:
        """`detail` is the level of the new pages."""
        self._loader_at, self._pool, self._detail = loader_at, pool, detail
        self._notes = Notes(synthetic=synthetic)

    def keep_beside(self, transcript: Path, profiles: list[Profile]) -> list[Path]:
        """Keep the sessions' pages beside their transcript, and return those that were written."""
        stem, folder = transcript.with_suffix(""), transcript.resolve().parent
        # The agent's folder gets no file but the page.
        name = blake2b(bytes(folder), digest_size=8).hexdigest()
        with _locked(folder, Path(tempfile.gettempdir(), f"{_LOCK}-{name}")):
            _, held = self._read([Job(path=path, was_found=True) for path in takewhile(Path.exists, page_names(stem))])
            plan = PagePlan(_by_page(held.profiles), stem)
            self._offer(plan, profiles, lambda _: stem)
            return self._write(plan)

    def keep_in(self, folder: Path, profiles: list[Profile]) -> list[Path]:
        """Keep the sessions in an archive, and return the new and grown pages. The index is always written, last."""
        pages, index = folder / PAGES, folder / INDEX
        _refuse_foreign_index(index)
        with _locked(folder, folder / _LOCK):
            remove_staged_files(pages)
            stored = jobs_for([pages]) if pages.exists() else []
            _, held = self._read([*stored, *([Job(path=index, was_found=True)] if index.exists() else [])])
            plan = PagePlan({path: each for path, each in _by_page(held.profiles).items() if path != index})
            restored = _restore(plan, held, index)
            self._offer(plan, profiles, lambda profile: pages / stem_of(profile))
            written = self._write(plan)
            if restored:
                say(f"restored {_named(restored)} from the archive's index.")
            _set_aside_if_needed(index, held)
            self._write_index(index)
            return [path for path in written if path not in restored]

    def _read(self, jobs: list[Job]) -> tuple[Loader, Inputs]:
        """Pages are read in all their detail. The cache holds no excerpts, so those are asked for only if any has."""
        loader = self._loader_at("titles")
        inputs = loader.read(jobs, may_be_empty=True)
        if any(profile.origin.stored_detail == "excerpts" for profile in inputs.profiles):
            loader = self._loader_at("excerpts")
            inputs = loader.read(jobs, may_be_empty=True)
        return loader, inputs

    def _offer(self, plan: PagePlan, profiles: list[Profile], stem_for: Callable[[Profile], Path]) -> None:
        for profile in sorted(profiles, key=lambda each: -len(each.fingerprints)):
            plan.offer(profile.limited_to(self._detail), stem_for(profile))
        if plan.kept_beside:
            say(
                f"kept {_named(plan.kept_beside)} beside a newer page, which lacks some of its requests, usage, prices "
                "or detail. Reports count each call once, from the better page."
            )
        if plan.too_detailed:
            say(
                f"kept {_named(plan.too_detailed)} of an earlier release, for the detail that this run lacks. To add "
                "activities, limits and pull requests, run this again with the --detail that the archive was made with."
            )
        if plan.owned_by_others:
            say(f"warning: kept the owner of {_named(plan.owned_by_others)}, although another was given.")

    def _write(self, plan: PagePlan) -> list[Path]:
        return list(self._pool.map(partial(_write_page, self._notes), list(plan.to_write.items())))

    def _write_index(self, index: Path) -> None:
        pages = index.with_name(PAGES)
        loader, inputs = self._read(jobs_for([pages]) if pages.exists() else [])
        history = loader.choose(inputs, Selection())
        if history is None:
            return
        for profile in history.profiles:
            profile.sessions[0].page = Path(profile.origin.path).relative_to(index.parent).as_posix()
        write_files([(index, page(history, self._pool))], durable=True)
        for warning in inputs.notes.warnings:
            say(f"warning: in the archive: {warning_sentence(warning)}")
        if self._detail == "numbers" and allows(history.detail, "labels"):
            say(f"warning: {index.parent} holds names from earlier runs. For figures only, archive to a new folder.")


def bills_of(profiles: list[Profile], read_without_model: Callable[[], list[Profile]]) -> list[Profile]:
    """Give the sessions the prices of the models that they used. A what-if is never kept as the bill."""
    bills = [profile for profile in profiles if not is_what_if(profile)]
    what_ifs = list(filter(is_what_if, profiles))
    if reports := [profile.origin.path for profile in what_ifs if profile.origin.is_archive]:
        say(f"warning: {reports[0]} was made with --model, so it is not kept as a bill. Give its transcript.")
    if len(reports) < len(what_ifs):
        bills += [profile for profile in read_without_model() if not profile.origin.is_archive]
        say("the pages that are kept have the prices of the logged models, and not those of --model.")
    return bills


def _write_page(notes: Notes, planned: tuple[Path, Profile]) -> Path:
    path, profile = planned
    write_files([(path, page(History([profile], notes)))], durable=True)
    return path


@contextmanager
def _locked(folder: Path, lock_file: Path) -> Iterator[None]:
    """Wait for any other writer. The system frees the lock of one that was killed, whose staged files then go."""
    lock = FileLock(lock_file)
    with writing(lock_file.parent):
        lock_file.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    try:
        remove_staged_files(folder)
        yield
    finally:
        lock.release()


def _refuse_foreign_index(index: Path) -> None:
    if not index.exists() or (index.with_name(PAGES).is_dir() and (is_own_page(index) or is_damaged(index))):
        return
    if is_own_page(index):  # an archive that has lost all its pages, or else someone's report
        with open_source(index) as source:
            if (stored := open_archive(source)) and is_index(index, stored.report.sessions):
                return
    raise InputError(f"{index}: this is not the index of an archive. Move it, or give --archive another folder.")


def _by_page(profiles: list[Profile]) -> dict[Path, Profile]:
    by_path = grouped(profiles, lambda profile: Path(profile.origin.path))
    return {path: own[0] for path, own in by_path.items() if len(own) == 1 and own[0].origin.is_archive}


def _restore(plan: PagePlan, held: Inputs, index: Path) -> list[Path]:
    """Offer the sessions that were read from the index, where they hold a call that no page does."""
    if all(profile.origin.path != str(index) for profile in held.profiles):
        return []
    counted = (profile for profile, own in zip(held.profiles, own_requests(held.profiles), strict=True) if own)
    # An index of one session is always read, and may be the copy that counts although its page is there.
    pages = grouped((each for each in held.profiles if each.origin.path != str(index)), lambda each: each.started)
    lost = [
        profile
        for profile in counted
        if profile.origin.path == str(index)
        and not any(holds_all_of(page, profile) for page in pages.get(profile.started, ()))
    ]
    return [path for profile in lost if (path := plan.offer(profile, index.with_name(PAGES) / stem_of(profile)))]


def _set_aside_if_needed(index: Path, held: Inputs) -> None:
    """The index is about to be replaced. Say if it was damaged, and keep it if it holds what no page does."""
    if any(warning.code == "lost_pages" for warning in held.notes.warnings):
        kept = next(path for path in page_names(index.with_suffix("")) if not path.exists())
        write_files([(kept, index.read_bytes())], durable=True)
        say(f"warning: pages are gone whose sessions the index holds only in a sum. It is kept as {kept}.")
    elif index.exists() and (not index.stat().st_size or any(INDEX in each.files for each in held.notes.warnings)):
        say(f"{index} could not be read, and is made again from the pages.")


def _named(paths: list[Path]) -> str:
    return f"{plural(len(paths), 'page')} ({first_few([path.name for path in paths], 3)})"
