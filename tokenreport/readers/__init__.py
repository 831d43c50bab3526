"""Transcripts in, a Session out. Each reader recognises its own format by content."""

from itertools import islice
from pathlib import Path
from typing import Protocol

from tokenreport.errors import InputError, NotATranscriptError
from tokenreport.model import Session
from tokenreport.readers import (
    agent_vcr,
    claude_code,
    codex,
    contextlens,
    gemini_cli,
    langchain,
    llamaindex,
    messages,
    otel,
    pairs,
)
from tokenreport.readers.claude_code import stream as claude_stream
from tokenreport.readers.finish import finish
from tokenreport.readers.related import note_source
from tokenreport.source import Source
from tokenreport.values import Json


class Reader(Protocol):
    FORMAT: str

    def recognises(self, record: Json) -> bool: ...

    def read(self, source: Source) -> Session: ...


# The first to recognise a record reads the file, so the plain message list comes last.
READERS: tuple[Reader, ...] = (
    claude_stream,
    claude_code,
    codex,
    gemini_cli,
    agent_vcr,
    contextlens,
    pairs,
    otel,
    llamaindex,
    langchain,
    messages,
)
_RECORDS_TO_RECOGNISE = 20_000


def read_session(source: Source) -> Session:
    recognised = (
        reader
        for record in islice(source.peek(), _RECORDS_TO_RECOGNISE)
        for reader in READERS
        if reader.recognises(record)
    )
    reader = next(recognised, None)
    session = reader.read(source) if reader else None
    if not session or not any(request.billed for request in session.requests):
        raise _no_requests(source, session)
    session.name = Path(source.name).name
    note_source(session, source)
    finish(session)
    return session


def _no_requests(source: Source, session: Session | None) -> InputError:
    formats = f"Give one of these: {', '.join(reader.FORMAT for reader in READERS)}, request body or earlier report."
    if session:
        failed = "".join(f" {notice.message}" for notice in session.notices if notice.code == "failed_calls")
        cause = f"this {session.format} holds no answered request.{failed}"
    elif source.damaged_lines:
        cause = f"line {source.damaged_lines[0]} is not valid JSON or is cut short, and no request was found."
    else:
        cause = "no request was found in it."
    is_broken_json = bool(source.damaged_lines) and source.starts_like_json
    return (InputError if is_broken_json else NotATranscriptError)(f"{source.name}: {cause} {formats}")
