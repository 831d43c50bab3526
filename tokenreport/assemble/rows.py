"""One session's requests, blocks, agents and rates, as the Report's rows."""

from collections import Counter, defaultdict
from itertools import chain

from tokenreport.ledger import Account, Ledger, Line
from tokenreport.model import Agent
from tokenreport.pricing.rates import PER_DOLLAR, Rates, per_million
from tokenreport.privacy.labels import Labeller
from tokenreport.report import NAMED_BY_PROMPT, REGIONS, AgentRow, Entry, Event, RatesRow, RequestRow

_REGION_INDEX = {region: index for index, region in enumerate(REGIONS)}


def number_prompts(ledger: Ledger) -> list[int]:
    """Each request's prompt. A subagent works for the prompt that started it."""
    numbers: list[int] = []
    current: dict[Agent, int] = {}
    latest = 0
    for line in ledger.lines:
        agent = line.request.agent
        if agent.is_top_level:
            if line.previous is None or line.brings_prompt:
                current[agent] = latest = latest + 1
        elif agent not in current:
            call = ledger.accounts.get(agent.spawned_by) if agent.spawned_by else None
            current[agent] = numbers[call.line] if call and call.line < line.number else max(latest, 1)
        numbers.append(current[agent])
    return numbers


def label_blocks(ledger: Ledger, labeller: Labeller, prompts: list[int]) -> list[str]:
    labels = []
    for block, account in ledger.accounts.items():
        is_subagents = ledger.lines[account.line].request.agent.role == "subagent"
        if block.region == "user_message":
            name = "Message to a subagent" if is_subagents else f"Prompt {prompts[account.line]}"
            labels.append(name + f" ({block.name})" * bool(block.name))
        elif block.region in NAMED_BY_PROMPT:
            name = "thinking on" if block.region == "thinking" else "reply to"
            labels.append(f"{'subagent ' * is_subagents}{name} prompt {prompts[account.line]}".capitalize())
        else:
            labels.append(labeller.label(block))
    return labels


def entry_rows(ledger: Ledger, labeller: Labeller, labels: list[str], *, excerpts: bool) -> list[Entry]:
    entries = []
    for block, account in ledger.accounts.items():
        call = ledger.accounts.get(block.call) if block.call else None
        entries.append(
            Entry(
                account.id,
                block.region,
                labels[account.id],
                labeller.source(block.region, block.name),
                account.tokens,
                account.basis,
                account.times_sent,
                account.input_tokens,
                account.output_tokens,
                account.cost / PER_DOLLAR if account.cost or ledger.lines[account.line].rates else None,
                account.line,
                block.line,
                call.id if call else None,
                labeller.excerpt(block) if excerpts else "",
            )
        )
    return entries


def agent_rows(ledger: Ledger, labeller: Labeller) -> dict[Agent, AgentRow]:
    rows = {}
    counts: Counter[str] = Counter()
    for agent in dict.fromkeys(line.request.agent for line in ledger.lines):
        role = "conversation" if agent.role == "main" and counts["main"] else agent.role
        counts[role] += 1
        name = role if role == "main" else f"{role} {counts[role] + (role == 'conversation')}"
        call = ledger.accounts.get(agent.spawned_by) if agent.spawned_by else None
        rows[agent] = AgentRow(name, 0, labeller.name(agent.kind), labeller.safe(agent.file), call.id if call else None)
    return rows


def rates_row(rates: Rates, labeller: Labeller) -> RatesRow:
    each = (rates.fresh, rates.cache_write, rates.long_write, rates.cache_read, rates.output)
    fresh, write, long_write, read, output = map(per_million, each)
    return RatesRow(labeller.safe(rates.model), fresh, write, long_write, read, output, rates.conditions)


class RequestRows:
    def __init__(self, ledger: Ledger, labeller: Labeller, agents: dict[Agent, AgentRow], prompts: list[int]) -> None:
        self._lines, self._labeller, self._agents, self._prompts = ledger.lines, labeller, agents, prompts
        self.rates = {rates: n for n, rates in enumerate(dict.fromkeys(x.rates for x in ledger.lines if x.rates))}
        self._stacks: defaultdict[Agent, list[tuple[int, int]]] = defaultdict(list)
        self._contexts: defaultdict[Agent, list[int]] = defaultdict(lambda: [0] * len(REGIONS))

    def build(self, missed: set[Line], trips: set[Line]) -> list[RequestRow]:
        return [self._row(line, missed=line in missed, trip=line in trips) for line in self._lines]

    def _row(self, line: Line, *, missed: bool, trip: bool) -> RequestRow:
        request, usage, rates = line.request, line.usage, line.rates
        largest = max(line.arrivals, key=_size, default=None)
        return RequestRow(
            model=self._labeller.safe(request.model) or (self._labeller.safe(rates.model) if rates else "unknown"),
            agent=self._agents[request.agent].name,
            input_tokens=usage.input,
            output_tokens=usage.output,
            cost_usd=line.cost / PER_DOLLAR if rates else None,
            cache_read_tokens=usage.cache_read,
            cache_write_tokens=usage.cache_write,
            costs=[cost / PER_DOLLAR if cost else 0 for cost in line.costs],
            context=self._context(line),
            long_write_tokens=usage.long_write,
            rates=self.rates[rates] if rates else None,
            prompt=self._prompts[line.number],
            time=int(request.time) if request.time else None,
            line=request.line,
            keep=line.keep,
            placed=list(chain.from_iterable(zip([each.id for each in line.placed], line.sizes, strict=True))),
            wrote=[value for account, size in line.wrote for value in (account.id, size)],
            fee_entry=line.fee_account.id if line.fee_account else None,
            added_tokens=sum(map(_size, line.arrivals)),
            largest_added=largest.id if largest else None,
            events=self._events(line, missed=missed),
            trip=trip,
            call_site=self._labeller.call_site(*request.call_site) if request.call_site else "",
        )

    def _context(self, line: Line) -> list[int]:
        stack, context = self._stacks[line.request.agent], self._contexts[line.request.agent]
        while len(stack) > line.keep:
            region, size = stack.pop()
            context[region] -= size
        for account, size in zip(line.placed, line.sizes, strict=True):
            region = _REGION_INDEX[account.block.region]
            stack.append((region, size))
            context[region] += size
        return context.copy()

    def _events(self, line: Line, *, missed: bool) -> list[Event]:
        request, before = line.request, None if line.previous is None else self._lines[line.previous]
        events: list[Event] = []
        is_new_prompt = not before or self._prompts[before.number] != self._prompts[line.number]
        if is_new_prompt and request.agent.is_top_level:
            events.append("prompt")
        if request.compacted or request.cleared:
            events.append("compaction")
        elif missed:
            events.append("miss")
        if before and before.request.model != request.model:
            events.append("model")
        return events


def _size(account: Account) -> int:
    return account.tokens
