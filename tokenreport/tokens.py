"""Count tokens with the tables that ship in the package. This is the only module that imports tiktoken."""

from binascii import a2b_base64
from functools import cache
from importlib.resources import files
from itertools import count as numbers
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tiktoken import Encoding

Table = Literal["cl100k_base", "o200k_base"]

SAMPLE_LENGTH = 768
_PIECE_LENGTH = 20_000  # the tokenizer fails on very long runs of one character

# How each table's text is split before merging. These are part of the tables' definitions.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_WORDS: dict[Table, str] = {
    "cl100k_base": rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*",
    "o200k_base": rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*",
}
_SPACES = r"|\s*[\r\n]+|\s+(?!\S)|\s+"
# Without the look-ahead the split is twice as fast, and counts move by under 2%.
_SPACES_WITHOUT_LOOKAHEAD = r"|\s*[\r\n]+|\s+"


def count(text: str, table: Table) -> int:
    encode = _encoding(table, _SPACES).encode_ordinary
    return sum(len(encode(text[start : start + _PIECE_LENGTH])) for start in range(0, len(text), _PIECE_LENGTH))


def approximate(text: str) -> float:
    """A count from the start, middle and end of the text: enough to divide a total that usage has fixed."""
    encode = _encoding("cl100k_base", _SPACES_WITHOUT_LOOKAHEAD).encode_ordinary
    if len(text) <= SAMPLE_LENGTH:
        return len(encode(text))
    third, middle = SAMPLE_LENGTH // 3, (len(text) - SAMPLE_LENGTH // 3) // 2
    return len(encode(text[:third] + text[middle : middle + third] + text[-third:])) * len(text) / SAMPLE_LENGTH


@cache
def _encoding(table: Table, spaces: str) -> "Encoding":
    from tiktoken import Encoding

    # Each line is a token in base64 and its rank, in rank order.
    words = files("tokenreport.assets").joinpath(f"vendor/{table}.tiktoken").read_bytes().split()
    ranks = dict(zip(map(a2b_base64, words[::2]), numbers()))
    return Encoding(table, pat_str=_WORDS[table] + spaces, mergeable_ranks=ranks, special_tokens={})
