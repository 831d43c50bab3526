// The files and commands to look at first, which in the treemap may lie two levels down.
import { byId, html, redraw } from "../shared/dom.js";
import { figure, greatestBy } from "../shared/format.js";
import { wasCharged } from "./ledger.js";
import { labelLink } from "./links.js";

const NAMED = 3;

/** @param {SessionView} view */
export function drawLeads({ data, state: { metric }, sums, matches }) {
  /** @param {Entry} entry */
  const amountOf = (entry) => sums[metric][entry.id];
  const charged = data.entries.filter((entry) => wasCharged(sums, entry) && matches(entry));
  /** @param {string} id @param {string} nouns @param {[string, Entry[]][]} groups */
  const drawRow = (id, nouns, groups) => {
    const candidates = groups.map(([name, same]) => ({ name, same, value: d3.fsum(same, amountOf) }));
    const items = d3
      .sort(candidates, ({ value }) => -value)
      .slice(0, NAMED)
      .map(({ name, same, value }) => {
        const { region } = d3.greatest(same, amountOf) ?? same[0];
        const unpriced = d3.sum(same, (entry) => sums.unpriced[entry.id]);
        return html("span", {}, labelLink(name, region), " ", html("b", {}, figure(value, metric, unpriced)));
      });
    redraw(
      byId(id),
      items.length ? [html("span", { class: "note" }, `The ${greatestBy(metric)} ${nouns}:`), ...items] : [],
    );
  };
  const ofFiles = charged.filter(({ id }) => data.files[id]);
  const ofTools = charged.filter(
    ({ id, region }) => !data.files[id] && (region === "tool_call" || region === "tool_result"),
  );
  drawRow(
    "costliest-files",
    "files",
    d3.groups(ofFiles, ({ id }) => data.files[id]),
  );
  drawRow(
    "costliest-commands",
    "commands and tools",
    d3.groups(ofTools, ({ label }) => label),
  );
}
