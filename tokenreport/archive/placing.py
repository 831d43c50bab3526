"""Decide where each session's page goes. An archive only gains.

A page is replaced only by one that is at least as good in every respect. Where each of two holds something that the
other lacks, both stay, and a report counts each call from the better.
"""

from collections.abc import Iterator
from hashlib import blake2b
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from tokenreport.archive.index import PAGE_NAME
from tokenreport.archive.opening import is_damaged
from tokenreport.history.duplicates.better_copy import shared_calls
from tokenreport.history.duplicates.count_once import holds_all_of
from tokenreport.history.profile import Profile
from tokenreport.schema.detail import allows
from tokenreport.session.price_sources import ANOTHER_MODEL
from tokenreport.support.figures import day
from tokenreport.support.grouping import grouped


class PagePlan:
    """A plan holds the pages of one folder as they will be. A session's pages share a stem."""

    def __init__(self, pages: dict[Path, Profile], stem: Path | None = None) -> None:
        """`stem` is that of all the pages, where their names do not tell."""
        self._pages = dict(pages)
        self._by_stem = grouped(pages, lambda path: stem or _stem_of_page(path))
        self.to_write: dict[Path, Profile] = {}
        self.kept_beside: list[Path] = []  # pages that stay, although their sessions have a newer one
        self.too_detailed: list[Path] = []  # pages of an earlier release, which only a run at their level can renew
        self.owned_by_others: list[Path] = []  # pages that keep their owner, although another was offered

    def offer(self, profile: Profile, stem: Path) -> Path | None:
        """Plan the session's page and return its path, or None if it adds nothing to a page that is there."""
        own = self._by_stem.setdefault(stem, [])
        profile = self._share_owner(profile, own)
        if any(not _adds_to(profile, self._pages[path]) for path in own):
            if all(_knows_more(profile, self._pages[path]) for path in own):
                self.too_detailed += [path for path in own if not allows(profile.detail, self._pages[path].detail)]
            return None
        path = next((path for path in own if _is_as_good(profile, self._pages[path])), None)
        if path is None:
            self.kept_beside += own[:1]
            path = next(path for path in page_names(stem) if path not in self._pages and _is_free(path))
            own.append(path)
        self._pages[path] = self.to_write[path] = profile
        return path

    def _share_owner(self, profile: Profile, own: list[Path]) -> Profile:
        """A session keeps the first owner that it was given. Its pages gain one, even from a copy that is worse."""
        owned = [path for path in own if self._pages[path].owner]
        owner = self._pages[owned[0]].owner if owned else profile.owner
        for path in own:
            if (page := self._pages[path].owned_by(owner)) is not self._pages[path]:
                self._pages[path] = self.to_write[path] = page
        if profile.owner not in ("", owner):
            self.owned_by_others += owned[:1]
            return replace(profile, sessions=[replace(row, owner=owner) for row in profile.sessions])
        return profile.owned_by(owner)


def page_names(stem: Path) -> Iterator[Path]:
    yield stem.with_name(f"{stem.name}.html")
    yield from (stem.with_name(f"{stem.name}-{number}.html") for number in count(2))


def stem_of(profile: Profile) -> str:
    """A session's stem stays the same as it grows, and on another machine."""
    if named := PAGE_NAME.fullmatch(profile.origin.page):
        return named["stem"]
    session = profile.sessions[0]
    identity = repr((session.id, profile.fingerprints[0] or session.name))
    return f"{day(session.started) or 'undated'}-{blake2b(identity.encode(), digest_size=5).hexdigest()}"


def is_what_if(profile: Profile) -> bool:
    return ANOTHER_MODEL in profile.price_conditions


def _stem_of_page(path: Path) -> Path:
    named = PAGE_NAME.fullmatch(path.name)
    return path.with_name(named["stem"]) if named else path


def _is_free(path: Path) -> bool:
    """Someone else's file is left alone, and so is a page that a later release or another user could read."""
    return not path.exists() or is_damaged(path)


def _adds_to(profile: Profile, page: Profile) -> bool:
    if _knows_more(profile, page) and _is_as_good(profile, page):
        return True
    if _figures(profile) == _figures(page) and allows(page.detail, profile.detail):
        return False
    if not holds_all_of(page, profile):
        return True
    calls = list(shared_calls(profile, page))
    if any(max(call.standing) > 0 for call in calls):
        return True
    # Where neither price is the better kind, the transcript's is the one that the user gave last.
    is_repriced = not profile.origin.is_archive and any(call.is_repriced for call in calls)
    has_more = _logged(profile) != _logged(page) or profile.is_complete > page.is_complete
    return (is_repriced or has_more) and _is_as_good(profile, page)


def _is_as_good(profile: Profile, page: Profile) -> bool:
    return (
        allows(profile.detail, page.detail)
        and not _knows_more(page, profile)
        and all(new >= old for new, old in zip(_logged(profile), _logged(page), strict=True))
        and holds_all_of(profile, page)
        and all(min(call.standing) >= 0 for call in shared_calls(profile, page))
    )


def _knows_more(profile: Profile, other: Profile) -> bool:
    """Tell whether it has facts that the other lacks, as a page of an earlier release does."""
    return (
        profile.knows_activities > other.knows_activities
        or profile.sessions[0].knows_pull_requests > other.sessions[0].knows_pull_requests
    )


def _figures(profile: Profile) -> tuple[object, ...]:
    """Return what nearly always shows that nothing has changed, without unpacking the profile."""
    row = profile.sessions[0]
    return profile.fingerprints, profile.inputs, profile.is_complete, row.output_tokens, row.cost_usd


def _logged(profile: Profile) -> tuple[int, int]:
    """Count the requests that have an input of their own in the log, and the tokens of all its logged usage."""
    usage = profile.view().totals.logged
    own = sum(map(bool, profile.inputs)) - sum(bool(profile.inputs[index]) for index in profile.remainders)
    return own, usage.input_tokens + usage.output_tokens if usage else 0
