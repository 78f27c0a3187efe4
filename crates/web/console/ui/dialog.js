// Asks before something is done, and stays open to say why it failed.

import { h, render } from "./dom.js";
import { actions, button, failure, valuesOf } from "./parts.js";

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {import("./dom.js").Child} text
 * @property {import("./dom.js").Part[]} [fields]
 * @property {string} verb The label of the button that does it.
 * @property {boolean} [isDangerous]
 * @property {boolean} [isForced] There is no way out but to answer.
 * @property {(values: Record<string, string>) => boolean} [isComplete]
 * @property {(values: Record<string, string>) => Promise<unknown>} run
 */

/** @param {Question} question @returns {Promise<boolean>} Whether it was done. */
export function ask({ title, text, fields = [], verb, isDangerous, isForced, isComplete = () => true, run }) {
  let [isRunning, isDone] = [false, false];
  const problem = h("div");
  const submit = h(`button.button.${isDangerous ? "destroy" : "primary"}`, { type: "submit" }, verb);
  const form = /** @type {HTMLFormElement} */ (
    h(
      "form",
      { autocomplete: "off" },
      h("h2", {}, title),
      h("p", {}, text),
      fields,
      problem,
      actions(!isForced && button("Cancel", () => dialog.close()), submit),
    )
  );
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-label": title }, form));
  const enable = () => submit.toggleAttribute("disabled", isRunning || !isComplete(valuesOf(form)));

  form.oninput = enable;
  form.onsubmit = async (event) => {
    event.preventDefault();
    isRunning = true;
    enable();
    render(problem);
    try {
      await run(valuesOf(form));
      isDone = true;
      dialog.close();
    } catch (error) {
      render(problem, failure(error));
    }
    isRunning = false;
    enable();
  };
  enable();
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      // Escape must not hide the outcome of something that is under way.
      if (!isDone && (isForced || isRunning)) return dialog.showModal();
      dialog.remove();
      resolve(isDone);
    };
  });
}
