// The timeline's marks: context above cost, with events on top and a lane for each subagent below.
import {
  agentsByKey,
  bucketKeys,
  bucketValues,
  names,
  regionKeys,
  report,
  requests,
  rowValue,
  streams,
} from "./data.js";
import { html, phone, svg } from "./dom.js";
import { figure, grouped, plural } from "./format.js";

const CONTEXT = { top: 44, height: 170, ticks: 4 };
const COST = { top: 248, height: 90, ticks: 3 };
const LANE_HEIGHT = 15;
const MOST_LANES = 16;
const WIDEST_COLUMN = 64;
export const STACKED_BUCKETS = [2, 1, 0, 3, 4];

/** @type {Record<RequestEvent, [string, string]>} Each event's name and its shape around the origin. */
const EVENTS = {
  prompt: ["Prompt", "M-1 -4h2v8h-2z"],
  model: ["Model change", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"],
  compaction: ["Compaction", "M-5 -4h10l-5 9z"],
  miss: ["Cache miss", "M0 -5l5 5l-5 5l-5-5z"],
};

/** @param {number} width @param {Metric} metric */
export function timelineLayout(width, metric) {
  const left = phone.matches ? 50 : 78;
  const plot = Math.max(1, Math.min(width - left, WIDEST_COLUMN * requests.length));
  const stride = Math.ceil(requests.length / plot);
  // Where requests outnumber pixels, a column shows the costliest of its requests, so that no spike is lost.
  const shown = d3.range(0, requests.length, stride).map((start) => {
    const run = d3.range(start, Math.min(start + stride, requests.length));
    return d3.greatest(run, (index) => perCall(rowValue(requests[index], metric), index)) ?? start;
  });
  const lanes = laneRows(metric);
  const bottom = COST.top + COST.height + (lanes.length ? 8 + LANE_HEIGHT * lanes.length : 0);
  const [contextTop, costTop] = [
    d3.max(shown, (index) => perCall(requests[index].input_tokens, index)),
    d3.max(shown, (index) => perCall(rowValue(requests[index], metric), index)),
  ].map((most, at) => d3.nice(0, most || 1, [CONTEXT, COST][at].ticks)[1]);
  return {
    ...{
      left,
      plot,
      stride,
      shown,
      lanes,
      bottom,
      contextTop,
      costTop,
      metric,
      top: CONTEXT.top,
      panels: [CONTEXT, COST],
    },
    /** @param {number} index */
    x: (index) => left + (plot * index) / requests.length,
    /** @param {number} x */
    indexAt: (x) => ((x - left) * requests.length) / plot,
  };
}

/** @typedef {ReturnType<typeof timelineLayout>} Layout */

/** A merged row is drawn as its average request. @param {number} value @param {number} index */
const perCall = (value, index) => value / (requests[index].count ?? 1);

/** @param {Layout} layout */
export function timelineMarks(layout) {
  const { metric, contextTop, costTop } = layout;
  const regions = regionKeys.map((key, at) => {
    const stacked = outline(layout, CONTEXT, contextTop, (index) => d3.sum(requests[index].context.slice(0, at + 1)));
    return requests.some((each) => each.context[at]) && svg("path", { class: `mark c-${key}`, d: stacked });
  });
  const buckets = STACKED_BUCKETS.map((bucket, at) => {
    /** @param {number} index */
    const upTo = (index) =>
      d3.sum(STACKED_BUCKETS.slice(0, at + 1), (each) => bucketValues(requests[index], metric)[each]);
    return svg("path", { class: `mark c-${bucketKeys[bucket]}`, d: outline(layout, COST, costTop, upTo, true) });
  });
  return [
    // Each layer reaches down to the axis, so the topmost is drawn first.
    svg("g", { class: "layers", "shape-rendering": "crispEdges" }, ...regions.reverse(), ...buckets.reverse()),
    ...axis(layout, CONTEXT, contextTop, "tokens"),
    ...axis(layout, COST, costTop, metric),
    svg("text", { class: "heading", x: layout.left, y: 14 }, "Context, in tokens"),
    svg(
      "text",
      { class: "heading", x: layout.left, y: COST.top - 10 },
      `${metric === "usd" ? "Cost" : "Tokens"} per request`,
    ),
    ...eventMarks(layout),
    ...laneMarks(layout),
    ...requestTicks(layout),
  ];
}

/** @param {Layout} layout @param {RequestSums} lit */
export function litMarks(layout, lit) {
  const context = outline(layout, CONTEXT, layout.contextTop, (index) =>
    Math.min(lit.input[index], requests[index].input_tokens),
  );
  const cost = outline(layout, COST, layout.costTop, (index) => lit[layout.metric][index], true);
  return [context, cost].map((d) => svg("path", { class: "lit", d }));
}

/** @param {Layout} layout */
export function timelineKey(layout) {
  const used = STACKED_BUCKETS.filter((at) => requests.some((each) => bucketValues(each, layout.metric)[at]));
  const events = Object.entries(EVENTS).filter(([key]) => requests.some((each) => each.events?.some((x) => x === key)));
  return [
    ...used.map((at) => html("li", { class: `swatched c-${bucketKeys[at]}` }, names.buckets[bucketKeys[at]])),
    ...events.map(([key, [name, d]]) => {
      const frame = { width: 10, height: 10, viewBox: "-5 -5 10 10", "aria-hidden": "true" };
      return html("li", {}, svg("svg", frame, svg("path", { class: `event-${key}`, d })), name);
    }),
    html("li", { class: "swatched c-lit", id: "lit-key" }, "Selected"),
    layout.stride > 1 && html("li", {}, `Each column shows the costliest of ${plural(layout.stride, "request")}.`),
  ];
}

/** @param {RequestRow} request */
export const eventNames = (request) => (request.events ?? []).map((event) => EVENTS[event][0].toLowerCase());

/** @param {Layout} layout @param {{top: number, height: number}} panel @param {number} most
 * @param {(request: number) => number} value */
function outline(layout, panel, most, value, asBars = false) {
  const base = panel.top + panel.height;
  const gap = asBars && layout.plot / layout.shown.length >= 4 ? 1 : 0;
  const steps = layout.shown.map((index, column) => {
    const end = layout.x(Math.min(requests.length, (column + 1) * layout.stride));
    const y = base - (panel.height * Math.max(0, perCall(value(index), index))) / most;
    return `V${y.toFixed(1)}H${(end - gap).toFixed(1)}${gap ? `V${base}h1` : ""}`;
  });
  return `M${layout.left} ${base}${steps.join("")}V${base}z`;
}

/** @param {Layout} layout @param {typeof CONTEXT} panel @param {number} most @param {Metric} metric */
function axis(layout, panel, most, metric) {
  return d3.ticks(0, most, panel.ticks).flatMap((value) => {
    const y = panel.top + panel.height * (1 - value / most);
    return [
      svg("line", { class: "rule", x1: layout.left, x2: layout.left + layout.plot, y1: y, y2: y }),
      svg(
        "text",
        { class: "tick", x: layout.left - 6, y: y + 4, "text-anchor": "end" },
        figure(value, metric).replace(/\.0(?=[kMB])|(?<=\.\d{2,})0+$/, ""),
      ),
    ];
  });
}

/** @param {Layout} layout */
function eventMarks(layout) {
  return Object.entries(EVENTS).map(([key, [, shape]]) => {
    const indexes = d3.range(requests.length).filter((index) => requests[index].events?.some((event) => event === key));
    const places = new Set(indexes.map((index) => Math.round(layout.x(index + 0.5))));
    if (key === "prompt" && places.size > layout.plot / 4) return null; // they would run together into a bar
    const marks = [...places].map((x) => svg("path", { d: shape, transform: `translate(${x} 30)` }));
    return svg("g", { class: `event-${key}` }, ...marks);
  });
}

/** Every agent but the main ones. Past a point, the cheapest share a lane. @param {Metric} metric */
function laneRows(metric) {
  const rows = [...streams]
    .filter(([key]) => agentsByKey.get(key)?.name !== "main")
    .map(([key, indexes]) => ({ name: agentsByKey.get(key)?.name ?? key, indexes }));
  if (report.sessions.length > 1 && rows.length)
    return [{ name: "subagents", indexes: rows.flatMap((row) => row.indexes) }];
  if (rows.length <= MOST_LANES) return rows;
  const rest = d3
    .sort(rows, (row) => -d3.sum(row.indexes, (index) => rowValue(requests[index], metric)))
    .slice(MOST_LANES - 1);
  const merged = new Set(rest);
  const others = { name: `${grouped(rest.length)} others`, indexes: rest.flatMap((row) => row.indexes) };
  return [...rows.filter((row) => !merged.has(row)), others];
}

/** @param {Layout} layout */
function laneMarks(layout) {
  const width = Math.max(1, layout.plot / requests.length);
  return layout.lanes.flatMap(({ name, indexes }, row) => {
    const y = COST.top + COST.height + 10 + LANE_HEIGHT * row;
    const places = new Set(indexes.map((index) => layout.x(index).toFixed(width > 1 ? 1 : 0)));
    const short = name.replace(phone.matches ? /^([a-z]{3})\w+/ : /^(conv|back)\w+/, "$1.");
    return [
      svg("rect", { class: "lane", x: layout.left, y, width: layout.plot, height: 9 }),
      svg("path", { class: "mark c-plain", d: [...places].map((x) => `M${x} ${y}h${width}v9h${-width}z`).join("") }),
      svg("text", { class: "tick lane-name", x: layout.left - 6, y: y + 9, "text-anchor": "end" }, short),
    ];
  });
}

/** @param {Layout} layout */
function requestTicks(layout) {
  const numbers = d3.ticks(1, requests.length, Math.max(2, layout.plot / 110)).filter(Number.isInteger);
  return numbers
    .filter((number) => layout.x(number - 0.5) < layout.left + layout.plot - 12 || numbers.length === 1)
    .map((number) =>
      svg(
        "text",
        { class: "tick", x: layout.x(number - 0.5), y: layout.bottom + 16, "text-anchor": "middle" },
        grouped(number),
      ),
    );
}
