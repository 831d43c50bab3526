// One block: why it is in the context, and the arithmetic of its cost.
import { agentKey, agentsByKey, agentTitle, entries, isPriced, names, report, requests, streams } from "./data.js";
import { blockLink, button, byId, html, redraw, requestLink } from "./dom.js";
import { dollars, grouped, plural } from "./format.js";
import { ratesOf, stretches, walkWeighted } from "./ledger.js";
import { setState } from "./state.js";

const BASES = {
  measured: "its share of logged usage",
  counted: "counted with the model's own tokenizer",
  estimated: "estimated from its text",
};
const CHARGE_NAMES = {
  output: "Written",
  fresh: "Fresh",
  cache_write: "Cache write",
  long_write: "Long write",
  cache_read: "Cache read",
};
const RUNS_SHOWN = 8;

const panel = byId("inspector");
/** @type {Element | null} */
let opener = null;

/** @param {View} view */
export function drawInspector(view) {
  const { block } = view.state;
  const wasHidden = panel.hidden;
  const hadFocus = panel.contains(document.activeElement);
  if (wasHidden) opener = document.activeElement;
  panel.hidden = block === null;
  if (block === null) return hadFocus ? restoreFocus() : undefined;

  const entry = entries[block];
  const size = (entry.count ?? 1) > 1 ? `${plural(entry.count ?? 1, "small block")}, merged` : BASES[entry.basis];
  const findings = report.findings.flatMap((finding, index) =>
    finding.blocks.includes(block)
      ? [html("li", {}, html("button", { type: "button", class: "link", "data-finding": index }, finding.title))]
      : [],
  );
  redraw(panel, [
    html(
      "div",
      { class: "controls" },
      html("h2", { class: `swatched c-${entry.region}` }, entry.label),
      button("Close", () => setState({ block: null })),
    ),
    html("p", { class: "note" }, `${names.regions[entry.region]} · ${plural(entry.tokens, "token")}, ${size}`),
    html("h3", {}, "Why it is here"),
    html("ol", {}, ...origin(entry).map((parts) => html("li", {}, ...parts))),
    ...(report.has_placements
      ? arithmetic(view, entry)
      : [html("p", {}, `It cost ${dollars(entry.cost_usd)} over ${plural(entry.times_sent, "send")}.`)]),
    ...(findings.length ? [html("h3", {}, "Findings"), html("ul", {}, ...findings)] : []),
    ...(entry.excerpt ? [html("h3", {}, "Excerpt"), html("p", { class: "excerpt" }, entry.excerpt)] : []),
  ]);
  if (wasHidden || (hadFocus && !panel.contains(document.activeElement))) panel.focus({ preventScroll: true });
}

/** The control that opened the panel may have been drawn anew since. */
function restoreFocus() {
  const key = opener?.getAttribute("data-key");
  const same = opener?.isConnected
    ? opener
    : [...document.querySelectorAll("main [data-key]")].find((each) => each.getAttribute("data-key") === key);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/** @param {Entry} entry @returns {(Node | string)[][]} */
function origin(entry) {
  const request = requests[entry.request];
  const agent = agentsByKey.get(agentKey(request));
  const call = entry.call === undefined ? null : entries[entry.call];
  const prompt = entries.find((each) => {
    const first = requests[each.request];
    return each.region === "user_message" && first.prompt === request.prompt && first.session === request.session;
  });
  const file = agent?.file || report.sessions[request.session ?? 0].name;
  const steps = [];
  if (entry.region === "system" || entry.region === "tool_schema")
    steps.push(["It stands at the start of every request."]);
  else if (entry.region === "unlogged") steps.push(["It was billed, and nothing in the transcript accounts for it."]);
  else if (prompt && prompt !== entry) steps.push(["While answering ", blockLink(prompt)]);
  if (agent?.spawned_by !== undefined)
    steps.push([`In ${agentTitle(agentKey(request))}, started by `, blockLink(entries[agent.spawned_by])]);
  if (call) steps.push(["Request ", requestLink(call.request), " called ", blockLink(call)]);
  const arrived = entry.output_tokens ? "The model wrote it in request " : "It was first sent with request ";
  return [...steps, [arrived, requestLink(entry.request), entry.line ? `; line ${entry.line} of ${file}` : ""]];
}

/** @param {View} view @param {Entry} entry */
function arithmetic(view, entry) {
  const { charges, runs } = chargesOf(view, entry);
  /** @param {(string | false)[]} cells */
  const row = (cells, tag = "td") =>
    html("tr", {}, ...cells.map((cell, at) => cell !== false && html(tag, { class: at ? "n" : "" }, cell)));
  const rows = charges.map(({ name, tokens, rate }) =>
    row([name, grouped(tokens), isPriced && `× $${rate}`, isPriced && dollars((tokens * rate) / 1e6)]),
  );
  const fees = d3.sum(view.included, (index) =>
    requests[index].fee_entry === entry.id ? requests[index].costs[4] : 0,
  );
  const total = fees + d3.fsum(charges, ({ tokens, rate }) => (tokens * rate) / 1e6);
  const listed = runs.slice(0, RUNS_SHOWN).map(([from, to]) => (from === to ? `${from + 1}` : `${from + 1}–${to + 1}`));
  const carried = `Sent with ${plural(view.sums.sends[entry.id], "request")}${runs.length ? ": " : ""}${listed.join(", ")}`;
  return [
    html("h3", {}, view.included.length < requests.length ? "What it cost in the selected requests" : "What it cost"),
    html("p", { class: "note" }, `${carried}${runs.length > RUNS_SHOWN ? " and later ones" : ""}.`),
    html(
      "table",
      { id: "arithmetic", "data-value": total },
      html("thead", {}, row(["Billed as", "Tokens", isPriced && "Per million", isPriced && "Cost"], "th")),
      html("tbody", {}, ...rows, fees > 0 && row(["Fees", "", "", dollars(fees)])),
      html(
        "tfoot",
        {},
        row(["In all", grouped(view.sums.tokens[entry.id]), isPriced && "", isPriced && dollars(total)]),
      ),
    ),
  ];
}

/** The block's tokens at each rate, and the runs of its agent's requests that carried it. @param {View} view @param {Entry} entry */
function chargesOf(view, entry) {
  /** @type {Map<string, {name: string, tokens: number, rate: number}>} */
  const charges = new Map();
  /** @param {RequestRow} request @param {keyof RatesRow} bucket @param {number} tokens */
  const add = (request, bucket, tokens) => {
    const rate = ratesOf(request)[bucket];
    const charge = charges.get(`${bucket} ${rate}`) ?? { name: CHARGE_NAMES[bucket], tokens: 0, rate };
    if (tokens > 0.5) charges.set(`${bucket} ${rate}`, { ...charge, tokens: charge.tokens + Math.round(tokens) });
  };
  /** @type {[number, number][]} */
  const runs = [];
  const weights = entries.map((each) => +(each === entry));
  for (const stream of streams.values()) {
    let isInRun = false;
    walkWeighted(stream, weights, (index, below) => {
      if (!view.includes(index)) return;
      const request = requests[index];
      request.wrote?.forEach((id, at, pairs) => {
        if (at % 2 === 0 && id === entry.id) add(request, "output", pairs[at + 1]);
      });
      let reached = 0;
      for (const [bucket, end] of stretches(request)) {
        add(request, bucket, below(end) - reached);
        reached = below(end);
      }
      if (reached && isInRun) runs[runs.length - 1][1] = index;
      else if (reached) runs.push([index, index]);
      isInRun = reached > 0;
    });
  }
  return { charges: [...charges.values()], runs };
}
