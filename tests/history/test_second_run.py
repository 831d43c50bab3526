"""A run that finds most of its profiles in the cache gives what a run without it does."""

import json
import os
import time

import pytest
from builders import claude, on, random_session

from tokenreport.history.rollup.weeks import Week
from tokenreport.load.loader import Loader
from tokenreport.pipeline import Options
from tokenreport.render.page import embedded
from tokenreport.render.page.html import render_html
from tokenreport.report.packing import copy_of
from tokenreport.schema import renumber
from tokenreport.support import cache_folder


@pytest.fixture
def logs(tmp_path):
    for seed in range(5):
        random_session(seed, name=f"s{seed}", start=on(1 + seed)).save(tmp_path / "logs" / f"s{seed}.jsonl")
    return tmp_path / "logs"


@pytest.fixture
def load(tmp_path, monkeypatch):
    def loaded(folder, *, caches=True):
        time.sleep(0.05)  # a file that has only just been written is not cached
        return Loader(Options(), caches=caches).load([folder])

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


def test_only_a_new_session_is_rendered(load, logs, monkeypatch):
    rendered = []
    monkeypatch.setattr(embedded, "embedded_markup", lambda report: rendered.append(report.sessions[0].id) or b"<p>")
    render_html(load(logs))
    random_session(9, name="s9", start=on(9)).save(logs / "s9.jsonl")
    for _new_then_cached in range(2):
        render_html(load(logs))
    assert rendered[5:] == ["s9"]


def test_the_terminal_needs_no_template(command, logs):
    imported = command(logs, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "termcolor" in imported and "jinja2" not in imported


def test_the_cache_is_trimmed_by_the_first_run_of_a_day_that_adds_to_it(load, logs, tmp_path, monkeypatch):
    def entries_after_a_change(steps):
        random_session(1, steps=steps, name="s1", start=on(2)).save(logs / "s1.jsonl")
        load(logs)
        return len(list(folder.iterdir()))

    folder = tmp_path / "cache/profiles"
    load(logs)
    monkeypatch.setattr("tokenreport.load.cache._MOST_BYTES", 0)
    assert entries_after_a_change(50) == 5
    os.utime(folder, (0, time.time() - 2 * 86_400))
    assert entries_after_a_change(60) == 0


def test_files_that_are_never_cached_do_not_have_it_trimmed(load, logs, tmp_path, monkeypatch):
    for number in range(30):
        (logs / f"note{number}.txt").write_text("no transcript")
    load(logs)
    monkeypatch.setattr("tokenreport.load.cache._MOST_BYTES", 0)
    load(logs)
    assert len(list(tmp_path.glob("cache/profiles/*"))) == 5


def test_a_subagents_new_description_is_noticed(load, logs):
    claude(name="s1", agent="k", start=on(2)).chat(2).save(logs / "s1/subagents/agent-k.jsonl")
    assert [agent.kind for agent in load(logs).report.agents if agent.kind] == []
    for kind in ("Explore", "Plan"):
        (logs / "s1/subagents/agent-k.meta.json").write_text(json.dumps({"agentType": kind}))
        assert kind in [agent.kind for agent in load(logs).report.agents]


@pytest.mark.parametrize("seed", range(4))
def test_shifting_rows_is_renumbering_them(load, tmp_path, seed):
    report = load(random_session(seed, steps=80).save(tmp_path / "s.jsonl")).report
    shifted, renumbered = copy_of(report), copy_of(report)
    renumber.shift(shifted, entries=700, requests=30)
    renumber.renumber_entries(renumbered, range(700, 700 + len(report.rebilling_entries)))
    renumber.renumber_requests(renumbered, range(30, 30 + len(report.requests)))
    assert report != shifted == renumbered


def test_an_editors_dangling_link_among_the_templates_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(cache_folder, "package_file", lambda *_: tmp_path)
    (tmp_path / "page.html").write_text("a")
    before = cache_folder.installed_version.__wrapped__()
    (tmp_path / ".#page.html").symlink_to("nowhere")
    assert cache_folder.installed_version.__wrapped__() == before
    (tmp_path / "page.html").write_text("edited")
    assert cache_folder.installed_version.__wrapped__() != before
