import base64
import json
import os
import sqlite3
from contextlib import closing

import pytest
from agent_builders import (
    billed,
    contexts,
    notices,
    opencode_database,
    opencode_export,
    opencode_prompt,
    opencode_reply,
    read,
    sessions_in,
)
from agent_builders import opencode_tokens as tokens
from format_builders import save
from opencode_2_builders import call, database, every_layout, export, message, prompt, reply, tool
from support import analyse, as_json, warning_codes

from tokenreport.load import discovery
from tokenreport.read.harnesses.opencode import HARNESS
from tokenreport.read.source.database import Database
from tokenreport.session.actions.calls import describe_call, describe_inner_call
from tokenreport.session.model import Block

CHAT = [prompt(1, "Hello"), reply(2, "Hi", tokens(900, 5))]
ORIGINAL = export("original", CHAT, tokens=tokens(900, 5))
FORK = export(
    "fork",
    [*CHAT, prompt(11, "More"), reply(12, "Yes", tokens(920, 4))],
    10,
    fork={"sessionID": "original"},
    tokens=tokens(920, 4),
)
OLD_CHAT = [opencode_prompt(1, "Hello"), opencode_reply(2, "Hi", tokens(900, 5))]
UPGRADE = message(3, "system", text="The available tools have changed.")


def from_database(path, exports):
    [session] = sessions_in(database(path, exports))
    return session


@pytest.mark.parametrize("reading", [read, from_database])
def test_the_title_call_is_billed_from_the_totals(reading, tmp_path):
    messages = [CHAT[0], reply(2, "Hi", tokens(900, 5), cost=0.25)]
    session = reading(tmp_path / "s", [export("s", messages, title="Greeting", tokens=tokens(1000, 7), cost=0.375)])
    assert billed(session) == [("main", 900, 5), ("background", 100, 2)]
    assert [(each.provider, each.logged_cost) for each in session.requests] == [
        ("anthropic", 0.25),
        ("anthropic", 0.125),
    ]
    assert (session.root, notices(session)) == ("/srv/shop", {})


def test_the_title_call_costs_what_was_logged_and_not_the_sessions_rates():
    messages = [CHAT[0], reply(2, "Hi", tokens(1000, 10), cost=0.00315)]
    report = analyse(export("s", messages, title="Greeting", tokens=tokens(1600, 16), cost=0.00325))
    assert (report.totals.cost_usd, report.warnings) == (pytest.approx(0.00325), [])


def test_totals_are_shared_among_calls_that_log_zero(tmp_path):
    messages = [CHAT[0], reply(2, "Hi", tokens(0, 0)), prompt(3, "More"), reply(4, "Yes", tokens(0, 0))]
    report = analyse(export("s", messages, tokens=tokens(5000, 200)))
    assert (report.totals.requests, report.totals.input_tokens, report.totals.output_tokens) == (2, 5000, 200)
    assert "shared_usage" in warning_codes(report)


def test_a_share_of_the_totals_does_not_choose_the_long_context_price():
    model = {"id": "claude-sonnet-4-5", "providerID": "anthropic"}
    replies = [reply(number, "Hi", tokens(0, 0), model=model) for number in (2, 4)]
    for each in replies:
        each["time"]["completed"] = each["time"]["created"] + 1000
    report = analyse(export("s", [CHAT[0], replies[0], prompt(3, "More"), replies[1]], tokens=tokens(500_000, 200)))
    assert report.totals.cost_usd == pytest.approx((500_000 * 3 + 200 * 15) / 1e6)
    assert [row.model_seconds for row in report.requests] == [1, 1]


def upgraded(path, old_messages, new_messages, **info):
    opencode_database(path, [opencode_export("s", old_messages, version="1.2.0", title="Greeting")])
    return database(path, [export("s", new_messages, version="1.2.0", title="Greeting", **info)])


def test_a_session_that_goes_on_in_version_2_counts_each_call_once(tmp_path):
    split_off = message(1, "synthetic", id="msg_split", text="Hello")
    later = [prompt(4, "More"), reply(5, "Yes", tokens(600, 4, reasoning=2))]
    [session] = sessions_in(upgraded(tmp_path / "db", OLD_CHAT, [CHAT[0], split_off, CHAT[1], UPGRADE, *later]))
    assert billed(session) == [("main", 900, 5), ("main", 600, 6)]
    assert contexts(session)[-1] == ["Hello", "Hi", UPGRADE["text"], "More"]
    assert notices(session) == {("unlogged_calls", "title"): 1}


def test_a_session_that_goes_on_in_version_1_after_it_was_copied_is_whole(tmp_path):
    path = upgraded(tmp_path / "db", [*OLD_CHAT, opencode_reply(9, "Bye", tokens(950, 3))], CHAT, tokens=tokens(900, 5))
    assert billed(sessions_in(path)[0]) == [("main", 900, 5), ("main", 950, 3)]


def test_a_smaller_prompt_after_the_upgrade_is_not_taken_from_the_conversation(tmp_path):
    messages = [prompt(1, "word " * 2000), reply(2, "Hi", tokens(20_000, 5)), UPGRADE, reply(5, "Yes", tokens(9000, 4))]

    def prompt_tokens(count):
        regions = analyse(export("s", messages[:count])).region_summaries
        return next(row.input_tokens for row in regions if row.region == "user_message")

    assert prompt_tokens(4) == 2 * prompt_tokens(2)


def test_version_2_does_not_send_the_thinking_of_version_1(tmp_path):
    thought = reply(2, {"type": "reasoning", "text": "Hmm"}, tokens(900, 5))
    messages = [CHAT[0], thought, UPGRADE, thought | message(4, "assistant"), reply(5, "Yes", tokens(930, 4))]
    assert contexts(read(tmp_path / "s", [export("s", messages)]))[-1] == ["Hello", UPGRADE["text"], "Hmm"]


def test_a_subagent_belongs_to_its_parent_and_not_to_a_fork(tmp_path):
    *_, parent, fork = sessions_in(every_layout(tmp_path / "opencode.db"))
    first, second = parent.requests
    assert (second.agent.spawned_by, billed(fork), notices(fork)) == (first.output[0], [("main", 990, 9)], {})


@pytest.mark.parametrize(
    "inputs",
    [
        ("original.json", "fork.json"),
        ("both.db",),
        ("orphan.db",),
        ("both.db", "fork.json"),
        ("orphan.db", "fork.json"),
        ("orphan.db", "original.json"),
        ("orphan.db", "both.db"),
        ("orphan.db", "report of both.db"),
        ("original.json", "report of orphan.db"),
        ("orphan.db", "report of orphan.db"),
    ],
    ids=" and ".join,
)
def test_what_a_fork_copied_counts_once(inputs, command, tmp_path):
    save(tmp_path / "original.json", ORIGINAL)
    save(tmp_path / "fork.json", FORK)
    for name, exports in (("both.db", [ORIGINAL, FORK]), ("orphan.db", [FORK])):
        (tmp_path / f"report of {name}").write_text(as_json(analyse(database(tmp_path / name, exports))))
    command(*inputs, "-o", "out.json")
    report = json.loads((tmp_path / "out.json").read_text())
    assert (report["totals"]["requests"], report["totals"]["input_tokens"]) == (2, 1820)
    assert "stated_usage_differs" not in [each["code"] for each in report["warnings"]]


def test_another_call_at_the_same_moment_is_not_a_forks_original(tmp_path):
    _, fork = sessions_in(database(tmp_path / "db", [export("other", [reply(2, "Hi", tokens(700, 5))]), FORK]))
    assert billed(fork) == [("main", 900, 5), ("main", 920, 4)]


def test_a_compaction_is_sent_the_history_and_writes_out_its_tail(tmp_path):
    messages = [
        *CHAT,
        prompt(3, "Second"),
        message(4, "system", text="New tools"),
        reply(5, tool("shell", {}, "x" * 2000), tokens(920, 5)),
        call(6, "compaction", tokens(990, 9), status="completed", summary="Greeted", metadata={"keepID": "smsg_003"}),
        reply(8, "Yes", tokens(930, 2)),
        call(9, "compaction", tokens(940, 1), status="failed", error={"type": "compaction.failed"}),
        reply(10, "No", tokens(950, 2)),
    ]
    session = read(tmp_path / "s", [export("s", messages)])
    assert [billed(session)[index] for index in (2, 4)] == [("compaction", 990, 9), ("compaction", 940, 1)]
    assert [block.text for block in session.requests[2].added[:3]] == ["Hello", "Hi", "Second"]
    assert contexts(session)[-1] == ["Greeted\nSecond\n{}\n" + "x" * 1250, "Yes"]


def test_added_text_is_not_the_users(tmp_path):
    file = {"mime": "text/plain", "data": base64.b64encode(b"Prices").decode()}
    messages = [
        prompt(1, "Hello", skills=[{"text": "Steps"}], files=[file]),
        message(2, "shell", command="ls", output={"output": "cart.py"}),
        message(3, "synthetic", text="Done", metadata={"source": "subagent"}),
        reply(4, "Hi", tokens(900, 5)),
    ]
    [request] = read(tmp_path / "s", [export("s", messages)]).requests
    assert [(block.name, block.text) for block in request.added] == [
        ("skill", "Steps"),
        ("", "Hello"),
        ("attached file", "Prices"),
        ("local command output", "ls\ncart.py"),
        ("task notification", "Done"),
    ]


def test_a_script_is_known_by_the_tools_that_it_called(tmp_path):
    script = tool(
        "execute", {"code": "await tools.jira.get({})"}, "Open", toolCalls=[{"tool": "jira.get", "input": {}}]
    )
    [request] = read(tmp_path / "s", [export("s", [CHAT[0], reply(2, script, tokens(900, 5))])]).requests
    assert describe_inner_call(request.output[0].ran[0], HARNESS.tools).tool == "jira_get"


def test_a_skill_is_known_by_its_id():
    assert describe_call(Block("tool_call", name="skill", arguments={"id": "pdf"}), HARNESS.tools).topic == "pdf"


def test_a_response_that_has_not_ended_has_its_content_in_another_table(tmp_path):
    path = database(tmp_path / "db", [export("s", [CHAT[0], CHAT[1] | {"content": []}])])
    with closing(sqlite3.connect(path)) as writer, writer:
        writer.execute("""INSERT INTO session_part VALUES ('smsg_002', 's', 0, '{"type": "text", "text": "Hi"}')""")
    assert [block.text for block in sessions_in(path)[0].requests[0].output] == ["Hi"]


@pytest.mark.parametrize("name", ["opencode.db", "work.sqlite", "{home}/elsewhere.sqlite"])
def test_a_moved_database_is_found_once(name, tmp_path, monkeypatch):
    name, folder = name.format(home=tmp_path), tmp_path / ".local/share/opencode"
    folder.mkdir(parents=True)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path), "OPENCODE_DB": name})
    assert discovery.all_transcripts() == []
    path = database(folder / name, [ORIGINAL])
    assert discovery.all_transcripts() == list(discovery.candidates_for(tmp_path)) == [path]


def test_no_row_of_another_table_is_asked_for(tmp_path, monkeypatch):
    path = every_layout(tmp_path / "opencode.db")
    others = ("account", "control_account", "credential", "session_share")
    with closing(sqlite3.connect(path)) as writer, writer:
        writer.executescript("".join(f"CREATE TABLE {table} (session_id, secret);" for table in others))
    queries, rows = [], Database.rows
    monkeypatch.setattr(Database, "rows", lambda self, query, *more: queries.append(query) or rows(self, query, *more))
    assert len(sessions_in(path)) == 4
    assert [query for query in queries if any(table in query for table in others)] == []
