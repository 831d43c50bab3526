"""After the upload, write the job summary and the comment, which say the same."""

import os

from tokenreport.action import runner
from tokenreport.action.base_runs import BaseRun
from tokenreport.action.comment import keep_comment
from tokenreport.action.github import GitHub, GitHubError
from tokenreport.action.result import Result
from tokenreport.render.markdown import prose

_HEADING = "### "


def publish() -> None:
    result = Result.load()
    markdown = _with_links(result) if result.has_report else _failure(result)
    runner.add_summary(markdown)
    if result.has_report:
        result.markdown_file.write_text(markdown, encoding="utf-8", newline="\n")
    if result.comment_on:
        _comment(result, result.comment_on, markdown)


def _comment(result: Result, pull_request: int, markdown: str) -> None:
    """A failure starts no comment, but it does replace an earlier commit's verdict."""
    try:
        url = keep_comment(GitHub(), pull_request, result.series, markdown, may_create=result.has_report)
    except GitHubError as error:
        if error.lacks_permission and result.is_from_fork:
            runner.annotate("notice", "A fork's token cannot comment. The report is in the job summary.")
        else:
            advice = " Give the job `pull-requests: write`, or set `comment: false`." if error.lacks_permission else ""
            runner.annotate("warning", f"The comment was not written. {error}.{advice}")
    else:
        runner.set_outputs({"comment-url": url})


def _with_links(result: Result) -> str:
    """Return the command's Markdown, with what only the Action knows put under its verdict."""
    _, _, text = result.markdown_file.read_text(encoding="utf-8").partition(_HEADING)
    verdict, _, rest = text.partition("\n")
    if result.unchecked_budget:
        verdict = f"⚠️ {verdict} · no baseline, so the +{result.unchecked_budget} budget was not checked"
    paragraphs = [_HEADING + verdict, _links(result), prose(result.note), rest.strip()]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _failure(result: Result) -> str:
    """The cause stays in the log, since it may hold paths that the chosen detail withholds."""
    return f"{_HEADING}⚠️ No report could be made\n\n{_links(result)}\n"


def _links(result: Result) -> str:
    page, this_run = os.environ.get("PAGE_URL"), _run_url(runner.variable("GITHUB_RUN_ID"))
    parts = [f"[Open the full report]({page})" if page else f"[Open the run]({this_run})"]
    parts.append(prose(result.series.title) + (f" at {result.commit[:7]}" if result.commit else ""))
    if result.baseline_runs:
        parts.append("baseline: " + ", ".join(_baseline_link(result, run) for run in result.baseline_runs))
    if result.has_report and not page:
        parts.append("the page could not be uploaded")
    return " · ".join(parts)


def _baseline_link(result: Result, run: BaseRun) -> str:
    """Link to the baseline without writing #N, which would leave a cross-reference on that pull request."""
    name = f"pull request {run.pull_request}" if run.pull_request else f"{result.baseline_branch} at {run.commit[:7]}"
    return f"[{prose(name)}]({_run_url(run.run)})"


def _run_url(run: int | str) -> str:
    return f"{runner.variable('GITHUB_SERVER_URL')}/{runner.variable('GITHUB_REPOSITORY')}/actions/runs/{run}"
