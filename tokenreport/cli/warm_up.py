"""Guess which tokenizer a run will need, so that it can load while the command's own code does."""

from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

from tokenreport.session.model_facts import Tokenizer, facts_of
from tokenreport.size import background
from tokenreport.support.patterns import regex

_GLIMPSE_BYTES = 1 << 16
_USAGE = regex(rb'sage(?:_?[Mm]etadata)?":|"tokens":')
_MODEL = regex(rb'"model": ?"([ -!#-~]+)"')


def warming_up(arguments: Namespace) -> AbstractContextManager[None]:
    """A history needs it too: after its first run there is often just one new session to read."""
    reads_one_page = [path.suffix for path in arguments.inputs] == [".html"]
    if arguments.jobs == 1 or arguments.watch or reads_one_page:
        return nullcontext()
    return background.loading(_likely_tokenizer(arguments))


def _likely_tokenizer(arguments: Namespace) -> Tokenizer:
    """Guess from the two ends of the file. A wrong guess costs time, and changes no result."""
    ends = _ends_of(arguments.inputs[0]) if arguments.inputs else b""
    if not ends or _USAGE.search(ends):
        return "stand-in"
    named = _MODEL.search(ends)
    return facts_of(named[1].decode() if named else arguments.model).tokenizer


def _ends_of(path: Path) -> bytes:
    with suppress(OSError, ValueError):
        if path.is_file() and not path.is_relative_to("/dev"):  # nothing may be taken from a pipe or a shared stream
            with path.open("rb") as file:
                start = file.read(_GLIMPSE_BYTES)
                file.seek(max(len(start), path.stat().st_size - _GLIMPSE_BYTES))
                return start + file.read(_GLIMPSE_BYTES)
    return b""
