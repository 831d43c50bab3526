"""Tell what a program is run for, from its name and its arguments."""

import re
from itertools import takewhile

from msgspec.structs import replace

from tokenreport.session.actions.action import Action, Deed, is_scratch
from tokenreport.session.actions.shell import files
from tokenreport.session.actions.shell.output import words_of
from tokenreport.session.activities import Activity
from tokenreport.support.patterns import regex

Purpose = tuple[Activity, Deed]

_TESTS: Purpose = ("test", "tests")
_CHECK: Purpose = ("test", "")
_RUN: Purpose = ("run", "")

_TEST_RUNNERS = words_of(
    "pytest py.test unittest nose2 tox nox jest vitest mocha ava karma jasmine rspec phpunit pest ctest bats "
    "gotestsum cargo-nextest behave Invoke-Pester"
)
_CHECKERS = words_of(
    "ruff mypy pyright basedpyright ty pylint flake8 black isort py_compile compileall pre-commit tsc tsgo vue-tsc "
    "svelte-check eslint biome oxlint prettier stylelint webpack esbuild rollup tsup gofmt gofumpt goimports "
    "golangci-lint staticcheck govulncheck rustc rustfmt gcc g++ cc clang clang++ clang-format clang-tidy cmake ninja "
    "meson msbuild javac kotlinc ktlint swiftc swiftlint swiftformat rubocop standardrb phpstan shellcheck shfmt "
    "actionlint yamllint markdownlint markdownlint-cli2 hadolint sphinx-build pdflatex latexmk"
)
# What these do depends on the task that they are given.
_TASK_RUNNERS = words_of(
    "npm pnpm yarn bun deno cargo go mix mise make gmake just task dotnet gradle gradlew mvn mvnw sbt bazel swift "
    "xcodebuild rails rake composer turbo nx lerna vite next astro ng playwright cypress flutter dart zig stack cabal "
    "hatch poe rye uv poetry terraform helm docker podman mkdocs hugo coverage"
)
_BUILD_BY_DEFAULT = words_of("make gmake xcodebuild")
_TEST_TASK = regex(r"(?:^|[:_.-])(?:tests?|specs?|e2e|nextest|pytest|vitest|jest|unittest)(?:$|[:_.A-Z-])")
_CHECK_TASK = regex(
    r"(?:^|[:_.-])(?:build|compile|assemble|lint|check|checks|typecheck|types|tsc|vet|clippy|fmt|format|verify|"
    r"validate|analyze|credo|dialyzer|precommit|bench)(?:$|[:_.A-Z-])"
)
# The words after one of these name packages, containers or a program's own arguments.
_OTHER_TASKS = words_of(
    "install i add remove uninstall update upgrade get view info list ls why doc env mod init new create exec logs ps "
    "up down rm stop start dev serve help show"
)
_RUNS_A_PROGRAM = words_of("go cargo dotnet swift docker podman")  # their `run` is not followed by a task
_RUNS_NO_TEST = words_of("--collect-only --co --no-run --list -list --listTests --dry-run --fixtures")
_ASKS_ABOUT_ITSELF = words_of("--help --version")
_VERSION_CONTROL = words_of("git gh glab git-filter-repo git-lfs hg svn jj gt tig")
_READERS = words_of(
    "ls dir tree cat head tail nl bat less more sed awk wc stat file du jq yq sort uniq cut tr column comm cmp diff "
    "strings xxd od hexdump realpath readlink basename dirname pwd which type command test pdftotext json.tool rg grep "
    "egrep find fd ag ast-grep md5sum shasum sha256sum Get-Content Get-ChildItem Get-Item Get-Command Get-Location "
    "Select-String Select-Object Test-Path"
)
_EDITORS = words_of("patch Set-Content Add-Content Out-File")
_FILE_MOVERS = words_of("rm rmdir mv cp ln touch mkdir chmod Remove-Item Move-Item Copy-Item New-Item")
_WEB_CLIENTS = words_of("curl wget http Invoke-WebRequest Invoke-RestMethod")
SLEEPS = words_of("sleep wait Start-Sleep")
_LOCAL_HOST = regex(r"localhost|127\.0\.0\.1|0\.0\.0\.0")
_PERL_IN_PLACE = regex(r"-[0-9lnpw]*i\S*")
_WRITES_A_FILE = regex(
    r"\.write_(?:text|bytes)\(|\bwriteFile(?:Sync)?\(|\bFile\.write[!(]|"
    r"""(?<![\w.])open\([^\n]{1,200}?, ?(?:mode ?= ?)?\\?['"][wa]b?\\?['"]"""
)


def purpose_of(program: str, arguments: list[str], script: str = "") -> Purpose:
    """Return a program's activity and its deed. `script` is the file that an interpreter was given."""
    if not _ASKS_ABOUT_ITSELF.isdisjoint(arguments):
        return _RUN
    if program in _VERSION_CONTROL:
        return _of_version_control(program, arguments)
    if program in _EDITORS or program in _FILE_MOVERS or _edits_in_place(program, arguments):
        return "edit", ""
    if program in _READERS:
        return "read", ""
    if program in SLEEPS:
        return "wait", ""
    if program in _WEB_CLIENTS:
        return _RUN if any(map(_LOCAL_HOST.search, arguments)) else ("fetch", "")
    purpose = _of_a_check(program, arguments, script)
    return _CHECK if purpose == _TESTS and not _RUNS_NO_TEST.isdisjoint(arguments) else purpose


def writes_files(code: str) -> bool:
    """Tell whether a program that is written out in a command line writes a file."""
    return ("write" in code or "open(" in code) and _WRITES_A_FILE.search(code) is not None


def in_context(steps: list[Action], *, sleeps: bool) -> list[Action]:
    """Count chores as part of the work that they serve, and a look that comes with a sleep as a poll."""
    if len(steps) > 1 and any(not _is_chore(step) and not _is_a_look(step) for step in steps):
        return [replace(step, is_chore=True) if _is_chore(step) else step for step in steps]
    if sleeps and all(map(_is_a_look, steps)):
        return [replace(step, activity="wait") for step in steps]
    return steps


def _is_chore(step: Action) -> bool:
    """Tell whether a step only tidies up, or writes a scratch file for another step."""
    writes_scratch = step.kind == "write" and bool(step.paths) and all(map(is_scratch, step.paths))
    return writes_scratch or step.program in _FILE_MOVERS


def _is_a_look(step: Action) -> bool:
    return step.kind == "read" or step.activity in ("read", "wait") or step.program in ("echo", "date")


def _edits_in_place(program: str, arguments: list[str]) -> bool:
    if program in ("perl", "ruby"):
        return any(map(_PERL_IN_PLACE.fullmatch, arguments[:3]))
    return files.edits_in_place(program, arguments)


def _of_version_control(program: str, arguments: list[str]) -> Purpose:
    words = _operands(arguments)
    if program == "git" and words[:1] in (["grep"], ["ls-files"]):
        return "read", ""
    if "--dry-run" in arguments:
        return "git", ""
    if program == "git" and words[:1] == ["commit"] and "--amend" not in arguments:
        return "git", "commit"
    if program == "git" and words[:1] == ["push"]:
        return "git", "push"
    return "git", "pull_request" if program == "gh" and words[:2] == ["pr", "create"] else ""


def _of_a_check(program: str, arguments: list[str], script: str) -> Purpose:
    if program in _TEST_RUNNERS or (program == "node" and "--test" in arguments):
        return _TESTS
    if program in _CHECKERS or (files.is_interpreter(program) and arguments[:1] in (["--check"], ["-n"], ["-l"])):
        return _CHECK
    name = re.split(r"[/\\]", script or program)[-1]
    if program in _TASK_RUNNERS and not script:
        return _of_tasks(program, _operands(arguments))
    if name in ("manage.py", "setup.py", "artisan"):
        return _of_tasks(name, _operands(arguments)[1:])
    return _of_a_name(name.removeprefix("run"))


def _of_tasks(program: str, words: list[str]) -> Purpose:
    if not words and program in _BUILD_BY_DEFAULT:
        return _CHECK
    if words[:1] == ["run"] and program in _RUNS_A_PROGRAM:
        return _RUN
    tasks = list(takewhile(lambda word: word not in _OTHER_TASKS, words[:3]))
    purposes = (_CHECK if task in _CHECKERS else _of_a_name(task) for task in tasks if "/" not in task)
    return next((purpose for purpose in purposes if purpose != _RUN), _RUN)


def _of_a_name(name: str) -> Purpose:
    if _CHECK_TASK.match(name):  # as in `build-tests`
        return _CHECK
    if _TEST_TASK.search(name):
        return _TESTS
    return _CHECK if _CHECK_TASK.search(name) else _RUN


def _operands(arguments: list[str]) -> list[str]:
    """Return the words that are neither options nor the values of the options that commonly precede a task."""
    valued = (
        "-C",
        "-c",
        "-R",
        "-F",
        "-f",
        "--repo",
        "--filter",
        "--prefix",
        "--cwd",
        "--dir",
        "--workspace",
        "-scheme",
    )
    own = takewhile(lambda word: word != "--", arguments)
    return [
        word
        for previous, word in zip(["", *arguments], own, strict=False)
        if previous not in valued and not word.startswith(("-", "+")) and "=" not in word
    ]
