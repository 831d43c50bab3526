"""An archive's index holds a second copy of each session, which stands in for a page that is lost."""

from collections.abc import Iterable
from pathlib import Path

from tokenreport.archive.opening import is_damaged
from tokenreport.history.profile import Profile
from tokenreport.read import disk
from tokenreport.schema.rows import SessionRow
from tokenreport.support.patterns import regex

INDEX, PAGES = "index.html", "sessions"
# A session with several pages has a number after its stem.
PAGE_NAME = regex(r"(?P<stem>(?:\d{4}-\d\d-\d\d|undated)-[0-9a-f]{10})(?:-\d+)?\.html")
_SESSION_ID = regex(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")

Pages = dict[str, SessionRow]  # by file name


def was_a_page(path: Path) -> bool:
    """Tell whether a file without a report is named like a kept page. The hook's are named after transcripts."""
    if PAGE_NAME.fullmatch(path.name):
        return True
    return path.suffix == ".html" and bool(_SESSION_ID.search(path.name)) and is_damaged(path)


def is_index(path: Path, sessions: list[SessionRow]) -> bool:
    """Release 0.2's indexes do not name their pages, so those are known by the folder beside them."""
    return path.name == INDEX and (any(row.page for row in sessions) or bool(disk.find(path.parent, f"{PAGES}/")))


def pages_by_index(profiles: Iterable[Profile]) -> dict[Path, Pages]:
    """Sort the sessions that were read from pages by the index that would list them."""
    by_index: dict[Path, Pages] = {}
    for profile in profiles:
        path = Path(profile.origin.path)
        if path.parent.name == PAGES:
            by_index.setdefault(path.parent.with_name(INDEX), {})[path.name] = profile.sessions[0]
    return by_index


def lost_sessions(listed: list[SessionRow], pages: Pages) -> list[int]:
    """Find the places of the listed sessions that the pages no longer hold. Pooled rows are left out."""
    figures = {(row.started, row.requests, row.input_tokens) for row in pages.values()}

    def is_held(row: SessionRow) -> bool:
        if not row.page:
            return (row.started, row.requests, row.input_tokens) in figures
        page = pages.get(Path(row.page).name)
        return page is not None and page.requests >= row.requests

    return [place for place, row in enumerate(listed) if row.count == 1 and not is_held(row)]


def lost_for_good(listed: list[SessionRow], pages: Pages, restored: int) -> int:
    """Count the sessions that are in no page, and in the index only as part of a pooled row."""
    if all(row.count == 1 for row in listed):
        return 0
    return max(0, sum(row.count for row in listed) - len(pages) - restored)
