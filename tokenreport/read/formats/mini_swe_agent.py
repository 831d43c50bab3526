"""Read mini-swe-agent's trajectories: a message list, with each response beside its message."""

from tokenreport.read.charges import note_charges
from tokenreport.read.formats.messages import read_conversation
from tokenreport.read.formats.runs import reader_of_runs
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import Session
from tokenreport.session.notice import Notice
from tokenreport.support.json_values import Json, as_count, as_id, as_number, as_object, as_text

FORMAT = "mini-swe-agent trajectory"


def recognises(record: Json) -> bool:
    return "trajectory_format" in record and "messages" in record


def _read_run(record: Json, line: int, source_name: str) -> Session:
    info = as_object(record.get("info"))
    config, stated = as_object(info.get("config")), as_object(info.get("model_stats"))
    task = as_id(record.get("instance_id"))
    session = Session(
        FORMAT,
        version=as_text(info.get("mini_version")),
        id=task,
        task=task,
        outcome=as_text(info.get("exit_status")),
        root=as_text(as_object(config.get("environment")).get("cwd")),
    )
    body = {"messages": record["messages"], "model": as_object(config.get("model")).get("model_name")}
    unread = UnreadUsage(source_name)
    note_charges(session, read_conversation(session, body, unread, line))
    unread.check(session)
    if cost := as_number(stated.get("instance_cost")):
        session.stated_costs = {"": cost}
    # A response in the wrong format is billed and then thrown away.
    if (discarded := as_count(stated.get("api_calls")) - len(session.requests)) > 0:
        session.notices.append(Notice(code="unlogged_calls", cause="discarded", count=discarded))
    return session


READERS = (reader_of_runs(FORMAT, recognises, _read_run),)
