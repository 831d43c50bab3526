"""Notice when an agent has begun to log usage in a record, a file or a table that its reader does not know.

Each harness states what was seen of it, in `Checked`. The logs of that release and of earlier ones are trusted.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from tokenreport.read import choose, disk
from tokenreport.read.bodies.token_counts import find_token_counts, is_usage
from tokenreport.read.reader import DatabaseReader
from tokenreport.read.source import Database, Input, Source, open_source
from tokenreport.read.source.database import json_in
from tokenreport.read.source.samples import Samples
from tokenreport.session.controls import version_number
from tokenreport.session.harness import Checked
from tokenreport.session.model import Session
from tokenreport.session.notice import Notice
from tokenreport.support.errors import InputError
from tokenreport.support.grouping import grouped
from tokenreport.support.json_values import Json, as_text
from tokenreport.support.patterns import regex

_NAMING_KEYS = ("type", "subtype", "role", "say")
_RECORDS_TO_TRY = 200
_JSON_FILES = "*.json*"
_OF_SESSIONS = regex("session|message|usage|thread|conversation")
_SECRET = regex("account|credential|secret|password|api_?key|(access|refresh|auth)_?token")


def check_session(session: Session, source: Input) -> None:
    """Give the session a notice of each unknown kind of record, and each unknown file, that holds usage."""
    samples, session.samples = session.samples, {}
    checked = session.harness.checked
    if checked is None or () < version_number(session.version) <= version_number(checked.release):
        return  # a log that names no release may be from any
    for file, own in samples.items():
        session.notices += _unknown_records(file, own, checked)
    if isinstance(source, Source) and source.path:
        unknown = (path for path in _files_named_after(session, source.path, checked) if _holds_unread_usage(path))
        session.notices += [_notice("file", path.name) for path in unknown]


def note_records(session: Session, table: str, records: Iterable[Json]) -> None:
    """Have the records in a table's rows checked too. A `Source` sets a file's aside by itself."""
    samples = session.samples.setdefault(table, Samples())
    for record in records:
        samples.offer(record, 0, record)


def check_tables(database: Database, reader: DatabaseReader) -> None:
    """Check a database of any release: a later one may write its own name only in its new tables."""
    if reader.other_tables is None:
        return
    for table in sorted(database.tables - {*reader.tables, *reader.other_tables}):
        names = " ".join([table, *database.columns(table)]).lower()
        if _OF_SESSIONS.search(names) and not _SECRET.search(names) and any(map(_holds_usage, _rows(database, table))):
            raise InputError(
                f"{database.name}: its table `{table}` holds token counts that this release does not know. "
                "Upgrade tokenreport."
            )


def _unknown_records(file: str, samples: Samples, checked: Checked) -> list[Notice]:
    lines: dict[str, int] = {}
    for line, record in samples.of_other_kinds(checked.records):
        if isinstance(record, dict):
            for name in _unknown_kinds(record, next(iter(record), ""), checked):
                lines.setdefault(name, line)
    return [_notice("record", file, name, line) for name, line in lines.items()]


def _unknown_kinds(record: Json, outer_name: str, checked: Checked) -> Iterator[str]:
    """Return the innermost type around any usage that lies under no known type or key."""
    names = list(filter(None, (as_text(record.get(key)) for key in _NAMING_KEYS)))
    if not checked.records.isdisjoint(names):
        return
    name, own = names[-1] if names else outer_name, {}
    for key, value in record.items():
        if key in checked.fields:
            continue
        inner = [each for each in (value if isinstance(value, list) else [value]) if _holds_records(each)]
        if not inner:
            own[key] = value
        elif _holds_usage({key: value}):
            yield from (kind for each in inner for kind in _unknown_kinds(each, name, checked))
    if _holds_usage(own):
        yield name


def _holds_records(value: object) -> bool:
    """Tell whether it is an object with a type of its own, or with lists or such objects in it."""
    if not isinstance(value, dict):
        return False
    has_type = any(key in value for key in _NAMING_KEYS)
    return has_type or any(isinstance(each, list) or _holds_records(each) for each in value.values())


def _holds_usage(value: object) -> bool:
    return any(map(is_usage, find_token_counts(value)))


def _files_named_after(session: Session, transcript: Path, checked: Checked) -> list[Path]:
    """Return the JSON files beside the transcript that bear its name or its id, and those in a folder that does."""
    folder, names = transcript.parent, {_stem(transcript), session.id} - {""}
    paths = [path for name in sorted(names) for path in disk.look_up(folder, _JSON_FILES, _by_stem, name) or []]
    own_folders = [folder / name for name in sorted(names) if name == Path(name).name != ".."]
    for own in [folder] if folder.name == session.id != "" else own_folders:
        paths += disk.find(own, f"**/{_JSON_FILES}")
    read = set(session.files)
    return [path for path in dict.fromkeys(paths) if path not in read and not any(map(path.match, checked.files))]


def _by_stem(paths: list[Path]) -> dict[str, list[Path]]:
    return grouped(paths, _stem)


def _stem(path: Path) -> str:
    return path.name.partition(".")[0]


def _holds_unread_usage(path: Path) -> bool:
    """A copy of a transcript, or a report of it, is an input in its own right."""
    with suppress(InputError), open_source(path) as source:
        if "schema_version" not in source.first_record and choose.json_reader(source) is None:
            return any(map(_holds_usage, islice(source.peek(), _RECORDS_TO_TRY)))
    return False


def _rows(database: Database, table: str) -> Iterator[Json]:
    quoted = table.replace('"', '""')
    for row in database.rows(f'SELECT * FROM "{quoted}" LIMIT {_RECORDS_TO_TRY}'):
        yield {column: json_in(value) or value for column, value in row.items()}


def _notice(cause: str, file: str, name: str = "", line: int = 0) -> Notice:
    lines = (line,) if line else ()
    return Notice(code="unknown_usage", cause=cause, file=file, name=name, count=1, lines=lines, leaves_gap=True)
