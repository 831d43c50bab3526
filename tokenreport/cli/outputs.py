"""Decide which outputs to make, and which renderer makes each."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tokenreport.cli.arguments import PAGE_SUFFIXES
from tokenreport.cli.writing import Contents, write_standard_output
from tokenreport.history.history import History
from tokenreport.support.errors import InputError
from tokenreport.support.pool import IN_PLACE, Pool

# Each renderer is imported only when it is asked for.
Renderer = Callable[[History], Contents]


def planned_outputs(arguments: Namespace, pool: Pool) -> dict[Path, Renderer]:
    by_suffix: dict[str, Renderer] = {
        **dict.fromkeys(PAGE_SUFFIXES, partial(page, pool=pool)),
        ".json": _json,
        ".md": _markdown,
        ".csv": lambda history: _csv(history, arguments.rows, for_spreadsheet=True),
    }
    planned = {}
    for path in arguments.outputs:
        if path.suffix.lower() not in by_suffix:
            raise InputError(f"{path}: the suffix chooses the format. End the name with .html, .json, .md or .csv.")
        planned[path] = by_suffix[path.suffix.lower()]
    if arguments.otlp in planned:
        raise InputError(f"{arguments.otlp}: both -o and --otlp would write it. Give them different names.")
    if arguments.otlp:
        planned[arguments.otlp] = _otlp
    if arguments.charts:
        planned[arguments.charts / "bar.svg"] = lambda history: _chart(history, "bar.svg")
        planned[arguments.charts / "area.svg"] = lambda history: _chart(history, "area.svg")
    return planned


def printed_data(arguments: Namespace) -> Callable[[History], bytes] | None:
    """Choose what goes to standard output in place of the summary."""
    if arguments.json:
        return _json
    if arguments.plan:
        return _brief
    if arguments.rows and not any(path.suffix.lower() == ".csv" for path in arguments.outputs):
        return lambda history: _csv(history, arguments.rows, for_spreadsheet=False)
    return None


def prints_summary(arguments: Namespace) -> bool:
    if printed_data(arguments):
        return False
    writes = arguments.outputs or arguments.otlp or arguments.charts or arguments.archive or arguments.hook
    return bool(arguments.flags or arguments.by_turn or not (writes or arguments.open))


def print_summary(history: History, arguments: Namespace) -> None:
    from tokenreport.render.terminal import render_terminal

    write_standard_output(render_terminal(history, findings_only=arguments.flags, by_turn=arguments.by_turn))


def page(history: History, pool: Pool = IN_PLACE) -> Contents:
    from tokenreport.render.page.html import render_html

    return render_html(history, pool)


def _json(history: History) -> bytes:
    from tokenreport.render.json import render_json

    return render_json(history.report)


def _brief(history: History) -> bytes:
    from tokenreport.render.brief import render_brief

    return render_brief(history.overview)


def _markdown(history: History) -> bytes:
    from tokenreport.render.markdown import render_markdown
    from tokenreport.render.story import brief_story

    return render_markdown(history.overview, brief_story(history))


def _csv(history: History, table: str | None, *, for_spreadsheet: bool) -> bytes:
    from tokenreport.render.csv import render_csv

    usual = "sessions" if history.session_count > 1 else "requests"
    return render_csv(history, table or usual, for_spreadsheet=for_spreadsheet)


def _otlp(history: History) -> bytes:
    from tokenreport.render.otlp import render_otlp

    return render_otlp(history.report)


def _chart(history: History, name: str) -> bytes:
    from tokenreport.render.svg import render_chart

    return render_chart(history.report, name).encode()
