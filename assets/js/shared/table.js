// A sortable table that shows its first rows, sums them all, and says what it leaves out.
import { button, byId, html, redraw } from "./dom.js";
import { keepingFocus } from "./focus.js";
import { figure, grouped, percent, plural, pricedShare } from "./format.js";

const MORE_ROWS = 100;

/**
 * @template Row
 * @typedef {object} Contents
 * @property {Row[]} rows In the order that breaks ties.
 * @property {(Column<NoInfer<Row>> | false | null | undefined)[]} columns
 * @property {string} order Until the reader chooses another.
 * @property {(row: NoInfer<Row>) => number} weight For the share that is not shown.
 * @property {(row: Row) => Attributes} [attributes]
 */

/**
 * @template {CommonState} State
 * @param {Store<State>} store
 * @param {string} noun What a row is. The table's id is made from it.
 * @param {number} firstShown
 * @returns {<Row>(contents: Contents<Row>) => void}
 */
export function tableView(store, noun, firstShown) {
  let shown = firstShown;
  /** @param {string} order */
  const sortBy = (order) => store.set({ ...store.state, sort: { ...store.state.sort, [noun]: order } });

  return function draw(contents) {
    const columns = contents.columns.filter((column) => !!column);
    const orders = [store.state.sort[noun], contents.order];
    const order = orders.find((each) => columns.some(({ key }) => key === each?.replace("-", ""))) ?? columns[0].key;
    const rows = sorted(contents.rows, columns, order);
    const body = rows.slice(0, shown).map((row) => {
      const cells = columns.map((column) => html("td", { class: column.style }, ...[column.cell(row)].flat()));
      return html("tr", contents.attributes?.(row), ...cells);
    });
    const rest = rows.slice(shown);
    const nothing = !rows.length && html("tr", {}, html("td", { colspan: columns.length }, "Nothing matches."));
    redraw(byId(`${noun}-table`), [
      html("thead", {}, html("tr", {}, ...columns.map((column) => heading(column, order, sortBy)))),
      html("tbody", {}, ...body, nothing),
      html(
        "tfoot",
        { hidden: rows.length ? undefined : "" },
        rest.length > 0 && remainder(rest, columns, noun),
        footer(rows, columns, noun),
      ),
    ]);

    const showMore = () => {
      shown += MORE_ROWS;
      keepingFocus(() => draw(contents));
    };
    // Rows that weigh nothing may be unpriced, and so have no share.
    const hidden = d3.fsum(rest, contents.weight);
    const share = hidden ? `: ${percent(hidden, d3.fsum(rows, contents.weight))} of these` : "";
    const note = `${plural(rest.length, noun)} not shown${share}.`;
    redraw(byId(`${noun}s-left-out`), rest.length ? [button("Show more", showMore), note] : []);
  };
}

/** A line above a table, there only while it has something to say.
 * @param {string} noun @returns {(...remarks: (string | false | null | undefined)[]) => void} */
export function tableNoteView(noun) {
  const note = html("p", { class: "note", id: `${noun}-scope` });
  byId(`${noun}-table`).closest(".card")?.prepend(note);
  return (...remarks) => {
    note.textContent = remarks.filter(Boolean).join(" ");
    note.hidden = !note.textContent;
  };
}

/** For a table that lists what its own filter leaves out too. @param {string} noun */
export const choiceNote = (noun) => `The marked ${noun} is selected. The total is for all of these.`;

/** @template Row @param {Row[]} rows @param {Column<Row>[]} columns @param {string} order */
function sorted(rows, columns, order) {
  const column = columns.find(({ key }) => key === order.replace("-", "")) ?? columns[0];
  const compare = order.startsWith("-") ? d3.descending : d3.ascending;
  const keyed = rows.map((row) => ({ row, key: column.value(row) }));
  return keyed.sort((a, b) => compare(a.key, b.key)).map(({ row }) => row);
}

/** Numbers sort downwards first, and names upwards.
 * @template Row @param {Column<Row>} column @param {string} order @param {(order: string) => void} sortBy */
function heading({ key, title, style }, order, sortBy) {
  const direction = { [key]: "ascending", [`-${key}`]: "descending" }[order];
  const descends = direction ? direction === "ascending" : style.split(" ").includes("n");
  const control = button(title, () => sortBy(descends ? `-${key}` : key), { class: "link", "data-key": `sort ${key}` });
  return html("th", { class: style, "aria-sort": direction }, control);
}

/** Paper has no "Show more", so there one line stands for the rows left out, and the column adds up to its total.
 * @template Row @param {Row[]} rest @param {Column<Row>[]} columns @param {string} noun */
function remainder(rest, columns, noun) {
  const cells = columns.map(({ style, total }) =>
    html("td", { class: style }, style === "name" ? plural(rest.length, `other ${noun}`) : total?.(rest).text),
  );
  return html("tr", { class: "on-paper" }, ...cells);
}

/** @template Row @param {Row[]} rows @param {Column<Row>[]} columns @param {string} noun */
function footer(rows, columns, noun) {
  const cells = columns.map(({ key, style, total }) => {
    const sum = total?.(rows);
    const text = style === "name" ? plural(rows.length, noun) : sum?.text;
    return html("td", { class: style, "data-name": key, "data-value": sum?.value }, text);
  });
  return html("tr", {}, ...cells);
}

/**
 * A column of numbers that add up.
 * @template Row
 * @param {Pick<Column<Row>, "key" | "title" | "style"> & Partial<Column<Row>>} column
 * @param {(row: Row) => number} value
 * @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
export function summedColumn(column, value, format) {
  /** @param {Row[]} rows */
  const total = (rows) => {
    const sum = d3.fsum(rows, value);
    return { value: sum, text: format(sum) };
  };
  return { value, cell: (row) => format(value(row)), total, ...column };
}

/**
 * A column of amounts that add up, and that say so where they leave out anything unpriced.
 * @template Row
 * @param {Pick<Column<Row>, "key" | "title" | "style">} column
 * @param {(row: Row, measure: Measure) => number} amountOf
 * @param {Metric} metric
 * @param {(value: number, unpriced: number) => string} [format]
 * @returns {Column<Row>}
 */
export function amountColumn(column, amountOf, metric, format = (value, unpriced) => figure(value, metric, unpriced)) {
  /** @param {Row[]} rows */
  const total = (rows) => {
    const value = d3.fsum(rows, (row) => amountOf(row, metric));
    return {
      value,
      text: format(
        value,
        d3.sum(rows, (row) => amountOf(row, "unpriced")),
      ),
    };
  };
  const style = `${column.style} wraps`;
  return { ...column, style, value: (row) => amountOf(row, metric), cell: (row) => total([row]).text, total };
}

/** @template Row @param {string} style @param {(row: Row, measure: Measure) => number} amountOf
 * @param {Metric} metric @param {number} whole */
export const shareColumn = (style, amountOf, metric, whole) =>
  amountColumn({ key: "share", title: "Share", style }, amountOf, metric, (value, unpriced) =>
    pricedShare(value, whole, unpriced),
  );

/** On a phone, only the column of the chosen measure is shown. @param {Metric} own @param {Metric} chosen */
export const measureStyle = (own, chosen) => (own === chosen ? "n" : "n wide");

/**
 * Requests, tokens, cost and share, for rows that each stand for some requests.
 * @template {{spent: Tally}} Row
 * @param {{metric: Metric, isPriced: boolean, whole: number}} measure
 * @returns {(Column<Row> | false)[]}
 */
export function spentColumns({ metric, isPriced, whole }) {
  /** @param {Row} row @param {Measure} measure */
  const amountOf = ({ spent }, measure) => spent[measure];
  /** @param {Metric} own @param {string} title */
  const column = (own, title) => amountColumn({ key: own, title, style: measureStyle(own, metric) }, amountOf, own);
  return [
    summedColumn({ key: "requests", title: "Requests", style: "n wide" }, ({ spent }) => spent.requests, grouped),
    column("tokens", "Tokens"),
    isPriced && column("usd", "Cost"),
    shareColumn("n wide", amountOf, metric, whole),
  ];
}
