"""Replay each session under every combination of the choices that change each other's savings.

The results are sums, so a history chooses its plan from its rollup, and opens no profile.
"""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from tokenreport.charge.pricing import PriceBook
from tokenreport.findings.what_ifs.cache_lifetime import other_lifetime, with_lifetime
from tokenreport.findings.what_ifs.context_limit import LIMITS, under_limits
from tokenreport.findings.what_ifs.conversations import PER_MILLION, Conversation, last_request
from tokenreport.findings.what_ifs.effort import PLANNED_EFFORT, thinking_by_level
from tokenreport.findings.what_ifs.fresh_start import new_tasks, started_afresh
from tokenreport.findings.what_ifs.newer_model import newer_model, on_model
from tokenreport.findings.what_ifs.replay import ReplayContext
from tokenreport.findings.what_ifs.shortening import Change
from tokenreport.schema.plan import ReplayedBill, ReplayTable
from tokenreport.schema.report import Report
from tokenreport.schema.sums import add_rows
from tokenreport.support.grouping import grouped

# Under the lowest limit, a large system prompt and the files read again leave too little room to work in.
PLANNED_LIMITS = LIMITS[1:]
_FEWEST_REQUESTS = 10
_PLACES = 9
_SUMS = ("compactions", "cost_usd", "prefix_usd", "history_usd", "read_usd", "missed_usd", "output_usd")

Choices = tuple[str, bool, bool]  # the first three fields of a bill


def replay_tables(context: ReplayContext) -> list[ReplayTable]:
    profile, prices = context.profile, context.prices
    by_session = grouped(context.conversations, lambda conversation: conversation[0].row.session)
    thinking = grouped(
        thinking_by_level(profile).get(PLANNED_EFFORT, []), lambda entry: profile.requests[entry.request].session
    )
    tables = []
    for session, conversations in by_session.items():
        table = _table(profile, conversations, prices)
        for entry in thinking.get(session, []):
            rates = profile.requests[entry.request].rates
            written = 0 if rates is None else entry.output_tokens * profile.rates[rates].output * PER_MILLION
            table.thinking_output_usd = round(table.thinking_output_usd + written, _PLACES)
            table.thinking_input_usd = round(table.thinking_input_usd + (entry.cost_usd or 0) - written, _PLACES)
        tables.append(table)
    return merge_tables(tables)


def merge_tables(tables: Iterable[ReplayTable]) -> list[ReplayTable]:
    groups = grouped(tables, lambda table: (table.harness, table.newer_model, table.other_lifetime))
    return [group[0] if len(group) == 1 else _merged(group) for group in groups.values()]


def present_by_harness(tables: Iterable[ReplayTable]) -> dict[str, ReplayTable]:
    """Return how each harness's latest sessions ran."""
    return {harness: _present_of(own) for harness, own in grouped(tables, lambda table: table.harness).items()}


def _present_of(tables: list[ReplayTable]) -> ReplayTable:
    """Return the table of the latest session, with the compaction of the latest long one."""
    latest = max(reversed(tables), key=lambda table: (not table.is_brief, table.ended))
    long = max(reversed(tables), key=lambda table: table.long_ended)
    return replace(latest, long_ended=long.long_ended, compacted_at=long.compacted_at)


class Bills:
    """This looks up one table's bill under some choices."""

    def __init__(self, table: ReplayTable) -> None:
        self.listed = {(bill.context, bill.has_newer_model, bill.has_other_lifetime): bill for bill in table.bills}

    def under(self, choices: Choices) -> ReplayedBill:
        listed = self.listed
        return listed.get(choices) or listed.get(("", *choices[1:])) or ReplayedBill(*choices, 0, 0, 0, 0, 0, 0, 0)


def _merged(tables: list[ReplayTable]) -> ReplayTable:
    parts = list(map(Bills, tables))
    bills = [
        add_rows([part.under(choices) for part in parts], _SUMS, context=choices[0])
        for choices in sorted({choices for part in parts for choices in part.listed})
    ]
    sums = add_rows(tables, ("thinking_output_usd", "thinking_input_usd"))
    return replace(
        _present_of(tables),
        bills=bills,
        thinking_output_usd=sums.thinking_output_usd,
        thinking_input_usd=sums.thinking_input_usd,
    )


def _table(profile: Report, conversations: list[Conversation], prices: PriceBook) -> ReplayTable:
    last = last_request(conversations)
    session = profile.sessions[last.row.session]
    model, lifetime = newer_model(conversations, prices), other_lifetime(conversations)
    variants = {(False, False): conversations}
    if lifetime:
        variants[False, True] = with_lifetime(conversations, lifetime)
    if model:
        variants |= {(True, relived): on_model(each, model, prices) for (_, relived), each in variants.items()}
    starts = new_tasks(profile, conversations)
    main = next(conversation for conversation in conversations if conversation[-1] is last)
    peak = max([request.size for request in main])
    was_compacted = peak > LIMITS[0] and any("compaction" in request.row.events for request in main)
    return ReplayTable(
        harness=session.harness,
        newer_model=model,
        other_lifetime=lifetime,
        bills=[bill for variant, each in variants.items() for bill in _bills(each, *variant, starts=starts)],
        ended=session.ended or 0,
        is_brief=session.requests < _FEWEST_REQUESTS,
        model=last.row.model,
        effort=last.row.effort,
        long_ended=(session.ended or 1) if was_compacted or peak > PLANNED_LIMITS[0] else 0,
        compacted_at=peak if was_compacted else 0,
    )


def _bills(
    conversations: list[Conversation], has_newer_model: bool, has_other_lifetime: bool, *, starts: dict[int, int]
) -> Iterator[ReplayedBill]:
    sent = prefix = read = missed = output = 0.0
    for conversation in conversations:
        for request in conversation:
            cost = request.cost_below(request.size)
            sent += cost
            prefix += request.cost_below(request.prefix)
            read += request.read * request.rates.cache_read
            output += request.output * request.rates.output
            if request.missed:
                missed += cost
    changes = {"": Change()} | {str(size): each for size, each in under_limits(conversations, PLANNED_LIMITS).items()}
    if starts:
        changes["fresh_start"] = started_afresh(conversations, starts)
    for context, change in changes.items():
        history = sent - prefix + change.history
        parts = sent + output + change.cost, prefix, history, read + change.read, missed + change.missed, output
        dollars = (round(part * PER_MILLION, _PLACES) for part in parts)
        yield ReplayedBill(context, has_newer_model, has_other_lifetime, change.restarts, *dollars)
