// The trend: the daily chart, what it is stacked by, and its key, whose names are filters.
import { tally, tallyFigure } from "../shared/amounts.js";
import { byId, choiceView, html, redraw } from "../shared/dom.js";
import { plural } from "../shared/format.js";
import { COLOURS, colours, REST_COLOUR } from "./colours.js";
import { dailyChartView } from "./daily-chart.js";
import { filterButton } from "./links.js";

/** @param {HistoryData} data @param {Store<HistoryState>} store @returns {(view: HistoryView) => void} */
export function trendView(data, store) {
  const drawStack = choiceView("stack", (stack) => store.set({ stack }));
  const drawChart = data.days && dailyChartView(data.days, store);
  return (view) => {
    drawChart?.(view);
    drawKey(view, store);
    drawStack(view.state.stack);
  };
}

/** @param {HistoryView} view @param {Store<HistoryState>} store */
function drawKey(view, store) {
  const { stack, metric } = view.state;
  const classOf = colours(view);
  const cells = view.apartFrom(stack);
  const ranked = d3.sort(
    d3.rollup(cells, tally, (cell) => cell[stack]),
    ([, sum]) => -sum[metric],
  );
  // The costliest of a selection are named even if they have no colour of their own.
  const named = new Map(ranked.filter(([name], rank) => rank < COLOURS || classOf.has(name)));
  const items = [...named].map(([name, sum]) => {
    const content = [html("span", {}, name), " ", html("b", {}, tallyFigure(sum, metric))];
    return filterButton(store, stack, name, { content, className: `swatched ${classOf.get(name) ?? REST_COLOUR}` });
  });
  const rest = cells.filter((cell) => !named.has(cell[stack]));
  const others = html(
    "a",
    { href: `#${stack}-scroller`, class: `swatched ${REST_COLOUR}` },
    plural(new Set(rest.map((cell) => cell[stack])).size, "other"),
    html("b", {}, tallyFigure(tally(rest), metric)),
  );
  redraw(byId("stack-key"), [...items, rest.length > 0 && others]);
  byId("stack-scope").textContent = view.state[stack] ? `The other ${stack}s in the key are not in the selection.` : "";
}
