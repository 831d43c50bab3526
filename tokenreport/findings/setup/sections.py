"""Split Markdown at its headings."""

import re

from msgspec import Struct

_FENCE_OR_HEADING = re.compile(
    r"^ {0,3}(?:(?P<fence>```|~~~)|(?P<marks>#{1,6})[ \t]+(?P<heading>[^\n]+))", re.MULTILINE
)
_LEVELS = 2  # deeper headings stay inside their section


class Section(Struct, frozen=True):
    heading: str
    first_line: int
    last_line: int
    characters: int


def sections_of(text: str) -> list[Section]:
    """Empty if the text is all one section."""
    headings, fence = [], ""
    for found in _FENCE_OR_HEADING.finditer(text):
        if found["fence"] and fence in ("", found["fence"]):
            fence = "" if fence else found["fence"]
        elif found["marks"] and not fence:
            headings.append(found)
    levels = sorted({len(found["marks"]) for found in headings})[:_LEVELS]
    starts = {0: ""} | {found.start(): found["heading"] for found in headings if len(found["marks"]) in levels}
    sections, line = [], 1
    for (start, heading), end in zip(starts.items(), [*list(starts)[1:], len(text)], strict=True):
        body = text[start:end]
        if body.strip():
            last_line = line + body.rstrip().count("\n")
            sections.append(
                Section(heading=heading.strip("# \t\r"), first_line=line, last_line=last_line, characters=len(body))
            )
        line += body.count("\n")
    return sections if len(sections) > 1 else []
