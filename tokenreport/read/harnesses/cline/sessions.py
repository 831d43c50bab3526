"""Read Cline's sessions. A folder holds the lead's messages, each subagent's, a manifest, and the last compaction."""

import glob
from collections.abc import Iterator
from pathlib import Path

from tokenreport.read import disk
from tokenreport.read.bodies.blocks import Reply, usage_with_cache_inside
from tokenreport.read.companions import (
    by_first_record,
    first_record,
    note_missing_subagents,
    read_companion,
    read_instead,
)
from tokenreport.read.harnesses.cline import SESSION
from tokenreport.read.harnesses.cline.content import length_of_older_task, message_blocks, system_blocks
from tokenreport.read.harnesses.cline.records import EVENTS, MESSAGES, is_conversation, parent_of
from tokenreport.read.harnesses.cline.storage import cline_folders, manifest_of
from tokenreport.read.harnesses.common.calls import COMPACTION, INTERRUPTED_CALL, StatedCost, Unbilled
from tokenreport.read.lost_counts import completed
from tokenreport.read.source import Source
from tokenreport.read.stated import exceeds, logged_input, reconcile
from tokenreport.read.thread import Thread, at_time, reuse
from tokenreport.session.model import COMPACTION_SUMMARY, Agent, Block, Request, Session, TokenUsage
from tokenreport.session.notice import Notice
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.grouping import grouped
from tokenreport.support.json_values import Json, as_count, as_number, as_object, as_objects, as_text, as_time
from tokenreport.support.repositories import repository_name

_SPAWNING_TOOLS = ("spawn_agent", "team_run_task")


def read(source: Source) -> Iterator[Session]:
    conversations = [record for _, record in source.objects() if is_conversation(record)]
    if conversations:
        yield from (_read_session(record, source.path) for record in conversations)
        return
    transcript = source.path and manifest_of(source.path).with_suffix(MESSAGES)
    if not transcript or transcript == source.path or disk.size_of(transcript) is None:
        error = InputError if '"inputTokens"' in source.opening + source.closing else NotATranscriptError
        raise error(f"{source.name}: this Cline session's messages are not beside it. Give its ID{MESSAGES}.")
    yield from read_instead(transcript, read)


def _read_session(record: Json, path: Path | None) -> Session:
    version = as_text(as_object(record.get("origin")).get("version"))
    session = Session(SESSION, id=as_text(record.get("sessionId")), version=version, logs_prefix=False)
    manifest = _own_record(session, path and manifest_of(path), path)
    compaction = _own_record(session, path and manifest_of(path).with_suffix(".compaction.json"), path)
    metadata, unbilled = as_object(manifest.get("metadata")), Unbilled()
    session.id = session.id or as_text(manifest.get("session_id"))
    session.root, session.title = as_text(manifest.get("cwd")), as_text(metadata.get("title"))
    git = as_object(metadata.get("git"))
    session.repository = repository_name(as_text(git.get("url")))

    _add_messages(Thread(session), record, compaction, unbilled)
    copied_until = _copied_until(metadata, path)
    for request in session.requests:
        request.billed = not copied_until or (request.time or 0) > copied_until
    missing = _add_subagents(session, path, unbilled)
    continues_task = length_of_older_task(as_objects(record.get("messages"))) > 0
    if continues_task and all(disk.size_of(folder / session.id / EVENTS) is None for folder in cline_folders()):
        session.notices.append(Notice(code="missing_history", count=1, leaves_gap=True))
    has_copied_totals = continues_task or "fork" in metadata or "importedFrom" in metadata
    if has_copied_totals or not _bill_stated_rest(session, metadata):
        note_missing_subagents(session, missing)
    elif missing:
        session.notices.append(Notice(code="missing_subagent", cause="stated", count=missing))
    cost = StatedCost()
    for request in session.requests:
        request.branch = as_text(git.get("branch"))
        cost.add(request.logged_cost)
    session.stated_costs = cost.by_model()
    session.notices += unbilled.notices()
    return session


def _own_record(session: Session, path: Path | None, transcript: Path | None) -> Json:
    """Return the record in a file beside the transcript, or an empty one."""
    if path is None or path == transcript or disk.size_of(path) is None:
        return {}
    session.files.append(path)
    return first_record(path)


def _add_messages(thread: Thread, record: Json, compaction: Json, unbilled: Unbilled) -> None:
    thread.header = system_blocks(as_text(record.get("system_prompt")))
    logged = as_objects(record.get("messages"))
    messages = [message for message in logged if not as_object(message.get("metadata")).get("displayOnly")]
    copied = length_of_older_task(messages)  # the last of them carries the whole task's usage
    is_metered = any("metrics" in message for message in messages)
    compacted_at, is_compacted = as_count(compaction.get("source_message_count")), False
    for count, message in enumerate(messages, 1):
        blocks = at_time(message_blocks(message), as_time(message.get("ts")))
        if message.get("role") != "assistant" or count <= copied:
            thread.history += blocks
        elif is_metered and "metrics" not in message:
            thread.history += blocks
            unbilled.unlogged[INTERRUPTED_CALL] += 1
        else:
            request = _answer(thread, message, blocks)
            request.compacted, is_compacted = is_compacted, False
        if count == compacted_at:
            kept = [block for each in as_objects(compaction.get("messages")) for block in message_blocks(each)]
            thread.history, is_compacted = reuse(kept, thread.history), True
            unbilled.unlogged[COMPACTION] += any(block.name == COMPACTION_SUMMARY for block in kept)


def _answer(thread: Thread, message: Json, blocks: list[Block]) -> Request:
    metrics, model = as_object(message.get("metrics")), as_object(message.get("modelInfo"))
    reply = Reply(
        blocks=blocks,
        usage=_read_usage(metrics),
        model=as_text(model.get("id")),
        id=as_text(message.get("id")),
        time=as_time(message.get("ts")),
    )
    request = thread.answer(reply)
    request.provider, request.logged_cost = as_text(model.get("provider")), as_number(metrics.get("cost"))
    return request


def _read_usage(logged: Json) -> TokenUsage | None:
    keys = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
    usage = usage_with_cache_inside(*(as_count(logged.get(key)) for key in keys))
    return completed(usage, fresh=logged.get("inputTokens"), output=logged.get("outputTokens")) if usage.input else None


def _copied_until(metadata: Json, path: Path | None) -> float | None:
    """Say when the history that was paid for elsewhere ends: another agent's, or a parent's that is still there."""
    fork = as_object(metadata.get("fork"))
    parent = glob.escape(as_text(fork.get("forkedFromSessionId")))
    if path and parent and Path(parent).name == parent and disk.find(path.parent.parent, f"{parent}/*{MESSAGES}"):
        return as_time(fork.get("forkedAt"))
    return as_time(as_object(metadata.get("importedFrom")).get("importedAt"))


def _add_subagents(session: Session, path: Path | None, unbilled: Unbilled) -> int:
    """Read each subagent's file into the session. Returns how many were started and have none."""
    written = (block for request in session.requests if request.billed for block in request.output)
    calls = [block for block in written if block.region == "tool_call" and block.name in _SPAWNING_TOOLS]
    waiting = grouped(reversed(calls), lambda call: as_text(as_object(call.arguments).get("task")))

    def add(source: Source) -> None:
        record = source.first_record
        opening = [block for message in as_objects(record.get("messages"))[:1] for block in message_blocks(message)]
        same_task = waiting.get(opening[0].text if opening else "")
        agent = Agent("subagent", spawned_by=same_task.pop() if same_task else None, file=Path(source.name).name)
        agent.kind = "teammate" if record.get("agent") == "teammate" else ""
        _add_messages(Thread(session, agent), record, {}, unbilled)

    files = (path and disk.look_up(path.parent, f"*{MESSAGES}", _by_parent, session.id)) or []
    for file in files:
        read_companion(session, file, add)
    failed = {block.call_id for block in session.blocks() if block.failed} if calls else set()
    return max(0, sum(call.name == "spawn_agent" and call.call_id not in failed for call in calls) - len(files))


def _by_parent(paths: list[Path]) -> dict[str, list[Path]]:
    """A file that has a manifest is a lead's, and need not be opened."""
    return by_first_record([path for path in paths if disk.size_of(manifest_of(path)) is None], parent_of)


def _bill_stated_rest(session: Session, metadata: Json) -> bool:
    """Bill what the manifest states beyond the messages, if it does. It lags behind them while a prompt runs."""
    stated = _read_usage(as_object(metadata.get("aggregateUsage")))
    is_metered = bool(session.requests) and all(request.usage for request in session.requests)
    if stated and is_metered and exceeds(stated.input, logged_input(session.requests)):
        last = session.requests[-1]
        reconcile(session, stated, list(session.requests), last.model)
        session.requests[-1].provider = last.provider
        return True
    return False
