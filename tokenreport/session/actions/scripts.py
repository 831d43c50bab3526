"""Find the tool calls that are written out in a JavaScript program, for logs that do not list what it ran."""

import re

from tokenreport.session.actions.patches import PATCH_START
from tokenreport.session.actions.shell.syntax import UNKNOWN
from tokenreport.session.model import Block
from tokenreport.support.json_values import Json, as_text, parse
from tokenreport.support.patterns import regex

_LONGEST_READ = 200_000
_STRING = r""""(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
# Strings and comments are tokens too, so that nothing inside one is taken for code.
_TOKEN = regex(
    rf"""(?s)//[^\n]*+|/\*.*?(?:\*/|\Z)|(?P<brace>\{{)"""
    rf"""|["']?(?<!\w)(?P<key>\w++)["']?\s*+:\s*+(?P<value>{_STRING}|\d++)(?P<continued>\s*+\+)?"""
    rf"""|(?P<string>{_STRING})|(?<![\w.])(?P<callee>[\w.]++)\("""
)
_ESCAPES = {"n": "\n", "t": "\t"}


def calls_in(script: str, tool_functions: tuple[str, ...]) -> list[Block]:
    """Give each call with those of its arguments that are plain literals."""
    calls: list[Block] = []
    spare_objects: list[Json] = []
    patch = ""
    fields: Json = {}
    arguments_start = -1
    for token in _TOKEN.finditer(script[:_LONGEST_READ]):
        if token["callee"]:
            if name := _tool_name(token["callee"], tool_functions):
                calls.append(Block("tool_call", name=name, arguments={}))
                arguments_start = token.end()
        elif token["brace"]:
            is_argument = arguments_start >= 0 and not script[arguments_start : token.start()].strip()
            fields = calls[-1].arguments if is_argument else {}
            spare_objects += [] if is_argument else [fields]
            arguments_start = -1
        elif token["key"]:
            fields[token["key"]] = _literal(token["value"]) + (UNKNOWN if token["continued"] else "")
        elif token["string"] and PATCH_START in token["string"][:40]:
            patch += _literal(token["string"]) + "\n"
    for call in calls:
        call.text = patch
    if len(calls) == 1 and not calls[0].arguments and not patch:  # one call, in a loop over a list of arguments
        looped = [Block("tool_call", name=calls[0].name, arguments=each) for each in spare_objects if each]
        return looped or calls
    return calls


def _tool_name(callee: str, tool_functions: tuple[str, ...]) -> str:
    return next((found[1] for pattern in tool_functions if (found := re.fullmatch(pattern, callee))), "")


def _literal(source: str) -> str:
    if source.isdigit():
        return source
    if source[0] == '"' and (text := as_text(parse(source))):
        return text
    body = re.sub(r"\$\{[^{}]*\}", UNKNOWN, source[1:-1]) if source[0] == "`" else source[1:-1]
    return re.sub(r"(?s)\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), body)
