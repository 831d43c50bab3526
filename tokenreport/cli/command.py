"""Run the command once, from parsed arguments to an exit status."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tokenreport.charge.pricing import CostModel
from tokenreport.cli import outputs
from tokenreport.cli.arguments import PAGE_SUFFIXES, PREVIOUS
from tokenreport.cli.baselines import Baselines
from tokenreport.cli.budget import budget_of, check_budget
from tokenreport.cli.filters import check_one_pull_request, period_before, selection_of
from tokenreport.cli.messages import say, with_progress
from tokenreport.cli.sources import Sources
from tokenreport.cli.writing import refuse_to_overwrite, write_files, write_standard_output
from tokenreport.history.history import History
from tokenreport.history.profile import Profile
from tokenreport.load.loader import Inputs, Loader
from tokenreport.pipeline import Options
from tokenreport.render.summary import Summary
from tokenreport.schema.detail import DETAIL_LEVELS, Detail
from tokenreport.schema.findings import DEFAULT_COST_THRESHOLD
from tokenreport.schema.report import Report
from tokenreport.support.errors import InputError, NotATranscriptError
from tokenreport.support.figures import plural
from tokenreport.support.pool import Pool

_MOST_WARNINGS = 4
_SERIOUS = (
    *("unreadable_file", "lost_pages", "missing_parent", "missing_subagent", "missing_history"),
    *("lost_counts", "unknown_usage", "unpriced_model", "unpriced_usage"),
)

_never_freed: list[object] = []  # the process ends sooner than a history can be taken apart


class Command:
    def __init__(self, arguments: Namespace) -> None:
        self._arguments = arguments
        self._pool = Pool(workers=arguments.jobs)
        self._outputs = outputs.planned_outputs(arguments, self._pool)
        self._selection = selection_of(arguments)
        # What can be shared holds labels. What only its owner sees may hold titles too.
        self._shared: Detail = arguments.detail or "labels"
        self._on_screen: Detail = arguments.detail or ("titles" if sys.stdout and sys.stdout.isatty() else "labels")
        self._private: Detail = arguments.detail or "titles"
        self._opens_private_page = arguments.open and not arguments.outputs
        self._prices = _cost_model(arguments)
        self._loader = self._loader_at(self._detail_to_read(), prices=self._prices)
        self._sources = Sources(arguments, self._loader, self._outputs)
        refuse_to_overwrite(
            self._outputs, [*self._sources.named, *arguments.baselines, *filter(None, [arguments.prices])]
        )
        self._baselines = Baselines(arguments, self._loader, self._selection, self._sources.named)
        self._warned: set[tuple[str, str]] = set()
        self._page: Path | None = None

    def run(self) -> int:
        arguments = self._arguments
        if arguments.watch:
            from tokenreport.cli.watch import watch

            return watch(self._sources.watched, {path.resolve() for path in self._outputs}, arguments, self._update)
        try:
            history, inputs = self._update()
        except NotATranscriptError:
            if arguments.hook:  # a session that ended before its first request
                return 0
            raise
        _never_freed[:] = history, inputs
        status, reason = check_budget(history.overview, arguments.fail_over) if arguments.fail_over else (0, "")
        if reason:
            say(reason)
        return status

    def _detail_to_read(self) -> Detail:
        arguments = self._arguments
        needs = [self._shared, self._selection.needs]
        if outputs.prints_summary(arguments):
            needs.append(self._on_screen)
        if self._opens_private_page:
            needs.append(self._private)
        if arguments.archive or arguments.baselines:  # sessions and findings are matched by their labels
            needs.append("labels")
        return max(needs, key=DETAIL_LEVELS.index)

    def _loader_at(self, detail: Detail, *, prices: CostModel) -> Loader:
        arguments = self._arguments
        options = Options(
            cost_model=prices,
            detail=detail,
            cost_threshold=DEFAULT_COST_THRESHOLD if arguments.cost_threshold is None else arguments.cost_threshold,
        )
        return Loader(options, self._pool, caches=not arguments.no_cache, progress=with_progress)

    def _update(self) -> tuple[History, Inputs]:
        arguments, selection = self._arguments, self._selection
        earliest = period_before(selection) if PREVIOUS in arguments.baselines else selection
        inputs = self._sources.read(self._loader, written_since=earliest.since)
        history = self._loader.choose(inputs, selection)
        if history is None:
            raise self._sources.nothing_selected(inputs, selection)
        check_one_pull_request(history, selection, may_name=arguments.detail != "numbers")
        if arguments.demo:
            history = history.with_notes(replace(history.notes, synthetic=True))
        history = self._baselines.added_to(history, inputs)
        if arguments.fail_over:
            history = history.with_notes(
                replace(history.notes, budget=budget_of(history.overview, arguments.fail_over))
            )
        refuse_to_overwrite(self._outputs, inputs.files + self._baselines.files)
        self._deliver(history, inputs)
        return history, inputs

    def _deliver(self, history: History, inputs: Inputs) -> None:
        arguments = self._arguments
        limited: dict[Detail, History] = {}

        def at(detail: Detail) -> History:
            if detail not in limited:
                limited[detail] = history.limited_to(detail, self._pool)
            return limited[detail]

        write_files((path, render(at(self._shared))) for path, render in self._outputs.items())
        written = [*map(str, self._outputs), *self._keep(inputs, history)]
        if render := outputs.printed_data(arguments):
            write_standard_output(render(at(self._shared)))
        elif outputs.prints_summary(arguments):
            outputs.print_summary(at(self._on_screen), arguments)
        if arguments.open:
            self._open(at(self._private) if self._opens_private_page else None)
        # Standard error often ends up in a log, so it holds no more than the least that was shown.
        report = (limited[min(limited, key=DETAIL_LEVELS.index)] if limited else at(self._shared)).overview
        self._warn(report)
        if written:
            summary = Summary(report)
            say(f"{summary.total} {summary.extent}; wrote {', '.join(written)}")

    def _keep(self, inputs: Inputs, history: History) -> list[str]:
        """A session that the filters touch is kept whole."""
        arguments = self._arguments
        if not (arguments.archive or arguments.hook):
            return []
        from tokenreport.cli.archiving import ArchiveWriter, bills_of

        writer = ArchiveWriter(
            partial(self._loader_at, prices=self._prices),
            self._pool,
            self._shared,
            synthetic=history.notes.synthetic,
        )
        bills = bills_of(inputs.profiles, self._read_without_model)
        sessions = (each for profile in bills for each in self._loader.each_session(profile))
        profiles = [each for each in sessions if self._selection.choose(each, list(range(len(each.fingerprints))))]
        if not arguments.archive:
            return list(map(str, writer.keep_beside(self._sources.named[0], profiles)))
        pages = writer.keep_in(arguments.archive, profiles)
        return [f"{arguments.archive / 'index.html'} and {plural(len(pages), 'new or grown session')}"]

    def _read_without_model(self) -> list[Profile]:
        if any(not (path.is_file() or path.is_dir()) for path in self._sources.named):
            raise InputError("--model gives a what-if, and a pipe cannot be read again for the bill. Give a file.")
        loader = self._loader_at(self._detail_to_read(), prices=CostModel(self._prices.overrides))
        return self._sources.read(loader, written_since=self._selection.since).profiles

    def _open(self, private: History | None) -> None:
        """A watch rewrites the same page, and opens it once."""
        from tokenreport.cli.browser import open_in_browser, private_page

        is_first = self._page is None
        if private:
            self._page = self._page or private_page()
            write_files([(self._page, outputs.page(private, self._pool))])
        else:
            self._page = next(path for path in self._arguments.outputs if path.suffix.lower() in PAGE_SUFFIXES)
        if is_first:
            open_in_browser(self._page)

    def _warn(self, report: Report) -> None:
        new = [each for each in report.warnings if (each.code, each.cause) not in self._warned]
        self._warned.update((each.code, each.cause) for each in new)
        new.sort(key=lambda each: (each.in_baseline, each.code not in _SERIOUS))
        shown = new if len(new) <= _MOST_WARNINGS or self._arguments.flags else new[: _MOST_WARNINGS - 1]
        for warning in shown:
            say(f"warning: {warning.message}")
        if rest := len(new) - len(shown):
            say(f"{plural(rest, 'more warning')}; --flags prints them all, and the page and the JSON hold them.")


def _cost_model(arguments: Namespace) -> CostModel:
    if not arguments.prices:
        return CostModel(model=arguments.model)
    from tokenreport.charge.pricing.own_prices import load_prices

    return CostModel(load_prices(arguments.prices), model=arguments.model)
