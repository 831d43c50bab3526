"""Lines for a terminal. Each is built as plain text, so nothing from a transcript is read as markup."""

import shutil
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from msgspec import Struct
from msgspec.structs import replace
from termcolor import COLORS, colored

from tokenreport.privacy.masking import printable

_NARROWEST = 10


class Text(Struct, frozen=True):
    """A paragraph, which is wrapped to the terminal's width."""

    sentence: str
    style: str  # termcolor's names for a colour and attributes, with spaces between
    styled_length: int  # the rest is plain
    indent: int = 0


Lines = Iterator[Text | str]  # a string is one line, which is neither styled nor wrapped


def drawn(parts: Iterable[Text | str]) -> list[str]:
    width = shutil.get_terminal_size().columns
    return [line.rstrip() for part in parts for line in ([part] if isinstance(part, str) else _wrapped(part, width))]


def text(sentence: str, style: str = "", *, then: str = "") -> Text:
    """`then` follows the sentence, without its style."""
    styled = printable(sentence)
    return Text(styled + printable(then), style, len(styled))


def indented(part: Text, by: int = 2) -> Text:
    return replace(part, indent=by)


def paragraph(sentence: str, style: str = "") -> Lines:
    yield ""
    yield text(sentence, style)


def heading(title: str) -> Lines:
    return paragraph(title, "bold underline")


def verbatim(lines: Iterable[str], indent: str = "  ") -> Lines:
    """Never wrapped. The lines must be printable already."""
    return (indent + line for line in lines)


def table(title: str, rows: Sequence[Sequence[str]], alignments: str) -> Lines:
    if rows:
        yield from heading(title)
        yield from verbatim(columns(rows, alignments))


def columns(rows: Sequence[Sequence[str]], alignments: str) -> list[str]:
    """Align the cells, and leave out any empty column."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{align}{width + len(cell) - _width(cell)}}"
            for cell, align, width in zip(row, alignments, widths, strict=True)
            if width
        ).rstrip()
        for row in rows
    ]


def _wrapped(part: Text, width: int) -> Iterator[str]:
    # Lines are cut by their characters, so a paragraph with wide ones gets fewer.
    room = (width - part.indent) * len(part.sentence) // max(_width(part.sentence), len(part.sentence), 1)
    start = 0
    for line in textwrap.wrap(part.sentence, max(room, _NARROWEST), break_on_hyphens=False) or [""]:
        start, shown = part.sentence.index(line, start), line.rstrip()
        cut = max(0, part.styled_length - start)
        yield " " * part.indent + _styled(shown[:cut], part.style) + shown[cut:]
        start += len(line)


def _styled(piece: str, style: str) -> str:
    names = style.split()
    colour = next((name for name in names if name in COLORS), None)
    return colored(piece, colour, attrs=[name for name in names if name != colour]) if piece and names else piece


def _width(cell: str) -> int:
    return len(cell) if cell.isascii() else sum(map(_character_width, cell))


@cache
def _character_width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):  # it joins the one before
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1
