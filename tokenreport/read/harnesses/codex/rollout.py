"""Read one rollout file from top to bottom."""

from bisect import bisect_left
from pathlib import Path

from msgspec.structs import replace

from tokenreport.read.bodies.blocks import service_tier
from tokenreport.read.harnesses.codex.injected import BASE_INSTRUCTIONS, ENVIRONMENT
from tokenreport.read.harnesses.codex.items import is_billed_search, read_item
from tokenreport.read.harnesses.codex.limits import note_readings
from tokenreport.read.harnesses.codex.records import Header, RolloutRecord
from tokenreport.read.harnesses.codex.responses import RolloutResponse, RolloutResponses, TurnContext
from tokenreport.read.harnesses.codex.scripts import Scripts
from tokenreport.read.harnesses.codex.spawns import Spawns
from tokenreport.read.harnesses.codex.usage import Meter, MeteredCall
from tokenreport.read.source import Source
from tokenreport.read.thread import at_line, at_time, reuse
from tokenreport.read.tree import Node
from tokenreport.session.model import COMPACTION_SUMMARY, WRITTEN_BY_MODEL, Block
from tokenreport.support.json_values import Json, as_count, as_object, as_objects, as_text, as_time
from tokenreport.support.patterns import regex
from tokenreport.support.repositories import repository_name

_CWD = regex(r"<cwd>([^<]+)</cwd>")
_TYPED = ("user_message", "retrieved_content")


class Position(Node, eq=False, kw_only=True):
    """A position is one state that a thread's context went through. Only the root has no blocks."""

    before_prompt: "Position | None" = None  # the state just before the latest prompt


EMPTY = Position()


class Rollout:
    """A rollout is what a file holds. Which of it is the thread's own, and so billed, is decided afterwards."""

    def __init__(self, header: Header, path: Path | None, start: Position = EMPTY) -> None:
        self.header = header
        self.path = path
        self.file = path.name if path else None
        self.responses = RolloutResponses(header.version)
        self.spawns = Spawns()
        self.blocks: list[Block] = []  # those first seen in this file, in order
        self.unlogged_compactions: list[int] = []  # their lines
        self.copied_thread_id = ""  # the thread whose lines a fork starts with
        self.first_folder = ""
        self.repository = ""
        self.title = ""
        self.first_ordinal = header.base.end_ordinal if header.base else 0
        self.first_own_line = 0  # where the header says that a copy ends
        self._nodes: list[Position] = []  # those that this file added
        self._position = start
        self._ordinals: list[int] = []
        self._positions = [start]  # before the first of those ordinals, and after each
        self._meter = Meter(starts_at_zero=bool(header.thread_id) and not self._has_forebears)
        self._scripts = Scripts()
        self._turn = TurnContext()
        self._model_in_context = ""
        self._base_instructions: Block | None = None
        self._folder = ""
        self._after_compaction = False
        self._after_review = False
        self._line = 0
        self._timestamp: object = None

    @property
    def _has_forebears(self) -> bool:
        return bool(self.header.base or self.header.is_fork or self.header.parent_id)

    @property
    def times(self) -> list[float]:
        """Return when it began and ended, as far as it says."""
        first = next((response.time for response in self.responses.all), None)
        return [time for time in (self.header.created, first, as_time(self._timestamp)) if time]

    def position_before(self, ordinal: int) -> Position:
        return self._positions[bisect_left(self._ordinals, ordinal)]

    def read(self, source: Source, end_ordinal: int | None = None) -> None:
        for counted, (line, fields) in enumerate(source.records(RolloutRecord), self.first_ordinal):
            record = as_object(fields)
            ordinal = as_count(record.get("ordinal")) or counted
            if end_ordinal is not None and ordinal >= end_ordinal:
                break
            # The records of an indented array have no lines, but their order still matters.
            self._line = line or counted - self.first_ordinal + 1
            self._timestamp = record.get("timestamp")
            if ordinal < self.header.first_own_ordinal:
                self.first_own_line = self._line + 1
            self._record(record)
            if self._position is not self._positions[-1]:
                self._ordinals.append(ordinal)
                self._positions.append(self._position)

    def substitute(self, originals: dict[Block, Block]) -> None:
        """Put the originals in place of this file's copies of them."""
        self.blocks = [originals.get(block, block) for block in self.blocks]
        for node in self._nodes:
            node.blocks = [originals.get(block, block) for block in node.blocks]

    def _append(self, blocks: list[Block], *, is_prompt: bool = False) -> None:
        if blocks:
            last = self._position
            self._position = Position(
                parent=last, blocks=blocks, before_prompt=last if is_prompt else last.before_prompt
            )
            self._nodes.append(self._position)

    def _start_over(self, blocks: list[Block]) -> None:
        self._position = EMPTY
        self._append(blocks)

    def _roll_back(self, prompts: int) -> None:
        for _ in range(prompts):
            if self._position.before_prompt is None:
                break
            self._position = self._position.before_prompt

    def _record(self, record: Json) -> None:
        payload = as_object(record.get("payload"))
        match record.get("type"):
            case "event_msg":
                self._event(payload)
            case "response_item":
                self._item(payload)
            case "token_usage_record":
                self._bill(self._meter.from_record(payload))
            case "turn_context":
                self._settings(payload, effort=payload.get("effort"))
                self._model_in_context = self._turn.model
            case "compacted":
                self._compact(payload)
            case "session_meta":
                self._meta(payload)
            case _ if "payload" not in record:
                self._item(record)

    def _meta(self, meta: Json) -> None:
        thread_id = as_text(meta.get("id"))
        if thread_id != self.header.thread_id and self.header.thread_id:
            if not self.responses.all:  # further down, it is another file joined to this one
                self.copied_thread_id = thread_id
            return
        git = as_object(meta.get("git"))
        self.repository = self.repository or repository_name(as_text(git.get("repository_url")))
        self._turn = replace(self._turn, branch=as_text(git.get("branch")) or self._turn.branch)
        if self._base_instructions or self.blocks:
            return
        self._settings(meta, effort=None)
        if text := as_text(as_object(meta.get("base_instructions")).get("text")):
            self._base_instructions = Block("system", text, BASE_INSTRUCTIONS, line=self._line, file=self.file)
            self.blocks.append(self._base_instructions)
            if self._position is EMPTY:
                self._append([self._base_instructions])

    def _settings(self, settings: Json, effort: object) -> None:
        self._enter_folder(as_text(settings.get("cwd")))
        self._turn = replace(
            self._turn,
            model=as_text(settings.get("model")) or self._turn.model,
            effort=as_text(effort),
            tier=service_tier(settings["service_tier"]) if "service_tier" in settings else self._turn.tier,
        )

    def _enter_folder(self, folder: str) -> None:
        self._folder = folder or self._folder
        self.first_folder = self.first_folder or folder

    def _event(self, event: Json) -> None:
        match event.get("type"):
            case "token_count":
                self._token_count(as_object(event.get("info")))
                if (limits := as_object(event.get("rate_limits"))) and self.responses.last_billed:
                    note_readings(self.responses.last_billed, limits, self._timestamp)
            case "item_completed":
                self._finished(as_object(event.get("item")))
            case "task_started":
                started = as_time(event.get("started_at"))
                self._turn = replace(self._turn, id=as_text(event.get("turn_id")), started=started, line=self._line)
                self._after_review = False
                self.responses.close()
            case "thread_settings_applied":
                settings = {"service_tier": None} | as_object(event.get("thread_settings"))
                self._settings(settings, effort=settings.get("reasoning_effort"))
            case "thread_rolled_back":
                self._roll_back(as_count(event.get("num_turns")))
                self.responses.close()
            case "thread_name_updated":
                self.title = as_text(event.get("thread_name"))
            case "collab_agent_spawn_end":
                self.spawns.started(as_text(event.get("call_id")), as_text(event.get("new_thread_id")), self._line)
            case "entered_review_mode":
                self.spawns.started_review(self._line)
            case "exited_review_mode":
                self._after_review = True

    def _finished(self, item: Json) -> None:
        if item.get("type") == "SubAgentActivity" and item.get("kind") == "started":
            script = next(iter(self._scripts.running()), None)
            self.spawns.started(as_text(item.get("id")), as_text(item.get("agent_thread_id")), self._line, script)
        elif item.get("type") == "EnteredReviewMode":
            self.spawns.started_review(self._line)
        elif item.get("type") == "ExitedReviewMode":
            self._after_review = True
        else:
            self._scripts.finished(item)

    def _item(self, item: Json) -> None:
        blocks = self._read_blocks(item)
        if not blocks:
            return
        is_prompt = any(block.region in _TYPED for block in blocks)
        # Early files may log no usage at all, and then a result is the only sign that a response is over.
        is_unmetered = self.responses.usage_may_lead and not self._meter.has_calls
        if self._after_review and blocks[0].region == "assistant_message":
            self._after_review = False  # the reviewer's verdict, which Codex puts in the model's mouth
        elif blocks[0].region in WRITTEN_BY_MODEL:
            response = self.responses.open or self._start_response()
            response.output += blocks
            if is_billed_search(item):
                response.searches += 1
            elif item.get("type") == "image_generation_call":
                response.images += 1
        elif is_prompt or (is_unmetered and blocks[0].region == "tool_result"):
            self.responses.close()
        elif blocks[0].name == BASE_INSTRUCTIONS:
            # Where they are an item, the header's copy is not sent.
            others = [block for block in self._position.all_blocks() if block.name != BASE_INSTRUCTIONS]
            self._start_over(others)
        self._append(blocks, is_prompt=is_prompt)

    def _read_blocks(self, item: Json) -> list[Block]:
        blocks = at_time(at_line(read_item(item), self._line), as_time(self._timestamp))
        for block in blocks:
            block.file = self.file
            if block.region in ("tool_call", "tool_result"):
                self._scripts.see(block)
                self.spawns.see(block)
            elif block.name == ENVIRONMENT and not self._folder and (cwd := _CWD.search(block.text)):
                self._enter_folder(cwd[1])  # the oldest rollouts give it nowhere else
            elif self._base_instructions and block.text == self._base_instructions.text:
                block.region, block.name = "system", BASE_INSTRUCTIONS
            block.folder = self._folder
        self.blocks += blocks
        return blocks

    def _start_response(self) -> RolloutResponse:
        response = RolloutResponse(
            context=self._position,
            turn=self._turn,
            line=self._line,
            time=as_time(self._timestamp),
            after_compaction=self._after_compaction,
        )
        return self.responses.start(response)

    def _token_count(self, info: Json) -> None:
        call = self._meter.from_event(info)
        # A file that continues another may open by repeating that one's last count.
        if self.responses.all or not self.header.base:
            self._bill(call)

    def _bill(self, call: MeteredCall | None) -> None:
        if call:
            self.responses.bill(self.responses.awaits_usage() or self._start_response(), call)
            self._after_compaction = False

    def _compact(self, compacted: Json) -> None:
        summary = as_text(compacted.get("message"))
        self._find_compaction_call(summary, as_text(compacted.get("compaction_response_id")))
        earlier = self._position.all_blocks()
        blocks = [
            block for item in as_objects(compacted.get("replacement_history")) for block in self._read_blocks(item)
        ]
        if not blocks:
            blocks = [block for block in earlier if block.region == "user_message"]
            blocks.append(Block("injected", summary, COMPACTION_SUMMARY, line=self._line, file=self.file))
        for block in blocks:
            if summary and block.text == summary:
                block.region, block.name = "injected", COMPACTION_SUMMARY
        if self._base_instructions and not any(block.name == BASE_INSTRUCTIONS for block in blocks):
            blocks.insert(0, self._base_instructions)
        self._start_over(reuse(blocks, earlier))
        self._after_compaction = True
        self.responses.close()

    def _find_compaction_call(self, summary: str, response_id: str) -> None:
        """The provider's compaction writes nothing to the log. One that Codex makes itself writes the summary."""
        last = self.responses.all[-1] if self.responses.all else None
        if last and last.call and not last.compacts:
            written = last.output[-1].text if last.output else ""
            is_named = bool(response_id) and last.call.response_id == response_id
            if is_named or not last.output or (written and summary.endswith(written)):
                last.compacts = "locally" if summary else "remotely"
                # On a change of model the old one compacts, although the record names the new one.
                last.call.model = self._model_in_context or last.call.model
                return
        self.unlogged_compactions.append(self._line)
