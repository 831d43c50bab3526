"""Follow one agent's chat: its messages, and the rewinds, patches and replacements that change them."""

from msgspec.structs import replace

from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.harnesses.gemini_cli.log import ChatEvent
from tokenreport.read.harnesses.gemini_cli.messages import ChatMessage, read_message, read_reply
from tokenreport.read.thread import Thread, identity, reuse
from tokenreport.session.model import COMPACTION_SUMMARY, Agent, Block
from tokenreport.support.json_values import Json, as_list, as_object, as_objects, as_text


class Chat:
    def __init__(self, thread: Thread) -> None:
        self.calls: list[tuple[Json, Block]] = []  # each as it was logged, and as the model wrote it
        self.compactions = 0
        self._thread = thread
        self._messages: dict[str, ChatMessage] = {}  # those that stand, in order
        self._starts: dict[str, int] = {}  # where each begins in the history
        self._unsent_results: list[Block] = []
        self._billed: set[str] = set()
        self._summaries: set[str] = set()
        self._cleared: list[Block] = []
        self._compacted = False
        self._logs_requests = False
        self._unnamed = 0

    def apply(self, events: list[ChatEvent]) -> None:
        self._logs_requests = any(_marks_request(event.record) for event in events)
        for event in events:
            record = event.record
            if "$rewindTo" in record:
                self._rewind(as_text(record["$rewindTo"]))
            elif "$patch" in record:
                self._patch(as_object(record["$patch"]), event.line)
            elif "messages" in (update := as_object(record.get("$set"))):
                self._replace(as_objects(update["messages"]), event.line)
            else:
                # Rewriting a history logs every turn again, under a new id and with neither model nor tokens.
                self._add(record, event.line, is_request=_marks_request(record) or not self._logs_requests)

    def _add(self, record: Json, line: int, *, is_request: bool) -> None:
        message = read_message(record, line)
        if message is None:
            return
        self._unnamed += 1
        key = as_text(record.get("id")) or f"message {self._unnamed}"
        self._messages[key] = message
        self._flush_results(message)
        if message.by_model and is_request and key not in self._billed:
            self._billed.add(key)
            self._send(read_reply(record, message, line), line)
            written = {block.call_id: block for block in message.blocks if block.region == "tool_call"}
            logged = [(call, as_text(call.get("id"))) for call in as_objects(record.get("toolCalls"))]
            self.calls += [(call, written[call_id]) for call, call_id in logged if call_id in written]
        self._append(key, message)

    def _send(self, reply: Reply, line: int) -> None:
        if reply.usage and not reply.usage.input:
            # The recorder logs a late part of a response as a message of its own, with every count at zero.
            Thread(self._thread.session, Agent("background")).send(replace(reply, blocks=[]), line)
            return
        request = self._thread.send(reply, line)
        request.compacted = self._compacted
        request.cleared = () if self._compacted else tuple(self._cleared)
        self._compacted, self._cleared = False, []

    def _flush_results(self, following: ChatMessage) -> None:
        """Results logged inside their calls enter the history, unless the next message holds them as they were sent."""
        repeated = {block.call_id or identity(block) for block in following.blocks if not following.by_model}
        unsent, self._unsent_results = self._unsent_results, []
        self._thread.history += [block for block in unsent if (block.call_id or identity(block)) not in repeated]

    def _append(self, key: str, message: ChatMessage) -> None:
        self._starts[key] = len(self._thread.history)
        self._thread.history += [block for block in message.blocks if block.region != "thinking"]  # never sent back
        self._unsent_results = message.results
        for block in message.blocks:
            if block.name == COMPACTION_SUMMARY and block.text not in self._summaries:
                self._summaries.add(block.text)
                self._compacted = True
                self.compactions += 1

    def _rewind(self, key: str) -> None:
        """Drop that message and all that follow it."""
        if key not in self._messages:
            return
        self._thread.truncate(self._starts[key])
        self._unsent_results = []
        while key in self._messages:
            self._messages.popitem()

    def _patch(self, patch: Json, line: int) -> None:
        changed = set()
        for update in [patch, *as_objects(patch.get("updates"))]:
            if message := self._messages.get(key := as_text(update.get("id"))):
                message.patch(update, line)
                changed.add(key)
        removed, order = as_list(patch.get("removeIds")), as_list(patch.get("orderIds"))
        for key in map(as_text, removed):
            self._messages.pop(key, None)
        for key in map(as_text, order):
            if key in self._messages:
                self._messages[key] = self._messages.pop(key)
        keys = list(self._messages) if removed or order else self._keys_since(changed)
        start = self._starts[keys[0]] if len(keys) < len(self._messages) else 0
        earlier = self._start_again(start)
        for key in keys:
            self._flush_results(self._messages[key])
            self._append(key, self._messages[key])
        self._keep_unchanged(earlier, start)

    def _keys_since(self, changed: set[str]) -> list[str]:
        """Each prompt patches its own messages. Go back to the one before them, whose results they may repeat."""
        keys, left = [], len(changed)
        for key in reversed(self._messages):
            keys.append(key)
            if not left:
                break
            left -= key in changed
        return keys[::-1]

    def _replace(self, records: list[Json], line: int) -> None:
        earlier = self._start_again()
        self._messages = {}
        for record in records:
            self._add(record, line, is_request=bool(record.get("tokens")) or (not earlier and _marks_request(record)))
        self._keep_unchanged(earlier)

    def _start_again(self, start: int = 0) -> list[Block]:
        """Cut the history at this place, and return what followed."""
        earlier = self._thread.history[start:] + self._unsent_results
        self._thread.history, self._unsent_results = self._thread.history[:start], []
        return earlier

    def _keep_unchanged(self, earlier: list[Block], start: int = 0) -> None:
        rebuilt = self._thread.history[start:] = reuse(self._thread.history[start:], earlier)
        kept = {identity(block) for block in rebuilt + self._unsent_results}
        self._cleared += [block for block in earlier if block.region == "tool_result" and identity(block) not in kept]


def _marks_request(record: Json) -> bool:
    return record.get("type") == "gemini" and bool(record.get("model") or record.get("tokens"))
