"""Check a session against the totals that its file states."""

from collections.abc import Iterable, Sequence

from tokenreport.read.shared_usage import context_sizes, share_usage
from tokenreport.session.model import Agent, Request, Session, TokenUsage
from tokenreport.session.notice import STATED_TOLERANCE, Notice

_COUNTS = ("fresh", "cache_read", "cache_write", "long_write", "output", "searches")


def exceeds(tokens: int, other: int) -> bool:
    """Tell whether the tokens exceed the others by more than rounding explains."""
    return tokens > other * (1 + STATED_TOLERANCE)


def logged_input(requests: Iterable[Request]) -> int:
    return sum(request.usage.input for request in requests if request.usage and request.billed)


def beyond_requests(stated: TokenUsage, requests: Sequence[Request]) -> TokenUsage:
    """Return the part of the stated usage that these requests do not account for."""
    logged = [request.usage for request in requests if request.usage]
    rest = TokenUsage(shows_cache=stated.shows_cache)
    for field in _COUNTS:
        setattr(rest, field, max(0, getattr(stated, field) - sum(getattr(usage, field) for usage in logged)))
    rest.long_write = min(rest.long_write, rest.cache_write)
    return rest


def reconcile(session: Session, stated: TokenUsage, requests: Sequence[Request], model: str) -> None:
    """Make these requests come to the stated usage, and warn where less is stated.

    What is stated beyond the logged usage goes to the requests that have none, or else to a background request.
    """
    _cover_unmetered(session, stated, requests)
    logged = [request.usage for request in requests if request.usage]
    counted_input, counted_output = sum(usage.input for usage in logged), sum(usage.output for usage in logged)
    for cause, total, counted in (("input", stated.input, counted_input), ("output", stated.output, counted_output)):
        if total and exceeds(counted, total):
            session.notices.append(Notice(code="stated_usage_differs", cause=cause, stated=total, counted=counted))
    rest = beyond_requests(stated, requests)
    if stated.input <= counted_input:  # the same tokens, only split differently between cached and fresh
        rest.fresh = rest.cache_read = rest.cache_write = rest.long_write = 0
    if rest.input or rest.output or rest.searches:
        for usage in logged:
            usage.lacks_count &= stated.lacks_count  # A whole total makes up for what they lack.
        time = next((request.time for request in reversed(requests) if request.time), None)
        key = f"{requests[-1].id}/rest of {model}" if requests and requests[-1].id else ""
        session.requests.append(
            Request(
                Agent("background"),
                keep=0,
                added=[],
                output=[],
                usage=rest,
                model=model,
                time=time,
                id=key,
                summed=True,
            )
        )


def _cover_unmetered(session: Session, stated: TokenUsage, requests: Sequence[Request]) -> None:
    """A request without usage would be estimated, and an estimate must not be added to a total that covers it."""
    unmetered = [request for request in requests if request.billed and not request.usage]
    if not (unmetered and stated.input):
        return
    if stated.input > sum(request.usage.input for request in requests if request.usage):
        _share_out(session, beyond_requests(stated, requests), unmetered, context_sizes(list(requests)))
    else:  # the total has nothing left for them, so whoever kept it had no figures for them either
        for request in unmetered:
            request.billed = False
        session.notices.append(Notice(code="unlogged_calls", cause="model", count=len(unmetered), leaves_gap=True))


def _share_out(session: Session, total: TokenUsage, requests: list[Request], sizes: dict[Request, float]) -> None:
    share_usage(total, requests, unseen_calls=0, sizes=sizes, outputs={})
    for request in requests:
        request.summed = True  # an estimated size must not decide a long-context tier
        if request.usage:
            request.usage.shows_cache = total.shows_cache
    if len(requests) > 1:
        session.notices.append(Notice(code="shared_usage", count=len(requests)))
