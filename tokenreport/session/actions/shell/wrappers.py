"""See past programs that only run another."""

from tokenreport.session.actions.shell.options import KnownOptions
from tokenreport.support.patterns import regex

SHELLS = frozenset(("bash", "sh", "zsh", "dash", "ksh", "pwsh", "powershell"))

_UV = KnownOptions(
    flags="qvm",
    valued="pw",
    long_flags="--quiet --frozen --locked --no-sync --no-project --isolated --active --offline --all-extras --script",
    long_valued="--with --python --from --extra --group --package --project --directory --env-file",
)
_NPX = KnownOptions(flags="yq", valued="p", long_flags="--yes --quiet --no-install --no --bun", long_valued="--package")
_WRAPPERS = {
    "env": KnownOptions(flags="i", valued="u", long_valued="--unset"),
    "sudo": KnownOptions(flags="EHnS", valued="ug", long_valued="--user"),
    "timeout": KnownOptions(
        valued="sk", long_flags="--foreground --preserve-status", long_valued="--signal --kill-after"
    ),
    "time": KnownOptions(flags="plv", valued="fo"),
    "nice": KnownOptions(valued="n"),
    "stdbuf": KnownOptions(valued="ioe"),
    "xargs": KnownOptions(flags="0rt", valued="InPLd"),
    "caffeinate": KnownOptions(flags="dims"),
    "xvfb-run": KnownOptions(flags="a"),
    "npx": _NPX,
    "bunx": _NPX,
    "npm exec": _NPX,
    "uvx": _UV,
    "uv run": _UV,
    "conda run": KnownOptions(valued="np", long_flags="--no-capture-output", long_valued="--name"),
    **dict.fromkeys(("nohup", "setsid", "exec", "command", "builtin", "noglob", "cross-env", "rtk"), KnownOptions()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "pipx run", "bundle exec"), KnownOptions()),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn dlx", "bun x"), KnownOptions()),
}
_ALIASES = {"gtimeout": "timeout"}
_AFTER_TWO_DASHES = ("mise exec", "mise x", "op run", "doppler run", "dotenvx run")
_MAY_WRAP = frozenset(name.split()[0] for name in (*_WRAPPERS, *_AFTER_TWO_DASHES))
_PYTHON = regex(r"python[\d.]*|py|pypy3?")
_ASSIGNMENT = regex(r"\w+=")
_SCRIPT_FLAG = regex(r"-[eilux]*c[eilux]*|-[Cc]ommand")
_SHELL_OPTIONS = KnownOptions(
    flags="eilux",
    valued="o",
    long_flags="--login --noprofile --norc -noprofile -nologo -noninteractive",
    long_valued="-executionpolicy",
)


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def unwrapped(words: list[str]) -> list[str]:
    """Return the words from the real program on. Where a wrapper's option is unknown, it is the program."""
    while inner := _inner(words):
        words = inner
    return words


def inline_script(words: list[str]) -> str | None:
    """Return the text that a shell is given to run, as in `bash -lc TEXT`."""
    if program_name(words[0]) not in SHELLS:
        return None
    index = 1
    while index + 1 < len(words) and words[index].startswith("-"):
        if _SCRIPT_FLAG.fullmatch(words[index]):
            return words[index + 1]
        index += _SHELL_OPTIONS.width(words[index]) or len(words)
    return None


def _inner(words: list[str]) -> list[str]:
    program = program_name(words[0])
    program = _ALIASES.get(program, program)
    if program not in _MAY_WRAP and "-m" not in words:
        return []
    pair = " ".join([program, *words[1:2]])
    if pair in _AFTER_TWO_DASHES and "--" in words:
        return words[words.index("--") + 1 :]
    if "-m" in words[1:3] and _PYTHON.fullmatch(program) and words[1] in ("-m", "-u", "-B", "-I", "-3"):
        return words[words.index("-m") + 1 :]
    name = pair if pair in _WRAPPERS else program
    start = _WRAPPERS[name].first_operand(words, len(name.split())) if name in _WRAPPERS else None
    if start is None:
        return []
    if name == "timeout":
        start += 1  # the duration
    while start < len(words) and _ASSIGNMENT.match(words[start]):
        start += 1
    return words[start:]
