"""Read LlamaIndex chat stores: one conversation a key, with no usage and no model."""

from collections.abc import Iterator

from tokenreport.read.bodies import openai_chat
from tokenreport.read.bodies.blocks import Reply, call_block, image_block, text_blocks
from tokenreport.read.conversations import next_agent
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source
from tokenreport.read.thread import Thread
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import Block, Session
from tokenreport.support.json_values import Json, as_object, as_objects, as_text

FORMAT = "LlamaIndex chat store"


def recognises(record: Json) -> bool:
    stored = as_object(record.get("store")).values()
    return any("role" in message for messages in stored for message in as_objects(messages))


def read(source: Source) -> Iterator[Session]:
    session, unread = Session(FORMAT), UnreadUsage(source.name)
    for line, record in source.objects():
        unread.look(record, line)
        for messages in as_object(record.get("store")).values():
            thread = Thread(session, next_agent(session))
            thread.add_conversation([Reply(blocks=_read_message(message)) for message in as_objects(messages)])
    unread.check(session)
    yield session


def _read_message(message: Json) -> list[Block]:
    """OpenAI's fields travel in `additional_kwargs`; newer stores keep content, and calls too, in `blocks`."""
    role = "assistant" if message.get("role") in ("model", "chatbot") else as_text(message.get("role"))
    parts, extras = as_objects(message.get("blocks")), as_object(message.get("additional_kwargs"))
    if role in ("tool", "function"):
        text = message.get("content") or "\n".join(as_text(part.get("text")) for part in parts)
        return openai_chat.read_message(extras | {"role": role, "content": text})
    blocks = [block for part in parts for block in _read_part(role, part)]
    if any(block.region == "tool_call" for block in blocks):
        return blocks
    return blocks + openai_chat.read_message(extras | {"role": role, "content": message.get("content")})


def _read_part(role: str, part: Json) -> list[Block]:
    kind = part.get("block_type")
    if kind == "tool_call":
        return [call_block(part.get("tool_name"), part.get("tool_call_id"), part.get("tool_kwargs"))]
    if kind == "thinking":
        return [Block("thinking", as_text(part.get("content")))]
    if kind == "image":
        return [image_block(as_text(part.get("image") or part.get("url")))]
    return text_blocks(role, as_text(part.get("text")))


READERS = (Reader(format=FORMAT, recognises=recognises, read=read),)
