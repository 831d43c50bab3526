"""Read what came of a request's calls: files edited, test runs, commits and pull requests."""

import posixpath
import re

from msgspec import Struct

from tokenreport.session.actions.action import Action, Deed, is_scratch
from tokenreport.session.model import Block, GitRecord, Session
from tokenreport.support.patterns import regex
from tokenreport.work.activities import activity_of_step
from tokenreport.work.calls import Call, Ending

# Output that is quoted in JSON has its line breaks escaped.
_LINE_START = r'(?:^|(?<=\\n)|(?<="output":"))'
_LINE_END = r"(?=\r?$|\\r|\\n)"
_COMMIT = regex(rf"{_LINE_START}\[[^\s\]]{{1,200}} (?:HEAD |\(root-commit\) )?([0-9a-f]{{7,40}})\] ", re.M)
_SHORT_HASH = 7
_NOTHING_RECORDED = GitRecord()
_NOT_COMMITTED = regex(r"nothing (?:added )?to commit|no changes added to commit")
_PULL_REQUEST_URL = r"https://[\w.-]+/[\w.-]+/[\w.-]+/pull/(\d{1,9})"
_PRINTED_URL = regex(rf"{_LINE_START}{_PULL_REQUEST_URL}{_LINE_END}", re.M)
_NOT_OPENED = regex(r"already exists:|pull request create failed")
_PUSHED = regex(r"(?:[0-9a-f]{7}\.\.\.?[0-9a-f]{7,40}|\[new branch\]) +(\S{1,200}) -> ([^\s\\]{1,200})")
_ALREADY_OPEN = regex(rf"already exists:(?:\s|\\[rn])*{_PULL_REQUEST_URL}")


class Outcome(Struct, kw_only=True, gc=False):
    """These are the facts that a request's calls and their results show."""

    edited_files: list[int] = []  # numbered within the session, in the order in which they were first edited
    tests_passed: int = 0
    tests_failed: int = 0
    commits: int = 0
    pull_requests: list[int] = []
    pushed_to: list[int] = []
    pushed_branch: str = ""  # the last one


class OutcomeReader:
    """This reads a session's requests in order, since a result can repeat or complete an earlier one."""

    def __init__(self, session: Session, actions: dict[Block, Action]) -> None:
        self._root, self._actions = session.root.replace("\\", "/"), actions
        self._files: dict[str, int] = {}
        self._ended: set[str] = set()  # the handles of background work
        self._commits: set[str] = set()
        self._opened: set[int] = set()
        self._last_pushed = ""
        self._pull_request_of: dict[str, int] = {}  # by branch

    def read(self, calls: list[Call], linked: int = 0) -> Outcome:
        """`linked` is a pull request that the harness tied to the session just after these calls."""
        outcome = Outcome()
        for call in calls:
            if call.result is not None and call.ending != "stopped":
                self._read_call(call, call.result, outcome)
        if linked and outcome.pushed_branch:  # it links one that was merely commented on too
            self._note_existing(linked, outcome)
        return outcome

    def _read_call(self, call: Call, result: Block, outcome: Outcome) -> None:
        runs = self._runs(call)
        for action, ending in runs:
            self._note_edits(action, ending, call.block.folder, outcome)
            verdict = _verdict(action, ending, "tests")
            outcome.tests_passed += verdict is True
            outcome.tests_failed += verdict is False
        deeds = {step.deed for step in call.action.steps}
        text, recorded = result.text, result.git or _NOTHING_RECORDED
        if "commit" in deeds or recorded.commit:
            outcome.commits += self._count_commits(runs, text, recorded)
        if "push" in deeds or recorded.pushed_branch:
            # A fetch in the same command prints such lines too, into a remote's branches.
            branches = [to for source, to in _PUSHED.findall(text) if not to.endswith(f"/{source}")]
            self._note_pushes(branches or [recorded.pushed_branch], outcome)
        if "pull_request" in deeds and (existing := _ALREADY_OPEN.search(text)):
            self._note_existing(int(existing[1]), outcome)
        if recorded.opened:
            self._note_pull_requests([recorded.opened], outcome)
        if "pull_request" in deeds and _verdict(call.action, call.ending, "pull_request") is not False:
            self._note_pull_requests(_opened_numbers(call.action, text), outcome)

    def _runs(self, call: Call) -> list[tuple[Action, Ending]]:
        """Return each action that has an ending of its own. A script's ending says nothing of its commands."""
        if call.block.ran:
            return [(self._actions[inner], "failed" if inner.failed else "succeeded") for inner in call.block.ran]
        if call.action.handle and call.ending in ("succeeded", "failed"):
            if call.action.handle in self._ended:
                return []
            self._ended.add(call.action.handle)
        return [(call.action, call.ending)]

    def _note_edits(self, action: Action, ending: Ending, folder: str, outcome: Outcome) -> None:
        for step in action.steps:
            if step.kind not in ("edit", "write") or activity_of_step(step) != "edit":
                continue
            if ending == "failed" and step.status != "hidden":
                continue
            for path in step.paths:
                file = self._resolved(folder, step.folder, path)
                if is_scratch(file) and not (self._root and file.startswith(self._root)):
                    continue
                number = self._files.setdefault(file, len(self._files))
                if number not in outcome.edited_files:
                    outcome.edited_files.append(number)

    def _resolved(self, *parts: str) -> str:
        path = self._root
        for part in parts:
            part = part.replace("\\", "/")
            path = part if part[1:3] == ":/" else posixpath.join(path, part)
        return posixpath.normpath(path)

    def _count_commits(self, runs: list[tuple[Action, Ending]], text: str, recorded: GitRecord) -> int:
        """Git names each commit that it makes. A quiet one shows only in its status, or in the harness's record."""
        if named := {each[:_SHORT_HASH] for each in _COMMIT.findall(text) or [recorded.commit] if each}:
            new = named - self._commits
            self._commits |= new
            return len(new)
        if _NOT_COMMITTED.search(text):
            return 0
        return sum(_verdict(action, ending, "commit") is True for action, ending in runs)

    def _note_pushes(self, branches: list[str], outcome: Outcome) -> None:
        """A branch with no name is one that the log does not show."""
        for branch in branches:
            self._last_pushed = outcome.pushed_branch = branch
            number = self._pull_request_of.get(branch)
            if number and number not in outcome.pushed_to:
                outcome.pushed_to.append(number)

    def _note_existing(self, number: int, outcome: Outcome) -> None:
        """Note a pull request that the last push went to, although this session did not open it."""
        if number not in (*outcome.pull_requests, *outcome.pushed_to):
            outcome.pushed_to.append(number)
            if self._last_pushed:
                self._pull_request_of[self._last_pushed] = number

    def _note_pull_requests(self, numbers: list[int], outcome: Outcome) -> None:
        for number in numbers:
            if number not in self._opened:
                self._opened.add(number)
                outcome.pull_requests.append(number)
                if self._last_pushed:
                    self._pull_request_of[self._last_pushed] = number
                self._last_pushed = ""


def _verdict(action: Action, ending: Ending, deed: Deed) -> bool | None:
    """Tell whether a deed succeeded, if the action does it and its status shows."""
    statuses = {step.status for step in action.steps if step.deed == deed}
    if ending == "succeeded" and statuses & {"own", "shared"}:
        return True
    return False if ending == "failed" and "own" in statuses else None


def _opened_numbers(action: Action, text: str) -> list[int]:
    """`gh pr create` prints its link on a line of its own. A link that another step may have printed is left out."""
    if _NOT_OPENED.search(text):
        return []
    if not any(step.program for step in action.steps if step.deed == "pull_request"):  # a tool describes what it made
        return [int(number) for number in re.findall(_PULL_REQUEST_URL, text)[:1]]
    numbers = [int(number) for number in _PRINTED_URL.findall(text)]
    printers = [step for step in action.steps if step.deed == "pull_request" or step.fetches or step.kind == "search"]
    if all(step.deed for step in printers):
        return numbers
    if printers[0].deed:
        return numbers[:1]
    return numbers[-1:] if printers[-1].deed else []
