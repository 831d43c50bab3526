// The findings are in the page already. This marks the chosen one, and shows their savings in a selection.
import { announce, byId, partOf } from "./dom.js";
import { unfold } from "./focus.js";
import { amount } from "./format.js";

/**
 * @typedef {object} Savings The findings' savings, where they are not those that the page was written with.
 * @property {number[]} values By finding.
 * @property {number[]} unpriced By finding, the tokens that its dollars leave out.
 * @property {string} scope Such as "in requests 40–50"; empty if only the measure differs.
 */

/** @param {number} index */
export const findingElement = (index) => byId(`finding-${index + 1}`);

/** @param {number} index */
export const findingTitle = (index) => partOf(findingElement(index), "h4").textContent ?? "";

/** @param {Finding[]} findings @param {number | null} chosen @param {number} step @param {(index: number) => void} choose */
export function stepFinding(findings, chosen, step, choose) {
  if (!findings.length) return;
  const from = chosen ?? (step > 0 ? -1 : 0);
  const index = (from + step + findings.length) % findings.length;
  choose(index);
  announce(findingTitle(index));
}

/**
 * @param {Finding[]} findings
 * @param {(index: number) => void} onShow
 * @returns {(state: CommonState, savings: Savings | null) => void}
 */
export function findingsView(findings, onShow) {
  const articles = findings.map((_, index) => findingElement(index));
  articles.forEach((article, index) => {
    partOf(article, ".show").addEventListener("click", () => onShow(index));
  });

  return ({ finding: chosen, metric }, savings) => {
    articles.forEach((article, index) => {
      article.classList.toggle("chosen", chosen === index);
      if (chosen === index) unfold(article);
      const note = partOf(article, ".in-selection");
      const isPart = savings?.scope && findings[index].isSaving;
      note.textContent = isPart
        ? `${amount(savings.values[index], metric, savings.unpriced[index])} ${savings.scope}`
        : "";
      note.dataset.value = isPart ? `${savings.values[index]}` : "";
    });
  };
}
