// The history's tables. Each sums the cells that the filters leave in.
import { tally } from "../shared/amounts.js";
import { button, byId, classes, html } from "../shared/dom.js";
import { goTo } from "../shared/focus.js";
import { facts, figure, NOTHING } from "../shared/format.js";
import { amountColumn, choiceNote, shareColumn, spentColumns, tableNoteView, tableView } from "../shared/table.js";
import { daysName, isoDay } from "./days.js";
import { filterButton, promptLink, sessionLink } from "./links.js";

/** @typedef {(view: HistoryView) => void} Draw */

/** @param {HistoryView} view */
const measureOf = ({ data, state: { metric }, included }) => ({
  metric,
  isPriced: data.isPriced,
  whole: tally(included)[metric],
});

/** @param {HistoryView} view */
const bySpending = ({ state: { metric } }) => ({
  order: `-${metric}`,
  weight: (/** @type {{spent: Tally}} */ { spent }) => spent[metric],
});

/** @template Row @param {string} key @param {string} title @param {(row: Row) => string} text @returns {Column<Row>} */
const textColumn = (key, title, text) => ({
  key,
  title,
  style: "wide clipped",
  value: (row) => text(row).toLowerCase(),
  cell: text,
});

/** @param {number | null | undefined} day */
const dayText = (day) => (day ? isoDay(day) : "");

/** @param {HistoryData} data @param {Store<HistoryState>} store @returns {Draw} */
export function sessionTableView(data, store) {
  const drawTable = tableView(store, "session", 10);
  /** @param {Finding[]} findings */
  const chargesByCell = (findings) =>
    d3.group(
      findings.flatMap((finding) => finding.charges),
      (charge) => data.cells[charge.request],
    );
  const avoidable = chargesByCell(data.findings.filter((finding) => finding.isSaving));
  const hasOutcomes =
    2 * data.sessions.filter(({ row }) => row.solved !== null || row.outcome).length > data.sessions.length;

  return (view) => {
    const {
      lit,
      state: { metric, finding },
    } = view;
    const charges = finding === null ? avoidable : chargesByCell([data.findings[finding]]);
    const ofFile = d3.group(view.chosenFile, ({ cell }) => cell.session);
    const rows = d3
      .groups(view.included, (cell) => cell.session)
      .filter(([, cells]) => !lit || cells.some((cell) => lit.has(cell)))
      .map(([session, cells]) => ({
        session,
        spent: tally(cells),
        day: d3.min(cells, (cell) => cell.day),
        claimed: cells.flatMap((cell) => charges.get(cell) ?? []),
      }));
    /** @typedef {typeof rows[number]} Row */
    /** @param {Row} row */
    const name = ({ session, day }) => [
      sessionLink(view, session, session.title),
      html("small", { class: "narrow" }, facts([session.project, dayText(day)])),
    ];
    /** @param {Row} row */
    const outcome = ({ session: { row } }) =>
      row.solved === null ? row.outcome : row.solved ? "solved" : "not solved";
    drawTable({
      rows,
      columns: [
        {
          key: "title",
          title: "Session",
          style: "name",
          value: ({ session }) => session.title.toLowerCase(),
          cell: name,
        },
        data.values.owner.length > 1 && textColumn("owner", "Owner", ({ session }) => session.owner),
        data.values.project.length > 1 && textColumn("project", "Project", ({ session }) => session.project),
        data.values.agent.length > 1 && textColumn("agent", "Agent", ({ session }) => session.agent),
        hasOutcomes && textColumn("outcome", "Outcome", outcome),
        data.days && {
          key: "day",
          title: "Day",
          style: "n wide",
          value: ({ session, day }) => day ?? session.index,
          cell: ({ day }) => dayText(day),
        },
        ...spentColumns(measureOf(view)),
        ofFile.size > 0 &&
          amountColumn(
            { key: "file", title: "This file", style: "n" },
            (/** @type {Row} */ { session }, measure) =>
              d3.fsum(ofFile.get(session) ?? [], (charge) => charge[measure]),
            metric,
          ),
        amountColumn(
          { key: "saving", title: lit ? "Selected" : "Avoidable", style: lit ? "n" : "n wide" },
          (/** @type {Row} */ { claimed }, measure) => d3.fsum(claimed, (charge) => charge[measure]),
          metric,
          (value, unpriced) => (value || unpriced ? figure(value, metric, unpriced) : ""),
        ),
      ],
      ...bySpending(view),
      ...(ofFile.size > 0 && { order: "-file" }),
      ...(lit && { order: "-saving" }),
      attributes: ({ session }) => ({ id: `session-${session.index + 1}` }),
    });
  };
}

/** @param {Store<HistoryState>} store @returns {Draw} */
export function promptTableView(store) {
  if (!byId("prompt-table")) return () => {};
  const drawTable = tableView(store, "prompt", 5);
  return (view) => {
    /** @param {HistoryPrompt} prompt */
    const name = (prompt) => [
      promptLink(view, prompt),
      " ",
      html("small", {}, facts([prompt.session.title, prompt.session.project])),
    ];
    drawTable({
      rows: view.prompts,
      columns: [
        { key: "title", title: "Prompt", style: "name", value: ({ title }) => title.toLowerCase(), cell: name },
        view.data.days && {
          key: "day",
          title: "Day",
          style: "n wide",
          value: ({ day }) => day ?? 0,
          cell: ({ day }) => dayText(day),
        },
        ...spentColumns(measureOf(view)),
      ],
      ...bySpending(view),
    });
  };
}

/** It lists the names that its own filter leaves out too, so that another can be chosen.
 * @param {Store<HistoryState>} store @param {Dimension} dimension @returns {Draw} */
export function dimensionTableView(store, dimension) {
  if (!byId(`${dimension}-table`)) return () => {};
  const drawTable = tableView(store, dimension, dimension === "owner" ? 12 : 6);
  const drawNote = tableNoteView(dimension);
  const title = dimension[0].toUpperCase() + dimension.slice(1);
  return (view) => {
    const included = view.apartFrom(dimension);
    drawNote(view.state[dimension] !== "" && choiceNote(dimension));
    drawTable({
      rows: d3.groups(included, (cell) => cell[dimension]).map(([name, cells]) => ({ name, spent: tally(cells) })),
      columns: [
        {
          key: "name",
          title,
          style: "name",
          value: ({ name }) => name.toLowerCase(),
          cell: ({ name }) => filterButton(store, dimension, name),
        },
        ...spentColumns(measureOf({ ...view, included })),
      ],
      ...bySpending(view),
      attributes: ({ name }) => ({ class: classes(name === view.state[dimension] && "chosen") }),
    });
  };
}

/** The chart's text equivalent. @param {Store<HistoryState>} store @returns {Draw} */
export function dayTableView(store) {
  if (!byId("day-table")) return () => {};
  const drawTable = tableView(store, "day", 7);
  /** @param {{days: Span}} row */
  const link = ({ days }) => button(daysName(days), () => store.set({ days }), { class: "link filter" });
  return (view) => {
    const groups = d3.groups(view.included, (cell) => cell.day);
    drawTable({
      rows: groups.flatMap(([day, cells]) =>
        day === null ? [] : { days: { first: day, last: day }, spent: tally(cells) },
      ),
      columns: [
        { key: "day", title: "Day", style: "name", value: ({ days }) => days.first, cell: link },
        ...spentColumns(measureOf(view)),
      ],
      ...bySpending(view),
      order: "-day",
    });
  };
}

/** Blocks of all the sessions, by file or by a label that means the same in each. @param {Store<HistoryState>} store @returns {Draw} */
export function labelTableView(store) {
  const drawTable = tableView(store, "label", 8);
  /** @param {string} file */
  const choose = (file) => {
    store.set({ file, sort: {} });
    goTo(byId("sessions"));
  };
  /** @param {string} file @param {string} className */
  const fileButton = (file, className) =>
    button(file, () => choose(file), {
      class: `link ${className}`,
      title: "Show its sessions",
      "data-key": `file ${file}`,
    });
  return (view) => {
    const { metric, whole } = measureOf(view);
    const rows = d3
      .groups(view.foundFiles.length ? view.foundFiles : view.charges, (charge) => charge.label)
      .map(([label, charges]) => ({
        label,
        isFile: charges.every((charge) => charge.file),
        region: d3.greatest(charges, (charge) => charge[metric])?.region,
        value: d3.fsum(charges, (charge) => charge[metric]),
        unpriced: d3.sum(charges, (charge) => charge.unpriced),
      }))
      .filter(({ value, unpriced }) => value > NOTHING || unpriced);
    /** @param {typeof rows[number]} row @param {Measure} measure */
    const amountOf = ({ value, unpriced }, measure) => (measure === "unpriced" ? unpriced : value);
    drawTable({
      rows,
      columns: [
        {
          key: "label",
          title: "File, command or text",
          style: "name",
          value: ({ label }) => label.toLowerCase(),
          cell: ({ label, isFile, region }) =>
            isFile ? fileButton(label, `swatched c-${region}`) : html("span", { class: `swatched c-${region}` }, label),
        },
        amountColumn({ key: "value", title: metric === "usd" ? "Cost" : "Tokens", style: "n" }, amountOf, metric),
        shareColumn("n", amountOf, metric, whole),
      ],
      order: "-value",
      weight: ({ value }) => value,
    });
  };
}
