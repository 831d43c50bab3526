"""Keep a core for the one process that the others will end up waiting for."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_THIS_PROCESS = 0


@contextmanager
def own_core(pid: int, helper_pids: list[int]) -> Iterator[None]:
    """Its helpers share this process's core meanwhile. With more cores there is no need, and only Linux allows it."""
    cores = _usable_cores()
    if len(cores) != 2 or not helper_pids:
        yield
        return
    try:
        _confine([pid], {max(cores)})
        _confine([_THIS_PROCESS, *helper_pids], {min(cores)})
        yield
    finally:
        _confine(helper_pids, {max(cores)})  # they end with it, and giving back their memory takes a while
        _confine([_THIS_PROCESS], cores)


def share_own_core(helper_pid: int) -> None:
    """With a helper that this process is about to wait for, since a core of its own would stand idle meanwhile."""
    if len(cores := _usable_cores()) == 1:
        _confine([helper_pid], cores)


def _usable_cores() -> set[int]:
    return os.sched_getaffinity(_THIS_PROCESS) if hasattr(os, "sched_getaffinity") else set()


def _confine(pids: list[int], cores: set[int]) -> None:
    for pid in pids:
        with suppress(OSError):  # it has ended, or a sandbox forbids this
            os.sched_setaffinity(pid, cores)
