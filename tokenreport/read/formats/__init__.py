"""These are the readers of logs that belong to no harness: API calls, spans, frameworks and evaluations."""

from collections.abc import Iterator
from functools import cache
from importlib import import_module

from tokenreport.read.reader import AnyReader

# The first to recognise a record reads the file, so the plain message list comes last.
_MODULES = (
    "agent_vcr",
    "contextlens",
    "atif",
    "inspect_ai",
    "har",
    "request_log",
    "langfuse",
    "pydantic_ai",
    "otel",
    "llamaindex",
    "langchain",
    "mini_swe_agent",
    "tau_bench",
    "messages",
)


def readers() -> Iterator[AnyReader]:
    """Yield each module's `READERS`. A module is imported only when none before it has recognised the input."""
    for module in _MODULES:
        yield from _readers_in(module)


@cache
def _readers_in(module: str) -> tuple[AnyReader, ...]:
    own: tuple[AnyReader, ...] = import_module(f"{__name__}.{module}").READERS
    return own
