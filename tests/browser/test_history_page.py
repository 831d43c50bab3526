"""The page of many sessions: its filters, and the sessions that open inside it."""

import json
from collections import Counter

import pytest
from browser.checks import (
    COSTLIEST_PROMPT,
    FIRST_DAY,
    column_script,
    drag,
    fragment,
    history_report,
    is_focus_lost,
    open_folds,
    total,
    value,
)
from builders import ClaudeSession, claude, on, random_session
from playwright.sync_api import expect
from pytest import approx
from setup_builders import list_skills
from support import analyse

from tokenreport.render.page import fitting
from tokenreport.schema.files import file_of
from tokenreport.support.figures import dollars


def day_at(page, number):
    return page.evaluate(column_script("#daily-chart", number, 14))


def assert_every_view_sums(page, sessions):
    tables = [value(page, f"#{noun}-table tfoot [data-name=usd]") for noun in ("session", "agent", "day")]
    shares = [total(page, each) for each in ("#by-region li", "#by-bucket li")]
    by_label = value(page, "#label-table tfoot [data-name=value]")
    assert [value(page, "#selected"), *tables, *shares, by_label] == approx([sum(row.cost_usd for row in sessions)] * 7)
    avoidable = sum(row.recoverable_cost_usd for row in sessions)
    assert value(page, "#session-table tfoot [data-name=saving]") == approx(avoidable)


def test_the_first_screen_has_the_total_the_work_the_change_and_the_fixes(open_page, history):
    page = open_page(history)
    expect(page.locator("h1")).to_contain_text(dollars(history.totals.cost_usd))
    for part in ("#by-activity", 'a[href="#recent"]', "#fixes li", "#lead-prompt"):
        expect(page.locator(part).first).to_be_in_viewport(ratio=1)
    assert_every_view_sums(page, history.sessions)


def test_days_projects_and_models_filter_everything_else(open_page, history):
    page = open_page(history)
    drag(page, day_at(page, 12), day_at(page, 3))
    sessions = history.sessions[2:12]
    assert_every_view_sums(page, sessions)
    assert total(page, ".finding .in-selection") == approx(sum(row.recoverable_cost_usd for row in sessions))

    page.locator("#stack-key").get_by_role("button", name="depot").click()
    assert_every_view_sums(page, [row for row in sessions if row.project == "depot"])
    page.locator("#model-table").get_by_role("button", name="claude-opus-4-5").click()
    assert_every_view_sums(page, [history.sessions[9]])
    assert fragment(page) == "days=2026-06-03..2026-06-12&project=depot&model=claude-opus-4-5"

    page.reload()
    assert_every_view_sums(page, [history.sessions[9]])
    for _ in range(3):
        page.keyboard.press("Escape")
    assert_every_view_sums(page, history.sessions)


@pytest.mark.parametrize("room", [900_000, 1500])
def test_a_label_shows_its_whole_cost_or_is_left_unnamed(open_page, history, monkeypatch, room):
    monkeypatch.setattr(fitting, "_MOST_LABEL_BYTES", room)
    page = open_page(history, "days=2026-06-03..2026-06-12")
    assert_every_view_sums(page, history.sessions[2:12])
    costs = Counter()
    for entry in history.rebilling_entries:
        if 2 <= history.requests[entry.request].session < 12:
            costs[file_of(entry.label) or entry.lasting_label] += entry.cost_usd
    rows = page.locator("#label-table tbody tr").all_inner_texts()
    shown = {name: cost for name, cost, _ in (row.split("\t") for row in rows)}
    assert (shown.pop("Smaller blocks", None) is None) == (room > 1500)
    assert len(shown) > 2 and shown == {name: dollars(costs[name]) for name in shown}
    assert costs.most_common(1)[0][0] in shown


def test_pooled_sessions_are_summed_like_any_other(open_page, history, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_SESSIONS", 6)
    page = open_page(history, "project=depot")
    depot = [row for row in history.sessions if row.project == "depot"]
    assert value(page, "#label-table tfoot [data-name=value]") == approx(sum(row.cost_usd for row in depot))
    own = [report for report in history.profiles if report.sessions[0].project == "depot"]
    assert value(page, "#item-table tfoot [data-name=value]") == approx(
        sum(row.cost_usd for each in own for row in each.setup)
    )


def test_the_chart_stacks_and_follows_keys(open_page, history):
    page = open_page(history)
    for stack, count in (("Agent", 1), ("Model", 2), ("Project", 2)):
        page.locator("#stack").get_by_role("button", name=stack).click()
        expect(page.locator("#daily-chart .mark")).to_have_count(count)
    for key in ("ArrowLeft", "ArrowLeft", "Shift+ArrowLeft", "Shift+ArrowLeft"):
        page.locator("#daily-chart").press(key)
    assert_every_view_sums(page, history.sessions[10:13])
    for wanted in ("days=2026-06-02", ""):
        page.mouse.click(*day_at(page, 2))
        assert fragment(page) == wanted


def test_sessions_are_sorted_and_searched(open_page, history):
    page = open_page(history)
    first = page.locator("#session-table tbody tr").first
    expect(first).to_have_id("session-10")
    page.locator("#session-table").get_by_role("button", name="Day").click()
    expect(first).to_have_id("session-14")
    page.keyboard.press("/")
    page.keyboard.type("to DECIMALS")
    assert_every_view_sums(page, [history.sessions[9]])
    expect(page.locator("#prompt-table tbody a")).to_have_text([COSTLIEST_PROMPT])
    page.keyboard.type("zzz")
    expect(page.locator("#session-table tbody")).to_have_text("Nothing matches.")


def test_an_opened_session_is_its_own_page(open_page, tmp_path):
    paths = [random_session(seed, name=f"s{seed}").save(tmp_path / f"logs/{seed}.jsonl") for seed in range(2)]
    page = open_page(analyse(tmp_path / "logs", detail="titles"))
    for path in paths:
        alone = open_page(analyse(path, detail="titles"))
        page.locator(f'#session-table a[href$="session=s{path.stem}"]').click()
        for each in (page, alone):
            expect(each.locator("#timeline-chart")).to_be_visible()
            open_folds(each)
            each.locator(".finding .show").first.click()
            each.locator("#block-table [data-block]").first.click()
        assert page.locator("main > section").all_inner_texts() == alone.locator("main > section").all_inner_texts()
        assert page.inner_text("#inspector") == alone.inner_text("#inspector")
        page.locator(".toolbar .back").click()


def test_back_returns_to_the_same_place_and_links_keep_the_state(open_page, history):
    page = open_page(history, "project=depot")
    link = page.locator("#session-10 a")
    link.scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    link.press("Enter")
    expect(page.locator("h1")).to_contain_text(dollars(history.sessions[9].cost_usd))
    assert not is_focus_lost(page)
    page.locator("#timeline-chart").press("Home")
    assert fragment(page) == "project=depot&session=day-10&request=1"

    linked = open_page(history, fragment(page))
    expect(linked.locator("#request h4")).to_contain_text("Request 1:")
    linked.locator(".toolbar .back").click()
    assert_every_view_sums(linked, history.sessions[1::2])

    page.go_back()
    assert fragment(page) == "project=depot&session=day-10"
    page.go_back()
    expect(link).to_be_focused()
    assert (fragment(page), page.evaluate("scrollY")) == ("project=depot", top)
    page.go_forward()
    page.go_forward()
    expect(page.locator("#request h4")).to_contain_text("Request 1:")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON").click()
    assert [row["id"] for row in json.loads(download.value.path().read_bytes())["sessions"]] == ["day-10"]


def test_a_finding_leads_to_its_sessions_and_to_itself_there(open_page, history):
    number, finding = next((n, each) for n, each in enumerate(history.findings, 1) if each.subject == "pytest")
    page = open_page(history)
    page.locator(f"#finding-{number} .show").click()
    assert value(page, "#selected") == approx(finding.wasted_cost_usd)
    expect(page.locator("#daily-chart .lit")).to_have_count(1)
    expect(page.locator("#session-table tbody tr")).to_have_count(finding.sessions)
    place = page.locator(f"#finding-{number} .place").first
    saving = place.inner_text().split()[0]
    place.locator("a").click()
    expect(page.locator("#selected b")).to_have_text(saving)
    expect(page.locator(".finding.chosen")).to_be_in_viewport()


@pytest.mark.parametrize("scripted", [True, False])
def test_unpriced_is_never_free(scripted, open_page, tmp_path):
    page = open_page(history_report(tmp_path / "logs", unpriced=True), java_script_enabled=scripted)
    expect(page.locator("#model-table tr", has_text="house-model")).to_contain_text("unpriced")
    expect(page.locator("#project-table tr", has_text="shop")).to_contain_text("+ unpriced")
    if scripted:
        page.locator("#model-table").get_by_role("button", name="house-model").click()
        expect(page.locator("#selected b")).to_have_text("unpriced")
    for part in ("#trend", "#sessions", "#prompts", "#breakdown", "#days"):
        assert "$0.00" not in page.inner_text(part).split()


def test_a_session_that_did_not_fit_is_listed_and_is_no_link(open_page, history, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_DATA_BYTES", 0)
    page = open_page(history, "session=day-10")
    assert_every_view_sums(page, history.sessions)
    expect(page.locator("#session-table a")).to_have_count(0)
    expect(page.locator(".warnings")).to_contain_text("--archive")


def test_a_session_too_large_for_plain_json_opens_whole(open_page, monkeypatch):
    report = analyse(claude().chat(300))
    monkeypatch.setattr(fitting, "MOST_DATA_BYTES", 100_000)
    page = open_page(report, "range=5-9")
    expect(page.locator("script.profile")).to_have_count(1)
    assert value(page, "#selected") == approx(sum(row.cost_usd for row in report.requests[4:9]))


def test_it_works_in_a_notebooks_frame(browser, history, tmp_path):
    (tmp_path / "notebook.html").write_text(history._repr_html_(), encoding="utf-8")
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.goto((tmp_path / "notebook.html").as_uri())
    frame = page.frame_locator("iframe")
    for control in ("#theme", 'a[href="#recent"]', "#lead-day button", "#lead-prompt a"):
        frame.locator(control).click()
    expect(frame.locator("#crumbs")).to_contain_text(COSTLIEST_PROMPT)
    frame.locator(".toolbar .back").click()
    expect(frame.locator("#filters")).to_contain_text("2026-06-10")
    assert faults == []
    page.close()


def test_a_step_leads_to_its_evidence_and_says_what_it_covers(open_page, tmp_path):
    long = claude(name="long")
    for number in range(60):
        long.read(f"src/{number}.py", 2500, number)
    long.chat(150).save(tmp_path / "logs/long.jsonl")
    claude(name="odd", model="house-model").chat(2).save(tmp_path / "logs/odd.jsonl")
    report = analyse(tmp_path / "logs")
    step, page = report.plan.steps[0], open_page(report)
    item = page.locator("#fixes li").first
    for text in (dollars(step.saving_usd), step.title, step.risk):
        expect(item).to_contain_text(text)
    assert total(page, "#session-table tfoot [data-name=saving]") == approx(report.totals.recoverable_cost_usd)
    item.locator("a").click()
    expect(page.locator(".plan-step:focus")).to_contain_text(step.undo.replace("`", ""))


def test_what_ifs_and_the_set_up_follow_the_filters(open_page, tmp_path):
    for number, (project, skills, steps) in enumerate([("shop", "ab", 150), ("shop", "a", 120), ("depot", "bc", 2)]):
        session = list_skills(
            ClaudeSession(name=f"s{number}", cwd=f"/srv/{project}", start=on(1 + number, hour=23)), *skills
        ).prompt()
        for step in range(steps // 3):
            session.read(f"src/{step}.py", 2500, step)
        session.say().pause(90).prompt().chat(steps).save(tmp_path / project / f"{number}.jsonl")
    whole, shop = analyse(tmp_path), analyse(tmp_path / "shop")
    page = open_page(whole, "project=shop")
    expect(page.locator("#whole-setup")).to_be_hidden()
    shown = [row.split("\t") for row in page.locator("#item-table tbody tr").all_inner_texts()]
    assert [(name.strip(), cost, sessions) for name, _, cost, _, sessions in shown] == [
        (row.name, dollars(row.cost_usd), str(row.sessions)) for row in shop.setup
    ]
    changes = {(each.kind, each.choice): each.change_usd for each in shop.what_ifs}
    assert len(changes) > 3
    for number, each in enumerate(whole.what_ifs, 1):
        assert value(page, f"#what-if-{number} .in-selection") == approx(changes.get((each.kind, each.choice), 0))

    page = open_page(whole, "project=depot")
    expect(page.locator(".card:has(#fixes)").get_by_text("Whole history, not the selection")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".card:has(#fixes) .unfiltered")).to_be_hidden()
    expect(page.locator("#selected-setup")).to_be_hidden()

    first_day = whole.breakdowns["day"][0].name
    expect(open_page(whole, f"days={first_day}").locator("#selected-setup")).to_contain_text(
        "the whole of the 1 session"
    )


def test_warnings_of_one_kind_are_one_item(open_page, tmp_path):
    for model in ("house-a", "house-b", "house-c"):
        claude(name=model, model=model).chat(2).save(tmp_path / f"logs/{model}.jsonl")
    page = open_page(analyse(tmp_path / "logs"), java_script_enabled=False)
    expect(page.locator(".warnings > li")).to_have_count(1)
    page.get_by_text("2 more of this kind").click()
    expect(page.locator(".warnings")).to_contain_text("house-c", use_inner_text=True)


def test_years_of_days_are_drawn_by_the_week(open_page, tmp_path):
    for year in (2024, 2026):
        claude(name=f"y{year}", start=FIRST_DAY.replace(year=year)).chat(2).save(tmp_path / f"logs/{year}.jsonl")
    report = analyse(tmp_path / "logs")
    page = open_page(report)
    expect(page.locator("#trend-title")).to_have_text("Cost per week")
    named = [text.split()[0] for text in page.locator("#daily-chart .tick text").all_text_contents() if " 20" in text]
    assert len(named) > 2 and set(named) == {"Jan", "Mar", "May", "Jul", "Sep", "Nov"}
    page.locator("#daily-chart").press("Home")
    assert (fragment(page), value(page, "#selected")) == (
        "days=2024-06-01..2024-06-07",
        approx(report.sessions[0].cost_usd),
    )
