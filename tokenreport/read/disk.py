"""This is the one door through which readers reach files and folders.

It notes what each reading depends on, so that the cache knows when that has changed, and what could not be read.
"""

import errno
import fnmatch
import os
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, TypeVar

from msgspec import Struct

from tokenreport.support.patterns import regex

_CLOCK_TICK = 20_000_000  # in nanoseconds; a file's time can lag the clock by this much
_ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL)  # nothing is there, or could be
_WILDCARD = regex(r"[*?[]")

Value = TypeVar("Value")
FileState = tuple[int, int, int, int] | None  # when it was written and changed, its size and its inode
Listing = tuple[str, str]  # a folder and a glob
Index = tuple[str, str, str]  # a listing, and the name of a function that makes a table of its files


class Dependencies(Struct, kw_only=True):
    """Dependencies are what the disk answered during one reading. The same answers would give the same result."""

    files: dict[str, FileState] = {}  # as each was just before it was opened
    listings: dict[Listing, str] = {}  # a digest of the matches
    entries: dict[tuple[Index, str], str] = {}  # a digest of what an index holds under one key
    unreadable: dict[str, bool] = {}  # with whether a notice has named it
    is_settled: bool = True  # false if a file was so new that another write might not change its time

    @property
    def searched(self) -> list[Listing]:
        return [*self.listings, *((folder, pattern) for (folder, pattern, _), _ in self.entries)]

    @property
    def may_be_cached(self) -> bool:
        return self.is_settled and not self.unreadable


class Matches(Struct, frozen=True):
    paths: list[Path]
    unreadable: list[str]  # folders that may hold more, and links that lead nowhere
    digest: str


class Disk:
    """This is the disk as one run sees it.

    Sessions in a folder ask the same questions, so each is answered only once.
    """

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, os.DirEntry[str]]] = {}
        self._matches: dict[Listing, Matches] = {}
        self._indexes: dict[Index, tuple[Mapping[str, Any], Dependencies]] = {}

    def matches(self, listing: Listing) -> Matches:
        """Return the files that match a glob, in order. Unlike `Path.glob`, this says where it could not look."""
        if listing not in self._matches:
            folder, pattern = listing
            unreadable: list[str] = []
            found = sorted(self._walk(folder, pattern.split("/"), unreadable))
            digest = digest_of(found + unreadable)
            self._matches[listing] = Matches(sorted(map(Path, found)), list(dict.fromkeys(unreadable)), digest)
        return self._matches[listing]

    def index(self, index: Index) -> tuple[Mapping[str, Any], Dependencies]:
        """Return the table, and what it was made from."""
        if index not in self._indexes:
            folder, pattern, builder = index
            with visit(self) as dependencies:
                table = resolve_name(builder)(find(Path(folder), pattern))
            self._indexes[index] = table, dependencies
        return self._indexes[index]

    def _walk(self, path: str, parts: list[str], unreadable: list[str]) -> Iterator[str]:
        try:
            if parts in ([], [""]):  # a glob that ends in a slash asks for folders
                is_wanted = stat.S_ISDIR if parts else stat.S_ISREG
                yield from [path] if is_wanted(os.stat(path).st_mode) else []  # noqa: PTH116 (pathlib is slow)
                return
            for name, rest, is_file in self._steps(path, parts):
                if not is_file:
                    yield from self._walk(os.path.join(path, name), rest, unreadable)  # noqa: PTH118
                elif not rest:
                    yield os.path.join(path, name)  # noqa: PTH118
            if parts[0] == "**":
                yield from self._walk(path, parts[1:], unreadable)
        except OSError as error:
            if error.errno not in _ABSENT or (not parts and os.path.islink(path)):  # noqa: PTH114
                unreadable.append(path)
        except ValueError:  # no file can have this name
            return

    def _steps(self, folder: str, parts: list[str]) -> list[tuple[str, list[str], bool]]:
        """Give each name that the glob's next part leads to, the parts left, and whether it is a plain file."""
        part, *rest = parts
        if not _WILDCARD.search(part):
            return [(part, rest, False)]
        if folder not in self._folders:
            with os.scandir(folder) as entries:
                self._folders[folder] = {entry.name: entry for entry in entries}
        named = self._folders[folder]
        if part == "**":
            return [(name, parts, False) for name, entry in named.items() if entry.is_dir(follow_symlinks=False)]
        return [(name, rest, named[name].is_file(follow_symlinks=False)) for name in fnmatch.filter(named, part)]


_visit: ContextVar[tuple[Disk, Dependencies]] = ContextVar("visit")


@contextmanager
def visit(disk: Disk | None = None) -> Iterator[Dependencies]:
    """Note everything that is asked of the disk within this block."""
    dependencies = Dependencies()
    token = _visit.set((disk or Disk(), dependencies))
    try:
        yield dependencies
    finally:
        _visit.reset(token)


def open_file(path: Path) -> IO[bytes]:
    size_of(path)
    try:
        return path.open("rb")
    except OSError as error:
        if error.errno not in _ABSENT:
            note_unreadable(path)
        raise


def size_of(path: Path) -> int | None:
    """Return a file's size, or None if nothing is there."""
    _, dependencies = _current()
    state = dependencies.files.setdefault(str(path), state_of(str(path)))
    if state and max(state[:2]) >= time.time_ns() - _CLOCK_TICK:
        dependencies.is_settled = False
    return state[2] if state else None


def find(folder: Path, pattern: str) -> list[Path]:
    """Return the files that match a glob, in order. The list is shared, so it must not be changed."""
    disk, dependencies = _current()
    matches = disk.matches((str(folder), pattern))
    dependencies.listings[str(folder), pattern] = matches.digest
    for path in matches.unreadable:
        note_unreadable(path)
    return matches.paths


def look_up(folder: Path, pattern: str, build: Callable[[list[Path]], Mapping[str, Value]], key: str) -> Value | None:
    """Return one entry of a table that a module's function `build` makes of the matching files.

    A reading then depends on this entry alone, and outlives changes to what the files say about other sessions.
    """
    disk, dependencies = _current()
    index = (str(folder), pattern, f"{build.__module__}:{build.__name__}")
    table, sources = disk.index(index)
    value: Value | None = table.get(key)
    dependencies.entries[index, key] = digest_of(value)
    for path in sources.unreadable:
        note_unreadable(path)
    return value


def note_unreadable(path: Path | str, *, is_named: bool = False) -> None:
    """`is_named` is for a reader that gives its own notice of this file."""
    _, dependencies = _current()
    dependencies.unreadable[str(path)] = is_named or dependencies.unreadable.get(str(path), False)


def take_unreadable() -> list[Path]:
    """Return the files and folders that could not be read, and that no notice has named yet."""
    _, dependencies = _current()
    unnamed = [path for path, is_named in dependencies.unreadable.items() if not is_named]
    dependencies.unreadable.update(dict.fromkeys(unnamed, True))
    return list(map(Path, unnamed))


def state_of(file: str) -> FileState:
    try:
        status = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def digest_of(value: object) -> str:
    return blake2b(ascii(value).encode(), digest_size=16).hexdigest() if value else ""


def _current() -> tuple[Disk, Dependencies]:
    """Outside a visit nothing is remembered."""
    return _visit.get(None) or (Disk(), Dependencies())
