"""Records that only newer versions of Claude Code write."""

import json

from builders import SONNET, jsonl

from tokenreport.read import read_sessions
from tokenreport.read.source import open_source


def model_usage(*, fresh=0, read=0, write=0, output=0, model=SONNET, **more):
    counts = {"inputTokens": fresh, "cacheReadInputTokens": read, "cacheCreationInputTokens": write}
    return {model: counts | {"outputTokens": output} | more}


def logged_usage(*sessions, **extra):
    """The totals of these sessions' responses, and of `extra` tokens that no record shows."""
    messages = {each["message"]["id"]: each["message"] for one in sessions for each in answers(one)}
    keys = {
        "fresh": "input_tokens",
        "read": "cache_read_input_tokens",
        "write": "cache_creation_input_tokens",
        "output": "output_tokens",
    }
    sums = {name: sum(each["usage"][key] for each in messages.values()) for name, key in keys.items()}
    return model_usage(**{name: total + extra.get(name, 0) for name, total in sums.items()})


def answers(session):
    return [record for record in session.records if record["type"] == "assistant"]


def state(session, totals, started=1):
    session.records.append(
        {"type": "cost-state", "sessionId": session.name, "startTime": started, "modelUsage": totals}
    )
    return session


def attach(session, kind, rendered=None, **fields):
    shown = {"rendered": [{"content": rendered}]} if rendered else {}
    return session.record("attachment", attachment={"type": kind, **fields}, **shown)


def side_call(folder, last, usage, time, source="compact"):
    sent = {"model": SONNET, "from": {"runs": [{"last": last}, {"agentId": "model-calls", "last": "own"}]}}
    came = {"requestId": f"req_{source}", "usage": usage}
    records = [
        {"type": "attachment", "attachment": {"type": "model_call", "source": source, "sent": sent}},
        {"type": "user", "message": {"role": "user", "content": "Summarise the work so far."}},
        {"type": "attachment", "attachment": {"type": "model_call", "source": source, "came": came}},
    ]
    for number, record in enumerate(records):
        record |= {"uuid": f"side{number}", "parentUuid": f"side{number - 1}" if number else None, "timestamp": time}
    return save(folder / "subagents/model-calls/calls.jsonl.record", records)


def run(number, write, totals, *, read=0, session="run", content=None, **result):
    """The events of a stream with one request, of 100 output tokens."""
    usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": write}
    usage |= {"input_tokens": 0, "output_tokens": 100}
    content = content or [{"type": "text", "text": f"Answer {number}."}]
    message = {"id": f"msg_{number}", "model": SONNET, "content": content, "stop_reason": "end_turn", "usage": usage}
    return [
        {"type": "system", "subtype": "init", "session_id": session},
        {"type": "assistant", "session_id": session, "uuid": f"a{number}", "message": message},
        {"type": "result", "session_id": session, "uuid": f"r{number}", "usage": usage, "modelUsage": totals, **result},
    ]


def save(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(records) if isinstance(records, list) else json.dumps(records).encode())
    return path


def read(path):
    with open_source(path) as source:
        (session,) = read_sessions(source)
    return session
