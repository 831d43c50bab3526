"""Print to PDF, and read the sheets."""

from bisect import bisect_left
from io import BytesIO

import pytest
from browser.checks import FIRST_DAY, save_history
from builders import claude
from playwright.sync_api import expect
from pypdf import PdfReader
from support import analyse


def lines_by_sheet(page):
    return [sheet.extract_text().splitlines() for sheet in PdfReader(BytesIO(page.pdf(format="A4"))).pages]


def push_to_the_foot_of_a_sheet(page, view, last_row, sheet_count):
    """Print only this view, at the first few heights that send its last row to a further sheet. Return that sheet."""
    page.add_style_tag(content=f".masthead, main > :not(:has(#{view})), .part > :not(#{view}) {{ display: none }}")

    def printed(pixels):
        page.add_style_tag(content=f".part::before {{ content: ''; display: block; height: {pixels}px }}")
        return lines_by_sheet(page)

    def is_pushed(pixels):
        return any(last_row in line for sheet in printed(pixels)[sheet_count:] for line in sheet)

    heights = range(0, 1024, 8)
    first = bisect_left(heights, True, key=is_pushed)
    return [printed(pixels)[sheet_count] for pixels in heights[first : first + 3]]


def sheets(page):
    return [" ".join(" ".join(lines).split()) for lines in lines_by_sheet(page)]


def test_a_long_table_has_its_header_on_every_sheet_and_its_total_once(open_page):
    page = open_page(analyse(claude(start=FIRST_DAY).chat(110)))
    page.locator("#requests-left-out button").click()
    printed = sheets(page)
    with_rows = [number for number, text in enumerate(printed) if " main 0 32 " in text]
    of_table = [text for text in printed if "Running total" in text]
    assert len(with_rows) > 2 and all(printed[number] in of_table for number in with_rows)
    assert ["110 requests" in text for text in of_table] == [False] * (len(of_table) - 1) + [True]


def test_a_total_takes_a_row_with_it_to_the_next_sheet(open_page):
    page = open_page(analyse(claude(start=FIRST_DAY).chat(50)), bypass_csp=True)
    page.locator("#requests-left-out button").click()
    tries = push_to_the_foot_of_a_sheet(page, "requests", "50 requests", 2)
    assert [any(line.startswith("50 main") for line in lines) for lines in tries] == [True] * 3


def test_a_waterfall_is_printed_whole(open_page, history):
    page = open_page(history, bypass_csp=True)
    after = page.locator(".waterfall tr").last.locator("td.name").inner_text().strip()
    page.add_style_tag(content="#recent .columns > :not(:first-child) { display: none }")
    tries = push_to_the_foot_of_a_sheet(page, "recent", after, 1)
    assert [any("Requests per session" in line for line in lines) for lines in tries] == [True] * 3


def test_the_first_sheet_has_the_total_and_lists_no_part_twice(open_page, demo, tmp_path):
    for report in (demo, analyse(save_history(tmp_path / "logs", unpriced=True))):
        page = open_page(report)
        assert page.inner_text("h1 b") in sheets(page)[0]
    page = open_page(demo)
    page.emulate_media(media="print")
    expect(page.locator("#by-region li").last).to_be_visible()
    expect(page.locator("#by-region summary")).to_have_count(1)
    expect(page.locator("#by-region summary")).to_be_hidden()


def test_the_rows_on_paper_add_up_to_their_total(open_page, demo):
    page = open_page(demo)
    rest = page.locator("#request-table .on-paper")
    expect(rest).to_be_hidden()
    page.emulate_media(media="print")
    expect(rest).to_contain_text(f"{len(demo.requests) - 20} other requests")
    expect(rest).to_contain_text(f"${sum(row.cost_usd for row in demo.requests[20:]):.2f}")
    expect(page.locator("#requests-left-out")).to_be_hidden()


@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_set_up_is_printed_unfolded(has_scripts, open_page, demo):
    page = open_page(demo, java_script_enabled=has_scripts)
    folded = page.locator("#setup .card > details td.name").last.evaluate("cell => cell.firstChild.textContent")
    assert folded in " ".join(sheets(page))
