// Figures as text. These agree with tokenreport/wording.py, so that a figure looks the same with or without scripts.

// Intl.NumberFormat would do this too, but starting it takes a tenth of the page's time to become interactive.
/** @param {string} digits */
const withCommas = (digits) => digits.replace(/\B(?=(\d{3})+(?!\d))/g, ",");

/** @param {number} count */
export const grouped = (count) => withCommas(count.toFixed());

/** @param {number | null} usd */
export function dollars(usd) {
  if (usd === null) return "unpriced";
  if (usd < 1e-12) return "$0.00";
  if (usd < 0.00005) return "<$0.0001";
  return `$${usd >= 0.0995 ? withCommas(usd.toFixed(2)) : usd.toFixed(usd >= 0.00995 ? 3 : 4)}`;
}

/** @param {number} tokens */
export function shortCount(tokens) {
  if (tokens >= 999_950_000) return `${(tokens / 1e9).toFixed(1)}B`;
  if (tokens >= 999_950) return `${(tokens / 1e6).toFixed(1)}M`;
  return tokens >= 10_000 ? `${(tokens / 1e3).toFixed(1)}k` : grouped(Math.max(0, tokens));
}

/** @param {number} value @param {Metric} metric */
export const figure = (value, metric) => (metric === "usd" ? dollars(value) : shortCount(value));

/** @param {number} value @param {Metric} metric */
export const amount = (value, metric) => figure(value, metric) + (metric === "usd" ? "" : " tokens");

/** @param {number} part @param {number} whole */
export function percent(part, whole) {
  const share = whole ? part / whole : 0;
  return share > 1e-12 && share < 0.005 ? "<1%" : `${Math.round(100 * Math.max(0, share))}%`;
}

/** @param {number} count @param {string} noun */
export const plural = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {number} seconds */
export const moment = (seconds) => `${new Date(1000 * seconds).toISOString().slice(0, 16).replace("T", " ")} UTC`;
