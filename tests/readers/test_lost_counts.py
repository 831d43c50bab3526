"""A count that is null or missing in a call's usage comes from a total, or else the report says so."""

import re

import pytest
from builders import claude
from support import SAMPLES, analyse, warning_codes

from tokenreport.read.lost_counts import completed
from tokenreport.session.model import TokenUsage

KEYS = {
    "cline.json": ("inputTokens", "outputTokens"),
    "cline-task.json": ("tokensIn", "tokensOut"),
    "codex.jsonl": ("input_tokens", "output_tokens"),
    "copilot-cli.jsonl": ("inputTokens", "outputTokens"),
    "gemini-cli.json": ("input", "output"),
    "gemini-cli.jsonl": ("input", "output"),
    "har.json": ("completion_tokens",),
    "langchain.json": ("output_tokens",),
    "mini-swe-agent.json": ("completion_tokens",),
    "opencode.json": ("input", "output", "read", "write"),
    "pi.jsonl": ("input", "output"),
    "pydantic-ai.json": ("output_tokens",),
    "qwen-code.jsonl": ("promptTokenCount", "candidatesTokenCount", "input_token_count", "output_token_count"),
}


def figures(report):
    return report.totals.input_tokens, report.totals.output_tokens


@pytest.mark.parametrize(("name", "key"), [(name, key) for name, keys in KEYS.items() for key in keys])
def test_no_total_changes_in_silence(name, key, tmp_path):
    text, whole = (SAMPLES / name).read_text(), analyse(SAMPLES / name)
    counts = set(re.findall(rf'"{key}\\?": ?([1-9]\d*)', text))
    assert counts
    for count in counts:
        for loss in [rf"{key}\1null"] if key in ("read", "write") else [rf"{key}\1null", r"gone\1null"]:
            (tmp_path / name).write_text(re.sub(rf'(?<="){key}(\\?": ?){count}\b', loss, text))
            report = analyse(tmp_path / name)
            is_said = not report.totals.complete or "estimated_usage" in warning_codes(report)
            assert figures(report) == figures(whole) or is_said
            assert report.totals.input_tokens <= whole.totals.input_tokens


def test_claude_code_keeps_the_counts_that_are_left():
    session = claude().chat(2)
    whole = analyse(session)
    last = [record for record in session.records if record["type"] == "assistant"][-1]["message"]["usage"]
    lost, last["input_tokens"] = last["input_tokens"], None
    report = analyse(session)
    assert figures(report) == (whole.totals.input_tokens - lost, whole.totals.output_tokens)
    assert (warning_codes(report), report.totals.complete) == (["lost_counts"], False)


@pytest.mark.parametrize(
    ("fresh", "output", "total", "expected"),
    [
        (300, 5, 925, (300, 25, False)),
        (None, 5, 905, (300, 5, False)),
        (300, None, 905, (300, 5, False)),
        (None, None, 905, (0, 0, True)),
        (None, 5, None, (0, 5, True)),
        (None, 5, 5, (0, 5, True)),
    ],
)
def test_a_calls_total_makes_up_for_one_count(fresh, output, total, expected):
    usage = completed(
        TokenUsage(fresh=fresh or 0, cache_read=600, output=output or 0), total, fresh=fresh, output=output
    )
    assert (usage.fresh, usage.output, usage.lacks_count) == expected
