"""What the browser tests read off a page, and the reports that they open."""

from datetime import UTC, datetime, timedelta

from builders import claude
from naive_ledger import every_charge
from pytest import approx
from support import analyse

PHONE = {"width": 360, "height": 740}
FIRST_DAY = datetime(2026, 6, 1, 12, tzinfo=UTC)
COSTLIEST_PROMPT = "Port the ledger to decimals"


def value(page, selector):
    return float(page.locator(selector).get_attribute("data-value"))


def total(page, selector, attribute="data-value"):
    return sum(page.locator(selector).evaluate_all(f"all => all.map(each => +each.getAttribute('{attribute}'))"))


def expected(report, keep=lambda charge: True, metric="usd"):
    return sum(getattr(charge, metric) for charge in every_charge(report) if keep(charge))


def assert_every_view_shows(page, report, first, last, metric="usd"):
    def in_range(charge):
        return first <= charge.request + 1 <= last

    shown = [value(page, each) for each in ("#selected", "#treemap", f"#block-table tfoot [data-name={metric}]")]
    shown += [total(page, each) for each in ("#by-region li", "#by-bucket li", ".tile:not(.group)")]
    assert shown == approx([expected(report, in_range, metric)] * 6)
    results = expected(report, lambda charge: in_range(charge) and charge.entry.region == "tool_result", metric)
    assert total(page, "#by-region [data-name=tool_result]") == approx(results)


def column_script(chart, number, count):
    """JavaScript for the point in the middle of a chart's column, counting from one."""
    return f"""(() => {{
        document.querySelector("{chart}").scrollIntoView({{block: "center"}});
        const box = document.querySelector("{chart} .axis line").getBoundingClientRect();
        return [Math.round(box.left + box.width * {(number - 0.5) / count}), Math.round(box.top - 40)];
    }})()"""


def point_at(page, report, request):
    return page.evaluate(column_script("#timeline-chart", request, len(report.requests)))


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=4)
    page.mouse.up()


def open_folds(page):
    page.locator(".fold").evaluate_all("all => all.forEach(each => { each.open = true })")


def fragment(page):
    """Ask the page itself, since `page.url` learns of a change only some time later."""
    return page.evaluate("location.hash").removeprefix("#")


def is_focus_lost(page):
    return page.evaluate("document.activeElement === document.body || !document.activeElement.checkVisibility()")


def save_history(folder, unpriced=False):
    """Fourteen days. Odd days are the shop's and even ones the depot's; the tenth has the costliest prompt."""
    for day in range(1, 15):
        model = "claude-opus-4-5" if day % 5 == 0 else "claude-sonnet-4-5"
        session = claude(name=f"day-{day:02}", start=FIRST_DAY + timedelta(days=day - 1), model=model)
        session.read("src/cart.py", 400 * day, day).run("pytest", 9000 if day % 3 == 0 else 200, day).chat(2)
        if day == 10:
            session.say().prompt(COSTLIEST_PROMPT).read("src/ledger.py", 30_000, 99)
            for step in range(6):
                session.run("git status", 60, step)
        path = session.say().save(folder / f"day-{day:02}.jsonl")
        if day % 2 == 0:
            path.write_bytes(path.read_bytes().replace(b"/shop", b"/depot"))
    if unpriced:
        claude(name="odd", start=FIRST_DAY, model="house-model").chat(2).save(folder / "odd.jsonl")
    return folder


def history_report(folder, **options):
    return analyse(save_history(folder, **options), detail="titles")
