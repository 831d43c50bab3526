"""Read ContextLens's trace.json. Its `total_tokens` is not billing data, so every size is counted."""

from collections.abc import Iterator

from tokenreport.read.call_log import CallLog
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.session.model import Session
from tokenreport.support.json_values import Json, as_list, as_object, as_objects, as_text, as_time

FORMAT = "ContextLens trace"


def recognises(record: Json) -> bool:
    return any("raw_request" in turn for turn in as_objects(record.get("turns")))


def read(source: Source) -> Iterator[Session]:
    log = CallLog(Session(FORMAT), source.name)
    for _, trace in source.objects():
        log.session.id = log.session.id or as_text(trace.get("run_id"))
        for turn in as_objects(trace.get("turns")):
            model = as_text(turn.get("model") or trace.get("model"))
            if call := log.add_bodies(_body(turn), response=None, line=0, model=model):
                call.time = as_time(turn.get("timestamp"))
            log.session.calls_elsewhere.update(map(as_text, as_list(turn.get("tool_names_called"))))
    yield log.close()


def _body(turn: Json) -> Json:
    return {key: value for key, value in as_object(turn.get("raw_request")).items() if value}


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
