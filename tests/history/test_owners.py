"""An owner is only ever given, and is never lost."""

import csv
import shutil
from datetime import UTC, datetime
from statistics import median

import pytest
from builders import claude, on
from pytest import approx
from support import analyse, warning_codes

from tokenreport import cli
from tokenreport.render.page import fitting


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in this process. Gives what it printed and said."""

    def ran(*arguments, status=0):
        assert cli.main([*map(str, arguments), "--jobs", "1"]) == status
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return ran


def save(tmp_path, name="s", requests=3, start=None, folder="logs", **options):
    session = claude(name=name, start=start or on(1), **options).chat(requests)
    return session.save(tmp_path / folder / f"{name}.jsonl")


def owners(path):
    return {row.name: row.count for row in analyse(path).breakdowns.get("owner", [])}


def test_nothing_but_the_option_gives_an_owner(run, tmp_path):
    assert owners(save(tmp_path, folder="ana")) == {}
    run("ana", "--owner", "bo", "-o", "one.html", "-o", "one.json")
    assert owners(tmp_path / "one.html") == owners(tmp_path / "one.json") == {"bo": 3}


@pytest.mark.parametrize("name", ["both.html", "both.json"])
def test_it_marks_only_sessions_without_one(name, run, tmp_path):
    run(save(tmp_path), "--owner", "ana", "-o", "ana.html")
    other = save(tmp_path, "t", 2, on(2))
    run("ana.html", other, "-o", name)
    assert owners(tmp_path / name) == {"ana": 3, "No owner": 2}
    run(name, "--owner", "bo", "-o", f"again-{name}")
    assert owners(tmp_path / f"again-{name}") == {"ana": 3, "bo": 2}


def test_the_cache_gives_no_run_the_owner_of_another(run, tmp_path):
    save(tmp_path), save(tmp_path, "t", 2, on(2))
    for options, expected in ((["--owner", "ana"], {"ana": 5}), ([], {}), (["--owner", "bo"], {"bo": 5})):
        run("logs", *options, "-o", "all.html")
        assert owners(tmp_path / "all.html") == expected


def test_a_grown_transcript_takes_the_owner_of_its_page(run, tmp_path):
    run(save(tmp_path), "--owner", "ana", "-o", "logs/s.html")
    save(tmp_path, requests=5)
    assert owners(tmp_path / "logs") == {"ana": 5}


def test_copies_with_different_owners_are_named(run, tmp_path):
    for owner in ("ana", "bo"):
        run(save(tmp_path), "--owner", owner, "--archive", f"team/{owner}")
    assert owners(tmp_path / "team") == {"ana": 3}
    assert "several_owners" in warning_codes(analyse(tmp_path / "team"))


def test_numbers_hold_no_owner(run, tmp_path):
    save(tmp_path), save(tmp_path, "t", 2, on(2))
    run("logs", "--owner", "zenobia", "-o", "all.html")
    run("all.html", "--detail", "numbers", "-o", "bare.html", "-o", "bare.json")
    said = run("bare.html", "--owner", "zenobia", "--json")
    assert "zenobia" not in said.out + (tmp_path / "bare.json").read_text()
    assert "does not mark 2 sessions" in said.err


@pytest.mark.parametrize("options", [[""], ["a\nb"], ["ana", "--detail", "numbers"]])
def test_an_owner_that_cannot_be_kept_is_refused(options, run, tmp_path):
    assert "--owner" in run(save(tmp_path), "--owner", *options, status=2).err


class TestArchives:
    @pytest.mark.parametrize("later", [[], ["--owner", "bo"], ["--detail", "titles"]])
    def test_a_page_keeps_its_owner(self, later, run, tmp_path):
        run(save(tmp_path), "--owner", "ana", "--archive", "kept")
        said = run(save(tmp_path, requests=5), *later, "--archive", "kept").err
        assert owners(tmp_path / "kept") == owners(tmp_path / "kept/index.html") == {"ana": 5}
        assert len(list(tmp_path.glob("kept/sessions/*"))) == 1
        assert ("kept the owner" in said) == ("bo" in later)

    def test_a_better_page_gains_an_owner_and_loses_nothing(self, run, tmp_path):
        run(save(tmp_path, requests=5), "--detail", "titles", "--archive", "kept")
        run(save(tmp_path), "--owner", "ana", "--archive", "kept")
        (page,) = tmp_path.glob("kept/sessions/*")
        assert owners(page) == {"ana": 5} and analyse(page, detail="titles").sessions[0].title
        assert "0 new or grown" in run("logs", "--owner", "ana", "--archive", "kept").err

    def test_other_pages_in_the_folder_are_not_marked(self, run, tmp_path):
        run(save(tmp_path), "--archive", "kept")
        run(save(tmp_path, "t", 2, on(2)), "--owner", "ana", "--archive", "kept")
        assert owners(tmp_path / "kept") == {"No owner": 3, "ana": 2}

    def test_a_merge_and_a_restored_page_keep_it(self, run, tmp_path):
        run(save(tmp_path), "--owner", "ana", "--archive", "team/ana")
        run(save(tmp_path, "t", 2, on(2)), "--owner", "bo", "--archive", "team/bo")
        run("team", "--archive", "merged")
        shutil.rmtree(tmp_path / "merged/sessions")
        assert owners(tmp_path / "merged") == {"ana": 3, "bo": 2}


@pytest.fixture
def team(run, tmp_path):
    for number in range(8):
        owner = ("ana", "bo")[number % 2]
        save(tmp_path, f"s{number}", 1 + number, datetime(2026, 6 + number // 6, 15, number, tzinfo=UTC), owner)
    for owner in ("ana", "bo"):
        run(owner, "--owner", owner, "--archive", f"team/{owner}")
    return tmp_path / "team"


def test_the_statement_sums_to_the_bill(team, run):
    rows = list(csv.DictReader(run(team, "--rows", "statement").out.splitlines()))
    report = analyse(team)
    assert [(row["month"], row["owner"]) for row in rows] == [
        (month, owner) for month in ("2026-06", "2026-07") for owner in ("ana", "bo")
    ]
    assert [float(row["cost_usd"]) for row in rows[2:]] == approx([row.cost_usd for row in report.sessions[6:]])
    assert sum(float(row["cost_usd"]) for row in rows) == approx(report.totals.cost_usd)
    assert sum(int(row["tokens"]) for row in rows) == report.totals.input_tokens + report.totals.output_tokens
    assert [(row.name, row.count) for row in report.breakdowns["month"]] == [("2026-06", 21), ("2026-07", 15)]


def test_what_is_normal_leaves_floors_out(team, run, tmp_path):
    report = analyse(team)
    costs = sorted(row.cost_usd for row in report.sessions)
    assert report.normal.median_session_usd == approx(median(costs))
    assert report.normal.median_prompt_usd == approx(median(row.cost_usd for row in report.prompts))
    assert report.normal.dearest_five_share == approx(sum(costs[3:]) / sum(costs))
    save(tmp_path, "unpriced", 9, folder="team", model="in-house-7b")
    assert analyse(team).normal == report.normal
    assert "Median priced session" in run(team).out


def test_pooled_sessions_keep_their_owners(team, run, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_SESSIONS", 3)
    run(team, "-o", "pooled.html")
    assert owners(tmp_path / "pooled.html") == owners(team) == {"ana": 16, "bo": 20}
    assert analyse(tmp_path / "pooled.html").normal.median_session_usd is None


@pytest.mark.parametrize("stored", ["all.html", "all.json", "kept"])
def test_the_json_is_the_same_by_any_route(stored, run, tmp_path):
    save(tmp_path), save(tmp_path, "t", 2, on(2))
    run("logs", "--owner", "ana", "--detail", "titles", "-o", "all.html", "-o", "all.json", "--archive", "kept")
    assert run(stored, "--json").out == run("logs", "--owner", "ana", "--json").out
