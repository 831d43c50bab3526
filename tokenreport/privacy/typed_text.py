"""Find the person's request in a message that an editor or an agent has put its own words around."""

import re

from tokenreport.support.patterns import regex

# Codex's editors and desktop program write sections of context, and then this heading.
_REQUEST_HEADING = regex(r"^## My request(?: for Codex)?:", re.MULTILINE)
_CONTEXT_TAGS = (
    r"ide_\w+|system[-_]reminder|environment_(?:details|context)|current_datetime|(?:editor|workspace)_?(?:context|info)"
    r"|in-app-browser-context|additional_data|attached_files|attachments|user_info|mode_notice"
)
_PREAMBLE = regex(
    rf"\s*(?:<(?P<tag>{_CONTEXT_TAGS})(?:\s[^<>]*)?>.*?(?:</(?P=tag)>|\Z)"
    # Without the heading of a request, the text has been cut short, as a session's own title is.
    r"|# (?:Context from my IDE setup|Files mentioned by the user|In app browser):.*"
    r"|Here is (?:a summary of changes in )?the user's (?:current )?editor context.*?(?:```.*?```|\Z)"
    r"|[A-Z][\w ]{1,40} \(untrusted[\w ,]*\):\s*```.*?(?:```|\Z)"  # OpenClaw's details of a chat
    r"|-----BEGIN FILE id=.*?(?:-----END FILE[^\n]*|\Z))",  # an attachment in Pydantic AI
    re.DOTALL | re.IGNORECASE,
)
_WRAPPED = regex(
    r"\s*<(?P<tag>task|feedback|pr_description|user_?(?:input|query|message|request))(?:\s[^<>]*)?>"
    r"(?:\s*Consider the following PR description:)?(?P<request>.*?)(?:</(?P=tag)>|\Z)",
    re.DOTALL | re.IGNORECASE,
)
_COMMAND_TAG = regex(r"(?s)<(command-name|command-args|bash-input)>(.*?)(?:</\1>|$)")
_LONGEST_COMMAND = 1400


def as_typed(message: str) -> str:
    """The request alone. It is empty where the message is nothing but context."""
    if message.lstrip().startswith(("#", "<")):
        message = _REQUEST_HEADING.split(message)[-1]
    start = 0
    while preamble := _PREAMBLE.match(message, start):
        start = preamble.end()
    wrapped = _WRAPPED.match(message, start)
    return _as_command(wrapped["request"] if wrapped else message[start:])


def _as_command(prompt: str) -> str:
    """A slash command or a shell escape is logged in tags."""
    start = prompt[:_LONGEST_COMMAND].lstrip()
    if not start.startswith("<"):
        return prompt
    tags = dict(_COMMAND_TAG.findall(start))
    if "command-name" in tags:
        return f"/{tags['command-name'].strip().removeprefix('/')} {tags.get('command-args', '')}"
    return f"!{tags['bash-input']}" if "bash-input" in tags else prompt
