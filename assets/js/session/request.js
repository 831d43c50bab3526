// One request: its context in order and by size, how that was billed, and what changed since the request before.
import { rowValue } from "../shared/amounts.js";
import { button, byId, classes, html, redraw, strip, svg } from "../shared/dom.js";
import { keepingFocus } from "../shared/focus.js";
import { dollars, facts, greatestBy, grouped, moment, NOTHING, plural, shortCount } from "../shared/format.js";
import { agentTitle, placeInTranscript, STACKED_BUCKETS } from "./dataset.js";
import { contextsAt } from "./ledger.js";
import { blockLink } from "./links.js";
import { narrowingLit, selectedRequests } from "./selection.js";
import { eventNames } from "./timeline-chart.js";

const FIRST_SHOWN = 4;
const MORE_SHOWN = 20;
const THINNEST_PART = 1 / 1500;

/** The chosen request, or else the costliest of what is selected, if anything is. @param {SessionView} view */
export function shownRequest(view) {
  const { data, state, included } = view;
  if (state.request !== null) return data.requests[state.request];
  return d3.greatest(selectedRequests(included, narrowingLit(view)), ({ part }) => rowValue(part, state.metric))
    ?.request;
}

/** On a small screen the chosen request lies below the chart, out of sight. */
export const revealRequest = () => byId("request").firstElementChild?.scrollIntoView({ block: "nearest" });

/** @param {BilledRequest} request */
export function describeRequest(request) {
  const size = `${shortCount(request.input_tokens)} tokens in, ${shortCount(request.output_tokens)} out`;
  return [requestTitle(request), size, ...eventNames(request)].join("\n");
}

/** @param {BilledRequest} request */
function requestTitle({ index, count = 1, cost_usd }) {
  const name = count > 1 ? `Row ${grouped(index + 1)}, ${plural(count, "request")}` : `Request ${grouped(index + 1)}`;
  return `${name}: ${dollars(cost_usd)}`;
}

/** @param {SessionData} data @param {Store<SessionState>} store @returns {(view: SessionView) => void} */
export function requestView(data, store) {
  const firstSent = firstSendings(data);
  /** @type {Record<string, number>} How many blocks each list shows. */
  const lengths = {};

  return function draw(view) {
    const request = shownRequest(view);
    if (!request) return redraw(byId("request"), [html("h4", {}, "Nothing matches.")]);
    /** @param {string} id @param {string} title @param {Placement[]} blocks */
    const list = (id, title, blocks) =>
      blockList({ id, title, blocks, shown: lengths[id] ?? FIRST_SHOWN }, () => {
        lengths[id] = (lengths[id] ?? FIRST_SHOWN) + MORE_SHOWN;
        keepingFocus(() => draw(view));
      });
    if (!data.report.has_placements)
      return redraw(byId("request"), [heading(view, store, request), billedList(data, request)]);

    const { before, now } = contextsAt(data, request);
    const gained = beyond(now, before);
    const added = gained.filter(({ entry }) => firstSent.get(entry) === request);
    const returned = gained.filter(({ entry }) => firstSent.get(entry) !== request);
    redraw(byId("request"), [
      heading(view, store, request),
      ...contextStrips(view, request, now),
      html(
        "div",
        { class: "lists" },
        list("held", "Held", beyond(now, [])),
        html(
          "div",
          {},
          list("added", "Added", added),
          returned.length > 0 && list("returned", before.length ? "Brought back from earlier" : "Inherited", returned),
          list("dropped", "Dropped", beyond(before, now)),
        ),
        billedList(data, request),
      ),
    ]);
  };
}

/** The request that first sent each block. @param {SessionData} data */
function firstSendings({ requests }) {
  /** @type {Map<Entry, BilledRequest>} */
  const first = new Map();
  for (const request of requests) {
    for (const { entry } of request.placed) if (!first.has(entry)) first.set(entry, request);
  }
  return first;
}

/** The tokens that one context has and another has not, largest first. @param {Placement[]} own @param {Placement[]} other */
function beyond(own, other) {
  /** @param {Placement[]} context */
  const sizes = (context) =>
    d3.rollup(
      context,
      (all) => d3.sum(all, ({ size }) => size),
      ({ entry }) => entry,
    );
  const others = sizes(other);
  const changes = [...sizes(own)].map(([entry, size]) => ({ entry, size: size - (others.get(entry) ?? 0) }));
  return d3.sort(
    changes.filter(({ size }) => size > 0),
    ({ size }) => -size,
  );
}

/** @param {SessionView} view @param {Store<SessionState>} store @param {BilledRequest} request */
function heading(view, store, request) {
  const { data, state, included } = view;
  const rank = `the ${greatestBy(state.metric)}${narrowingLit(view)?.requests ? " for this selection" : ""}`;
  const known = facts([
    state.request === null && included.length > 1 && rank,
    agentTitle(data, request.agent),
    request.model,
    request.effort && `${request.effort} effort`,
    request.time && moment(request.time),
    placeInTranscript(data, request, request),
    request.call_site,
    ...eventNames(request),
  ]);
  /** A disabled button would drop the focus. @param {string} text @param {number} to */
  const step = (text, to) => {
    const exists = to in data.requests;
    return button(text, () => exists && store.step("move", { request: to }), { "aria-disabled": !exists });
  };
  return html(
    "div",
    { class: "controls" },
    html("h4", {}, `${requestTitle(request)} `, html("small", {}, known)),
    html("div", { class: "switch" }, step("Previous", request.index - 1), step("Next", request.index + 1)),
  );
}

/** The lists below them say the same in words. @param {SessionView} view @param {BilledRequest} request @param {Placement[]} context */
function contextStrips({ lit }, request, context) {
  /** @type {Parameters<typeof strip>[0]} */
  const parts = [];
  let unshown = 0;
  for (const { entry, size } of context) {
    // A block too thin to see gives its width to the next.
    unshown += size;
    if (unshown < THINNEST_PART * request.input_tokens) continue;
    const isFaint = lit && !(lit.entries.tokens[entry.id] > NOTHING);
    const attributes = { class: classes("mark", `c-${entry.region}`, isFaint && "faint"), "data-block": entry.id };
    parts.push({ size: unshown, attributes, title: `${entry.label}: ${grouped(size)} tokens` });
    unshown = 0;
  }
  const billed = STACKED_BUCKETS.filter((bucket) => bucket !== "output").map((bucket) => ({
    size: request.billed.tokens[bucket],
    attributes: { class: `mark c-${bucket}` },
  }));
  return [
    html("h5", {}, `Its ${plural(context.length, "block")} in order, and below them how each part was billed`),
    svg("svg", { class: "strip", width: "100%", "aria-hidden": "true" }, ...strip(parts)),
    svg("svg", { class: "strip billed", width: "100%", "aria-hidden": "true" }, ...strip(billed)),
  ];
}

/** @param {Child} name @param {string} size */
const listItem = (name, size) => html("li", {}, html("span", {}, name), html("span", {}, size));

/** @param {SessionData} data @param {BilledRequest} request */
function billedList({ names }, request) {
  const { tokens, usd } = request.billed;
  const items = STACKED_BUCKETS.filter((bucket) => tokens[bucket] || usd[bucket]).map((bucket) =>
    listItem(
      html("span", { class: `swatched c-${bucket}` }, names.buckets[bucket]),
      facts([tokens[bucket] && grouped(tokens[bucket]), request.cost_usd !== null && dollars(usd[bucket])]),
    ),
  );
  const title = `Billed: ${grouped(request.input_tokens)} tokens in, ${grouped(request.output_tokens)} out`;
  return html("div", {}, html("h5", {}, title), html("ul", {}, ...items));
}

/** @param {{id: string, title: string, blocks: Placement[], shown: number}} list @param {() => void} showMore */
function blockList({ id, title, blocks, shown }, showMore) {
  /** @param {Placement[]} some */
  const sizeOf = (some) => d3.sum(some, ({ size }) => size);
  const rest = blocks.slice(shown);
  const more = button(plural(rest.length, "other"), showMore, { class: "link others", "data-key": `more ${id}` });
  const items = blocks.slice(0, shown).map(({ entry, size }) => {
    const link = blockLink(entry);
    link.dataset.key += ` ${id}`; // one block can stand in two lists
    return listItem(link, grouped(size));
  });
  return html(
    "div",
    { id: `request-${id}`, "data-value": sizeOf(blocks) },
    html("h5", {}, `${title}: ${blocks.length ? plural(sizeOf(blocks), "token") : "nothing"}`),
    html("ol", {}, ...items, rest.length > 0 && listItem(more, grouped(sizeOf(rest)))),
  );
}
