"""Read the Agent Trajectory Interchange Format, which Harbor writes.

A run may go on in other files, and have subagents.
"""

import glob
from collections.abc import Iterator
from pathlib import Path, PurePath

from tokenreport.read import disk
from tokenreport.read.bodies.blocks import Reply
from tokenreport.read.charges import note_charges
from tokenreport.read.companions import note_source
from tokenreport.read.formats.atif.metrics import read_total_cost, read_totals
from tokenreport.read.formats.atif.steps import StepReader, Subagent
from tokenreport.read.formats.atif.trial import note_trial
from tokenreport.read.formats.runs import named_runs
from tokenreport.read.reader import Reader
from tokenreport.read.source import Source, open_source
from tokenreport.read.stated import logged_input, reconcile
from tokenreport.read.unread_usage import UnreadUsage
from tokenreport.session.model import Agent, Request, Session, TokenUsage
from tokenreport.session.notice import Notice
from tokenreport.support.errors import InputError
from tokenreport.support.json_values import Json, as_object, as_objects, as_text

FORMAT = "ATIF trajectory"


def recognises(record: Json) -> bool:
    return as_text(record.get("schema_version")).startswith("ATIF-v")


def _agent_extra(source: Source) -> Json:
    return as_object(as_object(source.first_record.get("agent")).get("extra"))


def _parent_of(source: Source) -> str:
    return as_text(_agent_extra(source).get("parent_session_id"))


def _is_continuation(source: Source) -> bool:
    return "continuation_index" in _agent_extra(source)


def read(source: Source) -> Iterator[Session]:
    runs = (_RunReader(source, line).read(record) for line, record in source.objects() if recognises(record))
    return named_runs(source.name, runs)


class _RunReader:
    def __init__(self, source: Source, line: int) -> None:
        self._session = Session(FORMAT)
        self._path, self._line = source.path, line
        self._unread = UnreadUsage(source.name)
        self._opened = {source.path}
        self._missing_subagents = 0
        self._replies: list[Reply] = []

    def read(self, trajectory: Json) -> Session:
        session = self._session
        session.id = as_text(trajectory.get("trajectory_id") or trajectory.get("session_id"))
        session.version = as_text(as_object(trajectory.get("agent")).get("version"))
        segments = self._segments(trajectory)
        is_covered = self._add_agent(segments, Agent())
        if self._missing_subagents:
            count = self._missing_subagents
            notice = Notice(code="missing_subagent", cause="not_found", count=count, leaves_gap=not is_covered)
            session.notices.append(notice)
        self._unread.check(session)
        session.logs_prefix = False  # unless it lists the tools
        note_charges(session, self._replies)
        own = [request for request in session.requests if request.agent.role == "main"]
        if cost := sum(map(read_total_cost, _with_totals(segments, own))):
            session.stated_costs = {"": cost}
        if self._path:
            note_trial(session, self._path)
        return session

    def _segments(self, trajectory: Json) -> list[Json]:
        """Return the trajectory and those that continue it."""
        segments = [trajectory]
        while reference := as_text(segments[-1].get("continued_trajectory_ref")):
            if not (segment := self._open(reference)):
                self._session.notices.append(Notice(code="missing_history", count=1, leaves_gap=True))
                break
            segments.append(segment)
        return segments

    def _add_agent(self, segments: list[Json], agent: Agent) -> bool:
        """Add an agent, and return whether its stated totals go beyond the requests that were found."""
        requests = self._session.requests
        first = len(requests)
        steps = StepReader(self._session, agent, self._unread, self._line)
        for segment in segments:
            steps.add(segment)
        own = requests[first:]
        self._replies += steps.replies
        embedded = [each for segment in segments for each in as_objects(segment.get("subagent_trajectories"))]
        self._add_subagents(steps.subagents, embedded)
        before = len(requests)
        model = own[-1].model if own else as_text(as_object(segments[0].get("agent")).get("model_name"))
        self._check_totals(
            _summed([read_totals(each) for each in _with_totals(segments, own)]), own, requests[first:], model
        )
        return len(requests) > before

    def _add_subagents(self, references: list[Subagent], embedded: list[Json]) -> None:
        waiting = {as_text(each.get("trajectory_id")) or str(index): each for index, each in enumerate(embedded)}
        known = set()
        for reference in references:
            if (reference.trajectory_id, reference.path) in known and (reference.trajectory_id or reference.path):
                continue
            known.add((reference.trajectory_id, reference.path))
            if trajectory := waiting.pop(reference.trajectory_id, None) or self._open(reference.path):
                self._add_subagent(trajectory, reference)
            else:
                self._missing_subagents += 1
        for trajectory in waiting.values():
            self._add_subagent(trajectory, Subagent())

    def _add_subagent(self, trajectory: Json, reference: Subagent) -> None:
        agent = Agent(
            "subagent",
            kind=as_text(as_object(trajectory.get("agent")).get("name")),
            description=reference.description,
            spawned_by=reference.call,
            file=PurePath(reference.path).name,
        )
        self._add_agent(self._segments(trajectory), agent)

    def _check_totals(self, stated: TokenUsage, own: list[Request], with_subagents: list[Request], model: str) -> None:
        """Writers differ on whether an agent's totals include its subagents'."""
        if not stated.input:
            return
        includes_subagents = stated.input >= logged_input(with_subagents)
        compared = with_subagents if includes_subagents else own
        reconcile(self._session, stated, compared, model)

    def _open(self, reference: str) -> Json | None:
        """Open only a file at or below the trajectory's own folder, and each only once."""
        relative = PurePath(reference)
        if not (self._path and relative.name) or "\0" in reference:
            return None
        if relative.is_absolute() or ".." in relative.parts:
            relative = PurePath(relative.name)  # the place where it was written, inside a container
        folder = self._path.parent / relative.parent
        for path in disk.find(folder, glob.escape(relative.name)):
            if path not in self._opened:
                self._opened.add(path)
                return self._load(path)
        return None

    def _load(self, path: Path) -> Json | None:
        try:
            with open_source(path) as source:
                trajectory = next(filter(recognises, source.peek()), None)
                note_source(self._session, source)
        except InputError:
            self._session.files.append(path)
            return None
        return trajectory


def _with_totals(segments: list[Json], requests: list[Request]) -> list[Json]:
    """Return the segments whose totals make up the whole: the last alone, if they run on through continuations."""
    return segments[-1:] if read_totals(segments[-1]).input >= logged_input(requests) > 0 else segments


def _summed(usages: list[TokenUsage]) -> TokenUsage:
    return TokenUsage(
        fresh=sum(usage.fresh for usage in usages),
        cache_read=sum(usage.cache_read for usage in usages),
        cache_write=sum(usage.cache_write for usage in usages),
        output=sum(usage.output for usage in usages),
        shows_cache=all(usage.shows_cache for usage in usages),
    )


READERS = (
    Reader(format=FORMAT, recognises=recognises, read=read, parent_of=_parent_of, is_companion=_is_continuation),
)
