"""Whatever is clicked or pressed in a session, its views agree, and say what they show."""

import re

import pytest
from browser.checks import (
    PHONE,
    assert_every_view_shows,
    drag,
    expected,
    fragment,
    is_focus_lost,
    point_at,
    total,
    value,
)
from builders import ROOT, ClaudeSession, claude, words
from file_builders import read_and_rewritten
from playwright.sync_api import expect
from pytest import approx
from support import analyse, entry

from tokenreport.support.figures import dollars


def shown_request(page):
    return int(re.match(r"Request (\d+)", page.inner_text("#request h4"))[1])


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def is_on_screen(page, locator):
    box = locator.bounding_box()
    return box["x"] >= 0 and box["x"] + box["width"] <= page.viewport_size["width"]


def test_a_click_opens_a_request_inside_a_range_or_outside_it(open_page, demo):
    page = open_page(demo)
    drag(page, point_at(page, demo, 10), point_at(page, demo, 30))
    for number in (15, 45):
        page.mouse.click(*point_at(page, demo, number))
        assert (shown_request(page), fragment(page)) == (number, f"range=10-30&request={number}")


@pytest.mark.parametrize("slip", [1, -5])
def test_a_click_that_slips_is_a_click(slip, open_page, demo):
    page = open_page(demo)
    x, y = point_at(page, demo, 20)
    edge = (x + point_at(page, demo, 21)[0]) // 2 - 1 if slip > 0 else (x + point_at(page, demo, 19)[0]) // 2 + 2
    drag(page, (edge, y), (edge + 2 * slip if slip > 0 else edge + slip, y))
    assert fragment(page) == "request=20"


def test_a_range_by_keyboard_starts_anew_after_escape(open_page, demo):
    page = open_page(demo, "request=10")
    page.locator("#timeline-chart").focus()
    press(page, *["Shift+ArrowRight"] * 5)
    assert fragment(page) == "range=10-15&request=15"
    press(page, "Escape", "Shift+ArrowRight")
    assert_every_view_shows(page, demo, 15, 16)


def test_inspecting_a_block_leaves_the_request(open_page, demo):
    page = open_page(demo)
    costliest = shown_request(page)
    page.locator("#timeline-chart").press("Enter")
    expect(page.locator("#inspector")).to_be_visible()
    assert shown_request(page) == costliest
    press(page, "Escape")
    page.locator("#request-added [data-block]").first.click()
    assert shown_request(page) == costliest


def test_what_a_request_held_is_a_ranked_list_for_the_keyboard(open_page, demo):
    page = open_page(demo, "request=30")
    page.get_by_role("button", name="Next").focus()
    press(page, "Tab")
    expect(page.locator("#request-held button").first).to_be_focused()
    press(page, *["Tab"] * 4, "Enter")
    sizes = [int(text.replace(",", "")) for text in page.locator("#request-held li > :last-child").all_inner_texts()]
    assert len(sizes) == 25 and sizes[:-1] == sorted(sizes[:-1], reverse=True)
    assert sum(sizes) == demo.requests[29].input_tokens
    expect(page.locator("#request-held .others")).to_be_focused()


def test_a_new_range_lets_go_of_the_chosen_request_and_so_does_escape(open_page, demo):
    page = open_page(demo)
    page.mouse.click(*point_at(page, demo, 30))
    drag(page, point_at(page, demo, 40), point_at(page, demo, 48))
    assert 40 <= shown_request(page) <= 48
    press(page, "Escape")
    page.mouse.click(*point_at(page, demo, 30))
    press(page, "Escape")
    assert fragment(page) == ""


@pytest.fixture(scope="module")
def with_subagents(tmp_path_factory):
    folder = tmp_path_factory.mktemp("subagents")
    parent = claude(prefix=150_000)
    for number in range(12):
        parent.call("Agent", {"prompt": "Look.", "description": f"Survey part {number}"}, "Done.", 20)
        parent.records[-1]["toolUseResult"] = {"agentId": f"a{number}"}
        child = ClaudeSession(prefix=300 + number, agent=f"a{number}", start=parent.clock).prompt().say()
        child.save(folder / f"s/subagents/agent-a{number}.jsonl")
    return analyse(parent.chat(20).save(folder / "s.jsonl"), detail="titles")


def test_each_subagent_has_its_name_and_cost_and_lights_up_its_requests(open_page, with_subagents):
    page = open_page(with_subagents)
    page.locator("#group").get_by_role("button", name="Agent").click()
    for request in (each for each in with_subagents.requests if each.agent != "main"):
        tile = page.locator(f'.tile[data-key="{request.agent}"]')
        expect(tile).to_contain_text(
            re.compile(f"{request.agent}.*Survey part.*{re.escape(dollars(request.cost_usd))}")
        )
        assert tile.locator("span").first.evaluate("name => name.scrollWidth <= name.clientWidth && name.clientWidth")
    tile.click()
    assert value(page, "#selected") == approx(request.cost_usd)
    expect(page.locator("#timeline-chart .lit")).to_have_count(2)
    expect(page.locator("#agent-table .chosen")).to_have_count(1)


def test_a_subagents_request_names_its_file(open_page, with_subagents):
    number, request = next((n, each) for n, each in enumerate(with_subagents.requests, 1) if each.agent != "main")
    page = open_page(with_subagents)
    page.mouse.click(*point_at(page, with_subagents, number))
    expect(page.locator("#request h4")).to_contain_text(re.compile(rf"line {request.line} of \S*agent-a0.jsonl"))


@pytest.mark.parametrize(("start", "viewport"), [("", None), ("zoom=tool_result", PHONE), ("group=prompt", None)])
def test_others_opens_to_its_members(start, viewport, open_page):
    session = claude().read("big.py", 20_000)
    for number in range(250 if "prompt" in start else 60):
        session.read(f"small/{number}.py", 40 + number, number).say().prompt()
    page = open_page(analyse(session.say()), start, **({"viewport": viewport} if viewport else {}))
    others = page.locator(".tile", has_text=re.compile(r"^\d+ others")).first
    count, worth = int(others.text_content().split()[0]), float(others.get_attribute("data-value"))
    others.click()
    sums = [value(page, each) for each in ("#treemap", "#selected", "#block-table tfoot [data-name=usd]")]
    assert [*sums, total(page, ".tile:not(.group)")] == approx([worth] * 4)
    names = page.locator(".tile.top, .bars .tile, .tile:not(.group)").all_text_contents()
    assert any(" others" not in name for name in names) and count > 1
    press(page, "Escape")
    assert "others" not in fragment(page)


def test_the_top_cards_say_what_they_are_of(open_page, demo):
    page = open_page(demo, "range=20-45")
    expect(page.locator("#overview-scope")).to_have_text("in requests 20–45")
    expect(page.locator(".card:has(#fixes)").get_by_text("Whole session, not the selection")).to_be_visible()
    saving = value(page, "#finding-1 .in-selection")
    page.locator("#fixes [data-finding='0']").click()
    assert value(page, "#selected") == approx(saving)


def test_in_tokens_nothing_is_called_costliest(open_page, demo):
    page = open_page(demo)
    page.locator("#metric").get_by_role("button", name="Tokens").click()
    expect(page.locator("#request h4")).to_contain_text("the largest")
    assert not [view for view in ("#timeline", "#breakdown", "#blocks") if "costliest" in page.inner_text(view)]


def test_a_search_and_a_finding_agree_in_either_order(open_page, demo):
    def sums():
        table = value(page, "#block-table tfoot [data-name=selected]")
        return [value(page, "#selected"), table, total(page, ".tile:not(.group)", "data-lit")]

    page = open_page(demo)
    page.locator("#search").press_sequentially("tax")
    press(page, "Tab", "j")
    assert sums() == approx([demo.findings[0].wasted_cost_usd] * 3)
    press(page, "j", "/", *"Read")
    assert sums() == approx([sums()[0]] * 3) and 0 < sums()[0] < demo.findings[1].wasted_cost_usd


def test_a_search_that_finds_nothing_says_so(open_page, demo):
    page = open_page(demo)
    press(page, "/", *"zzz")
    for view in ("#request", "#block-table tbody", "#request-table tbody"):
        expect(page.locator(view)).to_have_text("Nothing matches.")


def test_added_is_what_was_sent_for_the_first_time(open_page):
    session = claude().read("a.py", 9000).say()
    long_branch = (session.parent, session.size)
    session.compact().say()
    session.parent, session.size = long_branch
    report = analyse(session.prompt("Back to the first way.", 30).say())
    page = open_page(report)
    page.locator("#timeline-chart").press("Home")
    for request in report.requests:
        assert value(page, "#request-added") == request.added_tokens
        press(page, "ArrowRight")
    assert value(page, "#request-returned") > 8000


def test_a_phone_shows_costs_in_tables_and_the_sliders_sum_in_the_bar(open_page, demo):
    page = open_page(demo, viewport=PHONE, has_touch=True)
    for table in ("block", "request", "prompt", "agent"):
        assert is_on_screen(page, page.locator(f"#{table}-table tfoot [data-name=usd]"))
    page.locator("#range-from").tap()
    first = int(page.input_value("#range-from"))
    cost = dollars(expected(demo, lambda charge: charge.request + 1 >= first))
    expect(page.locator("#range-from-number")).to_have_text(str(first))
    expect(page.locator("#selected b")).to_have_text(cost)
    expect(page.locator("#selected b")).to_be_in_viewport()


def test_requests_sort_by_cost(open_page, demo):
    page = open_page(demo)
    page.locator("#request-table").get_by_role("button", name="Cost").click()
    ranked = sorted(range(len(demo.requests)), key=lambda index: -demo.requests[index].cost_usd)
    ids = page.locator("#request-table tbody tr").evaluate_all("rows => rows.map(row => row.id)")
    assert ids[:5] == [f"request-{index + 1}" for index in ranked[:5]]


@pytest.mark.parametrize("width", [1280, 900, 360])
def test_the_inspector_covers_no_control(width, open_page, demo):
    page = open_page(demo, viewport={"width": width, "height": 740})
    link = page.locator("#block-table [data-block]").first
    link.click()
    expect(link).to_be_in_viewport()
    for control in (
        "#search",
        "#metric button",
        "#group button",
        "#request .switch button",
        "#requests-left-out button",
    ):
        page.locator(control).last.focus()
        assert page.locator(control).last.evaluate(
            """control => {
                const {x, y, width, height} = control.getBoundingClientRect();
                return control.contains(document.elementFromPoint(x + width / 2, y + height / 2));
            }"""
        ), control


def test_the_inspectors_requests_match_their_count(open_page, with_subagents):
    prefix = with_subagents.rebilling_entries[0]
    page = open_page(with_subagents)
    page.locator(f"#block-{prefix.id} [data-block]").click()
    count, runs, more = re.fullmatch(
        r"Sent with (\d+) requests: (.*) and (\d+) more.", page.inner_text("#carriers")
    ).groups()
    ends = [list(map(int, run.split("–"))) for run in runs.split(", ")]
    listed = [number for run in ends for number in range(run[0], run[-1] + 1)]
    assert int(count) == prefix.times_sent == len(listed) + int(more)
    assert {with_subagents.requests[number - 1].agent for number in listed} == {"main"}


def test_the_focus_never_drops_to_the_body(open_page, demo):
    page = open_page(demo, "range=30-50&request=49&query=e")
    for control in (
        "#request .switch button:last-child",
        "#request .switch button:last-child",
        "#requests-left-out button",
        "#filters button:first-child",
        "#filters .link",
        ".tile.group.top",
        "#crumbs button:first-child",
        "#block-table [data-block]",
        "#inspector button",
        "#block-table th button",
        "#prompt-table a",
        "#fixes a",
    ):
        page.locator(control).first.press("Enter")
        assert not is_focus_lost(page), control
    for _ in range(4):
        page.go_back()
        assert not is_focus_lost(page)


def test_back_leaves_the_theme(open_page, demo):
    page = open_page(demo)
    page.locator(".tile").first.click()
    page.get_by_role("button", name="Dark").click()
    page.go_back()
    expect(page.locator("#filters button")).to_have_count(0)
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")
    expect(page.locator("#theme")).to_have_text("Light", use_inner_text=True)


def test_filters_can_be_read_at_700_pixels(open_page, demo):
    page = open_page(demo, "range=10-40&zoom=tool_result", viewport={"width": 700, "height": 800})
    press(page, "/", *"totals")
    expect(page.locator("#filters button")).to_have_count(4)
    assert page.locator("#filters button").evaluate_all(
        "all => all.every(each => each.scrollWidth <= each.clientWidth)"
    )


def test_two_files_of_one_name_are_told_apart(open_page):
    folder = "packages/a-rather-long-name-for-a-folder/and-another-long-one/with-a-third"
    session = claude(prefix=200).read(f"{folder}/cart/index.ts", 3000, 1).read(f"{folder}/tax/index.ts", 3000, 2)
    page = open_page(analyse(session.read(f"{folder}/one.ts", 3000, 3).say()), viewport={"width": 700, "height": 800})
    assert {"cart/index.ts", "tax/index.ts", "one.ts"} <= set(page.locator(".tile span").all_inner_texts())


def test_a_finding_on_the_first_screen_leads_to_its_evidence(open_page, demo):
    page = open_page(demo)
    page.locator("#fixes [data-finding='0']").click()
    expect(page.locator("#finding-1 [data-request]").first).to_be_in_viewport()
    page.locator("#finding-1 [data-block]").first.click()
    assert value(page, "#arithmetic") == approx(entry(demo, "pytest").cost_usd)


def test_a_prompt_costs_the_requests_that_answer_it(open_page, demo):
    page = open_page(demo, "group=prompt")
    for prompt in demo.prompts:
        assert value(page, f'.tile[data-key="{prompt.number}"]') == approx(prompt.cost_usd)
    page.locator("#prompt-table tbody a").first.click()
    costliest = max(prompt.cost_usd for prompt in demo.prompts)
    assert [value(page, "#selected"), value(page, "#treemap")] == approx([costliest] * 2)
    expect(page.locator("#story-steps")).to_be_in_viewport()


@pytest.mark.parametrize("group", ["Prompt", "Agent"])
def test_a_finding_is_lit_exactly_in_any_grouping(group, open_page, demo):
    page = open_page(demo)
    page.locator("#group").get_by_role("button", name=group).click()
    for _ in demo.findings:
        press(page, "j")
        assert total(page, ".tile:not(.group)", "data-lit") == approx(value(page, "#selected"))


def test_an_attached_file_is_among_the_costliest_files(open_page, tmp_path):
    session = claude().read("small.py", 300)
    attachment = {"type": "file", "filename": f"{ROOT}/plan.md", "content": {"file": {"content": words(6000)}}}
    session.record("attachment", attachment=attachment)
    session.size += 7000
    page = open_page(analyse(session.chat(3).save(tmp_path / "s.jsonl")))
    expect(page.locator("#costliest-files button").first).to_have_text("plan.md")


def test_a_file_is_ranked_and_opened_by_its_whole_cost(open_page, tmp_path):
    report = analyse(read_and_rewritten(claude()).save(tmp_path / "s.jsonl"))
    page = open_page(report)
    expect(page.locator("#costliest-files button")).to_have_text(["tax.py", "big.py"])
    page.locator("#costliest-files button").first.click()
    expect(page.locator("#inspector h2")).to_have_text("tax.py")
    whole = sum(entry.cost_usd for entry in report.rebilling_entries if entry.label.endswith(" tax.py"))
    assert total(page, "#parts tr") == approx(whole)
    expect(page.locator("#parts")).to_contain_text("Write: ")
