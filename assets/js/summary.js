// The two bars on the first screen.
import { bucketKeys, bucketValues, entries, names, requests } from "./data.js";
import { byId, html, redraw, strip, svg } from "./dom.js";
import { figure, percent } from "./format.js";

/** @param {View} view */
export function drawSummary(view) {
  const { metric, range } = view.state;
  const byRegion = d3.rollups(
    entries,
    (group) => d3.fsum(group, (each) => view.sums[metric][each.id]),
    (each) => each.region,
  );
  const byBucket = bucketKeys.map((key, at) => {
    const value = d3.fsum(view.included, (index) => bucketValues(requests[index], metric)[at]);
    return /** @type {[string, number]} */ ([key, value]);
  });
  drawShares(
    "by-region",
    byRegion.sort((a, b) => b[1] - a[1]),
    names.regions,
    metric,
  );
  drawShares("by-bucket", byBucket, names.buckets, metric);
  const isPart = view.included.length < requests.length;
  const scope = range ? `for requests ${range[0] + 1}–${range[1] + 1}` : "for the selected requests";
  byId("overview-scope").textContent = `${metric === "tokens" ? "in tokens " : ""}${isPart ? scope : ""}`;
}

/** @param {string} id @param {[string, number][]} rows @param {Record<string, string>} titles @param {Metric} metric */
function drawShares(id, rows, titles, metric) {
  const parts = rows.filter(([, value]) => value > 1e-12);
  const whole = d3.fsum(parts, ([, value]) => value);
  const marks = strip(parts.map(([key, size]) => ({ size, attributes: { class: `mark c-${key}` } })));
  const items = parts.map(([key, value]) =>
    html(
      "li",
      { class: `c-${key}`, "data-name": key, "data-value": value },
      html("span", { class: "swatched" }, titles[key]),
      html("b", {}, figure(value, metric)),
      html("i", {}, percent(value, whole)),
    ),
  );
  redraw(byId(id), [svg("svg", { width: "100%", "aria-hidden": "true" }, ...marks), html("ul", {}, ...items)]);
}
