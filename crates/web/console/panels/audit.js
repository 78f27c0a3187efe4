// Runs the audit when asked, since it reads the whole database.

import { h, render } from "../ui/dom.js";
import { moment, number } from "../ui/format.js";
import { badge, failure, loading, section, stats } from "../ui/parts.js";

/** @param {HTMLElement} root @param {import("../api/gateway.js").Gateway} gateway */
export function auditSection(root, gateway) {
  /** @param {import("../ui/dom.js").Child} [outcome] */
  const draw = (outcome, isRunning = false) =>
    render(
      root,
      section(
        "Audit",
        h(
          "div.card",
          {},
          h(
            "div.spread",
            {},
            h(
              "p.detail",
              {},
              "Checks that every item is in exactly one place, where the ledger last put it. Play goes on meanwhile.",
            ),
            h("button.button.primary", { type: "button", disabled: isRunning, onclick: run }, "Run the audit"),
          ),
          outcome,
        ),
      ),
    );

  async function run() {
    draw(loading("Reading one snapshot of the database…"), true);
    draw(await gateway.call("AdminService/Audit", {}).then(report, failure));
  }
  draw();
}

/** @param {V1.AuditResponse} audit */
function report({ items, created, destroyed, duplicated, missing, setAside, lostActions, findings = [] }) {
  return [
    h(
      "p.actions",
      { role: "status" },
      duplicated || missing || lostActions ? badge("Faults were found", "bad") : badge("The world is sound", "good"),
      h("span.detail", {}, `as of ${moment(`${Date.now()}`)}`),
    ),
    stats({
      Items: number(items),
      Created: number(created),
      Destroyed: number(destroyed),
      Duplicated: number(duplicated),
      Missing: number(missing),
      "Set aside": number(setAside),
    }),
    ...findings.map(failure),
  ];
}
