"""Count tokens with the tables that ship in the package. This is the only module that imports tiktoken."""

from binascii import a2b_base64
from functools import cache
from itertools import chain
from itertools import count as numbers
from typing import TYPE_CHECKING, NamedTuple

from tokenreport.session.model_facts import Tokenizer
from tokenreport.support.resources import package_file

if TYPE_CHECKING:
    from tiktoken import Encoding


_SLICE_LENGTH, _FEWEST_SLICES, _MOST_SLICES, _TEXT_PER_SLICE = 128, 5, 24, 200
_LONGEST_WORD = 24
_PIECE_LENGTH = 20_000  # the tokenizer fails on very long runs of one character
_CHUNK_BYTES = 1 << 16

# How text is split before merging, which is part of each table's definition.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_LEAD, _CONTRACTION = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
_CL100K_WORDS = rf"{_CONTRACTION}|{_LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*"
_O200K_WORDS = (
    rf"{_LEAD}{_UPPER}*{_LOWER}+{_CONTRACTION}?|{_LEAD}{_UPPER}+{_LOWER}*{_CONTRACTION}?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*"
)


class _Definition(NamedTuple):
    table: str
    pattern: str


# All that comes before a look-ahead is one group, which the regex engine then matches in one fast step.
_DEFINITIONS: dict[Tokenizer, _Definition] = {
    "cl100k_base": _Definition("cl100k_base", rf"(?:{_CL100K_WORDS}|\s+$|\s*[\r\n])|\s+(?!\S)|\s"),
    "o200k_base": _Definition("o200k_base", rf"(?:{_O200K_WORDS}|\s*[\r\n]+)|\s+(?!\S)|\s+"),
    # Without the look-ahead the split is faster still, and counts move by a few per cent.
    "stand-in": _Definition("cl100k_base", rf"{_CL100K_WORDS}|\s*[\r\n]+|\s+"),
}


def count_all(tokenizer: Tokenizer, texts: list[str]) -> list[int]:
    return [count(tokenizer, text) for text in texts]


def count(tokenizer: Tokenizer, text: str) -> int:
    encode = _encoding(tokenizer).encode_ordinary
    if len(text) <= _PIECE_LENGTH:
        return len(encode(text))
    return sum(len(encode(text[start : start + _PIECE_LENGTH])) for start in range(0, len(text), _PIECE_LENGTH))


def sample(text: str) -> str:
    """Evenly spaced slices of a long text: more of them for a longer one, whose size matters more."""
    if len(text) <= _FEWEST_SLICES * _SLICE_LENGTH:
        return text
    slices = min(max(len(text) // _TEXT_PER_SLICE, _FEWEST_SLICES), _MOST_SLICES)
    step = (len(text) - _SLICE_LENGTH) / (slices - 1)
    starts = [round(index * step) for index in range(slices)]
    return "".join([text[_at_space(text, start) : _at_space(text, start + _SLICE_LENGTH)] for start in starts])


def _at_space(text: str, place: int) -> int:
    """The next space, if it is near: a word that is cut in two counts as more tokens."""
    space = text.find(" ", place, place + _LONGEST_WORD)
    return place if space < 0 else space


@cache
def _encoding(tokenizer: Tokenizer) -> "Encoding":
    from tiktoken import Encoding

    table, pattern = _DEFINITIONS[tokenizer]
    with package_file("assets", f"vendor/{table}.tiktoken").open("rb") as file:
        # Each line is a token in base64 and its rank, in rank order. A little at a time stays in the CPU's cache.
        chunks = iter(lambda: file.read(_CHUNK_BYTES) + file.readline(), b"")
        tokens = chain.from_iterable(chunk.split()[::2] for chunk in chunks)
        ranks = dict(zip(map(a2b_base64, tokens), numbers()))
    return Encoding(tokenizer, pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
