"""Context that the model shows no sign of having used."""

import string
from collections import defaultdict
from collections.abc import Iterator

from tokenreport.findings.hit import Advice, Hit, Rule, Scene, needs_results
from tokenreport.ledger import Account
from tokenreport.model import WRITTEN_BY_MODEL, Agent, Region
from tokenreport.wording import first_few

_SMALLEST_RETRIEVAL = 100
_USED_SHARE = 0.15
_USED_KEYWORDS = 2
_FIRST_LOOK = 400  # most results show their use within this many characters
_LONGEST_WORD = 40  # text without spaces, such as Chinese, has no keywords to compare

_SEPARATORS = (string.punctuation.replace("_", "") + string.whitespace).encode()
_TO_WORDS = bytes.maketrans(
    string.ascii_uppercase.encode() + _SEPARATORS, string.ascii_lowercase.encode() + b" " * len(_SEPARATORS)
)
_STOP_WORDS = frozenset(
    b"about after again also because been before being between both could does each from have here into just like "
    b"more most much must only other over same should some such than that their them then there these they this "
    b"those through under very were what when where which while will with would your".split()
)


def _words(text: str) -> list[bytes]:
    return (text if text.isascii() else text.lower()).encode().translate(_TO_WORDS).split()


def _keywords(text: str) -> set[bytes]:
    return {word for word in set(_words(text)) if 4 <= len(word) <= _LONGEST_WORD} - _STOP_WORDS


def _with_later_words(scene: Scene, region: Region) -> Iterator[tuple[Account, set[bytes]]]:
    """Blocks from last to first, each with the words that its agent wrote afterwards, where it wrote any."""
    later: defaultdict[Agent, set[bytes]] = defaultdict(set)
    for account in reversed(scene.accounts.values()):
        block, words = account.block, later[scene.lines[account.line].request.agent]
        if block.region in WRITTEN_BY_MODEL:
            words.update(_words(block.text))
        elif block.region == region and words and not (block.images or block.opaque):
            yield account, words


def _stale_results(scene: Scene) -> Iterator[Hit]:
    for result, later in _with_later_words(scene, "tool_result"):
        text = result.block.text
        if len(_keywords(text[:_FIRST_LOOK]) & later) < _USED_KEYWORDS:
            keywords = _keywords(text)
            if len(keywords & later) < _USED_KEYWORDS <= len(keywords):
                yield Hit(scene.lines[result.line], {result: 1}, note=scene.label(result))


def _redundant_retrievals(scene: Scene) -> Iterator[Hit]:
    advice = Advice(
        "Retrieved text was sent again and again, and the replies hardly drew on it",
        "Retrieve fewer or better-matching passages, and drop them from the messages once their question is answered.",
    )
    for account, later in _with_later_words(scene, "retrieved_content"):
        keywords = _keywords(account.block.text)
        is_comparable = account.block.text.count(" ") * _LONGEST_WORD > len(account.block.text)
        if (
            account.tokens > _SMALLEST_RETRIEVAL
            and is_comparable
            and len(keywords & later) < _USED_SHARE * len(keywords)
        ):
            yield Hit(scene.lines[account.line], {account: 1}, advice if scene.session.harness == "api" else None)


def _unused_schemas(scene: Scene) -> Iterator[Hit]:
    blocks = [block for request in scene.session.requests for block in request.output] + list(scene.accounts)
    called = {block.name for block in blocks if block.region in ("tool_call", "tool_result")}
    called |= scene.session.calls_elsewhere
    servers: dict[str, list[Account]] = {}
    for block, account in scene.accounts.items():
        # A provider's own tools have no schema to remove, and their calls go by other names.
        if block.region == "tool_schema" and block.name not in called and _has_parameters(block.text):
            server = block.name.split("__")[1] if block.name.startswith("mcp__") else ""
            servers.setdefault(server, []).append(account)
    for server, schemas in servers.items():
        names = [f"`{scene.safe(name)}`" for name in sorted({account.block.name for account in schemas})]
        advice = _schema_advice(scene, scene.safe(server), names)
        for account in schemas:
            yield Hit(scene.lines[account.line], {account: 1}, advice, f"`{scene.safe(account.block.name)}`")


def _has_parameters(schema: str) -> bool:
    return any(key in schema for key in ('"description"', '"parameters', '"input_schema"'))


def _schema_advice(scene: Scene, server: str, names: list[str]) -> Advice:
    api = "Leave them out of `tools`, or mark them `defer_loading` so that they load only when searched for."
    if server:
        fix = scene.for_harness(
            claude_code="Turn the server off for this project with `/mcp`, or deny the tools that you do not use.",
            codex="Turn the server off in the configuration, or list only the tools that you use.",
            api=api,
        )
        return Advice(f"Tools of the MCP server `{server}` were loaded and never called", fix)
    fix = scene.for_harness(
        claude_code="If you never need them, name them in `--disallowedTools`.",
        codex="If you never need them, turn them off in the configuration.",
        api=api,
    )
    return Advice(f"Tools were loaded and never called: {first_few(names, 4)}", fix)


def _needs(region: Region, reason: str, scene: Scene) -> str:
    return "" if any(block.region == region for block in scene.accounts) else reason


def _schema_obstacle(scene: Scene) -> str:
    if not any(block.region in WRITTEN_BY_MODEL for block in scene.accounts):
        return "The transcript holds no reply, so it cannot show which tools were called."
    return _needs("tool_schema", "The transcript does not log tool schemas.", scene)


UNUSED_TOOL_SCHEMA = Rule(
    "unused_tool_schema",
    Advice("Tools loaded and never called", "Leave them out of the request."),
    _unused_schemas,
    _schema_obstacle,
)
REDUNDANT_RETRIEVAL = Rule(
    "redundant_retrieval",
    Advice("Retrieved text that the replies hardly drew on", "Paste only the part that matters."),
    _redundant_retrievals,
    lambda scene: _needs("retrieved_content", "The transcript holds no retrieved content.", scene),
)
STALE_TOOL_RESULT = Rule(
    "stale_tool_result",
    Advice(
        "Tool results that later replies never mention",
        "A result can be used without being quoted, so this is what they cost to carry and not a saving.",
    ),
    _stale_results,
    needs_results,
)
