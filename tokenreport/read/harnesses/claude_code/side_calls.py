"""Read the calls that Claude Code makes outside any conversation, such as a compaction's, from their own file."""

from msgspec import Struct

from tokenreport.read.bodies import anthropic
from tokenreport.read.bodies.content import content_blocks
from tokenreport.read.harnesses.claude_code.nodes import Cursor, PrefixedPath, RecordNode
from tokenreport.read.harnesses.claude_code.prefix import RequestPrefix
from tokenreport.read.harnesses.claude_code.record_tree import RecordTree
from tokenreport.read.harnesses.claude_code.records import Message, Record
from tokenreport.read.lost_counts import completed
from tokenreport.read.source import Source
from tokenreport.session.model import Agent, Block, Request
from tokenreport.support.json_values import Json, as_object, as_objects, as_text, as_time, dump
from tokenreport.support.patterns import regex

_KINDS = {
    "compact": "compaction",
    "away_summary": "recap",
    "web_search_tool": "web search",
    "web_fetch_apply": "web fetch",
}
_SOURCE = regex(r"[a-z_]{1,40}")  # what follows may be the user's name for something
_WHOLE_HISTORY = 0.8  # a call with less than this share of the conversation's last input sent only pieces of it


class _SideCall(Struct, kw_only=True):
    sent: Json
    blocks: list[Block] = []


class _Caller(Struct, kw_only=True):
    agent: Agent
    path: PrefixedPath


class SideCalls:
    def __init__(self, tree: RecordTree) -> None:
        self._tree = tree
        self.requests: list[Request] = []
        self._callers: dict[tuple[str, Cursor], _Caller] = {}
        self._answers: set[str] = set()  # the file may be there both plain and compressed

    def read(self, source: Source) -> None:
        """A call is a chain of records: what was sent, its own messages, and what came."""
        calls: dict[object, _SideCall] = {}
        latest = _SideCall(sent={})
        for _, record in source.records(Record):
            attachment = as_object(record.attachment)
            if "sent" in attachment:
                latest = call = _SideCall(sent=as_object(attachment["sent"]))
            else:
                call = calls.get(record.parent_uuid, latest)
            if record.uuid:
                calls[record.uuid] = call
            if record.type == "user" and isinstance(record.message, Message):
                call.blocks += content_blocks("user", record.message.content)
            elif "came" in attachment and record.uuid not in self._answers:
                if record.uuid:
                    self._answers.add(record.uuid)
                if request := self._request(call, record, attachment):
                    self.requests.append(request)

    def _request(self, call: _SideCall, record: Record, attachment: Json) -> Request | None:
        came, kind = as_object(attachment["came"]), _kind(attachment)
        logged = as_object(came.get("usage"))
        usage = completed(
            anthropic.read_usage(logged), fresh=logged.get("input_tokens"), output=logged.get("output_tokens")
        )
        if not (usage and usage.input):
            return None
        for block in call.blocks:
            block.region, block.name = "injected", f"{kind} request"
        history = self._history(call.sent, usage.input)
        caller = _Caller(agent=Agent("background", kind=kind), path=PrefixedPath())
        if history.response and kind != "compaction":  # it may follow every turn, each time with all the history
            caller = self._callers.setdefault((kind, history.response.cursor), caller)
        prefix = history.response.prefix if history.response else RequestPrefix()
        keep, added = caller.path.move_to(prefix, history.child(call.blocks))
        return Request(
            caller.agent,
            keep=keep,
            added=added,
            output=[],
            usage=usage,
            model=as_text(came.get("model")) or as_text(call.sent.get("model")),
            time=as_time(record.timestamp),
            id=as_text(came.get("requestId")) or record.uuid or "",
            iterations=anthropic.read_iterations(logged),
            branch=as_text(record.git_branch),
            effort=dump(as_object(call.sent.get("output_config")).get("effort")),
        )

    def _history(self, sent: Json, input_tokens: int) -> RecordNode:
        """Return the conversation that the call sent again, if it did."""
        for run in reversed(as_objects(as_object(sent.get("from")).get("runs"))):
            node = self._tree.history_until(as_text(run.get("last")))
            if node and node.response and input_tokens >= _WHOLE_HISTORY * node.response.input_tokens:
                return node
        return RecordNode()


def _kind(attachment: Json) -> str:
    source = _SOURCE.match(as_text(attachment.get("source")))
    return _KINDS.get(source[0], source[0].replace("_", " ")) if source else "side call"
