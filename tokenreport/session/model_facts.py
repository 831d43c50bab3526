"""This table holds everything that is known about a model from its name, prices aside."""

import re
from functools import cache
from typing import Any, Literal, NamedTuple

from tokenreport.support.patterns import regex

Provider = Literal["anthropic", "openai", "google", "other"]
# "stand-in" serves models whose tokenizer is not public, and divides totals that usage has fixed.
Tokenizer = Literal["cl100k_base", "o200k_base", "stand-in"]

FIVE_MINUTES, THIRTY_MINUTES, ONE_HOUR, TWELVE_HOURS = 300, 1800, 3600, 43_200


class ModelFacts(NamedTuple):
    provider: Provider = "other"
    series: str = ""  # such as opus
    version: tuple[int, int] = (0, 0)

    tokenizer: Tokenizer = "stand-in"
    text_scale: float = 1.0  # its tokens for each of that tokenizer's
    schema_scale: float = 0.6  # the same, for the notation in a tool's JSON schema
    call_framing: int = 8  # tokens around each tool call
    result_framing: int = 6
    schema_framing: int = 0
    reply_framing: int = 3
    tool_prompt: int = 0  # the provider's hidden explanation of tool use
    logs_thinking: bool = False  # usage always says how much of the output was thinking

    image_rule: Literal["tiles", "patches", "plain tiles"] = "tiles"
    image_edge: int = 2048  # a larger image is shrunk to this many pixels
    image_unit: int = 512  # the side of a tile or patch
    image_unit_tokens: float = 170
    image_base_tokens: int = 85
    most_image_units: int = 0

    caches_on_request: bool = False  # it caches only what a request marks, and logs each write
    cache_lifetime: int = ONE_HOUR
    long_cache_lifetime: int = 0
    shortest_cached_prefix: int = 1024

    # Gaps in the price list.
    long_write_factor: float = 0  # of the input rate
    fast_factor: float = 0
    speed_suffixes: tuple[tuple[str, str], ...] = ()  # last words of its name, with the speed or tier that each means
    us_only_factor: float = 0
    search_fee: float | None = None  # dollars a thousand
    media_costs_as_text: bool = False  # audio and images have a rate of their own only where one is listed
    unlisted_long_context: int = 0  # above this many tokens, input costs twice and output 1.5 times as much

    otel_provider: str = ""
    siblings: tuple[str, ...] = ()  # the provider's current models


class _FactsRow(NamedTuple):
    provider: Provider
    series: str  # empty for all
    since: tuple[int, int]
    facts: dict[str, Any]


# Every row that matches applies, in order, so a later row states only what changed.
_TABLE = (
    _FactsRow("anthropic", "", (0, 0), {
        "text_scale": 1.12, "schema_scale": 1.12, "call_framing": 42, "result_framing": 12, "schema_framing": 18,
        "tool_prompt": 313, "image_rule": "patches", "image_edge": 1568, "image_unit": 28, "image_unit_tokens": 1,
        "most_image_units": 1568, "caches_on_request": True, "cache_lifetime": FIVE_MINUTES,
        "long_cache_lifetime": ONE_HOUR, "long_write_factor": 2, "search_fee": 10, "otel_provider": "anthropic",
        "siblings": ("claude-haiku-5-5", "claude-sonnet-5-6", "claude-opus-5-6", "claude-fable-5-2"),
    }),
    _FactsRow("anthropic", "haiku", (0, 0), {"shortest_cached_prefix": 2048}),
    _FactsRow("anthropic", "sonnet", (4, 0), {"unlisted_long_context": 200_000}),
    _FactsRow("anthropic", "sonnet", (4, 1), {"unlisted_long_context": 0}),
    _FactsRow("anthropic", "", (4, 5), {"tool_prompt": 496}),
    _FactsRow("anthropic", "haiku", (4, 5), {"shortest_cached_prefix": 4096}),
    _FactsRow("anthropic", "opus", (4, 5), {"shortest_cached_prefix": 4096}),
    _FactsRow("anthropic", "", (4, 6), {"us_only_factor": 1.1}),
    _FactsRow("anthropic", "opus", (4, 6), {"fast_factor": 6, "speed_suffixes": (("fast", "fast"),)}),
    _FactsRow("anthropic", "", (4, 7), {
        "text_scale": 1.5, "schema_scale": 1.5, "call_framing": 55, "tool_prompt": 675, "image_edge": 2576,
        "most_image_units": 4784,
    }),
    _FactsRow("anthropic", "opus", (4, 7), {"shortest_cached_prefix": 2048}),
    _FactsRow("anthropic", "", (4, 8), {"tool_prompt": 290, "shortest_cached_prefix": 1024, "fast_factor": 0}),
    _FactsRow("anthropic", "", (5, 0), {"tool_prompt": 286, "shortest_cached_prefix": 512}),
    _FactsRow("anthropic", "sonnet", (5, 0), {"tool_prompt": 354, "shortest_cached_prefix": 1024}),
    _FactsRow("anthropic", "sonnet", (5, 1), {"tool_prompt": 286, "shortest_cached_prefix": 512}),
    _FactsRow("openai", "", (0, 0), {
        "tokenizer": "cl100k_base", "tool_prompt": 5, "logs_thinking": True, "long_write_factor": 2.5,
        "otel_provider": "openai", "siblings": ("gpt-6-luna", "gpt-6.1-terra", "gpt-6.2-sol", "gpt-6.3-astra"),
    }),
    _FactsRow("openai", "", (4, 1), {"tokenizer": "o200k_base"}),
    _FactsRow("openai", "", (5, 0), {
        "tool_prompt": 88, "reply_framing": 2, "image_base_tokens": 70, "image_unit_tokens": 140, "search_fee": 10,
        "speed_suffixes": (("fast", "priority"), ("ultrafast", "ultrafast")),
    }),
    _FactsRow("openai", "", (5, 2), {
        "image_rule": "patches", "image_unit": 32, "image_unit_tokens": 1.2, "most_image_units": 2500,
    }),
    _FactsRow("openai", "", (5, 6), {"cache_lifetime": THIRTY_MINUTES, "long_cache_lifetime": TWELVE_HOURS}),
    _FactsRow("google", "", (0, 0), {
        "image_rule": "plain tiles", "image_unit": 768, "image_unit_tokens": 258, "otel_provider": "gcp.gemini",
        "siblings": ("gemini-3.5-flash-lite", "gemini-3.8-flash", "gemini-4-argon"), "media_costs_as_text": True,
    }),
)  # fmt: skip

_CLAUDE = regex(r"claude-(?:(?P<series>[a-z]+)-)?(?P<major>\d)(?:[-.](?P<minor>\d)(?!\d))?(?:-(?P<later>[a-z]+))?")
_OPENAI = regex(r"gpt-(?P<major>\d+)(?:\.(?P<minor>\d+))?(?P<omni>o)?|(?:^|/)(?P<reasoner>o\d\b|codex)")
_GEMINI = regex(r"gemini-(?P<major>\d+)(?:\.(?P<minor>\d+))?")


@cache
def facts_of(model: str) -> ModelFacts:
    provider, series, version = _family(model.lower()[:200])
    facts: dict[str, Any] = {}
    for row in _TABLE:
        if row.provider == provider and row.series in ("", series) and version >= row.since:
            facts |= row.facts
    return ModelFacts(provider=provider, series=series, version=version, **facts)


@cache
def newer_model_than(model: str) -> str:
    """Return the current model of the same family, such as Opus or Sol, if that is a later version."""
    facts = facts_of(model)
    later = (each for each in facts.siblings if facts_of(each).version > facts.version)
    return next((each for each in later if _family_words(each) == _family_words(model)), "")


def _family_words(model: str) -> set[str]:
    return set(re.findall("[a-z]+", model.lower())) - {"preview", "latest"}


def _family(name: str) -> tuple[Provider, str, tuple[int, int]]:
    if found := _CLAUDE.search(name):
        return "anthropic", found["series"] or found["later"] or "", _version(found)
    if found := _OPENAI.search(name):
        # The reasoning series frames and counts text as GPT-5 does, and GPT-4o as GPT-4.1 does.
        if found["reasoner"]:
            return "openai", "", (5, 0)
        return "openai", "", (4, 1) if found["omni"] else _version(found)
    if found := _GEMINI.search(name):
        return "google", "", _version(found)
    return "other", "", (0, 0)


def _version(found: re.Match[str]) -> tuple[int, int]:
    return int(found["major"]), int(found["minor"] or 0)
