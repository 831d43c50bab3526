import json

import msgspec
import pytest
from builders import chat_call, claude, on, random_session, words
from codex_rollouts import Rollout
from pytest import approx
from support import analyse

from tokenreport.findings.rules import RULES
from tokenreport.history.profile import Profile
from tokenreport.load.loader import Loader
from tokenreport.pipeline import Options
from tokenreport.render import brief
from tokenreport.schema.findings import SettingsFile
from tokenreport.session.model_facts import newer_model_than

CURRENT = "claude-opus-5-6"


def reading(reads=100, tokens=4000, **options):
    session = claude(**{"version": "2.1.358", "model": CURRENT} | options)
    for number in range(reads):
        session.read(f"part{number}.py", tokens, number)
    return session.say()


def thinking(effort, **options):
    session = claude(version="2.1.358", effort=effort, **{"model": CURRENT} | options)
    for number in range(12):
        thought = {"type": "thinking", "thinking": words(3000, number), "signature": "s"}
        session.call("Read", {"file_path": f"{number}.py"}, "pass", 20, output=3500, before=[thought])
    return session.say()


def history(folder, *sessions):
    for number, session in enumerate(sessions):
        session.save(folder / f"{number}.jsonl")
    return analyse(folder)


def kinds(report):
    return [step.kind for step in report.plan.steps]


def alone(report, kind):
    return next(each for each in report.what_ifs if each.kind == kind)


def pasted(report):
    return json.loads(next(file.text for file in report.plan.settings if file.file.endswith(".json")))


@pytest.mark.parametrize(
    ("model", "newer"),
    [
        ("claude-opus-4-1-20250805", CURRENT),
        ("claude-3-5-sonnet-latest", "claude-sonnet-5-6"),
        ("gpt-5.6-sol", "gpt-6.2-sol"),
        ("gemini-2.5-flash", "gemini-3.8-flash"),
        (CURRENT, ""),
        ("gpt-5.5", ""),
        ("house-model", ""),
    ],
)
def test_a_newer_model_is_of_the_same_family(model, newer):
    assert newer_model_than(model) == newer


@pytest.mark.parametrize(("model", "scale"), [("claude-opus-4-8", 1), ("claude-opus-4-6", 1.5 / 1.12)])
def test_a_newer_model_allows_for_its_tokenizer(model, scale):
    report, other = analyse(reading(12, model=model)), analyse(reading(12))
    replayed = report.totals.cost_usd + alone(report, "newer_model").change_usd
    assert replayed == approx(other.totals.cost_usd * scale, rel=0.001)
    assert pasted(report) == {"model": CURRENT}


def test_the_figure_is_that_of_the_steps_made_together():
    """The same session on the newer model shows what the limit adds."""
    report, moved = analyse(reading(model="claude-opus-4-8")), analyse(reading())
    model, limit = report.plan.steps
    (then,) = (each for each in alone(moved, "context_limit").limits if each.tokens == int(limit.choice))
    assert model.saving_usd == approx(report.totals.cost_usd - moved.totals.cost_usd)
    assert limit.saving_usd == approx(-then.change_usd)
    assert report.plan.saving_usd == approx(model.saving_usd + limit.saving_usd)
    assert [file.saving_usd for file in report.plan.settings] == [approx(report.plan.saving_usd)]
    assert pasted(report) == {"model": CURRENT, "autoCompactWindow": int(limit.choice) + 33_000}
    assert report.plan.safe_saving_usd == 0


def test_a_finding_saves_less_on_a_cheaper_model():
    report, moved = (analyse(claude(model=each).run("pytest", 9000).chat(30)) for each in ("claude-opus-4-8", CURRENT))
    assert kinds(report) == ["newer_model", "heavy_tool_result"]
    assert report.plan.steps[1].saving_usd == approx(moved.plan.saving_usd, rel=0.05)
    assert report.plan.safe_saving_usd == approx(report.findings[0].wasted_cost_usd)


def test_a_lower_effort_is_set_for_the_model_that_the_plan_leaves():
    report = analyse(thinking("high", model="claude-opus-4-8"))
    assert pasted(report) == {
        "model": CURRENT,
        "effortLevel": "medium",
        "modelSettings": {CURRENT: {"effortLevel": "medium"}},
    }
    assert report.plan.saving_usd == approx(
        -alone(report, "newer_model").change_usd + analyse(thinking("high")).plan.saving_usd, rel=0.03
    )


def test_a_newer_model_keeps_compacting_where_the_older_did():
    session = reading(36, model="claude-opus-4-8").compact().prompt().chat(5)
    assert pasted(analyse(session)) == {"model": CURRENT, "autoCompactWindow": 170_000 + 33_000}


def test_a_thrifty_session_has_nothing_worth_changing(command, tmp_path):
    path = reading(3).save(tmp_path / "s.jsonl")
    assert (analyse(path).plan.steps, analyse(path).plan.saving_usd) == ([], 0)
    assert (
        "nothing worth changing" in command(path).stdout and "nothing worth changing" in command(path, "--plan").stdout
    )


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [
        ("newer_model", lambda **at: reading(12, model="claude-opus-4-8", **at), lambda **at: reading(12, **at)),
        ("effort", lambda **at: thinking("high", **at), lambda **at: thinking("medium", **at)),
        ("context_limit", reading, lambda **at: reading(30, **at).compact().prompt().chat(3)),
    ],
)
def test_only_a_change_that_is_still_open_is_advised(tmp_path, kind, before, after):
    made = history(tmp_path / "made", before(name="a", start=on(1)), after(name="b", start=on(2)))
    undone = history(tmp_path / "undone", after(name="a", start=on(1)), before(name="b", start=on(2)))
    assert kind not in kinds(made) and kind in kinds(undone)


def test_an_empty_plan_names_the_newer_model_that_earlier_sessions_missed(command, tmp_path):
    earlier, latest = reading(12, model="claude-opus-4-8", start=on(1)), reading(12, name="b", start=on(2))
    saving = -alone(history(tmp_path / "logs", earlier, latest), "newer_model").change_usd
    said = " ".join(command("logs").stdout.split())
    assert "Your latest sessions have nothing worth changing." in said
    assert f"Earlier ones would have cost ${saving:.2f} less on {CURRENT}." in said


def test_a_what_if_that_was_left_behind_has_no_setting(tmp_path):
    report = history(tmp_path, reading(12, model="claude-opus-4-8", start=on(1)), reading(12, name="b", start=on(2)))
    assert alone(report, "newer_model").settings == [] and "moved on" in alone(report, "newer_model").fix


SONNET, OLD_OPUS = "claude-sonnet-5-6", "claude-opus-4-1"


def in_turn(folder, *models_by_day):
    sessions = [reading(12, model=model, name=f"s{day}", start=on(day)) for day, model in models_by_day]
    return history(folder, *sessions)


@pytest.mark.parametrize(
    ("models_by_day", "advised"),
    [
        ([(1, SONNET), (2, OLD_OPUS), (3, SONNET)], True),
        ([(1, OLD_OPUS), (2, SONNET), (3, SONNET)], False),
        ([(1, SONNET), (2, OLD_OPUS), (12, SONNET)], False),
        ([(1, SONNET), (2, OLD_OPUS), (3, CURRENT), (4, SONNET)], False),
    ],
)
def test_a_model_that_takes_turns_with_the_latest_is_replaced_by_hand(tmp_path, models_by_day, advised):
    report = in_turn(tmp_path, *models_by_day)
    what_if, steps = alone(report, "newer_model"), [step for step in report.plan.steps if step.kind == "newer_model"]
    assert bool(steps) == advised == ("moved on" not in what_if.fix) and not report.plan.settings
    for step in steps:
        assert step.action == what_if.fix == f"Where you would choose “{OLD_OPUS}”, choose `{CURRENT}`."
        assert step.saving_usd == approx(-what_if.change_usd) and not step.has_settings


def test_two_families_are_one_step_and_only_the_latest_gets_the_setting(tmp_path):
    report = in_turn(tmp_path, (1, OLD_OPUS), (2, "claude-fable-5"), (3, OLD_OPUS))
    (step,) = (step for step in report.plan.steps if step.kind == "newer_model")
    savings = {each.choice: -each.change_usd for each in report.what_ifs if each.kind == "newer_model"}
    assert step.title == f"Move to {CURRENT} and claude-fable-5-2" and step.harnesses == ["claude-code"]
    assert step.saving_usd == approx(sum(savings.values())) and "choose `claude-fable-5-2`" in step.action
    assert pasted(report) == {"model": CURRENT} and report.plan.settings[0].saving_usd == approx(savings[CURRENT])
    assert Loader(Options()).load([tmp_path]).overview.plan.steps[0].action == step.action


def test_a_brief_session_does_not_stand_for_the_present(tmp_path):
    aside = claude(name="b", model="claude-haiku-5-5", start=on(2)).say()
    assert "newer_model" in kinds(history(tmp_path, reading(12, model="claude-opus-4-8", start=on(1)), aside))


@pytest.mark.parametrize(
    ("minutes", "tokens", "last_file", "found"),
    [(45, 12, "new.py", True), (2, 12, "new.py", False), (45, 2, "new.py", False), (45, 12, "part3.py", False)],
)
def test_a_fresh_start_is_for_a_new_task_after_a_break(minutes, tokens, last_file, found):
    text = "Now write the guide to installing it on a server." if tokens > 2 else "Yes"
    session = reading(25).pause(minutes, expires=False).prompt(text, tokens)
    for number in range(60):
        session.read(f"docs/{number}.md", 200, number)
    report = analyse(session.read(last_file, 200).say())
    assert ("fresh_start" in kinds(report)) == found
    if found:
        what_if = alone(report, "fresh_start")
        start = (26_000 + 2000) * 5 + 3 * 33_000 * 0.2
        assert what_if.change_usd == approx((start - 62 * (what_if.tasks[0].tokens - 26_000) * 0.2) / 1e6, rel=0.01)
        assert "afresh at prompt 2." in report.plan.steps[0].evidence


def test_a_history_adds_up_its_sessions_without_opening_them(command, tmp_path, monkeypatch):
    from tokenreport.history.history import History
    from tokenreport.history.profile import Origin

    sessions = [reading(90 + 10 * day, name=f"s{day}", model="claude-opus-4-8", start=on(7 * day)) for day in (1, 2, 3)]
    whole, parts = history(tmp_path, *sessions), [analyse(tmp_path / f"{number}.jsonl") for number in range(3)]
    assert whole.plan.steps[0].saving_usd == approx(sum(part.plan.steps[0].saving_usd for part in parts))
    packed = [Profile.of(part, Origin()).packed_up() for part in parts]
    monkeypatch.setattr("tokenreport.history.profile.unpack", None)
    summed = History(packed).overview.plan
    assert [step.saving_usd for step in summed.steps] == approx([step.saving_usd for step in whole.plan.steps])


def test_a_cut_has_a_plan_of_its_own(reported, tmp_path):
    session = reading(12, model="claude-opus-4-8", start=on(1)).pause(3 * 24 * 60).prompt().chat(12)
    part = reported(session.save(tmp_path / "s.jsonl"), "--until", "2026-06-02")
    assert part.plan.saving_usd == approx(analyse(reading(12, model="claude-opus-4-8")).plan.saving_usd)


def test_a_report_without_a_plan_gains_one(tmp_path):
    report = analyse(reading(model="claude-opus-4-8"))
    stored = {key: value for key, value in msgspec.to_builtins(report).items() if key not in ("plan", "replays")}
    (tmp_path / "old.json").write_text(json.dumps(stored))
    assert analyse(tmp_path / "old.json").plan == report.plan


@pytest.mark.parametrize("seed", range(8))
def test_steps_are_few_and_large_and_sum_to_the_figure(seed):
    report = analyse(random_session(seed, steps=80))
    plan, bill = report.plan, report.totals.cost_usd
    assert len(plan.steps) <= 3 and all(step.saving_usd >= 0.01 * bill for step in plan.steps)
    assert sum(step.saving_usd for step in plan.steps) == approx(plan.saving_usd)
    assert sum(file.saving_usd or 0 for file in plan.settings) <= plan.saving_usd + 1e-6 < bill


def test_every_rule_that_saves_can_be_a_step():
    assert [rule.kind for rule in RULES if bool(rule.fix) != bool(rule.steps)] == []


def test_no_two_rules_give_a_step_the_same_title():
    titles = [title for rule in RULES for title in {step.title for step in rule.steps.values() if step}]
    assert len(titles) == len(set(titles))


def test_the_brief_has_all_that_is_needed_to_carry_it_out(command, tmp_path):
    path = reading(model="claude-opus-4-8").save(tmp_path / "s.jsonl")
    text, plan = command(path, "--plan").stdout, analyse(path).plan
    assert f"```json\n{plan.settings[0].text}```" in text and "--baseline previous" in text
    assert [text.count(f"- **{part}") for part in ("Evidence", "Risk", "Undo")] == [len(plan.steps)] * 3


@pytest.mark.parametrize("options", [(), ("--plan",)])
def test_a_lone_step_says_its_risk_once(command, tmp_path, options):
    path = reading(12, model="claude-opus-4-8").save(tmp_path / "s.jsonl")
    assert len(analyse(path).plan.steps) == 1 and command(path, *options).stdout.count("quality") == 1


def test_evidence_names_the_agent_only_where_there_are_several(tmp_path):
    alone = history(tmp_path, reading(12, model="claude-opus-4-8"))
    Rollout().prompt().say().save(tmp_path / "codex.jsonl")
    assert alone.plan.steps[0].evidence.startswith("Your latest session ran on")
    assert analyse(tmp_path).plan.steps[0].evidence.startswith("In Claude Code, your latest session ran on")


def test_the_brief_names_lists_to_merge_and_leaves_out_whole_what_is_too_long():
    report = analyse(reading())
    small, large = (json.dumps({"permissions": {"deny": ["mcp__tracker"] * count}}) for count in (1, 500))
    report.plan.settings = [
        SettingsFile(file=f"{n}.json", text=text, saving_usd=1) for n, text in enumerate([small, large])
    ]
    text = brief.render_brief(report).decode()
    assert len(text) < brief.MOST_BYTES and "In `permissions.deny`, add to the list" in text
    assert small in text and "the edits to 1 more file" in text


@pytest.mark.parametrize(
    ("sessions", "version", "advised"), [(5, "2.1.358", True), (4, "2.1.358", False), (5, "2.0.5", False)]
)
def test_a_lifetime_needs_several_sessions_and_a_setting(tmp_path, sessions, version, advised):
    made = [claude(name=f"s{day}", model=CURRENT, version=version, start=on(1 + day)).say() for day in range(sessions)]
    report = history(tmp_path, *(each.pause(10).prompt().say().pause(10).prompt().say() for each in made))
    assert alone(report, "cache_lifetime").change_usd < 0 and ("cache_lifetime" in kinds(report)) == advised


def test_with_a_newer_model_the_settings_are_for_a_current_release():
    report = analyse(claude(model="claude-opus-4-8", version="2.1.39").run("pytest", 9000).chat(30))
    assert pasted(report).keys() == {"model", "bashOutputMaxChars"}


def test_a_newer_model_is_priced_on_the_same_tier(tmp_path):
    def replayed(model):
        usage = {"prompt_tokens": 10_000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 9000}}
        call = chat_call([{"role": "user", "content": "Hello"}], usage=usage, model=model)
        (tmp_path / "t.jsonl").write_text(json.dumps(call))
        return alone(analyse(tmp_path / "t.jsonl"), "newer_model").change_usd

    assert replayed("gpt-5.6-sol-fast") < 1.5 * replayed("gpt-5.6-sol") < 0
