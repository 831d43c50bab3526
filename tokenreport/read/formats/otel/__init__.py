"""Read OpenTelemetry spans: one request for each innermost model-call span."""

from collections.abc import Iterable, Iterator

from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.bodies.token_counts import find_token_counts
from tokenreport.read.call_log import CallLog
from tokenreport.read.formats.nesting import ancestors, innermost_calls
from tokenreport.read.formats.otel.content import read_output, read_prompt
from tokenreport.read.formats.otel.spans import Span, find_spans, first_of
from tokenreport.read.formats.otel.usage import CLAUDE_CODE_CALL, read_compaction, read_cost, read_usage
from tokenreport.read.reader import OWN_EXPORT, Reader
from tokenreport.read.source import Source
from tokenreport.read.stated import exceeds, logged_input
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import Session, TokenUsage
from tokenreport.session.notice import Notice
from tokenreport.support.json_values import Json, as_object, as_text, parse

FORMAT = "OpenTelemetry spans"
_OPERATIONS = ("chat", "generate_content", "text_completion")
_RESPONSE_ID = ("gen_ai.response.id", "ai.response.id")


def recognises(record: Json) -> bool:
    return next(find_spans(record), None) is not None


def read(source: Source) -> Iterator[Session]:
    usages = _without_copies(span for line, record in source.objects() for span in find_spans(record, line))
    is_own = any("tokenreport.request" in span.attributes for span in usages)
    log = CallLog(Session(OWN_EXPORT if is_own else FORMAT), source.name)
    parents = {span.id: span.parent for span in usages}
    metered = {span.id for span, usage in usages.items() if usage}
    model_calls = {span.id for span in usages if _is_model_call(span)}
    counted = innermost_calls(parents, model_calls, metered)
    # A client that runs tools itself does so inside its call's span, and what a tool asks a model is another call.
    outside_tools = {span.id: span.parent for span in usages if not _is_tool_run(span)}
    counted |= (model_calls & metered) - ancestors(outside_tools, metered & outside_tools.keys())
    calls = [span for span, usage in usages.items() if span.id in counted and (usage or span.id not in metered)]
    latest: dict[tuple[str, int, int], Span] = {}
    for span in sorted(calls, key=lambda span: span.start or 0):
        usage, response_id = usages[span], as_text(first_of(span.attributes, *_RESPONSE_ID))
        if usage and response_id:
            key = (response_id, usage.input, usage.output)
            if key in latest and _is_same_call(latest[key], span):
                continue
            latest[key] = span
        _add_call(log, span, usage, response_id)
    _look_for_unread(log.unread, list(usages), parents, metered, counted)
    _check_outer_totals(log.session, [usage for span, usage in usages.items() if usage and span.id not in counted])
    yield log.close()


def _without_copies(spans: Iterable[Span]) -> dict[Span, TokenUsage | None]:
    """Return each span with its usage. A collector may export one twice."""
    distinct = {}
    for span in spans:
        usage = read_usage(span)
        distinct[span.id, span.start, usage.input if usage else 0] = (span, usage)
    return dict(distinct.values())


def _is_model_call(span: Span) -> bool:
    attributes = span.attributes
    return (
        attributes.get("gen_ai.operation.name") in _OPERATIONS
        or attributes.get("openinference.span.kind") == "LLM"
        or attributes.get("llm.request.type") in ("chat", "completion")
        or span.name == CLAUDE_CODE_CALL
        or span.name.endswith((".doGenerate", ".doStream"))
    )


def _is_tool_run(span: Span) -> bool:
    attributes = span.attributes
    return (
        attributes.get("gen_ai.operation.name") == "execute_tool" or attributes.get("openinference.span.kind") == "TOOL"
    )


def _check_outer_totals(session: Session, totals: list[TokenUsage]) -> None:
    """A span around calls may sum more than its own, such as an agent's whole life, so the rest is not billed."""
    counted = logged_input(session.requests)
    stated = max((usage.input for usage in totals), default=0)
    if exceeds(stated, counted):
        notice = Notice(code="stated_usage_differs", cause="input", stated=stated, counted=counted, leaves_gap=True)
        session.notices.append(notice)


def _is_same_call(earlier: Span, span: Span) -> bool:
    """Two libraries may trace one call side by side. Calls that only share an id differ in time or in content."""
    if earlier.start and span.start and span.start > (earlier.end or earlier.start):
        return False
    endings = {prompt.blocks[-1].text for prompt in map(read_prompt, (earlier, span)) if prompt.blocks}
    return len(endings) < 2


def _add_call(log: CallLog, span: Span, usage: TokenUsage | None, response_id: str) -> None:
    prompt = read_prompt(span)
    if span.failed and not usage:
        log.add_failure(span.line)
        return
    if not (usage or prompt.blocks):
        log.add_unlogged()
        return
    if not prompt.blocks:
        named = as_text(first_of(span.attributes, "gen_ai.conversation.id", "agent_id"))
        prompt.agent = log.agent_for(named or span.parent)
    reply = Reply(blocks=read_output(span), usage=usage, cost=read_cost(span), time=span.start)
    reply.iterations = read_compaction(span)
    if request := log.add(prompt, reply if reply.blocks or usage else None, span.line):
        request.id, request.time = response_id or span.id, span.start
        request.began, request.ended = span.start, span.end


def _look_for_unread(
    unread: UnreadUsage, spans: list[Span], parents: dict[str, str], metered: set[str], counted: set[str]
) -> None:
    """Spans around and inside a metered call repeat its counts, and a tool's span may give the size of its result."""
    around_metered = ancestors(parents, metered)
    for span in spans:
        if span.id in metered or span.id in around_metered:
            continue
        logged = [span.attributes, *(event.attributes for event in span.events)]
        if span.id in counted:  # OpenInference keeps the provider's response as well
            logged.append({"usage": as_object(parse(span.attributes.get("output.value"))).get("usage")})
        counts = list(find_token_counts(logged))
        may_be_call = span.id in counted or len(counts) > 1 or not metered
        if counts and may_be_call and not ancestors(parents, [span.id]) & metered:
            unread.look(logged, span.line)


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
