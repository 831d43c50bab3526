"""Decide which pull request each request belongs to, from what all the sessions opened and pushed."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.schema.rows import RequestRow
from tokenreport.support.grouping import grouped
from tokenreport.work.branches import DETACHED, branch_digest, branch_key


class Stretch(Struct, array_like=True, gc=False):
    """These are successive requests of one prompt on one branch. Only the last may have pushed or opened anything."""

    count: int
    prompt: int
    time: int  # of the last
    branch: str  # this and the next are keys
    pushed: str
    named: int  # the pull request that the last opened or pushed to
    number: int  # the one that they belong to


class _Sighting(Struct, frozen=True, gc=False):
    """This is a moment at which a branch was seen to have a pull request."""

    time: int
    place: int  # in its session, which decides where there are no times
    session: Hashable
    number: int


_moment = attrgetter("time", "place")


def note_pull_requests(requests: list[RequestRow], pushed: list[str], project: str) -> None:
    """Give a session's rows their keys, and the pull requests that it alone shows. `pushed` has a name for each."""
    branch = ""
    for row, pushed_name in zip(requests, pushed, strict=True):
        branch = branch if row.branch in ("", DETACHED) else row.branch  # a rebase does not leave its branch
        row.branch_key = branch_key(project, branch_digest(branch))
        row.pushed_key = branch_key(project, branch_digest(pushed_name))
    (stretches,) = assigned([(0, stretches_of(requests))])
    write_stretches(requests, stretches)


def stretches_of(requests: list[RequestRow]) -> list[Stretch]:
    """Sum up a session's rows in a form that is small enough for a history to hold unpacked."""
    stretches: list[Stretch] = []
    open_key, time = None, 0
    push: Stretch | None = None  # the last one since a pull request was opened
    for row in requests:
        key, time = (row.prompt, row.branch_key, row.pull_request), row.time or time
        if key != open_key:
            stretches.append(Stretch(0, row.prompt, time, row.branch_key, "", 0, row.pull_request))
        last, named = stretches[-1], row.pull_requests or row.pushed_to
        last.count, last.time, last.pushed, last.named = last.count + 1, time, row.pushed_key, named[-1] if named else 0
        open_key = None if named or row.pushed_key else key
        if row.pull_requests and push and push.prompt == row.prompt and not row.pushed_key:
            push.named = 0  # it was for the new pull request, even where the branch had an earlier one
        push = None if row.pull_requests else last if row.pushed_key else push
    return stretches


def write_stretches(requests: list[RequestRow], stretches: list[Stretch]) -> None:
    end = 0
    for stretch in stretches:
        end += stretch.count
        for row in requests[end - stretch.count : end]:
            row.branch_key, row.pull_request = stretch.branch, stretch.number
        requests[end - 1].pushed_key = stretch.pushed


def assigned(sessions: Sequence[tuple[Hashable, list[Stretch]]]) -> list[list[Stretch]]:
    """Return each session's stretches with their numbers. Copies of a session come under the same name."""
    branches = _Branches(sessions)
    return [_assigned_in(session, stretches, branches) for session, stretches in sessions]


class _Branches:
    """This knows each branch's pull requests, in the order of time."""

    def __init__(self, sessions: Sequence[tuple[Hashable, list[Stretch]]]) -> None:
        self._sightings: defaultdict[str, list[_Sighting]] = defaultdict(list)
        self.known: set[tuple[str, int]] = set()
        for session, stretches in sessions:
            for place, head in _heads(stretches):
                stretch = stretches[place]
                self._sightings[head].append(_Sighting(stretch.time, place, session, stretch.named))
                self.known.add((head, stretch.named))
        for sightings in self._sightings.values():
            sightings.sort(key=_moment)

    def number_of(self, branch: str, session: Hashable, time: int, place: int) -> int:
        """Between two pull requests of a branch, take the one that this session worked on, and else the nearer."""
        sightings = self._sightings.get(branch)
        if not sightings:
            return 0
        index = bisect_right(sightings, (time, place), key=_moment)
        before, after = sightings[max(0, index - 1)], sightings[min(index, len(sightings) - 1)]
        if session in (before.session, after.session):
            return (after if after.session == session else before).number
        return (before if time - before.time <= after.time - time else after).number


def _heads(stretches: list[Stretch]) -> Iterator[tuple[int, str]]:
    """Yield the place of each stretch that names a pull request, with that one's branch.

    What was just pushed beats what is logged, since Codex logs only its first branch, and no log follows a `cd`.
    """
    push: Stretch | None = None
    for place, stretch in enumerate(stretches):
        push = stretch if stretch.pushed else push
        if stretch.named:
            head = push.pushed if push and (push.prompt == stretch.prompt or not stretch.branch) else stretch.branch
            push = None
            if head:
                yield place, head


def _assigned_in(session: Hashable, stretches: list[Stretch], branches: _Branches) -> list[Stretch]:
    sent_to = [
        each.named or branches.number_of(each.pushed, session, each.time, place) for place, each in enumerate(stretches)
    ]
    result = list(stretches)
    for places in grouped(range(len(stretches)), lambda place: stretches[place].prompt).values():
        # Work leads up to the prompt's next opening or push. What follows the last one stays with that.
        sender = next((place for place in reversed(places) if sent_to[place]), None)
        for place in reversed(places):
            stretch, sender = stretches[place], place if sent_to[place] else sender
            of_prompt = 0 if sender is None else sent_to[sender]
            if sender is not None and stretches[sender].branch == stretch.branch:
                number = of_prompt
            elif stretch.number not in (0, of_prompt) and (stretch.branch, stretch.number) not in branches.known:
                number = stretch.number  # a stored report was made with a session that is not here
            else:
                number = branches.number_of(stretch.branch, session, stretch.time, place) or of_prompt
            if number != stretch.number:
                result[place] = replace(stretch, number=number)
    return result
