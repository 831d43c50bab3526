"""Find the folders that an environment variable or an agent's settings can move."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tokenreport.read import disk
from tokenreport.support.json_values import as_object, as_text, parse
from tokenreport.support.patterns import regex

_STRING_OR_COMMENT = regex(r'("(?:[^"\\]|\\.)*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def folder_from(variable: str, default: Path) -> Path:
    value = os.environ.get(variable)
    return Path(value).expanduser() if value else default


def folders_set_in(settings_folders: Iterable[Path], *keys: str) -> list[Path]:
    """Return the folder that each `settings.json` names under these nested keys.

    A relative one is in the working folder.
    """
    found = []
    for file in (file for folder in settings_folders for file in disk.find(folder, "settings.json")):
        # The agent could not use settings that fail here either.
        with suppress(OSError, ValueError, RuntimeError), disk.open_file(file) as opened:
            value = parse(_STRING_OR_COMMENT.sub(r"\1", opened.read().decode("utf-8-sig")))
            for key in keys:
                value = as_object(value).get(key)
            if as_text(value):
                found.append(Path(os.path.expandvars(value)).expanduser().resolve())
    return found
