// What the tables of requests, prompts and agents list: each selected request, with its selected part.
import { NOTHING } from "../shared/format.js";
import { tableNoteView } from "../shared/table.js";

/** @typedef {{request: BilledRequest, part: Spent}} Selected */

/** A block that is only inspected narrows nothing but the list of requests. @param {SessionView} view */
export const narrowingLit = ({ lit }) => (lit?.isInspected ? null : lit);

/** @param {BilledRequest[]} included @param {Lit | null} lit @returns {Selected[]} */
export function selectedRequests(included, lit) {
  const sums = lit?.requests;
  if (!sums) return included.map((request) => ({ request, part: request }));
  return included
    .filter(({ index }) => sums.tokens[index] > NOTHING || sums.usd[index] > NOTHING)
    .map((request) => ({
      request,
      part: {
        input_tokens: sums.input[request.index],
        output_tokens: sums.tokens[request.index] - sums.input[request.index],
        cost_usd: request.cost_usd === null ? null : sums.usd[request.index],
        count: request.count,
      },
    }));
}

/** A line above a table that says what its figures are of.
 * @param {string} noun @returns {(lit: Lit | null, remarks?: (string | false | undefined)[]) => void} */
export function scopeNoteView(noun) {
  const drawNote = tableNoteView(noun);
  return (lit, remarks = []) => {
    const scope = lit?.requests
      ? `Only the selected part of each ${noun} is counted.`
      : "These figures are for the whole session, which is too large to divide by the selection.";
    drawNote(lit && scope, ...remarks);
  };
}
