"""Turn the filter options into a Selection."""

import time
from argparse import Namespace
from collections.abc import Callable
from math import inf
from pathlib import Path

from msgspec.structs import replace

from tokenreport.history.history import History
from tokenreport.history.selection import Selection, end_of, start_of
from tokenreport.privacy.places import project_name
from tokenreport.schema.projects import project_key, project_names
from tokenreport.support.errors import InputError
from tokenreport.support.figures import first_few, plural
from tokenreport.support.repositories import repository_name


def selection_of(arguments: Namespace) -> Selection:
    selection = Selection(
        since=-inf if arguments.since is None else _moment("--since", arguments.since, start_of),
        until=inf if arguments.until is None else _moment("--until", arguments.until, end_of),
        projects=frozenset([project_key(arguments.project)] if arguments.project else []),
        branch=arguments.branch or "",
        session=arguments.session or "",
        pull_request=arguments.pull_request or 0,
    )
    if selection.since >= selection.until:
        raise InputError(f"--since {arguments.since} is later than --until {arguments.until}. Swap them.")
    if arguments.branch == "":
        return _in_this_repository(replace(selection, branch=_this_branch()))
    # Every repository has a number 21, and another's must not be attached to this one's.
    return (
        _in_this_repository(selection) if selection.pull_request and arguments.all and not arguments.demo else selection
    )


def check_one_pull_request(history: History, selection: Selection, *, may_name: bool) -> None:
    """Refuse to add up the pull requests of several projects that share a number."""
    if not selection.pull_request or selection.projects:
        return
    projects = sorted(set(project_names([row for profile in history.profiles for row in profile.sessions])))
    if len(projects) > 1:
        named = first_few(projects, 12) if may_name else plural(len(projects), "project")
        raise InputError(f"--pull-request {selection.pull_request} is in {named}. Choose one with --project.")


def period_before(selection: Selection) -> Selection:
    length = min(selection.until, time.time()) - selection.since
    return replace(selection, since=selection.since - length, until=selection.since)


def described(arguments: Namespace, selection: Selection) -> str:
    """Write the filters as they would be typed."""
    values = {name: getattr(arguments, name) for name in ("since", "until", "project", "session")}
    values |= {"branch": selection.branch, "pull-request": selection.pull_request}
    return " ".join(f"--{name} {value}" for name, value in values.items() if value)


def _moment(option: str, when: str, parse: Callable[[str], float]) -> float:
    try:
        return parse(when)
    except ValueError:
        raise InputError(
            f"{option} {when}: give a date such as 2027-01-31, a time such as 2027-01-31T14:00, "
            "or a span such as 24h, 7d or 4w."
        ) from None


def _this_branch() -> str:
    if not ((branch := _git("branch", "--show-current")) and _git("rev-parse", "--show-toplevel")):
        raise InputError(f"{Path.cwd()}: no git branch is checked out here. Give --branch its name.")
    return branch


def _in_this_repository(selection: Selection) -> Selection:
    """Choose the working folder's repository, if there is one and no project is chosen yet."""
    if selection.projects or not (top := _git("rev-parse", "--show-toplevel")):
        return selection
    repository, remote = _repository(), repository_name(_git("remote", "get-url", "origin"))
    names = frozenset(project_key(name) for name in (project_name(top), project_name(repository), remote) if name)
    return replace(selection, projects=names or frozenset([top]), project_folder=Path(top))


def _repository() -> str:
    """Find the main working folder, if this one is a worktree."""
    shared = Path(_git("rev-parse", "--git-common-dir")).resolve()
    return str(shared.parent) if shared.name == ".git" else ""


def _git(*arguments: str) -> str:
    import subprocess

    try:
        done = subprocess.run(["git", *arguments], capture_output=True, text=True, errors="replace", check=False)
    except OSError:
        return ""
    return done.stdout.strip() if done.returncode == 0 else ""
