"""Read the command's inputs, and say why if they hold nothing."""

from argparse import Namespace
from collections.abc import Iterable
from math import inf
from pathlib import Path

from msgspec.structs import replace

from tokenreport.cli.filters import described
from tokenreport.history.selection import Selection
from tokenreport.load import discovery
from tokenreport.load.discovery import jobs_for
from tokenreport.load.job import Job
from tokenreport.load.latest import read_latest
from tokenreport.load.loader import Inputs, Loader, nothing_in, unanswered_filters
from tokenreport.schema.projects import project_key, project_names
from tokenreport.schema.warnings import ReportWarning
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.figures import first_few, plural
from tokenreport.support.local_days import local_day
from tokenreport.support.resources import package_file
from tokenreport.wording.warnings import warning_sentence


class Sources:
    def __init__(self, arguments: Namespace, loader: Loader, outputs: Iterable[Path]) -> None:
        self._arguments, self._loader, self._outputs = arguments, loader, list(outputs)
        self._discovers = arguments.all and not arguments.demo
        self._latest: Job | None = None
        self._found_any = False
        self.named: list[Path] = list(arguments.inputs)
        if arguments.hook:
            from tokenreport.cli.hooks import hooked_transcripts

            self.named = hooked_transcripts()

    @property
    def watched(self) -> list[Path]:
        if self._arguments.latest:
            return [self._find_latest()[0].path] if self._latest is None else [self._latest.path]
        return [folder for folder in discovery.agent_folders() if folder.is_dir()] if self._discovers else self.named

    def read(self, loader: Loader, written_since: float) -> Inputs:
        """Read the inputs, and mark those without an owner. The cache and the pages that are there stay unmarked."""
        inputs, owner = self._read(loader, written_since), self._arguments.owner
        if not owner:
            return inputs
        warnings = inputs.notes.warnings
        if nameless := sum(row.count for each in inputs.profiles if each.detail == "numbers" for row in each.sessions):
            warnings = [*warnings, ReportWarning(code="owner_withheld", message="", count=nameless)]
        profiles = [profile.owned_by(owner) for profile in inputs.profiles]
        return replace(inputs, profiles=profiles, notes=replace(inputs.notes, warnings=warnings))

    def _read(self, loader: Loader, written_since: float) -> Inputs:
        if self._arguments.demo and self._arguments.all:
            from tokenreport.cli.demo_month import demo_month

            return loader.analyse(demo_month())
        if self._arguments.latest:
            return loader.read([self._latest]) if self._latest else self._find_latest()[1]
        if self._arguments.hook and not any(map(Path.exists, self.named)):
            raise NotATranscriptError("the session has no transcript.")  # none is written before the first prompt
        named = [package_file("assets", "demo.jsonl")] if self._arguments.demo else self.named
        found = discovery.all_transcripts() if self._discovers else []
        self._found_any = bool(found)
        if self._arguments.pull_request or self._arguments.rows == "pull_requests":
            written_since = -inf  # An older session may have opened one.
        jobs = jobs_for(named, found, outputs=self._outputs, written_since=written_since)
        inputs = loader.read(jobs)
        inputs.notes.skips_older_files |= any(job.is_old for job in jobs)
        return inputs

    def nothing_selected(self, inputs: Inputs, selection: Selection) -> InputError:
        if inputs.profiles or (selection.has_dates and (self._found_any or self.named)):
            hint = _hint(inputs, selection, may_name=self._arguments.detail != "numbers")
            return NotATranscriptError(f"no request matches {described(self._arguments, selection)}. {hint}")
        if not self._discovers:
            return nothing_in(self.named)
        return NotATranscriptError(
            f"no agent's sessions were found in {_places()}. Give the path of a transcript, or try "
            "tokenreport --demo --all --open."
        )

    def _find_latest(self) -> tuple[Job, Inputs]:
        found = read_latest(self._loader, Path.cwd())
        if found is None:
            raise InputError(
                f"{Path.cwd()}: no session of this folder is in {_places()}. "
                "Run this in the folder where the agent ran, or give the transcript's path."
            )
        self._latest, _ = found
        return found


def _hint(inputs: Inputs, selection: Selection, *, may_name: bool) -> str:
    if may_name and (elsewhere := _projects_with(selection, inputs)):
        return f"That number is in {first_few(elsewhere, 12)}. Choose with --project."
    if unanswered := unanswered_filters(inputs.profiles, selection):
        return warning_sentence(unanswered[0])
    rows = [row for profile in inputs.profiles for row in profile.sessions]
    projects = sorted(set(project_names(rows))) if any(row.project for row in rows) else []
    if may_name and selection.projects and projects and selection.projects.isdisjoint(map(project_key, projects)):
        return f"The projects are {first_few(projects, 12)}."
    if selection.pull_request and not any(selection.pull_request in each.pull_requests for each in inputs.profiles):
        return f"It read {plural(len(rows), 'session')}, and no agent opened that one. Try --branch with its branch."
    if not selection.has_dates:
        return f"It read {plural(len(rows), 'session')}."
    latest = max((row.ended or 0 for row in rows), default=0)
    return f"The last request that was read is of {local_day(latest)}." if latest else "Try a longer period."


def _projects_with(selection: Selection, inputs: Inputs) -> list[str]:
    """Name the projects that have the chosen pull request, if the chosen project is not among them."""
    rows = [each.sessions[0] for each in inputs.profiles if selection.pull_request in each.pull_requests]
    names = sorted(set(project_names(rows)))
    return names if selection.projects and selection.projects.isdisjoint(map(project_key, names)) else []


def _places() -> str:
    home = Path.home()
    folders = discovery.agent_folders()
    return ", ".join(str("~" / each.relative_to(home) if each.is_relative_to(home) else each) for each in folders)
