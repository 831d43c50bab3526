// State -> the sums that every view draws: which requests and blocks count, and which part of their cost is lit.
import { activityOf } from "../shared/activities.js";
import { tally } from "../shared/amounts.js";
import { entriesNamed } from "./dataset.js";
import { highlightOf } from "./highlight.js";
import { billedTo, sumByEntry } from "./ledger.js";
import { membersOfOthers, zoomTests } from "./tree.js";

/** @param {SessionData} data @param {SessionState} state @returns {SessionView} */
export function sessionView(data, state) {
  const wider = scopeOf(data, state, null);
  const scope = state.others ? scopeOf(data, state, membersOfOthers({ ...wider, lit: null })) : wider;
  const query = state.query.trim().toLowerCase();
  /** @param {Entry} entry */
  const isFound = (entry) =>
    `${entry.label}\n${entry.source}\n${data.names.regions[entry.region]}\n${entry.excerpt ?? ""}`
      .toLowerCase()
      .includes(query);
  const matching = data.entries.map((entry) => scope.isUnderZoom(entry) && (!query || isFound(entry)));
  /** @param {Entry} entry */
  const matches = (entry) => matching[entry.id];
  const isNarrowed = query !== "" || matching.includes(false);
  const inspected = inspectedBlocks(scope, matches);
  return { ...scope, matches, inspected, lit: highlightOf(scope, isNarrowed ? matches : null, inspected) };
}

/** A label or a file stands for its blocks that match, as its figure above the treemap does.
 * @param {Scope} scope @param {(entry: Entry) => boolean} matches */
function inspectedBlocks({ data, state }, matches) {
  if (state.block !== null) return [data.entries[state.block]];
  const labelled = entriesNamed(data, state.label);
  return labelled.some(matches) ? labelled.filter(matches) : labelled;
}

/** All requests and blocks, in the same measure. @param {Scope} scope */
export const wholeScope = ({ data, state }) =>
  scopeOf(data, { ...state, range: null, step: null, activity: "", zoom: [] }, null);

/** @param {SessionState} state @param {BilledRequest} request */
const isInRange = ({ range }, { index }) => !range || (index >= range.first && index <= range.last);

/** @param {SessionState} state @param {BilledRequest} request */
const isInStep = ({ step }, { index }) => !step || step.requests.has(index);

/** @param {SessionState} state @param {BilledRequest} request */
const hasActivity = ({ activity }, request) => !activity || activityOf(request) === activity;

/** @param {SessionData} data @param {SessionState} state @param {Set<string> | null} members @returns {Scope} */
function scopeOf(data, state, members) {
  const { holdsRequest, holdsEntry } = zoomTests(state, members);
  const counted = data.requests.map(
    (request) =>
      isInRange(state, request) && isInStep(state, request) && hasActivity(state, request) && holdsRequest(request),
  );
  /** @param {BilledRequest} request */
  const includes = (request) => counted[request.index];
  const sums = sumByEntry(data, billedTo(includes));
  const included = data.requests.filter(includes);
  return { data, state, includes, included, spent: tally(included), isUnderZoom: holdsEntry, sums };
}
