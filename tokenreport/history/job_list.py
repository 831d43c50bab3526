"""Named and found paths -> a job for each file."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from tokenreport.history.files import files_in, last_written, real_path_finder
from tokenreport.history.job import Job


def jobs_for(
    named: Sequence[Path], found: Iterable[Path] = (), *, outputs: Iterable[Path] = (), written_since: float = 0
) -> list[Job]:
    """Those that were only found are passed over if they were last written too long ago."""
    files = [path for path in named if not os.path.isdir(path)]  # noqa: PTH112 (this one never raises)
    folders = list(filter(os.path.isdir, named))
    jobs: dict[str, Job] = {}
    for path in files:
        jobs.setdefault(os.path.realpath(path), Job(path=path))
    real_path, replaced = real_path_finder(), set(map(os.path.realpath, outputs))
    for path in (*(file for folder in folders for file in files_in(folder)), *found):
        if written_since <= 0 or last_written(path) >= written_since:
            real = real_path(str(path))
            jobs.setdefault(real, Job(path=path, was_found=True, is_output=real in replaced))
    return list(jobs.values())
