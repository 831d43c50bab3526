"""Open an earlier report, HTML or JSON, exactly as it was made."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec import Struct
from pybase64 import b64decode
from zlib_ng import zlib_ng

from tokenreport.read.source import Source, open_source, reading
from tokenreport.schema.report import SCHEMA_VERSION, Report
from tokenreport.schema.rows import REGIONS
from tokenreport.schema.totals import BUCKETS
from tokenreport.support.errors import DamagedReportError, InputError, NotATranscriptError
from tokenreport.support.json_values import LATEST_SECONDS, Json, as_count, as_object, parse
from tokenreport.support.patterns import regex

_DATA = regex(rb"<script\b[^>]*\bid=\"?report-data\b[^>]*>")
_PROFILE = regex(rb"<script\b[^>]*\bclass=\"?profile(?![\w-])[^>]*>")
_PRIMER = regex(rb"<script\b[^>]*\bclass=\"?profile-primer\b[^>]*>")
_OWN_PAGE = regex(rb"<meta [^>]*content=\"tokenreport ")
_HEAD_BYTES = 2000


class Archive(Struct, frozen=True):
    report: Report
    packed_profiles: Sequence[bytes] = ()  # a page holds these where its report is only a summary
    primer: bytes = b""  # against which they were compressed


def open_archive(source: Source) -> Archive | None:
    """Return the report that this input holds, if it is one."""
    if source.is_html:
        return _open_page(source.name, source.read_all())
    first = next(source.peek(), {})
    if "schema_version" in first and "rebilling_entries" in first:
        return Archive(_open_report(source.name, first))
    return None


def is_damaged(path: Path) -> bool:
    """Tell whether the file is blank, or is a report that no release could open."""
    try:
        with open_source(path) as source:
            return open_archive(source) is None and not source.opening
    except InputError as error:
        return isinstance(error, DamagedReportError)


def is_own_page(path: Path) -> bool:
    with reading(str(path)), path.open("rb") as file:
        return _OWN_PAGE.search(file.read(_HEAD_BYTES)) is not None


@contextmanager
def checking(name: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, IndexError, OverflowError, zlib_ng.error) as error:  # type: ignore[misc]
        raise DamagedReportError(
            f"{name}: this report is damaged ({error}). Make it again from its transcript."
        ) from error


def _open_page(name: str, page: bytes | bytearray) -> Archive:
    embedded = next(_contents(_DATA, page), b"")
    if data := as_object(parse(embedded.decode(errors="replace"))):
        report = _open_report(name, data)
        with checking(name):
            profiles = [b64decode(text) for text in _contents(_PROFILE, page)]
            return Archive(report, profiles, b64decode(next(_contents(_PRIMER, page), b"")) if profiles else b"")
    error = DamagedReportError if _OWN_PAGE.search(page, 0, _HEAD_BYTES) else NotATranscriptError
    raise error(f"{name}: this web page holds no whole report. Give a transcript, or the file that tokenreport wrote.")


def _contents(opening: re.Pattern[bytes], page: bytes | bytearray) -> Iterator[bytes]:
    position = 0
    while found := opening.search(page, position):
        position = page.find(b"</script>", found.end())
        if position < 0:
            return
        yield bytes(page[found.end() : position])


def _open_report(name: str, data: Json) -> Report:
    version = as_count(data.get("schema_version"))
    if version > SCHEMA_VERSION:
        raise InputError(
            f"{name}: this report has schema version {version}, and this release reads up to {SCHEMA_VERSION}. "
            "Upgrade tokenreport to open it."
        )
    with checking(name):
        report = msgspec.convert(data, Report)
        check(report)
        if "complete" not in data["totals"]:
            from tokenreport.archive.release_0_1 import migrate

            migrate(report)
    return report


def check(report: Report) -> None:
    """A report may have been edited, and everything after this trusts its sums and its indexes."""
    requests, entries, findings = report.requests, report.rebilling_entries, report.findings
    for table in (requests, entries, report.region_summaries):
        cost = sum([row.cost_usd or 0 for row in table]) - (report.totals.cost_usd or 0)
        if sum([row.input_tokens for row in table]) != report.totals.input_tokens or abs(cost) > 1e-4:
            raise ValueError("its rows do not sum to its totals")
    times = [*(row.time for row in requests), *(time for row in report.sessions for time in (row.started, row.ended))]
    references = (
        (entries, (entry for row in requests for entry in (*row.placed[::2], *row.wrote[::2]))),
        (entries, (entry for row in requests for entry in (row.fee_entry, row.largest_added, row.deciding_call))),
        (entries, (entry for row in entries for entry in (row.id, row.call))),
        (entries, (entry for finding in findings for entry in finding.blocks)),
        (entries, (case.entry for finding in findings for case in finding.cases)),
        (entries, (entry for row in report.setup for entry in row.blocks)),
        (entries, (entry for agent in report.agents for entry in (agent.spawned_by, *agent.inherited_blocks))),
        (requests, (row.request for row in entries)),
        (requests, (row.request for row in report.prompts)),
        (requests, (part.request for row in report.prompts for part in row.parts)),
        (requests, (row.request for row in report.what_ifs)),
        (requests, (request for row in report.setup for request in row.used_at)),
        (requests, (request for finding in findings for request in finding.requests)),
        (requests, (case.request for finding in findings for case in finding.cases)),
        (requests, (charge.request for finding in findings for charge in finding.charges)),
        (report.rates, (row.rates for row in requests)),
        (report.sessions, (row.session for row in requests)),
        (report.sessions, (row.session for row in report.agents)),
        (report.sessions, (row.session for row in report.prompts)),
        (report.sessions, (session for warning in report.warnings for session in warning.sessions)),
        (report.sessions, (row.session for row in report.limits)),
        (report.sessions, (share.session for row in report.limits for share in row.sessions + row.prompts)),
        (range(LATEST_SECONDS), times),
        (
            range(LATEST_SECONDS),
            (time for row in requests for each in row.readings for time in (each.time, each.resets_at)),
        ),
        (
            range(LATEST_SECONDS),
            (time for row in report.limits for time in (row.started, row.ended, row.reached_at, row.resets_at)),
        ),
    )
    is_whole = (
        requests
        and all(_within(len(rows), indexes) for rows, indexes in references)
        and all(len(row.context) == len(REGIONS) and len(row.costs) in (0, len(BUCKETS)) for row in requests)
        and all(len(row.placed) % 2 == len(row.wrote) % 2 == 0 for row in requests)
        and all(row.count > 0 and bool(row.costs) == (row.cost_usd is not None) for row in requests)
        and all(len(finding.lines) == len(finding.requests) for finding in findings)
        and {finding.kind for finding in findings} <= {check.kind for check in report.checks}
    )
    if not is_whole:
        raise ValueError("its rows do not fit together")


def _within(count: int, indexes: Iterable[int | None]) -> bool:
    return all(index is None or 0 <= index < count for index in indexes)
