// The small pieces that panels are made of.

import { h } from "./dom.js";
import { sentence } from "./format.js";

/** @typedef {import("./dom.js").Child} Child */

/** @param {string} label @param {() => unknown} onclick @param {"" | "primary" | "danger" | "small"} [kind] */
export const button = (label, onclick, kind = "") =>
  h(kind ? `button.button.${kind}` : "button.button", { type: "button", onclick }, label);

/** A button that reads as part of a sentence. @param {string} label @param {() => unknown} onclick */
export const link = (label, onclick) => h("button.link", { type: "button", onclick }, h("bdi", {}, label));

/** @param {...Child} children */
export const actions = (...children) => h("div.actions", {}, ...children);

/** @param {string} title @param {...Child} children */
export const section = (title, ...children) =>
  h("section.section", { "aria-label": title, "data-key": title }, h("h3", {}, title), ...children);

/** @param {string} kind @param {string} title @param {Child} [control] */
export const heading = (kind, title, control) =>
  h("header.heading", {}, h("div", {}, h("p.eyebrow", {}, kind), h("h2", {}, title)), control);

/** @param {string} text */
export const empty = (text) => h("p.notice", {}, text);

export const loading = (text = "Loading…") => h("p.notice.loading", {}, text);

/** @param {unknown} error */
export const failure = (error) => h("p.notice.error", { role: "alert" }, sentence(error));

/** @param {string} text @param {"good" | "warn" | "bad" | "plain"} tone */
export const badge = (text, tone) => h(`span.badge.${tone}`, {}, text);

/** @param {string} colour */
export const swatch = (colour) => h("span.swatch", { style: { "--colour": colour } });

/** Names with their values. One with no value is left out. @param {Record<string, Child>} rows */
export const facts = (rows) =>
  h(
    "dl.facts",
    {},
    Object.entries(rows).map(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])),
  );

/** @param {Record<string, string>} figures */
export const stats = (figures) =>
  h(
    "dl.stats",
    {},
    Object.entries(figures).map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/** @param {string} name @param {number} value @param {number} most */
export const meter = (name, value, most) =>
  h("div.meter", {
    role: "meter",
    "aria-label": name,
    "aria-valuenow": value,
    "aria-valuemax": most,
    style: { "--share": Math.min(1, value / (most || 1)) },
  });

/** A line of a list, which leads somewhere.
 * @param {string} key @param {string} colour @param {string} label @param {Child} detail @param {() => unknown} onclick
 */
export const row = (key, colour, label, detail, onclick) =>
  h(
    "button.row",
    { type: "button", "data-key": key, onclick },
    swatch(colour),
    h("bdi.label", {}, label),
    h("span.detail", {}, detail),
  );

/**
 * @param {string[]} titles Those that start with ">" are of numbers.
 * @param {[key: string, ...cells: Child[]][]} rows
 */
export function table(titles, rows) {
  /** @param {string} tag @param {number} column */
  const aligned = (tag, column) => (titles[column].startsWith(">") ? `${tag}.figure` : tag);
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        titles.map((title, column) => h(aligned("th", column), {}, title.replace(">", ""))),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map(([key, ...cells]) =>
        h(
          "tr",
          { "data-key": key },
          cells.map((cell, column) => h(aligned("td", column), {}, cell)),
        ),
      ),
    ),
  );
}

/** @param {string} label @param {Child} control */
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/** A form's values by name. @param {HTMLFormElement} form @returns {Record<string, string>} */
export const valuesOf = (form) =>
  Object.fromEntries([...new FormData(form)].map(([name, value]) => [name, `${value}`]));
