"""Make up for a count that a call's usage lacks, or else mark the usage, so that no bill is too low in silence."""

from tokenreport.session.harness import OWN_CODE
from tokenreport.session.model import Request, Session, TokenUsage
from tokenreport.session.notice import Notice
from tokenreport.support.json_values import as_count, as_number


def completed(usage: TokenUsage, total: object = None, **logged: object) -> TokenUsage | None:
    """Complete the usage from the call's total. Return None if a count is lost and no input is left to go by.

    `logged` has each count that must be there, as the log gives it, under its name in `TokenUsage`.
    JavaScript writes NaN as null, so an agent loses a count whenever a gateway sends none.
    """
    lost = [name for name, count in logged.items() if as_number(count) is None]
    rest = as_count(total) - usage.input - usage.output
    if not lost:
        if rest > 0 and usage.input:  # Some providers count reasoning only in the total.
            usage.output += rest
    elif len(lost) == 1 and rest >= 0 and as_count(total):
        setattr(usage, lost[0], getattr(usage, lost[0]) + rest)
    else:
        usage.lacks_count = True
    return None if lost and not usage.input else usage


def note_lost_counts(session: Session) -> None:
    lost = {request for request in session.requests if request.usage and request.usage.lacks_count}
    # An agent's reader has checked its own counts, and a stated total covers whatever is missing.
    if session.harness.id == OWN_CODE and not any(request.summed for request in session.requests):
        lost.update(filter(_lacks_output, session.requests))
    if lines := sorted(request.line for request in lost if request.billed):
        notice = Notice(code="lost_counts", count=len(lines), lines=tuple(filter(None, lines)), leaves_gap=True)
        session.notices.append(notice)


def _lacks_output(request: Request) -> bool:
    """Logs of API calls name their counts in too many ways to check each, but no reply is written for nothing."""
    usage = request.usage
    return bool(usage and not usage.output and request.output_final and any(block.text for block in request.output))
