"""Double clicks, Back after keys, the way to the tiles, and what a phone shows."""

import pytest
from browser.checks import PHONE, fragment, point_at
from builders import claude
from playwright.sync_api import expect
from support import analyse


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def fragments_going_back(page, steps):
    seen = []
    for _ in range(steps):
        page.go_back()
        seen.append(fragment(page))
    return seen


@pytest.mark.parametrize("control", [".tile.group.top", ".tile:not(.group)", "#request-table tbody [data-request]"])
def test_a_double_click_does_what_one_click_does(control, open_page, demo):
    for place in range(3):
        once, twice = open_page(demo), open_page(demo)
        once.locator(control).nth(place).click()
        twice.locator(control).nth(place).dblclick()
        assert fragment(twice) == fragment(once) != ""
        assert fragments_going_back(twice, 1) == [""]


def test_quick_clicks_on_one_button_all_count(open_page, demo):
    page = open_page(demo, "request=3")
    page.locator("#request").get_by_role("button", name="Next").dblclick()
    assert fragment(page) == "request=5"
    assert fragments_going_back(page, 1) == ["request=3"]


def test_back_returns_to_each_range_that_keys_made(open_page, demo):
    page = open_page(demo)
    page.locator("#timeline-chart").focus()
    press(page, "Home", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "End", "Shift+ArrowLeft")
    last = len(demo.requests)
    assert fragments_going_back(page, 4) == [f"range=2-4&request={last}", "range=2-4&request=4", "request=2", ""]


def test_back_returns_to_days_that_keys_chose(open_page, history):
    page = open_page(history)
    page.locator("#daily-chart").focus()
    press(page, "ArrowLeft", "ArrowLeft")
    day = fragment(page)
    press(page, "Shift+ArrowLeft", "Shift+ArrowLeft")
    days = fragment(page)
    press(page, "Home", "ArrowRight")
    assert len({day, days, fragment(page)}) == 3
    assert fragments_going_back(page, 3) == [days, day, ""]


def test_typing_on_does_not_swallow_a_choice_made_meanwhile(open_page, demo):
    page = open_page(demo)
    press(page, "/", "p", "y")
    page.locator("#metric [value=tokens]").click()
    press(page, "/", "End", "t")
    assert fragments_going_back(page, 3) == ["metric=tokens&query=py", "query=py", ""]


def test_three_keys_reach_the_first_tile(open_page, demo):
    page = open_page(demo)
    press(page, "Tab", "Tab", "Enter")
    expect(page.locator(".tile").first).to_be_focused()
    expect(page.locator(".tile").first).to_be_in_viewport()
    press(page, "ArrowRight")
    expect(page.locator(".tile").nth(1)).to_be_focused()
    press(page, "Shift+Tab")
    expect(page.locator("#treemap :focus")).to_have_count(0)


def test_a_phone_shows_the_request_that_was_tapped(open_page, demo):
    page = open_page(demo, viewport=PHONE, has_touch=True)
    x, y = point_at(page, demo, 30)
    lowered = page.evaluate("(() => { const top = scrollY; scrollBy(0, -200); return top - scrollY })()")
    page.touchscreen.tap(x, y + lowered)
    expect(page.locator("#request h4")).to_contain_text("Request 30:")
    expect(page.locator("#request h4")).to_be_in_viewport(ratio=1)
    expect(page.locator("#timeline-chart")).to_be_in_viewport(ratio=0.5)
    assert fragment(page) == "request=30"
    page.locator("#request-4 [data-request]").tap()
    expect(page.locator("#request h4")).to_contain_text("Request 4:")
    expect(page.locator("#request h4")).to_be_in_viewport(ratio=1)


def test_a_phone_says_each_set_up_items_kind(open_page, demo):
    page = open_page(demo, viewport=PHONE, has_touch=True)
    page.locator("#setup .card > details > summary").tap()
    for table in page.locator("table.setup").all():
        assert "\nSkill\n" in table.inner_text().replace("\t", "\n")
    assert open_page(demo).locator("table.setup").first.locator("tr").last.inner_text().count("Skill") == 1


def test_a_price_stays_beside_its_file(open_page):
    report = analyse(claude().read("src/checkout/payments/providers/stripe/webhook_handlers.py", 5000).say())
    page = open_page(report, viewport=PHONE, has_touch=True)
    name, price = (page.locator(f"#costliest-files {part}").bounding_box() for part in ("button", "b"))
    assert price["x"] >= name["x"] + name["width"] and price["y"] < name["y"] + name["height"]


def test_no_button_is_narrower_than_its_word_on_a_phone(open_page, demo):
    page = open_page(demo, viewport=PHONE, has_touch=True)
    page.locator("#block-table [data-block]").first.tap()
    buttons = page.locator(":is(#inspector, #settings) .controls > button")
    spare_room = """all => all.map(each => {
        const text = new Range();
        text.selectNodeContents(each);
        return Math.round(each.getBoundingClientRect().width - text.getBoundingClientRect().width);
    })"""
    expect(buttons.last).to_have_text("Close")
    assert set(buttons.evaluate_all(spare_room)) == {24}
