"""Read text as numbered JSON records, however the file was saved."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import msgspec

from tokenreport.read.source.repair import MOST_FAILURES, decode, salvage
from tokenreport.read.source.samples import Samples
from tokenreport.read.source.stream import MEGABYTE, ByteStream, Readable
from tokenreport.read.source.text import Text
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.json_values import Json, as_objects
from tokenreport.support.patterns import regex

MAX_DOCUMENT = 1024 * MEGABYTE
MAX_NESTING = 200  # always read; the interpreter's own limit, which refuses, lies above this
MAX_LINES_BEFORE_FIRST_RECORD = 1000

_DENSITY_CHECKED_FROM = 2 * MEGABYTE
_MEMORY_ALWAYS_ALLOWED = 256 * MEGABYTE
_MEMORY_PER_BYTE = 7
# What opens an object, an array or a further value. Inside a string, a quotation mark has a backslash before it.
_BYTES_ONCE_DECODED = {
    **dict.fromkeys((b'{"', b'{ "', b"{\n", b"{\r"), 250),
    b"{}": 140,
    b"[": 90,
    **dict.fromkeys((b',"', b', "'), 28),
    b",": 32,
}
_NOT_MARKS = bytes(set(range(256)) - {mark[0] for mark in _BYTES_ONCE_DECODED})
_USAGE_KEY = regex(rb'(?:[uU]sage|tokens|usageMetadata)"\s*:\s*\{')

Shape = TypeVar("Shape")
Item = TypeVar("Item")


class Source:
    """A source is one input.

    A top-level array counts as its items, so JSON Lines, arrays and indented values read alike.
    """

    def __init__(self, name: str, file: Readable | ByteStream, path: Path | None = None) -> None:
        self.name, self.path = name, path
        self.damaged_lines: list[int] = []
        self.samples = Samples()
        self.has_lost_usage = False  # a damaged line held some, and none was saved from it
        self._text = Text(name, file if isinstance(file, ByteStream) else ByteStream(name, file))
        lines = self._text.lines()
        self._head = deque(_until_json(lines))
        self._first_json_line = len(self._head)
        self._lines = enumerate(chain(_drained(self._head), lines), 1)
        self._is_document = bool(self._head) and _opens_document(self._head[-1])
        self._peeked: list[tuple[int, Json]] = []

    @property
    def opening(self) -> str:
        """Return the start of the text."""
        return self._text.opening

    @property
    def closing(self) -> str:
        """Return the end of the text, once it has been read."""
        return self._text.closing

    @property
    def is_html(self) -> bool:
        return self.opening[:9].lower().startswith(("<!doctype", "<html", "<!--"))

    @property
    def starts_like_json(self) -> bool:
        return self._text.starts_like_json

    @property
    def is_mostly_prose(self) -> bool:
        """Tell whether the JSON read so far lay amid other text, as an example does in a manual or a program."""
        return not self.starts_like_json and max(self.damaged_lines, default=0) > self._first_json_line

    @property
    def may_be_broken_transcript(self) -> bool:
        """Settings with comments and logs with a torn line are broken JSON too, and are not meant."""
        if not (self.damaged_lines and self.starts_like_json):
            return False
        is_cut_short = not self._peeked and not self.opening.rstrip().endswith(("}", "]"))
        return is_cut_short or self._text.mentions_conversation

    @property
    def first_record(self) -> Json:
        """Return the first record, which is empty if there is none. It is not used up."""
        return next(self.peek(), {})

    def read_all(self) -> bytearray:
        document = bytearray().join(_drained(self._head))
        self._lines = enumerate(())
        for chunk in self._text.rest():
            document += chunk
            if len(document) > MAX_DOCUMENT:
                raise self._text.refusal(
                    "indented JSON is read whole, and this is over the limit of "
                    f"{MAX_DOCUMENT // MEGABYTE} MB. Save it with one record a line (jq -c)."
                )
        return document

    def peek(self) -> Iterator[Json]:
        """Return records from the start, without using them up. A web page has none."""
        if self.is_html:
            return
        if self._is_document:
            self._is_document = False
            self._peeked = self._decode(self.read_all(), line=0)
        yield from [record for _, record in self._peeked]
        for number, line in self._lines:
            records = self._decode(line, number)
            self._peeked += records
            yield from (record for _, record in records)
            if len(self.damaged_lines) > MAX_LINES_BEFORE_FIRST_RECORD + len(self._peeked):
                return

    def objects(self) -> Iterator[tuple[int, Json]]:
        """Yield every record with its line number, which is 0 inside an indented document."""
        return self.records(dict)

    def records(self, shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
        """Yield records as `objects` does, but decode only the fields that `shape` names, which is much faster."""
        next(self.peek(), None)
        peeked, self._peeked = deque(self._peeked), []
        yield from self._shaped(_drained(peeked), shape)
        decode_shape = msgspec.json.Decoder(shape).decode
        for number, line in self._lines:
            if len(line) > _DENSITY_CHECKED_FROM:
                self._check_density(line)
            try:
                record = decode_shape(line)
            except ValueError:
                yield from self._shaped(self._decode(line, number), shape)
            else:
                self.samples.offer(record, number, line)
                yield number, record

    def _shaped(self, records: Iterable[tuple[int, Json]], shape: type[Shape]) -> Iterator[tuple[int, Shape]]:
        for number, record in records:
            self.samples.offer(record, number, record)
            try:
                yield number, msgspec.convert(record, shape)
            except msgspec.ValidationError:
                self.damaged_lines.append(number or 1)

    def _check_density(self, data: bytes | bytearray) -> None:
        """Text takes about its own size in memory, and a tiny value dozens of times its size."""
        allowed = max(_MEMORY_ALWAYS_ALLOWED, _MEMORY_PER_BYTE * len(data))
        marks = data.translate(None, _NOT_MARKS)  # one quick pass, which clears nearly every file
        if len(marks) * max(_BYTES_ONCE_DECODED.values()) <= allowed:
            return
        if sum(data.count(mark) * size for mark, size in _BYTES_ONCE_DECODED.items()) > allowed:
            raise self._text.refusal(
                "it holds millions of small values in one piece, which is past the limit on memory. "
                "Save it with one record a line (jq -c '.[]'), or split it."
            )

    def _decode(self, data: bytes | bytearray, line: int) -> list[tuple[int, Json]]:
        if not data or data.isspace():
            return []
        if len(data) > _DENSITY_CHECKED_FROM:
            self._check_density(data)
        try:
            value = decode(data)
        except ValueError:
            salvaged = list(salvage(data, line or 1))
            self.damaged_lines += [number for number, record in salvaged if record is None]
            if line and _USAGE_KEY.search(data) and not _USAGE_KEY.search(msgspec.json.encode(salvaged)):
                self.has_lost_usage = True
            if not line and len(self.damaged_lines) >= MOST_FAILURES:
                cause = f"it is not valid JSON in {MOST_FAILURES} places or more, first at line {self.damaged_lines[0]}"
                error = InputError if self.may_be_broken_transcript else NotATranscriptError
                raise error(f"{self.name}: {cause}. Save the transcript again.") from None
            return [(number, record) for number, record in salvaged if record is not None]
        return [(line, record) for record in as_objects(value if isinstance(value, list) else [value])]


def _drained(items: deque[Item]) -> Iterator[Item]:
    """Yield each item, taken out of the queue so that its memory is freed once it has been used."""
    while items:
        yield items.popleft()


def _until_json(lines: Iterator[bytes]) -> list[bytes]:
    """Return the lines up to the first that starts like JSON; a terminal may have printed others before it."""
    head = []
    for line in islice(lines, MAX_LINES_BEFORE_FIRST_RECORD):
        head.append(line)
        start = line[:200].lstrip()
        if start.startswith((b"{", b"<")) or (start.startswith(b"[") and start[1:].lstrip()[:1] in b"{["):
            break
    return head


def _opens_document(line: bytes) -> bool:
    """Tell whether a value goes on past this line. A torn record can look the same; the repair step then reads it."""
    line = line.strip()
    return line.endswith((b"{", b"[", b",")) or (line.startswith(b"[") and not line.endswith(b"]"))
