"""Work out the windows of a plan's limits, and what took them, from the readings and cut-offs on requests."""

from collections.abc import Sequence

from msgspec import Struct

from tokenreport.schema.limits import LimitWindow
from tokenreport.schema.report import Report
from tokenreport.schema.rows import SessionRow
from tokenreport.support.grouping import grouped
from tokenreport.work.limits.cut_offs import cut_off_windows, five_hours
from tokenreport.work.limits.meters import metered_windows
from tokenreport.work.limits.uses import UseLog
from tokenreport.work.limits.window import Window


class Limits(Struct, frozen=True):
    windows: list[LimitWindow]  # in the order in which they ended
    points: dict[tuple[int, int], dict[str, float]]  # by session and prompt, and then by the window's minutes


def limits_of(log: UseLog, sessions: Sequence[SessionRow]) -> Limits:
    """Work out every window. A meter is an account's, so all the sessions of one agent and owner share it."""
    accounts = [(row.harness, row.owner, row.account) for row in sessions]
    windows: list[Window] = []
    rows: list[LimitWindow] = []
    for (harness, *_), uses in grouped(log.uses, lambda use: accounts[use.session]).items():
        uses.sort(key=lambda use: use.time)
        metered, cut_off = metered_windows(uses), cut_off_windows(uses)
        usual = five_hours(uses) if cut_off else None
        windows += metered
        rows += [each.row(harness, log.titles, None) for each in metered]
        rows += [each.row(harness, log.titles, usual) for each in cut_off]
    rows.sort(key=lambda row: (row.ended, -(row.window_minutes or 0), row.harness, row.meter))
    return Limits(rows, _points_by_prompt(windows))


def note_limits(report: Report) -> None:
    """Fill in a report's windows and its prompts' points, from its own requests."""
    has_readings = any(row.readings for row in report.requests)
    limits = limits_of(UseLog.of(report), report.sessions) if has_readings else Limits([], {})
    report.limits = limits.windows
    for prompt in report.prompts:
        prompt.limit_points = limits.points.get((prompt.session, prompt.number))


def _points_by_prompt(windows: list[Window]) -> dict[tuple[int, int], dict[str, float]]:
    """Points of different meters do not add up, so those of any but the general one go under its name."""
    points: dict[tuple[int, int], dict[str, float]] = {}
    for window in windows:
        key = f"{window.stated.window_minutes} {window.stated.meter}".rstrip()
        for use, taken in zip(window.uses, window.points, strict=True):
            own = points.setdefault((use.session, use.prompt), {})
            if taken:
                own[key] = own.get(key, 0) + taken
    return {prompt: {key: round(taken, 6) for key, taken in own.items()} for prompt, own in points.items()}
