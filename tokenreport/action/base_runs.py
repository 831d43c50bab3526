"""Choose the runs that speak for the base branch. Anyone who opens a pull request can upload any artifact."""

from collections.abc import Iterator
from typing import NamedTuple

from tokenreport.action import runner
from tokenreport.action.github import GitHub
from tokenreport.support.grouping import grouped
from tokenreport.support.json_values import Json, as_object

# These run the branch's own code. A run that a comment or another workflow started is also listed under the default
# branch, and may have worked on anyone's pull request.
_BRANCH_EVENTS = ("push", "schedule", "workflow_dispatch", "repository_dispatch")
_PULL_REQUEST_EVENTS = ("pull_request", "pull_request_target")
_ARTIFACT_PAGES, _PULL_REQUEST_PAGES = 10, 3
_MOST_RUNS_CHECKED = 60  # each takes a request, and a workflow's token may have only 1,000 an hour


class BaseRun(NamedTuple):
    artifact: int
    run: int
    commit: str
    pull_request: int | None  # the merged one that it ran for
    time: str  # when its code became the branch's, in ISO 8601 and UTC


def base_runs(github: GitHub, artifact_name: str, branch: str, own_pull_request: int | None) -> Iterator[BaseRun]:
    """List the runs on the branch, and the last of each pull request that was merged into it, newest first."""
    artifacts = _artifacts(github, artifact_name)
    by_branch = grouped(artifacts, lambda artifact: artifact["workflow_run"]["head_branch"])
    candidates = [_base_run(artifact, time=artifact["created_at"]) for artifact in by_branch.pop(branch, [])]
    for pull in _merged_into(github, branch) if by_branch else ():
        last = next((each for each in by_branch.get(pull["head"]["ref"], []) if _ran_for(each, pull)), None)
        if last and pull["number"] != own_pull_request:
            candidates.append(_base_run(last, time=pull["merged_at"], pull_request=pull["number"]))
    candidates.sort(key=lambda candidate: candidate.time, reverse=True)
    return (candidate for candidate in candidates[:_MOST_RUNS_CHECKED] if _is_trusted(github, candidate))


def _artifacts(github: GitHub, name: str) -> list[Json]:
    """List the last attempt's artifact from each other run of this repository's own branches, newest first."""
    listed = github.items("actions/artifacts", within="artifacts", most_pages=_ARTIFACT_PAGES, name=name)
    this_run = int(runner.variable("GITHUB_RUN_ID"))
    by_run: dict[int, Json] = {}
    for artifact in sorted(listed, key=lambda each: each["created_at"] or "", reverse=True):
        run = artifact.get("workflow_run")
        if not run or run["id"] == this_run or artifact["expired"] or not artifact["created_at"]:
            continue
        if run.get("head_repository_id") == run["repository_id"]:
            by_run.setdefault(run["id"], artifact)
    return list(by_run.values())


def _merged_into(github: GitHub, branch: str) -> Iterator[Json]:
    """Find the merged pull requests, but for forks', whose branches' names say nothing about this repository's."""
    query = {"state": "closed", "base": branch, "sort": "updated", "direction": "desc"}
    for pull in github.items("pulls", most_pages=_PULL_REQUEST_PAGES, within="", **query):
        if pull["merged_at"] and as_object(pull["head"]["repo"]).get("id") == pull["base"]["repo"]["id"]:
            yield pull


def _ran_for(artifact: Json, pull: Json) -> bool:
    """A branch's name may be used again, and a run may end after the merge."""
    is_last_commit = artifact["workflow_run"]["head_sha"] == pull["head"]["sha"]
    return bool(is_last_commit or pull["created_at"] <= artifact["created_at"] <= pull["merged_at"])


def _base_run(artifact: Json, *, time: str, pull_request: int | None = None) -> BaseRun:
    run = artifact["workflow_run"]
    return BaseRun(artifact=artifact["id"], run=run["id"], commit=run["head_sha"], pull_request=pull_request, time=time)


def _is_trusted(github: GitHub, candidate: BaseRun) -> bool:
    run = github.get(f"actions/runs/{candidate.run}")
    events = _BRANCH_EVENTS + _PULL_REQUEST_EVENTS if candidate.pull_request else _BRANCH_EVENTS
    return run["event"] in events and run["conclusion"] != "cancelled"
