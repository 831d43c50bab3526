"""Context that the model shows no sign of having used."""

from collections.abc import Iterator

from tokenreport.findings.hit import Advice, Hit, Rule, Scene, needs_results
from tokenreport.ledger import Account
from tokenreport.model import WRITTEN_BY_MODEL, Region
from tokenreport.wording import first_few

_SMALLEST_RETRIEVAL = 100


def _unmentioned(scene: Scene, region: Region) -> list[Account]:
    blocks = (block for block in scene.reading.unmentioned if block.region == region)
    return [scene.accounts[block] for block in blocks if block in scene.accounts]


def _stale_results(scene: Scene) -> Iterator[Hit]:
    for result in _unmentioned(scene, "tool_result"):
        yield Hit(scene.lines[result.line], {result: 1}, note=scene.label(result))


def _redundant_retrievals(scene: Scene) -> Iterator[Hit]:
    advice = Advice(
        "Retrieved text was sent again and again, and the replies hardly drew on it",
        "Retrieve fewer or better-matching passages, and drop them from the messages once their question is answered.",
    )
    for account in _unmentioned(scene, "retrieved_content"):
        if account.tokens > _SMALLEST_RETRIEVAL:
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


def _schema_obstacle(scene: Scene) -> str:
    if "tool_schema" not in scene.regions:
        return "The transcript does not log tool schemas."
    return "" if scene.regions & WRITTEN_BY_MODEL else "The transcript holds no reply, so it shows no tool call."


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
    lambda scene: "" if "retrieved_content" in scene.regions else "The transcript holds no retrieved content.",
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
