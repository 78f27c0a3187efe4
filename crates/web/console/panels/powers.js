// An operator's powers. Each asks first, and says what came of it.

import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { field } from "../ui/parts.js";
import { toast } from "../ui/toast.js";

/** @typedef {import("../api/gateway.js").Gateway} Gateway */

const BAN_SECONDS = { "For good": 0, "1 hour": 3600, "1 day": 86_400, "7 days": 604_800, "30 days": 2_592_000 };

/** @param {string} label @param {string} name */
const text = (label, name, value = "") =>
  field(label, h("input", { name, value, required: true, spellcheck: "false" }));
const reasonField = () => field("Reason, for the record", h("input", { name: "reason", maxlength: 500 }));
const itemField = (value = "") =>
  field("Item id", h("input", { name: "item", value, required: true, pattern: "[0-9]{1,19}", inputmode: "numeric" }));

/** @param {Gateway} gateway */
export const kick = (gateway, who = "") =>
  ask({
    title: "Kick a player",
    text: "Their session ends. They may log in again.",
    fields: [text("Player", "player", who), reasonField()],
    verb: "Kick",
    async run({ player, reason }) {
      await gateway.call("AdminService/Kick", { player, reason });
      toast(`Kicked ${player}.`);
    },
  });

/** @param {Gateway} gateway */
export const ban = (gateway, who = "") =>
  ask({
    title: "Ban a player",
    text: "Their session ends, and every gateway refuses their logins.",
    fields: [
      text("Player", "player", who),
      field(
        "How long",
        h(
          "select",
          { name: "seconds" },
          Object.entries(BAN_SECONDS).map(([label, value]) => h("option", { value }, label)),
        ),
      ),
      reasonField(),
    ],
    verb: "Ban",
    isDangerous: true,
    async run({ player, seconds, reason }) {
      await gateway.call("AdminService/Ban", { player, seconds, reason });
      toast(`Banned ${player}.`);
    },
  });

/** @param {Gateway} gateway */
export const unban = (gateway, who = "") =>
  ask({
    title: "Lift a ban",
    text: "They may log in again at once.",
    fields: [text("Player", "player", who), reasonField()],
    verb: "Unban",
    async run({ player, reason }) {
      await gateway.call("AdminService/Unban", { player, reason });
      toast(`Lifted the ban on ${player}.`);
    },
  });

/** @param {Gateway} gateway */
export const revoke = (gateway) =>
  ask({
    title: "Revoke tokens",
    text: "Give one token, or a subject to revoke all that it was issued up to now. Their streams end.",
    fields: [
      field("Token", h("input", { name: "token", type: "password" })),
      field("Or subject", h("input", { name: "subject", spellcheck: "false" })),
      reasonField(),
    ],
    verb: "Revoke",
    isDangerous: true,
    isComplete: ({ token, subject }) => Boolean(token) !== Boolean(subject),
    async run({ token, subject, reason }) {
      await gateway.call("AdminService/RevokeToken", token ? { token: token.trim(), reason } : { subject, reason });
      toast(token ? "Revoked the token." : `Revoked the tokens of ${subject}.`);
    },
  });

/** @param {Gateway} gateway */
export const confiscate = (gateway, id = "") =>
  ask({
    title: "Confiscate an item",
    text: "It is taken from wherever it is, and kept aside until you return it.",
    fields: [itemField(id), reasonField()],
    verb: "Confiscate",
    isDangerous: true,
    async run({ item, reason }) {
      await gateway.call("AdminService/Confiscate", { item, reason });
      toast(`Confiscated item ${item}.`);
    },
  });

/** @param {Gateway} gateway */
export const returnItem = (gateway, id = "") =>
  ask({
    title: "Return an item",
    text: "It is moved to the player from wherever it is, and never copied. They need not be online.",
    fields: [itemField(id), text("To player", "player"), reasonField()],
    verb: "Return",
    async run({ item, player, reason }) {
      await gateway.call("AdminService/ReturnItem", { item, player, reason });
      toast(`${player} has item ${item}.`);
    },
  });

/** @param {Gateway} gateway @param {string} where */
export const removeBarricades = (gateway, where, who = "") =>
  ask({
    title: "Remove an owner’s barricades",
    text: "All that they have built on the map is destroyed, and what it held spills. This cannot be undone.",
    fields: [text("Owner", "owner", who), text("Map", "map", where), reasonField()],
    verb: "Remove",
    isDangerous: true,
    async run({ owner, map, reason }) {
      const { removed } = await gateway.call("AdminService/RemoveBarricades", { map, owner, reason });
      toast(`Removed ${count(removed, "barricade")} of ${owner}.`);
    },
  });

/**
 * @param {Gateway} gateway
 * @param {V1.ClearRequest} request
 * @param {string} where Completes "Every item on the ground".
 */
export const clear = (gateway, request, where) =>
  ask({
    title: "Clear this area",
    text: `Every item on the ground ${where} is destroyed. Containers and barricades stay. This cannot be undone.`,
    verb: "Clear",
    isDangerous: true,
    async run() {
      toast(`Cleared ${count((await gateway.call("WorldService/Clear", request)).removed, "item")}.`);
    },
  });
