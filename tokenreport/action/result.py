"""Hold what the first step leaves for the later ones."""

from pathlib import Path
from typing import Self

import msgspec
from msgspec import Struct

from tokenreport.action import runner
from tokenreport.action.base_runs import BaseRun
from tokenreport.action.series import Series

FAILED = 2


class Result(Struct, kw_only=True):
    series: Series
    comment_on: int | None  # a pull request's number
    commit: str
    is_from_fork: bool
    baseline_branch: str
    baseline_runs: list[BaseRun]
    has_report: bool = False
    status: int = 0  # the command's exit statuses: 1 is over budget
    reason: str = ""  # for a status other than 0
    unchecked_budget: str = ""  # a relative one that had no baseline
    note: str = ""  # why there was no baseline

    @property
    def markdown_file(self) -> Path:
        return self.series.folder / "report.md"

    def save(self) -> Path:
        file = self.series.folder / "result.json"
        file.write_bytes(msgspec.json.encode(self))
        return file

    @classmethod
    def load(cls) -> Self:
        return msgspec.json.decode(Path(runner.variable("RESULT")).read_bytes(), type=cls)
