"""Tell a session's file from what `copilot --output-format json` prints, and read the session in either case.

The printed events look alike, but lack the usage, the system prompt and the history of a resumed session.
"""

from collections.abc import Iterator
from pathlib import Path

from tokenreport.read import disk
from tokenreport.read.companions import read_instead
from tokenreport.read.harnesses.copilot_cli import SESSIONS, copilot_home, ends_printed_output
from tokenreport.read.harnesses.copilot_cli.events import read_events
from tokenreport.read.source import Source
from tokenreport.session.model import Session
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import Json, as_text
from tokenreport.support.patterns import regex

_ID = regex(r"[\w-]{1,100}")  # one that can stand in a path, and in a glob, as it is


class _PrintedSigns:
    """These signs show that events were printed. It is known only once they have all gone by."""

    def __init__(self) -> None:
        self.session_ids: list[str] = []
        self.has_ephemeral = False  # such events are never saved

    def watch(self, events: Iterator[tuple[int, Json]]) -> Iterator[tuple[int, Json]]:
        for line, event in events:
            if ends_printed_output(event):
                self.session_ids.append(as_text(event["sessionId"]))
            self.has_ephemeral = self.has_ephemeral or event.get("ephemeral") is True
            yield line, event


def read(source: Source) -> Iterator[Session]:
    signs = _PrintedSigns()
    # Read to the end first: behind a pipe, Copilot is still writing the session's file until then.
    sessions = list(read_events(signs.watch(source.objects()), source.path))
    paths = {session_id: _session_file(source, session_id) for session_id in signs.session_ids}
    missing = [session_id for session_id, path in paths.items() if path is None]
    if paths and not missing:
        for path in filter(None, paths.values()):
            yield from _read_file(path)
    elif (missing or signs.has_ephemeral) and not any(each.usage for own in sessions for each in own.requests):
        folder = missing[0] if missing and _ID.fullmatch(missing[0]) else "<id>"
        raise InputError(
            f"{source.name}: this is Copilot CLI's printed output, which holds no usage, and its session's file was "
            f"not found. Give {copilot_home() / SESSIONS / folder / 'events.jsonl'} from the machine where it ran, or "
            "copy that file's folder beside this one."
        )
    else:
        yield from sessions


def _session_file(source: Source, session_id: str) -> Path | None:
    if not _ID.fullmatch(session_id):
        return None
    beside = [source.path.parent / SESSIONS, source.path.parent] if source.path else []
    folders = [copilot_home() / SESSIONS, *beside]
    return next((path for folder in folders for path in disk.find(folder, f"{session_id}/events.jsonl")), None)


def _read_file(path: Path) -> Iterator[Session]:
    for session in read_instead(path, lambda source: read_events(source.objects(), path)):
        session.name = path.name
        yield session
