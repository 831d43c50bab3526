"""A notice says what limits a session's figures. It is data here; `wording/` finds the words."""

from typing import Literal

from msgspec import Struct

# A total that a file states may differ by this share from what is counted, in tokens or dollars, and still agree.
STATED_TOLERANCE = 0.01

# Each with the fields that it uses.
Code = Literal[
    "damaged_lines",  # file, lines
    "damaged_records",  # count: rows of a database, or files that hold one record each
    "estimated_usage",  # count; cause "no_prefix" for floors, or "unanswered" where the output is not in the file
    "failed_calls",  # count, lines; cause "timed_out" where no answer came
    "lost_counts",  # count, lines: requests whose usage lacks a count that no total makes up for
    "missing_history",  # a file that this one continues, or that continues it, was not found: count
    "missing_parent",  # count: subagents whose session's own transcript was not found
    "missing_subagent",  # cause "not_found" or "stated" (a total covers them) with count, or "unreadable" with file
    "no_cache_data",
    "placeholder_output",  # count
    "shared_usage",  # count: requests whose usage is an estimated share of closing totals
    "starts_midway",
    "stated_cost_differs",  # stated, counted
    "stated_usage_differs",  # cause "input" or "output", stated, counted
    "tier_not_priced",  # the tier or speed as cause
    "uncertain_fork",  # count: requests of a fork that are billed, and may be copies of its parent's
    "unknown_usage",  # cause "record" with file, lines and name, or "file" with file
    "unlogged_cache_writes",
    "unlogged_calls",  # count; a noun for them as cause, such as "compaction"
    "unpriced_model",  # model, which is empty where the file names none
    "unpriced_usage",  # count; a noun for what was counted as cause, such as "audio token"
    "unreadable_file",  # file: one that a reader looked into, or a folder
    "unreadable_responses",  # count; cause "undecoded" or "not_saved", or none where a recorder destroyed them
]


class Notice(Struct, frozen=True, kw_only=True):
    code: Code
    cause: str = ""  # a fixed word of ours, never the transcript's text
    file: str = ""
    name: str = ""  # the transcript's own word for something
    model: str = ""
    count: int = 0
    lines: tuple[int, ...] = ()
    stated: float = 0  # what the file says
    counted: float = 0  # what its requests come to
    leaves_gap: bool = False  # billed work is missing from the totals
