// The table of blocks, summed over whatever the state leaves in it.
import { classes, html } from "../shared/dom.js";
import { grouped, shortCount } from "../shared/format.js";
import { amountColumn, measureStyle, shareColumn, tableView } from "../shared/table.js";
import { wasCharged } from "./ledger.js";
import { blockLink, requestLink } from "./links.js";

/** @param {Store<SessionState>} store @returns {(view: SessionView) => void} */
export function blockTableView(store) {
  const drawTable = tableView(store, "block", 20);
  return (view) => {
    const { data, state, sums } = view;
    const claimed = state.finding === null ? undefined : view.lit?.entries;
    drawTable({
      rows: data.entries.filter(
        (entry) => wasCharged(sums, entry) && view.matches(entry) && (!claimed || wasCharged(claimed, entry)),
      ),
      columns: blockColumns(view, claimed),
      order: claimed ? "-selected" : `-${state.metric}`,
      weight: ({ id }) => (claimed ?? sums)[state.metric][id],
      attributes: ({ id }) => ({ id: `block-${id}`, class: classes(id === state.block && "chosen") }),
    });
  };
}

/** @param {SessionView} view @param {EntryAmounts | undefined} claimed @returns {(Column<Entry> | false | undefined)[]} */
function blockColumns({ data, state: { metric }, sums, spent }, claimed) {
  /** @param {Entry} entry @param {Measure} measure */
  const amountOf = ({ id }, measure) => sums[measure][id];
  /** @param {Entry} entry */
  const kind = (entry) => data.names.regions[entry.region];
  return [
    {
      key: "label",
      title: "Block",
      style: "name",
      value: (entry) => entry.label.toLowerCase(),
      cell: (entry) => [blockLink(entry), entry.excerpt && html("small", { class: "excerpt" }, entry.excerpt)],
    },
    { key: "region", title: "Kind", style: "wide", value: kind, cell: kind },
    {
      key: "request",
      title: "First request",
      style: "n wide",
      value: (entry) => entry.request,
      cell: (entry) => requestLink(entry.request),
    },
    {
      key: "size",
      title: "Size",
      style: claimed ? "n wide" : "n",
      value: (entry) => entry.tokens,
      cell: (entry) => shortCount(entry.tokens),
    },
    {
      key: "sends",
      title: "Sent",
      style: "n wide",
      value: ({ id }) => sums.sends[id],
      cell: ({ id }) => `${grouped(sums.sends[id])}×`,
    },
    amountColumn({ key: "tokens", title: "Tokens", style: measureStyle("tokens", metric) }, amountOf, "tokens"),
    data.isPriced && amountColumn({ key: "usd", title: "Cost", style: measureStyle("usd", metric) }, amountOf, "usd"),
    shareColumn("n wide", amountOf, metric, spent[metric]),
    claimed &&
      amountColumn(
        { key: "selected", title: "Selected", style: "n" },
        ({ id }, measure) => claimed[measure][id],
        metric,
      ),
  ];
}
