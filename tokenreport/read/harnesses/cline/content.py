"""Work out what the messages of a Cline session put into the context."""

from tokenreport.read.bodies.blocks import image_block, result_block
from tokenreport.read.bodies.content import content_blocks
from tokenreport.session.model import COMPACTION_SUMMARY, INSTRUCTIONS, Block, SetupPart
from tokenreport.support.json_values import Json, as_object, as_objects, as_text, dump
from tokenreport.support.patterns import regex

# The log holds each result whole, and the model is sent only this many characters of each text in it.
_LONGEST_READ, _LONGEST_OTHER = 50_000, 8_000
_TYPED = regex(r"<user_(?:input|command)\b[^>]{0,200}>")
_OLDER_TASK = "Warning: this is a legacy conversation"
_RESUMPTIONS = ("[TASK RESUMPTION]", "The user approved switching to act mode.", _OLDER_TASK)
_RULES, _AFTER_RULES = "\n# Rules\n", "\n# Workspace Configuration"


def system_blocks(prompt: str) -> list[Block]:
    """The command line logs its prompt before the user's rules are added. Such a part is left to be inferred too."""
    before, heading, rest = prompt.partition(_RULES)
    if not heading:
        return []
    rules, next_heading, after = rest.partition(_AFTER_RULES)
    setup = SetupPart(kind="instructions", name="rules", start=0, end=len(rules))  # their files are not told apart
    return [
        Block("system", before + heading + next_heading + after),
        Block("injected", rules, name=INSTRUCTIONS, setup=(setup,)),
    ]


def length_of_older_task(messages: list[Json]) -> int:
    """Count how many messages were copied from an editor's task that the session continues."""
    for count, message in enumerate(messages):
        content = message.get("content")
        texts = [content, *(part.get("text") for part in as_objects(content))]
        if message.get("role") == "user" and any(as_text(text).startswith(_OLDER_TASK) for text in texts):
            return count
    return 0


def message_blocks(message: Json) -> list[Block]:
    content = message.get("content")
    if message.get("role") == "assistant":
        return content_blocks("assistant", content)
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else as_objects(content)
    metadata = as_object(message.get("metadata"))
    return [block for part in parts for block in _user_blocks(part, metadata)]


def _user_blocks(part: Json, metadata: Json) -> list[Block]:
    match part.get("type"):
        case "tool_result":
            return [_result(part)]
        case "image":
            return [image_block(as_text(part.get("data")))]
        case "file":
            text = _shortened(as_text(part.get("content")), _LONGEST_READ)
            return [Block("injected", text, name="attached file", path=as_text(part.get("path")))]
    text = as_text(part.get("text"))
    if opening := _TYPED.match(text):
        text = text[opening.end() :].removesuffix("</user_input>").removesuffix("</user_command>")
    if metadata.get("kind") == "compaction_summary":
        return [Block("injected", text, name=COMPACTION_SUMMARY)]
    is_typed = metadata.get("displayRole") != "system" and metadata.get("userRunSpan") != 0
    if not is_typed or text.startswith(_RESUMPTIONS):
        return [Block("injected", text, name="reminder")]
    if text.startswith("<mode_notice>"):
        notice, closing, text = text.partition("</mode_notice>")
        return [Block("injected", notice + closing, name="reminder"), *content_blocks("user", text.strip())]
    return content_blocks("user", text)


def _result(part: Json) -> Block:
    """The built-in tools answer with a list of objects, which is sent as JSON."""
    limit = _LONGEST_READ if part.get("name") in ("read", "read_files") else _LONGEST_OTHER
    images: list[Block] = []
    content = _as_sent(part.get("content"), limit, images)
    entries = as_objects(content)
    has_text_parts = bool(entries) and all(entry.get("type") == "text" for entry in entries)
    text = "\n".join(as_text(entry.get("text")) for entry in entries) if has_text_parts else dump(content or None)
    failed = part.get("is_error") is True or any(entry.get("success") is False for entry in entries)
    return result_block(part.get("tool_use_id"), [Block("tool_result", text), *images], part.get("name"), failed=failed)


def _as_sent(value: object, limit: int, images: list[Block]) -> object:
    """Return the value with its texts shortened, and its images moved into `images`."""
    if isinstance(value, str):
        return _shortened(value, limit)
    if isinstance(value, list):
        return [_as_sent(item, limit, images) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "image":
        images.append(image_block(as_text(value.get("data"))))
        return None
    return {key: _as_sent(item, limit, images) for key, item in value.items()}


def _shortened(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    mark = f"\n\n...[truncated {len(text) - limit} chars]...\n\n"
    half = (limit - len(mark)) // 2
    return text[:half] + mark + text[-half:]
