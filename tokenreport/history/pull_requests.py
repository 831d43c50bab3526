"""Join sessions to the pull requests that only other sessions show, and sum a report by them."""

from msgspec.structs import replace

from tokenreport.history.profile import Profile
from tokenreport.report.build.summaries import usage_of
from tokenreport.schema.projects import project_names
from tokenreport.schema.report import Report
from tokenreport.schema.rows import PullRequestRow
from tokenreport.support.grouping import grouped
from tokenreport.work.branches import branch_key
from tokenreport.work.pull_requests import Stretch, assigned, write_stretches


def reassignments(profiles: list[Profile]) -> dict[int, list[Stretch]]:
    """Return the new stretches of each profile whose own have changed, by its place."""
    digests = dict(pair for profile in profiles for pair in profile.origin.branches)
    sessions = [
        (profile.session_id or place, _in_project(profile.stretches, profile.sessions[0].project, digests))
        for place, profile in enumerate(profiles)
    ]
    return {place: own for place, own in enumerate(assigned(sessions)) if own != profiles[place].stretches}


def _in_project(stretches: list[Stretch], project: str, digests: dict[str, str]) -> list[Stretch]:
    """Make the keys again, since a session may have taken the name of its repository from another."""
    keys = {key for each in stretches for key in (each.branch, each.pushed)}
    new = {old: branch_key(project, digests[old]) if old in digests else old for old in keys}
    if all(old == key for old, key in new.items()):
        return stretches
    return [replace(each, branch=new[each.branch], pushed=new[each.pushed]) for each in stretches]


def reassigned(change: tuple[Profile, list[Stretch]]) -> Profile:
    profile, stretches = change
    report = profile.copy()
    write_stretches(report.requests, stretches)
    made = replace(Profile.of(report, profile.origin), checksums=profile.checksums)
    return made if profile.unpacked else made.packed_up()


def pull_request_rows(report: Report) -> list[PullRequestRow]:
    """Sum the requests of each pull request, the costliest first."""
    projects, sessions = project_names(report.sessions), report.sessions
    claimed = [row for row in report.requests if row.pull_request]
    rows = []
    for (_, number), own in grouped(claimed, lambda row: (projects[row.session], row.pull_request)).items():
        usage, first = usage_of(own), own[0].session
        rows.append(
            PullRequestRow(
                project=sessions[first].project and projects[first],
                number=number,
                sessions=len({sessions[row.session].id or row.session for row in own}),
                requests=usage.requests,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                cost_usd=usage.cost_usd,
                unpriced_tokens=sum([row.unpriced_tokens for row in own]),
            )
        )
    return sorted(rows, key=lambda row: (row.cost_usd or 0, row.input_tokens), reverse=True)
