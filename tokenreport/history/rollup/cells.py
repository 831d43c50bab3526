"""A profile summed by session, local day, model and label: small enough that a whole history can be added up at once.

Each request row of its Report is one cell, and each entry belongs to the cell that its `request` names.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from heapq import nlargest
from operator import attrgetter

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from zlib_ng import zlib_ng

from tokenreport.charge.pricing.rates import PER_DOLLAR, usd
from tokenreport.findings.rules.heavy_tool_result import longest_wanted_results
from tokenreport.history.rollup.labels import PackedLabels, pack_labels
from tokenreport.history.rollup.merged_entries import merged_entry, shown_entries, with_entries_merged
from tokenreport.report.group_costs import GroupCosts, involved_in
from tokenreport.report.join import join
from tokenreport.report.prompt_parts import joined_prompts, prompt_pieces, summed_pieces
from tokenreport.report.rerun import Amount
from tokenreport.schema.findings import CASES_SHOWN, Finding, RequestCharge
from tokenreport.schema.renumber import numbers_of, renumber_rates, set_places
from tokenreport.schema.report import ProfileReport, RollupReport
from tokenreport.schema.rows import Entry, PromptRow, RequestRow
from tokenreport.schema.sums import add_costs, add_rows
from tokenreport.schema.work import activity_parts, distinct, has_activities, summed_outcomes
from tokenreport.support.grouping import grouped
from tokenreport.support.local_days import local_day

PROMPTS_KEPT = 8  # no list of the costliest shows more at first
_QUICK_LEVEL = 2
_REQUEST_SUMS = (
    *("input_tokens", "output_tokens", "cost_usd", "cache_read_tokens", "cache_write_tokens"),
    *("long_write_tokens", "added_tokens", "recovered_tokens", "count", "carried_cost_usd"),
    *("model_seconds", "tool_seconds", "question_seconds", "pause_seconds", "background_seconds"),
    *("model_overlap_seconds", "tool_overlap_seconds"),
)


class Rollup(Struct):
    report: RollupReport  # its entries are summed by region, but for the few that sentences are made from
    labels: list[PackedLabels]  # one for each cell

    @classmethod
    def of(cls, profile: ProfileReport) -> "Rollup":
        report, longest = _rolled_up(profile, cells_of(profile))
        merged = _with_few_details(report, longest)
        by_cell = grouped(report.rebilling_entries, attrgetter("request"))
        return cls(merged, [pack_labels(by_cell.get(cell, [])) for cell in range(len(report.requests))])

    def trimmed(self) -> "Rollup":
        """For joined rollups whose findings have been merged, so that most of their cases are no longer shown."""
        return Rollup(_with_few_details(self.report, longest_wanted_results(self.report)), self.labels)

    def packed(self) -> bytes:
        """Without what `finish` makes anew for the joined rollups, or the sessions, which the profile holds."""
        report = self.report
        bare = replace(
            report,
            sessions=[],
            breakdowns={},
            settings=[],
            plan=None,
            limits=[],
            findings=[replace(each, title="", fix="", evidence="", settings=[]) for each in report.findings],
            checks=[replace(each, title="") for each in report.checks],
            what_ifs=[replace(each, title="", fix="", assumptions="", settings=[]) for each in report.what_ifs],
            warnings=[replace(each, message="") for each in report.warnings],
        )
        return zlib_ng.compress(msgspec.msgpack.encode(Rollup(bare, self.labels)), _QUICK_LEVEL)

    @staticmethod
    def unpacked(data: bytes) -> "Rollup":
        return msgspec.msgpack.decode(zlib_ng.decompress(data), type=Rollup)


def roll_up(profile: ProfileReport, cell_of: Callable[[int], Hashable] | None = None) -> RollupReport:
    """With entries by label. `cell_of` gives a request's cell from its index, in place of its day."""
    return _rolled_up(profile, cells_of(profile, cell_of))[0]


def cells_of(profile: ProfileReport, cell_of: Callable[[int], Hashable] | None = None) -> list[int]:
    """The cell of each request."""
    numbers: dict[Hashable, int] = {}
    cells = []
    for index, row in enumerate(profile.requests):
        when = cell_of(index) if cell_of else local_day(row.time)
        certainty = profile.price_source_of(row), row.estimated, row.no_cache_data, row.lacks_prefix
        key = row.session, when, row.model, certainty, row.call_site, row.pull_request
        cells.append(numbers.setdefault(key, len(numbers)))
    return cells


def _rolled_up(profile: ProfileReport, cells: list[int]) -> tuple[RollupReport, set[int]]:
    """With the new ids of its longest results."""
    requests, longest = profile.requests, longest_wanted_results(profile)
    members = grouped(range(len(requests)), cells.__getitem__)
    # With one cell there is nothing to divide.
    group_costs = GroupCosts(profile, cells) if len(members) > 1 else None
    entries, new_ids = _by_label(group_costs.entries if group_costs else {0: profile.rebilling_entries}, longest)
    rows = [merged_request([requests[index] for index in indexes]) for indexes in members.values()]
    agents = {(row.session, row.agent) for row in rows}
    report = replace(
        profile,
        requests=rows,
        rebilling_entries=entries,
        agents=[
            replace(agent, spawned_by=None, inherited_blocks=[])
            for agent in profile.agents
            if (agent.session, agent.name) in agents
        ],
        findings=[
            _rolled_finding(each, _amounts(profile, each, group_costs), cells, new_ids) for each in profile.findings
        ],
        what_ifs=[replace(what_if, request=None) for what_if in profile.what_ifs],
        prompts=_costliest_prompts(profile, cells, rows),
        setup=[replace(row, blocks=[], shares=[], used_at=[]) for row in profile.setup],
        has_placements=False,
    )
    # Each logged cost can have rates of its own, which would make a rollup grow with its requests.
    paid = {row.rates for row in rows}
    kept = [index for index, rates in enumerate(profile.rates) if index in paid or rates.price_source != "logged"]
    renumber_rates(report, numbers_of(kept, len(profile.rates)))
    report.rates = [profile.rates[index] for index in kept]
    return report, {new_ids[id] for id in longest if id in new_ids}


def _with_few_details(report: RollupReport, longest: set[int]) -> RollupReport:
    """What settings would save is worked out from every case. Observations only show their first few."""
    findings = [
        replace(each, cases=each.cases[:CASES_SHOWN]) if each.severity == "info" else each for each in report.findings
    ]
    kept = shown_entries(report) | longest
    return with_entries_merged(replace(report, findings=findings), kept, attrgetter("request", "region"))


def merged_request(rows: list[RequestRow]) -> RequestRow:
    priced = [row.costs for row in rows if row.costs]
    return add_rows(
        rows,
        _REQUEST_SUMS,
        costs=[add_costs(column) for column in zip(*priced, strict=True)],
        context=[sum(column) for column in zip(*[row.context for row in rows], strict=True)],
        events=list(dict.fromkeys([event for row in rows for event in row.events])),
        keep=0,
        placed=[],
        wrote=[],
        fee_entry=None,
        largest_added=None,
        trip=False,
        wake_up=False,
        began=None,
        fingerprint="",
        branch_key="",
        pushed_key="",
        readings=[],
        activity="",
        activities=activity_parts(rows) if has_activities(rows) else [],
        deciding_call=None,
        deciding_step="",
        description="",
        call_failed=False,
        pushed_to=distinct(row.pushed_to for row in rows),
        **summed_outcomes(rows),
    )


def _by_label(cells: dict[int, list[Entry]], apart: set[int]) -> tuple[list[Entry], dict[int, int]]:
    """The merged entries, and for each old id the first that holds part of it."""
    entries: list[Entry] = []
    new_ids: dict[int, int] = {}
    for cell, own in sorted(cells.items()):
        groups = grouped(own, lambda row: (row.lasting_label, row.region, row.source, row.id in apart))
        for (label, *_), rows in groups.items():
            for row in rows:
                new_ids.setdefault(row.id, len(entries))
            entries.append(merged_entry(rows, id=len(entries), label=label, request=cell))
    return entries, new_ids


def _amounts(profile: ProfileReport, finding: Finding, group_costs: GroupCosts[int] | None) -> dict[int, Amount]:
    """Return each cell's part of a saving, or of what an observation involves."""
    if group_costs:
        return group_costs.involved(finding) if finding.severity == "info" else group_costs.savings(finding)
    if finding.severity == "info":
        return involved_in(profile, finding, {0: profile.rebilling_entries}, lambda _: 0)
    return {0: Amount(finding.wasted_tokens, (finding.wasted_cost_usd or 0) * PER_DOLLAR)}


def _rolled_finding(finding: Finding, amounts: dict[int, Amount], cells: list[int], new_ids: dict[int, int]) -> Finding:
    """Its amounts become a charge on each cell."""
    rolled = replace(
        finding,
        blocks=[],
        shares=[],
        charges=[
            RequestCharge(request=cell, start=0, end=0, tokens=int(tokens), cost_usd=usd(cost))
            for cell, (tokens, cost) in sorted(amounts.items())
        ],
        cases=[
            replace(case, request=cells[case.request], entry=None if case.entry is None else new_ids.get(case.entry))
            for case in finding.cases
        ],
    )
    set_places(rolled, [cells[request] for request in finding.requests], finding.lines)
    return rolled


def _costliest_prompts(profile: ProfileReport, cells: list[int], rows: list[RequestRow]) -> list[PromptRow]:
    """Keep whole each prompt that may lead under some choice of days and model. The rest become prompt 0."""
    pieces = [replace(piece, request=cells[piece.request]) for piece in prompt_pieces(profile, cells)]
    days = [(row.session, local_day(row.time)) for row in rows]
    models = [(day, row.model) for day, row in zip(days, rows, strict=True)]
    numbered = [piece for piece in pieces if piece.number]
    # One that runs past midnight may lead over both days, and on neither alone.
    kept = {key for key, own in grouped(numbered, _prompt_key).items() if len({days[each.request] for each in own}) > 1}
    for scopes in (days, models, range(len(rows))):
        kept.update(_leading_prompts(numbered, scopes))
    return joined_prompts(each if _prompt_key(each) in kept else replace(each, number=0, title="") for each in pieces)


def _leading_prompts(pieces: list[PromptRow], scopes: Sequence[Hashable]) -> Iterator[Hashable]:
    """Yield the keys of the costliest and the largest in each scope. `scopes` has one item for each cell."""
    for own in grouped(pieces, lambda piece: scopes[piece.request]).values():
        prompts = list(map(summed_pieces, grouped(own, _prompt_key).values()))
        yield from map(_prompt_key, nlargest(PROMPTS_KEPT, prompts, key=lambda row: row.cost_usd or 0))
        yield from map(
            _prompt_key, nlargest(PROMPTS_KEPT, prompts, key=lambda row: row.input_tokens + row.output_tokens)
        )


def _prompt_key(prompt: PromptRow) -> Hashable:
    return prompt.session, prompt.number


def join_rollups(parts: list[Rollup]) -> Rollup:
    """Join the rollups as `join` does their reports."""
    return Rollup(join([part.report for part in parts]), [table for part in parts for table in part.labels])
