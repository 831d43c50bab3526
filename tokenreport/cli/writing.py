"""Write files atomically, and never over an input."""

import errno
import os
import signal
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tokenreport.support.errors import InputError

_STANDARD_INPUT, _STANDARD_OUTPUT, _STANDARD_ERROR = 0, 1, 2
_STAGED = ".tokenreport-*.tmp"
_BUFFER_BYTES = 1 << 20
_TERMINATING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

Contents = bytes | Iterator[bytes]


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path | str]) -> None:
    existing = {}
    for path in outputs:
        with writing(path):
            status = _status(path)
        if status and stat.S_ISREG(status.st_mode):
            existing[status.st_dev, status.st_ino] = path
    for source in inputs if existing else ():
        # Standard input may be redirected from the very file.
        identity = _identity(_STANDARD_INPUT if str(source) == "-" else source)
        if identity in existing:
            clash = existing[identity]
            raise InputError(f"{clash}: this is an input, and tokenreport never changes those. Choose another name.")


def write_files(contents: Iterable[tuple[Path, Contents]], *, durable: bool = False) -> None:
    """Everything is staged first, so that a failure leaves every earlier file as it was.

    `durable` files are on the disk when this returns, and so outlast a loss of power.
    """
    staged: dict[Path, Path] = {}
    streamed: list[tuple[Path, Iterable[bytes]]] = []

    def remove_staged() -> None:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()

    with _tidied_by(remove_staged):
        for path, content in contents:
            data: Iterable[bytes] = [content] if isinstance(content, bytes) else content
            with writing(path):
                status = _status(path)
                if status and stat.S_ISDIR(status.st_mode):
                    raise InputError(f"{path}: this is a folder. Give the name of a file.")
                if status and (not stat.S_ISREG(status.st_mode) or _own_stream(path)):
                    streamed.append((path, data))
                else:
                    # Containers that share a folder can share process ids too.
                    staged[path] = path.resolve().with_name(_STAGED.replace("*", os.urandom(8).hex()))
                    _stage(staged[path], data, status, durable=durable)
        for path, data in streamed:
            with writing(path):
                _write_in_place(path, data)
        for path, temporary in staged.items():
            with writing(path):
                temporary.replace(path.resolve())
                if durable:
                    _sync_folder(temporary.parent)


def remove_staged_files(folder: Path) -> None:
    """Remove what killed runs have left. The caller holds the lock that all who write there take."""
    for path in folder.glob(_STAGED):
        with suppress(OSError):
            path.unlink()


def write_standard_output(data: str | bytes) -> None:
    try:
        if isinstance(data, str):
            sys.stdout.write(data)
        else:
            # An unbuffered stream may take only a part.
            unwritten = memoryview(data)
            while unwritten:
                unwritten = unwritten[sys.stdout.buffer.write(unwritten) :]
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = "it is closed" if error.errno == errno.EBADF else error.strerror
        raise InputError(f"standard output cannot be written ({cause}). Send it elsewhere, or use -o.") from error


def _stage(temporary: Path, data: Iterable[bytes], replaced: os.stat_result | None, *, durable: bool) -> None:
    temporary.parent.mkdir(parents=True, exist_ok=True)
    with temporary.open("xb", buffering=_BUFFER_BYTES) as file:
        if replaced:  # before the data, so that a private report is never open to others
            temporary.chmod(stat.S_IMODE(replaced.st_mode))
        file.writelines(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def _sync_folder(folder: Path) -> None:
    """A new name is on the disk only once its folder is. Windows and some network disks cannot be asked."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _write_in_place(path: Path, data: Iterable[bytes]) -> None:
    """A device, a FIFO or one of the command's own streams is written to. Replacing it would destroy it."""
    stream = _own_stream(path)
    with os.fdopen(os.dup(stream), "wb") if stream else path.open("wb") as file:
        file.writelines(data)


def _own_stream(path: Path) -> int | None:
    """Find the descriptor that a name such as /dev/stdout leads to."""
    identity = _identity(path)
    streams = (_STANDARD_OUTPUT, _STANDARD_ERROR)
    return next((stream for stream in streams if identity and _identity(stream) == identity), None)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from error


@contextmanager
def _tidied_by(tidy: Callable[[], None]) -> Iterator[None]:
    """Tidy up at the end, and also before a signal ends the process."""

    def terminate(number: int, _: object) -> None:
        tidy()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    caught = [number for number in _TERMINATING_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        tidy()
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _status(path: Path) -> os.stat_result | None:
    """Return None if nothing is there yet. A link that loops is an error."""
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _identity(file: Path | str | int) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
