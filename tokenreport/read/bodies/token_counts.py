"""Find token counts in JSON of any shape, by the words in their keys. This never says what a count means."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from tokenreport.session.model import TokenUsage
from tokenreport.support.json_values import Json, as_count, as_text, dump, parse
from tokenreport.support.patterns import regex

# What people, models and tools wrote. Numbers in it are not the log's own.
_FREE_FORM = frozenset(
    "args arguments artifact attachments function_call functionCall function_response functionResponse functions "
    "json logprobs parameters parsed response_format tool_calls toolCalls tool_kwargs toolConfig toolResult tools "
    "toolUse variables".split()
)
_WORD = regex("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_TOKEN_WORDS = frozenset(("tok", "toks", "usage", "usages"))
_OTHER_SUBJECTS = frozenset(
    "access auth budget cpu disk limit limits max price prices pricing rate refresh schema".split()
)
_OTHER_MEASURES = frozenset(
    "at bytes cap cost credits duration expires expiry first id ids index keep latency lifetime maximum memory min "
    "minimum ms overlap percent ratio remaining reserve reserved sec second seconds target threshold time timestamp "
    "trigger truncate ttl usd version window".split()
)
_INPUT_WORDS = frozenset("in input prompt sent".split())
_OUTPUT_WORDS = frozenset("out output completion completions generated received".split())
_DIRECTIONS = frozenset("in out sent received".split())  # of anything, so they mean tokens only with no other noun
_COUNTING_WORDS = frozenset("count n num total".split())
_NOT_CACHED_WORDS = frozenset("miss no non".split())
_MESSAGE_FRAMING = 8  # tokens

_Meaning = Literal["tokens", "input", "output", "not usage", "other measure", "other"]


class TokenCount(NamedTuple):
    key: str
    tokens: int


def find_token_counts(value: object, *, inside_usage: bool = False) -> Iterator[TokenCount]:
    """Return the token counts that are above zero.

    Limits such as `max_tokens` are left out, and so is anything inside a tool's call or result.
    """
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from find_token_counts(item, inside_usage=inside_usage)
    elif isinstance(value, dict) and not _is_tool_traffic(value):
        yield from _counts_in(value, inside_usage=inside_usage)


def _counts_in(fields: Json, *, inside_usage: bool) -> Iterator[TokenCount]:
    sides: dict[_Meaning, TokenCount] = {}
    for key, value in fields.items():
        meaning = _meaning(key)
        if meaning == "not usage" or (key == "content" and isinstance(value, dict)):
            continue
        if meaning == "tokens" and isinstance(value, str) and value.startswith("{"):
            value = parse(value)
        if isinstance(value, dict | list):
            inner = find_token_counts(value, inside_usage=inside_usage or meaning == "tokens")
            # Under a key such as `cost`, only a number that calls itself tokens is one.
            yield from (each for each in inner if meaning != "other measure" or _meaning(each.key) == "tokens")
        elif meaning == "other measure":
            continue
        elif meaning == "tokens" or inside_usage:
            if tokens := as_count(value):
                yield TokenCount(key, tokens)
        elif meaning != "other" and type(value) is int and value > 0:
            sides[meaning] = TokenCount(key, value)
    if len(sides) > 1:  # a number in and a number out, whatever holds them
        yield from sides.values()


def _is_tool_traffic(fields: Json) -> bool:
    kind = as_text(fields.get("type"))
    is_part = "tool" in kind or kind.startswith(("function_call", "mcp_")) or kind.endswith("_call_output")
    return fields["role"] in ("tool", "function") if "role" in fields else is_part


@lru_cache(maxsize=4096)
def _meaning(key: str) -> _Meaning:
    words = _words(key)
    if key in _FREE_FORM or words & _OTHER_SUBJECTS:
        return "not usage"
    if words & _OTHER_MEASURES:
        return "other measure"
    says_tokens = "tokens" in key.lower() or ("token" in words and len(words) > 1)
    if says_tokens or words & _TOKEN_WORDS or words >= {"eval", "count"}:
        return "tokens"
    if words & _DIRECTIONS and len(_words(key.rpartition(".")[2]) - _COUNTING_WORDS) > 1:
        return "other"
    if words & _INPUT_WORDS:
        return "input"
    return "output" if words & _OUTPUT_WORDS else "other"


@lru_cache(maxsize=4096)
def _words(key: str) -> frozenset[str]:
    return frozenset(word.lower() for word in _WORD.findall(key))


def is_usage(count: TokenCount) -> bool:
    """Tell whether it counts what a call was sent or wrote. A context's size, or a bare total, does not."""
    return bool(_words(count.key) & (_INPUT_WORDS | _OUTPUT_WORDS))


def names_tokens(count: TokenCount) -> bool:
    """Tell whether the key itself names tokens, unlike a number that only lies under a key such as `usage`."""
    return _meaning(count.key) != "other"


def is_size_of(counts: list[TokenCount], content: object) -> bool:
    """Tell whether this is one plain count that its text can explain, as data sets and chat stores note beside it."""
    if len(counts) != 1 or not content:
        return False
    is_plain = _words(counts[0].key) - _COUNTING_WORDS in ({"token"}, {"tokens"})
    return is_plain and counts[0].tokens <= _MESSAGE_FRAMING + len(dump(content).encode()) // 2


def is_misread(logged: Json, usage: TokenUsage) -> bool:
    """Tell whether the log counts cached tokens, or output, under a name that was not read."""
    has_cache = bool(usage.cache_read or usage.cache_write)
    for count in find_token_counts(logged | {"iterations": None}, inside_usage=True):
        words = _words(count.key)
        is_cache = bool(words & {"cache", "cached"}) and not words & _NOT_CACHED_WORDS
        if (is_cache and not has_cache) or (words & _OUTPUT_WORDS and not usage.output):
            return True
    return False
