"""Files that belong to the transcript being read, such as its subagents'."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from tokenreport.errors import InputError
from tokenreport.model import Notice, Session
from tokenreport.source import Source, open_source
from tokenreport.values import Json
from tokenreport.wording import first_few, plural, quoted


def read_related(session: Session, path: Path, read: Callable[[Source], object]) -> None:
    try:
        with open_source(path) as source:
            read(source)
            note_source(session, source)
    except InputError:
        message = f"The subagent transcript {quoted(path.name)} could not be read, so its cost is missing."
        session.files.append(path)
        session.notices.append(Notice("missing_subagent", message))


def note_source(session: Session, source: Source) -> None:
    """Record that a file was read, and which of its lines were lost."""
    session.files += [source.path] if source.path else []
    if lines := sorted(set(source.damaged_lines)):
        name = quoted(Path(source.name).name)
        message = f"Skipped {plural(len(lines), 'damaged line')} of {name}: line {first_few(lines, 20)}."
        session.notices.append(Notice("damaged_lines", message))


def note_missing_subagents(session: Session, count: int) -> None:
    if count:
        message = (
            f"The transcripts of {plural(count, 'subagent')} were not found, so that cost is missing or incomplete. "
            "Keep them where the harness wrote them, beside this one."
        )
        session.notices.append(Notice("missing_subagent", message))


def index_folder(folder: Path, pattern: str, key: Callable[[Json], str]) -> dict[str, list[Path]]:
    """The folder's matching files, by a key from each one's first record."""
    return _index(folder, pattern, key, folder.stat().st_mtime_ns) if folder.is_dir() else {}


# Every session in a folder asks the same question. Adding a file changes the folder's time.
@lru_cache(maxsize=64)
def _index(folder: Path, pattern: str, key: Callable[[Json], str], _changed: int) -> dict[str, list[Path]]:
    index: dict[str, list[Path]] = {}
    for path in sorted(filter(Path.is_file, folder.glob(pattern))):
        try:
            with open_source(path) as source:
                index.setdefault(key(next(source.peek(), {})), []).append(path)
        except InputError:
            continue
    index.pop("", None)
    return index
