"""Name a step in a few words: by activities, by programs and files, or by the agent's own descriptions."""

from collections import Counter, defaultdict

from tokenreport.session.activities import Activity
from tokenreport.support.figures import continued, listed, plural
from tokenreport.support.patterns import regex
from tokenreport.work.story.moves import Move
from tokenreport.work.story.steps import ASIDES, count_rounds

# People name work by what it changed, more than by what it looked at.
_SALIENCE: dict[Activity, float] = {
    "edit": 3,
    "delegate": 4,
    "git": 1.3,
    "test": 1.3,
    "run": 1,
    "fetch": 1.3,
    "read": 0.7,
    "wait": 0.7,
}
_LEAST_SALIENCE = 0.2
_WORTH_NAMING = 0.35  # of the first activity's weight
_SHORT_READ = 3  # in requests
_ON_A_FILE = regex(r"(?:Read|Edit|Write) (.+?)(?: and \d+ more)?")
_VERBS = {"edit": "Edit with", "read": "Explore with", "wait": "Wait for", "delegate": "Delegate to", "fetch": "Call"}
_BY_ACTIVITY: dict[Activity, str] = {
    "edit": "Edit files",
    "test": "Test or build",
    "git": "Use version control",
    "delegate": "Delegate",
    "run": "Run commands",
    "fetch": "Fetch",
    "read": "Read and search",
    "plan": "Plan",
    "wait": "Wait",
    "answer": "Reply",
    "upkeep": "Upkeep",
}


def main_activities(moves: list[Move], weights: dict[int, float]) -> list[Activity]:
    """Return the one or two that a person would name, the chief one first. `weights` are by request."""
    scores: defaultdict[Activity, float] = defaultdict(float)
    for move, weight in _with_their_waits(moves, weights):
        scores[move.activity] += weight * _SALIENCE.get(move.activity, _LEAST_SALIENCE)
    if "delegate" in scores:  # its polls name no command
        scores["delegate"] += scores.pop("wait", 0)
    first, *others = sorted(scores, key=scores.__getitem__, reverse=True)
    if first in ("edit", "test") and "test" in scores and count_rounds(moves):
        return ["edit", "test"]
    return [
        first,
        *(each for each in others[:1] if each in _SALIENCE and scores[each] >= _WORTH_NAMING * scores[first]),
    ]


def plain_name(moves: list[Move], activities: list[Activity]) -> str:
    are_rounds = activities == ["edit", "test"]
    in_order = activities if are_rounds else [move.activity for move in moves if move.activity in activities]
    most = 2 if len(activities) == 1 else 1
    first, *rest = dict.fromkeys(_phrase(activity, moves, most) for activity in dict.fromkeys(in_order))
    name = first
    for phrase in rest:
        is_run_too = first.startswith("Run ") and phrase.startswith("Run ")
        name += f" and {phrase.removeprefix('Run ')}" if is_run_too else f", {continued(phrase)}"
    rounds = count_rounds(moves)
    return f"{name}: {rounds} rounds" if rounds > 1 and are_rounds else name


def own_name(moves: list[Move], activities: list[Activity], weights: dict[int, float]) -> str:
    """Return the agent's description of the step's weightiest call, where one call can stand for the step.

    None can for rounds, for a long read, or where most of the work has no description, as edits have none.
    """
    own = [(move, weight) for move, weight in _with_their_waits(moves, weights) if move.activity == activities[0]]
    described = [(move, weight) for move, weight in own if move.row.description]
    is_long_read = activities[0] == "read" and len(own) > _SHORT_READ
    if 2 * len(described) < len(own) or is_long_read or (activities[0] == "edit" and count_rounds(moves) > 1):
        return ""
    move, _ = max(described, key=lambda pair: (_consequence(pair[0]), pair[1]))
    return move.row.description + (f", and {move.delegations - 1} more" if move.delegations > 1 else "")


def _with_their_waits(moves: list[Move], weights: dict[int, float]) -> list[tuple[Move, float]]:
    """Return the moves with their weights, each of which includes that of waiting for what the move started.

    A poll waits for the command that it names. A remark waits for the turn's subagent, or else for the move before it.
    """
    totals: defaultdict[int, float] = defaultdict(float)
    started: dict[str, int] = {}
    awaited: int | None = None
    for place, move in enumerate(moves):
        owner = place
        if move.activity == "wait":
            owner = started.get(move.subject, place)
        elif move.activity in ASIDES:
            owner = place if awaited is None else awaited
        else:
            started[move.subject] = place
            if awaited is None or move.is_woken or move.delegations or not moves[awaited].delegations:
                awaited = place
        totals[owner] += weights[move.requests[0]]
    return [(moves[place], weight) for place, weight in totals.items()]


def edited_files(moves: list[Move], most: int) -> str:
    """Name the files that were edited most often, and count the rest."""
    count = len({file for move in moves for file in move.row.edited_files})
    names = _files([move for move in moves if move.row.edited_files])[:most]
    return _and_more(names, count - len(names), "file") if names else plural(count, "file") if count else ""


def _consequence(move: Move) -> int:
    """Rank a move by what came of it: a pull request, then a commit, then anything else."""
    return 2 if move.row.pull_requests else int(move.row.commits > 0 or move.may_commit)


def _phrase(activity: Activity, step: list[Move], most: int) -> str:
    moves = [move for move in step if move.activity == activity]
    if activity == "edit" and (files := edited_files(moves, 1)):
        return f"Edit {files}"
    if activity in ("edit", "read") and (paths := _paths(moves)):
        names = _files(moves)[:1]
        files = _and_more(names, len(paths) - 1, "file") if names else "outside the project"
        return f"{activity.capitalize()} {files}"
    # What made a commit or gave a test's verdict is named before what merely ran often. A poll may bring the verdict.
    tally = Counter(move.subject for move in moves if move.subject)
    for move in step:
        if move.subject in tally:
            tally[move.subject] += len(step) * (_consequence(move) + move.row.tests_passed + move.row.tests_failed)
    chief = {subject for subject, _ in tally.most_common(1 if activity in ("test", "wait") else most)}
    if not chief or activity in ("plan", "answer", "upkeep"):
        return _BY_ACTIVITY[activity]
    # A delegation's label is its tool, and then the type of its subagent.
    subjects = [subject.split()[-1] if activity == "delegate" else subject for subject in tally if subject in chief]
    return f"{_VERBS.get(activity, 'Run')} {listed(subjects)}"


def _paths(moves: list[Move]) -> Counter[str]:
    return Counter(found[1] for move in moves if (found := _ON_A_FILE.fullmatch(move.subject)))


def _files(moves: list[Move]) -> list[str]:
    """Return the files' own names, the most frequent first. One outside the project has none."""
    names = (path.rpartition("/")[2] for path, _ in _paths(moves).most_common())
    return list(dict.fromkeys(name for name in names if name and "*" not in name))


def _and_more(names: list[str], more: int, noun: str) -> str:
    return listed([*names, plural(more, f"more {noun}")] if more > 0 else names)
