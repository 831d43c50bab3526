"""The first step finds a baseline, runs the command, and sets the outputs."""

import os
import subprocess
import sys
from pathlib import Path

import msgspec

from tokenreport.action import runner
from tokenreport.action.baseline import Baseline, find_baseline
from tokenreport.action.event import Event
from tokenreport.action.inputs import Inputs, read_inputs
from tokenreport.action.result import FAILED, Result
from tokenreport.action.series import claim_series
from tokenreport.render.changes import budget_sentence
from tokenreport.schema.report import Report


def report() -> None:
    inputs = read_inputs()
    event, series = Event(inputs.pull_request), claim_series(inputs.name)
    baseline = find_baseline(inputs, event, series)
    result = Result(
        series=series,
        comment_on=event.pull_request if inputs.comments else None,
        commit=event.commit,
        is_from_fork=event.is_from_fork,
        baseline_branch=baseline.branch,
        baseline_runs=baseline.runs,
        unchecked_budget=inputs.fail_over if inputs.has_relative_budget and not baseline.files else "",
        note=baseline.absence,
    )
    job_has_failed = os.environ.get("JOB_STATUS", "success") != "success"
    page = series.folder / (series.artifact_of_failed_job if job_has_failed else series.artifact)
    data = series.folder / "report.json"
    budget = "" if result.unchecked_budget else inputs.fail_over
    done = _run_command(inputs, baseline, budget, outputs=[page, result.markdown_file, data])
    runner.log(done.stderr)

    if data.exists():  # it is written last
        made = msgspec.json.decode(data.read_bytes(), type=Report)
        _judge(result, made, baseline, done.returncode)
        files = {"html-file": page, "markdown-file": result.markdown_file, "json-file": data}
        runner.set_outputs(files | _figures(made) | {"budget": _budget_status(result, made)})
    else:
        result.status, result.reason = FAILED, f"No report could be made: {_last_message(done)}"
    runner.set_outputs({"result": result.save()})


def _run_command(
    inputs: Inputs, baseline: Baseline, budget: str, *, outputs: list[Path]
) -> subprocess.CompletedProcess[str]:
    arguments = [
        *map(str, inputs.transcripts),
        *inputs.options,
        *(f"--baseline={file}" for file in baseline.files),
        *(f"--output={file}" for file in outputs),
        *([f"--fail-over={budget}"] if budget else []),
    ]
    # -I keeps the workspace's own modules, and the job's PYTHONPATH, from being imported.
    return subprocess.run(
        [sys.executable, "-I", "-X", "utf8", "-m", "tokenreport", "--no-cache", *arguments],
        env={name: value for name, value in os.environ.items() if name != "INPUT_TOKEN"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )


def _last_message(done: subprocess.CompletedProcess[str]) -> str:
    messages = done.stderr.splitlines() or [f"the command ended with status {done.returncode}."]
    return messages[-1].removeprefix("tokenreport: ")


def _judge(result: Result, made: Report, baseline: Baseline, status: int) -> None:
    result.has_report = True
    if status:
        result.status = 1 if status == 1 else FAILED
        result.reason = budget_sentence(made, made.budget) if made.budget else "The command failed, as the log says."
    unchecked = f"The +{result.unchecked_budget} budget was not checked. " if result.unchecked_budget else ""
    if unchecked and baseline.has_failed:  # otherwise one missing permission would leave the gate open for good
        result.status, result.reason = FAILED, unchecked + baseline.absence
    elif baseline.absence:
        runner.annotate("warning" if unchecked or baseline.has_failed else "notice", unchecked + baseline.absence)


def _budget_status(result: Result, made: Report) -> str:
    if result.unchecked_budget:
        return "unknown" if result.status else "no_baseline"
    return made.budget.status if made.budget else ""


def _figures(made: Report) -> dict[str, object]:
    totals, comparison = made.totals, made.baseline
    figures: dict[str, object] = {
        "cost-usd": _decimal(totals.cost_usd, places=6),
        "tokens": totals.input_tokens + totals.output_tokens,
        "requests": totals.requests,
        "complete": "true" if totals.complete and not totals.unpriced_requests else "false",
    }
    if comparison:
        change, before = comparison.per_session_change_usd, comparison.before
        figures |= {"verdict": comparison.verdict, "change-usd": _decimal(change, places=6)}
        if change is not None and before and before.cost_usd:
            figures["change-percent"] = _decimal(100 * change * before.sessions / before.cost_usd, places=1)
    return figures


def _decimal(number: float | None, *, places: int) -> str:
    return "" if number is None else f"{number:z.{places}f}"
