"""Under a selection, a history's page gives the figures that the command gives for it."""

from datetime import timedelta

import pytest
from browser.checks import FIRST_DAY, PHONE, column_script, save_history, value
from builders import ClaudeSession, claude, random_session
from playwright.sync_api import expect
from pytest import approx
from support import DEMO, analyse

from tokenreport import CostModel, ModelPricing
from tokenreport.render.page import fitting
from tokenreport.support.figures import dollars
from tokenreport.support.grouping import grouped

SONNET, OPUS = "claude-sonnet-4-5", "claude-opus-4-5"

# Each amount of money that is split over lines, sticks out of its box, or is cut off by a box around it.
_BROKEN_FIGURES = r"""() => {
    const broken = [];
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const node = walker.currentNode, element = node.parentElement;
        if (!element.checkVisibility({visibilityProperty: true}) || element.closest(".unseen, .tile")) continue;
        for (const match of node.data.matchAll(/[+−-]?\$[\d,]+(\.\d+)?k?/g)) {
            const range = new Range();
            range.setStart(node, match.index);
            range.setEnd(node, match.index + match[0].length);
            const own = range.getBoundingClientRect();
            const room = element.closest("svg, p, td, dd, li, h1, h3, h4, div").getBoundingClientRect();
            if (range.getClientRects().length > 1 || own.left < room.left - 1 || own.right > room.right + 1)
                broken.push(`${match[0]} in ${element.parentElement.outerHTML.slice(0, 80)}`);
        }
    }
    return broken;
}"""


def listed_prompts(page):
    titles, rows = (page.locator(f"#prompt-table tbody {each}").all_inner_texts() for each in ("a", "tr"))
    costs = [next(word for word in row.split() if word.startswith("$")) for row in rows]
    return list(zip(titles, costs, strict=True))


def costliest_prompts(report, model=None):
    titles = {(row.session, row.number): row.title for row in report.prompts}
    requests = [row for row in report.requests if model in (None, row.model)]
    groups = grouped(requests, lambda row: titles[row.session, row.prompt])
    costs = {title: sum(row.cost_usd for row in rows) for title, rows in groups.items()}
    return [(title, dollars(costs[title])) for title in sorted(costs, key=costs.get, reverse=True)[:5]]


def save_long_prompts(folder):
    """One prompt does most of its work on its second day, and with its second model."""
    session = ClaudeSession(name="long", start=FIRST_DAY)
    for number in range(12):
        session.prompt(f"Small task {number}").read(f"src/{number}.py", 300 * number + 50, number).say()
    session.prompt("Work overnight").run("make", 100).pause(24 * 60)
    session.model = OPUS
    session.read("src/big.py", 40_000).say().prompt("Sum up").say().save(folder / "long.jsonl")
    ClaudeSession(name="short", start=FIRST_DAY).prompt("Say hello").say().save(folder / "short.jsonl")
    return folder


def test_prompts_cost_what_they_spent_on_the_chosen_days_and_model(open_page, reported, tmp_path):
    whole = analyse(save_long_prompts(tmp_path / "logs"), detail="titles")
    page = open_page(whole)
    assert listed_prompts(page) == costliest_prompts(whole)
    for column, day in enumerate(whole.breakdowns["day"], 1):
        page.mouse.click(*page.evaluate(column_script("#daily-chart", column, 2)))
        chosen = reported("logs", "--since", day.name, "--until", day.name, "--detail", "titles")
        assert listed_prompts(page) == costliest_prompts(chosen)
        expect(page.locator("#lead-prompt")).to_have_text(costliest_prompts(chosen)[0][0])
    expect(page.locator("#prompt-table tr", has_text="Work overnight")).to_contain_text(day.name)
    for model in (SONNET, OPUS):
        assert listed_prompts(open_page(whole, f"model={model}")) == costliest_prompts(whole, model)


@pytest.mark.parametrize("room", [fitting.MOST_DATA_BYTES, 0])
def test_an_observation_selects_what_it_involves(open_page, write_page, tmp_path, monkeypatch, room):
    for seed in range(3):
        session = random_session(seed, name=f"s{seed}", start=FIRST_DAY)
        session.say().pause(24 * 60).prompt().chat(2).save(tmp_path / f"logs/{seed}.jsonl")
    claude(name="brief").read("src/cart.py", 9000).chat(3).save(tmp_path / "logs/brief.jsonl")
    report = analyse(tmp_path / "logs")
    monkeypatch.setattr(fitting, "MOST_DATA_BYTES", room)
    page = open_page(report if room else analyse(write_page(report)))
    page.locator("#observations > summary").click()
    observed = [(n, each.observed_cost_usd) for n, each in enumerate(report.findings, 1) if each.severity == "info"]
    assert len(observed) > 2
    for number, cost in observed:
        expect(page.locator(f"#finding-{number} .saving span")).to_have_text(dollars(cost))
        page.locator(f"#finding-{number} .show").click()
        assert [value(page, "#selected"), value(page, "#session-table tfoot [data-name=saving]")] == approx([cost] * 2)
    by_day = []
    for column in (1, 2):
        page.mouse.click(*page.evaluate(column_script("#daily-chart", column, 2)))
        by_day.append(value(page, "#selected"))
    assert sum(by_day) == approx(cost)


def test_each_project_is_what_the_command_gives_for_its_name(open_page, reported, command, tmp_path):
    folders = ["/srv/shop", "/opt/Shop", "/srv/unknown", "/", "/home/wren/code/wren"]
    for number, folder in enumerate(folders):
        session = claude(name=f"s{number}", cwd=folder, start=FIRST_DAY + timedelta(hours=number))
        session.chat(number + 1).save(tmp_path / f"logs/{number}.jsonl")
    whole = reported("logs")
    shares = {share.name: share.cost_usd for share in whole.breakdowns["project"]}
    assert set(shares) == {"shop", "unknown", "No project", "<user>"}
    page, printed = open_page(whole), " ".join(command("logs").stdout.split())
    expect(page.locator("#project-table tbody tr")).to_have_count(len(shares))
    for name, cost in shares.items():
        page.locator("#project-table").get_by_role("button", name=name, exact=True).click()
        assert [value(page, "#selected"), reported("logs", "--project", name).totals.cost_usd] == approx([cost] * 2)
        assert f"{name} {dollars(cost)}" in printed
    assert value(open_page(whole, "project=SHOP"), "#selected") == approx(shares["shop"])


def test_choosing_a_day_changes_no_colour(open_page, tmp_path):
    for number in range(8):
        session = claude(name=f"s{number}", cwd=f"/srv/p{number}", start=FIRST_DAY + timedelta(days=number))
        session.chat(20 - 2 * number).save(tmp_path / f"logs/{number}.jsonl")
    page = open_page(analyse(tmp_path / "logs"))

    def layers():
        return page.locator("#daily-chart .layers").inner_html()

    before = layers()
    for number in range(8):
        page.mouse.click(*page.evaluate(column_script("#daily-chart", number + 1, 8)))
        assert layers() == before
        colour = f"c-series-{number if number < 6 else 'rest'}"
        expect(page.locator(f"#stack-key .{colour} span")).to_have_text(f"p{number}")


@pytest.mark.parametrize("scripted", [True, False])
@pytest.mark.parametrize("kind", ["history", "session"])
def test_large_amounts_stay_whole_at_every_width(open_page, tmp_path, kind, scripted):
    rates = ModelPricing(300_000, 1_500_000, 30_000, 375_000)
    source = save_history(tmp_path / "logs") if kind == "history" else DEMO
    models = {row.model for row in analyse(source).requests}
    report = analyse(source, CostModel(dict.fromkeys(models, rates)))
    assert report.findings[0].wasted_cost_usd > 10_000
    page = open_page(report, java_script_enabled=scripted)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    for width in (1280, 900, 660, PHONE["width"]):
        page.set_viewport_size({"width": width, "height": 800})
        if scripted:
            page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert page.evaluate(_BROKEN_FIGURES) == [], width
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_pool_counts_as_its_sessions_in_a_selection(open_page, tmp_path, monkeypatch):
    for number in range(9):
        session = claude(name=f"s{number}", start=FIRST_DAY + timedelta(days=number))
        session.chat(9 - number).save(tmp_path / f"logs/{number}.jsonl")
    monkeypatch.setattr(fitting, "MOST_SESSIONS", 6)
    whole = analyse(tmp_path / "logs")
    page = open_page(whole, f"days={whole.breakdowns['day'][-1].name}")
    expect(page.locator("#selected-setup-sum")).to_contain_text("the whole of the 5 sessions")
    expect(page.locator("#item-table tbody tr").first.locator("td").last).to_have_text("5")
