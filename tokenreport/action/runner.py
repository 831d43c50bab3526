"""Read the runner's variables, and give it outputs, annotations and a summary."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from tokenreport.support.errors import InputError

Level = Literal["notice", "warning", "error"]


def variable(name: str) -> str:
    if not (value := os.environ.get(name)):
        raise InputError(f"{name} is not set. Run this as a step of a GitHub workflow, through action.yml.")
    return value


def set_outputs(outputs: Mapping[str, object]) -> None:
    """None is written as an empty string. No value can hold the random mark that ends it."""
    for name, value in outputs.items():
        end = secrets.token_hex()
        _append("GITHUB_OUTPUT", f"{name}<<{end}\n{'' if value is None else value}\n{end}\n")


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def annotate(level: Level, message: str) -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=tokenreport::{escaped}")


def log(text: str) -> None:
    """The runner obeys commands that it finds in a log, and this text may quote a transcript."""
    resume = secrets.token_hex()
    print(f"::stop-commands::{resume}\n{text.rstrip()}\n::{resume}::")


def _append(file_variable: str, text: str) -> None:
    with Path(variable(file_variable)).open("a", encoding="utf-8", newline="\n") as file:
        file.write(text)
