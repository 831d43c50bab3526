"""Choose which reader an input is for. The first to recognise it reads it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TypeVar

from tokenreport.read import formats, harnesses
from tokenreport.read.reader import AnyReader, DatabaseReader, Reader, ZipReader
from tokenreport.read.refusals import ADVICE
from tokenreport.read.source import Database, Source, Zip
from tokenreport.read.unread_logs import refused_database, refused_log
from tokenreport.session.harness import Harness
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.json_values import Json

_RECORDS_TO_RECOGNISE = 20_000

Kind = TypeVar("Kind", Reader, DatabaseReader, ZipReader)


def every_reader() -> Iterator[AnyReader]:
    yield from harnesses.READERS
    yield from formats.readers()


def _readers(kind: type[Kind]) -> Iterator[Kind]:
    return (reader for reader in every_reader() if isinstance(reader, kind))


def json_reader(source: Source) -> Reader | None:
    for record in islice(source.peek(), _RECORDS_TO_RECOGNISE):
        if log := refused_log(record):
            raise InputError(f"{source.name}: {log.refusal()}")
        if reader := _reader_of(record):
            return reader
    return None


def agent_that_wrote(record: Json) -> Harness | None:
    readers = (reader for reader in harnesses.READERS if isinstance(reader, Reader))
    return next((reader.harness for reader in readers if reader.recognises(record)), None)


def _reader_of(record: Json) -> Reader | None:
    return next((reader for reader in _readers(Reader) if reader.recognises(record)), None)


def database_reader(database: Database) -> DatabaseReader:
    named = next((reader for reader in _readers(DatabaseReader) if Path(database.name).match(reader.usual_name)), None)
    try:
        for reader in _readers(DatabaseReader):
            if all(columns <= database.columns(table) for table, columns in reader.tables.items()):
                return reader
        refused = refused_database(database.columns("sessions"))
    except InputError as error:
        if named or any(_declares_tables(database.opening, reader) for reader in _readers(DatabaseReader)):
            raise
        raise NotATranscriptError(str(error)) from error
    if named:
        raise InputError(f"{database.name}: its tables are not those of any known {named.format}. Upgrade tokenreport.")
    if refused:
        raise InputError(f"{database.name}: {refused.refusal()}")
    raise NotATranscriptError(f"{database.name}: this SQLite database holds no known agent's sessions. {ADVICE}")


def _declares_tables(opening: bytes, reader: DatabaseReader) -> bool:
    return all(re.search(rb"CREATE TABLE \W?%s\b" % table.encode(), opening) for table in reader.tables)


def zip_reader(archive: Zip) -> ZipReader:
    try:
        members = archive.members
    except InputError as error:
        if any(Path(archive.name).match(reader.usual_name) for reader in _readers(ZipReader)):
            raise
        raise NotATranscriptError(str(error)) from error
    for reader in _readers(ZipReader):
        if reader.recognises(members):
            return reader
    raise NotATranscriptError(f"{archive.name}: this zip is no known log. If it holds transcripts, unpack it first.")
