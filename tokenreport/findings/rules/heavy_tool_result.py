"""Find very long tool results, and claim the excess of those that could have been shorter."""

import math
import re
from collections.abc import Iterator

from tokenreport.charge.ledger import Account, BilledRequest
from tokenreport.findings.context import RuleContext
from tokenreport.findings.fixes import (
    TOO_SMALL,
    WORTH_A_CHANGE,
    Remedy,
    ReportFacts,
    User,
    earns_a_rule,
    instruct,
    spelt_out,
    wanted_results,
)
from tokenreport.findings.hit import Blame, Hit, whole_block
from tokenreport.findings.rule import SEVERAL, AsStep, Name, Rule, is_named, needs_results
from tokenreport.schema.findings import Case, Finding
from tokenreport.schema.report import Report
from tokenreport.session.actions.action import Action
from tokenreport.session.actions.shell.output import logs_progress
from tokenreport.session.controls import Option
from tokenreport.session.servers import server_of
from tokenreport.support.figures import listed, quoted
from tokenreport.support.grouping import grouped
from tokenreport.support.patterns import regex

_USEFUL_RESULT = 2000  # A saving assumes that this many tokens of a result were needed.
_HEAVY = 5000
_WANTED_WHOLE = ("read", "diff", "subagent", "skill", "question", "tool_search")
# An agent obeys its instruction file, so a transcript may put nothing there but a few words of a command's name.
_COMMAND = regex(r"[\w./:@-]+(?: [\w./:@-]+){0,3}")
# An interpreter alone runs anything, so no standing instruction can be about it.
_SAYS_NOTHING = regex(r"script|node|deno|bun|python[\d.]*|ruby|perl|php|(?:ba|z)?sh|\d+ more")
_RUN_HOOKS = ("git commit", "git push")
# Git itself prints such a line for each file, object or branch.
_GITS_OWN_LINE = regex(
    r"^(?: (?:create mode|delete mode|rename|[*+=!-] \[)|remote: |\w+ (?:objects|deltas): | \S.{0,200} \| +(?:\d|Bin))",
    re.MULTILINE,
)
_CAP_STEP = 100  # tokens
_DENSE_TEXT = 2.2  # bytes to a token, as in a log full of numbers
_WORTH_CAPPING = 1.25  # times what the cap lets through


def _find(context: RuleContext) -> Iterator[Hit]:
    user_text = sum([account.tokens for block, account in context.accounts.items() if block.region == "user_message"])
    for result, billed, _ in context.results:
        if result.tokens >= _HEAVY and (blame := _blame_for_size(context, result, billed)):
            hit = whole_block(result, billed, blame, share=1 - _USEFUL_RESULT / result.tokens)
            hit.size_bytes = len(result.block.text.encode(errors="replace")) if blame.cause == "command" else 0
            yield hit
        elif result.tokens > user_text > 0:
            yield whole_block(result, billed)


def _blame_for_size(context: RuleContext, result: Account, billed: BilledRequest) -> Blame | None:
    """Blame a long result, unless the agent wanted all of it, or nothing that the user can change would shorten it."""
    block, action = result.block, context.action(result)
    is_report = action.kind == "poll" and not action.program
    is_wanted = any(step.kind in _WANTED_WHOLE or step.fetches for step in (action, *action.culprits))
    if is_wanted or is_report or block.opaque or block.images:
        return None
    if searches := [step for step in action.culprits if step.kind == "search"]:
        return Blame("search") if len(searches) == len(action.culprits) else None  # no one fix suits such a chain
    if server_of(action.tool or block.name, context.tools):
        cause = "mcp"
    elif action.program:
        if _was_the_answer(action, billed) or not (cause := _command_cause(action, block.text)):
            return None
        if cause == "git_hook":
            return Blame(cause)
    elif context.controls.writes_requests:
        cause = "tool"
    else:
        return None
    return Blame(cause, subject=context.labeller.culprit(block), source=context.source(result))


def _command_cause(action: Action, output: str) -> str:
    """A command that prints little by nature cannot be run more quietly, and a hook's output is not git's."""
    loud = [step for step in action.culprits if not step.quiet]
    if not all(step.program.partition(" ")[0] == "git" for step in loud):
        return "command"
    if any(step.program in _RUN_HOOKS for step in loud):
        return "git_hook" if 2 * len(_GITS_OWN_LINE.findall(output)) < output.count("\n") + 1 else ""
    return "command" if any(logs_progress(step.program, ()) for step in loud) else ""


def _was_the_answer(action: Action, billed: BilledRequest) -> bool:
    """Tell whether the agent read this output and at once replied to the user. A build's or test's log is no answer."""
    regions = {account.block.region for account, _ in billed.wrote}
    ends_the_turn = bool(regions) and "tool_call" not in regions
    return ends_the_turn and not any(logs_progress(step.program, step.paths) for step in action.culprits)


def _fix(finding: Finding, user: User, facts: ReportFacts) -> Remedy:
    if finding.cause == "search":
        return instruct(
            user,
            "Search one folder or file type at a time, leave out generated files, and list the matching files before "
            "their lines.",
        )
    if finding.cause == "command":
        return _quieten(finding, user, facts)
    if finding.cause == "git_hook":
        return Remedy(
            text="Have the repository's hook send its build and test logs to a file, and print only failures."
        )
    name = quoted(finding.subject)
    if user.controls.writes_requests:
        size = f"{_USEFUL_RESULT:,} tokens"
        return Remedy(text=f"Have {name} return a page or a summary of about {size}, with a way to ask for more.")
    return _instruct_about(user, finding.subject.split(" + "), "Ask {} for only the rows and fields that are needed.")


def _quieten(finding: Finding, user: User, facts: ReportFacts) -> Remedy:
    """A cap is enforced, so it comes first. A standing rule must be worth carrying for what the cap leaves."""
    sentence = "Run {} quietly, or send the output to a file and read only the end."
    names = [name for name in finding.subject.split(" + ") if _can_be_quietened(name)]
    if is_named(finding) and names:
        rule = _instruct_about(user, names, sentence)
    else:
        rule = instruct(user, sentence.format("noisy commands"))
    if user.controls.writes_requests:
        rule.text += " Or cut long output in the tool, before it is added to the messages."
        return rule
    share, cap = facts.share_saved(finding), user.option(user.controls.output_cap)
    size, part = _cap_and_its_part(cap, finding, user, facts) if cap else (0, 0)
    if not cap or part * share < WORTH_A_CHANGE:
        return rule if earns_a_rule(share, sentence, user) else TOO_SMALL
    setting = cap.write(size)
    effect = "cut all long output" if cap.discards else "send all long output to a file"
    text = f"To {effect}{user.scope}, {spelt_out(cap, setting)}."
    remedy = Remedy(text=text, settings=[setting], most_saved=part * (finding.wasted_cost_usd or 0))
    if earns_a_rule((1 - part) * share, sentence, user):
        remedy.text, remedy.instruction, remedy.names = f"{rule.text} {text}", rule.instruction, rule.names
    return remedy


def _can_be_quietened(name: str) -> bool:
    """Git stands in many a chain, but of its commands only one that downloads prints much."""
    if name.partition(" ")[0] == "git":
        return name not in _RUN_HOOKS and logs_progress(name, ())
    return not _SAYS_NOTHING.fullmatch(name)


def _cap_and_its_part(cap: Option, finding: Finding, user: User, facts: ReportFacts) -> tuple[int, float]:
    """Return a cap's size, and the part of the saving that it enforces. One that discards spares wanted output."""
    size = _USEFUL_RESULT
    if cap.discards:
        size = max(size, math.ceil(facts.longest_wanted_output(user) / _CAP_STEP) * _CAP_STEP)
    kept = [(case, _let_through(cap, size, case)) for case in finding.cases]
    if all(tokens <= _USEFUL_RESULT for _, tokens in kept):
        return size, 1
    if not any(case.tokens > _WORTH_CAPPING * tokens for case, tokens in kept):
        return size, 0
    is_priced = any(case.cost_usd for case in finding.cases)
    weights = [case.cost_usd if is_priced else case.tokens for case in finding.cases]
    cuts = [min(1, max(0, case.tokens - tokens) / max(1, case.tokens - _USEFUL_RESULT)) for case, tokens in kept]
    return size, sum(weight * cut for weight, cut in zip(weights, cuts, strict=True)) / sum(weights)


def _let_through(cap: Option, size: int, case: Case) -> float:
    """A cap that counts bytes lets more tokens of a dense log through than of prose. Older reports hold no bytes."""
    bytes_per_token = case.size_bytes / case.tokens if case.size_bytes else _DENSE_TEXT
    return size * max(1, cap.bytes_per_token / bytes_per_token)


def longest_wanted_results(profile: Report) -> set[int]:
    """Return the id of each tool's longest wanted result. A cap goes by its size, so a rollup must not average it."""
    long = (entry for entry in wanted_results(profile) if entry.tokens > _USEFUL_RESULT * entry.count)
    harnesses = [profile.sessions[request.session].harness for request in profile.requests]
    by_tool = grouped(long, lambda entry: (harnesses[entry.request], entry.source)).values()
    return {max(own, key=lambda entry: entry.tokens // entry.count).id for own in by_tool}


def _instruct_about(user: User, names: list[str], sentence: str) -> Remedy:
    """An agent may carry out a fix, so a name that could be read as an instruction is left out of its words too."""
    if not all(_COMMAND.fullmatch(name) for name in names):
        return instruct(user, sentence.format("tools with long output"))
    text = instruct(user, sentence.format(listed([quoted(name) for name in names]))).text
    return Remedy(text=text, instruction=sentence, names=names)


RULE = Rule(
    kind="heavy_tool_result",
    title="Tool results larger than all the user's text",
    find=_find,
    obstacle=needs_results,
    names={
        "command": Name("{} returned very long output", withheld="A command"),
        "git_hook": Name("A git hook printed very long output during a commit or a push"),
        "mcp": Name("{} returned very long output"),
        "tool": Name("{} returned very long output"),
        "search": Name("Searches returned very long output"),
        SEVERAL: Name("Several tools returned very long output"),
    },
    takes_example=lambda finding: finding.cause != "git_hook",
    fix=_fix,
    steps={
        "": AsStep(
            "Shorten long output", part="history_usd", risk="The agent may need a second call to see what was left out."
        ),
        "search": AsStep("Narrow searches", part="history_usd", risk="The agent may need a second search."),
    },
    why_unclaimed="These are files, pages, diffs or reports that were asked for, or results of modest size.",
)
