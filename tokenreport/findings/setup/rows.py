"""Build one session's set-up table."""

import re
from collections import Counter

from msgspec import Struct

from tokenreport.charge.pricing.rates import usd
from tokenreport.findings.context import RuleContext
from tokenreport.findings.setup.installed import Installed, size_in_one_context
from tokenreport.privacy.labels import Labeller
from tokenreport.schema.setup import SetupPiece, SetupRow
from tokenreport.support.patterns import regex

_MOST_SECTIONS = 20
_FENCE_OR_HEADING = regex(r"^ {0,3}(?:(?P<fence>```|~~~)|(?P<marks>#{1,6})[ \t]+(?P<heading>[^\n]+))", re.MULTILINE)
_LEVELS = 2  # deeper headings stay inside their section


def setup_rows(context: RuleContext) -> list[SetupRow]:
    return [_row(context, thing) for thing in context.installed]


def shown_name(thing: Installed, labeller: Labeller) -> str:
    if thing.kind == "instructions" and thing.name:
        return labeller.path(thing.name)
    if thing.kind in ("harness", "instructions", "tool"):
        return source_of(thing, labeller)
    return labeller.safe(thing.name)


def source_of(thing: Installed, labeller: Labeller) -> str:
    """Return what may be said of an installed thing at every level of detail."""
    if thing.kind == "tool":
        return labeller.source("tool_schema", thing.name)
    if thing.kind == "harness" or not thing.name:
        return labeller.source(next(iter(thing.shares)).block.region, thing.name)
    return thing.kind


def _row(context: RuleContext, thing: Installed) -> SetupRow:
    labeller, shares = context.labeller, thing.shares
    tokens = size_in_one_context(shares)
    name = shown_name(thing, labeller)
    is_projects_file = thing.kind == "instructions" and bool(thing.name) and not name.startswith("~")
    pieces = _tools(thing, labeller) if thing.tool_uses else _sections(thing, tokens, labeller)
    return SetupRow(
        kind=thing.kind,
        name=name,
        source=source_of(thing, labeller),
        project=labeller.project if is_projects_file else "",
        harnesses=[context.session.harness.id],
        tokens=tokens,
        input_tokens=round(sum([share * account.input_tokens for account, share in shares.items()])),
        cost_usd=usd(sum([share * account.cost for account, share in shares.items()])) if context.is_priced else None,
        uses=len(thing.used_at),
        pieces=pieces,
        blocks=[account.id for account in shares],
        shares=[round(share, 9) for share in shares.values()],
        used_at=sorted(thing.used_at),
    )


def _tools(server: Installed, labeller: Labeller) -> list[SetupPiece]:
    whole = sum([share * account.input_tokens for account, share in server.shares.items()])
    sent: Counter[str] = Counter()
    sizes = {}
    for schema in server.schemas:
        sent[schema.block.name] += schema.input_tokens
        sizes[schema.block.name] = schema.tokens
    return [
        SetupPiece(
            label=labeller.safe(name), tokens=sizes[name], share=round(tokens / whole, 6), uses=server.tool_uses[name]
        )
        for name, tokens in sent.most_common()
    ]


def _sections(thing: Installed, tokens: int, labeller: Labeller) -> list[SetupPiece]:
    if not thing.text:
        return []
    largest = sorted(sections_of(thing.text), key=lambda section: -section.characters)[:_MOST_SECTIONS]
    pieces = []
    for section in largest:
        first, last, share = section.first_line, section.last_line, section.characters / len(thing.text)
        pieces.append(
            SetupPiece(
                label=f"line {first}" if first == last else f"lines {first}–{last}",
                heading=labeller.title(section.heading),
                tokens=round(share * tokens),
                share=round(share, 6),
            )
        )
    return pieces


class Section(Struct, frozen=True):
    heading: str
    first_line: int
    last_line: int
    characters: int


def sections_of(text: str) -> list[Section]:
    """Split Markdown at its headings. A text that is all one section gives none."""
    headings, fence = [], ""
    for found in _FENCE_OR_HEADING.finditer(text):
        if found["fence"] and fence in ("", found["fence"]):
            fence = "" if fence else found["fence"]
        elif found["marks"] and not fence:
            headings.append(found)
    levels = sorted({len(found["marks"]) for found in headings})[:_LEVELS]
    starts = {0: ""} | {found.start(): found["heading"] for found in headings if len(found["marks"]) in levels}
    sections, line = [], 1
    for (start, heading), end in zip(starts.items(), [*list(starts)[1:], len(text)], strict=True):
        body = text[start:end]
        if body.strip():
            last_line = line + body.rstrip().count("\n")
            sections.append(
                Section(heading=heading.strip("# \t\r"), first_line=line, last_line=last_line, characters=len(body))
            )
        line += body.count("\n")
    return sections if len(sections) > 1 else []
