// State -> the sums that every view draws: which requests count, and which part of their cost is lit.
import { agentKey, entries, names, report, requests, rowValue } from "./data.js";
import { billedSteps, noRequestSums, sumByEntry, sumByRequest } from "./ledger.js";
import { isUnderZoom } from "./tree.js";

/** @type {{key: string, sums: EntrySums} | null} */
let lastSums = null;

/** @param {State} state @returns {View} */
export function viewOf(state) {
  const includes = requestFilter(state);
  const key = JSON.stringify([state.range, state.group, ownerOf(state)]);
  if (lastSums?.key !== key)
    lastSums = { key, sums: sumByEntry((index) => (includes(index) ? billedSteps(index) : null)) };
  const query = state.query.trim().toLowerCase();
  const isUnder = isUnderZoom(state);
  /** @param {Entry} entry */
  const matches = (entry) => isUnder(entry) && (!query || searchText(entry).includes(query));

  /** @type {View} */
  const view = {
    state,
    includes,
    included: d3.range(requests.length).filter(includes),
    sums: lastSums.sums,
    matches,
    lit: null,
  };
  if (state.finding !== null) view.lit = litByFinding(view, report.findings[state.finding]);
  else if (query || state.zoom.length > (ownerOf(state) ? 1 : 0))
    view.lit = litByWeight(
      view,
      entries.map((each) => +matches(each)),
    );
  else if (state.block !== null)
    view.lit = litByWeight(
      view,
      entries.map((each) => +(each.id === state.block)),
    );
  return view;
}

/** The amount that the included requests come to. @param {View} view */
export const includedTotal = (view) => d3.fsum(view.included, (index) => rowValue(requests[index], view.state.metric));

/** Entry sums without the trips, which is what findings take their shares of. @param {View} view */
export const sumsLessTrips = (view) => sumByEntry((index) => (view.includes(index) ? billedSteps(index, true) : null));

/** A saving's part in the included requests. @param {View} view @param {Finding} finding @param {EntrySums} lessTrips */
export function savingIn(view, finding, lessTrips) {
  const { metric } = view.state;
  if (view.included.length === requests.length)
    return metric === "usd" ? (finding.wasted_cost_usd ?? 0) : finding.wasted_tokens;
  const charged = d3.fsum(finding.charges, (charge) =>
    view.includes(charge[0]) ? charge[metric === "usd" ? 4 : 3] : 0,
  );
  return charged + d3.fsum(finding.blocks, (block, at) => finding.shares[at] * lessTrips[metric][block]);
}

/** The agent or model that the treemap is zoomed into. @param {State} state */
const ownerOf = (state) => (state.group === "agent" || state.group === "model" ? state.zoom[0] : undefined);

/** @param {State} state @returns {(request: number) => boolean} */
function requestFilter(state) {
  const [from, to] = state.range ?? [0, requests.length - 1];
  const owner = ownerOf(state);
  /** @param {RequestRow} request */
  const isOwners = (request) => owner === (state.group === "agent" ? agentKey(request) : request.model);
  return (index) => index >= from && index <= to && (!owner || isOwners(requests[index]));
}

/** @param {Entry} entry */
const searchText = (entry) =>
  `${entry.label}\n${entry.source}\n${names.regions[entry.region]}\n${entry.excerpt ?? ""}`.toLowerCase();

/** @param {View} view @param {number[]} weights */
function litByWeight(view, weights, sums = view.sums, lessTrips = false) {
  const lit = { usd: sums.usd.map((x, id) => x * weights[id]), tokens: sums.tokens.map((x, id) => x * weights[id]) };
  const byRequest = report.has_placements
    ? sumByRequest(weights, (index) => (view.includes(index) ? billedSteps(index, lessTrips) : null))
    : null;
  return { entries: lit, requests: byRequest, total: d3.fsum(lit[view.state.metric]) };
}

/** @param {View} view @param {Finding} finding */
function litByFinding(view, finding) {
  const isSaving = finding.severity !== "info";
  if (!isSaving && !finding.blocks.length) return litRequests(view, new Set(finding.requests));
  const weights = entries.map(() => 0);
  finding.blocks.forEach((block, at) => {
    weights[block] = isSaving ? finding.shares[at] : 1;
  });
  if (!isSaving) return litByWeight(view, weights);

  const lessTrips = sumsLessTrips(view);
  const lit = litByWeight(view, weights, lessTrips, true);
  const byRequest = lit.requests ?? noRequestSums();
  // A charge on a stretch of a request is spread evenly over the blocks in that stretch.
  const charges = d3.group(
    finding.charges.filter((charge) => view.includes(charge[0])),
    (charge) => charge[0],
  );
  const spread = sumByEntry((index) => charges.get(index)?.flatMap(stepsOfCharge) ?? null, false);
  for (const metric of /** @type {const} */ (["usd", "tokens"])) {
    lit.entries[metric] = lit.entries[metric].map((value, id) => value + spread[metric][id]);
  }
  for (const [index, start, end, tokens, cost] of [...charges.values()].flat()) {
    byRequest.usd[index] += cost;
    byRequest.tokens[index] += tokens;
    byRequest.input[index] += end - start;
  }
  return {
    entries: lit.entries,
    requests: lit.requests ?? (charges.size ? byRequest : null),
    total: savingIn(view, finding, lessTrips),
  };
}

/** @param {RequestCharge} charge @returns {RateStep[]} */
function stepsOfCharge([, start, end, tokens, cost]) {
  const size = end - start || 1;
  return [
    { offset: end, cost: cost / size, tokens: tokens / size },
    { offset: start, cost: -cost / size, tokens: -tokens / size },
  ];
}

/** @param {View} view @param {Set<number>} chosen */
function litRequests(view, chosen) {
  const byRequest = noRequestSums();
  for (const index of [...chosen].filter(view.includes)) {
    byRequest.usd[index] = rowValue(requests[index], "usd");
    byRequest.tokens[index] = rowValue(requests[index], "tokens");
    byRequest.input[index] = requests[index].input_tokens;
  }
  const byEntry = sumByEntry((index) => (chosen.has(index) && view.includes(index) ? billedSteps(index) : null));
  return { entries: byEntry, requests: byRequest, total: d3.fsum(byRequest[view.state.metric]) };
}
