"""Find failed tool calls, and claim those that keep failing in a way that can be prevented."""

from tokenreport.charge.ledger import Account
from tokenreport.findings.context import RuleContext, any_of
from tokenreport.findings.fixes import Remedy, ReportFacts, User, instruct
from tokenreport.findings.hit import OBSERVED, Blame, Hit
from tokenreport.findings.rule import AsStep, Name, Rule, is_named, needs_results
from tokenreport.findings.wasted_requests import by_caller, called_nothing_else, observed_if_rare
from tokenreport.schema.findings import Finding
from tokenreport.support.figures import quoted
from tokenreport.support.patterns import regex

_ERROR_WINDOW = 600
_MISSING_COMMAND = regex(r"command not found: ([\w.+-]+)|([\w.+-]+): (?:command )?not found(?!:)")


def _find(context: RuleContext) -> list[Hit]:
    failed = [result for result, _, _ in context.results if context.has_failed(result)]
    hits = []
    for billed, results in by_caller(context, failed).items():
        blames = [_blame(context, result) for result in results]
        was_wasted = called_nothing_else(billed, results) and OBSERVED not in blames
        for result, blame in zip(results, blames, strict=True):
            blocks = dict.fromkeys(filter(None, (result, context.call_of(result))), 1.0)
            hits.append(
                Hit(
                    billed=billed,
                    blame=blame,
                    blocks=blocks,
                    wastes_request=was_wasted,
                    about=result,
                    tokens=result.tokens,
                )
            )
    return observed_if_rare(hits)


def _blame(context: RuleContext, result: Account) -> Blame:
    text = result.block.text[:_ERROR_WINDOW]
    if any_of(context.tools.not_read).search(text):
        return Blame("not_read")
    if any_of(context.tools.mismatch).search(text):
        return Blame("mismatch")
    missing = _MISSING_COMMAND.search(text) if "not found" in text else None
    for step in context.action(result).steps if missing else ():
        # The name is taken from the call, and the error only confirms it.
        program = step.program.partition(" ")[0]
        if missing and program in missing.groups():
            return Blame("missing_command", subject=context.labeller.safe(program), source=context.source(result))
    return OBSERVED


def _fix(finding: Finding, user: User, facts: ReportFacts) -> Remedy | None:
    if finding.cause == "not_read":
        return instruct(user, "Read a file with the reading tool before editing it; a shell command does not count.")
    if finding.cause == "mismatch":
        return instruct(
            user,
            "Keep edits small, and re-read the lines first if a formatter or an earlier edit has changed them.",
        )
    if finding.cause == "missing_command":
        name = quoted(finding.subject) if is_named(finding) else "it"
        return Remedy(text=f"Install {name}, or say in {user.instruction_file} which command to use instead.")
    return None


RULE = Rule(
    kind="recurring_failure",
    title="Tool calls that failed",
    find=_find,
    obstacle=needs_results,
    names={
        "not_read": Name("Edits were refused because the file had not been read first"),
        "mismatch": Name("Edits failed because their old text did not match the file"),
        "missing_command": Name("{} was run although it is not installed", withheld="A command"),
    },
    fix=_fix,
    steps={"": AsStep("Prevent a failure that keeps recurring", part="read_usd")},
    why_unclaimed="Most failures are part of the work. Look for one that a standing rule prevents.",
)
