"""Forked copies of this process that run functions for it. They end when it does, however it ends."""

import gc
import os
import pickle
import signal
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import FileIO
from queue import SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, NoReturn

from tokenreport.support.errors import InputError

_LENGTH_BYTES = 8
_PIPE_BYTES = 1 << 20  # with room in the pipe, neither side waits for the other to read

_children: list["Child"] = []
_unreaped: list[int] = []  # the process ids of children that are no longer ours to ask
_is_child = False


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Answer(NamedTuple):
    """What came of one call in a child."""

    result: Any = None
    error: BaseException | None = None

    def unwrap(self) -> Any:
        if self.error:
            raise self.error
        return self.result


class Child:
    """Answers each question with `serve(question)`, in order. Only questions and answers are pickled."""

    def __init__(self, serve: Callable[[Any], Any], helpers: Sequence["Child"] = ()) -> None:
        """`helpers` are other children, which only this one can ask from now on. They end when it does."""
        their_questions, self._questions = _pipe()
        self._answers, their_answers = _pipe()
        with their_questions, their_answers:
            # A signal must not reach the copy before it has left the parent's code.
            blocked = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
            try:
                self.pid = os.fork()
                _children.append(self)
                if self.pid == 0:
                    _live_as_child(serve, their_questions, their_answers, blocked, helpers)
            except OSError:
                self._close_pipes()
                raise
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        for helper in helpers:
            helper._let_go()

    @property
    def is_running(self) -> bool:
        """False once it is stopped, and in any other child."""
        return self in _children

    def ask(self, question: object) -> None:
        with suppress(BrokenPipeError):  # its death is reported when the answer is wanted
            _send(self._questions, pickle.dumps(question))

    def next_answer(self) -> Answer:
        try:
            answer: Answer = pickle.loads(_receive(self._answers))
        except EOFError:
            raise _death(self.stop()) from None
        return answer

    def fileno(self) -> int:
        """Readable once an answer has begun."""
        return self._answers.fileno()

    def dismiss(self) -> None:
        """End it without waiting: giving back its memory takes a while."""
        if self.is_running:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
            self._let_go()

    def stop(self) -> int:
        """End it now, and give its wait status."""
        if not self.is_running:
            return 0
        self.dismiss()
        return _reap(self.pid)

    def _let_go(self) -> None:
        _children.remove(self)
        _unreaped.append(self.pid)
        self._close_pipes()

    def _close_pipes(self) -> None:
        self._questions.close()
        self._answers.close()


def start_child(serve: Callable[[Any], Any], helpers: Sequence[Child] = ()) -> Child | None:
    """None where another process cannot be had or would not help: the caller then does the work itself."""
    if _is_child or core_count() < 2 or not hasattr(os, "fork"):
        return None
    try:
        return Child(serve, helpers)
    except OSError:
        return None


def stop_children() -> None:
    for child in list(_children):
        child.dismiss()
    for pid in list(_unreaped):
        _reap(pid)


def _reap(pid: int) -> int:
    _unreaped.remove(pid)
    try:
        return os.waitpid(pid, 0)[1]
    except ChildProcessError:  # our own parent had us ignore SIGCHLD, or it is a sibling
        return 0


def _live_as_child(
    serve: Callable[[Any], Any],
    questions: FileIO,
    answers: FileIO,
    blocked: "set[int | signal.Signals]",
    helpers: Sequence[Child],
) -> NoReturn:
    global _is_child
    try:
        _is_child = True
        gc.freeze()  # collecting the parent's objects would copy every page that holds one
        for sibling in _children:
            if sibling not in helpers:
                sibling._close_pipes()
        _children[:] = helpers
        _unreaped.clear()
        # Whoever reads the command's output must see it end with the command.
        nowhere = os.open(os.devnull, os.O_WRONLY)
        os.dup2(nowhere, 1)
        os.dup2(nowhere, 2)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

        inbox: SimpleQueue[bytearray] = SimpleQueue()
        try:
            Thread(target=_listen, args=(questions, inbox.put), daemon=True).start()
        except RuntimeError:  # a limit on processes counts threads too
            while True:
                _send(answers, _answer(serve, _receive(questions)))
        while True:
            _send(answers, _answer(serve, inbox.get()))
    finally:
        os._exit(1)


def _listen(questions: FileIO, deliver: Callable[[bytearray], None]) -> NoReturn:
    """The pipe closes when the parent ends, even by SIGKILL, and that ends the child in the middle of its work."""
    try:
        while True:
            deliver(_receive(questions))
    finally:
        os._exit(1)


def _answer(serve: Callable[[Any], Any], question: bytearray) -> bytes:
    try:
        return pickle.dumps(Answer(result=serve(pickle.loads(question))), pickle.HIGHEST_PROTOCOL)
    except BaseException as error:
        return pickle.dumps(Answer(error=_portable(error)))


def _portable(error: BaseException) -> BaseException:
    """The exception as the parent will see it, with the child's traceback as a note."""
    from traceback import format_exception

    try:
        copy: BaseException = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note("".join(format_exception(error)))
    return copy


def _death(status: int) -> Exception:
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == signal.SIGKILL:
        return InputError("a helper process was killed, probably for lack of memory. Free some and try again.")
    if os.WIFSIGNALED(status):
        return InputError(f"a helper process was ended by a signal ({signal.strsignal(os.WTERMSIG(status))}).")
    return RuntimeError("a helper process ended without an answer")


def _pipe() -> tuple[FileIO, FileIO]:
    import fcntl

    reading, writing = os.pipe()
    with suppress(AttributeError, OSError):  # only Linux lets a pipe grow
        fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return FileIO(reading, "r"), FileIO(writing, "w")


def _send(pipe: FileIO, message: bytes) -> None:
    for part in (len(message).to_bytes(_LENGTH_BYTES), message):
        unsent = memoryview(part)
        while unsent:
            unsent = unsent[pipe.write(unsent) :]


def _receive(pipe: FileIO) -> bytearray:
    return _read_exactly(pipe, int.from_bytes(_read_exactly(pipe, _LENGTH_BYTES)))


def _read_exactly(pipe: FileIO, length: int) -> bytearray:
    """Unbuffered, so that a selector sees every answer that has not been read."""
    message = bytearray(length)
    unread = memoryview(message)
    while unread:
        received = pipe.readinto(unread)
        if not received:
            raise EOFError
        unread = unread[received:]
    return message
