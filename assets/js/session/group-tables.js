// The tables of prompts and of agents. Each costs what its selected requests cost, and a click zooms the breakdown into it.
import { tally } from "../shared/amounts.js";
import { byId, classes, html } from "../shared/dom.js";
import { dollars, facts, shortCount } from "../shared/format.js";
import { choiceNote, spentColumns, tableView } from "../shared/table.js";
import { agentTitle, promptTitle } from "./dataset.js";
import { billedTo, sumByEntry } from "./ledger.js";
import { requestLink } from "./links.js";
import { narrowingLit, scopeNoteView, selectedRequests } from "./selection.js";
import { LEVELS } from "./tree.js";
import { sessionView } from "./view.js";

/** @typedef {{key: string, first: number, spent: Tally}} Group */

/** @param {SessionData} data @param {Store<SessionState>} store @returns {(view: SessionView) => void} */
export const promptTableView = (data, store) =>
  groupTableView(data, store, {
    group: "prompt",
    title: "Prompt",
    nameOf: (key) => promptTitle(data, key),
    extra: () => [],
  });

/** @param {SessionData} data @param {Store<SessionState>} store @returns {(view: SessionView) => void} */
export function agentTableView(data, store) {
  const hasHeirs = data.report.agents.some((agent) => agent.inherited_tokens);
  return groupTableView(data, store, {
    group: "agent",
    title: "Agent",
    nameOf: (key) =>
      facts([agentTitle(data, key), data.agents.get(key)?.is_partial && "partly logged, so it cost more"]),
    extra: (view) => (hasHeirs ? [inheritedColumn(view)] : []),
  });
}

/** @param {SessionView} view @returns {Column<Group>} */
const inheritedColumn = (view) => ({
  key: "inherited",
  title: "Inherited history",
  style: "n wide",
  value: ({ key }) => inheritedBy(view, key).tokens,
  cell({ key }) {
    const { tokens, usd, unpriced } = inheritedBy(view, key);
    return facts([tokens && shortCount(tokens), usd && dollars(usd, unpriced)]);
  },
});

/** The size of the selected part of an agent's inherited history, and what it paid for that.
 * @param {SessionView} view @param {string} key */
function inheritedBy(view, key) {
  const { data, includes } = view;
  const { inherited_tokens = 0, inherited_cost_usd, inherited_blocks = [] } = data.agents.get(key) ?? {};
  const lit = narrowingLit(view);
  const isWhole = !lit && data.streams.get(key)?.every(includes);
  const { unpriced } = tally(data.streams.get(key) ?? []);
  if (isWhole || !inherited_tokens) return { tokens: inherited_tokens, usd: inherited_cost_usd, unpriced };
  /** @param {BilledRequest} request */
  const isOwn = (request) => request.agent === key && includes(request);
  const sums = lit?.entriesIn(isOwn) ?? sumByEntry(data, billedTo(isOwn));
  return {
    tokens: d3.sum(inherited_blocks, (id) => Math.min(data.entries[id].tokens, sums.tokens[id])),
    usd: d3.fsum(inherited_blocks, (id) => sums.usd[id]),
    unpriced: d3.sum(inherited_blocks, (id) => sums.unpriced[id]),
  };
}

/**
 * @param {SessionData} data @param {Store<SessionState>} store
 * @param {{group: Grouping, title: string, nameOf: (key: string) => string, extra: (view: SessionView) => Column<Group>[]}} table
 * @returns {(view: SessionView) => void}
 */
function groupTableView(data, store, { group, title, nameOf, extra }) {
  if (!byId(`${group}-table`)) return () => {};
  const drawNote = scopeNoteView(group);
  // Without placements, requests are merged across prompts, and the table stays as it was written.
  if (!data.report.has_placements) return (view) => drawNote(narrowingLit(view));
  const drawTable = tableView(store, group, 8);
  const [{ ofRequest = () => "" }] = LEVELS[group];
  /** @param {Group} row */
  const link = ({ key }) =>
    html("a", { href: "#breakdown", "data-group": group, "data-zoom": key, "data-key": key }, nameOf(key));

  return (selected) => {
    const { state } = selected;
    const { metric } = state;
    const [zoomed] = state.group === group ? state.zoom : [];
    // Choosing a row leaves the others to choose from.
    const isChoice = zoomed !== undefined && state.zoom.length === 1 && !state.others && !state.step;
    const view = isChoice ? sessionView(data, { ...state, zoom: [], block: null, label: "" }) : selected;
    const lit = narrowingLit(view);
    /** @type {Group[]} */
    const rows = d3
      .groups(selectedRequests(view.included, lit), ({ request }) => ofRequest(request))
      .map(([key, own]) => ({ key, first: own[0].request.index, spent: tally(own.map(({ part }) => part)) }));
    drawNote(lit, [
      isChoice && choiceNote(group),
      selected.lit?.isInspected && "These figures are not narrowed to the inspected blocks.",
    ]);
    drawTable({
      rows,
      columns: [
        { key: "name", title, style: "name", value: ({ first }) => first, cell: link },
        {
          key: "first",
          title: "First request",
          style: "n wide",
          value: ({ first }) => first,
          cell: ({ first }) => requestLink(first),
        },
        ...extra(view),
        ...spentColumns({ metric, isPriced: data.isPriced, whole: view.spent[metric] }),
      ],
      order: `-${metric}`,
      weight: ({ spent }) => spent[metric],
      attributes: ({ key }) => ({ class: classes(key === zoomed && "chosen") }),
    });
  };
}
