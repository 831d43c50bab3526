"""Tell from a block's label which file it is about, so that reports of every release can rank files."""

from tokenreport.support.patterns import regex

# A block about several files, or about a command too, belongs to none: the log does not say how it divides.
# The scripts are given this pattern, so it keeps to what JavaScript reads alike.
FILE_LABEL = regex(
    r"^(?:Read|Edit|Write|Edited file|Attached file|Instructions) "
    r"(?!<outside>|saved tool output$|skill |.* \+ |.* and \d+ more$)(.+)$"
)


def file_of(label: str) -> str:
    """Return the path of the one file that was read, changed or attached, or else nothing."""
    found = FILE_LABEL.match(label)
    return found[1] if found else ""
