"""Write the command's messages to standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from tokenreport.privacy.masking import printable

_LONGEST_CAUSE = 200
_SECONDS_BETWEEN_UPDATES = 0.1

Result = TypeVar("Result")


def say(message: str) -> None:
    write_error_stream(f"tokenreport: {printable(message)}\n")


def write_error_stream(text: str) -> None:
    """A message that cannot be shown changes neither the outputs nor the exit status."""
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()


def with_progress(results: Iterator[Result], total: int) -> Iterator[Result]:
    """Pass on what came of each file, and on a terminal show how many have been read."""
    shown, shown_at = "", time.monotonic()
    try:
        for done, result in enumerate(results, 1):
            if sys.stderr.isatty() and time.monotonic() - shown_at > _SECONDS_BETWEEN_UPDATES:
                shown, shown_at = f"tokenreport: read {done:,} of {total:,} files", time.monotonic()
                write_error_stream(f"\r{shown}")
            yield result
    finally:
        if shown:
            write_error_stream(f"\r{' ' * len(shown)}\r")


def describe_unexpected(error: BaseException) -> str:
    """Write one line for an error that no part of the command has put into words."""
    if isinstance(error, MemoryError):
        return "there is not enough memory. Free some, or give fewer files at once."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    cause = " ".join(str(error).split())[:_LONGEST_CAUSE]
    return (
        f"unexpected {type(error).__name__}{_place(error)}: {cause}. This is a fault in tokenreport; "
        "PYTHONDEVMODE=1 shows where it arose."
    )


def _place(error: BaseException) -> str:
    """Name the innermost line of our own code. An error that only passes on another, as from a worker, has none."""
    from traceback import walk_tb

    package = Path(__file__).parents[1]
    places = [(Path(frame.f_code.co_filename), line) for frame, line in walk_tb(error.__traceback__)]
    own = [f" at {path.relative_to(package).as_posix()}:{line}" for path, line in places if package in path.parents]
    return own[-1] if own and not error.__cause__ else ""
