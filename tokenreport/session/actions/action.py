"""An action is what a tool call did, reduced to the parts that a label may show."""

from typing import Literal

from msgspec import Struct

from tokenreport.session.activities import Activity
from tokenreport.support.patterns import regex

Kind = Literal[
    "read",
    "edit",
    "write",
    "diff",
    "search",
    "command",
    "poll",
    "subagent",
    "skill",
    "question",
    "tool_search",
    "other",
]
Deed = Literal["", "tests", "commit", "push", "pull_request"]  # work whose outcome is counted

_SCRATCH = regex(r"(?:/private)?/(?:tmp|var/tmp|var/folders)/|\$\{?TMPDIR|.{0,99}/AppData/Local/Temp/")


class Action(Struct, frozen=True, cache_hash=True):
    """An action is one thing done, or a chain of them. A poll has the fields of what it waits for, but for its kind."""

    kind: Kind  # of a chain: what its culprits have in common, or else "command"
    program: str = ""  # with its subcommand, where that is a well-known one; of a chain, its first culprit's
    tool: str = ""  # the tool that a script called
    paths: tuple[str, ...] = ()  # files read or written, or the one that an interpreter ran
    folder: str = ""  # what relative paths start from, itself relative to the call's working directory
    url: str = ""
    topic: str = ""  # the skill, or the type of subagent
    handle: str = ""  # what a poll waits for
    quiet: bool = False  # it cannot have printed much, as `mkdir` or `make | tail -5`
    fetches: bool = False  # its output is content that was asked for, which no option would quieten
    activity: Activity | None = None  # of a single step, where its kind does not tell
    is_chore: bool = False  # it only serves the other steps, so it does not decide the call's activity
    deed: Deed = ""
    # Whether the call's exit status is this step's own, is shared with other steps, or says nothing of it.
    status: Literal["own", "shared", "hidden"] = "own"
    chain: tuple["Action", ...] = ()  # where one call did several things

    @property
    def steps(self) -> tuple["Action", ...]:
        return self.chain or (self,)

    @property
    def culprits(self) -> tuple["Action", ...]:
        """Return the steps that can have made a long output. If none can, one did all the same, so they all are."""
        return tuple(step for step in self.steps if not step.quiet) or self.steps

    @property
    def changes_files(self) -> bool:
        return not self.handle and any(step.kind in ("edit", "write") for step in self.steps)


SCRIPT = Action("command", "script")  # something ran, and nothing safe can be said of it


def is_scratch(path: str) -> bool:
    """Tell whether a path is in a folder for temporary files."""
    return _SCRATCH.match(path) is not None


def chain_of(actions: list[Action]) -> Action:
    """Return one call's actions as one."""
    distinct = list(dict.fromkeys(actions))
    if len(distinct) < 2:
        return distinct[0] if distinct else SCRIPT
    steps = tuple(dict.fromkeys(step for action in distinct for step in action.steps))
    culprits = Action("command", chain=steps).culprits
    kinds = {step.kind for step in culprits}
    if all(action.kind == "poll" for action in distinct):
        kinds = {"poll"}
    return Action(
        kinds.pop() if len(kinds) == 1 else "command",
        program=next((step.program for step in culprits if step.program), ""),
        quiet=all(step.quiet for step in steps),
        fetches=all(step.fetches for step in culprits),
        chain=steps,
    )
