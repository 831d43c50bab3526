"""Describe one program and its arguments, as an action.

No argument is kept but a file, a URL or a well-known subcommand.
"""

from itertools import pairwise

from tokenreport.session.actions.action import SCRIPT, Action, Kind
from tokenreport.session.actions.shell import files, output
from tokenreport.session.actions.shell.options import KnownOptions
from tokenreport.session.actions.shell.output import words_of
from tokenreport.session.actions.shell.purposes import purpose_of
from tokenreport.session.actions.shell.wrappers import SHELLS
from tokenreport.support.patterns import regex

MAKES_A_WORKTREE = "git worktree add"

_PROGRAM = regex(r"[A-Za-z0-9_][\w.+-]{0,39}")
_CMDLET = regex(
    r"(?:Get|Set|New|Remove|Copy|Move|Add|Test|Select|Invoke|Start|Stop|Write|Out)-"
    r"(?:Content|ChildItem|Item|Path|String|Object|Process|Command|WebRequest|RestMethod|File|Location|Service)"
)
_SEARCHERS = words_of("rg grep egrep find fd ag Select-String Get-ChildItem") | {"git grep", "git ls-files"}
_DIFFS = ("diff", "git diff", "git show", "gh pr diff")
_WITH_SUBCOMMANDS = words_of(
    "git gh npm pnpm yarn bun deno cargo docker podman go kubectl helm pip pip3 uv poetry mix mise make just dotnet "
    "gradle gradlew mvn terraform brew apt apt-get swift ruff rails rake composer"
)
_WELL_KNOWN = _WITH_SUBCOMMANDS | _SEARCHERS | SHELLS | words_of("ls dir curl wget pytest tsc apply_patch")
# Only these count as subcommands: any other word in that place could be an argument, and so private.
_SUBCOMMANDS = words_of(
    "add api apply audit auth bench bisect blame branch build check checkout cherry-pick ci clean clippy clone commit "
    "compile compose config create credo delete deploy describe diff doc exec fetch fmt format generate get grep "
    "images info init inspect install issue lint list log logs ls ls-files merge merge-base mod mv outdated package "
    "plan pr ps publish pull push rebase release remote remove repo reset restore rev-list rev-parse revert rm run "
    "search show start stash status switch sync tag test typecheck uninstall update upgrade verify vet view workflow "
    "worktree tool pip checks dev up watch submodule image container cache"
)
_COMMAND_GROUPS = words_of("run pr issue repo workflow compose tool pip mod submodule image container cache worktree")
_BEFORE_A_URL = regex(r"[^-].*|-[sSLfkiIvqgN#]+|-q?O-|--(?:url|silent|location|fail|compressed|quiet|[^=]*=.*)")
_WORKTREE_OPTIONS = KnownOptions(flags="fdq", valued="bB", long_flags="--force --detach --quiet --no-checkout --track")


def describe_program(program: str, arguments: list[str], folder: str) -> Action:
    if not _PROGRAM.fullmatch(program):
        return SCRIPT
    if program in files.READERS and (operands := files.files_read(program, arguments)):
        edits = files.edits_in_place(program, arguments)
        paths = files.nameable(operands)
        return Action(
            "edit" if edits else "read",
            program="" if paths else program,
            paths=paths,
            folder=folder,
            quiet=edits or (len(operands) == 1 and output.keeps_little(program, arguments)),
            fetches=not edits,
        )
    paths = files.file_run(arguments) if files.is_interpreter(program) else ()
    activity, deed = purpose_of(program, arguments, "".join(paths))
    if program in _WITH_SUBCOMMANDS and not paths:
        program = " ".join([program, *_subcommands(arguments)])
    if program == MAKES_A_WORKTREE and arguments[:2] == ["worktree", "add"]:
        paths = files.nameable(_WORKTREE_OPTIONS.operands(arguments[2:])[:1])
    kind = _kind(program, arguments)
    return Action(
        kind,
        program=program,
        paths=paths,
        folder=folder if paths else "",
        url=_url(arguments) if program in ("curl", "wget") else "",
        quiet=kind == "edit" or output.is_quiet(program, arguments),
        fetches=kind == "diff" or output.fetches(program, arguments),
        activity=None if activity == "run" else activity,
        deed=deed,
    )


def is_well_known(program: str) -> bool:
    known = program in _WELL_KNOWN or program in files.READERS or program in output.FILTERS
    return known or files.is_interpreter(program) or _CMDLET.fullmatch(program) is not None


def _kind(program: str, arguments: list[str]) -> Kind:
    if program in _DIFFS:
        return "diff"
    if files.edits_in_place(program, arguments):
        return "edit"
    return "search" if program in _SEARCHERS else "command"


def _subcommands(arguments: list[str]) -> list[str]:
    """Look past options and their values, up to the first unknown word: `git notes add` is not `git add`."""
    verbs: list[str] = []
    for previous, word in pairwise(["", *arguments]):
        if previous in ("-C", "--filter", "--prefix", "--cwd", "--dir"):
            continue
        verb = word.partition(":")[0]  # a task such as test:unit
        if verb in _SUBCOMMANDS:
            verbs.append(verb)
            if verbs[1:] or verb not in _COMMAND_GROUPS:
                break
        elif not (word.startswith(("-", "+")) or "=" in word or previous.startswith("-")):
            break
    return verbs


def _url(arguments: list[str]) -> str:
    """Return the URL that is fetched, and not one that is an option's value."""
    for previous, word in pairwise(["curl", *arguments]):
        if word.startswith(("http://", "https://")) and _BEFORE_A_URL.fullmatch(previous):
            return word
    return ""
