"""Define the command line, and check its arguments."""

import argparse
import math
import os
from pathlib import Path
from typing import NamedTuple, NoReturn

from tokenreport import __version__
from tokenreport.support.errors import InputError

_MOST_JOBS = 8  # by default: each holds a tokenizer of its own
_JOBS_LIMIT = 61  # Windows can wait for no more
_LONGEST_OWNER = 80
_MOST_DIGITS = 9
PAGE_SUFFIXES = (".html", ".htm")
PREVIOUS = Path("previous")
_USUAL_PERIOD = "30d"
_TABLES = ("sessions", "prompts", "requests", "blocks", "setup", "limits", "findings", "pull_requests", "statement")
_EPILOGUE = """examples:
  tokenreport                             the last 30 days of every installed agent
  tokenreport --since 7d --open           a week, as a page for your own eyes
  tokenreport trace.json -o report.html   one session, as a page to share
  tokenreport trace.json --baseline last.html --fail-over 20% -o report.md

exit status: 0 done; 1 over budget (outputs are still written); 2 anything else"""


class Limit(NamedTuple):
    """A limit is what --fail-over was given."""

    amount: float
    is_percent: bool = False


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See tokenreport --help.")


def parse_arguments(argv: list[str] | None) -> argparse.Namespace:
    parser = _parser()
    arguments = parser.parse_intermixed_args(argv)
    arguments.has_filter = any(
        getattr(arguments, name) is not None
        for name in ("since", "until", "project", "branch", "pull_request", "session")
    )
    _choose_input(parser, arguments)
    _check_together(parser, arguments)
    return arguments


def _choose_input(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    """A whole history is never written to a file unless an option asks for it."""
    given = [each for each in (arguments.inputs, arguments.latest, arguments.demo, arguments.hook) if each]
    if len(given) > 1 or (given and arguments.all and not arguments.demo):
        parser.error("give only one of: transcripts or folders, --all, --latest, --demo and --hook")
    if given or arguments.all:
        return
    if not arguments.has_filter:
        if arguments.outputs or arguments.charts or arguments.otlp or arguments.archive or arguments.json:
            parser.error("say what to report on: a transcript or folder, --latest, --demo, or --all for every session")
        arguments.since = _USUAL_PERIOD
    arguments.all = True


def _check_together(parser: argparse.ArgumentParser, arguments: argparse.Namespace) -> None:
    suffixes = {path.suffix.lower() for path in arguments.outputs}
    if arguments.watch and (arguments.demo or arguments.hook or Path("-") in arguments.inputs):
        parser.error("--watch needs a file or folder that can grow")
    if arguments.background and not arguments.hook:
        parser.error("--background is for a hook: add --hook")
    if arguments.open and suffixes and not suffixes.intersection(PAGE_SUFFIXES):
        parser.error("--open needs a page to open: add -o report.html, or leave out -o")
    if arguments.rows and arguments.json and ".csv" not in suffixes:
        parser.error("--rows and --json would both print: add -o FILE.csv")
    if arguments.plan and (arguments.json or arguments.flags or arguments.by_turn):
        parser.error("--plan prints only the plan: leave out --json, --flags and --by-turn")
    if arguments.plan and arguments.rows and ".csv" not in suffixes:
        parser.error("--rows and --plan would both print: add -o FILE.csv")
    if PREVIOUS in arguments.baselines and (arguments.since is None or len(arguments.baselines) > 1):
        parser.error("--baseline previous is the period before --since: give --since, and no other baseline")
    if arguments.fail_over and arguments.fail_over.is_percent and not arguments.baselines:
        parser.error("--fail-over N% needs a --baseline to compare with")
    if arguments.owner and arguments.detail == "numbers":
        parser.error("--owner is a name, and --detail numbers holds none: leave out one of them")
    if "" in (arguments.project, arguments.session):
        parser.error("--project and --session need a name")


def _path(text: str) -> Path:
    """An unset shell variable must not stand for the current folder."""
    if not text:
        raise argparse.ArgumentTypeError("the name is empty; write . for the current folder")
    return Path(text)


def _owner(text: str) -> str:
    name = text.strip()
    if not (0 < len(name) <= _LONGEST_OWNER and name.isprintable()):
        raise argparse.ArgumentTypeError(f"give a name of 1 to {_LONGEST_OWNER} printable characters")
    return name


def _amount(text: str) -> float:
    try:
        amount = float(text.removeprefix("$"))
    except ValueError:
        amount = math.nan
    if not 0 <= amount < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from zero up, such as 2.50")
    return amount


def _count(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= _JOBS_LIMIT):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 to {_JOBS_LIMIT}")
    return int(text)


def _number(text: str) -> int:
    digits = text.removeprefix("#")
    if not (digits.isdecimal() and len(digits) <= _MOST_DIGITS and int(digits)):
        raise argparse.ArgumentTypeError(f"{text!r} is not the number of a pull request, such as 21")
    return int(digits)


def _usual_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_JOBS)


def _limit(text: str) -> Limit:
    return Limit(_amount(text.removesuffix("%")), is_percent=text.endswith("%"))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="tokenreport",
        usage="tokenreport [INPUT...] [options]",
        description="What AI-agent sessions cost, which context the money went on, and what to change.",
        epilog=_EPILOGUE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"tokenreport {__version__}")
    _add_inputs(parser)
    _add_filters(parser)
    _add_outputs(parser)
    _add_prices_and_budgets(parser)
    _add_watching(parser)
    return parser


def _add_inputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("input (with none, every installed agent's last 30 days)").add_argument
    add("inputs", nargs="*", type=_path, metavar="INPUT", help="a transcript, folder or earlier report; - for stdin")
    add("--all", action="store_true", help="every installed agent's sessions")
    add("--latest", action="store_true", help="this folder's newest session")
    add("--demo", action="store_true", help="a synthetic session; with --all, a synthetic month")
    add("--hook", action="store_true", help="read a session-end hook's JSON, and write a page beside its transcript")
    add("--background", action="store_true", help="with --hook: return within a second or two, and finish unattended")
    add("--foreground", action="store_false", dest="background", default=False, help=argparse.SUPPRESS)
    add("--owner", type=_owner, metavar="NAME", help="mark sessions that have no owner as this one's")
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add(
        "--jobs",
        type=_count,
        default=_usual_jobs(),
        metavar="N",
        help=f"workers (default: the cores, at most {_MOST_JOBS})",
    )


def _add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("filters (with no INPUT, each implies --all)").add_argument
    add("--since", metavar="WHEN", help="a local date or time such as 2027-01-31T14:00, or 24h, 7d, 4w")
    add("--until", metavar="WHEN", help="the same; a date includes its whole day")
    add("--project", metavar="NAME", help="the name of the folder or repository that a session ran in")
    add("--branch", nargs="?", const="", metavar="NAME", help="requests made on a git branch (default: this one)")
    add("--pull-request", type=_number, metavar="N", help="the requests that belong to it, from every session")
    add("--session", metavar="PREFIX", help="the start of a session's id or file name")


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output (with none, a summary in the terminal)").add_argument
    add(
        *("-o", "--output"),
        dest="outputs",
        action="append",
        default=[],
        type=_path,
        metavar="FILE",
        help="write .html, .json, .md or .csv, by suffix; repeatable",
    )
    add("--open", action="store_true", help="open the page in a browser; without -o, a private one")
    add("--json", action="store_true", help="print the report as JSON")
    add("--plan", action="store_true", help="print what to change as Markdown, for you or an agent to carry out")
    add("--rows", choices=_TABLES, metavar="TABLE", help=f"the table for CSV: {', '.join(_TABLES)}")
    add("--by-turn", action="store_true", help="add the table of requests to the terminal summary")
    add("--flags", action="store_true", help="print every finding, and the settings to paste")
    add("--charts", type=_path, metavar="DIR", help="write bar.svg and area.svg")
    add("--otlp", type=_path, metavar="FILE", help="write requests and findings as OTLP JSON spans")
    add("--archive", type=_path, metavar="DIR", help="keep a page for each session there, and index.html")
    add(
        "--detail",
        choices=("numbers", "labels", "titles", "excerpts"),
        help="what outputs may hold: figures; also file and command names (the default for files and pipes); "
        "also titles and the start of prompts (the default on a terminal); also the start of every block",
    )


def _add_prices_and_budgets(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("prices, comparisons and budgets").add_argument
    add("--model", default="", metavar="NAME", help="price every request as this model")
    add("--prices", type=_path, metavar="FILE", help="your own rates, in TOML or JSON")
    add("--cost-threshold", type=_amount, metavar="USD", help="flag requests dearer than this (default: 0.10)")
    add(
        "--baseline",
        dest="baselines",
        action="append",
        default=[],
        type=_path,
        metavar="INPUT",
        help="compare with earlier runs; repeatable; `previous` is the period before --since",
    )
    add("--fail-over", type=_limit, metavar="USD|N%", help="exit 1 above this cost, or this rise in cost per session")


def _add_watching(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("watching").add_argument
    add("--watch", action="store_true", help="rewrite the outputs as the transcript grows")
    add("--max-tokens", type=_amount, metavar="N", help="the context limit (default: the model's window)")
    add("--alert-pct", type=_amount, default=80, metavar="P", help="warn past this much of the limit (default: 80)")
