"""Make a synthetic month of shorter and longer copies of the demo session."""

import io
from collections.abc import Iterator
from datetime import UTC, datetime
from random import Random

from tokenreport.read import read_sessions
from tokenreport.read.source import Source
from tokenreport.session.model import Session
from tokenreport.support.resources import package_file

_FIRST_DAY = datetime(2026, 11, 2, tzinfo=UTC).timestamp()  # a Monday
_DAY, _HOUR = 86_400, 3600
_WORKING_DAYS = [week * 7 + day for week in range(4) for day in range(5)]
_DEAR_FROM = 21  # the day on which the checkout work moves to a dearer model, and runs longer
_SUBAGENTS = '"isSidechain": true'
_BRANCH, _PULL_REQUEST = "split-coupons", 214  # as the demo session has them
_TITLES = {
    "shop": ("Coupon rounding", "Split tax by rate", "Refund part of an order", "Flaky basket test", "Gift cards"),
    "warehouse": ("Import supplier stock", "Speed up the pick list", "Barcode retries"),
    "storefront": ("Dark mode", "Image sizes on phones", "Upgrade the router"),
}


def demo_month() -> Iterator[Session]:
    demo = package_file("assets", "demo.jsonl").read_text(encoding="utf-8")
    random, number = Random(1), 0
    for day in _WORKING_DAYS:
        projects = random.sample(sorted(_TITLES), random.randint(1, 2))
        for place, project in enumerate([*projects, "shop"] if day >= _DEAR_FROM else projects):
            number += 1
            is_dear = day >= _DEAR_FROM and project == "shop"
            title = random.choice(_TITLES[project])
            text = _as_own_work(demo, project, title, number)
            if not is_dear:
                text = text.replace("claude-opus-4-5", "claude-sonnet-4-5")
            session = _first_part(text, random.uniform(0.6, 1) if is_dear else random.uniform(0.2, 0.8))
            session.id, session.name = f"demo-{number:02}", f"demo-{number:02}.jsonl"
            session.title = title
            _move(session, _FIRST_DAY + day * _DAY + (10 + 2 * place) * _HOUR)
            yield session


def _as_own_work(demo: str, project: str, title: str, number: int) -> str:
    """Give a copy its own project, branch and pull request."""
    text = demo.replace("/shop", f"/{project}").replace(_BRANCH, f"{title.lower().replace(' ', '-')}-{number}")
    for before in ("/pull/", '"number": '):
        text = text.replace(f"{before}{_PULL_REQUEST}", f"{before}{_PULL_REQUEST + number}")
    return text


def _first_part(text: str, share: float) -> Session:
    """Read this share of the main agent's records, with the subagents' if they have been called by then."""
    lines = text.splitlines(keepends=True)
    main = [line for line in lines if _SUBAGENTS not in line]
    kept = "".join(main[: round(len(main) * share)])
    if "agentId" in kept:
        kept += "".join(line for line in lines if _SUBAGENTS in line)
    return next(read_sessions(Source("demo", io.BytesIO(kept.encode()))))


def _move(session: Session, start: float) -> None:
    """Move a session to another time, and make its calls its own."""
    shift = start - min(request.time for request in session.requests if request.time)
    for request in session.requests:
        request.time = request.time and request.time + shift
        request.id = f"{session.id} {request.id}"
