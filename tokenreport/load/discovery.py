"""Find the sessions of every installed agent, and make a job of each file that is named or found."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tokenreport.load.files import files_in, last_changed, last_written, real_path_finder
from tokenreport.load.job import Job
from tokenreport.read.disk import Disk
from tokenreport.read.harnesses import HARNESSES
from tokenreport.session.harness import Storage
from tokenreport.support.patterns import regex

_STORAGES = [each for harness in HARNESSES.values() if (own := harness.storage) for each in (own, *own.elsewhere)]
_JSON_SUFFIX = regex(r"\*?\.json[^/]*$")


def agent_folders() -> list[Path]:
    """List the folders to look in, whether or not anything is there."""
    return list(dict.fromkeys(folder for storage in _STORAGES for folder in storage.folders()))


def all_transcripts() -> list[Path]:
    """List every agent's transcripts, and the pages that were archived beside them, which outlive them."""
    found: list[Path] = []
    disk = Disk()
    for storage in _STORAGES:
        pages = [_JSON_SUFFIX.sub("*.html", pattern) for pattern in storage.patterns]
        found += _matches(disk, storage, list(dict.fromkeys([*storage.patterns, *pages])))
    return found


def transcript_of(session_id: str) -> Path | None:
    return next(filter(None, (storage.transcript_of(session_id) for storage in _STORAGES)), None)


def candidates_for(folder: Path) -> Iterator[Path]:
    """The transcripts that may have run in this working folder, the last written first."""
    disk = Disk()
    pairs = [(path, storage) for storage in _STORAGES for path in _matches(disk, storage, list(storage.patterns))]
    pairs = [(path, storage) for path, storage in pairs if os.path.isfile(path)]  # noqa: PTH113 (this one never raises)
    pairs.sort(key=lambda pair: last_written(pair[0]), reverse=True)
    return (path for path, storage in pairs if storage.may_have_run_in(path, folder))


def _matches(disk: Disk, storage: Storage, patterns: list[str]) -> Iterator[Path]:
    """Whatever cannot be listed is given too, so that reading it says why."""
    moved = [path for path in storage.files() if os.path.lexists(path)]
    yield from moved
    for folder in storage.folders():
        found = [disk.matches((str(folder), pattern)) for pattern in patterns]
        paths = {path for each in found for path in (*each.paths, *map(Path, each.unreadable))} - {*moved}
        yield from sorted(path for path in paths if path.parent.name not in storage.passed_over)


def jobs_for(
    named: Sequence[Path], found: Iterable[Path] = (), *, outputs: Iterable[Path] = (), written_since: float = 0
) -> list[Job]:
    """`found` are the agents' own files. One that has not changed since `written_since` holds no later request."""
    files = [path for path in named if not os.path.isdir(path)]  # noqa: PTH112 (this one never raises)
    in_folders = [file for folder in filter(os.path.isdir, named) for file in files_in(folder)]
    jobs: dict[str, Job] = {}
    for path in files:
        jobs.setdefault(os.path.realpath(path), Job(path=path))
    real_path, replaced = real_path_finder(), set(map(os.path.realpath, outputs))
    for paths, since in ((in_folders, 0), (found, written_since)):
        for path in paths:
            real = real_path(str(path))
            is_old = since > 0 and last_changed(path) < since and not os.path.isdir(path)  # noqa: PTH112
            jobs.setdefault(real, Job(path=path, was_found=True, is_output=real in replaced, is_old=is_old))
    return list(jobs.values())
