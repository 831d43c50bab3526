"""The bar, the parts that it leads to, and the first screen above them."""

from itertools import pairwise

import pytest
from browser.checks import PHONE, fragment, total, value
from builders import claude, on
from playwright.sync_api import expect
from support import analyse

PARTS = ["work", "context", "change", "method"]
SCREENS = {"session": ("demo", ""), "history": ("history", ""), "session in a history": ("history", "session=day-10")}


@pytest.fixture(params=SCREENS)
def open_screen(request, open_page):
    report, state = SCREENS[request.param]
    return lambda **options: open_page(request.getfixturevalue(report), state, folded=True, **options)


def link(page, part):
    return page.locator(f"#part-links [data-part={part}]")


def assert_is_at(page, part):
    expect(page.locator("#part-links [aria-current]")).to_have_attribute("data-part", part)
    expect(page.locator("#part-links")).to_be_in_viewport(ratio=1)
    bar, top = page.locator("#bar").bounding_box(), page.locator(f"#{part}").bounding_box()["y"]
    assert 0 <= round(top - bar["y"] - bar["height"]) < 40


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE, "has_touch": True}], ids=["desk", "phone"])
def test_the_bar_leads_to_each_part_and_back_retraces_the_way(open_screen, options):
    page = open_screen(**options)
    assert_is_at(page, "overview")
    for part in PARTS:
        link(page, part).tap() if options else link(page, part).click()
        assert_is_at(page, part)
        expect(page.locator(f"#{part}")).to_be_focused()
    for part in ["change", "context", "work", "overview"]:
        page.go_back()
        assert_is_at(page, part)
    page.go_forward()
    assert_is_at(page, "work")


def test_keys_lead_to_the_parts_except_while_typing(open_screen):
    page = open_screen()
    for key, part in zip("43210", [*reversed(PARTS), "overview"], strict=True):
        page.keyboard.press(key)
        assert_is_at(page, part)
    link(page, "change").press("Enter")
    assert_is_at(page, "change")
    page.keyboard.press("/")
    assert_is_at(page, "change")
    page.keyboard.press("1")
    expect(page.locator("#search")).to_have_value("1")


def test_the_bar_follows_the_wheel(open_screen):
    page = open_screen()
    page.mouse.move(5, 400)
    page.mouse.wheel(0, page.locator("#context").bounding_box()["y"] + 100)
    expect(link(page, "context")).to_have_attribute("aria-current", "location")
    page.mouse.wheel(0, 100_000)
    expect(page.locator("#part-links [aria-current]")).to_have_text("Method")


def test_a_part_s_address_keeps_the_selection_and_leads_there(open_page, history):
    page = open_page(history, "project=shop&days=2026-06-01..2026-06-07", folded=True)
    link(page, "work").click()
    link(page, "change").click()
    assert fragment(page) == "project=shop&days=2026-06-01..2026-06-07&change"
    again = open_page(history, fragment(page), folded=True)
    assert_is_at(again, "change")
    assert value(again, "#selected") == value(page, "#selected") < history.totals.cost_usd


@pytest.mark.parametrize("report", ["demo", "history"])
def test_without_javascript_the_bar_leads_to_the_parts_and_folds_open(request, report, open_page):
    page = open_page(request.getfixturevalue(report), folded=True, java_script_enabled=False)
    for part in PARTS:
        link(page, part).click()
        expect(page.locator(f"#{part}-title")).to_be_in_viewport()
        expect(page.locator("#part-links")).to_be_in_viewport()
    expect(page.locator("#setup table").first).to_be_hidden()
    page.locator("#setup > summary").click()
    expect(page.locator("#setup table").first).to_be_visible()


def test_folds_open_by_key_and_in_print(open_screen):
    page = open_screen()
    expect(page.locator("#setup table").first).to_be_hidden()
    page.locator("#setup > summary").press("Enter")
    expect(page.locator("#setup table").first).to_be_visible()
    expect(page.locator("#rates table")).to_be_hidden()
    page.emulate_media(media="print")
    expect(page.locator("#rates table")).to_be_visible()
    expect(page.locator("#part-links")).to_be_hidden()


def test_a_link_opens_the_fold_that_it_leads_to(open_page, history):
    page = open_page(history, folded=True)
    page.locator('#overview a[href="#recent"]').click()
    expect(page.locator("#recent table").first).to_be_in_viewport()


def test_the_first_screen_holds_its_three_answers_whole(open_screen):
    page = open_screen()
    expect(page.locator("#overview")).to_be_in_viewport(ratio=1)
    assert total(page, "#by-activity li") == pytest.approx(value(page, "#selected"))
    cut_short = """all => all.filter(each => getComputedStyle(each).overflow !== "visible")
        .filter(each => each.scrollWidth > each.clientWidth || each.scrollHeight > each.clientHeight)
        .map(each => each.textContent)"""
    assert page.locator("#overview :is(p, h1, h2, h3, li, dd)").evaluate_all(cut_short) == []


def test_the_costliest_prompt_goes_by_its_place_if_only_its_start_is_kept(open_page, tmp_path):
    claude(name="a").say().prompt("Rename the ledger " * 20).read("ledger.py", 90_000).say().save(
        tmp_path / "logs/a.jsonl"
    )
    claude(name="b", start=on(3)).say().save(tmp_path / "logs/b.jsonl")
    expect(open_page(analyse(tmp_path / "logs", detail="titles")).locator("#lead-prompt")).to_contain_text(
        "Prompt 2 of"
    )


def test_without_a_plan_the_first_screen_names_what_would_have_saved_most(open_page, tmp_path):
    for day, model in ((1, "claude-opus-4-1"), (2, "claude-opus-5-6")):
        claude(name=f"day-{day}", start=on(day, hour=12), model=model).chat(30).save(tmp_path / f"logs/{day}.jsonl")
    report = analyse(tmp_path / "logs")
    assert not report.plan.steps
    page = open_page(report, folded=True)
    saving = page.locator("#hindsights b").first.inner_text()
    assert page.inner_text(".answers > :last-child").count(saving) == 1
    page.locator("#hindsights").get_by_role("link", name="claude-opus-5-6").click()
    expect(page.locator(".what-if:focus")).to_contain_text("its family's current model")
    expect(page.locator(".what-if:focus")).to_be_in_viewport()


@pytest.mark.parametrize(("report", "state"), [("demo", "range=3-9"), ("history", "project=shop")])
def test_under_a_filter_a_figure_is_of_the_selection_or_says_that_it_is_not(request, report, state, open_page):
    page = open_page(request.getfixturevalue(report), state, folded=True)
    for shares in ("#by-activity li", "#by-region li", "#by-bucket li"):
        assert total(page, shares) == pytest.approx(value(page, "#selected"))
    for whole in (".headline", "#plan", "#reconciliation"):
        expect(page.locator(f"{whole} .unfiltered")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".unfiltered:visible")).to_have_count(0)


@pytest.mark.parametrize("state", ["range=3-9", "step=1.2"])
def test_under_a_filter_a_sessions_shares_are_of_the_selection(state, open_page, demo):
    page = open_page(demo, state)
    for table in ("prompt", "activity", "block"):
        expect(page.locator(f"#{table}-table tfoot [data-name=share]")).to_have_text("100%")
    largest = page.locator("#by-region li").first
    name, share = largest.locator(".swatched").inner_text(), largest.locator("i").inner_text()
    expect(page.locator(".tile.top", has_text=name)).to_contain_text(f"· {share}")
    expect(page.locator("#crumbs")).to_contain_text("The selected requests")
    expect(page.locator("#story-scope")).to_be_visible()


def test_what_lists_more_than_the_selection_to_choose_from_says_so(open_page, history):
    page = open_page(history)
    notes = page.locator(":is(#project-scope, #model-scope, #stack-scope, #sessions .if-filtered):visible")
    expect(notes).to_have_count(0)
    page.locator("#project-table").get_by_role("button", name="shop").click()
    expect(notes).to_contain_text(["other projects in the key", "Only its selected part", "The marked project"])
    page.keyboard.press("Escape")
    expect(notes).to_have_count(0)


def test_headings_are_as_deep_as_what_they_head(open_screen):
    page = open_screen()
    levels = page.locator("main :is(h1, h2, h3, h4, h5)").evaluate_all("all => all.map(each => +each.tagName[1])")
    assert levels[0] == 1 and all(level <= before + 1 for before, level in pairwise(levels))
    own_titles = page.locator(".view, .fold").evaluate_all(
        "all => all.map(each => each.querySelectorAll('h1, h2, h3').length)"
    )
    assert set(own_titles) == {1}


def test_a_models_name_stays_whole_at_every_width(open_page, tmp_path):
    for day in (1, 10, 14):
        model = "claude-opus-4-1" if day > 1 else "claude-haiku-4-5"
        claude(name=f"day-{day}", start=on(day, hour=12), model=model).chat(30).save(tmp_path / f"logs/{day}.jsonl")
    page = open_page(analyse(tmp_path / "logs"), folded=True)
    lines_of_names = r"""overview => {
        const walker = document.createTreeWalker(overview, NodeFilter.SHOW_TEXT), lines = [];
        while (walker.nextNode()) {
            for (const match of walker.currentNode.data.matchAll(/claude-[\w-]+/g)) {
                const range = new Range();
                range.setStart(walker.currentNode, match.index);
                range.setEnd(walker.currentNode, match.index + match[0].length);
                lines.push(range.getClientRects().length);
            }
        }
        return Math.max(...lines);
    }"""
    expect(page.locator("#fixes h3").first).to_contain_text("claude-opus")
    expect(page.locator("#overview .recent")).to_contain_text("claude-opus")
    for width in range(320, 1300, 35):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.locator("#overview").evaluate(lines_of_names) == 1, width


def test_a_name_that_is_wider_than_a_phone_breaks(open_page):
    model = "global.anthropic.claude-sonnet-4-5-20250929-v1:0"
    page = open_page(analyse(claude(model=model).chat(3)), folded=True, viewport={"width": 320, "height": 600})
    expect(page.locator(".subject .unbroken", has_text="claude-sonnet")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 320
