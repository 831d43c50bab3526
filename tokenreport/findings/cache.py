"""Input that paid more than the read rate although it had been sent before."""

from collections.abc import Iterator

from tokenreport.families import Family, family_of
from tokenreport.findings.hit import Advice, Excess, Hit, Rule, Scene
from tokenreport.findings.misses import FIVE_MINUTES, Miss, gap_between
from tokenreport.ledger import Account, Line, rate_boundaries
from tokenreport.wording import duration, short_count

_USUAL_SHORTEST_PREFIX = 1024


def _cache_misses(scene: Scene) -> Iterator[Hit]:
    for miss in scene.misses:
        line, start = miss.line, miss.line.usage.cache_read
        end, premiums = start + miss.lost, []
        if line.rates:
            premiums = [(start, min(end, offset), rate) for offset, rate in rate_boundaries(line.usage, line.rates)]
            premiums.append((start, end, -line.rates.cache_read))
        changed = scene.accounts.get(line.changed) if line.changed and miss.cause in ("system", "prefix") else None
        advice = _advice(scene, miss, scene.label(changed) if changed else "")
        note = f"{short_count(miss.lost)} tokens {_circumstance(scene, miss)}"
        yield Hit(line, {changed: 0} if changed else {}, advice, note, excess=Excess(start, end, premiums))


def _circumstance(scene: Scene, miss: Miss) -> str:
    line = miss.line
    if miss.cause == "idle":
        awaited = _awaited_result(miss)
        return f"after {duration(miss.gap)} " + (f"waiting on {scene.label(awaited)}" if awaited else "idle")
    if miss.cause == "prefix" and scene.session.harness != "api":
        return "after a rewind" if line.changed else "after the harness changed an earlier message"
    return {
        "compaction": "after a compaction",
        "model": f"on moving to `{scene.safe(line.request.model)}`",
        "unknown": "with no known cause",
    }.get(miss.cause, "sent again")


def _awaited_result(miss: Miss) -> Account | None:
    """The result that ended the pause, where the pause was inside a tool loop and not between prompts."""
    if miss.line.brings_prompt:
        return None
    return next((account for account in miss.line.arrivals if account.block.region == "tool_result"), None)


def _advice(scene: Scene, miss: Miss, changed: str) -> Advice | None:
    is_api = scene.session.harness == "api"
    if miss.cause == "idle":
        return _idle_advice(scene, miss)
    if miss.cause in ("model", "speed"):
        return Advice(
            f"Switching {'model' if miss.cause == 'model' else 'speed'} in mid-session threw the cache away",
            "Choose before the first request, or switch straight after a compaction, when there is least to send "
            "again. A command or mode that has a model of its own switches too.",
        )
    if miss.cause == "tools":
        fix = (
            "Send the same `tools`, in the same order, with every request; load extra ones with `defer_loading`."
            if is_api
            else "Connect MCP servers and enable plugins before the first prompt, not during the session."
        )
        return Advice("The tool list changed, which threw the cache away", fix)
    if miss.cause == "system":
        fix = (
            "Keep the system prompt the same to the byte: move the time and other changing text to the last message."
            if is_api
            else "Change settings that alter the system prompt, such as the output style, between sessions."
        )
        return Advice("The system prompt changed, which threw the cache away", fix)
    if miss.cause == "prefix" and is_api:
        return Advice(
            f"An earlier message changed{f' ({changed})' if changed else ''}, which threw the cache away",
            "Only append to the messages. If you must trim or rewrite them, do it rarely and in large steps.",
        )
    return None


def _idle_advice(scene: Scene, miss: Miss) -> Advice:
    setting = "`ENABLE_PROMPT_CACHING_1H=1`" if scene.session.harness == "claude-code" else '`"ttl": "1h"`'
    is_short = miss.lifetime == FIVE_MINUTES
    cache = "five-minute cache" if is_short else "cache"
    longer = f" {setting} keeps the cache for an hour; a what-if shows whether that pays." * is_short
    if _awaited_result(miss):
        fix = scene.for_harness(
            claude_code="Allow the calls that you trust in `/permissions`, so that they do not wait for you.",
            codex="Let the calls that you trust run without approval, so that they do not wait for you.",
            api="Start slow tools in the background, and keep the conversation going meanwhile.",
        )
        return Advice(f"The {cache} expired while the agent sat idle on an approval or a slow tool", fix + longer)
    fix = scene.for_harness(
        claude_code="Before a long break run `/compact`, or `/clear` if the task is done.",
        codex="Before a long break run `/compact`, or `/new` if the task is done.",
        gemini_cli="Before a long break run `/compress`, or `/clear` if the task is done.",
        api="Summarise a conversation before it goes idle, and resume from the summary.",
    )
    return Advice(f"The {cache} expired while the session was idle", fix + longer)


def _uncached_resends(scene: Scene) -> Iterator[Hit]:
    advice = Advice(
        "Prompt caching was off, so every request paid in full for what came before",
        'Add `"cache_control": {"type": "ephemeral"}` to each request.'
        if scene.session.harness == "api"
        else "Unset `DISABLE_PROMPT_CACHING`, and check that your gateway passes `cache_control` on.",
    )
    missed = {miss.line for miss in scene.misses}
    would_hold: dict[int | None, int] = {}
    for line in scene.lines:
        usage, family = line.usage, family_of(line.request.model)
        cached = usage.cache_read + usage.cache_write
        if line.previous is None or line in missed or line.kept_tokens - cached < _shortest_prefix(family):
            continue
        before, resent = scene.lines[line.previous], line.kept_tokens
        in_time = gap_between(before, line) <= FIVE_MINUTES and before.request.model == line.request.model
        if family.provider == "anthropic" and in_time and _was_uncached(line) and _was_uncached(before):
            written, premiums = min(resent, would_hold.get(line.previous, 0)), []
            if rates := line.rates:
                premiums = [
                    (0, resent, rates.fresh - rates.cache_read),
                    (written, resent, rates.fresh - rates.cache_write),
                ]
            would_hold[line.number] = resent
            yield Hit(line, advice=advice, excess=Excess(0, resent, premiums))
        elif usage.shows_cache:
            yield Hit(line, note=f"{short_count(resent - cached)} tokens")


def _was_uncached(line: Line) -> bool:
    usage = line.usage
    return not (usage.cache_read or usage.cache_write) and (usage.shows_cache or line.request.caching_off)


def _shortest_prefix(family: Family) -> int:
    """Providers silently leave shorter prompts uncached."""
    if family.provider != "anthropic":
        return _USUAL_SHORTEST_PREFIX
    if family.line in ("opus", "haiku") and family.version in ((4, 5), (4, 6)):
        return 4096
    if (family.line, family.version) == ("opus", (4, 7)) or (family.line == "haiku" and family.version < (4, 0)):
        return 2048
    newest = family.version >= (5, 0) and (family.line, family.version) != ("sonnet", (5, 0))
    return 512 if newest else _USUAL_SHORTEST_PREFIX


def _needs_cache_data(scene: Scene) -> str:
    return "" if any(line.usage.shows_cache for line in scene.lines) else "The transcript logs no cache usage."


CACHE_MISS = Rule(
    "cache_miss",
    Advice(
        "Cache misses with nothing to change",
        "Compactions and rewinds rebuild the cache by design, and a miss with no known cause is not claimed.",
    ),
    _cache_misses,
    _needs_cache_data,
)
UNCACHED_RESEND = Rule(
    "uncached_resend",
    Advice(
        "Earlier blocks sent again at the fresh rate",
        "The cache covered only part of these requests. With automatic caching, some of that is normal.",
    ),
    _uncached_resends,
    lambda scene: "" if any(line.request.caching_off for line in scene.lines) else _needs_cache_data(scene),
)
