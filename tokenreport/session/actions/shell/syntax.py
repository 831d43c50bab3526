"""Parse a command line by tree-sitter's grammar for bash, within a bounded amount of work."""

import re
from functools import cache
from typing import TYPE_CHECKING

from tokenreport.support.patterns import regex

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

UNKNOWN = "$unknown"  # stands for a word that only running the command would give

_LONGEST_PARSED = 8000
_MOST_BARS = 200  # the parser's time grows with the square of a pipeline's length
_HERE_DOCUMENT = regex(r"""(?<!<)<<(-?)[ \t]*(['"]?)\\?([A-Za-z_][\w-]{0,60})\2(?=[\s;|&)<>])""")
_HERE_STRING = regex(r"""@(['"])\r?\n.*?(?:\n\1@|\Z)""", re.DOTALL)  # PowerShell's
_ESCAPE = regex(r"""\\([ ()\[\]&;'"$*!])""")  # any other backslash is taken for part of a Windows path
_ESCAPE_IN_STRING = regex(r'\\(["$`\\])')
_QUOTED = r"""'[^']*+'|"(?:[^"$`\\]++|\\[^"$`\\\n])*+\""""  # with nothing in it to expand or unescape
_PLAIN = regex(rf"(?:[\w ./:=,@%+~*-]++|{_QUOTED})++".encode())
_WORD = regex(r"""(?:[^ '"]++|'[^']*+'|"[^"]*+")++""")
_IN_QUOTES = regex(r"""(?:'[^']*+'|"[^"]*+")""")
_SUBSTITUTIONS = ("command_substitution", "process_substitution", "arithmetic_expansion")
# The grammar's scanner is only safe on ASCII, and no other byte has a meaning to the shell.
_TO_ASCII = bytes(byte if 0 < byte < 128 else ord("x") for byte in range(256))


class Syntax:
    def __init__(self, command: str) -> None:
        code = _without_documents(command.replace("\r\n", "\n"))
        kept = "|".join(code[:_LONGEST_PARSED].split("|", _MOST_BARS)[:_MOST_BARS])
        self.is_cut = len(kept) < len(code)
        self._source = kept.encode(errors="replace")
        self.root = _parser().parse(self._source.translate(_TO_ASCII) + b"\n").root_node

    def text(self, node: "Node") -> str:
        return self._source[node.start_byte : node.end_byte].decode(errors="replace")

    def plain_words(self, first: "Node", last: "Node") -> list[str]:
        """Return the words, or none where there is an escape or an expansion.

        Splitting is far quicker than visiting each node.
        """
        plain = _PLAIN.fullmatch(self._source, first.start_byte, last.end_byte)
        text = plain[0].decode(errors="replace") if plain else ""
        if "'" not in text and '"' not in text:
            return text.split()
        return [_IN_QUOTES.sub(_inside, word) for word in _WORD.findall(text)]

    def may_expand(self, node: "Node") -> bool:
        text = self._source[node.start_byte : node.end_byte]
        return b"$" in text or b"`" in text

    def word(self, node: "Node") -> str:
        """Return what the program receives, but that variables stay as they are written."""
        kind = node.type
        if kind in _SUBSTITUTIONS or kind == "ansi_c_string":
            return UNKNOWN
        if kind in ("concatenation", "command_name"):
            return "".join(map(self.word, node.children))
        text = self.text(node)
        if kind == "raw_string":
            return text[1:-1]
        if kind == "string":
            holds_a_command = any(child.type in _SUBSTITUTIONS for child in node.children)
            return UNKNOWN if holds_a_command else _ESCAPE_IN_STRING.sub(r"\1", text[1:-1])
        if "`" in text or "$(" in text:
            return UNKNOWN
        return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _inside(quoted: re.Match[str]) -> str:
    return quoted[0][1:-1]


@cache
def _parser() -> "Parser":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _without_documents(command: str) -> str:
    """Here-documents are data. They are most of a long command, and the grammar misreads what follows their marker."""
    if "@'" in command or '@"' in command:
        command = _HERE_STRING.sub("''", command)
    if "<<" not in command:
        return command
    kept: list[str] = []
    lines = iter(command.split("\n"))
    for line in lines:
        markers = _HERE_DOCUMENT.findall(line + "\n")
        kept.append(_HERE_DOCUMENT.sub("</dev/stdin", line + "\n") if markers else line + "\n")
        for dash, _, marker in markers:
            for body_line in lines:
                if marker == (body_line.lstrip("\t") if dash else body_line):
                    break
    return "".join(kept)
