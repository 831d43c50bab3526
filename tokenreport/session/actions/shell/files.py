"""Find the files that a command reads or runs. An operand that could be anything else is left out."""

import re

from tokenreport.session.actions.shell.options import KnownOptions
from tokenreport.session.actions.shell.syntax import UNKNOWN
from tokenreport.support.patterns import regex

_HEAD = KnownOptions(flags="qvfF", valued="nc", long_valued="--lines --bytes")
_GET_CONTENT = KnownOptions(
    long_flags="-raw -path -literalpath -force -wait",
    long_valued="-encoding -totalcount -tail -head -first -last -erroraction -readcount -delimiter",
)
_SED = KnownOptions(
    flags="nErsuzi",
    valued="efl",
    long_flags="--quiet --silent --in-place --regexp-extended",
    long_valued="--expression --file",
)
READERS = {
    "cat": KnownOptions(flags="AbeEnstTuv", long_flags="--number"),
    "nl": KnownOptions(flags="p", valued="bdfhilnsvw"),
    "head": _HEAD,
    "tail": _HEAD,
    "bat": KnownOptions(flags="pnA", valued="lr", long_flags="--plain", long_valued="--line-range --language --style"),
    "sed": _SED,
    "Get-Content": _GET_CONTENT,
}
_INTERPRETER = regex(r"python[\d.]*|py|node|tsx|ts-node|bun|deno|ruby|perl|php|lua|Rscript|(?:ba|z|da)?sh|pwsh")
_INTERPRETER_OPTIONS = KnownOptions(flags="uBx", valued="WX", long_flags="-file -noprofile --test --no-warnings")
_SCRIPT_FILE = regex(r"[\w./\\:~@+ -]+\.(?:py|[cm]?[jt]sx?|rb|pl|php|lua|R|sh|bash|zsh|ps1)")
_FILE = regex(r"(?:\$\{?HOME\}?/)?[\w./\\:~@+,*?\[\](){} -][\w./\\:~@+,*?\[\](){} $-]{0,400}")
_VARIABLE = regex(r"\$\{?[\w@*]+(?:\[@\])?\}?")
_SED_IN_PLACE = regex(r"-[nErsuz]*i.*|--in-place.*")
_SED_SCRIPT_OPTION = regex(r"-[nErsuz]*[ef]|--(?:expression|file)")


def files_read(program: str, arguments: list[str]) -> list[str]:
    """Return the operands of one of the `READERS`, including those that a variable stands for."""
    variables = [index for index, word in enumerate(arguments) if _VARIABLE.fullmatch(word)]
    if variables:
        arguments = arguments[: variables[0] + 1]  # it may hold an option, whose value would come next
    operands = _sed_files(arguments) if program == "sed" else READERS[program].operands(arguments)
    return [word for word in operands if word not in ("", "-") and not word.startswith("+")]


def edits_in_place(program: str, arguments: list[str]) -> bool:
    return program == "sed" and any(map(_SED_IN_PLACE.fullmatch, arguments))


def nameable(files: list[str]) -> tuple[str, ...]:
    return tuple(file for file in files if _FILE.fullmatch(file) and UNKNOWN not in file)


def is_interpreter(program: str) -> bool:
    return _INTERPRETER.fullmatch(program) is not None


def file_run(arguments: list[str]) -> tuple[str, ...]:
    """Return the script that an interpreter is given, if it is a file."""
    index = _INTERPRETER_OPTIONS.first_operand(arguments, 1 if arguments[:1] == ["run"] else 0)
    return () if index is None else tuple(filter(_SCRIPT_FILE.fullmatch, arguments[index : index + 1]))


def _sed_files(arguments: list[str]) -> list[str]:
    words: list[str] = []
    previous = ""
    for word in arguments:
        is_backup_suffix = bool(_SED_IN_PLACE.fullmatch(previous)) and re.fullmatch(r"|[.~]\w*", word)  # BSD's form
        if not (is_backup_suffix or _SED_IN_PLACE.fullmatch(word)):
            words.append(word)
        previous = word
    operands = _SED.operands(words)
    has_script_option = any(map(_SED_SCRIPT_OPTION.match, words))
    if has_script_option:
        return operands
    # BSD's sed takes any word after -i for a suffix, and then the second operand is the script.
    return [word for word in operands[1:] if not re.match(r"[sy]([/,:@]).*\1.*\1\w{0,3}$|/.*/[a-z]?$", word)]
