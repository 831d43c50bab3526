"""What a session or a history cost, and where that went."""

import shlex
from datetime import date

from tokenreport.render.changes import Comparison, budget_sentence, why_no_recent_change
from tokenreport.render.names import NO_ACTIVITIES, REGION_NAMES
from tokenreport.render.pull_requests import by_pull_request, rest_notes
from tokenreport.render.story import BriefStory
from tokenreport.render.summary import Part, Summary
from tokenreport.render.terminal import advice
from tokenreport.render.terminal.layout import Lines, columns, heading, indented, paragraph, table, text, verbatim
from tokenreport.render.terminal.limits import limit_lines
from tokenreport.render.terminal.story import story_lines
from tokenreport.render.times import work_sentences, working_time
from tokenreport.render.turns import turns
from tokenreport.schema.projects import project_names
from tokenreport.schema.report import Report
from tokenreport.schema.rows import NAMED_BY_PROMPT, Entry, PromptRow, SessionRow
from tokenreport.support.figures import plural, short_count
from tokenreport.support.local_days import local_day

_BAR_WIDTH = 24
_ROWS, _FEW_ROWS, _RECENT_DAYS = 10, 5, 7
_FILES = 3
_SHORTEST_HANDLE = 8
_TITLE_WIDTH = 50
_HEADINGS = ["#", "agent", "fresh", "$", "cache write", "$", "cache read", "$", "output", "$", "cost", "total", "added"]
_ALIGNMENTS = "><>>>>>>>>>><"


def of_session(summary: Summary, brief: BriefStory | None) -> Lines:
    yield from _headline(summary)
    yield from _bars("Where it went", summary, summary.regions)
    yield from _bars("How it was billed", summary, summary.buckets)
    yield from _activities(summary)
    for name, parts in summary.breakdowns_worth_showing():
        yield from _bars(f"By {name}", summary, parts[:_ROWS])
    if len(summary.report.prompts) > 1:
        prompts = [
            (
                summary.amount_of(row),
                plural(row.requests, "request"),
                working_time(row),
                f"Prompt {row.number}",
                row.title,
            )
            for row in summary.costliest_prompts(_FEW_ROWS)
        ]
        yield from table("Costliest prompts", prompts, ">>><<")
    yield from story_lines(summary, brief)
    blocks = [
        (
            summary.amount_of(entry),
            f"{short_count(entry.tokens)} × {entry.times_sent:,}",
            REGION_NAMES[entry.region],
            f"{entry.label} ({_place(summary, entry)})",
        )
        for entry in summary.costliest_blocks(_ROWS)
    ]
    yield from _bars("Costliest files", summary, summary.breakdown("file")[:_FILES])
    yield from table("Costliest blocks (tokens × times sent)", blocks, ">><<")
    yield from advice.setup(summary, _FEW_ROWS)
    if summary.comparison:
        yield from _comparison(summary.comparison)
    yield from advice.top_changes(summary)


def of_history(summary: Summary, brief: BriefStory | None) -> Lines:
    yield from _headline(summary)
    dearest_day = _dearest_day(summary)
    yield from _days(summary)
    if summary.comparison:
        yield from _comparison(summary.comparison)
    elif summary.recent:
        yield from _what_changed(summary.recent)
    elif reason := why_no_recent_change(summary.report):
        yield from paragraph(reason, "dark")
    yield from _activities(summary)
    for name, parts in summary.breakdowns_worth_showing():
        yield from _bars(f"By {name}", summary, parts[:_FEW_ROWS])
    handles = _handles(summary.report.sessions)
    projects = project_names(summary.report.sessions)
    costliest = [(each.row, each.number - 1) for each in summary.costliest_sessions()[:_FEW_ROWS]]
    sessions = [
        (
            summary.amount_of(row),
            local_day(row.started),
            row.project and projects[index],
            handles[index],
            _cut(row.title or row.topic),
        )
        for row, index in costliest
    ]
    yield from table("Costliest sessions", sessions, "><<<<")
    yield from table(
        "Costliest prompts", [_prompt(summary, row, handles) for row in summary.costliest_prompts(_FEW_ROWS)], "><<<<"
    )
    yield from _pull_requests(summary)
    yield from story_lines(summary, brief)
    yield from table("What is normal", [(each.value, each.name) for each in summary.normal if each.value], "><")
    yield from _bars("Costliest files, commands and text", summary, summary.files_and_labels[:_FEW_ROWS])
    yield from advice.setup(summary, _FEW_ROWS)
    yield from advice.top_changes(summary)
    steps = [("--open", "explore all this in a page")]
    if costliest and summary.report.detail != "numbers":
        handle = shlex.quote(handles[costliest[0][1]])
        steps.append((f"--session {handle}", "the costliest session's prompts and files"))
    if dearest_day:
        steps.append((f"--since {dearest_day} --until {dearest_day}", "the costliest day"))
    yield from table("Next, add", steps, "<<")


def _headline(summary: Summary) -> Lines:
    report = summary.report
    yield text(" · ".join(["Synthetic demo", *summary.subject] if report.synthetic else summary.subject), "dark")
    yield text(f"{summary.total} {summary.extent}. {summary.story}", "bold")
    yield text(summary.provenance, "dark")
    yield from limit_lines(report)
    if report.budget:
        yield text(budget_sentence(report, report.budget), "bold red" if report.budget.status == "over" else "bold")


def _activities(summary: Summary) -> Lines:
    if summary.activities:
        yield from _bars("What it was doing", summary, summary.activities[:_FEW_ROWS])
    else:
        yield from paragraph(NO_ACTIVITIES, "dark")
    for sentence in work_sentences(summary):
        yield indented(text(sentence))


def _dated(summary: Summary) -> list[Part]:
    return [part for part in summary.breakdown("day") if part.name != "unknown"]


def _dearest_day(summary: Summary) -> str:
    days = _dated(summary)
    return max(days, key=lambda part: part.value).name if len(days) > 1 else ""


def _days(summary: Summary) -> Lines:
    """The newest first, and then the costliest if it is not among them."""
    days, dearest = _dated(summary)[::-1], _dearest_day(summary)
    if not dearest:
        return
    shown = [part for place, part in enumerate(days) if place < _RECENT_DAYS or part.name == dearest]
    largest = max(part.value for part in shown)
    rows = [
        (
            f"{date.fromisoformat(part.name):%a} {part.name}",
            summary.amount_of(part),
            _bar(part.value, largest) + (" costliest" if part.name == dearest else ""),
        )
        for part in shown
    ]
    yield from table("Recent days", rows, "<><")


def _pull_requests(summary: Summary) -> Lines:
    """List the costliest few, and then the part of the bill that has none."""
    rows, notes = [], rest_notes(summary.report)
    for place, (name, own) in enumerate(by_pull_request(summary.report).items()):
        if place < _FEW_ROWS or name in notes:
            value, unpriced = sum(map(summary.row_value, own)), sum(row.unpriced_tokens for row in own)
            rows.append((summary.amount(value, unpriced), summary.share(value, unpriced), notes.get(name, name)))
    return table("Costliest pull requests", rows, ">><")


def _what_changed(recent: Comparison) -> Lines:
    _, period = recent.titles
    yield from heading(f"What changed in {period}")
    yield indented(text(f"{recent.headline}. {recent.verdict}".rstrip()))
    yield from verbatim(columns([(step.change, step.name, step.detail) for step in recent.steps], "><<"))
    if recent.main_activity:
        yield indented(text(recent.main_activity))


def _comparison(comparison: Comparison) -> Lines:
    yield from paragraph(f"{comparison.headline}. {comparison.verdict}".rstrip(), "bold")
    if sides := [(row.name, row.before, row.after) for row in comparison.sides]:
        yield from verbatim(columns([("", *comparison.titles), *sides], "<<<"))
    yield from table(
        comparison.steps_title, [(step.change, step.name, step.detail) for step in comparison.steps], "><<"
    )
    tasks = [(row.change, row.name, row.before, f"→ {row.after}") for row in comparison.tasks[:_ROWS]]
    yield from table("By task", tasks, "><<<")
    for changes in comparison.short_tables(_FEW_ROWS):
        rows = [(row.change, row.before, row.after and f"→ {row.after}", row.name) for row in changes.rows]
        yield from table(f"Change by {changes.title.lower()}", rows, ">><<")


def _place(summary: Summary, entry: Entry) -> str:
    request = f"request {entry.request + 1:,}"
    return (
        request
        if entry.region in NAMED_BY_PROMPT
        else f"prompt {summary.report.requests[entry.request].prompt}, {request}"
    )


def _prompt(summary: Summary, prompt: PromptRow, handles: list[str]) -> tuple[str, ...]:
    day = local_day(summary.report.requests[prompt.request].time)
    return summary.amount_of(prompt), day, handles[prompt.session], f"prompt {prompt.number}", _cut(prompt.title)


def _handles(sessions: list[SessionRow]) -> list[str]:
    """Find what --session takes for each session: a start of its id that no other has, or else its name."""
    ids = [row.id for row in sessions if row.id]
    length = _SHORTEST_HANDLE
    while len({each[:length] for each in ids}) < len(set(ids)):
        length += 2
    are_unique = len(set(ids)) == len(ids)
    return [row.id[:length] if row.id and (are_unique or ids.count(row.id) == 1) else row.name for row in sessions]


def _cut(title: str) -> str:
    return title if len(title) <= _TITLE_WIDTH else f"{title[: _TITLE_WIDTH - 1]}…"


def _bars(title: str, summary: Summary, parts: list[Part]) -> Lines:
    rows = [
        (part.name, summary.amount_of(part), summary.share_of(part), _bar(part.value, summary.whole)) for part in parts
    ]
    return table(title, rows, "<>><")


def _bar(value: float, whole: float) -> str:
    return "█" * round(_BAR_WIDTH * value / (whole or 1))


def request_table(report: Report) -> list[str]:
    rows = [_HEADINGS]
    for turn in turns(report):
        buckets = [cell for each in turn.buckets for cell in (f"{each.tokens:,}", _exact(each.cost))]
        costs = (_exact(turn.request.cost_usd), turn.running_total)
        rows.append([str(turn.number), turn.request.agent, *buckets, *costs, turn.added])
    return columns(rows, _ALIGNMENTS)


def _exact(cost: float | None) -> str:
    return "-" if cost is None else f"{cost:.4f}"
