"""Work that another process may do ahead of need. Outside `helpers_allowed`, it is done here when it is needed."""

import operator
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any, TypeVar

from tokenreport.support.own_core import share_own_core
from tokenreport.support.processes import Answer, Child, start_child, stop_children

Result = TypeVar("Result")

_allowed = False


@contextmanager
def helpers_allowed() -> Iterator[None]:
    """Only the command asks for this: a library must not fork its caller."""
    global _allowed
    _allowed = True
    try:
        yield
    finally:
        _allowed = False
        stop_children()


class Helper:
    """A process that loads something slow once, and then runs the calls that need it."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._unanswered: deque[list[Answer]] = deque()

    @property
    def is_running(self) -> bool:
        return self._child is not None and self._child.is_running

    @property
    def processes(self) -> list[Child]:
        """For a worker to take over."""
        return [self._child] if self._child and self.is_running else []

    def start(self, load: Callable[[], None]) -> None:
        """If loading fails, so does the first call that needs it, and that is where the error is reported."""
        if _allowed and not self.is_running:
            self._child = start_child(operator.call)
            self._unanswered.clear()
            self.submit(load)

    def dismiss(self) -> None:
        """Let it end while the caller goes on."""
        if self._child:
            self._child.dismiss()

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
        """Start the call, and give a function that waits for its result."""
        call, child = partial(function, *arguments), self._child
        if child is None or not child.is_running:
            return call
        slot: list[Answer] = []
        child.ask(call)
        self._unanswered.append(slot)

        def wait() -> Result:
            while not slot:
                share_own_core(child.pid)
                self._unanswered.popleft().append(child.next_answer())
            result: Result = slot[0].unwrap()
            return result

        return wait


def start_in_a_copy(function: Callable[[], Result], *, would_help: bool) -> Callable[[], Result]:
    """Like `Helper.submit`, for a call that needs more data than is worth sending. Without a copy it is made now."""
    child = start_child(lambda _: function()) if _allowed and would_help else None
    if child is None:
        result = function()
        return lambda: result
    child.ask(None)

    @cache
    def wait() -> Result:
        answer: Result = child.next_answer().unwrap()
        child.dismiss()
        return answer

    return wait
