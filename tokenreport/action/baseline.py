"""Download the base branch's last reports."""

from pathlib import Path

from msgspec import Struct

from tokenreport.action import runner
from tokenreport.action.base_runs import BaseRun, base_runs
from tokenreport.action.event import Event
from tokenreport.action.github import GitHub, GitHubError
from tokenreport.action.inputs import Inputs
from tokenreport.action.series import Series, slug
from tokenreport.archive.opening import open_archive
from tokenreport.read.source import Source, open_input
from tokenreport.support.errors import InputError
from tokenreport.support.figures import plural

_GONE = (404, 410)  # deleted or expired since it was listed


class Baseline(Struct, kw_only=True):
    files: list[Path] = []
    runs: list[BaseRun] = []
    branch: str = ""
    absence: str = ""  # why there are no files, as a sentence
    has_failed: bool = False  # there may be one, and it could not be fetched


def find_baseline(inputs: Inputs, event: Event, series: Series) -> Baseline:
    if inputs.baselines or not inputs.baseline_runs:
        return Baseline(files=inputs.baselines)
    try:
        return _fetch(inputs, event, series)
    except GitHubError as error:
        advice = " Give the job `actions: read` and `pull-requests: read` or `write`." if error.lacks_permission else ""
        return Baseline(absence=f"The baseline could not be fetched. {error}.{advice}", has_failed=True)


def _fetch(inputs: Inputs, event: Event, series: Series) -> Baseline:
    github = GitHub()
    baseline = Baseline(branch=inputs.baseline_branch or event.base_branch(github))
    unusable = 0
    for run in base_runs(github, series.artifact, baseline.branch, event.pull_request):
        # The comparison calls a side by its file's name.
        name = f"pull-{run.pull_request}" if run.pull_request else f"{slug(baseline.branch)}-{run.commit[:7]}"
        file = series.folder / "baselines" / str(run.run) / f"{name}.html"
        if obstacle := _download(github, run, file) or _fault_in(file, needs_whole_cost=inputs.has_relative_budget):
            runner.log(f"Run {run.run} is no baseline: {obstacle}")
            unusable += 1
            continue
        baseline.files.append(file)
        baseline.runs.append(run)
        if len(baseline.files) == inputs.baseline_runs:
            break
    if not baseline.files:
        cause = f"{plural(unusable, 'earlier report')} could not be used, as the log says. " if unusable else ""
        baseline.absence = (
            f"No baseline yet. {cause}The next run on `{baseline.branch}`, or pull request merged into it, sets one."
        )
    return baseline


def _download(github: GitHub, run: BaseRun, file: Path) -> str:
    """Return what prevented it, if anything. An artifact that was uploaded unzipped comes from this path as it is."""
    try:
        page = github.download(f"actions/artifacts/{run.artifact}/zip")
    except GitHubError as error:
        if error.status in _GONE:
            return "its artifact has expired or been deleted."
        raise
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(page)
    return ""


def _fault_in(file: Path, *, needs_whole_cost: bool) -> str:
    """Failing on a bad baseline would block the very merge that replaces it."""
    try:
        with open_input(file) as source:
            archive = open_archive(source) if isinstance(source, Source) else None
    except InputError as error:
        return str(error).removeprefix(f"{file}: ")
    if archive is None:
        return "its artifact is not a report."
    totals = archive.report.totals
    if needs_whole_cost and (totals.unpriced_requests or not totals.complete):
        return "its cost is only partly known."
    return ""
