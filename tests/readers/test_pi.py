import json
import random
import sqlite3
from contextlib import closing

from agent_builders import billed, contexts, milliseconds, notices, read, saved, sessions_in
from agent_builders import pi_entry as entry
from agent_builders import pi_header as header
from agent_builders import pi_prompt as prompt
from agent_builders import pi_reply as reply
from agent_builders import pi_usage as usage
from xopen import zstd

CHAT = [prompt(1, None, "Hello"), reply(2, 1, "Hi", usage(900, 5))]


def test_each_request_is_sent_over_its_ancestors(tmp_path):
    chance, entries, expected = random.Random(1), [header()], []
    ancestors = {None: []}
    for number in range(1, 300):
        parent = number - 1 or None if chance.random() < 0.7 else chance.choice(list(ancestors))
        if chance.random() < 0.1:
            entries.append(entry(number, parent, "compaction", summary=str(number)))
            ancestors[number] = [str(number)]
        else:
            entries.append(reply(number, parent, str(number), usage(900, 5)))
            expected.append(ancestors[parent])
            ancestors[number] = [*ancestors[parent], str(number)]
    assert contexts(read(tmp_path / "s", entries)) == expected


def test_a_compaction_keeps_the_entries_that_it_names(tmp_path):
    compaction = entry(4, 3, "compaction", summary="Greeted", firstKeptEntryId="e3")
    entries = [header(), *CHAT, prompt(3, 2, "Next"), compaction, reply(5, 4, "Yes", usage(910, 2))]
    session = read(tmp_path / "s", entries)
    assert contexts(session)[-1] == ["Greeted", "Next"]
    assert notices(session) == {("unlogged_calls", "compaction"): 1}
    compaction["usage"] = usage(300, 9)
    assert billed(read(tmp_path / "s", entries))[1] == ("compaction", 300, 9)


def test_the_oldest_files_have_positions_in_place_of_ids(tmp_path):
    compaction = entry(4, 3, "compaction", summary="Greeted", firstKeptEntryIndex=3)
    entries = [*CHAT, prompt(3, 2, "Next"), compaction, reply(5, 4, "Yes", usage(910, 2))]
    bare = [{key: value for key, value in each.items() if key not in ("id", "parentId")} for each in entries]
    assert contexts(read(tmp_path / "s", [header(), *bare]))[-1] == ["Greeted", "Next"]


def test_what_is_sent_again(tmp_path):
    thought = [{"type": "thinking", "thinking": "", "thinkingSignature": "x"}, {"type": "text", "text": "Hi"}]
    entries = [
        header(),
        CHAT[0],
        reply(2, 1, thought, usage(900, 50)),
        entry(3, 2, "custom", data="state"),
        entry(4, 3, "custom_message", content="Note"),
        reply(5, 4, "Par", usage(0, 0), stopReason="aborted"),
        reply(6, 5, [], usage(0, 0), stopReason="error"),
        entry(7, 6, "session_info", name="Greeting"),
        reply(8, 7, "Yes", usage(910, 2)),
    ]
    session = read(tmp_path / "s", entries)
    assert (contexts(session), session.title) == ([["Hello"], ["Hello", "Hi", "Note"]], "Greeting")
    assert notices(session) == {("unlogged_calls", "interrupted call"): 1, ("failed_calls", ""): 1}


def test_a_fork_beside_its_parent_does_not_pay_for_its_copies(tmp_path):
    failure = reply(3, 2, [], usage(0, 0), stopReason="error")
    fork = [header(10, parentSession="C:\\sessions\\first.jsonl"), *CHAT, failure, reply(11, 2, "More", usage(910, 2))]
    alone = read(tmp_path / "fork.jsonl", fork)
    parent = read(tmp_path / "first.jsonl", [header(), *CHAT])
    assert billed(read(tmp_path / "fork.jsonl", fork)) == [("main", 910, 2)]
    assert notices(alone) and not notices(read(tmp_path / "fork.jsonl", fork))
    assert alone.requests[0].billed and alone.requests[0].id == parent.requests[0].id


def test_an_extensions_subagents_are_billed(tmp_path):
    runs = [
        {"agent": "scout", "task": "Look", "messages": [reply(3, 0, "Seen", usage(400, 3))["message"]]},
        {"agent": "planner", "usage": usage(700, 8)},
    ]
    result = entry(4, 2, message={"role": "toolResult", "content": "Seen", "details": {"results": runs}})
    assert billed(read(tmp_path / "s", [header(), *CHAT, result]))[1:] == [("scout", 400, 3), ("subagent", 700, 8)]


def test_a_cost_is_stated_only_if_every_call_has_one(tmp_path):
    priced = reply(3, 1, "Hi", usage(900, 5, cacheWrite=9, cacheWrite1h=4, cost={"total": 0.5}))
    session = read(tmp_path / "s", [header(), CHAT[0], priced])
    assert (session.stated_costs, session.requests[0].usage.long_write) == ({"": 0.5}, 4)
    assert read(tmp_path / "s", [header(), *CHAT, priced]).stated_costs == {}


def test_each_call_keeps_its_provider_and_its_logged_cost(tmp_path):
    entries = [
        header(),
        reply(1, None, "Hi", usage(900, 5, cost={"total": 0.5}), provider="openrouter"),
        entry(2, 1, "compaction", summary="Greeted", usage=usage(300, 9, cost={"total": 0})),
        entry(3, 2, "usage", model="another", usage=usage(40, 1)),
        reply(4, 3, "Yes", usage(0, 0, cost={"total": 0}), provider="relay"),
    ]
    charges = [(each.provider, each.logged_cost) for each in read(tmp_path / "s", entries).requests]
    assert charges == [("openrouter", 0.5), ("openrouter", 0), ("", None), ("relay", None)]


def test_joined_files_are_two_sessions(tmp_path):
    sessions = sessions_in(saved(tmp_path / "both", [header(), *CHAT, header(9), *CHAT]))
    assert [session.name for session in sessions] == ["both", "both#s9"]


def test_openclaws_copy_of_a_delivery_is_no_request(tmp_path):
    mirror = reply(3, 2, "Hi", usage(0, 0), provider="openclaw", model="delivery-mirror")
    session = read(tmp_path / "s", [header(), *CHAT, mirror])
    assert (session.harness.id, len(session.requests)) == ("openclaw", 1)


def test_openclaws_database(tmp_path):
    texts = [json.dumps(each) for each in (header(), *CHAT)]
    with closing(sqlite3.connect(tmp_path / "db")) as database, database:
        database.execute("CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)")
        for key in "ab":
            rows = [
                (key, 2, None, zstd.compress(texts[2].encode())),
                (key, 0, texts[0], None),
                (key, 1, texts[1], None),
            ]
            database.executemany("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", rows)
    found = [(session.name, session.harness.id, contexts(session)) for session in sessions_in(tmp_path / "db")]
    assert found == [("db#a", "openclaw", [["Hello"]]), ("db#b", "openclaw", [["Hello"]])]


def test_subagents_with_the_same_input_are_different_calls(tmp_path):
    runs = [{"agent": "judge", "usage": usage(700, output)} for output in (8, 90)]
    result = entry(4, 2, message={"role": "toolResult", "timestamp": milliseconds(4), "details": {"results": runs}})
    assert billed(read(tmp_path / "s", [header(), *CHAT, result]))[1:] == [("subagent", 700, 8), ("subagent", 700, 90)]
