"""Read tau-bench's results: many runs, each a message list with its reward."""

from tokenreport.read.bodies import by_shape
from tokenreport.read.charges import note_charges
from tokenreport.read.formats.messages import read_conversation
from tokenreport.read.formats.runs import reader_of_runs, set_score
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import Session
from tokenreport.support.json_values import Json, as_id, as_number, as_object, as_objects

FORMAT = "tau-bench results"


def recognises(record: Json) -> bool:
    return any(map(by_shape.is_message, as_objects(record.get("traj"))))


def _read_run(record: Json, line: int, source_name: str) -> Session:
    task = as_id(record.get("task_id"))
    session = Session(FORMAT, id="/".join(filter(None, [task, as_id(record.get("trial"))])), task=task)
    set_score(session, as_number(record.get("reward")))
    if as_object(record.get("info")).get("error"):
        session.outcome = "error"
    unread = UnreadUsage(source_name)
    body = record | {"messages": record["traj"], "traj": None}
    note_charges(session, read_conversation(session, body, unread, line))
    unread.check(session)
    return session


READERS = (reader_of_runs(FORMAT, recognises, _read_run),)
