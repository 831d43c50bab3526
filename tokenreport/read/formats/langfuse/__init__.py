"""Read Langfuse's traces and observations: one request for each innermost generation."""

from collections.abc import Iterator

from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.call_log import CallLog
from tokenreport.read.formats.langfuse.content import read_output, read_prompt
from tokenreport.read.formats.langfuse.usage import USAGE_FIELDS, read_cost, read_usage
from tokenreport.read.formats.nesting import innermost_calls
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.session.model import Session, TokenUsage
from tokenreport.support.json_values import Json, as_object, as_objects, as_text, as_time

FORMAT = "Langfuse trace"
_MODEL_CALLS = ("GENERATION", "EMBEDDING")


def recognises(record: Json) -> bool:
    return next(_observations(record), None) is not None


def read(source: Source) -> Iterator[Session]:
    log = CallLog(Session(FORMAT), source.name)
    observations: dict[str, Json] = {}
    lines: dict[str, int] = {}
    traces = []
    for line, record in source.objects():
        if "observations" in record:
            traces.append(as_object(record.get("trace")) or record)
        for observation in _observations(record):
            key = _key(observation, "id")
            observations[key], lines[key] = observation, line
    if len(traces) == 1:
        log.session.id, log.session.title = as_text(traces[0].get("id")), as_text(traces[0].get("name"))

    logged = {key: read_usage(each) for key, each in observations.items()}  # an agent or a tool may have usage too
    usages = {key: usage for key, usage in logged.items() if usage or observations[key]["type"] in _MODEL_CALLS}
    parents = {key: _key(each, "parentObservationId") for key, each in observations.items()}
    counted = innermost_calls(parents, calls=set(usages), metered={key for key, usage in usages.items() if usage})
    for key in sorted(counted, key=lambda key: (as_time(observations[key]["startTime"]) or 0, key)):
        _add_call(log, observations[key], usages[key], lines[key])
    yield log.close()


def _observations(record: Json) -> Iterator[Json]:
    """Take the observations from a download of one trace, a page of the API or a line of an export.

    Later ones are fuller.
    """
    if "traceId" in record and "startTime" in record and as_text(record.get("type")).isupper():
        yield record
    inner = as_objects([record.get("trace")]) + as_objects(record.get("observations")) + as_objects(record.get("data"))
    for each in inner:
        yield from _observations(each)


def _key(observation: Json, field: str) -> str:
    return f"{as_text(observation.get('traceId'))}/{as_text(observation.get(field))}"


def _add_call(log: CallLog, observation: Json, usage: TokenUsage | None, line: int) -> None:
    prompt = read_prompt(observation)
    if not usage:
        log.unread.look({field: observation.get(field) for field in USAGE_FIELDS}, line)
        if observation.get("level") == "ERROR":
            log.add_failure(line)
            return
        if not prompt.blocks:
            log.add_unlogged()
            return
    if not prompt.blocks:
        prompt.agent = log.agent_for(_key(observation, "parentObservationId"))
    reply = Reply(blocks=read_output(observation), usage=usage, cost=read_cost(observation))
    if request := log.add(prompt, reply, line):
        request.id, request.time = _key(observation, "id"), as_time(observation["startTime"])
        request.began, request.ended = request.time, as_time(observation.get("endTime"))


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
