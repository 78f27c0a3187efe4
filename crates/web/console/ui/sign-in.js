// Asks for an operator's token.

import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { failure, field } from "./parts.js";

/** @type {import("../api/gateway.js").AskForToken} */
export async function askForToken(reason, check) {
  let accepted = "";
  await ask({
    title: "Sign in",
    text: [
      "This cluster needs an operator’s token. It is kept in this tab until you close it. Make one with",
      h("code.command", {}, "worldkeep token --role operator --subject NAME"),
    ],
    fields: [
      reason && failure(reason),
      field("Operator token", h("input", { name: "token", type: "password", required: true })),
    ],
    verb: "Sign in",
    isForced: true,
    run: ({ token }) => check((accepted = token.trim())),
  });
  return accepted;
}
