"""Sizes and rates -> charges: every billed token and dollar belongs to exactly one block.

Providers cache prefixes, so within a request the rate depends only on a token's offset: reads come first, then
long-lived writes, then other writes, then fresh input. Each boundary therefore adds one amount to the rate of all the
blocks below it. That amount is noted on the topmost such block, and handed down when that block leaves the context,
so the work grows with requests plus placements, never with their product.
"""

from bisect import bisect_right
from collections import defaultdict

from msgspec import Struct

from tokenreport.charge.pricing.rates import Costs, Rates
from tokenreport.session.model import Agent, Basis, Block, Request, TokenUsage
from tokenreport.size.steps import SizedRequest, Sizes

SERVER_TOOL_FEE = "server tool fee"
MEDIA_PREMIUM = "audio and images, above the price of text"


class LedgerError(AssertionError):
    """The ledger does not balance. This is a fault in tokenreport, never in its input."""


class Placement(Struct, kw_only=True, gc=False):
    """A block's place in one agent's context, from the request numbered `start` until the one numbered `end`."""

    agent: Agent
    size: int
    start: int
    end: int = 0
    first_turn: int = 0  # how many requests the agent had made before `start`


class Account(Struct, kw_only=True, eq=False, gc=False):
    """One block's charges over its whole life."""

    id: int
    block: Block
    basis: Basis
    tokens: int
    first_request: int  # the number of the request that wrote it, or else first sent it
    placements: list[Placement]
    times_sent: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: int = 0
    first_cost: int = 0  # of writing it and of its first send; the rest is re-billing

    @property
    def rebilled_tokens(self) -> int:
        return self.input_tokens - self.tokens if self.placements else 0

    def stands_in(self, billed: "BilledRequest") -> bool:
        """Whether the block is part of this request's context."""
        agent, number = billed.request.agent, billed.number
        return any(each.agent is agent and each.start <= number < each.end for each in reversed(self.placements))


class BilledRequest(Struct, kw_only=True, eq=False, gc=False):
    """One billed request."""

    number: int
    request: Request
    usage: TokenUsage
    rates: Rates | None
    costs: Costs | tuple[()]  # empty if unpriced
    cost: int
    previous: int | None  # the number of its agent's previous request
    keep: int  # how many blocks of that request's context stand
    kept_tokens: int
    placed: list[Account]  # the blocks after those
    sizes: list[int]  # of the placed blocks
    arrivals: list[Account]  # those sent for the first time
    brings_prompt: bool  # one of those is a user's message
    wrote: list[tuple[Account, int]]
    fee_account: Account | None
    changed: Block | None  # the first block of the previous context that no longer stood in its place
    lacks_prefix: bool = False

    @property
    def is_priced_as_fresh(self) -> bool:
        """Its input may have been cached, and then cost less."""
        return not (self.usage.shows_cache or self.lacks_prefix)

    @property
    def has_recovered_output(self) -> bool:
        """Its log holds a placeholder, and a better count has replaced that."""
        return self.request.usage is not None and self.request.usage.output < self.usage.output


class Ledger(Struct, kw_only=True):
    requests: list[BilledRequest]
    accounts: dict[Block, Account]

    @property
    def is_priced(self) -> bool:
        return any(billed.rates for billed in self.requests)

    @property
    def estimated_requests(self) -> int:
        return sum(billed.request.usage is None for billed in self.requests)


Boundary = tuple[int, int]  # an offset, and what it adds to the rate of every token below it


def rate_boundaries(usage: TokenUsage, rates: Rates) -> list[Boundary]:
    """An input token's rate is the sum over the boundaries above it."""
    writes_end = usage.cache_read + usage.cache_write
    return [
        (usage.cache_read, rates.cache_read - rates.long_write),
        (usage.cache_read + usage.long_write, rates.long_write - rates.cache_write),
        (writes_end, rates.cache_write - rates.fresh),
        (writes_end + usage.fresh, rates.fresh),
    ]


class _Stack:
    """One agent's context, with the rates that its blocks have run up and not yet been charged."""

    def __init__(self) -> None:
        self.accounts: list[Account] = []
        self.placements: list[Placement] = []
        # Both are indexed by a number of blocks from the bottom: their tokens, and the rate that they all owe.
        self.ends = [0]
        self.pending = [0]
        self.turns = 0
        self.last_request: int | None = None

    @property
    def tokens(self) -> int:
        return self.ends[-1]

    def settle(self, keep: int, request_number: int) -> None:
        """Charge and remove every block after the first `keep`."""
        while len(self.accounts) > keep:
            account, placement, rate = self.accounts.pop(), self.placements.pop(), self.pending.pop()
            self.ends.pop()
            self.pending[-1] += rate
            sends = self.turns - placement.first_turn
            placement.end = request_number
            account.cost += rate * placement.size
            account.times_sent += sends
            account.input_tokens += sends * placement.size

    def charge(self, boundaries: list[Boundary]) -> None:
        ends = self.ends
        for offset, rate in boundaries:
            whole_blocks = bisect_right(ends, offset) - 1
            self.pending[whole_blocks] += rate
            if offset > ends[whole_blocks]:
                self.accounts[whole_blocks].cost += rate * (offset - ends[whole_blocks])


class _Bookkeeper:
    def __init__(self, bases: dict[Block, Basis]) -> None:
        self.ledger = Ledger(requests=[], accounts={})
        self.stacks: defaultdict[Agent, _Stack] = defaultdict(_Stack)
        self._bases = bases

    def enter(self, step: SizedRequest, rates: Rates | None) -> None:
        number, usage, stack = len(self.ledger.requests), step.usage, self.stacks[step.request.agent]
        boundaries = rate_boundaries(usage, rates) if rates else []
        stack.settle(step.keep, number)
        kept_tokens = stack.tokens
        placed, arrivals = self._place(step, stack, boundaries)
        if stack.tokens != usage.input:
            raise LedgerError(f"the blocks of request {number + 1} hold {stack.tokens} tokens, not {usage.input}")
        stack.charge(boundaries)

        wrote = [(self._account(block, size), size) for block, size in step.wrote if size]
        for account, size in wrote:
            account.output_tokens += size
            _charge_once(account, size * rates.output if rates else 0)
        costs, fee_account = rates.costs(usage) if rates else None, None
        if rates and costs and costs.fees:
            fee_account = self._fee_account(wrote, has_media=rates.media_premium(usage) > 0)
            _charge_once(fee_account, costs.fees)

        billed = BilledRequest(
            number=number,
            request=step.request,
            usage=usage,
            rates=rates,
            costs=costs or (),
            cost=sum(costs or ()),
            previous=stack.last_request,
            keep=step.keep,
            kept_tokens=kept_tokens,
            placed=placed,
            sizes=step.sizes,
            arrivals=arrivals,
            brings_prompt="user_message" in [account.block.region for account in arrivals],
            wrote=wrote,
            fee_account=fee_account,
            changed=step.changed,
            lacks_prefix=step.lacks_prefix,
        )
        self.ledger.requests.append(billed)
        stack.turns += 1
        stack.last_request = number

    def _place(
        self, step: SizedRequest, stack: _Stack, boundaries: list[Boundary]
    ) -> tuple[list[Account], list[Account]]:
        """Put the step's blocks on the stack. Returns their accounts, and those among them that are new."""
        number, agent, offset = len(self.ledger.requests), step.request.agent, stack.tokens
        placed, arrivals = [], []
        for block, size in zip(step.blocks, step.sizes, strict=True):
            account = self._account(block, size)
            if not account.placements:
                account.tokens = size
                arrivals.append(account)
                for end, rate in boundaries:
                    if end > offset:
                        account.first_cost += rate * (size if end > offset + size else end - offset)
            offset += size
            placement = Placement(agent=agent, size=size, start=number, first_turn=stack.turns)
            account.placements.append(placement)
            placed.append(account)
            stack.placements.append(placement)
            stack.ends.append(offset)
            stack.pending.append(0)
        stack.accounts += placed
        return placed, arrivals

    def _fee_account(self, wrote: list[tuple[Account, int]], *, has_media: bool) -> Account:
        if has_media:
            return self._account(Block("unlogged", name=MEDIA_PREMIUM), 0)
        searches = (account for account, _ in wrote if account.block.name.startswith("web_search"))
        return next(searches, None) or self._account(Block("unlogged", name=SERVER_TOOL_FEE), 0)

    def _account(self, block: Block, size: int) -> Account:
        accounts = self.ledger.accounts
        account = accounts.get(block)
        if account is None:
            account = accounts[block] = Account(
                id=len(accounts),
                block=block,
                basis=self._bases.get(block, "measured"),
                tokens=size,
                first_request=len(self.ledger.requests),
                placements=[],
            )
        return account


def _charge_once(account: Account, amount: int) -> None:
    account.cost += amount
    account.first_cost += amount


def build_ledger(sizes: Sizes, rates: list[Rates | None]) -> Ledger:
    writer = _Bookkeeper(sizes.bases)
    for step, paid in zip(sizes.steps, rates, strict=True):
        writer.enter(step, paid)
    for stack in writer.stacks.values():
        stack.settle(0, len(sizes.steps))
    _check(writer.ledger)
    return writer.ledger


def _check(ledger: Ledger) -> None:
    requests, accounts = ledger.requests, ledger.accounts.values()
    sums = {
        "input": (sum([each.input_tokens for each in accounts]), sum([billed.usage.input for billed in requests])),
        "output": (sum([each.output_tokens for each in accounts]), sum([billed.usage.output for billed in requests])),
        "cost": (sum([each.cost for each in accounts]), sum([billed.cost for billed in requests])),
    }
    for measure, (charged, billed) in sums.items():
        if charged != billed:
            raise LedgerError(f"the blocks' {measure} sums to {charged}, and the bill's to {billed}")
