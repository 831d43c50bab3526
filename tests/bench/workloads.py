"""One invented agent run, written out in each format. Its tool results are stretches of Python's own library."""

import json
import random
import sysconfig
from functools import cache
from pathlib import Path
from typing import NamedTuple

from builders import ROOT, SONNET, claude, jsonl, words

PREFIX = 12_000
TURNS_PER_CONTEXT = 150


class Turn(NamedTuple):
    id: str
    prompt: str  # empty inside a tool loop
    arguments: dict
    result: str
    context: int
    cached: int
    restarts: bool


@cache
def library_text():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return "".join(path.read_text(encoding="utf-8", errors="replace") for path in files)


def turns(count, seed):
    chance, text, context, cached = random.Random(seed), library_text(), PREFIX, 0
    for number in range(count):
        if restarts := number % TURNS_PER_CONTEXT == 0:
            context, cached = PREFIX, 0
        start = chance.randrange(len(text) - 40_000)
        result = text[start : start + min(40_000, int(chance.lognormvariate(7.3, 1.1)))]
        command = chance.choice(["cat", "rg -n x", "pytest", "git diff"]) + f" src/m{chance.randrange(300)}.py"
        prompt = words(25, chance.random()) if number % 15 == 0 else ""
        yield Turn(f"{seed}-{number}", prompt, {"command": command}, result, context, cached, restarts)
        context, cached = context + 70 + len(result) // 4, context


def claude_code(run):
    session = claude(name=run[0].id)
    for turn in run:
        if turn.prompt:
            session.compact() if turn.restarts else session.prompt(turn.prompt, 30)
        session.call("Bash", turn.arguments, turn.result, len(turn.result) // 4)
        session.records[-1]["toolUseResult"] = {"stdout": turn.result}
    return jsonl(session.records)


def claude_stream(run):
    records = map(json.loads, claude_code(run).splitlines())
    return jsonl(
        {key: each.get(key) for key in ("type", "subtype", "message")} | {"session_id": "r"} for each in records
    )


def codex(run):
    def record(kind, **payload):
        return {"timestamp": "2026-06-01T09:00:00Z", "type": kind, "payload": payload}

    records = [record("session_meta", id="t", cwd=ROOT, cli_version="0.130.0"), record("turn_context", model="gpt-5.5")]
    for number, turn in enumerate(run):
        usage = {"input_tokens": turn.context, "cached_input_tokens": turn.cached, "output_tokens": 70}
        records += [record("compacted", replacement_history=[{"type": "compaction"}])] * turn.restarts
        records += [record("response_item", role="user", content=turn.prompt)] * bool(turn.prompt)
        records += [
            record(
                "response_item",
                type="function_call",
                name="shell",
                call_id=turn.id,
                arguments=json.dumps(turn.arguments),
            ),
            record(
                "event_msg", type="token_count", info={"last_token_usage": usage, "total_token_usage": {"n": number}}
            ),
            record("response_item", type="function_call_output", call_id=turn.id, output=turn.result),
        ]
    return jsonl(records)


def gemini_cli(run):
    records = [{"sessionId": "s", "projectHash": "0"}]
    for turn in run:
        result = [{"functionResponse": {"id": turn.id, "response": {"output": turn.result}}}]
        call = {"id": turn.id, "name": "run_shell_command", "args": turn.arguments, "result": result}
        usage = {"input": turn.context, "cached": turn.cached, "output": 70}
        records += [{"$set": {"messages": []}}] * turn.restarts
        records += [{"id": f"u{turn.id}", "type": "user", "content": turn.prompt}] * bool(turn.prompt)
        records.append(
            {"id": turn.id, "type": "gemini", "model": "gemini-2.5-pro", "tokens": usage, "toolCalls": [call]}
        )
    return jsonl(records)


def chat_messages(turn):
    call = {"id": turn.id, "function": {"name": "bash", "arguments": json.dumps(turn.arguments)}}
    return [{"role": "user", "content": turn.prompt}] * bool(turn.prompt) + [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": turn.id, "content": turn.result},
    ]


def message_list(run):
    return jsonl([{"model": "gpt-4o", "messages": [each for turn in run for each in chat_messages(turn)]}])


def llamaindex(run):
    stored = [{"additional_kwargs": each} | each for turn in run for each in chat_messages(turn)]
    return jsonl([{"store": {"run": stored}}])


def langchain(run):
    messages = [{"type": "human", "data": {"content": run[0].prompt}}]
    for turn in run:
        call = {"name": "bash", "args": turn.arguments, "id": turn.id}
        messages.append({"type": "ai", "data": {"content": "", "tool_calls": [call]}})
        messages.append({"type": "tool", "data": {"content": turn.result, "tool_call_id": turn.id}})
    return jsonl([messages])


def calls(run):
    """Whole requests repeat their history, so a twentieth of the turns makes a file of about the same size."""
    history = []
    for turn in run[: max(2, len(run) // 20)]:
        *asked, reply, result = chat_messages(turn)
        history = ([] if len(history) > 150 and asked else history) + asked
        usage = {
            "prompt_tokens": sum(len(each.get("content", "")) // 4 + 20 for each in history),
            "completion_tokens": 20,
        }
        yield {"model": "gpt-4o", "messages": history}, {"id": turn.id, "choices": [{"message": reply}], "usage": usage}
        history = [*history, reply, result]


def request_log(run):
    return jsonl({"request": request, "response": response} for request, response in calls(run))


def agent_vcr(run):
    sides = (("model_request", lambda body: body), ("model_response", json.dumps))
    return jsonl(
        {"kind": kind, "seq": number, "body": encode(body)}
        for number, call in enumerate(calls(run))
        for (kind, encode), body in zip(sides, call, strict=True)
    )


def contextlens(run):
    trace = {"turns": [{"raw_request": request | {"model": SONNET}} for request, _ in calls(run)]}
    return json.dumps(trace, indent=2).encode()


def otel(run):
    def attributes(request, response):
        messages = [{"role": each["role"], "parts": [{"content": each.get("content")}]} for each in request["messages"]]
        usage = {"gen_ai.usage.input_tokens": response["usage"]["prompt_tokens"], "gen_ai.request.model": "gpt-4o"}
        return usage | {"gen_ai.input.messages": json.dumps(messages)}

    return jsonl(
        {"span_id": f"s{n}", "start_time": 1.78e9 + n, "attributes": attributes(*x)} for n, x in enumerate(calls(run))
    )


FORMATS = (
    *(claude_code, claude_stream, codex, gemini_cli),
    *(message_list, langchain, llamaindex),
    *(request_log, agent_vcr, contextlens, otel),
)
