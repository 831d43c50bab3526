// The timeline's selection: the brush, the chosen request, and the keys that move them.
import { report, requests } from "./data.js";
import { announce, byId, inputById, phone, redraw, svg } from "./dom.js";
import { describeRequest, shownRequest } from "./request.js";
import { getState, rangeOf, setState } from "./state.js";
import { litMarks, timelineKey, timelineLayout, timelineMarks } from "./timeline-chart.js";
import { hideTooltip, showTooltip } from "./tooltip.js";

const chartElement = byId("timeline-chart");
const [marksLayer, litLayer, selectionLayer, brushLayer] = [0, 1, 2, 3].map(() => svg("g"));
const chartRoot = svg("svg", { "aria-hidden": "true" }, marksLayer, litLayer, selectionLayer, brushLayer);
const brush = d3.brushX().keyModifiers(false).touchable(false).on("brush end", onBrush);

let layout = timelineLayout(0, getState().metric);
let drawnAs = "";
let isDragging = false;
let cursor = 0;
/** @type {number | null} Where a range made with Shift and the arrows began. */
let anchor = null;

export function startTimeline() {
  chartElement.append(chartRoot);
  chartElement.addEventListener("keydown", onTimelineKey);
  chartElement.addEventListener("pointermove", (event) => showTooltip(event, describeRequest(requestUnder(event))));
  chartElement.addEventListener("pointerleave", hideTooltip);
  chartElement.addEventListener("click", (event) => setState({ request: requestUnder(event) }));
  const sliders = [inputById("range-from"), inputById("range-to")].filter(Boolean);
  for (const slider of sliders) {
    const chosen = () => ({ range: rangeOf(sliders[0].valueAsNumber - 1, sliders[1].valueAsNumber - 1) });
    slider.addEventListener("input", () => setState(chosen(), "none"));
    slider.addEventListener("change", () => setState(chosen()));
  }
}

/** @param {View} view */
export function drawTimeline(view) {
  const { metric, range } = view.state;
  drawMarksOnce(metric);
  const lit = view.lit?.requests;
  marksLayer.classList.toggle("dimmed", Boolean(lit));
  redraw(litLayer, lit ? litMarks(layout, lit) : []);

  cursor = shownRequest(view);
  const [from, to] = range ?? [0, requests.length - 1];
  /** @param {number} start @param {number} end */
  const across = (start, end) => ({ x: layout.x(start), width: layout.x(end) - layout.x(start) });
  const veils = [across(0, from), across(to + 1, requests.length)].flatMap((place) =>
    layout.panels.map(({ top, height }) => svg("rect", { class: "veil", ...place, y: top, height })),
  );
  const cursors = layout.panels.map(({ top, height }) =>
    svg("rect", { class: "cursor", ...across(cursor, cursor + 1), y: top, height }),
  );
  redraw(selectionLayer, [...veils, ...cursors]);
  byId("lit-key").hidden = !lit;
  if (brushLayer.firstChild && !isDragging) brush.move(brushSelection(), range && [layout.x(from), layout.x(to + 1)]);
  if (inputById("range-from"))
    [inputById("range-from").value, inputById("range-to").value] = [`${from + 1}`, `${to + 1}`];
}

const brushSelection = () => d3.select(/** @type {SVGGElement} */ (brushLayer));

/** @param {Metric} metric */
function drawMarksOnce(metric) {
  const width = chartElement.clientWidth;
  if (drawnAs === `${width} ${metric}`) return;
  drawnAs = `${width} ${metric}`;
  layout = timelineLayout(width, metric);
  const height = layout.bottom + 22;
  d3.select(chartRoot).attr("width", width).attr("height", height).attr("viewBox", `0 0 ${width} ${height}`);
  redraw(marksLayer, timelineMarks(layout));
  redraw(byId("timeline-key"), timelineKey(layout));
  brushLayer.replaceChildren();
  brushSelection().on(".brush", null);
  brush.extent([
    [layout.left, layout.top],
    [layout.left + layout.plot, layout.bottom],
  ]);
  if (report.has_placements && !phone.matches) brushSelection().call(brush);
}

/** @param {import("d3-brush").D3BrushEvent<unknown>} event */
function onBrush({ type, selection, sourceEvent }) {
  if (!sourceEvent) return;
  isDragging = type === "brush";
  const [start, end] = /** @type {number[]} */ (selection ?? [0, 0]).map(layout.indexAt);
  // Without a selection it was a click, which leaves the range as it was.
  if (start < end)
    setState({ range: rangeOf(Math.floor(start + 1e-6), Math.ceil(end - 1e-6) - 1) }, isDragging ? "none" : "push");
  else if (!isDragging) setState({}, "none");
}

/** @param {MouseEvent} event */
function requestUnder(event) {
  const index = Math.floor(layout.indexAt(event.clientX - chartRoot.getBoundingClientRect().left));
  return layout.shown[Math.max(0, Math.min(layout.shown.length - 1, Math.floor(index / layout.stride)))];
}

/** @param {KeyboardEvent} event */
function onTimelineKey(event) {
  const [last, page] = [requests.length - 1, Math.ceil(requests.length / 20)];
  const moves = { ArrowLeft: -1, ArrowRight: 1, PageUp: -page, PageDown: page, Home: -last, End: last };
  if (event.key === "Enter") setState({ block: requests[cursor].largest_added ?? null });
  if (!(event.key in moves) || event.altKey || event.metaKey) return;
  event.preventDefault();
  const request = Math.max(0, Math.min(last, cursor + moves[/** @type {keyof typeof moves} */ (event.key)]));
  const isNewRange = event.shiftKey && anchor === null;
  anchor = event.shiftKey ? (anchor ?? cursor) : null;
  setState(
    anchor === null ? { request } : { request, range: rangeOf(anchor, request) },
    isNewRange ? "push" : "replace",
  );
  announce(describeRequest(request));
}
