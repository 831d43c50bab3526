"""Say why an input gives no report, and whether it may be a transcript all the same."""

from tokenreport.read.harnesses import HARNESSES
from tokenreport.read.source import Input, Source
from tokenreport.read.unread_logs import AIDER_OPENING, CONVERT
from tokenreport.session.harness import OWN_CODE
from tokenreport.session.model import Session
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.figures import plural
from tokenreport.support.patterns import regex

_AGENTS = ", ".join(harness.name for harness in HARNESSES.values() if harness.id != OWN_CODE)
ADVICE = f"Give an agent's session ({_AGENTS}), a log of API calls or of an evaluation, or an earlier report."

# These match no conversation about tokens: inside a message's text, a quotation mark is escaped.
_INPUT_COUNT = regex(
    r'(?i)"(?!max)[\w.]{0,60}(input|prompt)_?tokens?(_?count)?"\s*:\s*[1-9]'
    r'|(usage|tokens)"\s*:\s*\{[^{}]{0,300}"(input|prompt)"\s*:\s*[1-9]'
    r'|input_tokens"\s*,[^{}]{0,40}"value"|"mlflow\.chat\.tokenUsage"'
)
_OF_A_MODEL = regex(r'"(role|type|source|kind)"\s*:\s*"(assistant|agent|model)"|"gen_ai\.usage\.|"mlflow\.spanType"')


def check_for_unread_usage(source: Source, format_name: str) -> None:
    """Check an agent's file in which no usage was found. Another version may keep it elsewhere."""
    if _counts_input(source):
        raise InputError(
            f"{source.name}: this {format_name} holds token counts in a form that is not read, and an estimate from "
            "its text would be wrong. It may be from a newer version, or from another agent. Upgrade tokenreport."
        )


def _counts_input(source: Source) -> bool:
    return any(_INPUT_COUNT.search(text) for text in (source.opening, source.closing))


def unknown_json(source: Source) -> InputError:
    if source.opening.startswith(AIDER_OPENING):
        return InputError(f"{source.name}: this is a log of Aider, which is not read. {CONVERT}")
    has_usage = source.starts_like_json and bool(_OF_A_MODEL.search(source.opening)) and _counts_input(source)
    error = InputError if has_usage or source.may_be_broken_transcript else NotATranscriptError
    if source.damaged_lines:
        cause = f"line {source.damaged_lines[0]} is not valid JSON or is cut short, and no request was found."
    elif has_usage:
        cause = "it holds token counts in a format that is not read."
    else:
        cause = "no request was found in it."
    return error(f"{source.name}: {cause} {ADVICE}")


def no_requests(source: Input, session: Session) -> InputError:
    cause = f"this {session.format} holds no answered request."
    if failed := sum(notice.count for notice in session.notices if notice.code == "failed_calls"):
        cause += f" {plural(failed, 'call')} failed."
    if unread := sum(notice.count for notice in session.notices if notice.code == "unreadable_responses"):
        return InputError(
            f"{source.name}: {plural(unread, 'response')} in this {session.format} could not be read, and it holds no "
            "other. Record the calls again with tokenreport's capture, or export them with decoded content."
        )
    if isinstance(source, Source) and source.damaged_lines and source.starts_like_json:
        return InputError(f"{source.name}: {cause} Line {source.damaged_lines[0]} is not valid JSON or is cut short.")
    if any(notice.leaves_gap for notice in session.notices):
        return InputError(f"{source.name}: {cause} Part of it is missing or damaged.")
    return NotATranscriptError(f"{source.name}: {cause}")
