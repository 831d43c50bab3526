"""A fork starts with a copy of its parent's lines, usage included. Find where the copy ends."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from math import floor, inf

from msgspec import Struct

from tokenreport.read.harnesses.codex.responses import RolloutResponse
from tokenreport.read.harnesses.codex.rollout import Rollout
from tokenreport.read.thread import Identity, identity, numbered
from tokenreport.session.model import Block
from tokenreport.support.patterns import regex

_TIME_ORDERED_ID = regex(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")  # UUIDv7
_FASTEST_RESPONSE = 1.0  # seconds; a copy's lines are written all at once


class CopiedHistory(Struct, frozen=True, kw_only=True):
    end_line: float = 0  # the first line that is the thread's own
    is_certain: bool = True


class Parent:
    """A parent is a thread whose subagents look things up in its files."""

    def __init__(self, rollouts: list[Rollout]) -> None:
        self._rollouts = rollouts

    @cached_property
    def turn_ids(self) -> dict[Hashable, str]:
        """Return the turn of each response, by the response's signature."""
        return {_signature(each): each.turn.id for rollout in self._rollouts for each in rollout.responses.all}

    @cached_property
    def _blocks(self) -> dict[tuple[Identity, int], Block]:
        blocks = [block for rollout in self._rollouts for block in rollout.blocks]
        return dict(zip(numbered(map(identity, blocks)), blocks, strict=True))

    def originals(self, copies: list[Block]) -> dict[Block, Block]:
        keys = numbered(map(identity, copies))
        return {copy: self._blocks[key] for copy, key in zip(copies, keys, strict=True) if key in self._blocks}


def find_copy(rollout: Rollout, parent: Parent | None) -> CopiedHistory:
    header, responses = rollout.header, rollout.responses.all
    if header.first_own_ordinal:
        return CopiedHistory(end_line=rollout.first_own_line)
    is_marked = bool(rollout.copied_thread_id) or (header.is_fork and not header.base)
    if not (is_marked or header.parent_id):
        return CopiedHistory()

    copied, is_certain = 0, not is_marked
    for count, response in enumerate(responses, 1):
        verdict = _is_copy(rollout, response, parent, is_marked=is_marked)
        if verdict:
            copied = count
        elif verdict is False:
            is_certain = count == copied + 1
            break
    if is_marked and not is_certain:
        copied += _written_at_once(responses[copied - 1].time if copied else header.created, responses[copied:])
    if copied == len(responses):
        return CopiedHistory(end_line=inf if copied else 0)
    if not copied:
        return CopiedHistory(is_certain=is_certain)
    first_own = responses[copied]
    return CopiedHistory(
        end_line=first_own.turn.line if first_own.turn.line > responses[copied - 1].line else first_own.line
    )


def _is_copy(rollout: Rollout, response: RolloutResponse, parent: Parent | None, *, is_marked: bool) -> bool | None:
    """Tell whether a response is a copy, by the strongest evidence that there is. None where there is none."""
    header, turn = rollout.header, response.turn
    if response.call and response.call.thread_id:
        return response.call.thread_id != header.thread_id
    parents_turn = parent.turn_ids.get(_signature(response)) if parent else None
    if parents_turn is not None and (is_marked or parents_turn == turn.id):
        return True
    if response.time and header.created and response.time < header.created:
        return True
    if not is_marked:
        return False  # a subagent that is no fork may run under its parent's turn
    turn_time, thread_time = _time_in(turn.id), _time_in(header.thread_id)
    if turn_time and thread_time:
        return turn.id < header.thread_id
    if turn_time and header.created:
        return turn_time < header.created
    if turn.started and header.created and turn.started != floor(header.created):  # it is in whole seconds
        return turn.started < header.created
    return False if parent and response.call else None


def _signature(response: RolloutResponse) -> Hashable:
    call = response.call
    last_sent = identity(response.context.blocks[-1]) if response.context.blocks else None
    return call and (call.counts, call.total), last_sent, tuple(map(identity, response.output))


def _time_in(uuid: str) -> float | None:
    parts = _TIME_ORDERED_ID.match(uuid)
    return int(parts[1] + parts[2], 16) / 1000 if parts else None


def _written_at_once(start: float | None, responses: Iterable[RolloutResponse]) -> int:
    """Count the responses that follow the start too quickly to be real. If all do, the file's times tell nothing."""
    for count, response in enumerate(responses):
        if not (start and response.time) or response.time - start >= _FASTEST_RESPONSE:
            return count
        start = response.time
    return 0
