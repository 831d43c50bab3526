"""Find out which pull request this run is about, and which branch that is measured against."""

import json
from pathlib import Path

from tokenreport.action import runner
from tokenreport.action.github import GitHub
from tokenreport.support.json_values import Json, as_object, as_objects, as_text


class Event:
    def __init__(self, pull_request: int | None = None) -> None:
        """`pull_request` is for events that name none."""
        self._payload: Json = json.loads(Path(runner.variable("GITHUB_EVENT_PATH")).read_bytes())
        self.pull_request = pull_request or self._named_pull_request()
        pull = as_object(self._payload.get("pull_request"))
        self._pull = pull if pull.get("number") == self.pull_request else {}

    @property
    def commit(self) -> str:
        """Return the pull request's last commit, where the event has it."""
        return as_text(as_object(self._pull.get("head")).get("sha"))

    @property
    def is_from_fork(self) -> bool:
        """A fork that has been deleted has no repository at all."""
        if not self._pull:
            return False
        return bool(as_object(self._pull["head"]["repo"]).get("id") != self._pull["base"]["repo"]["id"])

    def base_branch(self, github: GitHub) -> str:
        if self.pull_request:
            return as_text((self._pull or github.get(f"pulls/{self.pull_request}"))["base"]["ref"])
        if queue := self._payload.get("merge_group"):
            return as_text(queue["base_ref"]).removeprefix("refs/heads/")
        # A scheduled run's event may have no repository, and such a run is always on the default branch.
        default = as_text(as_object(self._payload.get("repository")).get("default_branch"))
        return default or runner.variable("GITHUB_REF_NAME")

    def _named_pull_request(self) -> int | None:
        issue = as_object(self._payload.get("issue"))
        pulls = [
            self._payload.get("pull_request"),
            issue if "pull_request" in issue else None,
            *self._pulls_of_workflow_run(),
        ]
        return next((int(pull["number"]) for pull in pulls if pull), None)

    def _pulls_of_workflow_run(self) -> list[Json]:
        """GitHub also lists pull requests from this branch into other repositories, whose numbers mean nothing here."""
        pulls = as_objects(as_object(self._payload.get("workflow_run")).get("pull_requests"))
        return [pull for pull in pulls if pull["base"]["repo"]["id"] == self._payload["repository"]["id"]]
