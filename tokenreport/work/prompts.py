"""Number a session's prompts, and give each request to the one that it works for."""

import re

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.charge.ledger import BilledRequest, Ledger
from tokenreport.session.model import COMPACTION_SUMMARY, HOOK_OUTPUT, INTERRUPTION, TEAMMATE_MESSAGE, Agent, Block
from tokenreport.session.tools import Tools
from tokenreport.support.json_values import as_object, as_text, parse

_TOP = 1_000  # An id stands within this many characters of the start.
_RECIPIENT_KEYS = ("to", "name", "target", "id", "resume", "agent_id")
_BY_THE_PERSON = (COMPACTION_SUMMARY, INTERRUPTION, "local command output")


class Assignment(Struct, frozen=True, gc=False):
    """An assignment says whose work one request is."""

    prompt: int
    wake_up: bool = False  # It is part of a turn that nobody typed.
    starts_turn: bool = False  # A top-level agent had stopped, or had not begun, and this request sets it going.


def assign_prompts(ledger: Ledger, tools: Tools) -> list[Assignment]:
    """Return one assignment for each request."""
    assigner = _Assigner(ledger, tools)
    for billed in ledger.requests:
        assigner.add(billed)
    return assigner.assignments


class _Assigner:
    def __init__(self, ledger: Ledger, tools: Tools) -> None:
        self.assignments: list[Assignment] = []
        self._ledger, self._tools = ledger, tools
        self._started = [re.compile(pattern) for pattern in (*tools.started, *tools.launched)]
        self._reported = [re.compile(pattern) for pattern in tools.reported]
        self._prompts = 0
        self._last_typed: dict[Agent, int] = {}
        self._current: dict[Agent, Assignment] = {}
        self._at_top = Assignment(1)  # This is the latest top-level request's.
        self._starters: dict[str, int] = {}  # The prompts are by the id of a call, or of the work that it started.

    def add(self, billed: BilledRequest) -> None:
        agent = billed.request.agent
        if self._reported:
            self._note_started_work(billed)
        assignment = self._of_top_level(billed) if agent.is_top_level else self._of_helper(billed)
        self.assignments.append(assignment)
        self._current[agent] = replace(assignment, starts_turn=False) if assignment.starts_turn else assignment
        if agent.is_top_level:
            self._at_top = self._current[agent]
        if self._reported:
            self._note_calls(billed, assignment.prompt)

    def _of_top_level(self, billed: BilledRequest) -> Assignment:
        agent = billed.request.agent
        if billed.previous is None or billed.brings_prompt:
            self._last_typed[agent] = self._prompts = self._prompts + 1
            return Assignment(self._prompts, starts_turn=True)
        causes = _wake_up_causes(billed, self._ledger.requests[billed.previous])
        if not causes:
            return self._current[agent]
        # A hook that refuses to let the agent stop prolongs whatever it was doing.
        is_prolonged = any(cause.name == HOOK_OUTPUT for cause in causes)
        otherwise = self._current[agent].prompt if is_prolonged else self._last_typed[agent]
        return Assignment(self._starter_of(causes) or otherwise, wake_up=True, starts_turn=True)

    def _of_helper(self, billed: BilledRequest) -> Assignment:
        """A subagent works for the prompt that started it, or that later gave it more to do."""
        agent = billed.request.agent
        is_new = agent not in self._current
        has_new_task = billed.brings_prompt or any(each.block.name == TEAMMATE_MESSAGE for each in billed.arrivals)
        if not (is_new or has_new_task or agent.role == "background"):
            return self._current[agent]
        call = self._ledger.accounts.get(agent.spawned_by) if agent.spawned_by else None
        if call is None or call.first_request >= billed.number:
            return self._at_top
        if is_new:
            return replace(self.assignments[call.first_request], starts_turn=False)
        return self._current[self._ledger.requests[call.first_request].request.agent]

    def _starter_of(self, causes: list[Block]) -> int | None:
        found = (pattern.search(cause.text, 0, _TOP) for cause in causes for pattern in self._reported)
        return next((self._starters[each[1]] for each in found if each and each[1] in self._starters), None)

    def _note_started_work(self, billed: BilledRequest) -> None:
        for account in billed.arrivals:
            result = account.block
            if result.call and (prompt := self._starters.get(result.call.call_id)):
                for pattern in self._started:
                    if found := pattern.search(result.text, 0, _TOP):
                        self._starters.setdefault(found[1], prompt)  # A later poll repeats the handle.

    def _note_calls(self, billed: BilledRequest, prompt: int) -> None:
        for call in billed.request.output:
            if call.region != "tool_call":
                continue
            self._starters[call.call_id] = prompt
            if self._tools.kinds.get(call.name.lower()) in (None, "subagent"):
                # A message to a subagent gives it new work, which its next notice is about.
                arguments = as_object(parse(call.arguments))
                for key in _RECIPIENT_KEYS:
                    if recipient := as_text(arguments.get(key)):
                        self._starters[recipient] = prompt


def _wake_up_causes(billed: BilledRequest, previous: BilledRequest) -> list[Block]:
    """Return the injected texts that set an agent going again. One that comes in the middle of a turn does not."""
    injected = [account.block for account in billed.arrivals if account.block.region == "injected"]
    if not injected:
        return []
    has_results = any(account.block.region == "tool_result" for account in billed.arrivals)
    was_at_work = has_results or any(block.region == "tool_call" for block in previous.request.output)
    if was_at_work and not any(block.name == INTERRUPTION for block in injected):
        return []
    return [block for block in injected if block.name not in _BY_THE_PERSON]
