"""Work out what Copilot CLI's events put into the context."""

import re

from tokenreport.read.bodies.blocks import call_block, image_block, result_block, text_blocks
from tokenreport.session.model import INSTRUCTIONS, SKILL, Block, SetupPart
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text
from tokenreport.support.patterns import regex

_SECTION_START = regex(r"^<(custom_instruction|available_skills)>$", re.MULTILINE)
_LISTED_SKILL = regex(r"<skill>\s*<name>([^<]+)</name>")
_EXIT_CODE = regex(r"exit code [1-9]\d*>\s*$")


def system_blocks(text: str) -> list[Block]:
    """Return the system prompt, with the user's instructions and list of skills taken out into blocks of their own."""
    blocks, position = [], 0
    while start := _SECTION_START.search(text, position):
        closing = f"</{start[1]}>"
        end = text.find(closing, start.end())
        if end < 0:
            break
        blocks += text_blocks("system", text[position : start.start()].strip())
        position = end + len(closing)
        section = text[start.start() : position]
        blocks.append(_instructions(section) if start[1] == "custom_instruction" else _skill_listing(section))
    return blocks + text_blocks("system", text[position:].strip())


def _instructions(text: str) -> Block:
    """The prompt does not say which file the instructions came from."""
    setup = SetupPart(kind="instructions", name="custom instructions", start=0, end=len(text))
    return Block("injected", text, name=INSTRUCTIONS, setup=(setup,))


def _skill_listing(text: str) -> Block:
    skills = list(_LISTED_SKILL.finditer(text))
    ends = [*(skill.start() for skill in skills[1:]), len(text)]
    setup = tuple(
        SetupPart(kind="skill", name=skill[1], start=skill.start(), end=end)
        for skill, end in zip(skills, ends, strict=False)
    )
    return Block("injected", text, name="skill listing", setup=setup)


def prompt_blocks(data: Json) -> list[Block]:
    """`transformedContent` is what was sent: the user's words, with the harness's around them."""
    typed = as_text(data.get("content"))
    sent = as_text(data.get("transformedContent")) or typed
    if as_text(data.get("source")).startswith("skill-"):
        return [Block("injected", sent, name=SKILL)]
    if data.get("isAutopilotContinuation") or not typed:
        return _reminder(sent)
    start = sent.find(typed, sent.find("</current_datetime>") + 1)
    if start < 0:
        blocks = [Block("user_message", sent)]
    else:
        blocks = [*_reminder(sent[:start]), Block("user_message", typed), *_reminder(sent[start + len(typed) :])]
    return blocks + _images(data.get("attachments"))


def _reminder(text: str) -> list[Block]:
    return [Block("injected", text, name="reminder")] if text.strip() else []


def _images(items: object) -> list[Block]:
    images = (item for item in as_objects(items) if as_text(item.get("mimeType")).startswith("image/"))
    return [image_block(as_text(image.get("data") or image.get("assetId") or image.get("path"))) for image in images]


def written_blocks(data: Json) -> list[Block]:
    thought, signature = as_text(data.get("reasoningText")), as_text(data.get("reasoningOpaque"))
    thinking = [Block("thinking", thought, signature_length=len(signature))] if thought or signature else []
    calls = [
        call_block(call.get("name"), call.get("toolCallId"), call.get("arguments"))
        for call in as_objects(data.get("toolRequests"))
    ]
    return [*thinking, *text_blocks("assistant", as_text(data.get("content"))), *calls]


def tool_result(data: Json) -> Block:
    result = as_object(data.get("result"))
    text = as_text(result.get("content")) or as_text(as_object(data.get("error")).get("message"))
    has_exit_code = as_count(as_object(data.get("shellExecution")).get("exitCode")) or _EXIT_CODE.search(text[-40:])
    contents = [Block("tool_result", text), *_images(result.get("binaryResultsForLlm"))]
    return result_block(data.get("toolCallId"), contents, failed=data.get("success") is False or bool(has_exit_code))
