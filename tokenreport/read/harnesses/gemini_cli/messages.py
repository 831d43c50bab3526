"""Read one message of a chat as blocks, and as the reply to a request."""

from msgspec import Struct

from tokenreport.read.bodies import gemini
from tokenreport.read.bodies.blocks import Reply, call_block
from tokenreport.read.harnesses.gemini_cli.injected import split_injected
from tokenreport.read.lost_counts import completed
from tokenreport.read.thread import at_line, at_time
from tokenreport.session.model import Block, TokenUsage
from tokenreport.support.json_values import Json, as_object, as_objects, as_text, as_time


class ChatMessage(Struct, kw_only=True):
    by_model: bool
    blocks: list[Block]
    results: list[Block] = []  # of its calls, which newer versions log again as the next message

    def patch(self, update: Json, line: int) -> None:
        if "content" in update:
            self.blocks = _content(update, line, by_model=self.by_model)
        patched = _results(as_objects(update.get("toolCalls")), line)
        call_ids = {result.call_id for result in patched}
        self.results = [result for result in self.results if result.call_id not in call_ids] + patched


def read_message(record: Json, line: int) -> ChatMessage | None:
    """Read a message, or return None for what is only shown on the screen.

    A file that a tool read may follow its result as `info`.
    """
    kind = record.get("type")
    if kind not in ("user", "gemini") and not (kind == "info" and as_objects(record.get("content"))):
        return None
    by_model = kind == "gemini"
    blocks = _content(record, line, by_model=by_model)
    calls = as_objects(record.get("toolCalls"))
    in_content = {block.call_id for block in blocks if block.call_id}
    for call in calls:
        if as_text(call.get("id")) not in in_content:
            blocks += at_line([call_block(call.get("name"), call.get("id"), call.get("args"))], line)
    at_time(blocks, as_time(record.get("timestamp")))
    return ChatMessage(by_model=by_model, blocks=blocks, results=_results(calls, line))


def read_reply(record: Json, message: ChatMessage, line: int) -> Reply:
    thoughts = "\n".join(as_text(thought.get("description")) for thought in as_objects(record.get("thoughts")))
    return Reply(
        blocks=[Block("thinking", thoughts, line=line), *message.blocks] if thoughts else list(message.blocks),
        usage=_usage(as_object(record.get("tokens"))),
        model=as_text(record.get("model")),
        id=as_text(record.get("id")),
        time=as_time(record.get("timestamp")),
    )


def _usage(tokens: Json) -> TokenUsage | None:
    if not tokens:
        return None
    usage = gemini.usage_from_counts(
        prompt=tokens.get("input"),
        cached=tokens.get("cached"),
        answer=tokens.get("output"),
        thoughts=tokens.get("thoughts"),
        tool_use=tokens.get("tool"),
    )
    return completed(usage, tokens.get("total"), fresh=tokens.get("input"), output=tokens.get("output"))


def _content(record: Json, line: int, *, by_model: bool) -> list[Block]:
    blocks = gemini.read_parts("model" if by_model else "user", record.get("content"))
    return at_line(blocks if by_model else split_injected(blocks), line)


def _results(calls: list[Json], line: int) -> list[Block]:
    """Once a history has been rewritten, each of several parallel calls holds the results of them all."""
    results: list[Block] = []
    seen: set[str] = set()
    for call in calls:
        blocks = gemini.read_parts("user", call.get("result"))
        call_ids = {block.call_id for block in blocks if block.call_id}
        if not (call_ids and call_ids <= seen):
            results += at_time(blocks, as_time(call.get("timestamp")))
        seen |= call_ids
    return at_line(results, line)
