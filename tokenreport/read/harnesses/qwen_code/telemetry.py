"""Read Qwen Code's telemetry events, which are the only record of its subagents' and its own side calls' usage."""

from collections import defaultdict, deque

from tokenreport.read.bodies.blocks import Reply, call_block, text_blocks, usage_with_cache_inside
from tokenreport.read.lost_counts import completed
from tokenreport.read.shared_usage import CHARACTERS_PER_TOKEN
from tokenreport.read.thread import Thread, at_line
from tokenreport.session.model import Agent, Block, Request, Session, TokenUsage
from tokenreport.support.json_values import Json, as_count, as_object, as_text, as_time
from tokenreport.support.patterns import regex

_SUBAGENTS_PROMPT_ID = regex(r"[^#]+#([^#]+)#\d+")


def read_usage(*, prompt: object, cached: object, answer: object, thoughts: object, total: object) -> TokenUsage | None:
    """Thoughts lie inside the answer on OpenAI-style APIs and beside it on Gemini's. The total tells which."""
    usage = usage_with_cache_inside(as_count(prompt), as_count(cached), 0, as_count(answer))
    is_ambiguous = prompt is None and as_count(thoughts) > 0
    whole = completed(usage, None if is_ambiguous else total, fresh=prompt, output=answer)
    usage.reasoning = min(as_count(thoughts), usage.output)
    return whole if usage.input or usage.output else None


def read_response(event: Json, record: Json, line: int) -> Reply:
    time = as_time(event.get("event.timestamp") or record.get("timestamp"))
    return Reply(
        blocks=at_line(text_blocks("model", as_text(event.get("response_text"))), line),
        usage=read_usage(
            prompt=event.get("input_token_count"),
            cached=event.get("cached_content_token_count"),
            answer=event.get("output_token_count"),
            thoughts=event.get("thoughts_token_count"),
            total=event.get("total_token_count"),
        ),
        model=as_text(event.get("model")),
        id=as_text(record.get("uuid")),  # relays repeat the response's own
        time=time,
        began=time - as_count(event["duration_ms"]) / 1000 if time and "duration_ms" in event else None,
        ended=time,
    )


def subagent_of(event: Json) -> str:
    match = _SUBAGENTS_PROMPT_ID.fullmatch(as_text(event.get("prompt_id")))
    return match[1] if match else ""


class TelemetrySubagents:
    """Subagents' replies and calls are logged, and of their results only the length."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._threads: dict[str, Thread] = {}
        self._latest: dict[str, Request] = {}
        self._unstarted: defaultdict[str, deque[Block]] = defaultdict(deque)  # calls, by the type that each asks for

    def expect(self, blocks: list[Block]) -> None:
        for block in blocks:
            if block.region == "tool_call" and block.name in ("agent", "task"):
                self._unstarted[as_text(as_object(block.arguments).get("subagent_type"))].append(block)

    def count_unstarted(self) -> int:
        return sum(map(len, self._unstarted.values()))

    def give_up_on(self, call_id: str) -> None:
        """A call that failed starts no subagent."""
        for kind, calls in self._unstarted.items():
            self._unstarted[kind] = deque(call for call in calls if call.call_id != call_id)

    def add_response(self, key: str, event: Json, reply: Reply, line: int) -> None:
        if key not in self._threads:
            self._threads[key] = self._start(as_text(event.get("subagent_type")) or key.rpartition("-")[0])
        self._latest[key] = self._threads[key].answer(reply, line)

    def add_call(self, key: str, event: Json, line: int) -> None:
        if request := self._latest.get(key):
            call = call_block(event.get("function_name"), "", event.get("function_args"))
            history = self._threads[key].history
            result = Block(
                "tool_result",
                name=call.name,
                call=call,
                failed=event.get("success") is False,
                wrapper_tokens=as_count(event.get("content_length")) // CHARACTERS_PER_TOKEN,
                media_digest=len(history),
            )
            request.output = [*request.output, call]
            history += at_line([call, result], line)

    def _start(self, kind: str) -> Thread:
        calls = self._unstarted[kind] or self._unstarted[""]
        call = calls.popleft() if calls else None
        arguments = as_object(call.arguments) if call else {}
        description = as_text(arguments.get("description"))
        thread = Thread(self._session, Agent(role="subagent", kind=kind, description=description, spawned_by=call))
        thread.history += text_blocks("user", as_text(arguments.get("prompt")))
        return thread
