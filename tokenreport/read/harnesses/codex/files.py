"""Find what belongs with a rollout: its thread's other files and title, its subagents', and those it continues."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from tokenreport.read import disk
from tokenreport.read.companions import by_first_record
from tokenreport.read.harnesses.codex.records import Header, read_header
from tokenreport.read.source import Source, open_source
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import Json, as_text
from tokenreport.support.patterns import regex

SESSIONS = "sessions"
ARCHIVE = "archived_sessions"
_MOST_DAYS = 400
_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_IDS = regex(rf"(?:(?P<reverted_thread>{_UUID})_)?(?P<rollout>{_UUID})\.jsonl")


class File(Struct, frozen=True, kw_only=True):
    path: Path | None
    header: Header

    @property
    def rollout_id(self) -> str:
        found = self._ids_in_name()
        return found["rollout"] if found else self.header.thread_id

    @property
    def is_revert(self) -> bool:
        found, header = self._ids_in_name(), self.header
        if found and found["reverted_thread"]:
            return True
        if header.base is None:
            return False
        return header.base.rollout_id == header.thread_id or not (header.is_fork or header.parent_id)

    @property
    def part(self) -> Hashable:
        """This is equal for copies of one file, such as a rollout and its compressed twin."""
        header = self.header
        return header.thread_id, (header.created, header.base) if header.base or self.is_revert else None

    def _ids_in_name(self) -> re.Match[str] | None:
        return _IDS.search(self.path.name) if self.path else None


def file_of(source: Source) -> File:
    return File(path=source.path, header=read_header(source.first_record))


def peek_files(paths: Iterable[Path]) -> list[File]:
    """Plain files come before their compressed twins, which may be older."""
    files = []
    for path in sorted(set(paths), key=lambda path: (path.suffix != ".jsonl", path)):
        try:
            with open_source(path) as source:
                files.append(file_of(source))
        except InputError:
            continue  # what needs it says that it is missing
    return files


def is_twin(path: Path, plain: Path) -> bool:
    return plain.suffix == ".jsonl" and path.with_suffix("") == plain


def home_of(path: Path) -> Path | None:
    """Return the folder that holds `sessions` and `archived_sessions`, where the rollout lies in one of them."""
    folder = path.parent.resolve()
    if folder.name == ARCHIVE:
        return folder.parent
    return tree.parent if (tree := _dated_tree(path)) and tree.name == SESSIONS else None


def near(path: Path, thread_id: str, times: list[float]) -> list[Path]:
    """Find the files of a thread and its subagents: beside this one, and under the days it spans in any zone."""
    folders = [path.parent]
    if times and (tree := _dated_tree(path)):
        first, last = datetime.fromtimestamp(min(times), UTC), datetime.fromtimestamp(max(times), UTC)
        days = (first + timedelta(days=offset) for offset in range(-1, min((last - first).days, _MOST_DAYS) + 3))
        own = path.parent.resolve()
        folders += [folder for day in days if (folder := tree / f"{day:%Y/%m/%d}") != own]
    return [found for folder in folders for found in disk.look_up(folder, "*.jsonl*", _by_owner, thread_id) or []]


def anywhere(path: Path, uuid: str) -> list[Path]:
    """Return the files with this id in their names, of any day or archived.

    It lists every day, so it is a last resort.
    """
    home = home_of(path)
    return named(uuid, tree=_dated_tree(path), folders=[path.parent, *([home / ARCHIVE] if home else [])])


def named(uuid: str, *, tree: Path | None, folders: list[Path]) -> list[Path]:
    if not is_id(uuid):
        return []
    pattern = f"*{uuid}*.jsonl*"
    dated = disk.find(tree, f"*/*/*/{pattern}") if tree else []
    return dated + [path for folder in folders for path in disk.find(folder, pattern)]


def is_id(text: str) -> bool:
    """Tell whether it can stand in a file's name, and in a glob, as it is."""
    return bool(re.fullmatch(r"[\w-]{1,100}", text))


def _dated_tree(path: Path) -> Path | None:
    """Return the folder above `YYYY/MM/DD`."""
    folder = path.parent.resolve()
    if folder.name == ARCHIVE:
        return folder.parent / SESSIONS
    return folder.parents[2] if len(folder.parts) > 3 and all(map(str.isdigit, folder.parts[-3:])) else None


def _by_owner(paths: list[Path]) -> dict[str, list[Path]]:
    return by_first_record(paths, _owner)


def _owner(first_record: Json) -> str:
    header = read_header(first_record)
    return header.parent_id or header.thread_id


def indexed_title(thread_id: str, rollout: Path | None) -> str:
    home = home_of(rollout) if rollout else None
    return (home and disk.look_up(home, "session_index.jsonl", _titles_by_thread, thread_id)) or ""


def _titles_by_thread(paths: list[Path]) -> dict[str, str]:
    titles: dict[str, str] = {}
    for path in paths:
        with suppress(InputError), open_source(path) as source:
            titles |= {as_text(record.get("id")): as_text(record.get("thread_name")) for _, record in source.objects()}
    return titles
