// Shortcuts that work anywhere on the page. Each chart handles its own arrows.
import { byId, inputById } from "./dom.js";
import { stepFinding } from "./findings.js";
import { getState, setState } from "./state.js";
import { activeFilters } from "./toolbar.js";

const help = /** @type {HTMLDialogElement} */ (byId("help"));

/** @type {Record<string, () => void>} */
const SHORTCUTS = {
  "/": () => byId("search").focus(),
  "?": () => help.showModal(),
  j: () => stepFinding(1),
  k: () => stepFinding(-1),
};

export function startKeyboard() {
  byId("show-help").addEventListener("click", () => help.showModal());
  byId("close-help").addEventListener("click", () => help.close());
  addEventListener("keydown", (event) => {
    if (help.open || event.ctrlKey || event.metaKey || event.altKey) return;
    const isTyping = event.target === byId("search");
    if (event.key === "Escape" && !(isTyping && getState().query)) {
      const [, change] = activeFilters(getState()).at(-1) ?? [];
      if (change) setState(change);
    } else if (!isTyping && inputById("letter-keys").checked && Object.hasOwn(SHORTCUTS, event.key)) {
      event.preventDefault();
      SHORTCUTS[event.key]();
    }
  });
}
