// The form that asks for a history.

import { h, render } from "../ui/dom.js";
import { coordinates } from "../ui/format.js";
import { field, valuesOf } from "../ui/parts.js";
import { point } from "../world/space.js";

/** @typedef {Omit<V1.GetHistoryRequest, "limit" | "page">} Query */
/** @typedef {"item" | "player" | "container" | "area"} Subject */

const ID = "\\s*[0-9]{1,19}\\s*";
const DECIMAL = "\\s*-?[0-9]+(\\.[0-9]+)?\\s*";
/** @type {Record<Subject, { title: string, label: string, pattern?: string }>} */
const SUBJECTS = {
  item: { title: "Item", label: "Item id", pattern: ID },
  player: { title: "Player", label: "Player’s name" },
  container: { title: "Container", label: "Container id", pattern: ID },
  area: { title: "Area", label: "Centre: x, y, z", pattern: [DECIMAL, DECIMAL, DECIMAL].join(",") },
};
const NAMES = /** @type {Subject[]} */ (Object.keys(SUBJECTS));

/** As a `datetime-local` input has it. @param {string} [unixMs] */
function localTime(unixMs) {
  const date = new Date(Number(unixMs));
  return unixMs ? new Date(date.valueOf() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : "";
}

/** @param {Subject} subject @param {Record<string, string>} values @param {string} map @returns {Query} */
function queryOf(subject, { value, radius, since, until }, map) {
  const times = {
    sinceUnixMs: since ? `${Math.max(0, Date.parse(since))}` : undefined,
    // Up to the end of that minute.
    untilUnixMs: until ? `${Math.max(1, Date.parse(until) + 59_999)}` : undefined,
  };
  if (subject !== "area") return { [subject]: subject === "player" ? value : value.trim(), ...times };
  const [x, y, z] = value.split(",").map(Number);
  return { map, area: { centre: { x, y, z }, radius: Number(radius) }, ...times };
}

/** @param {import("../desk.js").MapMount} mount @param {Query} query What it starts with. */
export function queryForm({ desk, world }, query) {
  const form = /** @type {HTMLFormElement} */ (h("form.query", { autocomplete: "off" }));
  let subject = NAMES.find((name) => query[name]) ?? "item";
  let hasTimes = Boolean(query.sinceUnixMs || query.untilUnixMs);

  function draw() {
    const { label, pattern } = SUBJECTS[subject];
    const value =
      subject === "area"
        ? coordinates(query.area ? point(query.area.centre) : world.groundAt(desk.view.camera))
        : query[subject];
    render(
      form,
      h(
        "div.segments",
        { role: "group", "aria-label": "History of" },
        NAMES.map((name) =>
          h(
            "button",
            { type: "button", "aria-pressed": `${name === subject}`, onclick: () => ((subject = name), draw()) },
            SUBJECTS[name].title,
          ),
        ),
      ),
      h(
        "div.inputs",
        { "data-key": subject },
        field(label, h("input", { name: "value", value, pattern, required: true, spellcheck: "false" })),
        subject === "area" &&
          field(
            "Radius, m",
            h("input", { name: "radius", type: "number", min: 1, required: true, value: query.area?.radius ?? 50 }),
          ),
        h("button.button.primary", { type: "submit" }, "Search"),
      ),
      hasTimes
        ? h(
            "div.inputs.times",
            { "data-key": "times" },
            field("From", h("input", { name: "since", type: "datetime-local", value: localTime(query.sinceUnixMs) })),
            field("Until", h("input", { name: "until", type: "datetime-local", value: localTime(query.untilUnixMs) })),
          )
        : h("button.link", { type: "button", onclick: () => ((hasTimes = true), draw()) }, "Limit the time"),
    );
  }
  form.onsubmit = (event) => {
    event.preventDefault();
    desk.showHistory(queryOf(subject, valuesOf(form), world.name));
  };
  draw();
  return form;
}
