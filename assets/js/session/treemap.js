// The breakdown: nested tiles, or ranked bars where tiles would be slivers.
import { button, byId, choiceView, classes, html, partOf, phone, redraw } from "../shared/dom.js";
import { amount, figure, isAny, percent } from "../shared/format.js";
import { addTooltip } from "../shared/tooltip.js";
import { labelShortener } from "./short-labels.js";
import { barsOf, tilesOf } from "./tiles.js";
import { childrenOf, zoomedNode, zoomTitles } from "./tree.js";

/** @typedef {import("./tiles.js").Tile} Tile */

const HEIGHT = 500;
const CHARACTER_WIDTH = 6.6;

/** @param {SessionData} data @param {Store<SessionState>} store @returns {(view: SessionView) => void} */
export function treemapView(data, store) {
  const map = byId("treemap");
  const shorten = labelShortener(data.entries);
  const drawGrouping = choiceView("group", (group) => store.set({ group, zoom: [], others: 0 }));
  map.addEventListener("keydown", moveAmongTiles);
  // A link to the map leads to a tile, where the arrow keys work.
  map.addEventListener("focus", () => partOf(map, '[tabindex="0"]')?.focus({ preventScroll: true }));
  addTooltip(map, (event) => /** @type {Element} */ (event.target).closest(".tile")?.getAttribute("aria-label"));

  return (view) => {
    const { group, zoom } = view.state;
    const root = zoomedNode(view);
    const children = childrenOf(view, root);
    // The main agent or model dwarfs the others, whose names and costs matter most here.
    const asBars = phone.matches || (!zoom.length && (group === "agent" || group === "model"));
    const size = { width: map.clientWidth, height: HEIGHT };
    const tiles = asBars ? barsOf(children, phone.matches ? 12 : 24) : tilesOf(view, children, size);
    const elements = tiles.map((tile) => tileElement(view, store, tile, shorten));
    const focusedKey = map.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
    (elements.find((each) => each.dataset.key === focusedKey) ?? elements[0])?.setAttribute("tabindex", "0");
    const nothing = isAny(root.unpriced)
      ? "This selection is unpriced. Choose Tokens to see it."
      : "Nothing in this selection has a cost.";
    redraw(map, elements.length ? elements : [html("p", { class: "note" }, nothing)]);
    map.className = asBars || !elements.length ? "bars" : "";
    map.style.height = map.className ? "" : `${HEIGHT}px`;
    map.dataset.value = `${root.value}`;
    drawGrouping(group);
    drawCrumbs(view, store, root);
  };
}

/** @param {SessionView} view @param {Store<SessionState>} store @param {TreeNode} root */
function drawCrumbs({ data, state }, store, root) {
  const outermost = state.range || state.step || state.activity ? "The selected requests" : "Everything";
  const titles = [outermost, ...zoomTitles(data, state), ...(state.others ? ["Others"] : [])];
  const crumbs = titles.map((title, depth) => {
    const isLast = depth === titles.length - 1;
    const zoomOut = () => store.set({ zoom: state.zoom.slice(0, depth), others: isLast ? state.others : 0 });
    const text = isLast && root.value ? `${title}: ${amount(root.value, state.metric, root.unpriced)}` : title;
    return title !== titles[depth + 1] && button(text, zoomOut, { class: "link", "data-key": depth });
  });
  redraw(byId("crumbs"), crumbs);
}

/** @param {SessionView} view @param {Store<SessionState>} store @param {Tile} tile @param {(label: string) => string} shorten */
function tileElement({ state, spent, lit }, store, { node, shape, box, length }, shorten) {
  const { metric } = state;
  const isHeading = shape.startsWith("group");
  const items = node.spent ? [] : node.items();
  const block = items.length === 1 && !isHeading ? items[0].entry.id : null;
  const size = figure(node.value, metric, node.unpriced);
  const share = node.value ? ` · ${percent(node.value, spent[metric])}` : "";
  const part = lit && node.lit < node.value * 0.999 ? `, of which ${figure(node.lit, metric)} selected` : "";
  const width = box?.width ?? (phone.matches ? 230 : Infinity);
  const fits = isHeading || node.spent || node.name.length * CHARACTER_WIDTH <= width - (shape === "flat" ? 60 : 12);
  const region =
    items.length && items.every(({ entry }) => entry.region === items[0].entry.region)
      ? items[0].entry.region
      : "plain";

  const element = button(
    [
      html("span", {}, fits ? node.name : shorten(node.name)),
      " ",
      html("span", {}, size, width > (shape === "flat" ? 200 : 96) && share),
    ],
    () => store.set(block === null ? zoomInto(state, node) : { block }),
    {
      tabindex: -1,
      class: classes(
        "tile",
        `c-${region}`,
        shape,
        lit && "partly",
        block !== null && block === state.block && "chosen",
      ),
      "aria-label": `${node.name} ${size}${share}${part}`,
      "data-key": [...node.path, ...(node.after ? [""] : [])].join("\n"),
      "data-value": node.value,
      "data-lit": node.lit,
    },
  );
  element.style.setProperty("--lit", `${(100 * length * node.lit) / (node.value || 1)}%`);
  if (box) Object.assign(element.style, box.style);
  return element;
}

/** @param {SessionState} state @param {TreeNode} node @returns {Partial<SessionState>} */
function zoomInto(state, { path, after }) {
  const isAmongOthers = after && path.length === state.zoom.length;
  return { zoom: path, others: (after ?? 0) + (isAmongOthers ? state.others : 0) };
}

/** @param {KeyboardEvent} event */
function moveAmongTiles(event) {
  const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
  if (!step || event.altKey || event.metaKey) return;
  event.preventDefault();
  const from = /** @type {HTMLElement} */ (event.target);
  const to = step > 0 ? from.nextElementSibling : from.previousElementSibling;
  if (!(to instanceof HTMLElement)) return;
  from.tabIndex = -1;
  to.tabIndex = 0;
  to.focus();
}
