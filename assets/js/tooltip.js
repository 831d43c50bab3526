// A pointer's preview. Everything in it is also reached by a click or a key.
import { byId } from "./dom.js";

const tooltip = byId("tooltip");

/** @param {PointerEvent} event @param {string} text */
export function showTooltip(event, text) {
  tooltip.hidden = event.pointerType !== "mouse" || event.buttons > 0;
  tooltip.textContent = text;
  tooltip.style.left = `${Math.min(event.clientX + 14, document.documentElement.clientWidth - 330)}px`;
  tooltip.style.top = `${event.clientY + 18}px`;
}

export function hideTooltip() {
  tooltip.hidden = true;
}
