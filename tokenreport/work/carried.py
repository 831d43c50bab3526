"""Work out what each request paid to carry the context that other prompts had brought in before it."""

from bisect import bisect_left
from collections import defaultdict

from tokenreport.charge.ledger import Account, BilledRequest, Boundary, Ledger, rate_boundaries
from tokenreport.session.model import COMPACTION_SUMMARY, HOOK_OUTPUT, WRITTEN_BY_MODEL, Agent, Block

# These are the owners of blocks that no numbered prompt brought in.
_SET_UP = -1  # A new session would have it too.
_BEFORE_THE_LOG = 0


def carried_costs(ledger: Ledger, prompts: list[int]) -> list[int]:
    """Return picodollars for each request. `prompts` has the number of each request's prompt."""
    owners: dict[Account, int] = {}
    contexts: defaultdict[Agent, _Context] = defaultdict(_Context)
    costs = []
    for billed, prompt in zip(ledger.requests, prompts, strict=True):
        context = contexts[billed.request.agent]
        context.truncate(billed.keep)
        inherited = _earlier_history(billed)
        for account, size in zip(billed.placed, billed.sizes, strict=True):
            if account not in owners:
                owners[account] = _owner(account, ledger, prompts, is_inherited=account in inherited)
            context.place(owners[account], size)
        boundaries = rate_boundaries(billed.usage, billed.rates) if billed.rates else []
        costs.append(context.carried_cost(boundaries, prompt))
    return costs


def _is_set_up(block: Block) -> bool:
    return block.region in ("system", "tool_schema") or (bool(block.setup) and block.name != HOOK_OUTPUT)


def _owner(account: Account, ledger: Ledger, prompts: list[int], *, is_inherited: bool) -> int:
    """A result belongs with its call, even if the next prompt is the first to send it."""
    if _is_set_up(account.block):
        return _SET_UP
    if is_inherited:
        return _BEFORE_THE_LOG
    call = ledger.accounts.get(account.block.call) if account.block.call else None
    return prompts[(call or account).first_request]


def _earlier_history(billed: BilledRequest) -> set[Account]:
    """Return the replies and summaries that first appear with a new prompt, and all that precedes them."""
    if not (billed.request.agent.is_top_level and billed.brings_prompt):
        return set()
    new = [account for account in billed.arrivals if account.first_request == billed.number]
    last_typed = max((place for place, each in enumerate(new) if each.block.region == "user_message"), default=0)
    ends = (
        place + 1
        for place, each in enumerate(new[:last_typed])
        if each.block.region in WRITTEN_BY_MODEL or each.block.name == COMPACTION_SUMMARY
    )
    return set(new[: max(ends, default=0)])


class _Holding:
    """A holding is one owner's blocks in a context."""

    def __init__(self) -> None:
        self.starts: list[int] = []
        self.sums = [0]  # These are the tokens of its first so many blocks.

    def below(self, offset: int) -> int:
        begun = bisect_left(self.starts, offset)
        return begun and min(self.sums[begun], self.sums[begun - 1] + offset - self.starts[begun - 1])


class _Context:
    """One agent's context is held by owner, so that a request takes a few searches however long it is."""

    def __init__(self) -> None:
        self._holdings: defaultdict[int, _Holding] = defaultdict(_Holding)
        self._stack: list[_Holding] = []
        self._tokens = 0

    def truncate(self, keep: int) -> None:
        while len(self._stack) > keep:
            holding = self._stack.pop()
            self._tokens = holding.starts.pop()
            holding.sums.pop()

    def place(self, owner: int, size: int) -> None:
        holding = self._holdings[owner]
        holding.starts.append(self._tokens)
        holding.sums.append(holding.sums[-1] + size)
        self._stack.append(holding)
        self._tokens += size

    def carried_cost(self, boundaries: list[Boundary], prompt: int) -> int:
        own, set_up = self._holdings[prompt], self._holdings[_SET_UP]
        return sum([rate * (offset - own.below(offset) - set_up.below(offset)) for offset, rate in boundaries])
