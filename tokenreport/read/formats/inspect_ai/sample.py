"""Read one sample of an Inspect log: its model events, its stated usage and its score."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Any

from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.call_log import CallLog
from tokenreport.read.formats.inspect_ai.calls import SampleCalls, read_usage
from tokenreport.read.formats.runs import set_score
from tokenreport.read.source import Source
from tokenreport.read.source.repair import decode
from tokenreport.read.stated import reconcile
from tokenreport.read.thread import Thread
from tokenreport.session.model import Request, Session
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import Json, as_id, as_list, as_number, as_object, as_objects, as_text
from tokenreport.support.patterns import regex

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0, "yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}

SAMPLE_FILE = "sample.json"
_CHUNK = regex(r"(messages|events|attachments)/(\d{1,12})\.json")

Opener = Callable[[str], AbstractContextManager[Source]]


def read_sample(session: Session, sample: Json, evaluation: Json, source_name: str) -> Session:
    sample_id = as_id(sample.get("id"))
    session.task = "/".join(filter(None, [as_text(evaluation.get("task")), sample_id]))
    session.id = as_text(sample.get("uuid")) or f"{sample_id}_epoch_{as_id(sample.get('epoch'))}"
    session.version = as_text(as_object(evaluation.get("packages")).get("inspect_ai"))
    session.outcome = _outcome(sample)
    set_score(session, _score(sample, evaluation))

    log, calls = CallLog(session, source_name), SampleCalls(sample)
    for attempt in as_objects(sample.get("error_retries")):
        _add_events(log, calls, attempt)
    by_model = _add_events(log, calls, sample)
    log.close()

    stated = {model: read_usage(as_object(usage)) for model, usage in as_object(sample.get("model_usage")).items()}
    if not any(_model_events(sample)) and len(stated) == 1:
        [model] = stated
        by_model[model] = _add_messages(session, calls, sample, model)
    for model, total in stated.items():
        reconcile(session, total, by_model.get(model, []), model)
    return session


def _add_events(log: CallLog, calls: SampleCalls, holder: Json) -> dict[str, list[Request]]:
    """Add the events, and return their requests by the name under which the sample states their model's usage."""
    by_model: dict[str, list[Request]] = {}
    for event in _model_events(holder):
        if event.get("cache") == "read":
            continue  # Inspect answered from its own cache
        reply = calls.reply(event)
        if not reply.usage and (event.get("error") or as_object(event.get("output")).get("error")):
            log.add_failure(line=0)
        elif request := log.add(calls.prompt(event), None if event.get("pending") else reply, line=0):
            by_model.setdefault(as_text(event.get("model")), []).append(request)
    return by_model


def _model_events(holder: Json) -> Iterator[Json]:
    """Older logs keep a tool's or a subtask's events inside its own."""
    for event in as_objects(holder.get("events")):
        if event.get("event") == "model":
            yield event
        else:
            yield from _model_events(event)


def _add_messages(session: Session, calls: SampleCalls, sample: Json, model: str) -> list[Request]:
    first = len(session.requests)
    replies = [Reply(blocks=calls.blocks(message)) for message in as_objects(sample.get("messages"))]
    Thread(session).add_conversation(replies, model)
    session.logs_prefix = False
    return session.requests[first:]


def _outcome(sample: Json) -> str:
    if sample.get("error"):
        return "error"
    limit = as_text(as_object(sample.get("limit")).get("type"))
    return f"{limit} limit" if limit else "completed"


def _score(sample: Json, evaluation: Json) -> float | None:
    """Return the first scorer's score, on Inspect's own scale."""
    scores = as_object(sample.get("scores"))
    listed = [as_text(scorer.get("name")) for scorer in as_objects(evaluation.get("scorers"))]
    name = next((name for name in [*listed, *scores] if name in scores), "")
    value = as_object(scores.get(name) or sample.get("score")).get("value")
    return _GRADES.get(as_text(value), _GRADES.get(as_text(value).lower(), as_number(value)))


def with_chunks(sample: Json, names: Iterable[str], open_chunk: Opener) -> Json:
    """Return the sample as it is when stored whole. `names` are of the files in its folder, and relative to that.

    A large sample is a folder: `sample.json`, and its long lists in files named by their first index.
    """
    lists: dict[str, list[Any]] = {"messages": [], "events": [], "attachments": []}
    for chunk in sorted(filter(None, map(_CHUNK.fullmatch, names)), key=lambda chunk: int(chunk[2])):
        items = lists[chunk[1]]
        with open_chunk(chunk[0]) as source:
            if int(chunk[2]) != len(items):
                raise InputError(f"{source.name}: the part of the sample before it is missing. Copy the log again.")
            items += _items(source)
    return sample | {
        "events": lists["events"],
        "events_data": {"messages": lists["messages"]},
        "attachments": {str(index): text for index, text in enumerate(lists["attachments"])},
    }


def _items(source: Source) -> list[Any]:
    try:
        return as_list(decode(source.read_all()))
    except ValueError as error:
        raise InputError(f"{source.name}: it is not valid JSON, or is cut short. Copy the log again.") from error
