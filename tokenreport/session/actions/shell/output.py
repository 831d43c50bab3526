"""Tell from a command alone whether its output is short, and whether it was asked for."""

import re

from tokenreport.support.patterns import regex

_FEW_LINES = 30


def words_of(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _commands(program: str, subcommands: str) -> frozenset[str]:
    return frozenset(f"{program} {subcommand.strip()}" for subcommand in subcommands.split(","))


_QUIET = (
    words_of(
        "rm rmdir mv cp ln touch wc stat file basename dirname realpath readlink whoami id uname hostname kill pkill "
        "killall pgrep mktemp nproc uptime df free open md5sum shasum sha256sum cmp gofmt Test-Path Remove-Item"
    )
    | _commands("git", "status, add, branch, checkout, switch, restore, reset, rev-parse, merge-base, remote, stash")
    | _commands("git", "mv, rm, init, tag, config, fetch, worktree, worktree add, worktree list, worktree remove")
    | _commands("gh", "auth, pr create, issue create")
)
_SUMMARY_OPTIONS = words_of("--stat --shortstat --numstat --name-only --name-status --check --quiet --no-patch")
_FETCHERS = (
    words_of("curl wget http man info tldr pydoc jq yq psql mysql sqlite3 pdftotext awk Invoke-WebRequest")
    | _commands("gh", "api, search, pr view, pr list, issue view, issue list, repo view, release")
    | _commands("git", "log, blame, show, diff")
    | {"go doc", "npm view", "npm info", "pip show", "kubectl get", "kubectl describe", "docker inspect"}
)
_PROGRESS = regex(
    r"test|spec|build|make|compile|install|lint|check|bench|deploy|migrat|"
    r"\b(?:act|cargo|gradlew?|mvn|ninja|bazel|tox|nox|tsc|jest|mocha|mypy|ruff|ci|run|sync|pull|push|clone|up)\b"
)
# They pass on some of their input, which is still the output of the command before them.
FILTERS = words_of(
    "head tail grep egrep rg sed awk cut sort uniq tr wc tee cat nl less more column jq yq base64 fold paste rev tac "
    "strings xxd od json.tool Select-Object Select-String Sort-Object Where-Object ForEach-Object Format-Table "
    "Format-List Out-String Measure-Object"
)


def is_quiet(program: str, arguments: list[str]) -> bool:
    if program in ("git diff", "git show", "git log"):
        if "-p" in arguments or "--patch" in arguments:
            return False
        if program == "git log":
            return _line_limit(arguments) <= (_FEW_LINES if "--oneline" in arguments else 3)
        return not _SUMMARY_OPTIONS.isdisjoint(arguments)
    if program == "ls":
        return not any(re.match(r"-\w*R", word) for word in arguments)
    if program == "gofmt":
        return "-w" in arguments or "-l" in arguments
    is_verbose = "-v" in arguments and program in ("rm", "mv", "cp", "git status")
    if program in _QUIET:
        return not is_verbose and "-p" not in arguments
    return arguments in (["--version"], ["version"]) or keeps_little(program, arguments)


def keeps_little(program: str, arguments: list[str]) -> bool:
    """Tell whether it prints only a few lines, whatever it reads."""
    if program in ("head", "tail"):
        has_options = any(word.startswith(("-", "+")) for word in arguments)
        return not has_options or _line_limit(arguments) <= _FEW_LINES
    if program in ("grep", "rg"):
        return any(re.fullmatch(r"-[iEFw]*[qc][iEFw]*", word) for word in arguments)
    if program == "sed" and arguments[:1] == ["-n"]:
        span = re.fullmatch(r"(\d{1,9}),(\d{1,9})p", "".join(arguments[1:2]))
        return span is not None and int(span[2]) - int(span[1]) < _FEW_LINES
    return program == "wc"


def fetches(program: str, arguments: list[str]) -> bool:
    return program in _FETCHERS or "--help" in arguments or arguments[:1] == ["help"]


def logs_progress(program: str, scripts: tuple[str, ...]) -> bool:
    """Tell whether it is run for its effect or its verdict, so that most of what it prints is incidental."""
    return any(_PROGRESS.search(name) for name in (program, *scripts))


def _line_limit(arguments: list[str]) -> float:
    found = re.search(r"(?:^| )(?:-n ?|-|--max-count=|--lines=)(\d{1,9})(?: |$)", " ".join(arguments))
    return int(found[1]) if found else float("inf")
