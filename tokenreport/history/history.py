"""A history: whole profiles, and the Reports that are made of them."""

from collections.abc import Callable
from functools import cached_property, partial

from msgspec import Struct
from msgspec.structs import replace

from tokenreport.history.comparison import recent_change
from tokenreport.history.limits import all_windows
from tokenreport.history.names import number_unnamed
from tokenreport.history.normal import normal_of
from tokenreport.history.notes import Notes
from tokenreport.history.profile import Profile
from tokenreport.history.pull_requests import pull_request_rows
from tokenreport.history.rollup.cells import Rollup, join_rollups
from tokenreport.history.rollup.labels import PackedLabels, summed
from tokenreport.history.rollup.weeks import Contribution, Week, by_week
from tokenreport.pipeline import finish
from tokenreport.report.build.breakdowns import owner_shares
from tokenreport.report.join import join, without_rows
from tokenreport.report.warnings import merge_warnings
from tokenreport.schema.comparison import Baseline
from tokenreport.schema.detail import DETAIL_LEVELS, Detail, allows
from tokenreport.schema.limits import LimitWindow
from tokenreport.schema.report import JoinedReport, ProfileReport, Report, RollupReport
from tokenreport.support.pool import IN_PLACE, Pool
from tokenreport.wording.warnings import warning_message

_GAPS = ("unreadable_file", "lost_pages")


class _Sum(Struct, frozen=True):
    rollup: Rollup
    weeks: list[Week]


class History:
    """Each request in it is counted once. One session alone is a history too."""

    def __init__(
        self, profiles: list[Profile], notes: Notes | None = None, sum_week: Callable[[list[Profile]], Week] = Week.of
    ) -> None:
        self.profiles = profiles  # in the order in which they started
        self.notes = notes or Notes()
        self._sum_week = sum_week
        self._known_sum: _Sum | None = None

    @property
    def detail(self) -> Detail:
        return max((profile.detail for profile in self.profiles), key=DETAIL_LEVELS.index)

    @property
    def session_count(self) -> int:
        return sum(len(profile.sessions) for profile in self.profiles)

    @cached_property
    def report(self) -> JoinedReport:
        """Flat tables, with no row merged."""
        if len(self.profiles) == 1:
            return self._with_notes(self.profiles[0].view(), self.recent)
        parts = [profile.copy() for profile in self.profiles]
        rest = [without_rows(part) for part in parts]
        return self._with_notes(replace(finish(join(parts), self.detail), profiles=rest), self.recent)

    @cached_property
    def overview(self) -> RollupReport | ProfileReport:
        """What a summary needs, without unpacking a profile: the rollup, or for one session its whole report.

        Its recent change is not itemised.
        """
        if self.session_count == 1:
            return self.report
        return self._with_notes(self._sum.rollup.report, recent_change(self._sum.rollup, itemised=False))

    @property
    def labels(self) -> list[PackedLabels]:
        """These are the overview's tables of labels, where that is a rollup."""
        return [] if self.session_count == 1 else self._sum.rollup.labels

    @cached_property
    def limits(self) -> list[LimitWindow]:
        """Work out the limit windows, which a rollup lacks."""
        return self.report.limits if self.session_count == 1 else all_windows(self.profiles)

    @property
    def contributions(self) -> list[Contribution]:
        return [each for week in self._sum.weeks for each in week.contributions]

    @property
    def _sum(self) -> _Sum:
        if self._known_sum is None:
            weeks = list(map(self._sum_week, by_week(self.profiles)))
            joined = join_rollups([week.rollup for week in weeks])
            report = finish(joined.report, self.detail, summed(week.label_sums for week in weeks))
            self._known_sum = _Sum(Rollup(report, joined.labels), weeks)
        return self._known_sum

    @cached_property
    def recent(self) -> Baseline | None:
        """Compare the recent periods item by item, as the overview does not."""
        return recent_change(self._sum.rollup, itemised=True) if self.session_count > 1 else None

    def with_notes(self, notes: Notes) -> "History":
        history = History(self.profiles, notes, self._sum_week)
        history._known_sum = self._known_sum
        return history

    def limited_to(self, detail: Detail, pool: Pool = IN_PLACE) -> "History":
        """Return the history with no more than this level of detail. It never gains any."""
        notes = self.notes.limited_to(detail)
        if allows(detail, self.detail):
            return self if notes is self.notes else self.with_notes(notes)

        profiles = list(pool.map(partial(_limited, detail=detail, packs=len(self.profiles) > 1), self.profiles))
        number_unnamed(profiles)
        return History(profiles, notes, self._sum_week)

    def _with_notes(self, report: Report, recent: Baseline | None) -> Report:
        own = merge_warnings(self.notes.warnings)
        has_gap = any(warning.code in _GAPS and not warning.in_baseline for warning in own)
        owners = owner_shares(report)
        return replace(
            report,
            breakdowns=report.breakdowns | {"owner": owners} if owners else report.breakdowns,
            totals=replace(report.totals, complete=report.totals.complete and not has_gap),
            warnings=report.warnings + [replace(each, message=warning_message(each, report)) for each in own],
            baseline=self.notes.baseline,
            budget=self.notes.budget,
            recent=recent,
            pull_requests=pull_request_rows(report),
            normal=normal_of(self.profiles),
            synthetic=self.notes.synthetic,
            skips_older_files=self.notes.skips_older_files,
        )


def _limited(profile: Profile, *, detail: Detail, packs: bool) -> Profile:
    less = profile.limited_to(detail)
    return less.packed_up() if packs else less
