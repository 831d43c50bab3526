"""What the templates of a session and of a history both need."""

from collections.abc import Iterable
from functools import lru_cache, partial

from markupsafe import Markup, escape
from msgspec import Struct

from tokenreport.render.markdown import finding_markdown
from tokenreport.render.page.advice import Advice
from tokenreport.render.page.limits import LimitsView
from tokenreport.render.summary import Summary
from tokenreport.schema.rows import PromptRow, RequestRow
from tokenreport.schema.sums import add_costs
from tokenreport.support.figures import dollars, with_spans

_LONGEST_NAME = 48  # a longer word is a path, which may as well break where it stands


class Spent(Struct, frozen=True):
    """The sum of some requests."""

    requests: int
    tokens: int
    usd: float | None
    unpriced_tokens: int = 0

    @property
    def cost(self) -> str:
        return dollars(self.usd, self.unpriced_tokens)


def spent_on(requests: list[RequestRow]) -> Spent:
    return Spent(
        requests=sum([request.count for request in requests]),
        tokens=sum([request.input_tokens + request.output_tokens for request in requests]),
        usd=add_costs([request.cost_usd for request in requests]),
        unpriced_tokens=sum([request.unpriced_tokens for request in requests]),
    )


def spent_on_prompt(prompt: PromptRow) -> Spent:
    tokens = prompt.input_tokens + prompt.output_tokens
    return Spent(requests=prompt.requests, tokens=tokens, usd=prompt.cost_usd, unpriced_tokens=prompt.unpriced_tokens)


def prompt_name(prompt: PromptRow) -> str:
    return in_a_row([f"Prompt {prompt.number}" if prompt.number else "Other prompts", prompt.title])


def in_a_row(facts: Iterable[str]) -> str:
    return " · ".join(filter(None, facts))


class Row(Struct, frozen=True):
    name: str
    spent: Spent
    note: str = ""
    session: int = 0  # an index into `sessions`


class Table(Struct, kw_only=True):
    """What a reader without scripts sees of a table: its costliest rows, and how many it has."""

    rows: list[Row]
    count: int


def costliest(rows: Iterable[Row], most: int) -> Table:
    ranked = sorted(rows, key=lambda row: (row.spent.usd or 0, row.spent.tokens), reverse=True)
    return Table(rows=ranked[:most], count=len(ranked))


def shared_context(summary: Summary) -> dict[str, object]:
    return {
        "report": summary.report,
        "summary": summary,
        "advice": Advice(summary),
        "limits": LimitsView(summary.report),
        "prose": _prose,
        "unbroken": _unbroken,
        "markdown": partial(finding_markdown, summary),
    }


@lru_cache(maxsize=1024)  # the sessions of a history share most of their sentences
def _prose(sentence: str) -> Markup:
    label = '<span class="label">{}</span>'.format
    return Markup(with_spans(str(escape(sentence)), plain=_with_whole_names, label=label, code=_code))


def _code(text: str) -> str:
    return f"<code>{_with_whole_names(text)}</code>"


@lru_cache(maxsize=1024)
def _unbroken(text: str) -> Markup:
    return Markup(_with_whole_names(str(escape(text))))


def _with_whole_names(text: str) -> str:
    """Mark the models, dates and options, which a browser would break at any hyphen."""
    if "-" not in text:
        return text
    return " ".join([f'<span class="unbroken">{word}</span>' if _is_name(word) else word for word in text.split(" ")])


def _is_name(word: str) -> bool:
    """Tell "gpt-5" and "codex-mini-latest" from a word such as "re-reading"."""
    return "-" in word and len(word) <= _LONGEST_NAME and (word.count("-") > 1 or any(map(str.isdigit, word)))
