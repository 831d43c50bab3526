"""Each session's share of a history's set-up and what-ifs, for its scripts to sum over a selection."""

from msgspec import Struct

from tokenreport.findings.merge import setup_identity
from tokenreport.findings.replay import shares_of
from tokenreport.history.profiles import Contribution
from tokenreport.render.names import SETUP_NAMES
from tokenreport.report.schema.report import Report
from tokenreport.session.model import SetupKind


class SessionShare(Struct, array_like=True, gc=False):
    sessions: int  # it is of so many rows of `sessions`, after those of the shares before it
    what_ifs: list[float]  # its part of each one's change
    setup: list[int]  # indexes into the report's, with for each:
    values: list[float | None]  # dollars, or tokens where the history has no price
    uses: list[int]


class SessionShares(Struct, kw_only=True):
    shares: list[SessionShare]
    kinds: dict[SetupKind, str]


def session_shares(overview: Report, contributions: list[Contribution]) -> SessionShares:
    places = {setup_identity(row): place for place, row in enumerate(overview.setup)}
    is_priced = bool(overview.totals.cost_usd)
    what_ifs = shares_of(overview.what_ifs, (each.what_ifs for each in contributions))
    shares = [
        SessionShare(
            sessions=each.sessions,
            what_ifs=changes,
            setup=list(map(places.__getitem__, map(setup_identity, each.setup))),
            values=[row.cost_usd if is_priced else row.input_tokens for row in each.setup],
            uses=[row.uses for row in each.setup],
        )
        for each, changes in zip(contributions, what_ifs, strict=True)
    ]
    return SessionShares(shares=shares, kinds=SETUP_NAMES)
