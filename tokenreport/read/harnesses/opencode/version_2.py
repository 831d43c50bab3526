"""Put OpenCode 2's sessions and messages into the form that OpenCode 1 gave them."""

import binascii
from contextlib import suppress

from tokenreport.read.harnesses.opencode.parts import (
    ABORTED,
    ATTACHED_FILE,
    COMMAND_OUTPUT,
    SENT_AS_TEXT,
    SYSTEM_UPDATE,
    TASK_NOTICE,
    StoredMessage,
    billed_usage,
)
from tokenreport.session.model import SKILL
from tokenreport.support.json_values import Json, as_object, as_objects, as_text

_UPGRADE_NOTICE = "The available tools have changed."


def session_info(info: Json) -> Json:
    return info | {"directory": as_object(info.get("location")).get("directory")}


def messages_of(records: list[Json], folder: str) -> list[StoredMessage]:
    messages: list[StoredMessage] = []
    copied = 0  # how many of them came from version 1
    for record in records:
        kind, info = record.get("type"), {"id": record.get("id"), "time": record.get("time")}
        if kind == "location-switched":
            folder = as_text(as_object(record.get("location")).get("directory"))
        elif kind == "compaction":
            messages.append(_compaction(record, info))
        elif kind == "assistant":
            messages.append(_response(record, info | {"path": {"cwd": folder}}))
        elif parts := _sent_parts(record):
            messages.append(StoredMessage(info=info | {"role": "user"}, parts=parts))
            if kind == "system" and as_text(record.get("text")).startswith(_UPGRADE_NOTICE):
                copied = copied or len(messages)
    for message in messages[copied:]:
        message.release = 2
    return messages


def _sent_parts(record: Json) -> list[Json]:
    """Return what a message that the model did not write adds to the context."""
    metadata = as_object(record.get("metadata"))
    match record.get("type"):
        case "user":
            skills = [_added(SKILL, skill.get("text")) for skill in as_objects(record.get("skills"))]
            files = map(_attachment, as_objects(record.get("files")))
            return [*skills, {"type": "text", "text": record.get("text")}, *files]
        case "synthetic":
            is_notice = metadata.get("source") in ("subagent", "shell")
            return [_added(TASK_NOTICE if is_notice else "", record.get("text"))]
        case "system":
            return [_added(SYSTEM_UPDATE, record.get("text"))]
        case "skill":
            return [_added(SKILL, record.get("text"))]
        case "shell" if not metadata.get("background"):
            output = as_text(as_object(record.get("output")).get("output"))
            return [_added(COMMAND_OUTPUT, f"{as_text(record.get('command'))}\n{output}")]
    return []


def _added(name: str, text: object) -> Json:
    return {"type": "text", "text": text, "synthetic": True, "added_as": name}


def _attachment(file: Json) -> Json:
    """A file that was moved to the table of blobs has a `uri` in place of its data, and so no known size."""
    data, is_text = as_text(file.get("data")), file.get("mime") in SENT_AS_TEXT
    if data and is_text:
        with suppress(ValueError):
            return _added(ATTACHED_FILE, binascii.a2b_base64(data).decode(errors="replace"))
    return {"type": "file", "mime": "" if is_text else file.get("mime"), "url": data or file.get("uri")}


def _response(record: Json, info: Json) -> StoredMessage:
    info |= _call_facts(record)
    parts = list(map(_written_part, as_objects(record.get("content"))))
    if record.get("finish") and not record.get("error"):
        parts.append({"type": "step-finish", "cost": record.get("cost")})
    return StoredMessage(info=info | {"finish": record.get("finish")}, parts=parts)


def _compaction(record: Json, info: Json) -> StoredMessage:
    metadata = as_object(record.get("metadata"))
    info |= _call_facts(record) | {"summary": True, "finish": record.get("status") == "completed"}
    info["checkpoint"] = {"from": metadata.get("keepID"), "recent": metadata.get("recent")}
    return StoredMessage(info=info, parts=[{"type": "text", "text": record.get("summary")}])


def _call_facts(record: Json) -> Json:
    model, error, tokens = (as_object(record.get(key)) for key in ("model", "error", "tokens"))
    usage = billed_usage(tokens, "2")  # An export names no version, so a total says where the reasoning is.
    return {
        "role": "assistant",
        "modelID": model.get("id"),
        "providerID": model.get("providerID"),
        "variant": "" if model.get("variant") == "default" else model.get("variant"),
        "cost": record.get("cost"),
        "tokens": tokens | {"total": usage.input + usage.output if usage and not usage.lacks_count else None},
        "error": error and {"name": ABORTED if error.get("type") == "aborted" else ""},
    }


def _written_part(part: Json) -> Json:
    if part.get("type") == "reasoning":
        native = as_object(part.get("native"))
        return part | {"metadata": native if "anthropic" in native else {"anthropic": native}}
    if part.get("type") != "tool":
        return part
    state = as_object(part.get("state"))
    content = as_objects(state.get("content"))
    texts = [as_text(each.get("text")) for each in content if each.get("type") == "text"]
    time = as_object(part.get("time"))
    state = state | {
        "time": {"start": time.get("ran") or time.get("created"), "end": time.get("completed")},
        "output": "\n".join(texts),
        "error": "\n".join([as_text(as_object(state.get("error")).get("message")), *texts]),
        "attachments": [each | {"url": each.get("uri")} for each in content if each.get("type") == "file"],
    }
    return {"type": "tool", "tool": part.get("name"), "callID": part.get("id"), "state": state}
