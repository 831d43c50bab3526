"""This is what a reader makes of a transcript, whatever its format."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from tokenreport.session.harness import OWN_CODE, Harness
from tokenreport.session.limits import MeterReading
from tokenreport.session.notice import Notice

Region = Literal[
    "system",
    "tool_schema",
    "user_message",
    "retrieved_content",
    "injected",
    "assistant_message",
    "thinking",
    "tool_call",
    "tool_result",
    "unlogged",
]
Basis = Literal["measured", "counted", "estimated"]
SetupKind = Literal["mcp_server", "skill", "instructions", "tool", "subagent_type", "hook", "harness"]

CAPTURE_VERSION = 1  # of the request log that `capture` writes
WRITTEN_BY_MODEL: frozenset[Region] = frozenset({"assistant_message", "thinking", "tool_call"})

# Names of blocks that stand for content which the transcript does not hold.
PREFIX = "system prompt and tools (inferred)"
BUILT_IN_TOOLS = "tool schemas (inferred)"
EARLIER_HISTORY = "system prompt and earlier history"
TOOL_PROMPT = "provider's tool-use prompt"
INHERITED_HISTORY = "history inherited from its parent"

# Names of injected text that means the same in every harness.
COMPACTION_SUMMARY = "compaction summary"
INSTRUCTIONS = "instructions"  # a file of standing instructions, which `Block.path` names
SKILL = "skill"  # a skill's body, loaded by using it
DEFERRED_TOOLS = "deferred tool listing"  # the names of tools that load only when searched for
HOOK_OUTPUT = "hook output"
INTERRUPTION = "interruption notice"
SCHEDULED_PROMPT = "scheduled prompt"
TEAMMATE_MESSAGE = "teammate message"


class SetupPart(Struct, frozen=True, kw_only=True, gc=False):
    """This is a stretch of a block's text that is there because something is installed."""

    kind: SetupKind
    name: str  # for instructions, the file's path
    start: int
    end: int


class GitRecord(Struct, frozen=True, kw_only=True, gc=False):
    """This is what a harness itself noted of a command's work with git."""

    commit: str = ""  # the hash of a new one
    pushed_branch: str = ""
    opened: int = 0  # the number of a pull request


class Block(Struct, eq=False, gc=False):
    """A block is one piece of context. Blocks compare by identity: two copies of a text are two blocks."""

    region: Region
    text: str = ""
    name: str = ""  # a tool's name, or a fixed phrase for the kind of text; never message text
    call_id: str = ""
    arguments: Any = None  # a call's, as an object or as the string that the model wrote
    call: "Block | None" = None  # the call that a result answers
    failed: bool = False
    images: tuple[tuple[int, int], ...] = ()  # width and height
    opaque: bool = False  # holds something whose size the file does not show: a PDF, ciphertext, a loaded schema
    media_digest: int = 0  # tells apart images and files that have no text
    loads: tuple[str, ...] = ()  # deferred tools that this block brings into the context
    signature_length: int = 0
    wrapper_tokens: int = 0  # text that the harness is known to send around this block, and does not log
    path: str = ""  # the file that injected text came from
    folder: str = ""  # the working directory of a call
    ran: tuple["Block", ...] = ()  # the calls that a script made, where the log lists them; they are in no context
    git: GitRecord | None = None  # of a result
    setup: tuple[SetupPart, ...] = ()  # a listing's items, an instruction file's text or a hook's output
    line: int = 0
    file: str | None = None  # the one that holds the line, named as `Agent.file` is; None for its agent's own
    time: float | None = None  # when it was typed, or returned, or when the model had written it


class TokenUsage(Struct, gc=False):
    """Billed tokens, in buckets that do not overlap."""

    fresh: int = 0
    cache_read: int = 0
    cache_write: int = 0
    long_write: int = 0  # the part of cache_write that has the longer lifetime
    output: int = 0
    reasoning: int = 0  # the part of output that is thinking, where the log says
    audio_input: int = 0  # the part of fresh input that is audio
    audio_cache_read: int = 0  # the part of cache_read that is audio
    audio_output: int = 0  # the part of output that is audio
    image_output: int = 0  # the part of output that is images
    searches: int = 0
    tier: str = ""  # batch, flex, priority...; empty for the standard one
    fast: bool = False
    us_only: bool = False
    shows_cache: bool = True
    lacks_count: bool = False  # the log has lost one of its counts, so it is a floor

    @property
    def input(self) -> int:
        return self.fresh + self.cache_read + self.cache_write


class Agent(Struct, eq=False):
    """An agent is one line of conversation, with a context of its own."""

    role: Literal["main", "subagent", "conversation", "background"] = "main"
    kind: str = ""  # the harness's name for this type of subagent
    description: str = ""  # its task, in its parent's words
    spawned_by: Block | None = None
    file: str = ""  # the name of its own transcript, where it has one
    is_partial: bool = False  # the log holds only some of its requests

    @property
    def is_top_level(self) -> bool:
        return self.role in ("main", "conversation")


class Iteration(Struct):
    """An iteration is one of several model calls that a provider made for a single response."""

    kind: str
    model: str
    usage: TokenUsage


class Request(Struct, eq=False, gc=False):
    """A request is one model call.

    Its context is the first `keep` blocks of the agent's previous one, and then `added`.

    A subagent that inherits history adds its parent's very blocks, and not copies of them.
    """

    agent: Agent
    keep: int
    added: list[Block]
    output: list[Block]
    usage: TokenUsage | None = None
    model: str = ""
    time: float | None = None
    id: str = ""
    line: int = 0
    billed: bool = True  # false for history that another file or an earlier line already paid for
    lost_id: bool = False  # a copy under a new id, which is billed because its original is gone
    output_final: bool = True  # false where the logged output count may be a placeholder
    logged_output: int = 0  # tokens, where they are all that the log gives of its usage
    compacted: bool = False
    new_prefix: bool = False  # the system prompt and tools, which are not logged, are known to have been replaced
    cleared: tuple[Block, ...] = ()  # results that the harness says it emptied before this request
    miss_reason: str = ""
    caching_off: bool = False  # the body shows that no caching was asked for
    summed: bool = False  # several calls in one figure, so no long-context tier applies
    is_share: bool = False  # one call, with an estimated share of a total, which must not decide that tier either
    iterations: tuple[Iteration, ...] = ()
    call_site: tuple[str, int] | None = None
    branch: str = ""
    linked_pull_request: int = 0  # one that the harness first tied to the session just after this request
    provider: str = ""  # who served it, in the harness's own word, where the log says
    logged_cost: float | None = None  # in dollars, as the harness worked it out
    effort: str = ""  # how hard the model was asked to think, in the harness's own word
    file: str | None = None  # as a block's
    readings: tuple[MeterReading, ...] = ()  # of the plan's limits, logged with it or before the next
    began: float | None = None  # when it was sent, where the log states that; `time` is any moment that it gives
    ended: float | None = None  # likewise, when its response was complete


class Session(Struct, eq=False):
    """A session is one transcript, with its subagents."""

    format: str
    harness: Harness = Harness(id=OWN_CODE, name="")
    version: str = ""  # of the harness
    id: str = ""  # the harness's own; a source of many sessions must give one
    name: str = ""  # its file's name, and its id too where the file holds many
    title: str = ""
    task: str = ""  # in an evaluation, the id of the problem that it was set
    outcome: str = ""  # how it ended, in the harness's own word
    solved: bool | None = None
    score: float | None = None
    files: list[Path] = []  # those that it is made of, which are no sessions of their own
    samples: dict[str, Any] = {}  # of each of those files' records, until they have been checked for drift
    root: str = ""  # the first working directory
    repository: str = ""  # the name alone of that directory's repository, where the log gives its remote
    repository_folder: str = ""  # the top of that repository, where the log gives it
    requests: list[Request] = []
    logs_prefix: bool = True  # false where the system prompt or the tool schemas are left out
    starts_midway: bool = False
    calls_are_distinct: bool = False  # the reader has dropped every copy, so an id that repeats is another call
    calls_elsewhere: set[str] = set()  # tools that were called, although no call is in the context
    stated_costs: dict[str, float] = {}  # dollars that the file states, by model or under "" for them all
    notices: list[Notice] = []

    def other_file(self, item: Block | Request, agent: Agent) -> str:
        """Return the file that holds an item's line, unless that is this agent's own transcript."""
        if item.file is None or not item.line:
            return ""
        file = item.file or self.name
        return "" if file == (agent.file or self.name) else file

    def own_line(self, item: Block | Request, agent: Agent) -> int:
        """Return an item's line in this agent's transcript, or 0 if it stands in another."""
        return 0 if self.other_file(item, agent) else item.line

    def blocks(self) -> dict[Block, Request]:
        """Return every block in the order of arrival, with the request that wrote it or else first sent it."""
        first: dict[Block, Request] = {}
        for request in self.requests:
            for block in request.added + request.output:
                first.setdefault(block, request)
        return first
