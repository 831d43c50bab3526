"""The `tokenreport` command takes arguments, and gives messages and an exit status.

Imports are late, so that the tokenizer loads meanwhile and an interrupt during them is handled like any other.
"""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from typing import NoReturn

FAILED, INTERRUPTED, PIPE_CLOSED = 2, 130, 141


def run() -> NoReturn:
    """The process starts here. Nearly all that a run builds lives to its end, so it is never collected."""
    gc.disable()
    try:
        _on_interrupt(_unwind)
        _prepare_streams()
        status = main()
        _on_interrupt(_stop_at_once)
    except KeyboardInterrupt:  # before the command began, or while its failure was being reported
        status = INTERRUPTED
    # The first exit handler to run skips the interpreter's slow teardown. A profiler has written its file by then.
    atexit.register(_exit_now, status)
    sys.exit(status)


def main(argv: list[str] | None = None) -> int:
    try:
        return _run_command(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except BaseException as error:  # a library written in Rust panics with something that is no Exception
        if isinstance(error.__cause__, KeyboardInterrupt):  # Python 3.11 wraps one that comes while a class is made
            return INTERRUPTED
        _report(error)
        return FAILED


def _run_command(argv: list[str] | None) -> int:
    from tokenreport.cli.arguments import parse_arguments

    try:
        arguments = parse_arguments(argv)
    except SystemExit:  # the help or the version has been printed
        from tokenreport.cli.writing import write_standard_output

        write_standard_output("")
        return 0

    if arguments.background:
        from tokenreport.cli.hooks import run_in_background

        return run_in_background(sys.argv[1:] if argv is None else argv)

    from tokenreport.cli.warm_up import warming_up
    from tokenreport.support.cache_folder import cache_allowed

    with cache_allowed(not arguments.no_cache), warming_up(arguments):
        from tokenreport.cli.command import Command

        return Command(arguments).run()


def _report(error: BaseException) -> None:
    from tokenreport.cli.messages import describe_unexpected, say, write_error_stream
    from tokenreport.support.errors import InputError

    if isinstance(error, InputError):
        say(str(error))
        return
    if sys.flags.dev_mode:
        from traceback import format_exception

        write_error_stream("".join(format_exception(error)))
    say(describe_unexpected(error))


def _on_interrupt(handler: Callable[[int, object], NoReturn]) -> None:
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:  # as it is in a job that a script runs in the background
        signal.signal(signal.SIGINT, handler)


def _unwind(*_: object) -> NoReturn:
    """The first Ctrl-C lets the run tidy up. A second ends it on the spot."""
    _on_interrupt(_stop_at_once)
    raise KeyboardInterrupt


def _stop_at_once(*_: object) -> NoReturn:
    os._exit(INTERRUPTED)


def _prepare_streams() -> None:
    """Fill the place of each closed stream, in order, or the next file to be opened would take it."""
    if sys.stdin is None:
        sys.stdin = _null_stream("r", os.O_RDONLY)
    if sys.stdout is None:
        sys.stdout = _null_stream("w", os.O_RDONLY)  # so that printing a report fails, as it should
    if sys.stderr is None:
        sys.stderr = _null_stream("w", os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")


def _null_stream(mode: str, access: int) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.FileIO(os.open(os.devnull, access), mode), encoding="utf-8")


def _exit_now(status: int) -> NoReturn:
    try:
        sys.stdout.flush()
    finally:
        os._exit(status)
