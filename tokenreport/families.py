"""What a model's name says about it."""

import re
from functools import cache
from typing import Literal, NamedTuple

_CLAUDE = re.compile(r"claude-(?:(?P<line>[a-z]+)-)?(?P<major>\d)(?:[-.](?P<minor>\d)(?!\d))?(?:-(?P<later>[a-z]+))?")
_OPENAI = re.compile(r"gpt-(?P<major>\d+)(?:\.(?P<minor>\d+))?(?P<omni>o)?|(?:^|/)(?P<series>o\d\b|codex)")
_GEMINI = re.compile(r"gemini-(?P<major>\d+)(?:\.(?P<minor>\d+))?")


class Family(NamedTuple):
    provider: Literal["anthropic", "openai", "google", "other"]
    line: str = ""
    version: tuple[int, int] = (0, 0)


@cache
def family_of(model: str) -> Family:
    name = model.lower()[:200]
    if found := _CLAUDE.search(name):
        return Family("anthropic", found["line"] or found["later"] or "", _version(found))
    if found := _OPENAI.search(name):
        # The reasoning series frames and counts text as GPT-5 does, and GPT-4o as GPT-4.1 does.
        return Family("openai", version=(5, 0) if found["series"] else (4, 1) if found["omni"] else _version(found))
    if found := _GEMINI.search(name):
        return Family("google", version=_version(found))
    return Family("other")


def _version(found: re.Match[str]) -> tuple[int, int]:
    return int(found["major"]), int(found["minor"] or 0)
