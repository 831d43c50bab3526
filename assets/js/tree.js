// The breakdown as a tree, grouped one level at a time.
import { agentTitle, entries, inSession, names, requests, streams } from "./data.js";
import { grouped } from "./format.js";
import { billedSteps, replay, sumByEntry } from "./ledger.js";

/** @typedef {{key: (entry: Entry, owner: string) => string, title?: (key: string) => string, isOwner?: boolean}} Level */

/** @type {Level} */
const regionLevel = { key: (entry) => entry.region, title: (key) => names.regions[key] ?? key };
/** @type {Level} */
const labelLevel = { key: (entry) => entry.label };
/** @type {Level} */
const blockLevel = {
  key: (entry) => `${entry.id}`,
  title: (key) => `Request ${grouped((entries[Number(key)]?.request ?? 0) + 1)}`,
};
/** @type {Level} */
const promptLevel = {
  key: ({ request, count = 1 }) =>
    count > 1 ? "Merged blocks" : inSession(requests[request], `Prompt ${requests[request].prompt ?? 0}`),
};

/** @type {Record<Grouping, Level[]>} */
const LEVELS = {
  region: [regionLevel, { key: (entry) => entry.source }, labelLevel, blockLevel],
  prompt: [promptLevel, labelLevel, blockLevel],
  agent: [{ key: (_, owner) => owner, title: agentTitle, isOwner: true }, regionLevel, labelLevel, blockLevel],
  model: [{ key: (_, owner) => owner, isOwner: true }, regionLevel, labelLevel, blockLevel],
};

/** Agents and models choose requests, not blocks, so their level is no test of a block.
 * @param {State} state @returns {(entry: Entry) => boolean} */
export function isUnderZoom({ group, zoom }) {
  const levels = LEVELS[group].slice(0, zoom.length);
  return (entry) => levels.every((level, depth) => level.isOwner || level.key(entry, "") === zoom[depth]);
}

/** @param {Grouping} group @param {string[]} path */
export const pathTitles = (group, path) => path.map((key, depth) => LEVELS[group][depth]?.title?.(key) ?? key);

/** Whether a node's children would be single blocks. @param {Grouping} group @param {TreeNode} node */
export const holdsBlocks = (group, node) => node.path.length >= LEVELS[group].length - 1;

/** The node that the state is zoomed into. @param {View} view */
export function zoomedNode(view) {
  const { group, zoom, metric } = view.state;
  const isUnder = isUnderZoom(view.state);
  const owners =
    LEVELS[group][0].isOwner && !zoom.length
      ? sumsByOwner(view)
      : [{ owner: zoom[0] ?? "", values: view.sums[metric].entries() }];
  /** @type {TreeItem[]} */
  const items = [];
  for (const { owner, values } of owners) {
    for (const [id, value] of values) {
      const lit = view.lit ? (value * view.lit.entries[metric][id]) / view.sums[metric][id] : value;
      if (value > 1e-12 && isUnder(entries[id])) items.push({ entry: entries[id], owner, value, lit });
    }
  }
  return nodeOf("", zoom, items);
}

/** A node's children, largest first, looking through levels that do not divide it.
 * @param {Grouping} group @param {TreeNode} node @returns {TreeNode[]} */
export function childrenOf(group, node) {
  const level = LEVELS[group][node.path.length];
  if (!level) return [];
  const groups = d3.groups(node.items, (item) => level.key(item.entry, item.owner));
  const children = groups.map(([key, items]) => nodeOf(level.title?.(key) ?? key, [...node.path, key], items));
  if (children.length === 1 && node.path.length && !holdsBlocks(group, children[0]))
    return childrenOf(group, children[0]);
  return children.sort((a, b) => b.value - a.value);
}

/** The children down to a smallest value, and then one that stands for the rest.
 * @param {TreeNode} parent @param {TreeNode[]} children @param {number} smallest */
export function withRestMerged(parent, children, smallest) {
  const shown = Math.max(1, d3.bisector((/** @type {TreeNode} */ child) => -child.value).right(children, -smallest));
  const rest = children.slice(shown);
  if (rest.length < 2) return children;
  const merged = nodeOf(
    `${grouped(rest.length)} others`,
    parent.path,
    rest.flatMap((child) => child.items),
  );
  return [...children.slice(0, shown), { ...merged, isRest: true }];
}

/** @param {string} name @param {string[]} path @param {TreeItem[]} items @returns {TreeNode} */
function nodeOf(name, path, items) {
  return { name, path, items, value: d3.sum(items, (item) => item.value), lit: d3.sum(items, (item) => item.lit) };
}

/** One block can be sent by several agents or to several models; each gets what it paid. @param {View} view */
function sumsByOwner({ state, includes, included }) {
  if (state.group === "model") {
    return [...new Set(included.map((index) => requests[index].model))].map((owner) => {
      const sums = sumByEntry((index) =>
        includes(index) && requests[index].model === owner ? billedSteps(index) : null,
      );
      return { owner, values: sums[state.metric].entries() };
    });
  }
  return [...streams].map(([owner, stream]) => {
    /** @type {Map<number, number>} */
    const values = new Map();
    replay(
      stream,
      (index) => (includes(index) ? billedSteps(index) : null),
      (id, usd, tokens) => values.set(id, (values.get(id) ?? 0) + (state.metric === "usd" ? usd : tokens)),
    );
    return { owner, values };
  });
}
