"""Choose requests by date, project, branch, pull request and session."""

import time
from datetime import date, datetime, timedelta
from math import inf
from pathlib import Path

from msgspec import Struct

from tokenreport.history.profile import Profile
from tokenreport.privacy.masking import MASK, USER, could_be
from tokenreport.privacy.places import project_name, shown_parts
from tokenreport.schema.detail import Detail
from tokenreport.schema.projects import project_key
from tokenreport.schema.rows import RequestRow, SessionRow
from tokenreport.support.patterns import regex

_SPAN = regex(r"(\d{1,4})([hdw])")
_DAY_AND_TIME = regex(r"\d{4}-\d\d-\d\d[T ]\d\d:.+")
_SECONDS = {"h": 3600, "d": 86_400, "w": 7 * 86_400}


class Selection(Struct, frozen=True, kw_only=True):
    since: float = -inf
    until: float = inf  # the first moment that is left out
    projects: frozenset[str] = frozenset()  # as `project_key` gives them
    project_folder: Path | None = None  # sessions that ran under it belong to the project too
    branch: str = ""
    session: str = ""
    pull_request: int = 0

    @property
    def needs(self) -> Detail:
        """The level of detail that profiles must have for this choice to be made."""
        if self.branch:
            return "titles"
        return "labels" if self.projects or self.session or self.pull_request else "numbers"

    @property
    def has_dates(self) -> bool:
        return self.since > -inf or self.until < inf

    def choose(self, profile: Profile, indexes: list[int]) -> list[int]:
        """Keep those of these requests that are selected. The profile is unpacked only if it must be cut."""
        sessions = {place for place, row in enumerate(profile.sessions) if self._touches(profile, row)}
        if not (sessions and indexes):
            return []
        is_within = not self.has_dates or self.since <= profile.started <= profile.ended < self.until
        is_whole = is_within and len(sessions) == len(profile.sessions) and not self.pull_request
        if is_whole and self._branches(profile) == set(profile.branches):
            return indexes
        requests = profile.view().requests
        wanted = self._wanted(requests, profile.sessions, self._branches(profile))
        return [index for index in indexes if wanted[index] and requests[index].session in sessions]

    def unanswered(self, profile: Profile, row: SessionRow) -> str:
        """Which filter leaves this session out only because it does not say, such as "date" or "branch"."""
        if not self._is_in_project(profile, row) and _hides_project(profile, row):
            return "project"
        if not (self._is_named(profile, row) and self._is_in_project(profile, row)):
            return ""
        if self.has_dates and not self._is_in_period(row):
            return "" if row.started else "date"
        if self.pull_request and not row.knows_pull_requests:
            return "pull request"
        return "branch" if self.branch and not any(profile.branches) else ""

    def _is_in_period(self, row: SessionRow) -> bool:
        return bool(row.started and row.ended and self.since <= row.ended and row.started < self.until)

    def _touches(self, profile: Profile, row: SessionRow) -> bool:
        if self.has_dates and not self._is_in_period(row):
            return False
        if self.pull_request and self.pull_request not in profile.pull_requests:
            return False
        if self.branch and not self._branches(profile):
            return False
        return self._is_named(profile, row) and self._is_in_project(profile, row)

    def _branches(self, profile: Profile) -> set[str]:
        return {branch for branch in profile.branches if not self.branch or could_be(branch, self.branch)}

    def _is_named(self, profile: Profile, row: SessionRow) -> bool:
        """A history names a session by the end of its path, where its file's name is not enough."""
        if not self.session or any(
            name.startswith(self.session) or could_be(name, self.session)
            for name in (row.id, row.name, row.name.rpartition("/")[2])
        ):
            return True
        if "/" not in self.session:
            return False
        folders = shown_parts(Path(profile.origin.path).parent, row.project)
        return f"/{self.session}" in "/".join(["", *folders, row.name])

    def _is_in_project(self, profile: Profile, row: SessionRow) -> bool:
        if not self.projects or any(_is_project(name, profile, row) for name in self.projects):
            return True
        if self.project_folder is not None:
            return Path(profile.origin.folder).is_relative_to(self.project_folder)
        folder_name = project_name(profile.origin.folder)  # which differs where the project is a repository's name
        return bool(folder_name and row.project) and project_key(folder_name) in self.projects

    def _wanted(self, requests: list[RequestRow], sessions: list[SessionRow], chosen: set[str]) -> list[bool]:
        """A request that logs no time or branch has those of the one before it."""
        times = [row.started or 0 for row in sessions]
        branches = [""] * len(sessions)
        wanted = []
        for row in requests:
            moment = times[row.session] = row.time or times[row.session]
            branch = branches[row.session] = row.branch or branches[row.session]
            is_chosen = (not self.branch or branch in chosen) and self.pull_request in (0, row.pull_request)
            wanted.append(is_chosen and self.since <= moment < self.until)
        return wanted


def _is_project(name: str, profile: Profile, row: SessionRow) -> bool:
    """A masked project answers to its real name too, but not to every name that would fit the mask."""
    own, folder = project_key(row.project), profile.origin.folder.lower()
    if own == name:
        return True
    return could_be(own, name) and (name in folder if folder else not _hides_project(profile, row))


def _hides_project(profile: Profile, row: SessionRow) -> bool:
    return profile.detail == "numbers" or (row.project in (USER, MASK) and not profile.origin.folder)


def start_of(when: str) -> float:
    """Find where a span such as `7d`, a local date or a local time begins. May raise ValueError."""
    if span := _SPAN.fullmatch(when):
        return time.time() - int(span[1]) * _SECONDS[span[2]]
    return _moment(when, days_later=0)


def end_of(when: str) -> float:
    """Find the moment at which a period ends. Unlike in `start_of`, a date includes its whole day."""
    return start_of(when) if _SPAN.fullmatch(when) else _moment(when, days_later=1)


def _moment(when: str, days_later: int) -> float:
    """Read a time as it stands, and a date as the midnight that comes so many days later."""
    try:
        if _DAY_AND_TIME.fullmatch(when):
            return datetime.fromisoformat(when).timestamp()
        return datetime.combine(date.fromisoformat(when) + timedelta(days_later), datetime.min.time()).timestamp()
    except (OverflowError, OSError) as error:
        raise ValueError(when) from error
