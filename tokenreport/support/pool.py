"""One function over many items, in a worker for each core."""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from selectors import EVENT_READ, DefaultSelector
from typing import Any, TypeVar

from tokenreport.support import processes
from tokenreport.support.own_core import own_core
from tokenreport.support.processes import Answer, Child, start_child

Item = TypeVar("Item")
Result = TypeVar("Result")

_ITEMS_AHEAD = 2  # for each worker, so that it has work while its last result is being used


def map_on_all_cores(
    function: Callable[[Item], Result], items: Sequence[Item], helpers: Sequence[Child] = ()
) -> Generator[Result, None, None]:
    """Like `map`, but the work begins at once. Results must be picklable. The first worker takes over `helpers`."""
    results = _after_starting(function, items, helpers, min(processes.core_count(), len(items)))
    next(results)
    return results


def iterate_in_a_worker(steps: Iterator[Result], count: int, helpers: Sequence[Child] = ()) -> Iterator[Result]:
    """Likewise, for steps that build on each other: like `islice`."""
    results = _after_starting(next, [steps] * count, helpers, 1)
    next(results)
    return results


def _after_starting(
    function: Callable[[Item], Any], items: Sequence[Item], helpers: Sequence[Child], worker_count: int
) -> Generator[Any, None, None]:
    """None once the workers have begun, and then each result as soon as those before it have come."""

    def run_item(index: int) -> Any:
        return function(items[index])

    workers: list[Child] = []
    try:
        for _ in range(worker_count):
            if worker := start_child(run_item, () if workers else helpers):
                workers.append(worker)
        if len(workers) == 1:
            with own_core(workers[0].pid, [helper.pid for helper in helpers]):
                yield from _share_out(workers, len(items))
        elif workers:
            yield from _share_out(workers, len(items))
        else:
            yield None
            yield from map(function, items)
    finally:
        for worker in workers:
            worker.dismiss()


def _share_out(workers: list[Child], count: int) -> Generator[Any, None, None]:
    waiting = deque(range(count))
    asked: dict[Child, deque[int]] = {worker: deque() for worker in workers}
    answers: dict[int, Answer] = {}

    def give_work(worker: Child) -> None:
        # Near the end nothing is queued, or one worker could hold the last items while the others idle.
        if waiting and (not asked[worker] or len(waiting) > len(workers)):
            asked[worker].append(waiting.popleft())
            worker.ask(asked[worker][-1])

    for worker in workers * _ITEMS_AHEAD:
        give_work(worker)
    yield None
    with DefaultSelector() as selector:
        for worker in workers:
            selector.register(worker, EVENT_READ, worker)
        for index in range(count):
            while index not in answers:
                for ready, _ in selector.select():
                    worker = ready.data
                    answer = worker.next_answer()
                    answers[asked[worker].popleft()] = answer
                    give_work(worker)
            yield answers.pop(index).unwrap()
