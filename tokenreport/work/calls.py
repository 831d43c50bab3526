"""Pair each request's tool calls with their results, and tell how each one ended."""

import re
from typing import Literal

from msgspec import Struct

from tokenreport.charge.ledger import Ledger
from tokenreport.session.actions.action import Action
from tokenreport.session.model import Block, Session
from tokenreport.session.tools import Tools
from tokenreport.support.json_values import as_object, as_text, parse
from tokenreport.support.patterns import regex

# "returned" is without a sign of failure, in a log that need not have shown one. "stopped" is refused or cut short.
Ending = Literal["succeeded", "failed", "returned", "running", "stopped", "unanswered"]

_EDGE = 400  # a harness puts its own words at the top of a result, or at the bottom
_STOPPED = regex(r"reject|denied|blocked|want to proceed|abort|interrupt|cancel|timed out|tool_use_error", re.I)


class Call(Struct, gc=False):
    block: Block
    action: Action
    result: Block | None
    ending: Ending


def calls_by_request(session: Session, ledger: Ledger, actions: dict[Block, Action]) -> list[list[Call]]:
    results = {block.call: block for block in actions if block.call}
    endings = _Endings(session.harness.tools)
    return [
        [
            Call(block, actions[block], results.get(block), endings.of(results.get(block), actions[block]))
            for block in billed.request.output
            if block.region == "tool_call"
        ]
        for billed in ledger.requests
    ]


def description_of(call: Call, tools: Tools) -> str:
    """Return what the agent says that a command or a subagent is for. Other tools' descriptions are content."""
    if tools.kinds.get(call.block.name.lower()) not in ("shell", "subagent"):
        return ""
    return as_text(as_object(parse(call.block.arguments)).get("description"))


class _Endings:
    def __init__(self, tools: Tools) -> None:
        self._marks_exits = tools.marks_exits
        self._exit_codes = [re.compile(pattern) for pattern in tools.exit_codes]
        self._succeeded = [re.compile(pattern) for pattern in tools.succeeded]
        self._unfinished = [re.compile(pattern) for pattern in tools.unfinished]
        self._running = [re.compile(pattern) for pattern in (*tools.started, *tools.still_running)]
        self._failed = [re.compile(pattern) for pattern in (*tools.failed, *tools.not_read, *tools.mismatch)]

    def of(self, result: Block | None, action: Action) -> Ending:
        if result is None:
            return "unanswered"
        top = result.text[:_EDGE]
        # What a file or a page says is no sign of how its reading ended.
        if not (result.failed or action.program or action.chain or action.handle or action.changes_files):
            return "returned"
        edges = top + result.text[_EDGE:][-_EDGE:]
        for pattern in self._exit_codes:
            if found := pattern.search(edges):
                return "succeeded" if found[1] == "0" else "failed"
        if result.failed:
            # Where every exit is stated, a failure without one holds a refusal, perhaps in the person's own words.
            is_refusal = self._marks_exits and self._exit_codes
            return "stopped" if is_refusal or _STOPPED.search(top) else "failed"
        if any(pattern.search(top) for pattern in self._running):
            return "running"
        if any(pattern.search(edges) for pattern in self._unfinished):
            return "running"
        if (self._marks_exits and not action.handle) or any(pattern.search(edges) for pattern in self._succeeded):
            return "succeeded"
        return "failed" if any(pattern.search(top) for pattern in self._failed) else "returned"
