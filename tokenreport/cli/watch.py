"""Rewrite the outputs as the transcript grows."""

import gc
import os
import time
from argparse import Namespace
from collections.abc import Callable, Container, Iterable
from contextlib import suppress
from pathlib import Path

from tokenreport.cli.budget import check_budget
from tokenreport.cli.messages import say
from tokenreport.history.history import History
from tokenreport.load.files import files_in
from tokenreport.load.loader import Inputs
from tokenreport.read.disk import Disk
from tokenreport.schema.report import Report
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.figures import percent, short_count

_INTERVAL = 0.5

_Update = Callable[[], tuple[History, Inputs]]
_State = dict[Path, tuple[int, int]]  # each file's size and time


def watch(paths: list[Path], outputs: Container[Path], arguments: Namespace, update: _Update) -> int:
    """Run until interrupted, and return the budget's latest status."""
    watcher = _Watcher(paths, outputs, arguments, update)
    with suppress(KeyboardInterrupt):
        say("watching; press Ctrl-C to stop.")
        while True:
            started = time.monotonic()
            watcher.update_if_changed()
            # A large transcript is read at most half of the time.
            time.sleep(max(_INTERVAL, time.monotonic() - started))
    return watcher.status


class _Watcher:
    def __init__(self, paths: list[Path], outputs: Container[Path], arguments: Namespace, update: _Update) -> None:
        self.status = 0
        self._paths, self._outputs, self._arguments, self._update = paths, outputs, arguments, update
        self._last_read = Inputs()
        self._seen: _State | None = None
        self._alerts: dict[str, str] = {}

    def update_if_changed(self) -> None:
        state = self._state([*self._paths, *_files_of(self._last_read)])
        if state == self._seen:
            return
        self._seen = state
        is_being_written = any(map(_ends_inside_a_line, self._paths))
        try:
            history, inputs = self._update()
        except InputError as error:
            # A file that fails after it has been read is being rewritten. Before that, it may only have begun.
            if not (self._last_read.files or is_being_written or isinstance(error, NotATranscriptError)):
                raise
            self._alert({"waiting": f"waiting: {error}"})
        else:
            self._last_read = Inputs(files=inputs.files, listings=inputs.listings)
            self._seen = self._state(_files_of(inputs)) | state
            self.status, over_budget = check_budget(history.overview, self._arguments.fail_over)
            context = _context_alert(history.overview, self._arguments)
            self._alert({f"budget {self.status}": over_budget, "context": context})
        gc.collect()  # the command runs with the collector off

    def _alert(self, alerts: dict[str, str]) -> None:
        """Each kind of alert is given when it starts to hold, and not again until it has stopped."""
        for kind, alert in alerts.items():
            if alert and not self._alerts.get(kind):
                say(alert)
        self._alerts = alerts

    def _state(self, paths: Iterable[Path]) -> _State:
        state = {}
        for path in paths:
            for file in files_in(path) if path.is_dir() else [path]:
                with suppress(OSError):  # it has gone since it was listed
                    if file.is_file() and file.resolve() not in self._outputs:
                        status = file.stat()
                        state[file] = (status.st_size, status.st_mtime_ns)
        return state


def _files_of(inputs: Inputs) -> list[Path]:
    """List the files that were read, and any new ones: subagents write beside a session whose own file is still."""
    disk = Disk()
    listed = [file for listing in inputs.listings for file in disk.matches(listing).paths]
    return [*map(Path, inputs.files), *listed]


def _ends_inside_a_line(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                file.seek(-1, os.SEEK_END)
                return file.read(1) != b"\n"
    return False


def _context_alert(report: Report, arguments: Namespace) -> str:
    session = report.sessions[-1]
    limit = arguments.max_tokens or session.context_window
    if not limit:
        return "the model's context window is not known; give --max-tokens to be warned as it fills."
    if 100 * session.context_tokens <= arguments.alert_pct * limit:
        return ""
    used = f"{short_count(session.context_tokens)} tokens, {percent(session.context_tokens, limit)}"
    return f"warning: the context holds {used} of the limit of {short_count(limit)}."
