// What is selected and how to undo it; the search, the measure, the theme and the download.
import { embeddedText, entries, report, rowValue } from "./data.js";
import { button, byId, html, inputById, pressOnly, redraw } from "./dom.js";
import { amount, figure, percent } from "./format.js";
import { getState, setState } from "./state.js";
import { pathTitles } from "./tree.js";
import { includedTotal } from "./view.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
/** @type {Partial<State>} */
const NOTHING_SELECTED = { range: null, request: null, finding: null, block: null, query: "", zoom: [] };

/** @param {State} state */
const isDark = (state) => (state.theme ? state.theme === "dark" : systemIsDark.matches);

export function startToolbar() {
  const search = inputById("search");
  search.addEventListener("input", () => {
    setState({ query: search.value, finding: null }, getState().query ? "replace" : "push");
  });
  for (const choice of byId("metric").querySelectorAll("button")) {
    choice.addEventListener("click", () => setState({ metric: /** @type {Metric} */ (choice.value) }));
  }
  byId("theme").addEventListener("click", () => setState({ theme: isDark(getState()) ? "light" : "dark" }, "replace"));
  systemIsDark.addEventListener("change", () => setState({}, "none"));
  byId("download").addEventListener("click", () => {
    const href = URL.createObjectURL(new Blob([embeddedText("report-data")], { type: "application/json" }));
    html("a", { href, download: "report.json" }).click();
  });
}

/** Each active filter's name, and the change that removes it. Escape removes the last.
 * @param {State} state @returns {[string, Partial<State>][]} */
export function activeFilters({ range, zoom, group, query, finding, block }) {
  /** @type {([string, Partial<State>] | false | null)[]} */
  const filters = [
    range && [`Requests ${range[0] + 1}–${range[1] + 1}`, { range: null }],
    finding !== null && [report.findings[finding].title.replaceAll("`", ""), { finding: null }],
    query !== "" && [`Matching ${query}`, { query: "" }],
    zoom.length > 0 && [pathTitles(group, zoom).at(-1) ?? "", { zoom: zoom.slice(0, -1) }],
    block !== null && [entries[block].label, { block: null }],
  ];
  return filters.filter((filter) => !!filter);
}

/** @param {View} view */
export function drawToolbar(view) {
  const { state } = view;
  const [selected, whole] = [view.lit?.total ?? includedTotal(view), rowValue(report.totals, state.metric)];
  const status = byId("selected");
  status.dataset.value = `${selected}`;
  redraw(status, [
    html("b", {}, figure(selected, state.metric)),
    ` of ${amount(whole, state.metric)} selected `,
    html("small", {}, percent(selected, whole)),
  ]);
  const filters = activeFilters(state).map(([name, change]) =>
    button(name, () => setState(change), { "aria-label": `Remove: ${name}`, title: name }),
  );
  redraw(byId("filters"), [
    ...filters,
    filters.length > 1 && button("Reset", () => setState(NOTHING_SELECTED), { class: "link" }),
  ]);

  if (inputById("search").value !== state.query) inputById("search").value = state.query;
  pressOnly("metric", state.metric);
  document.documentElement.dataset.theme = state.theme;
  byId("theme").textContent = isDark(state) ? "Light" : "Dark";
}
