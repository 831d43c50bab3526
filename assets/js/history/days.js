// Local days, as whole numbers. They come as dates, so no time zone is involved here.

const MILLISECONDS = 86_400_000;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const WEEKDAYS = "Sun Mon Tue Wed Thu Fri Sat".split(" ");

/** @param {number} day */
const dateOf = (day) => new Date(day * MILLISECONDS);

/** @param {string} text Such as 2026-06-01. */
export const readDay = (text) => (/^\d{4}-\d\d-\d\d$/.test(text) && Date.parse(text) / MILLISECONDS) || null;

/** @param {number} day */
export const isoDay = (day) => dateOf(day).toISOString().slice(0, 10);

/** @param {number} day */
export const shortDay = (day) => `${dateOf(day).getUTCDate()} ${MONTHS[dateOf(day).getUTCMonth()]}`;

/** @param {number} day */
export const monthName = (day) => `${MONTHS[dateOf(day).getUTCMonth()]} ${dateOf(day).getUTCFullYear()}`;

/** Counted from the year 0. @param {number} day */
export const monthNumber = (day) => 12 * dateOf(day).getUTCFullYear() + dateOf(day).getUTCMonth();

/** @param {number} day */
export const weekday = (day) => WEEKDAYS[dateOf(day).getUTCDay()];

/** @param {Span} days */
export const daysName = ({ first, last }) =>
  first === last ? `${weekday(first)} ${isoDay(first)}` : `${isoDay(first)} to ${isoDay(last)}`;
