// Elements are built from text nodes, so nothing from a transcript can become markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

export const phone = matchMedia("screen and (max-width: 640px)");

/**
 * @template {Element} E
 * @param {E} element @param {Record<string, string | number>} attributes @param {Child[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @param {string} tag @param {Record<string, string | number>} attributes @param {Child[]} children */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string} text @param {() => void} onClick @param {Record<string, string | number>} attributes */
export function button(text, onClick, attributes = {}) {
  const element = html("button", { type: "button", "data-key": text, ...attributes }, text);
  element.addEventListener("click", onClick);
  return element;
}

/** A button that opens the inspector. @param {Entry} entry */
export function blockLink(entry) {
  const attributes = { type: "button", class: `link swatched c-${entry.region}` };
  return html("button", { ...attributes, "data-block": entry.id, "data-key": `block ${entry.id}` }, entry.label);
}

/** A button that opens a request. @param {number} index */
export const requestLink = (index) =>
  html("button", { type: "button", class: "link", "data-request": index, "data-key": `r${index}` }, `${index + 1}`);

/** Replace an element's children, keeping the focus on the control with the same `data-key`.
 * @param {Element} element @param {Child[]} children */
export function redraw(element, children) {
  const key = element.contains(document.activeElement) && document.activeElement?.getAttribute("data-key");
  element.replaceChildren();
  filled(element, {}, children);
  const same = key && [...element.querySelectorAll("[data-key]")].find((each) => each.getAttribute("data-key") === key);
  if (same instanceof HTMLElement) same.focus({ preventScroll: true });
}

/** Parts of a whole, side by side.
 * @param {{size: number, attributes: Record<string, string | number>, title?: string}[]} parts */
export function strip(parts) {
  const whole = d3.sum(parts, (part) => part.size) || 1;
  let reached = 0;
  return parts.map(({ size, attributes, title }) => {
    const place = { x: `${(100 * reached) / whole}%`, width: `${(100 * size) / whole}%`, height: "100%" };
    reached += size;
    return svg("rect", { ...place, ...attributes }, title && svg("title", {}, title));
  });
}

/** @param {string} id @param {string} value */
export function pressOnly(id, value) {
  for (const each of byId(id).querySelectorAll("button")) each.setAttribute("aria-pressed", `${each.value === value}`);
}

/** @param {string} message */
export function announce(message) {
  byId("announcer").textContent = message;
}
