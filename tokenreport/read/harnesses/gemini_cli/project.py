"""Find which folder a chat ran in. Its header holds only the SHA-256 of that path."""

import re
from collections.abc import Iterator
from pathlib import Path

from tokenreport.read import disk
from tokenreport.read.harnesses.gemini_cli.injected import SESSION_CONTEXT
from tokenreport.session.model import Session
from tokenreport.support.json_values import as_object, as_text
from tokenreport.support.patterns import regex

_LISTED_FOLDER = regex(r"^ *- (.+)$|working in the directory: (.+)$", re.MULTILINE)


def hash_of(folder: str) -> str:
    from hashlib import sha256

    return sha256(folder.encode(errors="replace")).hexdigest()


def noted_root(transcript: Path) -> str:
    """Newer versions note the path beside the project's `chats`."""
    project = next((folder.parent for folder in transcript.absolute().parents[:2] if folder.name == "chats"), None)
    if project is None:
        return ""
    try:
        with disk.open_file(project / ".project_root") as file:
            return file.read().decode().strip()
    except (OSError, ValueError):
        return ""


def find_root(session: Session, project_hash: str, transcript: Path | None) -> str:
    return next((folder for folder in _candidates(session, transcript) if hash_of(folder) == project_hash), "")


def _candidates(session: Session, transcript: Path | None) -> Iterator[str]:
    for block in (block for request in session.requests[:1] for block in request.added):
        if block.name == SESSION_CONTEXT:
            yield from (found[1] or found[2] for found in _LISTED_FOLDER.finditer(block.text))
    if transcript:
        yield noted_root(transcript)
    arguments = (as_object(block.arguments) for request in session.requests for block in request.output)
    for path in (as_text(value) for each in arguments for key, value in each.items() if key.endswith("path")):
        yield from (path[: separator.start()] for separator in re.finditer(r"[/\\]|$", path[:1000]))
