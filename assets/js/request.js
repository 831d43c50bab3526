// One request: its context in order, how that was billed, and what changed since the request before.
import { agentKey, agentTitle, bucketKeys, bucketTokens, names, report, requests, rowValue } from "./data.js";
import { blockLink, button, byId, html, redraw, strip, svg } from "./dom.js";
import { dollars, grouped, moment, plural, shortCount } from "./format.js";
import { contextsAt } from "./ledger.js";
import { setState } from "./state.js";
import { eventNames, STACKED_BUCKETS } from "./timeline-chart.js";

const CHANGES_SHOWN = 4;
const THINNEST_PART = 1 / 1500;

/** The chosen request, or else the costliest of what is selected. @param {View} view */
export function shownRequest({ state, included, lit }) {
  /** @param {number} index */
  const value = (index) => lit?.requests?.[state.metric][index] ?? rowValue(requests[index], state.metric);
  return state.request ?? d3.greatest(included, value) ?? 0;
}

/** @param {number} index */
export function describeRequest(index) {
  const request = requests[index];
  const size = `${shortCount(request.input_tokens)} tokens in, ${shortCount(request.output_tokens)} out`;
  return [`${requestTitle(index)}: ${dollars(request.cost_usd)}`, size, ...eventNames(request)].join("\n");
}

/** @param {number} index */
function requestTitle(index) {
  const { count = 1 } = requests[index];
  return count > 1 ? `Row ${grouped(index + 1)}, ${plural(count, "request")}` : `Request ${grouped(index + 1)}`;
}

/** @param {View} view */
export function drawRequest(view) {
  const index = shownRequest(view);
  const request = requests[index];
  const facts = [
    view.state.request === null &&
      view.included.length > 1 &&
      (view.lit ? "the costliest for this selection" : "the costliest"),
    agentTitle(agentKey(request)),
    request.model,
    request.time && moment(request.time),
    request.line && `line ${request.line}`,
    request.call_site,
    ...eventNames(request),
  ];
  /** @param {string} text @param {number} to */
  const step = (text, to) =>
    button(text, () => setState({ request: to }, "replace"), requests[to] ? {} : { disabled: "" });
  const heading = html(
    "h3",
    {},
    `${requestTitle(index)}: ${dollars(request.cost_usd)} `,
    html("small", {}, facts.filter(Boolean).join(" · ")),
  );
  const { before, now } = contextsAt(index);
  redraw(byId("request"), [
    html(
      "div",
      { class: "controls" },
      heading,
      html("div", { class: "switch" }, step("Previous", index - 1), step("Next", index + 1)),
    ),
    ...(report.has_placements ? contextStrips(view, request, now) : []),
    html(
      "div",
      { class: "lists" },
      billedList(request),
      report.has_placements && changeList("added", "Added since the request before", now, before),
      report.has_placements && changeList("dropped", "Dropped", before, now),
    ),
  ]);
}

/** @typedef {{entry: Entry, size: number}[]} Context */

/** @param {View} view @param {RequestRow} request @param {Context} context */
function contextStrips(view, request, context) {
  /** @type {Parameters<typeof strip>[0]} */
  const parts = [];
  let unshown = 0;
  for (const { entry, size } of context) {
    // A block too thin to see gives its width to the next.
    unshown += size;
    if (unshown < THINNEST_PART * request.input_tokens) continue;
    const isFaint = view.lit && !(view.lit.entries.tokens[entry.id] > 0);
    const attributes = { class: `mark c-${entry.region}${isFaint ? " faint" : ""}`, "data-block": entry.id };
    parts.push({ size: unshown, attributes, title: `${entry.label}: ${grouped(size)} tokens` });
    unshown = 0;
  }
  const billed = [2, 1, 0].map((at) => ({
    size: bucketTokens(request)[at],
    attributes: { class: `mark c-${bucketKeys[at]}` },
  }));
  const label = `The context in order: ${plural(context.length, "block")}, ${grouped(request.input_tokens)} tokens`;
  return [
    svg("svg", { class: "strip", width: "100%", role: "img", "aria-label": label }, ...strip(parts)),
    svg("svg", { class: "strip billed", width: "100%", "aria-hidden": "true" }, ...strip(billed)),
  ];
}

/** @param {RequestRow} request */
function billedList(request) {
  const tokens = bucketTokens(request);
  const items = STACKED_BUCKETS.filter((at) => tokens[at] || request.costs[at]).map((at) => {
    const figures = [tokens[at] && grouped(tokens[at]), request.costs.length && dollars(request.costs[at])];
    const name = html("span", { class: `swatched c-${bucketKeys[at]}` }, names.buckets[bucketKeys[at]]);
    return html("li", {}, name, html("span", {}, figures.filter(Boolean).join(" · ")));
  });
  return html(
    "div",
    {},
    html("h4", {}, `Billed: ${grouped(request.input_tokens)} tokens in, ${grouped(request.output_tokens)} out`),
    html("ul", {}, ...items),
  );
}

/** The tokens that one context has and the other has not.
 * @param {string} id @param {string} title @param {Context} own @param {Context} other */
function changeList(id, title, own, other) {
  const sizes = new Map(other.map(({ entry, size }) => [entry, size]));
  const changes = own
    .map(({ entry, size }) => ({ entry, size: size - (sizes.get(entry) ?? 0) }))
    .filter(({ size }) => size > 0);
  const ranked = d3.sort(changes, ({ size }) => -size);
  const rest = ranked.slice(CHANGES_SHOWN);
  /** @param {Node | string} name @param {number} size */
  const item = (name, size) => html("li", {}, html("span", {}, name), html("span", {}, grouped(size)));
  const total = d3.sum(changes, ({ size }) => size);
  return html(
    "div",
    { id: `request-${id}`, "data-value": total },
    html("h4", {}, `${title}: ${total ? plural(total, "token") : "nothing"}`),
    html(
      "ul",
      {},
      ...ranked.slice(0, CHANGES_SHOWN).map(({ entry, size }) => item(blockLink(entry), size)),
      rest.length > 0 &&
        item(
          plural(rest.length, "other"),
          d3.sum(rest, ({ size }) => size),
        ),
    ),
  );
}
