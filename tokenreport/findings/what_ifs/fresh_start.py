"""Replay a profile as if each prompt that began another task had had a new session."""

from collections.abc import Iterator
from itertools import pairwise

from tokenreport.findings.fixes import Remedy, ReportFacts, User
from tokenreport.findings.what_ifs.conversations import PER_MILLION, Conversation, PricedRequest
from tokenreport.findings.what_ifs.replay import Replay, ReplayContext
from tokenreport.findings.what_ifs.shortening import REREAD_TOKENS, Change, histories
from tokenreport.schema.files import file_of
from tokenreport.schema.findings import NewTask, WhatIf
from tokenreport.schema.plan import ReplayTable
from tokenreport.schema.report import Report
from tokenreport.support.figures import first_few, quoted

_TASKS_NAMED = 5
_LARGE_HISTORY = 60_000
_FEWEST_FILES = 2
# In real sessions, a prompt that only turns to other files is nearly always a follow-up, such as "Yes".
_BREAK_SECONDS = 1800
_SHORTEST_PROMPT = 8  # tokens
_ASSUMPTIONS = (
    "A new task is a prompt after a break of half an hour, from which on no file of the earlier work was read or "
    f"changed. The same steps, and {REREAD_TOKENS:,} tokens read to get started."
)


def _run(context: ReplayContext) -> Iterator[WhatIf]:
    profile, conversations = context.profile, context.conversations
    if starts := new_tasks(profile, conversations):
        rows = [(profile.requests[number], size) for number, size in starts.items()]
        tasks = [NewTask(profile.sessions[row.session].started or 0, row.prompt, size) for row, size in rows]
        yield WhatIf(
            kind="fresh_start",
            change_usd=round(started_afresh(conversations, starts).cost * PER_MILLION, 9),
            request=min(starts),
            tasks=tasks,
        )


def new_tasks(profile: Report, conversations: list[Conversation]) -> dict[int, int]:
    """Map the number of each request that opens another task to the tokens of the earlier work that it carried."""
    starts = {}
    for conversation in conversations:
        breaks = {
            index
            for index, (before, request) in enumerate(pairwise(conversation), 1)
            if request.kept - request.prefix >= _LARGE_HISTORY and _follows_a_break(profile, before, request)
        }
        for index in _between_files(profile, conversation, breaks) if breaks else ():
            request = conversation[index]
            starts[request.number] = request.kept - request.prefix
    return starts


def started_afresh(conversations: list[Conversation], starts: dict[int, int]) -> Change:
    change = Change()
    for conversation in conversations:
        removed = 0
        for request, history in histories(conversation):
            removed = min(removed, history)
            if request.number in starts and history - removed >= _LARGE_HISTORY:
                change.restart(request, REREAD_TOKENS)
                removed = history - REREAD_TOKENS
            if removed:
                change.leave_out(request, removed)
    return change


def _follows_a_break(profile: Report, before: PricedRequest, request: PricedRequest) -> bool:
    row, earlier = request.row, before.row.time
    if not (request.is_top_level and row.time and earlier and row.time - earlier >= _BREAK_SECONDS):
        return False
    placed = (profile.rebilling_entries[entry] for entry in row.placed[::2])
    typed = sum(entry.tokens for entry in placed if entry.region == "user_message")
    return row.prompt > before.row.prompt and not row.wake_up and typed >= _SHORTEST_PROMPT


def _between_files(profile: Report, conversation: Conversation, breaks: set[int]) -> Iterator[int]:
    """Yield the breaks that have work on files on either side, and no file on both."""
    files = [_files_of(profile, request) for request in conversation]
    last_use = {file: index for index, own in enumerate(files) for file in own}
    seen: set[str] = set()
    needed_until = 0
    for index, own in enumerate(files):
        if index in breaks and needed_until < index and min(len(seen), len(last_use) - len(seen)) >= _FEWEST_FILES:
            yield index
        seen |= own
        needed_until = max([needed_until, *(last_use[file] for file in own)])


def _files_of(profile: Report, request: PricedRequest) -> set[str]:
    calls = (profile.rebilling_entries[entry] for entry in request.row.wrote[::2])
    return {file_of(call.label) for call in calls if call.region == "tool_call"} - {""}


def _prompts(what_if: WhatIf, facts: ReportFacts) -> str:
    sessions = facts.report.sessions
    names = {row.started: f" of {quoted(row.title or row.name)}" for row in sessions} if len(sessions) > 1 else {}
    largest = sorted(what_if.tasks, key=lambda task: -task.tokens)
    places = [f"prompt {task.prompt}{names.get(task.started, '')}" for task in largest]
    return f"It would have started afresh at {first_few(places, _TASKS_NAMED)}." if places else ""


def _fix(what_if: WhatIf, user: User, now: ReplayTable) -> Remedy:
    command = user.controls.new_session_command
    return Remedy(text=f"{f'Run `{command}`' if command else 'Open a new session'} before you turn to another task.")


REPLAY = Replay(
    kind="fresh_start",
    run=_run,
    title=lambda _: "Started each new task afresh",
    advice=lambda _: "Start each new task afresh",
    assumptions=lambda _: _ASSUMPTIONS,
    fix=_fix,
    risk="A new session knows nothing that was agreed in the last one.",
    coverage=_prompts,
)
