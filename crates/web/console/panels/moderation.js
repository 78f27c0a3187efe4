// The page of an operator's powers, the bans that hold, and the log of what was done.

import { h, render } from "../ui/dom.js";
import { capital, moment } from "../ui/format.js";
import { actions, button, empty, heading, link, section, table } from "../ui/parts.js";
import { Live } from "./live.js";
import { ban, confiscate, kick, removeBarricades, returnItem, revoke, unban } from "./powers.js";

const REFRESH_MS = 5000;
const PAGE_DEEDS = 25;
const PAGE_BANS = 1000;

/** @param {import("../desk.js").Mount} mount */
export function moderationPage({ root, signal, desk }) {
  const { gateway } = desk;
  // Where each page before the present one, and then that one, starts.
  const [banPages, deedPages] = [[""], ["0"]];
  const bans = new Live(
    signal,
    REFRESH_MS,
    () => gateway.call("AdminService/ListBans", { afterPlayer: banPages.at(-1) }),
    draw,
  );
  const deeds = new Live(
    signal,
    REFRESH_MS,
    () => gateway.call("AdminService/ListDeeds", { beforeId: deedPages.at(-1), limit: PAGE_DEEDS }),
    draw,
  );
  const refresh = () => [bans, deeds].forEach((list) => list.refresh());

  /** @param {string} title @param {string} detail @param {() => Promise<boolean>} use */
  const power = (title, detail, use) =>
    h(
      "button.power",
      { type: "button", onclick: () => use().then(refresh) },
      h("strong", {}, title),
      h("span.detail", {}, detail),
    );

  /** @param {string[]} pages @param {string | false | undefined} next */
  const pager = (pages, next) =>
    (pages.length > 1 || next) &&
    actions(
      pages.length > 1 && button("Previous page", () => (pages.pop(), refresh())),
      next && button("Next page", () => (pages.at(-1) !== next && pages.push(next), refresh())),
    );

  /** @param {V1.ListBansResponse} response */
  const banList = ({ bans: page = [] }) => [
    page.length === 0
      ? empty("Nobody is banned.")
      : table(
          ["Player", "Reason", "By", "Since", "Until", ">"],
          page.map(({ player = "", reason, operator, unixMs, untilUnixMs }) => [
            player,
            link(player, () => desk.showPlayer(player)),
            reason,
            operator,
            moment(unixMs),
            untilUnixMs ? moment(untilUnixMs) : "For good",
            actions(button("Unban…", () => unban(gateway, player).then(refresh))),
          ]),
        ),
    pager(banPages, page.length === PAGE_BANS && page.at(-1)?.player),
  ];

  /** @param {V1.ListDeedsResponse} response */
  const deedList = ({ deeds: page = [] }) => [
    page.length === 0
      ? empty("No deeds are recorded here.")
      : table(
          ["When", "Operator", "Deed", "Target", "Reason", "Result"],
          page.map(({ id = "", unixMs, operator, kind = "", target, reason, result }) => [
            id,
            moment(unixMs),
            operator,
            capital(kind.replace(/[-_]/g, " ")),
            target,
            reason,
            result,
          ]),
        ),
    pager(deedPages, page.length === PAGE_DEEDS && page.at(-1)?.id),
  ];

  function draw() {
    render(
      root,
      heading("Operators", "Moderation"),
      h(
        "div.powers",
        {},
        power("Kick a player", "End their session.", () => kick(gateway)),
        power("Ban a player", "Keep them out, on every gateway.", () => ban(gateway)),
        power("Revoke tokens", "Refuse one token, or all of a subject’s.", () => revoke(gateway)),
        power("Confiscate an item", "Take it from wherever it is.", () => confiscate(gateway)),
        power("Return an item", "Move it to a player, online or not.", () => returnItem(gateway)),
        power("Remove barricades", "Destroy all that one owner built on a map.", () =>
          removeBarricades(gateway, desk.atlas.chosen),
        ),
      ),
      section("Bans", bans.show(banList)),
      section("Log of deeds", deeds.show(deedList)),
    );
  }
  draw();
}
