"""Read what --baseline names, and compare the history with it."""

import time
from argparse import Namespace
from pathlib import Path

from msgspec.structs import replace

from tokenreport.cli.arguments import PREVIOUS
from tokenreport.cli.filters import period_before
from tokenreport.history.comparison import compare
from tokenreport.history.comparison.part import Part
from tokenreport.history.history import History
from tokenreport.history.selection import Selection
from tokenreport.load.discovery import jobs_for
from tokenreport.load.loader import Inputs, Loader, nothing_in
from tokenreport.privacy.places import shown_parts
from tokenreport.support.errors import InputError
from tokenreport.support.figures import first_few
from tokenreport.support.local_days import local_day


class Baselines:
    def __init__(self, arguments: Namespace, loader: Loader, selection: Selection, named: list[Path]) -> None:
        self._paths: list[Path] = arguments.baselines
        self._loader, self._selection, self._named = loader, selection, named
        self._history: History | None = None
        self.files: list[str] = []
        if self._paths and PREVIOUS not in self._paths:
            inputs = loader.read(jobs_for(self._paths))
            self._history, self.files = loader.choose(inputs, Selection()), inputs.files
            if self._history is None:
                raise nothing_in(self._paths)

    def added_to(self, history: History, inputs: Inputs) -> History:
        if not self._paths:
            return history
        if self._history:
            baseline = self._history
            before = Part(baseline.overview, baseline.labels, name=_name(self._paths, baseline))
            after = Part(history.overview, history.labels, name=_name(self._named, history))
        else:
            period = period_before(self._selection)
            baseline = self._previous(inputs, period)
            before = Part(baseline.overview, baseline.labels, days=_days(period))
            after = Part(history.overview, history.labels, days=_days(self._selection))
        notes = history.notes.without_comparison()
        own = baseline.with_notes(baseline.notes.without_comparison()).overview.warnings
        warnings = [replace(warning, in_baseline=True, sessions=[]) for warning in own]
        # The baseline may hold more detail than these notes did.
        notes = replace(notes, detail="excerpts", warnings=notes.warnings + warnings, baseline=compare(before, after))
        return history.with_notes(notes.limited_to(history.detail))

    def _previous(self, inputs: Inputs, period: Selection) -> History:
        baseline = self._loader.choose(inputs, period)
        if baseline is None:
            raise InputError(f"--baseline previous: no request was made from {' to '.join(_days(period))}.")
        return baseline


def _days(period: Selection) -> list[str]:
    return [local_day(max(1, period.since)), local_day(min(period.until - 1, time.time()))]


def _name(paths: list[Path], history: History) -> str:
    projects = {row.project for profile in history.profiles for row in profile.sessions}
    project = projects.pop() if len(projects) == 1 else ""
    names = [shown_parts(path, project)[-1] for path in paths if path != Path("-")]
    own = history.profiles[0].sessions[0].name if history.session_count == 1 else "Your sessions"
    return first_few(list(dict.fromkeys(names)), 3) or own
