"""Read the inputs of action.yml, which arrive as text in INPUT_* variables."""

import glob
import os
from pathlib import Path

from msgspec import Struct

from tokenreport.support.errors import InputError
from tokenreport.support.patterns import regex

_MOST_BASELINE_RUNS = 20
_BUDGET = regex(r"\$?\d*\.?\d+|\+?\d*\.?\d+%")


class Inputs(Struct, kw_only=True):
    transcripts: list[Path]
    name: str
    fail_over: str
    baselines: list[Path]  # given by the workflow, in place of the base branch's
    baseline_branch: str
    baseline_runs: int
    options: list[str]  # passed on to the command
    comments: bool
    pull_request: int | None

    @property
    def has_relative_budget(self) -> bool:
        return self.fail_over.endswith("%")


def read_inputs() -> Inputs:
    if not (transcripts := _paths("transcript")):
        raise InputError("The input `transcript` is empty. Check that the agent's step ran, and gave a path.")
    if (fail_over := text_input("fail-over")) and not _BUDGET.fullmatch(fail_over):
        raise InputError(f"The input `fail-over` is {fail_over!r}. Give dollars or a percentage, such as 2.50 or 20%.")
    if (runs := _number("baseline-runs") or 0) > _MOST_BASELINE_RUNS:
        raise InputError(f"The input `baseline-runs` is {runs}. Give at most {_MOST_BASELINE_RUNS}.")
    inputs = Inputs(
        transcripts=transcripts,
        name=text_input("name"),
        fail_over=fail_over.removeprefix("+"),
        baselines=_paths("baseline"),
        baseline_branch=text_input("baseline-branch"),
        baseline_runs=runs,
        options=[f"--{name}={value}" for name in ("detail", "model", "prices") if (value := text_input(name))],
        comments=_switch("comment"),
        pull_request=_number("pull-request"),
    )
    if inputs.has_relative_budget and not (inputs.baselines or inputs.baseline_runs):
        raise InputError("A `fail-over` in percent needs a baseline. Give `baseline`, or `baseline-runs` above 0.")
    return inputs


def text_input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper().replace('-', '_')}", "").strip()


def _number(name: str) -> int | None:
    text = text_input(name)
    if text and not text.isdecimal():
        raise InputError(f"The input `{name}` is {text!r}. Give a whole number.")
    return int(text) if text else None


def _switch(name: str) -> bool:
    text = text_input(name)
    if text.lower() not in ("true", "false"):
        raise InputError(f"The input `{name}` is {text!r}. Give true or false.")
    return text.lower() == "true"


def _paths(name: str) -> list[Path]:
    """They are made absolute, so that the command takes none for an option or for standard input."""
    patterns = filter(None, map(str.strip, text_input(name).splitlines()))
    return [path.absolute() for pattern in patterns for path in _matches(pattern)]


def _matches(pattern: str) -> list[Path]:
    """A pattern that matches nothing is kept, so that the report says what is missing."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111 (this one never raises)
    if os.path.lexists(pattern):
        return [Path(pattern)]
    found = glob.glob(pattern, recursive=True, include_hidden=True)  # noqa: PTH207 (the pattern may be absolute)
    return list(map(Path, sorted(found) or [pattern]))
