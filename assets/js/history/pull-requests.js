// The selection by pull request, and the part of it that led to none.
import { tally, tallyFigure } from "../shared/amounts.js";
import { byId, classes, partOf } from "../shared/dom.js";
import { grouped, percent } from "../shared/format.js";
import { choiceNote, spentColumns, tableNoteView, tableView } from "../shared/table.js";
import { filterButton } from "./links.js";

/** It lists those that its own filter leaves out too, so that another can be chosen.
 * @param {Store<HistoryState>} store @returns {(view: HistoryView) => void} */
export function pullRequestView(store) {
  if (!byId("pull-requests")) return () => {};
  const drawTable = tableView(store, "PR", 5);
  const drawNote = tableNoteView("PR");
  const rests = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".without-pull-request"))];
  return ({ data, state, apartFrom }) => {
    const { metric } = state;
    const included = apartFrom("pullRequest");
    drawNote(state.pullRequest !== "" && choiceNote("pull request"));
    const whole = tally(included)[metric];
    const groups = d3.group(included, (cell) => cell.pullRequest);
    for (const rest of rests) {
      const name = rest.dataset.name ?? "";
      const spent = tally(groups.get(name) ?? []);
      rest.dataset.value = `${spent[metric]}`;
      partOf(rest, "dd").textContent = `${tallyFigure(spent, metric)} (${percent(spent[metric], whole)})`;
      groups.delete(name);
    }
    drawTable({
      rows: [...groups].map(([name, cells]) => ({
        name,
        spent: tally(cells),
        sessions: new Set(cells.map(({ session }) => session.row.id || session)).size,
        isPooled: cells.some(({ session }) => session.row.count > 1),
      })),
      columns: [
        {
          key: "name",
          title: "Pull request",
          style: "name",
          value: ({ name }) => name.toLowerCase().replace(/\d+$/, (number) => number.padStart(9, "0")),
          cell: ({ name }) => filterButton(store, "pullRequest", name),
        },
        {
          key: "sessions",
          title: "Sessions",
          style: "n",
          value: ({ sessions }) => sessions,
          cell: ({ sessions, isPooled }) => (isPooled ? "at least " : "") + grouped(sessions),
        },
        ...spentColumns({ metric, isPriced: data.isPriced, whole }),
      ],
      order: `-${metric}`,
      weight: ({ spent }) => spent[metric],
      attributes: ({ name }) => ({ class: classes(name === state.pullRequest && "chosen") }),
    });
  };
}
