"""A history is added up week by week, so that a cache can hold the sums of the weeks in which nothing has changed.

It is done so with or without a cache, because the last digit of a sum depends on how its terms are grouped.
"""

from itertools import groupby

from msgspec import Struct, msgpack

from tokenreport.findings.merge import merge_findings, setup_identity
from tokenreport.findings.what_ifs import changes_by_choice
from tokenreport.history.profile import Profile
from tokenreport.history.rollup.cells import Rollup, join_rollups
from tokenreport.history.rollup.labels import PackedLabels, pack_labels, summed
from tokenreport.schema.report import Report
from tokenreport.schema.setup import SetupRow

_WEEK = 7 * 86_400


class Contribution(Struct, array_like=True, gc=False):
    """One profile's own part of the tables that a rollup merges by name."""

    sessions: int
    what_ifs: dict[str, float]
    setup: list[str]  # the key of each row, with its:
    input_tokens: list[int]
    costs: list[float | None]
    uses: list[int]
    unpriced: list[int]
    holders: list[int]  # how many sessions had it, which is more than one in a pool

    @classmethod
    def of(cls, report: Report) -> "Contribution":
        return cls(
            sessions=len(report.sessions),
            what_ifs=changes_by_choice(report.what_ifs),
            setup=list(map(setup_key, report.setup)),
            input_tokens=[row.input_tokens for row in report.setup],
            costs=[row.cost_usd for row in report.setup],
            uses=[row.uses for row in report.setup],
            unpriced=[row.unpriced_tokens for row in report.setup],
            holders=[row.sessions for row in report.setup],
        )


class Week(Struct, kw_only=True):
    """The sum of the profiles that started in it."""

    rollup: Rollup
    label_sums: PackedLabels  # of all its cells
    packed_contributions: bytes  # only a page needs them

    @classmethod
    def of(cls, profiles: list[Profile]) -> "Week":
        parts = [profile.rollup() for profile in profiles]
        contributions = msgpack.encode([Contribution.of(part.report) for part in parts])
        joined = join_rollups(parts)
        report = joined.report
        report.findings = merge_findings(report.findings, [request.session for request in report.requests])
        label_sums = pack_labels(summed(joined.labels))
        return cls(rollup=joined.trimmed(), label_sums=label_sums, packed_contributions=contributions)

    @property
    def contributions(self) -> list[Contribution]:
        return msgpack.decode(self.packed_contributions, type=list[Contribution])


def by_week(profiles: list[Profile]) -> list[list[Profile]]:
    """Group the profiles by the week in which they started, and keep their order."""
    return [list(own) for _, own in groupby(profiles, week_of)]


def week_of(profile: Profile) -> int:
    return profile.started // _WEEK


def setup_key(row: SetupRow) -> str:
    return "\0".join(setup_identity(row))
