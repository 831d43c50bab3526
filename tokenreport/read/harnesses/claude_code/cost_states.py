"""Read a transcript's `cost-state` records. Each states all spend so far, even that of the session that it forked."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from msgspec import Struct

from tokenreport.read.harnesses.claude_code import spend
from tokenreport.read.harnesses.claude_code.records import Record
from tokenreport.read.harnesses.claude_code.settle import Period
from tokenreport.read.harnesses.claude_code.spend import Spend
from tokenreport.read.stated import logged_input
from tokenreport.session.model import Request
from tokenreport.session.notice import STATED_TOLERANCE, Notice
from tokenreport.support.json_values import as_time


class Moment(Struct, frozen=True, kw_only=True):
    """A moment goes by its line if it is in the session's own file, and otherwise by the clock."""

    line: int = 0
    time: float | None = None


def moment_of(request: Request) -> Moment:
    return Moment(line=0 if request.agent.file else request.line, time=request.time)


class _State(Struct, kw_only=True):
    totals: Spend
    started: object  # when the counting began, which a resume keeps
    line: int
    time: float | None  # of the record before it
    until: float = math.inf  # the time of the record after it
    is_checked: bool = False


class CostStates:
    def __init__(self) -> None:
        self.awaits_time = False
        self.session_ids: set[str | None] = set()
        self._states: list[_State] = []
        self._seen: set[object] = set()

    def add(self, record: Record, line: int, time: float | None) -> None:
        totals = spend.read_spend(record.model_usage)
        key = (str(record.start_time), frozenset(totals.items()))
        if totals and key not in self._seen:  # records are sometimes written again
            self._seen.add(key)
            self.session_ids.add(record.session_id)
            self._states.append(_State(totals=totals, started=record.start_time, line=line, time=time))
            self.awaits_time = True

    def note_time(self, timestamp: object) -> None:
        """A state has no time of its own, so the next record that has one bounds it."""
        time = as_time(timestamp)
        if time is None:
            return
        self.awaits_time = False
        for state in reversed(self._states):
            if state.until != math.inf:
                break
            state.until = max(time, state.time or 0)

    def covers(self, moment: Moment) -> bool:
        """Tell whether a state that was checked includes what happened then. Call `periods` first."""
        index = self._index(moment)
        return index < len(self._states) and self._states[index].is_checked

    def periods(
        self, requests: list[Request], *, continues_another: bool, earlier_files: Callable[[], list[Path]]
    ) -> list[Period]:
        """Return the spend between states.

        A first state that includes another file's spend counts from that file's last.
        """
        logged: list[list[Request]] = [[] for _ in range(len(self._states) + 1)]
        for request in requests:
            logged[self._index(moment_of(request))].append(request)
        periods = []
        previous: _State | None = None
        for state, own in zip(self._states, logged, strict=False):
            sent = logged_input(own)
            before: Spend | None = Counter()
            if previous and _continues(state, previous, sent):
                before = previous.totals
            elif previous is None and (continues_another or not own):
                before = spend.earlier_totals(state.totals, earlier_files(), sent)
            if before is not None:
                state.is_checked = True
                periods.append(Period(spend=state.totals - before, requests=own, time=state.time))
            previous = state
        return periods

    def difference(self, requests: list[Request]) -> list[Notice]:
        """Give both figures, where the first state cannot be split between this file and the one it continues."""
        if not self._states or self._states[0].is_checked:
            return []
        stated = spend.input_tokens(self._states[0].totals)
        counted = logged_input(request for request in requests if self._index(moment_of(request)) == 0)
        if not counted or math.isclose(stated, counted, rel_tol=STATED_TOLERANCE):
            return []
        return [Notice(code="stated_usage_differs", cause="input", stated=stated, counted=counted)]

    def _index(self, moment: Moment) -> int:
        """Return the index of the first state after this moment."""
        if moment.line or moment.time is None:
            return bisect_left(self._states, moment.line, key=lambda state: state.line)
        return bisect_right(self._states, moment.time, key=lambda state: state.until)


def _continues(state: _State, previous: _State, input_since: int) -> bool:
    """A run that was killed wrote no state, so under one start the totals can grow by less than was logged."""
    if state.started is not None and state.started == previous.started:
        return True
    return spend.continues(state.totals, previous.totals, input_since)
