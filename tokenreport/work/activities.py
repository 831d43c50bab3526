"""Give each request one activity, from the calls in its response."""

from tokenreport.session.actions.action import Action, Kind
from tokenreport.session.activities import ACTIVITIES, Activity
from tokenreport.session.model import Request
from tokenreport.work.calls import Call

_RANK = {activity: rank for rank, activity in enumerate(ACTIVITIES)}
_OF_KIND: dict[Kind, Activity] = {
    "read": "read",
    "search": "read",
    "skill": "read",
    "tool_search": "read",
    "edit": "edit",
    "write": "edit",
    "subagent": "delegate",
    "question": "plan",
    "poll": "wait",
}


def activity_of(request: Request, calls: list[Call], *, logs_responses: bool) -> tuple[Activity | None, Call | None]:
    """Return a request's activity, with the call that decided it."""
    if request.agent.role == "background":
        return "upkeep", None
    if calls:
        activities = [activity_of_action(call.action) for call in calls]
        first = min(activities, key=_RANK.__getitem__)
        return first, calls[activities.index(first)]
    if request.usage and request.usage.searches:
        return "fetch", None
    return "answer" if request.output or (logs_responses and not request.summed) else None, None


def deciding_step(call: Call) -> Action | None:
    """Return the step that gave a chain its activity: the last of them with an outcome, or else the first."""
    if len(call.action.chain) < 2:
        return None
    steps = [step for step in call.action.steps if not step.is_chore] or call.action.steps
    first = min(_RANK[activity_of_step(step)] for step in steps)
    own = [step for step in steps if _RANK[activity_of_step(step)] == first]
    with_deeds = [step for step in own if step.deed]
    return with_deeds[-1] if with_deeds else next((step for step in own if not step.quiet), own[0])


def activity_of_action(action: Action) -> Activity:
    if not action.chain:
        return activity_of_step(action)
    steps = [step for step in action.chain if not step.is_chore] or action.chain
    return min(map(activity_of_step, steps), key=_RANK.__getitem__)


def activity_of_step(step: Action) -> Activity:
    return step.activity or _OF_KIND.get(step.kind, "run")
