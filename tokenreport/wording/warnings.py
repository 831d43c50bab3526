"""Word each warning."""

from collections.abc import Callable

from tokenreport.schema.report import Report
from tokenreport.schema.warnings import ReportWarning
from tokenreport.support.figures import continued, dollars, first_few, plural, quoted

STORED = "stored"  # the cause of a warning from a release that kept only its sentence


def warning_sentence(warning: ReportWarning) -> str:
    if warning.cause == STORED or warning.code not in _MESSAGES:
        return warning.reason or f"This report was made with the warning `{warning.code}`."
    return _MESSAGES[warning.code](warning)


def warning_message(warning: ReportWarning, report: Report) -> str:
    """Return a warning's sentence, after the sessions that it is about."""
    sentence = warning_sentence(warning)
    if warning.in_baseline:
        return f"In the baseline, {continued(sentence)}"
    if len(report.sessions) < 2 or not warning.sessions or warning.cause == STORED:
        return sentence
    if len(warning.sessions) > 1:
        bound = "at least " if any(report.sessions[index].count > 1 for index in warning.sessions) else ""
        return f"In {bound}{len(warning.sessions):,} sessions, {continued(sentence)}"
    return f"In {quoted(report.sessions[warning.sessions[0]].name)}, {continued(sentence)}"


def _files(warning: ReportWarning, noun: str) -> str:
    return first_few([quoted(name) for name in warning.files], 3) or noun


def _at_lines(warning: ReportWarning) -> str:
    return f" (line {first_few(warning.lines, 20)})" if warning.lines else ""


def _damaged_lines(warning: ReportWarning) -> str:
    return (
        f"Skipped {plural(warning.count, 'damaged line')} of {_files(warning, 'the transcript')}{_at_lines(warning)}."
    )


def _estimated_usage(warning: ReportWarning) -> str:
    requests = plural(warning.count, "request")
    if warning.cause == "unanswered":
        return f"The output of {requests} is not in the file, and is left out."
    if warning.cause == "no_prefix":
        return (
            f"No input is logged for {requests}, and the log lacks the agent's system prompt or tools. Only its text "
            "is counted, with repeated text priced as cached, so the bill may be many times higher."
        )
    return f"No usage is logged for {requests}, so those tokens are counted from the text."


def _failed_calls(warning: ReportWarning) -> str:
    calls = plural(warning.count, "call")
    if warning.cause == "timed_out":
        return f"{calls} got no answer{_at_lines(warning)}, and may have been billed."
    return f"{calls} failed{_at_lines(warning)}; a failed call is not billed."


def _missing_subagent(warning: ReportWarning) -> str:
    if warning.cause == "stated":
        return (
            f"The transcripts of {plural(warning.count, 'subagent')} were not found. That cost is in the session's "
            "stated total, and is shown as background requests."
        )
    if warning.cause == "unreadable":
        return f"A subagent's cost is missing, because {_files(warning, 'its transcript')} could not be read."
    return (
        f"The transcripts of {plural(warning.count, 'subagent')} were not found, so that cost is missing or "
        "incomplete. Keep them where the harness wrote them, beside the session's."
    )


def _unpriced_model(warning: ReportWarning) -> str:
    outcome = "so those requests are counted and not priced"
    if not warning.model:
        return f"The transcript does not name its model, {outcome}. Use --model NAME or --prices FILE."
    rates = "input_per_million = USD, cache_read_per_million = USD, output_per_million = USD"
    return (
        f"No price is known for `{warning.model}`, {outcome}. To give it a rate, use --prices FILE with the line "
        f'`"{warning.model}" = {{ {rates} }}`. Or price every request as one model with --model NAME.'
    )


def _unfiltered_sessions(warning: ReportWarning) -> str:
    hints = {
        "branch": " A report holds branches only with --detail titles.",
        "pull request": " A report at `numbers`, or from before release 0.3, holds none.",
        "project": " A report at `numbers` holds none.",
    }
    sentence = f"Left out {plural(warning.count, 'session')} with no {warning.cause} to choose by."
    return sentence + hints.get(warning.cause, "")


def _unknown_usage(warning: ReportWarning) -> str:
    place = _files(warning, "a file of the session")
    if warning.cause == "record":
        kind = f"Records of the type `{warning.reason}`" if warning.reason else "Records of a new type"
        place = f"{kind} in {place}{_at_lines(warning)}"
    else:
        place = f"Records in {place}"
    return f"{place} hold token counts that this release does not know, so the bill may be higher. Upgrade tokenreport."


def _unlogged_calls(warning: ReportWarning) -> str:
    if not warning.count:
        return f"The agent logs no usage for its {warning.cause}, so the bill may be a little higher than this."
    calls = plural(warning.count, f"{warning.cause.removesuffix(' call')} call".lstrip())
    return f"The log has no usage for {calls}, so the bill was higher than this."


def _unpriced_usage(warning: ReportWarning) -> str:
    things = plural(warning.count, warning.cause, f"{warning.cause}es" if warning.cause.endswith("ch") else "")
    return f"No price of their own is known for {things}, so the cost is too low."


def _unreadable_file(warning: ReportWarning) -> str:
    lead = "Read only part of" if warning.cause == "partly" else "Left out"
    return f"{lead} {_files(warning, plural(warning.count, 'file'))}: {warning.reason or 'it could not be read'}."


def _unreadable_responses(warning: ReportWarning) -> str:
    if warning.cause == "undecoded":
        return f"Left out {plural(warning.count, 'call')} whose response could not be read."
    if warning.cause == "not_saved":
        return f"The archive was saved without {plural(warning.count, 'response')}. Export it with content."
    return f"The recorder saved {plural(warning.count, 'compressed response')} as text, which destroys the usage."


_MESSAGES: dict[str, Callable[[ReportWarning], str]] = {
    "damaged_lines": _damaged_lines,
    "damaged_records": lambda each: f"Skipped {plural(each.count, 'damaged record')}, so the bill may be higher.",
    "estimated_usage": _estimated_usage,
    "failed_calls": _failed_calls,
    "lost_counts": lambda each: (
        f"The usage of {plural(each.count, 'request')}{_at_lines(each)} lacks a token count, so the bill may be higher."
    ),
    "lost_pages": lambda each: (
        f"The archive has lost the pages of {plural(each.count, 'session')}, which its index holds only in a sum."
    ),
    "merged_requests": lambda each: (
        f"To keep this page under 20 MB, its {plural(each.count, 'request')} are merged into fewer rows, so a range "
        "of them cannot be selected. The JSON output has every row."
    ),
    "missing_history": lambda each: (
        f"The session goes on in {plural(each.count, 'other file')} that could not be found, so that part is missing."
    ),
    "missing_parent": lambda each: (
        f"The transcript that started {plural(each.count, 'subagent')} was not found, so its own cost is missing."
    ),
    "missing_subagent": _missing_subagent,
    "no_cache_data": lambda _: "Input without cache data is priced as fresh, so that input may have cost less.",
    "not_repriced": lambda _: (
        "An earlier report keeps the prices that it was made with. To price it anew, give its transcript."
    ),
    "owner_withheld": lambda each: (
        f"A report at `numbers` holds no names, so --owner does not mark {plural(each.count, 'session')}."
    ),
    "several_owners": lambda each: (
        f"Copies of {plural(each.count, 'session')} have different owners. Each call counts once, for the owner of "
        "the fullest copy."
    ),
    "placeholder_output": lambda each: (
        f"The logged output of {plural(each.count, 'response')} is a placeholder; it was recovered from the text."
    ),
    "restored_sessions": lambda each: (
        f"An archive's index stands in for {_files(each, plural(each.count, 'page'))}, which it has lost. "
        "The next run of --archive there restores what is lost."
    ),
    "shared_usage": lambda each: (
        f"No input is logged for {plural(each.count, 'request')}, so a stated total was shared out. "
        "Each request's part of it is an estimate."
    ),
    "uncertain_fork": lambda each: (
        f"A fork does not show where its copy of its parent ends, so up to {plural(each.count, 'request')} here may "
        "be the parent's. Give the parent's file too, and each counts once."
    ),
    "unlogged_cache_writes": lambda _: (
        "This agent logs no cache writes for this provider, so input and cost are too low."
    ),
    "starts_midway": lambda _: (
        "The transcript starts in the middle of a session. What came before is one block with the system prompt."
    ),
    "stated_cost_differs": lambda each: (
        f"The file states a cost of {dollars(each.stated)}; its tokens come to {dollars(each.counted)} here."
    ),
    "stated_usage_differs": lambda each: (
        f"The file states {each.stated:,.0f} {each.cause} tokens; its requests come to {each.counted:,.0f}."
    ),
    "tier_not_priced": lambda each: (
        f"No separate price is known for the tier or speed `{each.cause}`; standard rates were used."
    ),
    "unfiltered_sessions": _unfiltered_sessions,
    "summarised_sessions": lambda each: (
        f"To keep this page under 20 MB, it holds only the sums of its {plural(each.count, 'cheapest session')}. "
        + ("Each links to its own page." if each.cause == "linked" else "`--archive DIR` writes a page for each.")
    ),
    "unknown_usage": _unknown_usage,
    "unlogged_calls": _unlogged_calls,
    "unpriced_model": _unpriced_model,
    "unpriced_usage": _unpriced_usage,
    "unreadable_file": _unreadable_file,
    "unreadable_responses": _unreadable_responses,
}
