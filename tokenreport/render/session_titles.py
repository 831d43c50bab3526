"""What a session is called in a list, so that the person who ran it can recognise it."""

from tokenreport.schema.rows import SessionRow
from tokenreport.support.local_days import local_minute
from tokenreport.support.patterns import regex

# These are the start of a UUID or a hash, and a long word in which letters and digits mix.
_MACHINE_MADE = regex(r"(?=[0-9a-f]{0,7}\d)[0-9a-f]{8}|(?=[^\W_]{0,15}\d)[^\W_]{16}")


def session_title(row: SessionRow) -> str:
    """Prefer its title, then a file name that a person chose, and then what it did and when it started."""
    if row.title or row.task or not _MACHINE_MADE.search(row.name):
        return row.title or row.name
    if not row.started:
        return f"{row.topic} · {row.name}" if row.topic else row.name
    return f"{row.topic or 'Session'} · {local_minute(row.started).replace('T', ' ')}"
