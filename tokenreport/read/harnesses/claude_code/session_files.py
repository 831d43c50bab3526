"""The files that lie with a session's transcript."""

from collections.abc import Iterable
from pathlib import Path

from msgspec import Struct

from tokenreport.read.companions import find_companions, first_record, index_companions
from tokenreport.read.harnesses.claude_code import storage
from tokenreport.session.model import Session
from tokenreport.support.json_values import Json, as_count


class SubagentFile(Struct, kw_only=True):
    path: Path
    name: str
    description: Json  # its `.meta.json`


def subagent_file(session: Session, path: Path) -> SubagentFile:
    name = path.name.removeprefix("agent-").partition(".")[0]
    description = _description(session, path.with_name(f"agent-{name}.meta.json"))
    return SubagentFile(path=path, name=name, description=description)


def _description(session: Session, path: Path) -> Json:
    """It holds no usage, so a missing or damaged one loses only names."""
    find_companions(session, path.parent, "agent-*.meta.json*")  # it may be written later
    files = list(filter(Path.is_file, (path.with_name(path.name + suffix) for suffix in storage.COMPRESSIONS)))
    session.files += files
    return next(filter(None, map(first_record, files)), {})


class SessionFiles:
    def __init__(self, session: Session, project_folder: Path) -> None:
        self._session, self._folder = session, project_folder

    def subagents(self, names: Iterable[str], session_ids: Iterable[str] = ()) -> list[SubagentFile]:
        """Those in these sessions' folders, and those beside the transcript that name one of the ids."""
        paths = self._in_folders(names, storage.AGENT_FILES)
        siblings = index_companions(self._session, self._folder, storage.AGENT_FILES, storage.session_id_of)
        paths += [path for session_id in session_ids for path in siblings.get(session_id, [])]
        files = (subagent_file(self._session, path) for path in dict.fromkeys(paths))
        return sorted(files, key=lambda file: as_count(file.description.get("spawnDepth")))  # parents before forks

    def side_calls(self, names: Iterable[str]) -> list[Path]:
        return self._in_folders(names, storage.SIDE_CALL_FILES)

    def transcripts(self, names: Iterable[str]) -> list[Path]:
        plain = filter(storage.is_plain_name, names)
        return [path for name in plain for path in find_companions(self._session, self._folder, f"{name}.jsonl*")]

    def _in_folders(self, names: Iterable[str], pattern: str) -> list[Path]:
        folders = [self._folder / name / storage.SUBAGENT_FOLDER for name in names if storage.is_plain_name(name)]
        return [path for folder in folders for path in find_companions(self._session, folder, f"**/{pattern}")]
