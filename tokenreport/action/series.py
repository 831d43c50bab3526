"""Tell one use of the Action from another, by a name that stays the same from run to run."""

import hashlib
import json
import os
import re
from itertools import count
from pathlib import Path, PurePosixPath

from msgspec import Struct

from tokenreport.action import runner

_LONGEST_SLUG = 80


class Series(Struct, kw_only=True):
    """The reports of one use share a comment and an artifact's name, and are each other's baselines."""

    title: str
    key: str  # safe in a file's name and in an HTML comment

    @property
    def artifact(self) -> str:
        return f"tokenreport-{self.key}.html"

    @property
    def artifact_of_failed_job(self) -> str:
        """An agent that stopped early was cheap. Under this name, its report is never found as a baseline."""
        return f"tokenreport-{self.key}-failed.html"

    @property
    def folder(self) -> Path:
        """The runner empties its temporary folder between jobs."""
        return Path(runner.variable("RUNNER_TEMP"), f"tokenreport-{self.key}")


def claim_series(name: str) -> Series:
    """Make the series' folder. A later use of the same name in this job finds it there, and takes a number."""
    matrix = json.loads(os.environ.get("MATRIX") or "null") or {}
    title = name or f"{_workflow()} / {runner.variable('GITHUB_JOB')}"
    if matrix:
        title += f" ({', '.join(value if isinstance(value, str) else json.dumps(value) for value in matrix.values())})"
    numbered = (_series(title if number == 1 else f"{title} {number}") for number in count(1))
    series = next(each for each in numbered if not each.folder.exists())
    series.folder.mkdir()
    return series


def _workflow() -> str:
    """Take the workflow's file name from owner/repository/.github/workflows/NAME.yml@ref."""
    return PurePosixPath(runner.variable("GITHUB_WORKFLOW_REF").partition("@")[0]).stem


def _series(title: str) -> Series:
    digest = hashlib.sha256(title.encode()).hexdigest()[:8]
    return Series(title=title, key=f"{slug(title)}-{digest}".lstrip("-"))


def slug(text: str) -> str:
    return re.sub("[^a-z0-9]+", "-", text.lower())[:_LONGEST_SLUG].strip("-")
