// The breakdown: nested tiles, or ranked bars on a phone.
import { report, rowValue } from "./data.js";
import { button, byId, html, phone, pressOnly, redraw } from "./dom.js";
import { amount, figure, percent } from "./format.js";
import { getState, setState } from "./state.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { childrenOf, holdsBlocks, pathTitles, withRestMerged, zoomedNode } from "./tree.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box */

const SMALLEST_TILE = 3000; // square pixels: room for a short name
const STRETCH = 2.2; // tiles are laid out in a narrower box and then widened, because names are wide
const CHARACTER_WIDTH = 6.6;
const SMALLEST_GROUP = { width: 110, height: 76 };
const BARS_SHOWN = 12;

const mapElement = byId("treemap");

export function startTreemap() {
  for (const choice of byId("group").querySelectorAll("button")) {
    choice.addEventListener("click", () => setState({ group: /** @type {Grouping} */ (choice.value), zoom: [] }));
  }
  mapElement.addEventListener("keydown", onTreemapKey);
  mapElement.addEventListener("pointerleave", hideTooltip);
  mapElement.addEventListener("pointermove", (event) => {
    const label = /** @type {Element} */ (event.target).closest(".tile")?.getAttribute("aria-label");
    if (label) showTooltip(event, label);
    else hideTooltip();
  });
}

/** @param {View} view */
export function drawTreemap(view) {
  const { group, zoom, metric } = view.state;
  const root = zoomedNode(view);
  const children = childrenOf(group, root);
  const box = { x: 0, y: 0, width: mapElement.clientWidth, height: mapElement.clientHeight };
  const tiles = phone.matches ? rankedBars(view, root, children) : nestedTiles(view, root, children, box, box);
  const hadFocus = mapElement.contains(document.activeElement);
  redraw(mapElement, tiles.length ? tiles : [html("p", { class: "note" }, "Nothing in this selection has a cost.")]);
  const stop = tiles.find((tile) => tile === document.activeElement) ?? tiles[0];
  if (stop) stop.tabIndex = 0;
  if (hadFocus) stop?.focus({ preventScroll: true });
  mapElement.dataset.value = `${root.value}`;

  pressOnly("group", group);
  const titles = ["Everything", ...pathTitles(group, zoom)];
  const crumbs = titles.map((title, depth) => {
    const text = depth === zoom.length ? `${title}: ${amount(root.value, metric)}` : title;
    return button(text, () => setState({ zoom: zoom.slice(0, depth) }), { class: "link", "data-key": depth });
  });
  redraw(
    byId("crumbs"),
    crumbs.filter((_, depth) => titles[depth] !== titles[depth + 1]),
  );
}

/** @param {View} view @param {TreeNode} parent @param {TreeNode[]} children @param {Box} box @param {Box} whole
 * @returns {HTMLElement[]} */
function nestedTiles(view, parent, children, box, whole) {
  const { group } = view.state;
  const isTop = box === whole;
  const [stretch, gap] = isTop ? [1.3, 8] : [STRETCH, 2];
  const nodes = withRestMerged(parent, children, (parent.value * SMALLEST_TILE) / (box.width * box.height));
  const cells = arranged(parent, nodes, box.width / stretch, box.height);
  return cells.flatMap(({ data: node, x0, y0, x1, y1 }) => {
    const [left, right] = [x0, x1].map((x) => Math.round(x * stretch));
    const [top, bottom] = [y0, y1].map(Math.round);
    const [width, height] = [
      right - left - (right < box.width ? gap : 0),
      bottom - top - (bottom < box.height ? gap : 0),
    ];
    const own = { x: box.x + left, y: box.y + top, width: Math.max(1, width), height: Math.max(1, height) };
    const hasRoom = own.width >= SMALLEST_GROUP.width && own.height >= SMALLEST_GROUP.height;
    const inside = hasRoom && !node.isRest && !holdsBlocks(group, node) ? childrenOf(group, node) : [];
    if (!inside.length || (inside.length === 1 && !isTop)) {
      const shape =
        own.width < 34 || own.height < 17 ? "bare" : own.height < 38 ? "flat" : own.height > 56 ? "wraps" : "";
      return [placed(tileFor(view, inside[0] ?? node, shape, own.width), own, whole)];
    }
    const header = isTop ? 26 : 20;
    const below = { ...own, y: own.y + header + (isTop ? 2 : 0), height: own.height - header - (isTop ? 2 : 0) };
    const heading = placed(tileFor(view, node, isTop ? "group top" : "group"), { ...own, height: header }, whole);
    return [heading, ...nestedTiles(view, node, inside, below, whole)];
  });
}

/** The rest gets a slab of its own first; among the named tiles, it would squeeze the last of them to a sliver.
 * @param {TreeNode} parent @param {TreeNode[]} nodes @param {number} width @param {number} height */
function arranged(parent, nodes, width, height) {
  const named = { ...parent };
  const branches = new Map([
    [parent, [named, ...nodes.filter((node) => node.isRest)]],
    [named, nodes.filter((node) => !node.isRest)],
  ]);
  const tree = d3.hierarchy(parent, (node) => branches.get(node)).sum((node) => (branches.has(node) ? 0 : node.value));
  /** @type {import("d3-hierarchy").TreemapLayout<TreeNode>} */
  const arrange = d3.treemap();
  const cells = arrange.tile(d3.treemapSquarify.ratio(1)).size([width, height])(tree).leaves();
  return cells.filter((cell) => !branches.has(cell.data));
}

/** Percentages, so that the map scales to a printed page. @param {HTMLElement} tile @param {Box} box @param {Box} whole */
function placed(tile, { x, y, width, height }, whole) {
  const across = { left: `${(100 * x) / whole.width}%`, width: `${(100 * width) / whole.width}%` };
  Object.assign(tile.style, across, { top: `${y}px`, height: `${height}px` });
  return tile;
}

/** @param {View} view @param {TreeNode} parent @param {TreeNode[]} children */
function rankedBars(view, parent, children) {
  const nodes = withRestMerged(parent, children, children[BARS_SHOWN - 1]?.value ?? 0);
  const longest = d3.max(nodes, (node) => node.value) ?? 1;
  return nodes.map((node) => {
    const bar = tileFor(view, node, "");
    bar.style.setProperty("--lit", `${(100 * node.lit) / longest}%`);
    return bar;
  });
}

/** Where a name does not fit, its end says the most: a file's name, or a prompt's number. @param {string} name @param {number} width */
const fitted = (name, width) =>
  name.length * CHARACTER_WIDTH > width - 12 && !name.includes("*")
    ? name.replace(/^\S+ \S*\/|^.* (?:on|to) (?=prompt \d)/, "")
    : name;

/** @param {View} view @param {TreeNode} node @param {string} shape */
function tileFor({ state, lit }, node, shape, width = 250) {
  const { metric } = state;
  const first = node.items[0].entry;
  const region = node.items.every((item) => item.entry.region === first.region)
    ? first.region
    : mainRegion(node, shape);
  const isBlock = node.items.length === 1 && !shape.includes("group") && !node.isRest;
  const share = percent(node.value, rowValue(report.totals, metric));
  const part = lit && node.lit < node.value * 0.999 ? `, of which ${figure(node.lit, metric)} selected` : "";
  const tile = html(
    "button",
    {
      type: "button",
      tabindex: -1,
      class: `tile c-${region} ${shape}${lit ? " partly" : ""}${isBlock && first.id === state.block ? " chosen" : ""}`,
      "aria-label": `${node.name} ${figure(node.value, metric)} · ${share}${part}`,
      "data-key": `${node.path.join("\n")}${node.isRest ? "\n" : ""}`,
      "data-value": node.value,
      "data-lit": node.lit,
    },
    html("span", {}, fitted(node.name, shape.includes("group") ? Infinity : width)),
    " ",
    html("span", {}, figure(node.value, metric), width > 96 && ` · ${share}`),
  );
  if (lit) tile.style.setProperty("--lit", `${(100 * node.lit) / node.value}%`);
  tile.addEventListener("click", () => (isBlock ? setState({ block: first.id }) : zoomTo(node)));
  return tile;
}

/** A heading over several regions has no colour of its own; a tile takes its largest. @param {TreeNode} node @param {string} shape */
function mainRegion(node, shape) {
  const sizes = d3.rollups(
    node.items,
    (items) => d3.sum(items, (item) => item.value),
    (item) => item.entry.region,
  );
  return shape.includes("group") || node.isRest ? "plain" : (d3.greatest(sizes, ([, size]) => size)?.[0] ?? "plain");
}

/** @param {TreeNode} node */
function zoomTo(node) {
  hideTooltip();
  if (node.path.length > getState().zoom.length) setState({ zoom: node.path });
  else byId("blocks").scrollIntoView();
}

/** @param {KeyboardEvent} event */
function onTreemapKey(event) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  const from = /** @type {HTMLElement} */ (event.target);
  const to = step && (step > 0 ? from.nextElementSibling : from.previousElementSibling);
  if (step) event.preventDefault();
  if (!(to instanceof HTMLElement)) return;
  [from.tabIndex, to.tabIndex] = [-1, 0];
  to.focus();
}
