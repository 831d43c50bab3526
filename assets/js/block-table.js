// The table of blocks: sortable, and summed over whatever the state leaves in it.
import { entries, isPriced, names, report, rowValue } from "./data.js";
import { blockLink, button, byId, html, redraw, requestLink } from "./dom.js";
import { dollars, figure, grouped, percent, plural, shortCount } from "./format.js";
import { setState } from "./state.js";

/**
 * @typedef {object} Column
 * @property {string} key
 * @property {string} title
 * @property {string} style
 * @property {(entry: Entry) => number | string} value What it sorts by.
 * @property {(entry: Entry) => Node | string} [cell]
 * @property {(value: number) => string} [format] A column with this is summed in the footer.
 */

const FIRST_BLOCKS = 20;
let blocksShown = FIRST_BLOCKS;

/** @param {View} view */
export function drawBlockTable(view) {
  const { state, sums, lit } = view;
  const claimed = state.finding === null ? null : lit?.entries;
  const rows = entries.filter(
    (entry) =>
      (sums.tokens[entry.id] > 0.5 || sums.usd[entry.id] > 1e-12) &&
      view.matches(entry) &&
      (!claimed || claimed[state.metric][entry.id] > 1e-12),
  );
  const columns = blockColumns(view, claimed);
  const byDefault = claimed ? "selected" : state.metric;
  const column =
    columns.find((each) => each.key === state.sort.replace("-", "")) ??
    columns.find((each) => each.key === byDefault) ??
    columns[0];
  const isAscending = column.key === state.sort;
  const keys = entries.map(column.value);
  rows.sort((a, b) => (isAscending ? d3.ascending : d3.descending)(keys[a.id], keys[b.id]) || a.id - b.id);

  const headings = columns.map(({ key, title, style }) => {
    const ascends = key === column.key ? !isAscending : !style.startsWith("n");
    const sort = button(title, () => setState({ sort: ascends ? key : `-${key}` }), { class: "link" });
    return html(
      "th",
      { class: style, ...(key === column.key && { "aria-sort": isAscending ? "ascending" : "descending" }) },
      sort,
    );
  });
  const footer = columns.map(({ key, style, value, format }, at) => {
    const total = format ? d3.fsum(rows, (entry) => Number(value(entry))) : 0;
    return html(
      "td",
      { class: style, "data-name": key, "data-value": total },
      at ? format?.(total) : plural(rows.length, "block"),
    );
  });
  redraw(byId("block-table"), [
    html("thead", {}, html("tr", {}, ...headings)),
    html("tbody", {}, ...rows.slice(0, blocksShown).map((entry) => blockRow(entry, columns, entry.id === state.block))),
    html("tfoot", {}, html("tr", {}, ...footer)),
  ]);

  const rest = rows.slice(blocksShown);
  const share = percent(
    .../** @type {[number, number]} */ ([rest, rows].map((each) => d3.fsum(each, ({ id }) => sums[state.metric][id]))),
  );
  const showMore = () => {
    blocksShown += 100;
    drawBlockTable(view);
  };
  redraw(
    byId("blocks-left-out"),
    rest.length ? [button("Show more", showMore), `${plural(rest.length, "block")} not shown: ${share} of these.`] : [],
  );
}

/** @param {Entry} entry @param {Column[]} columns @param {boolean} isChosen */
function blockRow(entry, columns, isChosen) {
  const cells = columns.map(({ style, value, cell, format }) =>
    html("td", { class: style }, cell?.(entry) ?? format?.(Number(value(entry))) ?? `${value(entry)}`),
  );
  if (entry.excerpt) cells[0].append(html("small", { class: "excerpt" }, entry.excerpt));
  return html("tr", { id: `block-${entry.id}`, class: isChosen ? "chosen" : "" }, ...cells);
}

/** @param {View} view @param {Amounts | null | undefined} claimed @returns {Column[]} */
function blockColumns({ state: { metric }, sums }, claimed) {
  const whole = rowValue(report.totals, metric);
  /** @param {Metric} own */
  const measure = (own) => (own === metric && !claimed ? "n" : "n wide");
  /** @type {(Column | false | null | undefined)[]} */
  const columns = [
    { key: "label", title: "Block", style: "name", value: (entry) => entry.label.toLowerCase(), cell: blockLink },
    { key: "region", title: "Kind", style: "wide", value: (entry) => names.regions[entry.region] },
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
      style: "n",
      value: (entry) => entry.tokens,
      cell: (entry) => shortCount(entry.tokens),
    },
    {
      key: "sends",
      title: "Sent",
      style: "n",
      value: ({ id }) => sums.sends[id],
      cell: ({ id }) => `${grouped(sums.sends[id])}×`,
    },
    {
      key: "tokens",
      title: "Tokens",
      style: measure("tokens"),
      value: ({ id }) => sums.tokens[id],
      format: shortCount,
    },
    isPriced && { key: "usd", title: "Cost", style: measure("usd"), value: ({ id }) => sums.usd[id], format: dollars },
    {
      key: "share",
      title: "Share",
      style: "n wide",
      value: ({ id }) => sums[metric][id],
      format: (value) => percent(value, whole),
    },
    claimed && {
      key: "selected",
      title: "Selected",
      style: "n",
      value: ({ id }) => claimed[metric][id],
      format: (value) => figure(value, metric),
    },
  ];
  return columns.filter((column) => !!column);
}
