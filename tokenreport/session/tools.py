"""This is what a harness calls its tools, and what their results say."""

import re
from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

ToolKind = Literal[
    "shell",
    "read",
    "edit",
    "write",
    "search",
    "editor",  # views or edits, as its `command` argument says
    "patch",
    "script",  # runs code that calls other tools
    "fetch",  # reads or searches the web, or documentation
    "poll",
    "subagent",
    "skill",
    "question",  # waits for the user's answer
    "tool_search",  # loads deferred tools
]
_LONGEST_PATH = 500


class Tools(Struct, frozen=True, kw_only=True):
    """The texts are regular expressions, which are looked for near the top of a result.

    One that starts with plain text is many times quicker to look for than one that starts with a choice.
    """

    kinds: Mapping[str, ToolKind] = {}  # by lower-cased name
    mcp_names: tuple[str, ...] = ()  # match a whole tool name; the first group is its server
    # Its own tools that have no kind. They are listed only if nothing in a name marks the tools that a user adds.
    other_names: tuple[str, ...] | None = None
    failed: tuple[str, ...] = ()  # where the log has no mark for a failure
    exit_codes: tuple[str, ...] = ()  # the group is a command's exit status; these are looked for at the bottom too
    marks_exits: bool = False  # a command that failed is always marked, so one with no mark succeeded
    succeeded: tuple[str, ...] = ()  # where a success is stated without an exit status
    unfinished: tuple[str, ...] = ()  # a command was ended or left running, although its result is not marked
    not_read: tuple[str, ...] = ()  # an edit was refused because its file had not been read
    mismatch: tuple[str, ...] = ()  # an edit's old text was not in the file
    started: tuple[str, ...] = ()  # work goes on in the background; the first group is its handle
    launched: tuple[str, ...] = ()  # likewise, for work that only a notice will name again
    reported: tuple[str, ...] = ()  # match a notice; the first group is the handle of its work, or the id of its call
    refused: tuple[str, ...] = ()  # match the start of a result, where the person would not let the call run
    run_times: tuple[str, ...] = ()  # the first group is the seconds for which a command ran
    longest_command: int = 0  # the seconds after which it stops any command, unless the call's `timeout` is longer
    still_running: tuple[str, ...] = ()
    saved_output: tuple[str, ...] = ()  # match the paths where the harness keeps output that was too long to send
    tool_functions: tuple[str, ...] = ()  # match a function by which a script calls a tool; the group is the tool

    def is_saved_output(self, path: str) -> bool:
        return any(re.search(pattern, path[-_LONGEST_PATH:]) for pattern in self.saved_output)
