"""The user's private cache. It never changes a result, so every failure in it is only a miss."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from io import FileIO
from pathlib import Path

from tokenreport.support.resources import package_file

_CHECKSUM_BYTES = 4

_allowed = False


def allow(allowed: bool) -> None:
    """Turn the cache on or off. It is off but for the command and its workers, and then creates nothing."""
    global _allowed
    _allowed = allowed
    _users_folder.cache_clear()
    _private_folder.cache_clear()


def is_allowed() -> bool:
    return _allowed


@contextmanager
def cache_allowed(allowed: bool = True) -> Iterator[None]:
    before = _allowed
    allow(allowed)
    try:
        yield
    finally:
        allow(before)


@cache
def installed_version() -> str:
    """A digest of the installed code and templates, which in a clone can change while the version number does not."""
    states = []
    for folder in (Path(__file__).parents[1], package_file("templates", "")):
        for parent, folders, names in os.walk(folder):
            folders[:] = [name for name in folders if name != "__pycache__"]
            for name in names:
                with suppress(OSError):  # an editor's lock file is a link that leads nowhere
                    status = os.stat(f"{parent}{os.sep}{name}")  # noqa: PTH116 (pathlib is slow)
                    states.append((parent, name, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
    return _file_name(repr(sorted(states)))


class Cache:
    """One kind of thing, in a folder of its own. `most_bytes` holds once `trim` has run."""

    def __init__(self, name: str, most_bytes: int) -> None:
        self._name, self._most_bytes = name, most_bytes

    def get(self, key: str) -> bytes | None:
        try:
            with FileIO(f"{self._folder()}{os.sep}{_file_name(key)}") as file:  # pathlib is slow, for every session
                checksum, data = file.read(_CHECKSUM_BYTES), file.readall()
        except OSError:
            return None
        return data if data and checksum == _checksum(key, data) else None

    def put(self, key: str, data: bytes) -> None:
        with suppress(OSError):
            root = _root()
            root.mkdir(mode=0o700, parents=True, exist_ok=True)
            root.chmod(0o700)
            folder = self._folder()
            folder.mkdir(exist_ok=True)
            staged = folder / f"{os.getpid()}.tmp"
            staged.write_bytes(_checksum(key, data) + data)
            # Replacing a file would have its data written to disk first, which a cache does not need.
            (folder / _file_name(key)).unlink(missing_ok=True)
            staged.replace(folder / _file_name(key))

    def last_written(self) -> float:
        """Say when it was last written, in seconds since 1970, or 0 if it never was."""
        try:
            return self._folder().stat().st_mtime
        except OSError:
            return 0

    def trim(self) -> None:
        """Remove the oldest entries past the limit."""
        with suppress(OSError):
            size = 0
            for entry in sorted(os.scandir(self._folder()), key=lambda entry: entry.stat().st_mtime, reverse=True):
                size += entry.stat().st_size
                if size > self._most_bytes:
                    Path(entry.path).unlink(missing_ok=True)

    def _folder(self) -> Path:
        return _private_folder(_root(), self._name)


@cache
def _private_folder(root: Path, name: str) -> Path:
    status = root.stat()
    if os.name != "nt" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        raise PermissionError("the cache is not private")
    return root / name


def _root() -> Path:
    if not _allowed:
        raise PermissionError("the cache is off")
    return _users_folder()


@cache
def _users_folder() -> Path:
    from platformdirs import user_cache_path

    # Without a home folder, the library raises or gives a relative path, by its version.
    with suppress(RuntimeError):
        if (root := user_cache_path("tokenreport", appauthor=False)).is_absolute():
            return root
    raise FileNotFoundError("there is no home folder")


def _file_name(key: str) -> str:
    from hashlib import blake2b

    return blake2b(_encoded(key), digest_size=16).hexdigest()


def _checksum(key: str, data: bytes) -> bytes:
    """The checksum covers the key too, so that an entry under another's name is a miss."""
    from zlib_ng.zlib_ng import crc32

    return crc32(data, crc32(_encoded(key))).to_bytes(_CHECKSUM_BYTES)


def _encoded(key: str) -> bytes:
    return key.encode(errors="surrogatepass")
