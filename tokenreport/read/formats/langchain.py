"""Read LangChain message lists, from `messages_to_dict`, `model_dump` or `dumpd`."""

from collections.abc import Iterator

from tokenreport.read.bodies import by_shape, openai_chat
from tokenreport.read.bodies.blocks import Reply, service_tier, set_media, usage_by_total
from tokenreport.read.bodies.content import tool_result
from tokenreport.read.charges import note_charges
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.read.thread import Thread, at_line
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import Session, TokenUsage
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text

FORMAT = "LangChain messages"
_ROLES = {"system": "system", "human": "user", "ai": "assistant", "AIMessageChunk": "assistant", "tool": "tool"}


def recognises(record: Json) -> bool:
    return any(_fields(each)["type"] in ("human", "ai") and "content" in _fields(each) for each in _messages(record))


def read(source: Source) -> Iterator[Session]:
    session, unread = Session(FORMAT), UnreadUsage(source.name)
    replies = []
    for line, record in source.objects():
        if as_objects(record.get("messages")):
            unread.look_around(record | {"messages": None}, line)
        for fields in map(_fields, _messages(record)):
            reply = _read_message(fields, line) if fields["type"] in _ROLES else Reply()
            replies.append(reply)
            if not reply.usage:
                unread.look(fields, line)
    Thread(session).add_conversation(replies)
    unread.check(session)
    note_charges(session, replies)
    yield session


def _messages(record: Json) -> list[Json]:
    return as_objects(record.get("messages")) or [record]


def _fields(message: Json) -> Json:
    fields = message | as_object(message.get("data") or message.get("kwargs"))
    return fields | {"type": as_text(fields.get("type"))}


def _read_message(fields: Json, line: int) -> Reply:
    role = _ROLES[fields["type"]]
    if role == "tool":
        failed = fields.get("status") == "error"
        blocks = [tool_result(fields.get("tool_call_id"), fields.get("content"), fields.get("name"), failed=failed)]
    else:
        blocks = openai_chat.read_message(fields | {"role": role})
    metadata = as_object(fields.get("response_metadata"))
    providers = as_object(metadata.get("token_usage") or metadata.get("usage") or metadata.get("usage_metadata"))
    usage = _read_usage(as_object(fields.get("usage_metadata")), metadata)
    return Reply(
        blocks=at_line(blocks, line),
        usage=_fullest(usage, by_shape.read_usage(providers)),
        model=as_text(metadata.get("model_name") or metadata.get("model") or metadata.get("model_id")),
        id=as_text(metadata.get("id")),
        cost=openai_chat.stated_cost(providers),
    )


def _fullest(own: TokenUsage, providers: TokenUsage | None) -> TokenUsage | None:
    """Older versions keep only the provider's usage, and newer ones still leave searches and lifetimes to it."""
    if not own.input:
        return providers
    if providers and not own.shows_cache and providers.shows_cache:
        providers.tier = providers.tier or own.tier
        return providers
    if providers:
        own.searches, own.fast, own.us_only = providers.searches, providers.fast, providers.us_only
        own.long_write = min(own.cache_write, own.long_write or providers.long_write)
    return own


def _read_usage(logged: Json, metadata: Json) -> TokenUsage:
    details = as_object(logged.get("input_token_details"))
    long_write = as_count(details.get("ephemeral_1h_input_tokens"))
    # `cache_creation` is zero when the writes are given by lifetime.
    write = max(
        as_count(details.get("cache_creation")), long_write + as_count(details.get("ephemeral_5m_input_tokens"))
    )
    # With a service tier, the key has the tier's name in front.
    read = sum(as_count(value) for key, value in details.items() if key.endswith("cache_read"))
    written = as_object(logged.get("output_token_details"))
    usage = usage_by_total(
        prompt=as_count(logged.get("input_tokens")),
        read=read,
        write=write,
        output=as_count(logged.get("output_tokens")),
        reasoning=sum(as_count(value) for key, value in written.items() if key.endswith("reasoning")),
        total=as_count(logged.get("total_tokens")),
    )
    usage.long_write, usage.shows_cache = long_write, bool(details)
    set_media(
        usage,
        audio=as_count(details.get("audio")),
        cached_audio=0,
        audio_output=as_count(written.get("audio")),
        image_output=as_count(written.get("image")),
    )
    usage.tier = service_tier(metadata.get("service_tier"))
    return usage


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
