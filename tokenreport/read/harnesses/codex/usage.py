"""Codex logs a call's usage up to twice, repeats it, and keeps running totals. This gives each call once."""

from operator import add
from typing import NamedTuple

from msgspec import Struct

from tokenreport.read.bodies.blocks import usage_with_cache_inside
from tokenreport.read.lost_counts import completed
from tokenreport.session.model import TokenUsage
from tokenreport.support.json_values import Json, as_count, as_object, as_text


class Counts(NamedTuple):
    input: int = 0
    cached: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0
    lost: int = 0  # how many of the calls lack a count

    def plus(self, other: "Counts") -> "Counts":
        return Counts._make(map(add, self, other))

    def minus(self, other: "Counts") -> "Counts":
        return Counts._make(max(0, own - less) for own, less in zip(self, other, strict=True))

    def usage(self) -> TokenUsage:
        usage = usage_with_cache_inside(self.input, self.cached, self.cache_write, self.output)
        usage.reasoning, usage.lacks_count = self.reasoning, self.lost > 0
        return usage


_ZERO = Counts()


def _counts(logged: object) -> Counts:
    fields = as_object(logged)
    prompt, output = fields.get("input_tokens"), fields.get("output_tokens")
    counts = Counts(
        input=as_count(prompt),
        cached=as_count(fields.get("cached_input_tokens")),
        cache_write=as_count(fields.get("cache_write_input_tokens")),
        output=as_count(output),
        reasoning=as_count(fields.get("reasoning_output_tokens")),
    )
    if prompt is not None and output is not None:
        return counts
    usage = completed(counts.usage(), fields.get("total_tokens"), fresh=prompt, output=output) if fields else None
    return counts._replace(input=usage.input, output=usage.output, lost=usage.lacks_count) if usage else _ZERO


class MeteredCall(Struct, kw_only=True, gc=False):
    counts: Counts
    total: Counts  # the thread's running total after it; zero where none is logged
    stated: Counts  # by how much that total rose, which is more than `counts` if a call's line is missing
    has_record: bool = False
    response_id: str = ""
    thread_id: str = ""
    model: str = ""


class Meter:
    def __init__(self, *, starts_at_zero: bool) -> None:
        self._total = _ZERO if starts_at_zero else None
        self._latest: MeteredCall | None = None
        self._event_total: object = None  # as the latest event logged it
        self._record_counts: Counts | None = None  # of the latest record
        self._records: set[tuple[str, Counts, Counts]] = set()

    @property
    def has_calls(self) -> bool:
        return self._latest is not None

    def from_record(self, record: Json) -> MeteredCall | None:
        """Return the call of a `token_usage_record`, unless it is known already."""
        counts, total = _counts(record.get("usage")), _counts(record.get("thread_token_usage"))
        response_id = as_text(record.get("response_id"))
        if not counts.input:
            return None
        if self._latest and not self._record_counts:
            self._total = None  # an older version began this thread, and records keep a total of their own
        self._record_counts = counts
        if response_id and (response_id, counts, total) in self._records:
            return None
        self._records.add((response_id, counts, total))

        latest = self._latest
        known = latest if latest and latest.counts == counts and not latest.has_record else None  # its event came first
        call = known or self._call(counts, total)
        call.has_record = True
        call.response_id = response_id
        call.thread_id = as_text(record.get("thread_id"))
        call.model = as_text(record.get("model"))
        return None if known else call

    def from_event(self, info: Json) -> MeteredCall | None:
        """Return the call of a `token_count` event, unless the event repeats one, or holds only an estimate."""
        earlier_total, logged_total = self._event_total, info.get("total_token_usage")
        if logged_total and logged_total == earlier_total:
            return None
        self._event_total = logged_total or earlier_total
        total = _counts(logged_total)
        last = info.get("last_token_usage")
        counts = _counts(last) if last else total.minus(_counts(earlier_total))
        if not counts.input or counts == self._record_counts:
            return None
        # These events' total leaves out compactions, so it is not held against the records'.
        return self._call(counts, _ZERO if self._record_counts else total)

    def _call(self, counts: Counts, total: Counts) -> MeteredCall:
        before, total = self._total, _ZERO if total.lost else total
        expected = before.plus(counts) if before else None
        stated = counts
        # A resume or an overflow of the context may start the total again.
        if before and total != expected and total.input > max(before.input, counts.input):
            stated = total.minus(before)
        self._total = total if total.input else expected
        self._latest = MeteredCall(counts=counts, total=total, stated=stated)
        return self._latest
