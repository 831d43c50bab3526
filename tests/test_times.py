"""Wake-ups, carried context and times, from transcripts whose clocks are known."""

import json
import random
from datetime import timedelta

import pytest
from builders import ROOT, ClaudeSession, claude, random_session
from codex_rollouts import Rollout
from pytest import approx
from support import REPOSITORY, analyse, as_json

from tokenreport.history.rollup.cells import roll_up
from tokenreport.report.cut import cut
from tokenreport.work.clock import Span, counted_once

SAMPLES = REPOSITORY / "tests/samples"
FIGURES = ("wake_up_cost_usd", "carried_cost_usd", "model_seconds", "tool_seconds", "person_seconds")


def slow_call(session, name, arguments, seconds, result="Done."):
    """The model takes three seconds, as for every record, and the result comes after `seconds`."""
    call = f"toolu_{len(session.records)}"
    session.respond([{"type": "tool_use", "id": call, "name": name, "input": arguments}], 70)
    session.clock += timedelta(seconds=seconds - 3)
    return session.prompt([{"type": "tool_result", "tool_use_id": call, "content": result}], 20)


def with_background_task():
    """The first prompt starts a task, and a second is typed and answered while that runs."""
    session = claude().call("Bash", {"command": "make release"}, "Command running in background with ID: b7.", 20)
    return session.say().prompt("Can it go faster?").say()


def notice(task):
    return f"<task-notification>\n<task-id>{task}</task-id>\n</task-notification>"


def report_of(session, tmp_path):
    return analyse(session.save(tmp_path / "s.jsonl"))


def turns(report):
    return [(row.prompt, row.wake_up) for row in report.requests]


def times(row):
    return row.model_seconds, row.tool_seconds, row.person_seconds


def test_a_wake_up_goes_to_the_prompt_that_started_the_work(tmp_path):
    session = with_background_task().pause(10, expires=False).prompt(notice("b7")).read("log.txt", 900).say()
    report = report_of(session.prompt("Thanks.").say(), tmp_path)
    assert turns(report) == [(1, False), (1, False), (2, False), (1, True), (1, True), (3, False)]
    assert ["prompt" in row.events for row in report.requests] == [True, False, True, False, False, True]
    woken = sum(row.cost_usd for row in report.requests[3:5])
    assert [row.wake_up_cost_usd for row in report.prompts] == approx([woken, 0, 0])
    assert times(report.prompts[0]) == (12, 3 + 603 + 3, 0)


@pytest.mark.parametrize(
    ("text", "fields"),
    [(notice("unknown"), {}), ("Check the deploy.", {"scheduledTaskId": "c1"}), ("Stop hook feedback: go on", {})],
)
def test_any_other_wake_up_goes_to_the_last_prompt_typed(tmp_path, text, fields):
    assert turns(report_of(with_background_task().prompt(text, **fields).say(), tmp_path))[-1] == (2, True)


def test_a_hook_prolongs_a_wake_up_and_a_later_schedule_does_not(tmp_path):
    session = with_background_task().prompt(notice("b7")).say().prompt("Stop hook feedback: run the tests").say()
    session.prompt("Check the deploy.", scheduledTaskId="c1").say()
    assert turns(report_of(session, tmp_path))[3:] == [(1, True), (1, True), (2, True)]


def test_a_notice_in_the_middle_of_a_turn_wakes_nobody(tmp_path):
    session = with_background_task().prompt("Read the log.").read("log.txt", 900).prompt(notice("b7")).say()
    assert turns(report_of(session, tmp_path))[3:] == [(3, False), (3, False)]


def test_a_subagent_that_is_given_more_to_do_reports_to_that_prompt(tmp_path):
    session = claude().call("Agent", {"prompt": "Look."}, "Launched. agentId: a9", 20).say()
    session.prompt("Ask it again.").call("SendMessage", {"to": "a9", "message": "Again."}, "Sent.", 10).say()
    session.prompt("And meanwhile?").say().prompt(notice("a9")).say()
    assert turns(report_of(session, tmp_path))[-1] == (2, True)


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        ('<subagent_notification>\n{"agent_path":"t-1","status":{}}', 1),
        ('<codex_internal_context source="user_goal">Go on.</codex_internal_context>', 2),
        ("<heartbeat><automation_id>a</automation_id></heartbeat>", 2),
    ],
)
def test_codex_is_woken_by_subagents_goals_and_schedules(tmp_path, text, prompt):
    rollout = Rollout()
    rollout.prompt()
    rollout.step("look", name="spawn_agent", result='{"agent_id":"t-1"}')
    rollout.say()
    rollout.prompt()
    rollout.say()
    rollout.message("user", text).size += 30
    rollout.say()
    assert turns(report_of(rollout, tmp_path))[-1] == (prompt, True)


def test_carried_context_is_what_earlier_prompts_brought_in_and_not_the_set_up(tmp_path):
    report = report_of(claude().read("big.py", 10_000).say().prompt("Why?").say(), tmp_path)
    first, second = report.prompts
    # The prompt, the call and the result are read at $0.30, and the reply is written to the cache at $3.75.
    assert first.carried_cost_usd == 0 and second.carried_cost_usd == approx((10_082 * 0.3 + 20 * 3.75) / 1e6, rel=0.01)


def test_the_models_the_tools_and_the_persons_time_are_told_apart(tmp_path):
    session = slow_call(claude(), "Bash", {"command": "pytest"}, 300)
    slow_call(session, "AskUserQuestion", {}, 40).say().pause(4).prompt("Thanks.").say()
    report = report_of(session, tmp_path)
    assert list(map(times, report.prompts)) == [(9, 300, 40), (3, 0, 243)]
    assert times(report.sessions[0]) == (12, 300, 283)
    assert report.requests[1].began - report.requests[0].began == 303


@pytest.mark.parametrize(
    ("name", "arguments", "result", "tool_seconds"),
    [
        ("Edit", {"file_path": f"{ROOT}/a.py"}, "Done.", 0),
        ("Bash", {"command": "rm -r build"}, "The user doesn't want to proceed with this tool use.", 0),
        ("Bash", {"command": "make"}, "Done.", 600),
        ("Bash", {"command": "make", "timeout": 7_200_000}, "Done.", 3600),
    ],
)
def test_what_a_tool_cannot_have_taken_is_the_wait_for_permission(tmp_path, name, arguments, result, tool_seconds):
    report = report_of(slow_call(claude(), name, arguments, 3600, result).say(), tmp_path)
    assert times(report.prompts[0]) == (6, tool_seconds, 3600 - tool_seconds)


def test_parallel_subagents_count_once(tmp_path):
    session = claude()
    start = session.clock
    slow_call(session, "Agent", {"prompt": "Look."}, 100).say()
    for name in "ab":
        helper = ClaudeSession(agent=name, start=start).prompt()
        session.records += slow_call(helper, "Bash", {"command": "make"}, 50).say().records
    report = report_of(session, tmp_path)
    assert sum(row.model_seconds for row in report.requests) == 18
    assert times(report.prompts[0]) == times(report.sessions[0]) == (12, 94, 0)


@pytest.mark.parametrize("seed", range(20))
def test_each_second_is_counted_once(seed):
    chance = random.Random(seed)
    figures = [(chance.randrange(60), chance.randrange(8), chance.randrange(15)) for _ in range(8)]
    spans = [Span(*each) for each in figures]
    model = {second for start, length, _ in figures for second in range(start, start + length)}
    busy = {second for start, length, tool in figures for second in range(start, start + length + tool)}
    assert [sum(column) for column in zip(*counted_once(spans), strict=True)] == [len(model), len(busy - model)]


def test_times_are_null_where_the_log_has_none():
    data = json.loads(as_json(analyse(SAMPLES / "openai-chat.json")))
    assert {row[key] for row in data["prompts"] + data["sessions"] for key in FIGURES[2:]} == {None}


@pytest.mark.parametrize(
    "sample",
    "claude-code.jsonl codex.jsonl copilot-cli.jsonl pi.jsonl qwen-code.jsonl cline.json".split(),
)
def test_every_agent_that_logs_times_has_them(sample):
    report = analyse(SAMPLES / sample)
    timed = [row for row in report.requests if row.began]
    assert timed and 0 <= report.sessions[0].model_seconds <= sum(row.model_seconds for row in timed) + 0.1


def test_opencode_ends_a_response_where_its_tool_starts(tmp_path):
    def at(**seconds):
        return {"time": {name: (1_780_000_000 + second) * 1000 for name, second in seconds.items()}}

    def reply(id, tokens, part, **seconds):
        info = {"id": id, "role": "assistant", "modelID": "gpt-5", "tokens": {"input": tokens, "output": 9}}
        return {"info": info | at(**seconds), "parts": [part]}

    state = {"status": "completed", "input": {"command": "make"}, "output": "ok"} | at(start=5, end=25)
    messages = [
        {"info": {"id": "m1", "role": "user"} | at(created=0), "parts": [{"type": "text", "text": "Build it."}]},
        reply("m2", 900, {"type": "tool", "tool": "bash", "callID": "c", "state": state}, created=0, completed=25),
        reply("m3", 950, {"type": "text", "text": "Built."}, created=25, completed=27),
    ]
    path = tmp_path / "export.json"
    path.write_text(json.dumps({"info": {"id": "ses_1"} | at(created=0), "messages": messages}))
    assert times(analyse(path).sessions[0]) == (7, 20, 0)


def test_gemini_times_a_result_by_its_call(tmp_path):
    def at(second):
        return {"timestamp": f"2026-06-01T09:00:{second:02}Z"}

    answer = {"functionResponse": {"id": "c", "name": "run_shell_command", "response": {"output": "ok"}}}
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "result": [answer]} | at(25)
    reply = {"type": "gemini", "model": "gemini-2.5-pro", "content": "Well."}
    messages = [
        {"id": "1", "type": "user", "content": "Build it."} | at(0),
        reply | {"id": "2", "toolCalls": [call], "tokens": {"input": 900, "output": 30}} | at(5),
        reply | {"id": "3", "tokens": {"input": 990, "output": 5}} | at(27),
    ]
    path = tmp_path / "session.json"
    path.write_text(json.dumps({"sessionId": "s", "projectHash": "p", "messages": messages}))
    assert times(analyse(path).sessions[0]) == (7, 20, 0)


@pytest.mark.parametrize("seed", range(3))
def test_cuts_and_rollups_keep_the_sums(tmp_path, seed):
    report = report_of(random_session(seed).prompt(notice("x")).say(), tmp_path)
    count = len(report.requests)

    def sums(*parts):
        return [sum(getattr(row, key) for part in parts for row in part.prompts) for key in FIGURES]

    assert all(sums(report))
    assert sums(cut(report, range(count // 2)), cut(report, range(count // 2, count))) == approx(sums(report))
    assert sums(roll_up(report, lambda index: index // 4)) == approx(sums(report))
    assert all(0 <= row.carried_cost_usd <= row.cost_usd for row in report.requests)


def test_a_report_of_an_earlier_release_has_no_such_figures():
    report = analyse(REPOSITORY / "tests/stored/history-primed.html")
    assert {getattr(row, key) for row in report.prompts for key in FIGURES} == {None}


def test_codex_states_how_long_a_command_ran(tmp_path):
    rollout = Rollout().prompt()
    rollout.step("make", result="Wall time: 20.0 seconds\nOutput:\nok")
    rollout.clock += timedelta(seconds=100)
    rollout.records[-1]["timestamp"] = rollout.clock.isoformat()
    (prompt,) = report_of(rollout.say(), tmp_path).prompts
    assert prompt.tool_seconds == 20 and prompt.person_seconds == approx(80, abs=10)


def test_the_flat_tables_have_the_figures(tmp_path):
    report = report_of(with_background_task().prompt(notice("b7")).say(), tmp_path)
    assert [report.rows("prompts")[0][key] for key in FIGURES] == [getattr(report.prompts[0], key) for key in FIGURES]
    assert report.rows("sessions")[0]["model_seconds"] == 12
    assert [row["wake_up"] for row in report.rows("requests")] == [False, False, False, True]


@pytest.mark.parametrize("moment", ["1970-01-01T00:00:02Z", True])
def test_a_call_that_would_have_taken_years_has_no_time(moment):
    session = claude().say().prompt().say()
    session.records[0]["timestamp"] = moment
    report = analyse(session)
    assert [row.model_seconds for row in report.requests] == [None, 3]
    assert (report.sessions[0].model_seconds, report.sessions[0].person_seconds) == (3, 0)
