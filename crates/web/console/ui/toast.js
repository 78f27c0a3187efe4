// Short news at the foot of the page.

import { byId, h } from "./dom.js";

const SHOWN_MS = 5000;
const MOST_SHOWN = 3;

/** @param {string} text @param {"good" | "bad"} [tone] */
export function toast(text, tone = "good") {
  const [shelf, note] = [byId("toasts"), h(`p.toast.${tone}`, {}, text)];
  shelf.append(note);
  if (shelf.childElementCount > MOST_SHOWN) shelf.firstElementChild?.remove();
  setTimeout(() => note.remove(), SHOWN_MS);
}
