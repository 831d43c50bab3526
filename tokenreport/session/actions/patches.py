"""Find the files that a patch changes."""

import re

from tokenreport.session.actions.action import Action
from tokenreport.support.patterns import regex

PATCH_START = "*** Begin Patch"
_HEADER = regex(r"^\*\*\* (?:Add|Update|Delete) File: ([^\r\n]+)", re.MULTILINE)


def describe_patch(patch: str, folder: str = "") -> Action:
    headers = _HEADER.findall(patch, max(patch.find(PATCH_START), 0))
    return Action("edit", paths=tuple(dict.fromkeys(headers)), folder=folder, quiet=True)
