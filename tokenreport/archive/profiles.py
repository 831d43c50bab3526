"""Recover the profiles that a finished report was made of."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tokenreport.archive.opening import Archive, check
from tokenreport.charge.pricing import CostModel, PriceBook
from tokenreport.findings.fixes import ReportFacts
from tokenreport.findings.merge import finding_identity, setup_identity
from tokenreport.findings.what_ifs.replay import ReplayContext
from tokenreport.findings.what_ifs.tables import replay_tables
from tokenreport.pipeline import finish
from tokenreport.privacy.tool_names import withhold_tool_names
from tokenreport.report.build.breakdowns import breakdowns
from tokenreport.report.cut import cut
from tokenreport.report.join import split
from tokenreport.report.packing import unpack
from tokenreport.report.unpriced import note_unpriced
from tokenreport.schema.projects import NO_PROJECT
from tokenreport.schema.report import FIRST_RELEASE, Report
from tokenreport.schema.setup import SetupRow
from tokenreport.schema.sums import rounded
from tokenreport.support.grouping import grouped
from tokenreport.wording.plan import plan_for
from tokenreport.work.limits import note_limits

_LIST_PRICES = CostModel()


def profiles_of(report: Report, embedded: Sequence[bytes] = (), primer: bytes = b"") -> Iterator[Report]:
    """The report is used up. `embedded` are the packed profiles of a page whose report is only their summary."""
    bare = _bare(report)
    if not (embedded or report.profiles):
        yield _up_to_date(bare)
        return
    for profile in _unpacked(bare, embedded, primer) if embedded else split(report):
        check(profile)
        if not embedded and profile.limits:
            note_limits(profile)  # its prompts have the points that they took among all the sessions
        yield _up_to_date(profile)


def _up_to_date(profile: Report) -> Report:
    """Earlier releases made no plan. Their rows can be replayed for one, unless they were merged."""
    lacks_plan = profile.plan is None
    profile = _with_names_withheld(_with_unpriced_noted(profile))
    if lacks_plan:
        context = ReplayContext.of(profile, PriceBook(_LIST_PRICES))
        profile.replays = replay_tables(context) if profile.has_placements else []
        profile.plan = plan_for(ReportFacts(profile))
    return profile


def _with_unpriced_noted(profile: Report) -> Report:
    """Earlier releases did not say which of their costs were floors, but their requests still show it."""
    if profile.totals.unpriced_tokens or not profile.totals.unpriced_requests:
        return profile
    note_unpriced(profile)
    if profile.generator != FIRST_RELEASE:
        return finish(profile, profile.detail)
    # Finishing would merge its findings, which must stay as they were stored, so only the marks are added.
    for key, shares in breakdowns(profile, profile.rebilling_entries).items():
        unpriced = {share.name: share.unpriced_tokens for share in shares}
        if NO_PROJECT in unpriced:
            unpriced["unknown"] = unpriced[NO_PROJECT]  # That release called it so.
        for share in profile.breakdowns.get(key, []):
            share.unpriced_tokens = unpriced.get(share.name, 0)
    return profile


def _with_names_withheld(profile: Report) -> Report:
    """Earlier releases kept servers' names in tools' names, even at `numbers`."""
    return finish(profile, "numbers") if profile.detail == "numbers" and withhold_tool_names(profile) else profile


def session_of(page: Archive, place: int) -> Report:
    """Take one session from a history's page: its profile if the page has that, or else its rows of the summary."""
    summary = _bare(page.report)
    row = summary.sessions[place]
    if row.profile is not None:
        profile = unpack(page.packed_profiles[row.profile], page.primer)
        check(profile)
        return replace(profile, sessions=[replace(each, owner=each.owner or row.owner) for each in profile.sessions])
    own = [index for index, request in enumerate(summary.requests) if request.session == place]
    return finish(cut(summary, own), summary.detail)


def _bare(report: Report) -> Report:
    """Return the report without what belongs to none of its sessions."""
    own_warnings = [warning for warning in report.warnings if warning.sessions]
    return replace(
        report,
        breakdowns={key: shares for key, shares in report.breakdowns.items() if key != "owner"},
        warnings=own_warnings,
        baseline=None,
        budget=None,
        recent=None,
        normal=None,
        pull_requests=[],
        synthetic=False,
        skips_older_files=False,
    )


def _unpacked(summary: Report, embedded: Sequence[bytes], primer: bytes) -> Iterator[Report]:
    unheld = _Unheld(summary)
    for index, sessions in grouped(summary.sessions, lambda row: row.profile).items():
        if index is not None:
            profile = unpack(embedded[index], primer)
            unheld.subtract(profile)
            named = zip(profile.sessions, sessions, strict=True)
            rows = [replace(row, name=shown.name, owner=shown.owner) for row, shown in named]
            yield replace(profile, sessions=rows)
    # The sessions that did not fit are left only as rows of the summary.
    rest = [index for index, row in enumerate(summary.requests) if summary.sessions[row.session].profile is None]
    if rest:
        yield finish(unheld.given_to(cut(summary, rest)), summary.detail)


class _Unheld:
    """This holds a summary's set-up and counts of findings, less those of the sessions that its page holds whole.

    These figures belong to no request, so cutting the summary cannot divide them.
    """

    def __init__(self, summary: Report) -> None:
        self._findings = {finding_identity(each): replace(each) for each in summary.findings}
        self._setup: dict[object, SetupRow] = {setup_identity(row): replace(row) for row in summary.setup}

    def subtract(self, profile: Report) -> None:
        for finding in profile.findings:
            if whole := self._findings.get(finding_identity(finding)):
                whole.count -= finding.count
                whole.sessions -= finding.sessions
        for row in profile.setup:
            if left := self._setup.get(setup_identity(row)):
                left.sessions -= row.sessions
                left.uses -= row.uses
                left.by_project = []
                left.input_tokens -= row.input_tokens
                left.unpriced_tokens -= row.unpriced_tokens
                left.cost_usd = left.cost_usd and rounded(left.cost_usd - (row.cost_usd or 0))

    def given_to(self, rest: Report) -> Report:
        for finding in rest.findings:
            own = self._findings[finding_identity(finding)]
            finding.count, finding.sessions = max(1, own.count), max(1, own.sessions)
        return replace(rest, setup=[row for row in self._setup.values() if row.sessions > 0])
