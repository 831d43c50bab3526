import re

import pytest

from tokenreport.render.terminal.layout import columns, drawn, indented, text

STYLE = re.compile(r"\x1b\[[\d;]*m")


def test_a_paragraph_is_wrapped_within_its_indent_and_a_name_stays_whole(monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    lines = drawn([indented(text("Move to the model claude-opus-5-6 today")), "x" * 30])
    assert lines == ["  Move to the model", "  claude-opus-5-6 today", "x" * 30]


def test_wide_characters_take_two_cells(monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    assert [len(line) for line in drawn([text("買" * 50)])] == [20, 20, 10]
    rows = [("買物", "1"), ("cafe\u0301", "2"), ("tea", "3")]
    assert columns(rows, "<>") == ["買物  1", "cafe\u0301  2", "tea   3"]


@pytest.mark.parametrize("width", ["1", "40", "200"])
def test_colour_changes_no_text(command, width):
    plain = command("--demo", "--flags", env={"COLUMNS": width}).stdout
    coloured = command("--demo", "--flags", env={"COLUMNS": width, "FORCE_COLOR": "1"}).stdout
    assert "\x1b" not in plain and coloured != plain and STYLE.sub("", coloured) == plain


def test_only_the_saving_of_a_step_is_bold(command):
    assert re.search(r"\x1b\[1m1\. \$[^\x1b]+\)  \x1b\[0m\w", command("--demo", env={"FORCE_COLOR": "1"}).stdout)
    assert "\x1b" not in command("--demo", env={"FORCE_COLOR": "1", "NO_COLOR": "1"}).stdout
