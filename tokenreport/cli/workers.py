"""Use every core for many files, and show how far the run has come."""

import gc
import sys
import time
from collections.abc import Callable, Iterator, Sequence

from tokenreport.cli.messages import write_error_stream
from tokenreport.size import tokenizer
from tokenreport.support.pool import Item, Result, iterate_in_a_worker, map_on_all_cores

_SECONDS_BETWEEN_UPDATES = 0.1
_FEW = 4  # with more items, a worker that counts its own tokens keeps its core busier


def run_on_all_cores(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    return run_ahead(function, items) if len(items) > 1 else map(function, items)


def run_ahead(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Even a lone item goes to a worker, so that the caller can do something else until it wants the results."""

    def run_and_tidy(item: Item) -> Result:
        """The command runs with the collector off. Freezing the survivors keeps each collection to one file."""
        result = function(item)
        gc.collect()
        gc.freeze()
        return result

    is_few = len(items) <= _FEW
    results = map_on_all_cores(function if is_few else run_and_tidy, items, tokenizer.helpers() if is_few else ())
    return _with_progress(results, len(items)) if sys.stderr.isatty() else results


def iterate_ahead(steps: Iterator[Result], count: int) -> Iterator[Result]:
    return iterate_in_a_worker(steps, count, tokenizer.helpers())


def _with_progress(results: Iterator[Result], total: int) -> Iterator[Result]:
    shown, shown_at = "", time.monotonic()
    try:
        for done, result in enumerate(results, 1):
            if time.monotonic() - shown_at > _SECONDS_BETWEEN_UPDATES:
                shown, shown_at = f"tokenreport: read {done:,} of {total:,} files", time.monotonic()
                write_error_stream(f"\r{shown}")
            yield result
    finally:
        if shown:
            write_error_stream(f"\r{' ' * len(shown)}\r")
