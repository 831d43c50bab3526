// The table of activities, which a session and a history both have.
import { addTallies, tally } from "./amounts.js";
import { byId, classes, html } from "./dom.js";
import { spentColumns, tableView } from "./table.js";

/** @typedef {{activity: string, spent: Tally}} ActivityRow */

const UNKNOWN = "unknown";

/** @param {{activity?: string}} request */
export const activityOf = ({ activity }) => activity || UNKNOWN;

/** What a request row spent on each activity. A merged row has several.
 * @param {Spent & Pick<Schema.RequestRow, "activity" | "activities">} row @returns {ActivityRow[]} */
export function activitiesIn(row) {
  if (!row.activities?.length) return [{ activity: activityOf(row), spent: tally([row]) }];
  return row.activities.map(([activity, requests, tokens, usd]) => ({
    activity: activityOf({ activity }),
    spent: { requests, tokens, usd: usd ?? 0, unpriced: usd === null ? requests : 0 },
  }));
}

/** @param {ActivityRow[]} parts @returns {ActivityRow[]} */
export const sumByActivity = (parts) =>
  d3
    .groups(parts, ({ activity }) => activity)
    .map(([activity, own]) => ({ activity, spent: addTallies(own.map(({ spent }) => spent)) }));

/**
 * @template {CommonState} State
 * @param {Store<State>} store
 * @param {{names: Names, isPriced: boolean}} data
 * @param {(activity: string, name: string) => Node | string} [control] What stands for an activity, if more than its name.
 * @returns {(parts: ActivityRow[], options?: {whole?: number, chosen?: string}) => void}
 */
export function activityTableView(store, { names, isPriced }, control = (_, name) => name) {
  if (!byId("activity-table")) return () => {};
  const drawTable = tableView(store, "activity", Infinity);
  return (parts, { whole, chosen } = {}) => {
    const { metric } = store.state;
    const rows = sumByActivity(parts);
    drawTable({
      rows,
      columns: [
        {
          key: "name",
          title: "Activity",
          style: "name",
          value: ({ activity }) => names.activities[activity].name,
          cell({ activity }) {
            const { name, meaning } = names.activities[activity];
            return [control(activity, name), " ", html("small", {}, `· ${meaning}`)];
          },
        },
        ...spentColumns({ metric, isPriced, whole: whole ?? d3.fsum(rows, ({ spent }) => spent[metric]) }),
      ],
      order: `-${metric}`,
      weight: ({ spent }) => spent[metric],
      attributes: ({ activity }) => ({ class: classes(activity === chosen && "chosen"), "data-activity": activity }),
    });
  };
}
