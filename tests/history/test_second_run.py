"""A run that finds most of its profiles in the cache gives what a run without it does."""

import json
import os
import time

import pytest
from bench.workloads import opencode
from bench.workloads.story import invent
from builders import claude, on, random_session

from tokenreport.history import lone_job, outcomes
from tokenreport.history.load import Loader
from tokenreport.history.weeks import Week
from tokenreport.pipeline import Options
from tokenreport.report import renumber
from tokenreport.report.packing import copy_of
from tokenreport.support import cache_folder


@pytest.fixture
def logs(tmp_path):
    for seed in range(5):
        random_session(seed, name=f"s{seed}", start=on(1 + seed)).save(tmp_path / "logs" / f"s{seed}.jsonl")
    return tmp_path / "logs"


@pytest.fixture
def load(tmp_path, monkeypatch):
    def loaded(folder, prerender=None, *, caches=True):
        time.sleep(0.05)  # a file that has only just been written is not cached
        return Loader(Options(), prerender=prerender, caches=caches).load([folder])

    monkeypatch.setattr(cache_folder, "_root", lambda: tmp_path / "cache")
    return loaded


@pytest.mark.parametrize("grown", [[2], [0, 4], [7]], ids=["one", "two", "new"])
def test_the_page_is_the_same_after_sessions_grow(command, logs, tmp_path, grown):
    command(logs, "-o", "first.html")
    for seed in grown:
        random_session(seed, steps=50, name=f"s{seed}", start=on(1 + seed)).save(logs / f"s{seed}.jsonl")
    command(logs, "-o", "fresh.html", "--no-cache")
    for _changed_then_cached in range(2):
        command(logs, "-o", "again.html")
        assert (tmp_path / "again.html").read_bytes() == (tmp_path / "fresh.html").read_bytes()
    assert (tmp_path / "first.html").read_bytes() != (tmp_path / "fresh.html").read_bytes()


class TestWeeks:
    @pytest.fixture
    def month(self, tmp_path):
        """Three weeks of three sessions."""
        for seed, day in enumerate([5, 6, 7, 12, 13, 14, 19, 20, 21]):
            random_session(seed, name=f"s{seed}", start=on(day)).save(tmp_path / "logs" / f"s{seed}.jsonl")
        return tmp_path / "logs"

    @pytest.fixture
    def summed(self, monkeypatch):
        """The ids of the sessions of each week that is added up."""
        weeks, add_up = [], Week.of
        monkeypatch.setattr(Week, "of", lambda own: weeks.append([each.session_id for each in own]) or add_up(own))
        return weeks

    def test_only_one_that_has_changed_is_added_up_again(self, load, month, summed):
        before = load(month).overview
        random_session(4, steps=60, name="s4", start=on(13)).save(month / "s4.jsonl")
        (month / "s8.jsonl").unlink()
        summed.clear()
        after = load(month).overview
        assert summed == [["s3", "s4", "s5"], ["s6", "s7"]]
        assert before != after == load(month, caches=False).overview

    def test_a_session_in_a_cached_one_is_renamed_when_a_namesake_appears(self, load, month):
        assert load(month).overview.sessions[0].name == "s0.jsonl"
        random_session(20, name="other", start=on(28)).save(month / "later/s0.jsonl")
        assert load(month).overview.sessions[0].name == "logs/s0.jsonl"

    def test_damage_to_their_sums_is_harmless(self, load, month, tmp_path):
        before = load(month).overview
        kept = list(tmp_path.glob("cache/weeks/*"))
        for path in kept:
            path.write_bytes(path.read_bytes()[:-9] + b"torn torn")
        assert (len(kept), load(month).overview) == (3, before)

    def test_filters_and_levels_do_not_take_each_others_sums(self, command, month, tmp_path):
        choices = [
            [],
            ["--since", "2026-06-13"],
            ["--detail", "numbers"],
            ["--detail", "titles"],
            ["--session", "s"],
            [],
        ]
        for choice in choices:
            command(month, *choice, "-o", "cached.html")
            command(month, *choice, "-o", "fresh.html", "--no-cache")
            assert (tmp_path / "cached.html").read_bytes() == (tmp_path / "fresh.html").read_bytes()


@pytest.mark.parametrize("most_sent", [0, 1000])
def test_the_one_new_session_is_rendered_once_whatever_its_length(load, logs, monkeypatch, most_sent):
    def prerender(profile):
        rendered.append(profile.sessions[0].id)
        return profile.sessions[0].id.encode()

    rendered = []
    monkeypatch.setattr(lone_job, "_MOST_REQUESTS_SENT", most_sent)
    load(logs, prerender)
    random_session(9, name="s9", start=on(9)).save(logs / "s9.jsonl")
    for _new_then_cached in range(2):
        assert load(logs, prerender).profiles[-1].markup == b"s9"
    assert rendered[5:] == ["s9"]


def test_a_fault_in_rendering_the_one_new_session_does_not_hide_the_others(load, logs):
    def prerender(profile):
        return 1 / 0 if profile.sessions[0].id == "s9" else b"markup"

    load(logs, prerender)
    random_session(9, name="s9", start=on(9)).save(logs / "s9.jsonl")
    report = load(logs, prerender).overview
    assert (len(report.sessions), report.totals.complete) == (5, False)
    assert report.warnings[-1].message == "Left out “s9.jsonl”: tokenreport failed on it (ZeroDivisionError)."


def test_a_transcript_that_grows_while_its_markup_is_made_is_read_again(load, logs, monkeypatch):
    def growing(self, job):
        if job.path.name == "s1.jsonl":
            random_session(1, steps=60, name="s1", start=on(2)).save(job.path)
            time.sleep(0.05)
        return complete(self, job)

    before, complete = load(logs).report.totals, outcomes._CachedRun._complete
    with monkeypatch.context() as patch:
        patch.setattr(outcomes._CachedRun, "_complete", growing)
        load(logs, lambda _: b"markup")
    assert before != load(logs).report.totals == load(logs, caches=False).report.totals


def test_the_cache_is_trimmed_by_the_first_run_of_a_day_that_adds_to_it(load, logs, tmp_path, monkeypatch):
    def entries_after_a_change(steps):
        random_session(1, steps=steps, name="s1", start=on(2)).save(logs / "s1.jsonl")
        load(logs)
        return len(list(folder.iterdir()))

    folder = tmp_path / "cache/profiles"
    load(logs)
    monkeypatch.setattr("tokenreport.history.cache._MOST_BYTES", 0)
    assert entries_after_a_change(50) == 5
    os.utime(folder, (0, time.time() - 2 * 86_400))
    assert entries_after_a_change(60) == 0


def test_files_that_are_never_cached_do_not_have_it_trimmed(load, logs, tmp_path, monkeypatch):
    for number in range(30):
        (logs / f"note{number}.txt").write_text("no transcript")
    load(logs)
    monkeypatch.setattr("tokenreport.history.cache._MOST_BYTES", 0)
    load(logs)
    assert len(list(tmp_path.glob("cache/profiles/*"))) == 5


def test_a_subagents_new_description_is_noticed(load, logs):
    claude(name="s1", agent="k", start=on(2)).chat(2).save(logs / "s1/subagents/agent-k.jsonl")
    assert [agent.kind for agent in load(logs).report.agents if agent.kind] == []
    for kind in ("Explore", "Plan"):
        (logs / "s1/subagents/agent-k.meta.json").write_text(json.dumps({"agentType": kind}))
        assert kind in [agent.kind for agent in load(logs).report.agents]


def test_a_changed_database_renders_only_what_changed(load, logs):
    def prerender(profile):
        rendered.append(profile.totals.requests)
        return b"markup"

    for last in (4, 5):
        rendered = []
        (logs / "opencode.db").unlink(missing_ok=True)
        opencode.database_of([invent(length, seed) for seed, length in enumerate([2, 3, last])], logs)
        assert all(profile.markup for profile in load(logs, prerender).profiles)
    assert rendered[1:] == [5]  # the first session is never cached


@pytest.mark.parametrize("seed", range(4))
def test_shifting_rows_is_renumbering_them(load, tmp_path, seed):
    report = load(random_session(seed, steps=80).save(tmp_path / "s.jsonl")).report
    shifted, renumbered = copy_of(report), copy_of(report)
    renumber.shift(shifted, entries=700, requests=30)
    renumber.renumber_entries(renumbered, range(700, 700 + len(report.rebilling_entries)))
    renumber.renumber_requests(renumbered, range(30, 30 + len(report.requests)))
    assert report != shifted == renumbered
