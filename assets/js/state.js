// The one state that every view follows. It lives in the URL's fragment, so a link and Back both work.
import { entries, isPriced, report, requests } from "./data.js";

/** @type {Grouping[]} */
const groupings = ["region", "prompt", "agent", "model"];

/** @type {(state: State) => void} */
let onChange = () => {};
let currentState = readFragment();

export const getState = () => currentState;

/**
 * @param {Partial<State>} change
 * @param {"push" | "replace" | "none"} entry How history records it: steps within one gesture do not each get an entry.
 */
export function setState(change, entry = "push") {
  currentState = { ...currentState, ...change };
  const fragment = writeFragment(currentState);
  if (entry !== "none" && fragment !== location.hash.slice(1)) {
    history[entry === "push" ? "pushState" : "replaceState"](null, "", `#${fragment}`);
  }
  onChange(currentState);
}

/** @param {(state: State) => void} listener */
export function followState(listener) {
  onChange = listener;
  addEventListener("popstate", () => setState(readFragment(), "none"));
  listener(currentState);
}

/** A range of requests, or null for all of them. @param {number} a @param {number} b @returns {State["range"]} */
export function rangeOf(a, b) {
  const [from, to] = [Math.max(0, Math.min(a, b)), Math.min(requests.length - 1, Math.max(a, b))];
  return report.has_placements && from <= to && to - from < requests.length - 1 ? [from, to] : null;
}

/** @returns {State} */
function readFragment() {
  // The anchors of the page without scripts, such as #finding-2, mean the same here.
  const fields = new URLSearchParams(location.hash.slice(1).replace(/^(finding|block|request)-/, "$1="));
  /** @param {string} name @param {number} count @param {number} first */
  const index = (name, count, first = 1) => {
    const value = Number.parseInt(fields.get(name) ?? "", 10) - first;
    return value >= 0 && value < count ? value : null;
  };
  const range = /^(\d+)-(\d+)$/.exec(fields.get("range") ?? "");
  return {
    metric: isPriced && fields.get("metric") !== "tokens" ? "usd" : "tokens",
    range: range && rangeOf(Number(range[1]) - 1, Number(range[2]) - 1),
    request: index("request", requests.length),
    finding: index("finding", report.findings.length),
    block: index("block", entries.length, 0),
    query: fields.get("query") ?? "",
    group: groupings.find((each) => report.has_placements && each === fields.get("group")) ?? "region",
    zoom: fields.getAll("zoom"),
    sort: fields.get("sort") ?? "",
    theme: fields.get("theme") ?? "",
  };
}

/** @param {State} state */
function writeFragment(state) {
  const fields = [
    ["metric", isPriced && state.metric === "tokens" ? "tokens" : ""],
    ["range", state.range?.map((index) => index + 1).join("-") ?? ""],
    ["request", state.request === null ? "" : `${state.request + 1}`],
    ["finding", state.finding === null ? "" : `${state.finding + 1}`],
    ["block", `${state.block ?? ""}`],
    ["query", state.query],
    ["group", state.group === "region" ? "" : state.group],
    ...state.zoom.map((key) => ["zoom", key]),
    ["sort", state.sort],
    ["theme", state.theme],
  ];
  return new URLSearchParams(fields.filter(([, value]) => value)).toString();
}
