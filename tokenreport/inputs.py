"""Files, folders and standard input -> one Report, with shared history counted once."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from tokenreport import archive
from tokenreport.errors import InputError, NotATranscriptError
from tokenreport.pipeline import Options, analyse, conclude
from tokenreport.privacy import restrict
from tokenreport.privacy.masking import Masker
from tokenreport.readers import read_session
from tokenreport.readers.otel import OWN_EXPORT
from tokenreport.report import Report, ReportWarning
from tokenreport.source import Source, open_source, reading
from tokenreport.wording import quoted

STANDARD_INPUT = Path("-")
_FOLDERS_PASSED_OVER = frozenset((".git", ".venv", "node_modules", "__pycache__", "tool-results"))
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".gz")


class Job(Struct):
    path: Path
    options: Options
    in_folder: bool = False
    already_billed: frozenset[str] = frozenset()


class Outcome(Struct):
    """What came of one file: a report, an error, or neither if it was passed over."""

    job: Job
    report: Report | None = None
    error: InputError | None = None
    files: list[Path] = []
    ids: list[str] = []  # of the responses that it bills
    is_archive: bool = False


class Result(Struct):
    report: Report
    files: list[Path]  # everything that was read, and so must not be overwritten


Runner = Callable[[list[Job]], Iterable[Outcome]]


def run_in_turn(jobs: list[Job]) -> Iterable[Outcome]:
    return map(run_job, jobs)


def report_on(paths: Sequence[Path], options: Options, run: Runner = run_in_turn) -> Result:
    outcomes = list(run(_jobs(paths, options)))
    files = [file for outcome in outcomes for file in outcome.files]
    errors = [outcome for outcome in outcomes if outcome.error]
    outcomes = _counted_once([outcome for outcome in outcomes if outcome.report], run)
    parts = [outcome.report for outcome in outcomes if outcome.report]
    if not parts:
        nothing = f"{paths[0]}: no transcript with a request was found there. Give a transcript, or a folder of them."
        raise next((each.error for each in errors if each.error), NotATranscriptError(nothing))
    if len(parts) == 1 and outcomes[0].is_archive:
        report = restrict(parts[0], options.detail)
    else:
        report = conclude(parts, options.detail)
    report.warnings += [_unread(outcome, options) for outcome in errors]
    if any(each.is_archive for each in outcomes) and (options.cost_model.model or options.cost_model.overrides):
        message = "An earlier report keeps the prices that it was made with. To price it anew, give its transcript."
        report.warnings.append(ReportWarning("not_repriced", message))
    return Result(report, files)


def run_job(job: Job) -> Outcome:
    try:
        return _read(job)
    except InputError as error:
        is_other_file = isinstance(error, NotATranscriptError) or job.path.suffix not in _JSON_SUFFIXES
        return Outcome(job) if job.in_folder and is_other_file else Outcome(job, error=error, files=[job.path])


def _read(job: Job) -> Outcome:
    with _opened(job.path) as source:
        if data := archive.find_report(source):
            if job.in_folder:
                return Outcome(job)
            return Outcome(job, archive.open_report(source.name, data), files=[job.path], is_archive=True)
        session = read_session(source)
    if job.in_folder and session.format == OWN_EXPORT:
        return Outcome(job)
    for request in session.requests if job.already_billed else ():
        request.billed &= request.id not in job.already_billed
    billed = [request.id for request in session.requests if request.billed]
    with reading(str(job.path)):
        report = analyse(session, job.options) if billed else None
    return Outcome(job, report, files=session.files, ids=list(filter(None, billed)))


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    if path == STANDARD_INPUT:
        with reading("standard input"):
            yield Source("standard input", sys.stdin.buffer)
    else:
        with open_source(path) as source:
            yield source


def _jobs(paths: Sequence[Path], options: Options) -> list[Job]:
    jobs: dict[str, Job] = {}
    for path in paths:
        in_folder = os.path.isdir(path)  # noqa: PTH112 (unlike Path.is_dir, it raises for no name)
        for file in files_in(path) if in_folder else [path]:
            jobs.setdefault(os.path.realpath(file), Job(file, options, in_folder))
    return list(jobs.values())


def files_in(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        # A session reads the folder of its own name itself.
        passed_over = _FOLDERS_PASSED_OVER | {name[:-6] for name in names if _has_subagents(Path(parent, name))}
        folders[:] = sorted(set(folders) - passed_over)
        yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())


def _has_subagents(path: Path) -> bool:
    return path.suffix == ".jsonl" and (path.with_suffix("") / "subagents").is_dir()


def _counted_once(outcomes: list[Outcome], run: Runner) -> list[Outcome]:
    """Drop files that another read as its subagents. History that files share goes to the one that had it first."""
    if len(outcomes) < 2:
        return outcomes
    read: set[Path] = set()
    sessions = []
    for outcome in sorted(outcomes, key=lambda each: -len(each.files)):
        if outcome.job.path.resolve() not in read:
            read.update(file.resolve() for file in outcome.files)
            sessions.append(outcome)
    # Standard input cannot be read again, so it goes first and keeps everything that it holds.
    sessions.sort(key=lambda each: (each.job.path != STANDARD_INPUT, _started(each), len(each.ids), each.job.path))
    billed: set[str] = set()
    again = {}
    for place, outcome in enumerate(sessions):
        if shared := billed.intersection(outcome.ids):
            again[place] = Job(outcome.job.path, outcome.job.options, already_billed=frozenset(shared))
        billed.update(outcome.ids)
    for place, outcome in zip(again, run(list(again.values())), strict=True):
        sessions[place] = outcome
    return sessions


def _started(outcome: Outcome) -> int:
    return (outcome.report and outcome.report.sessions[0].started) or 0


def _unread(outcome: Outcome, options: Options) -> ReportWarning:
    path = outcome.job.path
    name = "A file" if options.detail == "numbers" else quoted(Masker()(path.name))
    cause = str(outcome.error).removeprefix(f"{path}: ").partition(". ")[0]
    return ReportWarning("unreadable_file", f"{name} is left out: {cause}.")
