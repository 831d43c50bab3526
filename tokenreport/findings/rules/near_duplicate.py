"""Find text that entered a context which already held nearly all of it."""

from collections.abc import Iterator

from tokenreport.findings.context import Arrival, RuleContext
from tokenreport.findings.copies import SMALLEST_DUPLICATE, SMALLEST_NOTICED, blame_for_copy, copy_hit, fix_for_copy
from tokenreport.findings.fixes import Remedy, ReportFacts, User
from tokenreport.findings.hit import OBSERVED, Hit
from tokenreport.findings.rule import AsStep, Name, Rule, always
from tokenreport.findings.similarity import find_similar, is_comparable
from tokenreport.schema.findings import Finding
from tokenreport.session.model import WRITTEN_BY_MODEL

_NEGLIGIBLE = 0.001  # of the session
_SMALLEST_ORIGINAL = SMALLEST_DUPLICATE // 2  # nothing smaller is like a copy that saves


def _find(context: RuleContext) -> Iterator[Hit]:
    arrivals = _worth_comparing(context)
    for index, original, shared in find_similar([arrival.account.block.text for arrival in arrivals]):
        later, earlier = arrivals[index], arrivals[original]
        together = earlier.account.stands_in(later.billed) and earlier.account.block.region != "tool_call"
        blame = blame_for_copy(context, later.account, after_edit=later.edits > earlier.edits) if together else OBSERVED
        yield copy_hit(context, later.billed, later.account, earlier.account, blame, shared)


def _worth_comparing(context: RuleContext) -> list[Arrival]:
    """Choose the first block with each text. One that can only be observed must cost enough to be worth a look."""
    weights = {each: each.cost if context.is_priced else each.input_tokens for each in context.accounts.values()}
    negligible = _NEGLIGIBLE * sum(weights.values())
    first: dict[str, Arrival] = {}
    for arrival in context.arrivals:
        account = arrival.account
        may_save = account.tokens >= _SMALLEST_ORIGINAL and account.block.region not in WRITTEN_BY_MODEL
        is_large = account.tokens >= SMALLEST_NOTICED and weights[account] >= negligible
        if (may_save or is_large) and is_comparable(account.block):
            first.setdefault(account.block.text, arrival)
    return list(first.values())


def _fix(finding: Finding, user: User, facts: ReportFacts) -> Remedy | None:
    instruction = "To look at something again, ask for only the lines that are new or have changed."
    fixes = {
        "result": "When a result is much like one in the messages, return only what differs.",
        "skill": "Invoke it once in a session, and give later arguments in an ordinary prompt.",
        "hook": "Have the hook print only what has changed since it last ran.",
        "message": "Send only what has changed: the earlier version is still in the context.",
    }
    return fix_for_copy(finding, user, instruction, fixes)


RULE = Rule(
    kind="near_duplicate",
    title="Blocks that are nearly the same",
    find=_find,
    names={
        "result": Name("Calls brought in text that the context nearly all held"),
        "message": Name("Nearly the same text was sent twice"),
        "skill": Name("A skill was loaded again with small changes"),
        "hook": Name("A hook added text that the context nearly all held"),
    },
    takes_example=always,
    fix=_fix,
    steps={"": AsStep("Send only what has changed", part="history_usd")},
    why_unclaimed="Most are rewritten calls, or a second look after a change.",
)
