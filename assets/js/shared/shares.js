// What it went on: by activity, by region and by bucket, each as one bar with a list of its parts.
import { activitiesIn, sumByActivity } from "./activities.js";
import { byId, html, redraw, strip, svg } from "./dom.js";
import { figure, isAny, NOTHING, pricedShare } from "./format.js";

/** So many parts are named before the rest are folded, as in templates/shared/parts.html. */
const NAMED_SHARES = 5;

/** @typedef {{key: string, name: string, value: number, unpriced: number}} Share */

/**
 * @template {{region: Region}} Part
 * @param {object} selection
 * @param {Names} selection.names
 * @param {Metric} selection.metric
 * @param {string} selection.scope The selection in words.
 * @param {Part[]} selection.entries
 * @param {(entry: Part, measure: Measure) => number} selection.amountOf
 * @param {({billed: Billed} & Parameters<typeof activitiesIn>[0])[]} selection.requests
 */
export function drawSpentOn({ names, metric, scope, entries, amountOf, requests }) {
  const regions = d3
    .groups(entries, (entry) => entry.region)
    .map(([key, own]) => ({
      key,
      name: names.regions[key],
      value: d3.fsum(own, (entry) => amountOf(entry, metric)),
      unpriced: d3.sum(own, (entry) => amountOf(entry, "unpriced")),
    }));
  const buckets = /** @type {Bucket[]} */ (Object.keys(names.buckets)).map((key) => ({
    key,
    name: names.buckets[key],
    value: d3.fsum(requests, ({ billed }) => billed[metric][key]),
    unpriced: d3.sum(requests, ({ billed }) => billed.unpriced[key]),
  }));
  const activities = sumByActivity(requests.flatMap(activitiesIn)).map(({ activity, spent }) => ({
    key: activity,
    name: names.activities[activity].name,
    value: spent[metric],
    unpriced: spent.unpriced,
  }));
  /** @param {Share[]} shares */
  const ranked = (shares) => d3.sort(shares, ({ value }) => -value);
  if (byId("by-activity")) drawShares("by-activity", ranked(activities), metric);
  drawShares("by-region", ranked(regions), metric);
  drawShares("by-bucket", buckets, metric);
  byId("overview-scope").textContent = [metric === "tokens" && "in tokens", scope].filter(Boolean).join(", ");
  // These follow a choice of requests, but not a finding or a search that only lights part of their cost.
  for (const note of document.querySelectorAll(":is(.where, #billing) .unfiltered")) {
    note.toggleAttribute("hidden", scope !== "");
  }
}

/** @param {string} id @param {Share[]} all @param {Metric} metric */
function drawShares(id, all, metric) {
  const parts = all.filter(({ value, unpriced }) => value > NOTHING || isAny(unpriced));
  const whole = d3.fsum(parts, ({ value }) => value);
  const marks = strip(
    parts
      .filter(({ value }) => value > NOTHING)
      .map(({ key, value }) => ({ size: value, attributes: { class: `mark c-${key}` } })),
  );
  /** @param {number} value @param {number} unpriced */
  const figures = (value, unpriced) => {
    const [known, more] = figure(value, metric, unpriced).split(" + ");
    return [
      html("b", {}, known, more && html("small", {}, ` + ${more}`)),
      html("i", {}, pricedShare(value, whole, unpriced)),
    ];
  };
  const items = parts.map(({ key, name, value, unpriced }) =>
    html(
      "li",
      { class: `c-${key}`, "data-name": key, "data-value": value },
      html("span", { class: "swatched" }, name),
      ...figures(value, unpriced),
    ),
  );
  const named = parts.length > NAMED_SHARES + 1 ? NAMED_SHARES : parts.length;
  const rest = parts.slice(named);
  const [value, unpriced] = [d3.fsum(rest, (each) => each.value), d3.sum(rest, (each) => each.unpriced)];
  const others = html(
    "details",
    { open: byId(id).querySelector("details[open]") ? "" : undefined },
    html("summary", {}, html("span", {}, `${rest.length} others`), ...figures(value, unpriced)),
    html("ul", {}, ...items.slice(named)),
  );
  redraw(byId(id), [
    svg("svg", { width: "100%", "aria-hidden": "true" }, ...marks),
    html("ul", {}, ...items.slice(0, named)),
    rest.length > 0 && others,
  ]);
}
