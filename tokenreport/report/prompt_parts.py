"""Divide prompts among merged request rows, since one prompt can run past midnight or use several models."""

from collections.abc import Hashable, Iterable, Sequence
from operator import attrgetter

from msgspec.structs import replace

from tokenreport.report.build.summaries import prompt_row, usage_of
from tokenreport.schema.report import Report
from tokenreport.schema.rows import PromptPart, PromptRow, RequestRow
from tokenreport.schema.sums import add_rows
from tokenreport.schema.work import prompt_outcomes, summed_outcomes
from tokenreport.support.grouping import grouped

_SUMS = (
    *("requests", "input_tokens", "output_tokens", "cost_usd", "wake_up_cost_usd", "carried_cost_usd"),
    *("model_seconds", "tool_seconds", "person_seconds"),
)


def prompt_pieces(report: Report, groups: Sequence[Hashable]) -> list[PromptRow]:
    """Return a row for each part of each prompt. `groups` has one item for each request, and no part spans two."""
    requests = report.requests
    if report.has_placements:
        titles = {(prompt.session, prompt.number): prompt.title for prompt in report.prompts}
        keys = [(row.session, row.prompt, group) for row, group in zip(requests, groups, strict=True)]
        return [
            _piece([requests[index] for index in indexes], indexes[0], number, titles.get((session, number), ""))
            for (session, number, _), indexes in grouped(range(len(requests)), keys.__getitem__).items()
        ]
    stored = grouped((piece for row in report.prompts for piece in _divided(row)), lambda piece: groups[piece.request])
    pieces = []
    for group, indexes in grouped(range(len(requests)), groups.__getitem__).items():
        own, usage = stored.get(group, []), usage_of([requests[index] for index in indexes])
        sums = sum(piece.requests for piece in own), sum(piece.input_tokens for piece in own)
        # Earlier releases stored a prompt whole under its first row, so its part of any one row is not known.
        is_known = sums == (usage.requests, usage.input_tokens)
        pieces += own if is_known else [_piece([requests[index]], index, number=0, title="") for index in indexes]
    return pieces


def joined_prompts(pieces: Iterable[PromptRow]) -> list[PromptRow]:
    """Return one row for each prompt, with its `parts` if it lies in several request rows."""
    prompts = []
    for _, own in sorted(grouped(pieces, attrgetter("session", "number")).items()):
        rows = [summed_pieces(same) for same in grouped(own, attrgetter("request")).values()]
        parts = [
            PromptPart(row.request, **{field: getattr(row, field) for field in _SUMS}, **summed_outcomes([row]))
            for row in rows
        ]
        prompts.append(replace(summed_pieces(rows), parts=parts) if len(rows) > 1 else rows[0])
    return prompts


def summed_pieces(pieces: list[PromptRow]) -> PromptRow:
    if len(pieces) == 1:
        return pieces[0]
    is_known = any(piece.commits is not None for piece in pieces)
    return add_rows(pieces, _SUMS, **prompt_outcomes(pieces, is_known=is_known))


def _divided(prompt: PromptRow) -> list[PromptRow]:
    pieces = [
        replace(
            prompt,
            request=part.request,
            parts=[],
            **{field: getattr(part, field) for field in _SUMS},
            **prompt_outcomes([part], is_known=prompt.commits is not None),
        )
        for part in prompt.parts
    ]
    for piece in pieces:
        piece.unpriced_tokens = piece.input_tokens + piece.output_tokens if piece.cost_usd is None else 0
    return pieces or [prompt]


def _piece(rows: list[RequestRow], first: int, number: int, title: str) -> PromptRow:
    return replace(prompt_row(rows, first, number, title), unpriced_tokens=sum([row.unpriced_tokens for row in rows]))
