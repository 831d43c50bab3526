import { drawBlockTable } from "./block-table.js";
import { byId } from "./dom.js";
import { drawFindings, showFinding, startFindings } from "./findings.js";
import { drawInspector } from "./inspector.js";
import { startKeyboard } from "./keyboard.js";
import { drawRequest } from "./request.js";
import { drawRequestTable } from "./request-table.js";
import { followState, rangeOf, setState } from "./state.js";
import { drawSummary } from "./summary.js";
import { drawTimeline, startTimeline } from "./timeline.js";
import { drawToolbar, startToolbar } from "./toolbar.js";
import { drawTreemap, startTreemap } from "./treemap.js";
import { viewOf } from "./view.js";

/** @param {State} state */
function drawPage(state) {
  const view = viewOf(state);
  // The charts measure the page, so they go first: after any change, measuring would lay it out once more.
  for (const draw of [drawTimeline, drawTreemap, drawRequestTable, drawBlockTable]) draw(view);
  for (const draw of [drawRequest, drawSummary, drawFindings, drawToolbar, drawInspector]) draw(view);
}

/** Links are plain anchors without scripts. With them, following one must not wipe the state out of the fragment.
 * @param {MouseEvent} event */
function followLink(event) {
  const link = /** @type {Element} */ (event.target).closest(
    'a[href^="#"], [data-block], [data-request], [data-finding]',
  );
  if (!link || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  const { block, request, finding, range } = /** @type {HTMLElement} */ (link).dataset;
  if (block) return setState({ block: Number(block) });
  if (finding) return showFinding(Number(finding));
  if (request) setState({ request: Number(request) });
  if (range) setState({ range: rangeOf(Number.parseInt(range, 10), Number(range.split(" ")[1])), request: null });
  const target = byId(request ? "timeline" : (link.getAttribute("href") ?? "").slice(1));
  target.tabIndex = -1;
  target.scrollIntoView();
  target.focus({ preventScroll: true });
}

document.documentElement.classList.add("scripted");
for (const start of [startToolbar, startTimeline, startTreemap, startFindings, startKeyboard]) start();
document.addEventListener("click", followLink);
followState(drawPage);

let drawnWidth = innerWidth;
addEventListener("resize", () => {
  if (drawnWidth !== innerWidth) setState({}, "none");
  drawnWidth = innerWidth;
});
performance.mark("interactive");
