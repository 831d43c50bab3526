// A prompt's story: its steps on one axis. Python has grouped and worded them, and a click selects a step's requests.
import { tally, tallyFigure } from "../shared/amounts.js";
import { button, byId, classes, html, redraw, svg } from "../shared/dom.js";
import { grouped } from "../shared/format.js";
import { promptTitle } from "./dataset.js";
import { narrowingLit } from "./selection.js";

/** The places of bars run from zero to this, as in tokenreport/render/page/stories.py. */
const AXIS_END = 200;
const TICKS = 4;

/** @param {SessionData} data @param {Store<SessionState>} store @returns {(view: SessionView) => void} */
export function storyView(data, store) {
  const [costliest] = data.stories.keys();
  if (!costliest) return () => {};
  return (view) => {
    const { step, group, zoom, range, activity, metric } = view.state;
    const opened = step?.prompt ?? (group === "prompt" ? zoom[0] : undefined);
    const key = opened ?? costliest;
    const story = data.stories.get(key);
    byId("story-prompt").textContent = promptTitle(data, key);
    byId("story-default").hidden = step !== null || key !== costliest;
    byId("story-scope").hidden = !(step || range || activity || narrowingLit(view));
    byId("story-absent").hidden = Boolean(story);
    byId("story-told").hidden = !story;
    if (!story) return;
    const spent = story.steps.map(({ requests }) => tally([...requests].map((index) => data.requests[index])));
    const dearest = d3.maxIndex(spent, (each) => each[metric]);
    /** @param {StoryStep} each @param {number} at */
    const row = (each, at) =>
      button(cellsOf(each, spent[at], metric), () => select(store, each), {
        class: classes("story-row", `c-${each.activity}`, at === dearest && "dear"),
        "aria-pressed": each === step,
        "data-key": `step ${at}`,
      });
    const rows = story.steps.map((each, at) => html("li", {}, row(each, at)));
    byId("story-total").textContent = tallyFigure(
      tally(data.requests.filter((each) => each.promptKey === key)),
      metric,
    );
    byId("story-extent").textContent = story.extent;
    byId("story-why").textContent = story.why;
    byId("story-outcome").textContent = story.outcome;
    byId("story-measure").textContent = metric === "usd" ? "Cost" : "Tokens";
    byId("story-told").classList.toggle("timeless", story.unit === "requests");
    redraw(byId("story-axis"), ticksOf(story));
    redraw(byId("story-steps"), rows);
  };
}

/** Pressing the selected step again lets it go. @param {Store<SessionState>} store @param {StoryStep} step */
const select = (store, step) =>
  store.set({ step: store.state.step === step ? null : step, range: null, activity: "", request: null });

/** @param {StoryStep} step @param {Tally} spent @param {Metric} metric */
const cellsOf = (step, spent, metric) => [
  html("span", { class: "story-name" }, html("b", {}, step.name), " ", step.note && html("small", {}, step.note)),
  svg("svg", { class: "story-bars", "aria-hidden": "true" }, ...step.bars.map((bar) => barOf(bar, step))),
  html(
    "span",
    { class: "n" },
    grouped(spent.requests),
    html("i", {}, spent.requests === 1 ? " request " : " requests "),
  ),
  html("span", { class: "n story-time" }, step.time, " "),
  html("span", { class: "n story-cost", "data-value": spent[metric] }, tallyFigure(spent, metric)),
];

/** @param {StoryBar} bar @param {StoryStep} step */
function barOf([kind, start, length, lane = 0], { bars }) {
  const lanes = kind === "subagent" ? 1 + Math.max(...bars.map(([, , , other = 0]) => other)) : 1;
  const across = { x: `${(100 * start) / AXIS_END}%`, width: `${(100 * length) / AXIS_END}%` };
  return svg("rect", { class: kind, ...across, y: `${(100 * lane) / lanes}%`, height: `${100 / lanes}%` });
}

/** @param {Story} story */
function ticksOf({ length, unit }) {
  const ticks = d3.ticks(0, length, TICKS).filter((tick) => Number.isInteger(tick) && tick < 0.85 * length);
  return ticks.map((tick) =>
    svg(
      "svg",
      { x: `${(100 * tick) / length}%` },
      svg("line", { class: "rule", y1: "0", y2: "100%" }),
      svg("text", { class: "tick", x: 4, y: 13 }, tick === ticks.at(-1) ? `${grouped(tick)} ${unit}` : grouped(tick)),
    ),
  );
}
