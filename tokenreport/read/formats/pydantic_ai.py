"""Read Pydantic AI's message histories, from `all_messages_json` or `new_messages_json`."""

from collections.abc import Iterator

from tokenreport.read.bodies.blocks import (
    Reply,
    call_block,
    file_block,
    image_block,
    result_block,
    service_tier,
    set_media,
    text_blocks,
    usage_by_total,
)
from tokenreport.read.bodies.content import tool_result
from tokenreport.read.charges import note_charges
from tokenreport.read.conversations import next_agent
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.read.thread import Thread, at_line, reuse
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import COMPACTION_SUMMARY, Agent, Block, Session, TokenUsage
from tokenreport.support.json_values import Json, as_count, as_number, as_object, as_objects, as_text, as_time, dump

FORMAT = "Pydantic AI messages"


def recognises(record: Json) -> bool:
    return any("part_kind" in part for each in _listed(record)[:2] for part in as_objects(each.get("parts")))


def read(source: Source) -> Iterator[Session]:
    session, unread = Session(FORMAT), UnreadUsage(source.name)
    threads: dict[str, Thread] = {}
    replies = []
    for line, message in _messages(source, unread):
        conversation = as_text(message.get("conversation_id"))
        if conversation not in threads:
            threads[conversation] = Thread(session, next_agent(session))
        if message["kind"] == "request":
            _add_request(threads[conversation], message, line)
            continue
        replies += _add_response(threads[conversation], message, line)
        if not replies[-1].usage:
            unread.look(message | {"parts": None}, line)
    session.id = next(iter(threads)) if len(threads) == 1 else ""
    session.logs_prefix = not any(reply.usage for reply in replies)
    unread.check(session)
    note_charges(session, replies)
    yield session


def _messages(source: Source, unread: UnreadUsage) -> Iterator[tuple[int, Json]]:
    """Give each message once, although a program may save the whole history after every run.

    Their times tell equal ones apart.
    """
    seen = set()
    for line, record in source.objects():
        if not _is_message(record):
            unread.look_around(record | {"messages": None}, line)
        for message in filter(_is_message, _listed(record)):
            is_dated = any(each.get("timestamp") for each in [message, *as_objects(message.get("parts"))])
            digest = hash(dump(message))
            if not is_dated or digest not in seen:
                seen.add(digest)
                yield line, message


def _listed(record: Json) -> list[Json]:
    return as_objects(record.get("messages")) or [record]


def _is_message(record: Json) -> bool:
    return record.get("kind") in ("request", "response")


def _add_request(thread: Thread, message: Json, line: int) -> None:
    """Every request repeats the instructions, and only the latest are sent."""
    if instructions := as_text(message.get("instructions")):
        thread.header = reuse(at_line([Block("system", instructions)], line), thread.header)
    thread.history += _read_parts("user", message, line)


def _add_response(thread: Thread, message: Json, line: int) -> list[Reply]:
    """The response comes last, after any attempts that were billed and rejected."""
    attempts = [_read_reply(each, line) for each in as_objects(message.get("failed_attempts"))]
    billed = [attempt for attempt in attempts if attempt.usage]
    for attempt in billed:
        Thread(thread.session, Agent("background", kind="rejected attempt")).send(attempt, line)
    reply = _read_reply(message, line)
    request = thread.answer(reply, line)
    request.compacted = any(block.name == COMPACTION_SUMMARY for block in request.added)
    if any(block.name == COMPACTION_SUMMARY for block in reply.blocks):
        thread.history = list(reply.blocks)
    return [*billed, reply]


def _read_reply(message: Json, line: int) -> Reply:
    logged, details = as_object(message.get("usage")), as_object(message.get("provider_details"))
    usage = _read_usage(logged)
    usage.tier = service_tier(details.get("service_tier"))
    searches = [part for part in as_objects(message.get("parts")) if _is_web_search(part)]
    usage.searches = usage.searches or len(searches)
    return Reply(
        blocks=_read_parts("assistant", message, line),
        usage=usage if usage.input else None,
        model=as_text(message.get("model_name")),
        id=as_text(message.get("provider_response_id") or message.get("vendor_id")),
        time=as_time(message.get("timestamp")),
        cost=as_number(details.get("cost") or logged.get("cost")),
    )


def _is_web_search(part: Json) -> bool:
    is_search = part.get("part_kind") == "builtin-tool-call" and part.get("tool_name") == "web_search"
    return is_search and as_object(part.get("args")).get("type", "search") == "search"


def _read_usage(logged: Json) -> TokenUsage:
    """Older versions name the counts otherwise, and keep the cache among the details, in the provider's words."""
    fields = as_object(logged.get("details")) | {key: value for key, value in logged.items() if value}

    def count(*names: str) -> int:
        return max(as_count(fields.get(name)) for name in names)

    usage = usage_by_total(
        prompt=as_count(logged.get("input_tokens") or logged.get("request_tokens")),
        read=count("cache_read_tokens", "cache_read_input_tokens", "cached_tokens", "cached_content_tokens"),
        write=count("cache_write_tokens", "cache_creation_input_tokens"),
        output=as_count(logged.get("output_tokens") or logged.get("response_tokens")),
        reasoning=count("output_reasoning_tokens", "reasoning_tokens", "thoughts_tokens"),
        total=as_count(logged.get("total_tokens")),
    )
    usage.long_write = min(usage.cache_write, count("cache_write_1h_tokens"))
    usage.searches = count("web_searches", "web_search_requests")
    set_media(
        usage,
        audio=count("input_audio_tokens"),
        cached_audio=count("cache_audio_read_tokens"),
        audio_output=count("output_audio_tokens"),
        image_output=count("output_image_tokens", "image_candidates_tokens"),
    )
    return usage


def _read_parts(role: str, message: Json, line: int) -> list[Block]:
    return at_line([block for part in as_objects(message.get("parts")) for block in _read_part(role, part)], line)


def _read_part(role: str, part: Json) -> list[Block]:
    kind, content = as_text(part.get("part_kind")), part.get("content")
    if kind.endswith("tool-call"):
        return [call_block(part.get("tool_name"), part.get("tool_call_id"), part.get("args"))]
    if kind.endswith("tool-return") or (kind == "retry-prompt" and part.get("tool_name")):
        return [_read_result(part)]
    if kind == "thinking":
        return [Block("thinking", as_text(content), signature_length=len(as_text(part.get("signature"))))]
    if kind == "compaction":
        return [Block("injected", as_text(content), name=COMPACTION_SUMMARY, opaque=not content)]
    if kind.startswith("retry-"):
        return [Block("injected", dump(content), name="retry prompt")]
    if kind == "capability":
        return [Block("injected", dump(content), name="capability text")] if content else []
    return _read_content("system" if kind == "system-prompt" else role, content or part.get("transcript"))


def _read_result(part: Json) -> Block:
    content, call_id, name = part.get("content"), part.get("tool_call_id"), part.get("tool_name")
    failed = part.get("part_kind") == "retry-prompt" or part.get("outcome") in ("failed", "retried")
    if any(each.get("kind") == "binary" for each in as_objects(content) or [as_object(content)]):
        return result_block(call_id, _read_content("assistant", content), name, failed=failed)
    result = tool_result(call_id, dump(content), name, failed=failed)
    result.opaque = part.get("part_kind") == "builtin-tool-return"  # the model saw more than the provider returns
    return result


def _read_content(role: str, content: object) -> list[Block]:
    blocks = []
    for item in content if isinstance(content, list) else [content]:
        fields = as_object(item)
        reference = as_text(fields.get("data") or fields.get("url") or fields.get("file_id"))
        if not reference:
            blocks += text_blocks(role, as_text(fields.get("content", item)))
        elif as_text(fields.get("media_type") or fields.get("kind")).startswith("image"):
            blocks.append(image_block(reference.replace("-", "+").replace("_", "/")))  # URL-safe base64
        else:
            blocks.append(file_block(reference))
    return blocks


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
