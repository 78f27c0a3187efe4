// Numbers, times and errors, for people.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });
const DATE = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });

/** @param {number | string} [value] */
export const number = (value = 0) => WHOLE.format(Number(value));

/** @param {number} [perSecond] */
export const rate = (perSecond = 0) => (perSecond < 100 ? perSecond.toFixed(1) : number(perSecond));

/** @param {number | string | undefined} value @param {string} noun */
export const count = (value, noun) => `${number(value)} ${noun}${Number(value) === 1 ? "" : "s"}`;

/** @param {number} metres */
export const length = (metres) => (metres < 1000 ? `${number(metres)} m` : `${+(metres / 1000).toFixed(1)} km`);

/** @param {{ x: number, y: number, z: number }} point */
export const coordinates = ({ x, y, z }) => [x, y, z].map((metres) => Math.round(metres) || 0).join(", ");

/** With the date, unless it is today's. @param {string} [unixMs] */
export function moment(unixMs) {
  const date = new Date(Number(unixMs ?? 0));
  if (Number.isNaN(date.valueOf())) return "the far future";
  return (date.toDateString() === new Date().toDateString() ? CLOCK : DATE).format(date);
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${+(seconds / 3600).toFixed(1)} h`;
}

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {string} text @param {number} most */
export const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** @param {unknown} error */
export const sentence = (error) => capital(error instanceof Error ? error.message : `${error}`).replace(/\.?$/, ".");

/** By the start of its id, which the commands take too. @param {string} [id] */
export const shardName = (id = "") => `Shard ${id.slice(0, 4)}`;
