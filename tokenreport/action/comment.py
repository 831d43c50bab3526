"""Keep one comment for each series. A hidden first line says whose it is, and which run wrote it."""

from typing import NamedTuple

from tokenreport.action import runner
from tokenreport.action.github import GitHub, GitHubError
from tokenreport.action.series import Series
from tokenreport.support.json_values import Json, as_object
from tokenreport.support.patterns import regex

_MARK = regex(r"<!-- tokenreport (?P<key>\S+) run (?P<run>\d+) attempt (?P<attempt>\d+) -->")
_MOST_PAGES = 30


class _Attempt(NamedTuple):
    """Later attempts sort after earlier ones."""

    run: int
    number: int


class _Comment(NamedTuple):
    id: int
    url: str
    written_by: _Attempt


def keep_comment(github: GitHub, pull_request: int, series: Series, markdown: str, *, may_create: bool) -> str:
    """Write the comment, and return its address, or nothing if there is none."""
    now = _Attempt(run=int(runner.variable("GITHUB_RUN_ID")), number=int(runner.variable("GITHUB_RUN_ATTEMPT")))
    body = f"<!-- tokenreport {series.key} run {now.run} attempt {now.number} -->\n{markdown}"
    comments = _own_comments(github, pull_request, series)
    if newer := next((each for each in comments if each.written_by > now), None):
        runner.annotate("notice", "A later run has written the comment, so it is left as it is.")
        return newer.url
    if any(each.written_by == now for each in comments):
        runner.annotate("warning", f"Two jobs report as {series.title!r}. Give each its own `name`.")
    if older := next((each for each in comments if each.written_by < now), None):
        github.send("PATCH", f"issues/comments/{older.id}", body=body)
        return older.url
    return str(github.send("POST", f"issues/{pull_request}/comments", body=body)["html_url"]) if may_create else ""


def _own_comments(github: GitHub, pull_request: int, series: Series) -> list[_Comment]:
    marked = [
        (comment, mark)
        for comment in github.items(f"issues/{pull_request}/comments", most_pages=_MOST_PAGES)
        if (mark := _MARK.match(comment.get("body") or "")) and mark["key"] == series.key
    ]
    login = _own_login(github) if marked else ""
    return [
        _Comment(
            id=comment["id"],
            url=comment["html_url"],
            written_by=_Attempt(run=int(mark["run"]), number=int(mark["attempt"])),
        )
        for comment, mark in marked
        if _is_own(as_object(comment["user"]), login)
    ]


def _own_login(github: GitHub) -> str:
    """Ask whose token this is. Only a personal one says; a workflow's or an app's comments as a bot."""
    try:
        return str(github.get("/user")["login"])
    except GitHubError as error:
        if error.lacks_permission:
            return ""
        raise


def _is_own(author: Json, login: str) -> bool:
    """Anyone can paste the mark into a comment of their own."""
    return author.get("login") == login if login else author.get("type") == "Bot"
