"""A report beside its transcript, or beside another report: no call is counted twice, and none is lost."""

import json
import shutil
from pathlib import Path

import pytest
from builders import SONNET, chat_call, claude, jsonl, on, words
from pytest import approx
from support import analyse, as_json, assert_balanced

import tokenreport
from tokenreport.render.page import fitting

STORED = Path(__file__).parents[1] / "stored"


def bill(*paths):
    report = tokenreport.analyze_file(paths)
    assert_balanced(report)
    return report.totals.input_tokens, report.totals.output_tokens, round(report.totals.cost_usd, 9)


def stored(source, path, **options):
    path.write_text(as_json(analyse(source, **options)), encoding="utf-8")
    return path


def stored_by_first_release(source, path, **totals):
    """It kept no fingerprints and no ids."""
    report = json.loads(as_json(analyse(source)))
    report["generator"] = json.loads((STORED / "report-v1.json").read_bytes())["generator"]
    report |= {"findings": [], "what_ifs": [], "setup": []}
    report["totals"] |= {"recoverable_tokens": 0, "recoverable_cost_usd": 0} | totals
    del report["totals"]["complete"]
    for request in report["requests"]:
        del request["fingerprint"]
    for session in report["sessions"]:
        del session["id"]
    path.write_text(json.dumps(report), encoding="utf-8")
    return path


def undated_chat(path, turns=3):
    roles = ["user", "assistant"] * turns
    messages = [{"role": role, "content": words(20 + number, number)} for number, role in enumerate(roles)]
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps({"model": "gpt-4o", "messages": messages}))
    return path


def state_total(session, tokens_by_model):
    usage = {model: {"inputTokens": 0, "outputTokens": 0} | tokens for model, tokens in tokens_by_model.items()}
    session.records.append({"type": "cost-state", "sessionId": session.name, "modelUsage": usage})
    return session


@pytest.mark.parametrize("detail", ["numbers", "labels"])
def test_an_undated_report_is_matched_under_any_name(detail, tmp_path):
    transcript = undated_chat(tmp_path / "chat.json")
    report = stored(transcript, tmp_path / "report.json", detail=detail)
    renamed = transcript.rename(tmp_path / "renamed.json")
    assert bill(report, renamed) == bill(renamed)


def test_an_undated_session_is_archived_once(command, tmp_path):
    undated_chat(tmp_path / "chat.json")
    for _ in range(2):
        command("chat.json", "--archive", "kept", "--detail", "numbers")
    assert len(list(tmp_path.glob("kept/sessions/*"))) == 1


def test_a_transcript_supersedes_an_old_report_that_only_estimated_it(tmp_path):
    misread = claude(prefix=40_000).chat(3).save(tmp_path / "s.jsonl")
    report = stored_by_first_release(misread, tmp_path / "old.json", logged=None)
    transcript = claude(prefix=20_000).chat(3).save(tmp_path / "s.jsonl")
    assert bill(report, transcript) == bill(transcript)


def test_runs_of_one_name_that_start_together_stay_apart(tmp_path):
    runs = [
        claude(name=name, prefix=prefix).chat(4).save(tmp_path / name / "trace.jsonl")
        for name, prefix in (("a", 20_000), ("b", 50_000))
    ]
    reports = [stored_by_first_release(run, run.parent.with_suffix(".json")) for run in runs]
    assert bill(*reports) == bill(*runs)


def test_an_old_report_of_many_sessions_is_archived_whole(command, reported, tmp_path):
    for day, name in enumerate("ab", 1):
        claude(name=name, start=on(day)).chat(day).save(tmp_path / f"logs/{name}.jsonl")
    report = stored_by_first_release(tmp_path / "logs", tmp_path / "old.json")
    report.write_text(json.dumps(json.loads(report.read_bytes()) | {"profiles": []}))
    command(report, "--archive", "kept")
    for archive in ("kept", "kept/index.html"):
        assert [row.requests for row in reported(archive).sessions] == [1, 2]


@pytest.mark.parametrize("day", ["2026-06-02", "2026-06-05"])
def test_overlapping_periods_of_a_session_with_a_stated_total(day, command, tmp_path):
    session = claude(start=on(1))
    for _ in range(6):
        session.chat(2).pause(24 * 60)
    transcript = state_total(session, {"claude-haiku-4-5": {"inputTokens": 500_000}}).save(tmp_path / "s.jsonl")
    command(transcript, "--until", day, "-o", "early.json", env={"TZ": "UTC"})
    command(transcript, "--since", day, "-o", "late.json", env={"TZ": "UTC"})
    assert bill(tmp_path / "early.json", tmp_path / "late.json") == bill(transcript)


def test_a_stated_total_and_an_archived_subagent_count_once(tmp_path):
    logs = tmp_path / "logs"
    parent = claude().call("Agent", {"prompt": "Count."}, "Nine.", 9)
    parent.records[-1]["toolUseResult"] = {"agentId": "k"}
    parent.chat(1).save(logs / "s.jsonl")
    claude(agent="k").chat(2).save(logs / "s/subagents/agent-k.jsonl")
    report = stored(logs, tmp_path / "early.json")
    parent.chat(5).save(logs / "s.jsonl")
    whole = analyse(logs).totals
    tokens = {
        "cacheReadInputTokens": whole.cache_read_tokens,
        "cacheCreationInputTokens": whole.cache_write_tokens,
        "outputTokens": whole.output_tokens,
    }
    state_total(parent, {SONNET: tokens}).save(logs / "s.jsonl")
    shutil.rmtree(logs / "s")
    assert bill(report, logs) == (whole.input_tokens, whole.output_tokens, approx(whole.cost_usd))


def test_a_transcript_supersedes_an_old_report_that_took_its_calls_for_one(tmp_path):
    """Where calls shared an id, it kept the time of the first and the usage of the last."""
    transcript = claude().say().prompt(tokens=9000).say().save(tmp_path / "s.jsonl")
    first, last = analyse(transcript).requests
    session = claude().say().prompt(tokens=9000).say()
    answers = [record for record in session.records if record["type"] == "assistant"]
    answers[0]["message"]["usage"] = answers[1]["message"]["usage"]
    del session.records[session.records.index(answers[0]) + 1 :]
    report = stored_by_first_release(session.save(tmp_path / "old/s.jsonl"), tmp_path / "old.json")
    assert [(row.time, row.input_tokens) for row in analyse(report).requests] == [(first.time, last.input_tokens)]
    assert bill(report, transcript) == bill(transcript)


@pytest.mark.parametrize("length", range(1, 6))
def test_an_earlier_copy_of_a_message_list_adds_nothing(length, tmp_path):
    whole = undated_chat(tmp_path / "b.json")
    body = json.loads(whole.read_text())
    (tmp_path / "a.json").write_text(json.dumps(body | {"messages": body["messages"][:length]}))
    assert bill(tmp_path) == bill(whole)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 50, "completion_tokens": 5}])
@pytest.mark.parametrize("dated", [False, True])
def test_a_log_that_was_copied_in_mid_call_adds_nothing(usage, dated, tmp_path):
    messages = json.loads(undated_chat(tmp_path / "chat.json").read_text())["messages"]
    calls = [chat_call(messages[: 2 * n + 1], messages[2 * n + 1]["content"], usage, n) for n in range(3)]
    for number, call in enumerate(calls if dated else ()):
        call["response"]["created"] = 1_780_000_000 + number
    (tmp_path / "whole.jsonl").write_bytes(jsonl(calls))
    (tmp_path / "copy.jsonl").write_bytes(jsonl([calls[0], {"request": calls[1]["request"]}]))
    assert bill(tmp_path / "copy.jsonl", tmp_path / "whole.jsonl") == bill(tmp_path / "whole.jsonl")


def test_a_call_that_had_no_usage_yet_counts_once(tmp_path):
    session = claude().chat(2).say()
    transcript = tmp_path / "s.jsonl"
    usage = session.records[-1]["message"].pop("usage")
    report = stored(session.save(transcript), tmp_path / "early.json")
    session.records[-1]["message"]["usage"] = usage
    session.prompt().chat(1).save(transcript)
    assert bill(report, transcript) == bill(transcript)


def test_a_page_that_pools_sessions_is_not_added_to_their_transcripts(monkeypatch, tmp_path):
    logs, page = tmp_path / "logs", tmp_path / "all.html"
    for day in range(1, 7):
        claude(name=f"s{day}", start=on(day)).chat(day).save(logs / f"s{day}.jsonl")
    monkeypatch.setattr(fitting, "MOST_SESSIONS", 3)
    page.write_text(tokenreport.render_html_report(analyse(logs)), encoding="utf-8")
    assert bill(page) == bill(logs)
    with pytest.raises(tokenreport.InputError, match="only as a sum"):
        bill(page, logs)


def test_a_run_with_another_model_does_not_fix_an_archives_prices(command, reported, tmp_path):
    transcript = claude().chat(2).save(tmp_path / "s.jsonl")
    command(transcript, "--archive", "kept", "--model", "claude-haiku-4-5")
    command(transcript, "--archive", "kept")
    assert reported("kept").totals.cost_usd == approx(analyse(transcript).totals.cost_usd)


def test_the_demo_adds_nothing_to_a_folder(command, reported, tmp_path):
    claude().chat(2).save(tmp_path / "logs/s.jsonl")
    command("--demo", "-o", "logs/report.html")
    report = reported("logs")
    assert (report.totals.requests, report.synthetic) == (2, False)


@pytest.mark.parametrize("usage", [None, {"prompt_tokens": 100, "completion_tokens": 5}])
def test_calls_in_files_of_their_own_stay_apart_under_one_id(usage, tmp_path):
    for number in range(3):
        call = chat_call([{"role": "user", "content": words(20, number)}], usage=usage, number="0" * 24)
        (tmp_path / f"{number}.json").write_text(json.dumps(call))
    assert analyse(tmp_path).totals.requests == 3


def test_archived_calls_stay_apart_under_one_id(command, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    for number in range(3):
        usage = {"prompt_tokens": 100, "completion_tokens": 5 + number}
        call = chat_call([{"role": "user", "content": words(20, number)}], usage=usage, number="0" * 24)
        (logs / f"{number}.json").write_text(json.dumps(call))
    command(logs, "--archive", "kept")
    assert bill(tmp_path / "kept") == bill(tmp_path / "kept", logs) == bill(logs)


def test_fingerprints_never_change():
    """If they did, every archive would count twice beside its transcripts."""
    usage = {"prompt_tokens": 100, "completion_tokens": 5}
    calls = [chat_call([{"role": "user", "content": "Hello."}], usage=usage) for _ in range(3)]
    for number, (call, id) in enumerate(zip(calls, ("chatcmpl-" + "a" * 24, "chatcmpl-1", None), strict=True)):
        call["response"] |= {"id": id, "created": 1_780_000_000 + number}
    assert [request.fingerprint for request in analyse(calls).requests] == ["gLv32jbr", "e_jhDlju", "Xe1zj_d8"]


def test_reports_of_successive_runs_under_one_id_are_not_compared_in_pairs(tmp_path, monkeypatch):
    for day in (1, 2, 3):
        run = claude(name=f"run-{day}", start=on(day), sessionId="same").chat(2)
        (tmp_path / f"{day}.json").write_text(as_json(analyse(run)))
    monkeypatch.delattr("tokenreport.history.duplicates.count_once.shared_calls")
    assert [(row.id, row.requests) for row in analyse(tmp_path).sessions] == [("same", 2)] * 3
