"""Start loading the tokenizer and the price list while the command's own code loads and the transcript is read.

The tokenizer starts to load sooner for each library that this module does not import, msgspec above all.
"""

import os
import re
import sys
from argparse import Namespace
from contextlib import suppress
from importlib import import_module
from pathlib import Path

from tokenreport.session.model_facts import Tokenizer, facts_of
from tokenreport.size import tokenizer

_GLIMPSE_BYTES = 1 << 16
_USAGE = re.compile(rb'sage(?:_?[Mm]etadata)?":|"tokens":')
_MODEL = re.compile(rb'"model": ?"([ -!#-~]+)"')


def warm_up(arguments: Namespace) -> None:
    if arguments.watch or _reads_one_page(arguments):  # a watch loads everything only once
        tokenizer.finish()
        return
    # For a history too: after its first run there is often just one new session to read.
    tokenizer.warm_up(_likely_tokenizer(arguments))
    _load_msgspec()
    if reads_one_session(arguments):
        from tokenreport.charge.pricing import list_prices

        list_prices.warm_up()


def _load_msgspec() -> None:
    """It takes typing_extensions wherever that is installed, which doubles its time to load and is of no use here."""
    sys.modules.setdefault("typing_extensions", None)  # type: ignore[arg-type]
    try:
        import_module("msgspec")
    finally:
        if sys.modules["typing_extensions"] is None:
            del sys.modules["typing_extensions"]


def _reads_one_page(arguments: Namespace) -> bool:
    return [path.suffix for path in arguments.inputs] == [".html"]


def reads_one_session(arguments: Namespace) -> bool:
    if len(arguments.inputs) == 1:
        return not os.path.isdir(arguments.inputs[0])  # noqa: PTH112 (Path.is_dir raises for a long name)
    return bool(arguments.demo or arguments.latest or arguments.hook)


def _likely_tokenizer(arguments: Namespace) -> Tokenizer:
    """A guess from the two ends of the file. A wrong one costs time, and changes no result."""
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
