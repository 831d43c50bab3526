// The table of requests, which is also the timeline's text equivalent.
import { bucketTokens, entries, isPriced, requests, rowValue } from "./data.js";
import { button, byId, html, redraw, requestLink } from "./dom.js";
import { dollars, grouped, percent, plural, shortCount } from "./format.js";

const runningCosts = d3.cumsum(requests, (request) => request.cost_usd);
let requestsShown = 20;

/** @param {View} view */
export function drawRequestTable(view) {
  const { state, included } = view;
  const lit = view.lit?.requests;
  const indexes = lit ? included.filter((index) => lit.tokens[index] > 0 || lit.usd[index] > 1e-12) : included;
  const rows = indexes.slice(0, requestsShown).map((index) => {
    const request = requests[index];
    const buckets = bucketTokens(request)
      .slice(0, 4)
      .map((tokens, at) =>
        html(
          "td",
          {},
          `${grouped(tokens)} `,
          isPriced && html("small", {}, request.costs[at] ? dollars(request.costs[at]) : ""),
        ),
      );
    const largest = request.largest_added === undefined ? "" : entries[request.largest_added].label;
    return html(
      "tr",
      { id: `request-${index + 1}`, class: index === state.request ? "chosen" : "" },
      html("td", {}, requestLink(index)),
      html("td", {}, request.agent),
      ...buckets,
      html("td", {}, dollars(request.cost_usd)),
      html("td", {}, dollars(isPriced ? runningCosts[index] : null)),
      html("td", {}, `+${shortCount(request.added_tokens ?? 0)} ${largest}`),
    );
  });
  redraw(/** @type {HTMLTableElement} */ (byId("request-table")).tBodies[0], rows);

  const rest = indexes.slice(requestsShown);
  /** @param {number[]} some */
  const total = (some) => d3.fsum(some, (index) => rowValue(requests[index], state.metric));
  const showMore = () => {
    requestsShown += 200;
    drawRequestTable(view);
  };
  const leftOut = `${plural(rest.length, "later row")} not shown: ${percent(total(rest), total(indexes))} of these.`;
  redraw(byId("requests-left-out"), rest.length ? [button("Show more", showMore), leftOut] : []);
}
