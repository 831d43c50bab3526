"""The page's limit windows: each one's curve, what took it, and the link that selects it."""

from heapq import nlargest

from msgspec import Struct

from tokenreport.render import limits as words
from tokenreport.render.names import ACTIVITY_NAMES
from tokenreport.render.session_titles import session_title
from tokenreport.render.summary import harness_name
from tokenreport.schema.limits import LimitShare, LimitWindow
from tokenreport.schema.report import Report
from tokenreport.support.figures import dollars, plural, short_count, shortened
from tokenreport.support.local_days import local_day, local_minute

_WINDOWS_SHOWN = 100
_NOTE_LENGTH = 36
_SIDE = 1000  # of the square in which a curve is drawn

Attributes = dict[str, object]


class Taker(Struct, kw_only=True):
    name: str
    note: str
    link: Attributes
    taken: str
    spent: str


class Curve(Struct, kw_only=True):
    line: str  # an SVG path
    top: str
    start: str
    end: str
    cut_off: float | None  # as a percentage of the width


class WindowView:
    def __init__(self, report: Report, window: LimitWindow) -> None:
        self._report, self._window = report, window
        self._is_history = len(report.sessions) > 1
        self.name, self.rise = words.limit_name(report, window), words.rise(window)
        ends = words.moment(window.started), words.moment(window.ended, window.started)
        self.when = ends[0] if ends[0].endswith(ends[1]) else " to ".join(ends)
        self.spent = words.spent(window) if window.requests else ""
        self.reached = words.moment(window.reached_at, window.started) if window.reached_at else ""

    @property
    def sentences(self) -> str:
        window = self._window
        if window.reached_at:
            opening = words.cut_off_sentence(self._report, window)
        else:
            opening = f"This window ends on {words.moment(window.resets_at or 0).replace(' ', ' at ')}."
        requests = plural(window.requests, "request")
        if not window.window_minutes:
            rest = "The log does not say what period the limit covers."
        elif not window.requests:
            rest = "None of this report's requests lies in it."
        elif window.last_percent is None:
            rest = f"The log gives no percentage, so these are shares of the {requests} before the cut-off."
        elif window.first_percent == window.last_percent:
            rest = f"The meter did not rise over {requests}."
        else:
            rest = f"It holds {requests}. A point is 1% of the limit, and is shared by cost among those that led to it."
        return f"{opening} {rest} {words.five_hours_sentence(window)}".rstrip()

    @property
    def curve(self) -> Curve | None:
        window, steps = self._window, self._window.curve
        if not steps or window.started == window.ended:
            return None
        is_metered, length = window.last_percent is not None, window.ended - window.started
        top = max(100, steps[-1].level) if is_metered else steps[-1].level or 1
        corners = [
            (round(_SIDE * (step.time - window.started) / length), round(_SIDE * (1 - step.level / top)))
            for step in steps
        ]
        total = dollars(top, window.unpriced_tokens) if window.cost_usd else f"{short_count(top)} tokens"
        return Curve(
            line=f"M{corners[0][0]} {_SIDE}" + "".join(f"H{x}V{y}" for x, y in corners) + f"H{_SIDE}V{_SIDE}",
            top=f"{top:g}%" if is_metered else total,
            start=words.moment(window.started),
            end=words.moment(window.ended, window.started),
            cut_off=round(100 * (window.reached_at - window.started) / length, 1) if window.reached_at else None,
        )

    @property
    def tables(self) -> dict[str, list[Taker]]:
        window = self._window
        shares = {
            "Session": window.sessions if self._is_history else [],
            "Prompt": window.prompts,
            "Activity": [each for each in window.activities if each.activity],
        }
        return {title: list(map(self._taker, own)) for title, own in shares.items() if own}

    @property
    def selection(self) -> Attributes:
        """Give a link what selects this window: a session's range of requests, or a history's days and agent."""
        window, report = self._window, self._report
        if not window.requests:
            return {}
        if self._is_history:
            days = f"{local_day(window.started)}..{local_day(window.ended)}"
            return {"data-days": days, "data-agent": harness_name(window.harness)}
        own = [index for index, row in enumerate(report.requests) if window.started <= (row.time or 0) <= window.ended]
        return {"data-range": f"{own[0]}-{own[-1]}"} if own and report.has_placements else {}

    @property
    def options(self) -> str:
        return f"--since {local_minute(self._window.started)} --until {local_minute(self._window.ended + 60)}"

    def _taker(self, share: LimitShare) -> Taker:
        name, note = ACTIVITY_NAMES[share.activity].name if share.activity else "", ""
        link: Attributes = {}
        if share.session is not None:
            row = self._report.sessions[share.session]
            name = session_title(row)
            link = {"href": "#sessions", "data-session": share.session} if self._is_history else {}
        if share.prompt:
            note = shortened(name, _NOTE_LENGTH) if len(self._window.sessions) > 1 and name != share.title else ""
            name = share.title or f"Prompt {share.prompt}"
            zoom: Attributes = {"href": "#prompts", "data-group": "prompt", "data-zoom": share.prompt}
            link = link | {"data-prompt": share.prompt} if self._is_history else zoom
        return Taker(name=name, note=note, link=link, taken=words.taken(share, self._window), spent=words.spent(share))


class LimitsView:
    def __init__(self, report: Report) -> None:
        shown = nlargest(_WINDOWS_SHOWN, report.limits, key=lambda each: (bool(each.reached_at), each.ended))
        shown.sort(key=lambda each: (each.ended, -(each.window_minutes or 0)), reverse=True)
        self.windows = [WindowView(report, each) for each in shown]
        self.left_out = len(report.limits) - len(shown)
        last = words.last_cut_off(report)
        self.opened = next((place for place, each in enumerate(shown) if each is last), 0)
        self.cut_off = words.cut_off_sentence(report, last) if last else ""
        self.earlier_cut_offs = sum(1 for each in report.limits if each.reached_at and each is not last)
