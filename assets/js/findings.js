// The findings are in the page already. This lights them up, copies them, and sums them over a range.
import { report, requests } from "./data.js";
import { announce, byId } from "./dom.js";
import { amount } from "./format.js";
import { getState, setState } from "./state.js";
import { savingIn, sumsLessTrips } from "./view.js";

const articles = report.findings.map((_, index) => byId(`finding-${index + 1}`));

/** @param {HTMLElement} article @param {string} selector */
const partOf = (article, selector) => /** @type {HTMLElement} */ (article.querySelector(selector));

export function startFindings() {
  articles.forEach((article, index) => {
    partOf(article, '[data-action="light"]').addEventListener("click", () => {
      if (getState().finding === index) setState({ finding: null });
      else showFinding(index);
    });
    const copy = partOf(article, '[data-action="copy"]');
    copy.addEventListener("click", () => copyFinding(copy, article.dataset.markdown ?? ""));
  });
}

/** @param {number} index */
export function showFinding(index) {
  setState({ finding: index, query: "", zoom: [], sort: "", request: null });
  byId("timeline").scrollIntoView();
  byId("timeline-chart").focus({ preventScroll: true });
}

/** @param {number} step */
export function stepFinding(step) {
  if (!articles.length) return;
  const from = getState().finding ?? (step > 0 ? -1 : 0);
  const index = (from + step + articles.length) % articles.length;
  setState({ finding: index });
  announce(report.findings[index].title);
}

/** @param {View} view */
export function drawFindings(view) {
  const lessTrips = view.included.length < requests.length ? sumsLessTrips(view) : null;
  articles.forEach((article, index) => {
    const [finding, isChosen] = [report.findings[index], view.state.finding === index];
    article.classList.toggle("chosen", isChosen);
    partOf(article, '[data-action="light"]').setAttribute("aria-pressed", `${isChosen}`);
    if (isChosen) article.closest("details")?.setAttribute("open", "");
    const saving = lessTrips && finding.severity !== "info" ? savingIn(view, finding, lessTrips) : null;
    const note = partOf(article, ".in-range");
    note.textContent = saving === null ? "" : `${amount(saving, view.state.metric)} in the selected requests`;
    note.dataset.value = `${saving ?? ""}`;
  });
}

/** @param {HTMLElement} control @param {string} markdown */
async function copyFinding(control, markdown) {
  const label = control.dataset.label ?? control.textContent ?? "";
  control.dataset.label = label;
  try {
    await navigator.clipboard.writeText(markdown);
    control.textContent = "Copied";
  } catch {
    control.textContent = "The browser refused to copy";
  }
  announce(control.textContent);
  setTimeout(() => control.replaceChildren(label), 2000);
}
