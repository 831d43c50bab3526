import re
from itertools import count

import pytest
from chromium import chromium

import tokenreport


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def open_page(browser, tmp_path):
    """Open a report from disk. Any request, console error or policy violation fails the test."""
    faults, contexts, numbers = [], [], count()

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def opened(report, fragment="", **options):
        path = tmp_path / f"{next(numbers)}.html"
        path.write_text(tokenreport.render_html_report(report), encoding="utf-8")
        contexts.append(browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.route(re.compile("^(?!file:|data:|blob:)"), refuse)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
        page.goto(f"{path.as_uri()}#{fragment}")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
