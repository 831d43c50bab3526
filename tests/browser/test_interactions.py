"""Drive each interaction, and check the sums that the page shows against Python's."""

import json

import pytest
from browser.checks import assert_every_view_shows, expected, point_at, total, value
from builders import claude, random_session
from playwright.sync_api import expect
from pytest import approx
from support import DEMO, analyse, as_json

from tokenreport.support.figures import dollars


@pytest.fixture(scope="module")
def report(demo):
    return demo


def test_dragging_re_sums_every_view_and_back_undoes_it(open_page, report):
    page = open_page(report)
    assert_every_view_shows(page, report, 1, len(report.requests))
    page.mouse.move(*point_at(page, report, 9))
    page.mouse.down()
    page.mouse.move(*point_at(page, report, 36), steps=4)
    page.mouse.up()
    assert page.url.endswith("#range=9-36")
    assert_every_view_shows(page, report, 9, 36)
    expect(page.locator("#request-table tbody tr").first).to_have_id("request-9")
    page.get_by_role("button", name="Tokens", exact=True).first.click()
    assert_every_view_shows(page, report, 9, 36, "tokens")
    page.go_back()
    page.go_back()
    expect(page.locator("#filters button")).to_have_count(0)
    assert_every_view_shows(page, report, 1, len(report.requests))


@pytest.mark.parametrize("seed", range(3))
def test_a_link_to_a_range_sums_exactly_with_branches_and_misses(seed, open_page):
    report = analyse(random_session(seed))
    assert_every_view_shows(open_page(report, "range=7-31"), report, 7, 31)


def with_trips():
    session = claude().run("make", 9000).call("Bash", {"command": "serve"}, "Running in background with ID: b", 30)
    for _ in range(4):
        session.call("BashOutput", {"bash_id": "b"}, "<status>running</status>", 20)
    return analyse(session.say().pause(30).prompt().chat(3))


@pytest.mark.parametrize("make", [lambda: analyse(DEMO), with_trips], ids=["demo", "trips"])
def test_a_finding_lights_up_exactly_its_saving(make, open_page):
    report = make()
    savings = [finding for finding in report.findings if finding.severity != "info"][:3]
    page = open_page(report)
    for number, finding in enumerate(savings, 1):
        page.locator(f"#finding-{number} .show").click()
        lit = [value(page, "#selected"), value(page, "#block-table tfoot [data-name=selected]")]
        assert [*lit, total(page, ".tile:not(.group)", "data-lit")] == approx([finding.wasted_cost_usd] * 3)
        expect(page.locator("#timeline-chart .lit")).to_have_count(2)
        expect(page.locator(".finding.chosen")).to_have_id(f"finding-{number}")

    halves = [open_page(report, f"range={span}") for span in ("1-5", f"6-{len(report.requests)}")]
    for number, finding in enumerate(savings, 1):
        assert sum(value(half, f"#finding-{number} .in-selection") for half in halves) == approx(
            finding.wasted_cost_usd
        )


def test_an_observation_lights_up_what_it_involves(open_page, report):
    page = open_page(report)
    page.locator("#observations summary").click()
    for number, finding in enumerate(report.findings, 1):
        if finding.severity == "info":
            page.locator(f"#finding-{number} .show").click()
            assert value(page, "#selected") == approx(finding.observed_cost_usd)


def test_zooming_and_grouping(open_page, report):
    page = open_page(report)
    page.locator(".tile", has_text="Tool results").click()
    results = expected(report, lambda charge: charge.entry.region == "tool_result")
    assert [value(page, each) for each in ("#treemap", "#selected", "#block-table tfoot [data-name=usd]")] == approx(
        [results] * 3
    )
    page.locator("#crumbs button").first.click()
    for group in ("Prompt", "Agent", "Model"):
        page.locator("#group").get_by_role("button", name=group).click()
        assert total(page, ".tile:not(.group)") == approx(report.totals.cost_usd)
    page.locator('.tile[data-key="claude-opus-4-5"]').click()
    assert [value(page, "#selected"), value(page, "#treemap")] == approx([report.breakdowns["model"][0].cost_usd] * 2)


def test_searching_and_sorting(open_page, report):
    page = open_page(report)
    page.keyboard.press("/")
    page.keyboard.type("Totals.py")
    found = expected(report, lambda charge: "totals.py" in charge.entry.label)
    assert [value(page, "#selected"), value(page, "#block-table tfoot [data-name=usd]")] == approx([found] * 2)
    page.locator("#filters button").click()
    page.locator("#block-table th", has_text="Size").get_by_role("button").click()
    page.locator("#block-table th", has_text="Size").get_by_role("button").click()
    expect(page.locator("#block-table th[aria-sort=ascending]")).to_have_text("Size")
    smallest = min(report.rebilling_entries, key=lambda each: each.tokens)
    expect(page.locator("#block-table tbody tr").first).to_have_id(f"block-{smallest.id}")
    page.locator("#blocks-left-out button").click()
    expect(page.locator("#block-table tbody tr")).to_have_count(120)


def test_the_inspector_explains_a_block(open_page, report):
    block = next(each for each in report.rebilling_entries if each.label == "pytest" and each.region == "tool_result")
    page = open_page(report)
    link = page.locator(f"#block-{block.id} [data-block]")
    link.click()
    assert [value(page, "#arithmetic"), value(page, "#selected")] == approx([block.cost_usd] * 2)
    for text in (
        "Prompt 1",
        "called pytest",
        f"line {block.line} of demo.jsonl",
        f"Sent with {block.times_sent} requests",
    ):
        expect(page.locator("#inspector")).to_contain_text(text)
    page.keyboard.press("Escape")
    expect(page.locator("#inspector")).to_be_hidden()
    expect(link).to_be_focused()


def test_one_request_shows_what_changed(open_page, report):
    number = next(n for n, each in enumerate(report.requests, 1) if "compaction" in each.events)
    now, before = report.requests[number - 1], report.requests[number - 2]
    page = open_page(report)
    page.mouse.click(*point_at(page, report, number))
    expect(page.locator("#request h4")).to_contain_text(f"Request {number}: {dollars(now.cost_usd)}")
    assert value(page, "#request-added") - value(page, "#request-dropped") == now.input_tokens - before.input_tokens
    page.get_by_role("button", name="Next").click()
    assert page.url.endswith(f"#request={number + 1}")


def test_the_keyboard_alone(open_page, report):
    page = open_page(report)
    page.keyboard.press("Tab")
    expect(page.locator(".skip").first).to_be_focused()
    page.locator("#timeline-chart").focus()
    for key in ("Home", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight"):
        page.keyboard.press(key)
    assert_every_view_shows(page, report, 2, 4)
    expect(page.locator("#announcer")).to_contain_text("Request 4")
    page.keyboard.press("Enter")
    expect(page.locator("#inspector")).to_be_focused()
    for key in ("Escape", "Escape", "j", "j", "k"):
        page.keyboard.press(key)
    assert value(page, "#selected") == approx(report.findings[0].wasted_cost_usd)

    expect(page.locator('.tile[tabindex="0"]')).to_have_count(1)
    page.locator('.tile[tabindex="0"]').focus()
    for key in ("ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert "zoom=tool_result&zoom=Read" in page.url

    page.keyboard.press("?")
    page.locator("#letter-keys").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.press("j")
    assert "finding=1&" in page.url


def test_download_copy_and_theme(open_page, report):
    page = open_page(report, permissions=["clipboard-read", "clipboard-write"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download JSON").click()
    assert json.loads(download.value.path().read_bytes()) == json.loads(as_json(report))
    page.locator("#finding-1 .actions [data-action=copy]").click()
    expect(page.locator("#finding-1 .actions [data-action=copy]")).to_have_text("Copied")
    assert "`pytest` returned very long output**" in page.evaluate("navigator.clipboard.readText()")
    page.get_by_role("button", name="Dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(18, 20, 23)")


def test_a_phone_has_bars_and_sliders(open_page, report):
    page = open_page(report, viewport={"width": 360, "height": 740})
    page.locator("#range-from").fill("20")
    page.locator("#range-to").fill("40")
    assert_every_view_shows(page, report, 20, 40)
    assert min(page.locator(".tile").evaluate_all("all => all.map(each => each.offsetHeight)")) >= 44


def test_a_fragment_that_makes_no_sense_is_ignored(open_page, report):
    page = open_page(report, "range=900-999&finding=77&block=-1&request=x&group=nope&sort=zz&metric=yen")
    assert_every_view_shows(page, report, 1, len(report.requests))


def test_settings_are_copied_as_they_stand(open_page, report):
    page = open_page(report, permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="Settings to paste").click()
    for file, block in zip(report.plan.settings, page.locator("#settings .settings").all(), strict=True):
        block.get_by_role("button", name="Copy").click()
        expect(block.get_by_role("button")).to_have_text("Copied")
        assert page.evaluate("navigator.clipboard.readText()") == block.locator("pre").text_content() == file.text


def test_small_savings_are_folded_and_still_reached(open_page):
    session = claude(prefix=180_000)
    commands = ("pytest", "npm install", "cargo build", "go test", "make", "pip install x", "mvn test")
    for number, command in enumerate(commands):
        session.run(command, 9000, number).say().compact()
    report = analyse(session.chat(150))
    savings = [finding for finding in report.findings if finding.severity != "info"]
    page = open_page(report)
    folded = page.locator("#small-findings .finding")
    assert 2 <= folded.count() == len(savings) - page.locator("#findings .finding:visible").count()
    for _ in savings:
        page.keyboard.press("j")
    expect(folded.last).to_be_visible()
    assert value(page, "#selected") == approx(savings[-1].wasted_cost_usd)
