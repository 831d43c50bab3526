// One session's views, started on its markup. Everything that they keep goes when the markup does.
import { ownMetric } from "../shared/amounts.js";
import { byId } from "../shared/dom.js";
import { findingElement, findingsView, findingTitle, stepFinding } from "../shared/findings.js";
import { focusOn, goTo } from "../shared/focus.js";
import { drawSpentOn } from "../shared/shares.js";
import { toolbarView } from "../shared/toolbar.js";
import { sessionActivitiesView } from "./activities.js";
import { blockTableView } from "./block-table.js";
import { agentTableView, promptTableView } from "./group-tables.js";
import { savingsIn } from "./highlight.js";
import { inspectorView } from "./inspector.js";
import { drawLeads } from "./leads.js";
import { requestView, revealRequest } from "./request.js";
import { requestTableView } from "./request-table.js";
import { NOTHING_SELECTED, rangeName, rangeOf, sessionStore } from "./state.js";
import { storyView } from "./story.js";
import { timelineView } from "./timeline.js";
import { zoomTitles } from "./tree.js";
import { treemapView } from "./treemap.js";
import { sessionView } from "./view.js";

/**
 * @param {SessionData} data
 * @param {{kept?: Field[], leave?: () => void}} page Within a history, `kept` stays in the URL's
 *   fragment and `leave` goes back to it.
 * @returns {PageScreen}
 */
export function sessionScreen(data, { kept = [], leave } = {}) {
  const store = sessionStore(data, kept);
  /** A finding is lit whole, whatever was narrowed before. @param {number} finding */
  const choose = (finding) =>
    store.set({ finding, step: null, activity: "", query: "", zoom: [], others: 0, request: null, sort: {} });
  const drawFindings = findingsView(data.findings, (finding) => {
    choose(finding);
    goToTimeline();
  });
  const drawToolbar = toolbarView(store, NOTHING_SELECTED);
  const inspector = inspectorView(store);
  // The charts measure the page, so they go first: after any change, measuring would lay it out once more.
  const views = [
    inspector.open,
    timelineView(data, store),
    treemapView(data, store),
    drawLeads,
    requestView(data, store),
    promptTableView(data, store),
    storyView(data, store),
    sessionActivitiesView(data, store),
    agentTableView(data, store),
    blockTableView(store),
    requestTableView(data, store),
  ];

  store.onChange((state) => {
    const view = sessionView(data, state);
    const { metric } = state;
    for (const draw of views) draw(view);
    const scope = scopeName(view);
    drawSpentOn({
      names: data.names,
      metric,
      scope,
      entries: data.entries,
      amountOf: ({ id }, measure) => view.sums[measure][id],
      requests: view.included,
    });
    const { totals } = data.report;
    const isAsWritten = !scope && metric === ownMetric(data.report);
    drawFindings(state, isAsWritten ? null : { ...savingsIn(view), scope });
    drawToolbar({
      spent: view.spent,
      lit: view.lit && { value: view.lit.total, unpriced: view.lit.unpriced },
      totals,
      filters: activeFilters(data, state),
    });
    inspector.draw(view);
  });

  return {
    report: data.report,
    follow: () => store.follow(),
    redraw: () => store.set({}, "none"),
    stepFinding: (step) => stepFinding(data.findings, store.state.finding, step, choose),
    backOut() {
      const innermost = activeFilters(data, store.state).at(-1);
      if (innermost) store.set(innermost.undo);
      else leave?.();
    },
    followLink({ block, label, request, finding, group, zoom, range, close }) {
      if (close) leave?.();
      else if (block) store.set({ block: Number(block) });
      else if (label) store.set({ label, block: null });
      else if (range) {
        const [first, last] = range.split("-").map(Number);
        store.set({ ...NOTHING_SELECTED, range: rangeOf(data, { first, last }) });
        goToTimeline();
      } else if (request) {
        store.set({ request: Number(request) });
        goToTimeline();
        revealRequest();
      } else if (finding) {
        choose(Number(finding));
        goTo(findingElement(Number(finding)));
      } else if (zoom && data.report.has_placements) {
        store.set({
          ...NOTHING_SELECTED,
          range: store.state.range,
          group: /** @type {Grouping} */ (group),
          zoom: [zoom],
        });
        goTo(byId(group === "prompt" && data.stories.size ? "story" : "breakdown"));
      } else return false;
      return true;
    },
  };
}

function goToTimeline() {
  byId("timeline").scrollIntoView();
  focusOn(byId("timeline-chart"));
}

/** The included requests in words, or nothing if they are all. @param {SessionView} view */
function scopeName({ data, state, included }) {
  if (included.length === data.requests.length) return "";
  const isRangeAlone = state.range && included.length === state.range.last - state.range.first + 1;
  return state.range && isRangeAlone ? `in ${rangeName(state.range)}` : "in the selected requests";
}

/** Outermost first: Escape removes the last. @param {SessionData} data @param {SessionState} state @returns {Filter<SessionState>[]} */
function activeFilters(data, state) {
  const { request, range, step, finding, query, zoom, others, label, block } = state;
  const filters = [
    request !== null && { name: `Showing request ${request + 1}`, undo: { request: null } },
    range && { name: rangeName(range).replace("r", "R"), undo: { range: null } },
    state.activity !== "" && { name: data.names.activities[state.activity].name, undo: { activity: "" } },
    finding !== null && { name: findingTitle(finding), undo: { finding: null } },
    query !== "" && { name: `Matching ${query}`, undo: { query: "" } },
    zoom.length > 0 && { name: zoomTitles(data, state).at(-1) ?? "", undo: { zoom: zoom.slice(0, -1), others: 0 } },
    step && { name: `Step ${step.number}: ${step.name}`, undo: { step: null } },
    others > 0 && { name: "Others", undo: { others: 0 } },
    label !== "" && { name: label, undo: { label: "" } },
    block !== null && { name: data.entries[block].label, undo: { block: null } },
  ];
  return filters.filter((filter) => !!filter);
}
