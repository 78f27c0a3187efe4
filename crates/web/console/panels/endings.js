// Wipes or deletes a map, once its name has been typed.

import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { field } from "../ui/parts.js";
import { toast } from "../ui/toast.js";

/** @typedef {import("../api/gateway.js").Gateway} Gateway */

const TRAVELLED = "Items that have travelled to other maps stay where they are. This cannot be undone.";

/** @param {string} name */
const nameField = (name) => field(`Type ${name} to confirm`, h("input", { name: "typed", spellcheck: "false" }));

/** @param {string} done @param {V1.MapEnding} [ending] */
function report(done, { finished, destroyedItems, players } = {}) {
  const outcome = `${count(destroyedItems, "item")} destroyed, ${count(players, "player")} affected`;
  toast(`${done}: ${outcome}.${finished ? "" : " The rest goes on in the background."}`);
}

/**
 * The request names the map's id, so that a repeat never wipes its successor.
 * @param {Gateway} gateway
 * @param {V1.MapInfo} map
 */
export const wipe = (gateway, { name = "", id: mapId }) =>
  ask({
    title: `Wipe ${name}`,
    text: `Its loot, barricades, vehicles and instances are destroyed, and its world starts afresh. ${TRAVELLED}`,
    fields: [
      nameField(name),
      h("label.check", {}, h("input", { type: "checkbox", name: "keep" }), "Players keep what they carry"),
    ],
    verb: "Wipe",
    isDangerous: true,
    isComplete: ({ typed }) => typed === name,
    async run({ keep }) {
      const { ending } = await gateway.call("AdminService/WipeMap", {
        map: name,
        mapId,
        keepInventories: Boolean(keep),
      });
      report(`Wiped ${name}`, ending);
    },
  });

/** @param {Gateway} gateway @param {V1.MapInfo} map @param {V1.MapInfo[]} maps */
export function remove(gateway, { name = "", id: mapId, homeMapId }, maps) {
  const refuges = homeMapId ? [] : maps.filter((other) => other.id !== mapId && !other.homeMapId);
  return ask({
    title: `Delete ${name}`,
    text: `It ends for good, with all that lies on it. Its players keep what they carry. ${TRAVELLED}`,
    fields: [
      nameField(name),
      refuges.length > 0 &&
        field(
          "Its players go to",
          h(
            "select",
            { name: "moveTo" },
            refuges.map((other) => h("option", {}, other.name)),
          ),
        ),
    ],
    verb: "Delete",
    isDangerous: true,
    isComplete: ({ typed }) => typed === name,
    async run({ moveTo }) {
      const { ending } = await (homeMapId
        ? gateway.call("InstanceService/DeleteInstance", { name, mapId })
        : gateway.call("AdminService/DeleteMap", { map: name, mapId, moveTo }));
      report(`Deleted ${name}`, ending);
    },
  });
}
