"""Read an editor's task's model calls from its events, and work out which messages each was sent and wrote."""

from bisect import bisect_right

from msgspec import Struct

from tokenreport.read.harnesses.cline.task_content import as_parts
from tokenreport.support.grouping import grouped
from tokenreport.support.json_values import Json, as_count, as_list, as_object, as_text, as_time, dump, parse

_SUMS = ("deleted_api_reqs", "subagent_usage")
_WRITTEN = {"text": "text", "completion_result": "text", "reasoning": "thinking"}


class TaskCall(Struct, eq=False, kw_only=True):
    event: Json
    logged: Json  # its token counts and cost, and in Cline the text that it added to the context
    shown: list[Json]  # the events from it up to the next call

    @property
    def time(self) -> float:
        return as_time(self.event.get("ts")) or 0

    @property
    def is_sum(self) -> bool:
        """Tell whether it stands for the calls that a restored checkpoint removed, or for those of subagents."""
        return self.event.get("say") in _SUMS


def latest_states(events: list[Json]) -> list[Json]:
    """A printed stream repeats an event each time that it changes."""
    return list({dump([event.get("ts"), event.get("say"), event.get("ask")]): event for event in events}.values())


def calls_in(events: list[Json]) -> list[TaskCall]:
    calls: list[TaskCall] = []
    current: TaskCall | None = None
    for event in events:
        kind = event.get("say")
        if kind == "api_req_started" or kind in _SUMS:
            calls.append(TaskCall(event=event, logged=as_object(parse(event.get("text"))), shown=[]))
            current = current if calls[-1].is_sum else calls[-1]
        elif current and kind == "api_req_finished":  # where the earliest releases kept the usage
            current.logged |= as_object(parse(event.get("text")))
        elif current:
            current.shown.append(event)
    return calls


def shown_messages(first_event: Json, calls: list[TaskCall]) -> list[Json]:
    """Return a user's message and a reply for each call, as far as the events show them. They hold no tool's call."""
    messages: list[Json] = []
    typed = [first_event] if first_event.get("say") in ("task", "text") else []
    for call in calls:
        prompts = "\n\n".join(f"<task>{as_text(event.get('text'))}</task>" for event in typed)
        written = (event for event in call.shown if event.get("text") and as_text(event.get("say")) in _WRITTEN)
        reply = [{"type": _WRITTEN[event["say"]], "text": event["text"]} for event in written]
        messages.append({"role": "user", "content": as_parts(as_text(call.logged.get("request")) or prompts)})
        messages.append({"role": "assistant", "content": reply})
        typed = [event for event in call.shown if event.get("say") == "user_feedback"]
    return messages


def places_of_replies(calls: list[TaskCall], messages: list[Json]) -> dict[TaskCall, int]:
    """Return each answered call, with its reply's place. Of several attempts, the last was answered."""
    places = [place for place, each in enumerate(messages) if each.get("role") == "assistant" and not _is_added(each)]
    times = [as_time(messages[place].get("ts")) or 0 for place in places]
    if calls and all(type(call.event.get("conversationHistoryIndex")) is int for call in calls):
        # Cline notes the last message so far, and then adds the user's and the reply.
        by_place = {call.event["conversationHistoryIndex"] + 2: call for call in calls}
        return {by_place[place]: place for place in places if place in by_place}
    if not all(times):
        return dict(zip(calls, places, strict=False))
    starts = [call.time for call in calls]
    callers = [bisect_right(starts, time) - 1 for time in times]
    return {
        calls[caller]: place for caller, place in zip(reversed(callers), reversed(places), strict=True) if caller >= 0
    }


def _is_added(message: Json) -> bool:
    return bool(message.get("isSummary") or message.get("isTruncationMarker"))


class Cuts:
    """Cuts are the messages that are no longer sent.

    Cline logs a range of them, and the others log an event for each cut.
    """

    def __init__(self, events: list[Json], messages: list[Json]) -> None:
        places = range(len(messages))
        self._summaries = [place for place in reversed(places) if messages[place].get("isSummary")]
        self._by_truncation = grouped(places, lambda place: as_text(messages[place].get("truncationParent")))
        self._by_truncation.pop("", None)
        self._events = [each for each in reversed(events) if "contextCondense" in each or "contextTruncation" in each]
        self._removed = set(self._summaries)  # a summary stands among messages that were sent before it was made
        self._range = range(0)
        self._start = 0

    def advance(self, call: TaskCall, answered_at: float) -> bool:
        """Make the cuts that precede this call's reply. Tell whether there were any."""
        # A call's own event is logged before the cut that makes room for it.
        ends = as_list((call.shown[0] if call.shown else call.event).get("conversationHistoryDeletedRange"))
        deleted = range(as_count(ends[0]), as_count(ends[-1]) + 1) if ends else range(0)
        has_changed, self._range = deleted != self._range, deleted
        while self._events and (as_time(self._events[-1].get("ts")) or 0) <= answered_at:
            event, has_changed = self._events.pop(), True
            truncation = as_text(as_object(event.get("contextTruncation")).get("truncationId"))
            self._removed.update(self._by_truncation.get(truncation, ()))
            if "contextCondense" in event and self._summaries:
                self._start = self._summaries.pop()
                self._removed.discard(self._start)
        return has_changed

    def sent(self, start: int, end: int) -> list[int]:
        """Return the places between these two whose messages are still sent."""
        places = range(max(start, self._start), end)
        return [place for place in places if place not in self._removed and place not in self._range]
