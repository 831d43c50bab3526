"""Read bytes as lines of UTF-8, and tell a file's kind from its start."""

import io
import json
import re
from collections import deque
from collections.abc import Iterator

from tokenreport.read.source.stream import CHUNK, MEGABYTE, ByteStream, Chunks
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.patterns import regex

MAX_LINE = 256 * MEGABYTE

_PADDING = "\0\ufeff \t\r\n"
_JSON_START = regex(r'\{\s*("|\}|$)|\[\s*([{\[]|$)')
_LINE_OF_JSON = regex(r"^[\0\ufeff \t]*[{\[]", re.MULTILINE)
_CONVERSATION_KEY = regex(
    r'"(messages|role|parentUuid|sessionId|usage|usageMetadata|choices|resourceSpans|\w*(input|prompt)_?[tT]okens)"\s*:'
)


class Text:
    def __init__(self, name: str, stream: ByteStream) -> None:
        self._name = name
        encoding = json.detect_encoding(stream.opening[:4].replace(bytes(4), b""))  # NUL fill is not UTF-32
        self._encoding = encoding
        self.opening = stream.opening.decode(encoding, "replace").lstrip(_PADDING)
        if _is_binary(self.opening):
            raise NotATranscriptError(f"{name}: this is a binary file. Give a transcript; unpack an archive first.")
        too_long = self.refusal(
            f"a line is longer than the limit of {MAX_LINE // MEGABYTE} MB. "
            "Save it with one record a line (jq -c), or split it."
        )
        # The buffer must not refer back to this: with the collector off, every file opened would stay in memory.
        self._limited = _LimitedLines(stream, too_long)
        self._bytes = io.BufferedReader(self._limited, 4 * CHUNK)
        self._text = None if encoding == "utf-8" else io.TextIOWrapper(self._bytes, encoding, "replace", newline="\n")

    @property
    def closing(self) -> str:
        """Return the end of what has been read."""
        return b"".join(self._limited.last_chunks)[-CHUNK:].decode(self._encoding, "replace")

    @property
    def starts_like_json(self) -> bool:
        return bool(_JSON_START.match(self.opening))

    @property
    def mentions_conversation(self) -> bool:
        return bool(_CONVERSATION_KEY.search(self.opening))

    def lines(self) -> Iterator[bytes]:
        return map(str.encode, self._text) if self._text else self._bytes

    def rest(self) -> Iterator[bytes]:
        """Return all that `lines` has not yet given, in chunks."""
        while chunk := self._text.read(MEGABYTE).encode() if self._text else self._bytes.read(MEGABYTE):
            yield chunk

    def refusal(self, reason: str) -> InputError:
        """Make an error that a folder run passes over, unless this may be a transcript."""
        error = InputError if self.starts_like_json else NotATranscriptError
        return error(f"{self._name}: {reason}")


class _LimitedLines(Chunks):
    """Lines are measured as they pass, so that the limit stops the read before memory fills."""

    def __init__(self, stream: ByteStream, too_long: InputError) -> None:
        self._stream, self._too_long = stream, too_long
        self._line_length = 0
        self.last_chunks: deque[bytes] = deque(maxlen=2)

    def next_chunk(self, size: int) -> bytes:
        chunk = self._stream.next_chunk(size)
        if chunk:
            self.last_chunks.append(chunk)
        line_end = chunk.rfind(b"\n")
        self._line_length = self._line_length + len(chunk) if line_end < 0 else len(chunk) - line_end
        if self._line_length > MAX_LINE:
            raise self._too_long
        return chunk


def _is_binary(opening: str) -> bool:
    """Only what precedes the first line of JSON counts, since a crash can leave anything inside a transcript."""
    before_json = _LINE_OF_JSON.split(opening, maxsplit=1)[0]
    return "\0" in before_json or before_json.count("\ufffd") > max(8, len(before_json) // 4)
