"""Find the requests that lost their cache, and the cause of each."""

from typing import Literal, NamedTuple

from tokenreport.families import family_of
from tokenreport.ledger import Line

Cause = Literal["compaction", "idle", "model", "speed", "tools", "system", "prefix", "unknown"]

FIVE_MINUTES, ONE_HOUR = 300, 3600
_SMALLEST_LOSS = 2000
_LOGGED_CAUSES: dict[str, Cause] = {
    "model_changed": "model",
    "tools_changed": "tools",
    "system_changed": "system",
    "messages_changed": "prefix",
}


class Miss(NamedTuple):
    line: Line
    lost: int
    cause: Cause
    gap: float  # seconds since the agent's previous request
    lifetime: int


def find_misses(lines: list[Line]) -> list[Miss]:
    misses = []
    lifetimes: list[int] = []
    for line in lines:
        before, usage = None if line.previous is None else lines[line.previous], line.usage
        lifetime = lifetimes[before.number] if before else _default_lifetime(line)
        if usage.cache_write and _is_claude(line):
            lifetimes.append(ONE_HOUR if 2 * usage.long_write > usage.cache_write else FIVE_MINUTES)
        else:
            lifetimes.append(lifetime)
        if before and usage.shows_cache and 2 * usage.cache_read < (cached := cached_by(before)):
            lost = min(cached, usage.input) - usage.cache_read
            if lost > _SMALLEST_LOSS:
                gap = gap_between(before, line)
                misses.append(Miss(line, lost, _cause(before, line, expired=gap > lifetime), gap, lifetime))
    return misses


def cached_by(line: Line) -> int:
    """Where writes are not logged, the provider cached the whole input by itself."""
    usage = line.usage
    if not usage.shows_cache:
        return 0
    return usage.cache_read + usage.cache_write if usage.cache_write or _is_claude(line) else usage.input


def gap_between(before: Line, line: Line) -> float:
    return line.request.time - before.request.time if line.request.time and before.request.time else 0


def _is_claude(line: Line) -> bool:
    return family_of(line.request.model).provider == "anthropic"


def _default_lifetime(line: Line) -> int:
    return FIVE_MINUTES if _is_claude(line) else ONE_HOUR


def _cause(before: Line, line: Line, *, expired: bool) -> Cause:
    request = line.request
    if request.compacted or request.cleared:
        return "compaction"
    if logged := _LOGGED_CAUSES.get(request.miss_reason):
        return logged
    if request.model != before.request.model:
        return "model"
    if line.usage.fast != before.usage.fast:
        return "speed"
    if expired:  # only now: after a switch, no lifetime would have kept the cache
        return "idle"
    # A change explains the miss only if most of what was cached came after it.
    if line.changed and 2 * line.kept_tokens < cached_by(before):
        first_new = line.placed[0].block if line.placed else line.changed
        if "tool_schema" in (line.changed.region, first_new.region):
            return "tools"
        return "system" if line.changed.region == "system" else "prefix"
    return "unknown"
