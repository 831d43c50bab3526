"""Which requests belong to a pull request, across sessions, agents and archives."""

import csv
import json
import subprocess
from math import inf
from pathlib import Path

import pytest
from builders import ROOT, claude, on
from pytest import approx
from support import analyse

from tokenreport import cli
from tokenreport.load import discovery
from tokenreport.render.page import fitting


def link(number):
    return f"https://github.com/octavia/shop/pull/{number}"


def bash(session, command, output):
    return session.call("Bash", {"command": command}, output, 30)


def pushed(session, branch):
    return bash(session, "git push", f"To github.com:octavia/shop.git\n   1a2b3c4..5d6e7f8  {branch} -> {branch}")


def opened(session, number):
    return bash(session, "gh pr create --fill", link(number))


def on_branch(name, branch, day=1, hour=9, **options):
    return claude(name=name, start=on(day, hour), gitBranch=branch, **options)


@pytest.fixture
def logs(tmp_path, monkeypatch):
    """Save sessions in one folder, and give it."""

    def saved(*sessions):
        for session in sessions:
            session.save(tmp_path / f"logs/{session.name}.jsonl")
        return tmp_path / "logs"

    monkeypatch.chdir(tmp_path)
    return saved


@pytest.fixture
def run(capsys):
    def ran(*arguments, status=0):
        assert cli.main([*map(str, arguments), "--jobs", "1"]) == status
        return capsys.readouterr()

    return ran


def numbers(path):
    """The pull request of each request, by session."""
    report = analyse(path)
    return {
        row.id: [request.pull_request for request in report.requests if request.session == place]
        for place, row in enumerate(report.sessions)
    }


def author_and_reviewer():
    author = on_branch("author", "main").chat(2)
    author.common["gitBranch"] = "fix-tax"
    return opened(author.chat(1), 21).say(), on_branch("review", "fix-tax", day=2).chat(3)


def test_a_branch_joins_sessions_and_the_default_branch_does_not(logs):
    folder = logs(*author_and_reviewer(), on_branch("other", "main", day=3).chat(1))
    assert numbers(folder) == {"author": [0, 0, 21, 21, 21], "review": [21] * 3, "other": [0]}
    report = analyse(folder)
    (row,) = report.pull_requests
    assert (row.project, row.number, row.sessions, row.requests) == ("shop", 21, 2, 6)
    assert row.cost_usd == approx(sum(each.cost_usd for each in report.requests[2:8]))


@pytest.mark.parametrize("branch", ["main", "canary", ""])
def test_a_log_that_never_left_its_first_branch_goes_by_what_was_pushed(branch, logs):
    author = opened(pushed(on_branch("author", branch).chat(1), "fix-tax"), 21).say().prompt().say()
    fixer = pushed(on_branch("fixer", branch, day=3).chat(1).run("pytest", 50), "fix-tax").say()
    folder = logs(author, on_branch("review", "fix-tax", day=2).chat(1), fixer)
    assert numbers(folder) == {"author": [0, 21, 21, 21, 0], "review": [21], "fixer": [0, 21, 21, 21]}


def test_a_branch_that_is_used_again_in_one_session(logs):
    session = opened(pushed(on_branch("s", "work"), "work"), 21).say().prompt()
    pushed(session, "work").say().prompt().chat(1)
    opened(pushed(session, "work"), 22).say().prompt().say()
    assert numbers(logs(session)) == {"s": [21] * 5 + [22] * 5}


def test_between_two_pull_requests_of_a_branch_a_session_takes_the_nearer(logs):
    first, second = (opened(on_branch(f"opens-{day}", "work", day), day).say() for day in (1, 20))
    folder = logs(first, second, *(on_branch(f"day-{day}", "work", day).say() for day in (2, 19)))
    assert numbers(folder) == {"opens-1": [1, 1], "day-2": [1], "day-19": [20], "opens-20": [20, 20]}


def test_a_rebase_stays_on_its_branch(logs):
    session = opened(on_branch("s", "work"), 21).prompt()
    session.common["gitBranch"] = "HEAD"
    assert numbers(logs(session.say())) == {"s": [21, 21]}


def test_a_link_that_was_only_read_is_none(logs):
    session = bash(on_branch("s", "work"), "gh pr view 7", link(7))
    session.records.append({"type": "pr-link", "prNumber": 7})
    assert numbers(logs(pushed(session, "work").say())) == {"s": [0, 0, 0]}


def test_one_that_a_person_opened_is_known_from_a_push_or_a_refusal(logs):
    pusher = pushed(on_branch("pusher", "one"), "one")
    pusher.records.append({"type": "pr-link", "prNumber": 7})
    refusal = f'a pull request for branch "two" into branch "main" already exists:\n{link(8)}'
    late = bash(on_branch("late", "two", day=2).chat(1), "gh pr create --fill", refusal)
    assert numbers(logs(pusher.say(), late.say())) == {"pusher": [7, 7], "late": [8, 8, 8]}


class TestOneNumberInTwoProjects:
    @pytest.fixture
    def folder(self, logs):
        depot = on_branch("depot", "fix-tax", day=3, cwd=ROOT.replace("shop", "depot"))
        return logs(*author_and_reviewer(), opened(depot, 21).say())

    def test_they_are_never_added_up(self, folder, run):
        rows = csv.DictReader(run(folder, "--rows", "pull_requests").out.splitlines())
        assert [(row["project"], row["number"], row["requests"]) for row in rows] == [
            ("shop", "21", "6"),
            ("depot", "21", "2"),
        ]
        assert "depot, shop. Choose one with --project" in run(folder, "--pull-request", 21, status=2).err
        chosen = run(folder, "--pull-request", 21, "--project", "depot", "--json").out
        assert json.loads(chosen)["totals"]["requests"] == 2

    @pytest.mark.parametrize(("name", "status", "expected"), [("shop", 0, "6 requests"), ("api", 2, "depot, shop")])
    def test_with_no_input_it_is_this_repositorys(self, name, status, expected, folder, command, tmp_path):
        (tmp_path / ".claude/projects").mkdir(parents=True)
        folder.rename(tmp_path / ".claude/projects/all")
        subprocess.run(["git", "init", "-q", tmp_path], check=True)
        subprocess.run(["git", "-C", tmp_path, "remote", "add", "origin", f"git@host.example:o/{name}.git"], check=True)
        done = command("--pull-request", "21", status=status)
        assert expected in done.stdout + done.stderr


def test_archives_that_were_made_apart_join_up_without_naming_the_branch(logs, run, tmp_path):
    for session in author_and_reviewer():
        run(logs(session) / f"{session.name}.jsonl", "--archive", f"team/{session.name}")
    for _ in range(2):  # the second comes from the cache
        shown = run("team", "--pull-request", 21, "--json").out
        assert json.loads(shown)["totals"]["requests"] == 6
        assert "fix-tax" not in shown and "octavia" not in shown
    bare = json.loads(run("team", "--pull-request", 21, "--detail", "numbers", "--json").out)
    assert (bare["totals"]["requests"], bare["pull_requests"]) == (6, [])
    assert not any(row.get("branch_key") or row.get("pull_request") for row in bare["requests"])


def test_a_page_of_an_earlier_release_gains_its_pull_requests(logs, run, tmp_path):
    folder = logs(author_and_reviewer()[0])
    old = json.loads(run(folder, "--json").out)
    del old["sessions"][0]["knows_pull_requests"]
    for row in old["requests"]:
        for key in ("branch_key", "pull_request", "pull_requests"):
            row.pop(key, None)
    (tmp_path / "old.json").write_text(json.dumps(old))
    for source, expected in (("old.json", 0), (folder, 21), ("old.json", 21)):
        run(source, "--archive", "kept")
        assert numbers(tmp_path / "kept")["author"][-1] == expected


def test_a_cut_keeps_the_pull_request_whose_opening_it_leaves_out(logs, run, tmp_path):
    run(logs(*author_and_reviewer()), "--since", "2026-06-02", "-o", "later.html")
    assert numbers(tmp_path / "later.html") == {"review": [21] * 3}


def test_a_page_that_holds_only_sums_keeps_them(logs, run, tmp_path, monkeypatch):
    folder = logs(*author_and_reviewer())
    monkeypatch.setattr(fitting, "MOST_DATA_BYTES", 1000)
    run(folder, "-o", "sums.html")
    chosen = json.loads(run("sums.html", "--pull-request", 21, "--json").out)
    assert chosen["totals"]["cost_usd"] == approx(analyse(folder).pull_requests[0].cost_usd)


def test_a_report_that_holds_none_is_not_said_to_have_led_to_none(logs, run):
    folder = logs(*author_and_reviewer())
    run(
        on_branch("old", "fix-tax", 3).chat(1).save(folder.parent / "old.jsonl"),
        "--detail",
        "numbers",
        "-o",
        "old.html",
    )
    shown = run(folder, "old.html").out
    assert all(text in shown for text in ("shop #21", "Led to none", "In reports that hold no pull requests"))
    assert "Left out 1 session with no pull request" in run(folder, "old.html", "--pull-request", 21).err


def test_a_session_that_takes_its_project_from_another_agent_joins_its_branch(logs):
    folder = logs(opened(on_branch("author", "fix-tax"), 21).say())
    git = {"branch": "fix-tax", "repository_url": "https://github.com/octavia/storefront.git"}
    usage = {"input_tokens": 900, "output_tokens": 10, "total_tokens": 910}
    records = [
        ("session_meta", {"id": "review", "cwd": ROOT, "git": git}),
        ("turn_context", {"model": "gpt-5", "cwd": ROOT}),
        ("response_item", {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Review."}]}),
        (
            "response_item",
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Ok."}]},
        ),
        ("event_msg", {"type": "token_count", "info": {"last_token_usage": usage, "total_token_usage": usage}}),
    ]
    lines = (json.dumps({"timestamp": "2026-06-02T09:00:00Z", "type": kind, "payload": own}) for kind, own in records)
    (folder / "rollout.jsonl").write_text("\n".join(lines))
    assert [(row.project, row.sessions) for row in analyse(folder).pull_requests] == [("storefront", 2)]


def test_a_period_whose_older_files_are_unread_does_not_say_that_work_led_to_none(run, tmp_path, monkeypatch):
    sessions = [on_branch("old", "fix-tax"), on_branch("later", "fix-tax", 2).chat(2), on_branch("new", "coupons", 3)]
    opened(sessions[0].chat(1), 21).say(), opened(sessions[2].chat(1), 22).say()
    for session in sessions:
        session.save(Path.home() / f".claude/projects/shop/{session.name}.jsonl")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(discovery, "last_changed", lambda path: 1 if path.stem == "old" else inf)
    since = ("--since", "2026-06-02")
    run(*since, "-o", "week.html")
    for shown in (run(*since).out, (tmp_path / "week.html").read_text(), run("week.html").out):
        assert "Led to none, or to one from before this period" in shown
    rows = csv.DictReader(run(*since, "--rows", "pull_requests").out.splitlines())
    assert {row["number"] for row in rows} == {"21", "22"}
    assert "before this period" not in run("--all").out
