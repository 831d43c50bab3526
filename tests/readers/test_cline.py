"""Cline's sessions."""

import pytest
from agent_builders import MODEL, billed, contexts, iso, milliseconds, notices
from format_builders import buckets, save, sessions_in

from tokenreport.support.errors import InputError


def prompt(text):
    return {"role": "user", "content": [{"type": "text", "text": f'<user_input mode="act">{text}</user_input>'}]}


def reply(second, tokens, content="Done", **metrics):
    fields = {"id": f"msg_{second}", "ts": milliseconds(second), "modelInfo": {"id": MODEL, "provider": "anthropic"}}
    metrics |= {"inputTokens": tokens, "outputTokens": 10}
    return {"role": "assistant", "content": content, "metrics": metrics, **fields}


def call(name, **arguments):
    return [{"type": "tool_use", "id": name, "name": name, "input": arguments}]


def result(name, content):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": name, "name": name, "content": content}]}


def saved(folder, messages, name="s1", *, metadata=None, root="/srv/shop", **fields):
    manifest = {"session_id": name, "cwd": root, "enable_spawn": True, "messages_path": "", "metadata": metadata}
    save(folder / name / f"{name}.json", manifest)
    record = {"updated_at": iso(0), "agent": "lead", "sessionId": name, "messages": messages, **fields}
    return save(folder / name / f"{name}.messages.json", record)


def delegated(folder):
    stated = {"aggregateUsage": {"inputTokens": 2600, "outputTokens": 30}, "git": {"branch": "fix"}}
    lead = [prompt("Ask"), reply(1, 1000, call("spawn_agent", task="Count")), result("spawn_agent", "3")]
    own = {"updated_at": iso(0), "agent": "subagent", "sessionId": "s1__agent_1"}
    messages = [{"role": "user", "content": "Count"}, reply(2, 500)]
    save(folder / "s1/agent_1.messages.json", own | {"messages": messages})
    return saved(folder, [*lead, reply(3, 1100)], metadata=stated)


CHAT = [prompt("Hello"), reply(1, 1000)]


def test_input_includes_the_cache_and_the_provider_and_cost_are_kept(tmp_path):
    messages = [prompt("Hello"), reply(1, 1000, cacheReadTokens=700, cacheWriteTokens=200, cost=0.25)]
    [session] = sessions_in(saved(tmp_path, messages))
    assert (buckets(session), contexts(session), session.root) == ([(100, 700, 200, 10)], [["Hello"]], "/srv/shop")
    assert (session.requests[0].provider, session.requests[0].logged_cost) == ("anthropic", 0.25)


def test_the_repository_is_the_name_in_its_remote(tmp_path):
    [session] = sessions_in(saved(tmp_path, CHAT, metadata={"git": {"url": "git@example.com:acme/garden.git"}}))
    assert session.repository == "garden"


def test_a_subagent_belongs_to_the_call_that_started_it(tmp_path):
    [session] = sessions_in(delegated(tmp_path))
    assert (billed(session), notices(session)) == ([("main", 1000, 10), ("subagent", 500, 10), ("main", 1100, 10)], {})
    assert session.requests[1].agent.spawned_by is session.requests[0].output[0]
    assert {request.branch for request in session.requests} == {"fix"}


def test_the_manifest_covers_a_subagent_whose_file_is_gone(tmp_path):
    path = delegated(tmp_path)
    path.with_name("agent_1.messages.json").unlink()
    [session] = sessions_in(path)
    assert (billed(session)[-1], notices(session)) == (("background", 500, 10), {("missing_subagent", "stated"): 1})
    path.with_name("s1.json").unlink()
    assert notices(sessions_in(path)[0]) == {("missing_subagent", "not_found"): 1}


@pytest.mark.parametrize("given", ["--all", ".cline", ".cline/data/sessions/s1/s1.json"])
def test_a_sessions_files_count_once(given, reported, tmp_path):
    delegated(tmp_path / ".cline/data/sessions")
    report = reported(given)
    assert (len(report.sessions), report.totals.input_tokens, report.totals.complete) == (1, 2600, True)


def test_the_latest_session_is_the_working_folders(reported, tmp_path):
    saved(tmp_path / ".cline/data/sessions", CHAT, root=str(tmp_path))
    saved(tmp_path / ".cline/data/sessions", [prompt("Elsewhere"), reply(9, 70)], "s2")
    assert reported("--latest").totals.input_tokens == 1000


def test_results_are_as_short_as_they_were_sent(tmp_path):
    output = [{"query": "make", "result": "x" * 30_000, "success": False}]
    messages = [*CHAT, result("run_commands", output), result("read_files", output), reply(2, 9000)]
    [session] = sessions_in(saved(tmp_path, messages))
    command, file = session.requests[1].added[-2:]
    assert (len(command.text) // 1000, len(file.text) // 1000, command.failed) == (8, 30, True)


def test_a_compaction_replaces_the_history_and_is_not_logged(tmp_path):
    summary = {"role": "user", "content": "Met", "metadata": {"kind": "compaction_summary"}}
    error = {"role": "assistant", "content": "Failed", "metadata": {"displayOnly": True}}
    path = saved(tmp_path, [*CHAT, error, prompt("More"), reply(2, 900)])
    save(path.with_name("s1.compaction.json"), {"source_message_count": 3, "messages": [summary, prompt("More")]})
    [session] = sessions_in(path)
    assert (contexts(session)[1], session.requests[1].compacted) == (["Met", "More"], True)
    assert notices(session) == {("unlogged_calls", "compaction"): 1}


def test_a_fork_bills_its_copies_only_without_its_parent(tmp_path):
    fork = {"fork": {"forkedFromSessionId": "s1", "forkedAt": iso(5)}, "aggregateUsage": {"inputTokens": 9000}}
    path = saved(tmp_path, [*CHAT, prompt("More"), reply(9, 1100)], "s2", metadata=fork)
    assert billed(sessions_in(path)[0]) == [("main", 1000, 10), ("main", 1100, 10)]
    saved(tmp_path, CHAT)
    assert billed(sessions_in(path)[0]) == [("main", 1100, 10)]


def test_what_was_imported_from_another_agent_is_not_billed(tmp_path):
    imported = {"importedFrom": {"tool": "codex", "importedAt": iso(5)}}
    [session] = sessions_in(saved(tmp_path, [*CHAT, prompt("More"), reply(9, 1100)], metadata=imported))
    assert billed(session) == [("main", 1100, 10)]


def test_a_continued_task_is_billed_in_its_own_file(reported, tmp_path):
    warning = {"role": "user", "content": "Warning: this is a legacy conversation, so tools differ."}
    messages = [*CHAT, warning, prompt("More"), reply(9, 1100)]
    saved(tmp_path / ".cline/data/sessions", messages, metadata={"aggregateUsage": {"inputTokens": 2100}})
    assert not reported("--all").totals.complete
    event = {"ts": milliseconds(1), "type": "say", "say": "api_req_started", "modelInfo": {"modelId": MODEL}}
    save(tmp_path / ".cline/data/tasks/s1/ui_messages.json", [event | {"text": '{"tokensIn": 1000, "tokensOut": 9}'}])
    totals = reported("--all").totals
    assert (totals.input_tokens, totals.complete) == (2100, True)


def test_rules_in_the_prompt_are_a_row_of_the_set_up(reported, tmp_path):
    path = saved(tmp_path, CHAT, system_prompt="Be brief.\n\n# Rules\n## Workspace AGENTS.md\nRun the tests first.")
    assert [(row.kind, row.name) for row in reported(path).setup if row.kind == "instructions"] == [
        ("instructions", "rules")
    ]


def test_a_read_names_its_file(reported, tmp_path):
    read = call("read_files", files=[{"path": "/srv/shop/cart.py"}])
    path = saved(tmp_path, [prompt("Look"), reply(1, 1000, read), result("read_files", "x = 1"), reply(2, 1020)])
    assert "Read cart.py" in [entry.label for entry in reported(path).rebilling_entries]


def test_a_manifest_alone_says_what_to_give(tmp_path):
    path = delegated(tmp_path)
    path.unlink()
    with pytest.raises(InputError, match="Cline session's messages are not beside it"):
        sessions_in(path.with_name("s1.json"))


def test_a_file_that_was_cut_short_makes_the_total_incomplete(reported, tmp_path):
    saved(tmp_path / "logs", [prompt("Other"), reply(9, 70)], "s2")
    path = delegated(tmp_path / "logs")
    path.write_text(path.read_text()[:-150])
    assert not reported("logs").totals.complete
