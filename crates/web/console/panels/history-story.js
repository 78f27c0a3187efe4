// Tells the ledger's moves in words.

import { h } from "../ui/dom.js";
import { capital, coordinates, moment } from "../ui/format.js";
import { facts, link } from "../ui/parts.js";
import { point } from "../world/space.js";

/** @typedef {import("../desk.js").MapMount} MapMount */
/** @typedef {import("../ui/dom.js").Part} Part */

/** The causes whose own word says too little. */
const CAUSES = new Map([
  ["loot", "Spawned as loot"],
  ["taken", "Picked up"],
  ["death", "Lost in a death"],
]);

/** @param {V1.ItemMove} move */
export const nameOf = ({ name, asset }) => name || `Asset ${asset ?? 0}`;

/** @param {V1.ItemMove} move */
export const positionOf = ({ position, to, from }) => position ?? to?.ground ?? from?.ground;

/** @param {V1.ItemMove} move */
function causeOf({ cause = "", from, to }) {
  if (cause === "moved" && from?.container !== to?.container) return to?.container ? "Stored" : "Taken out";
  return CAUSES.get(cause) ?? capital(cause.replace(/[-_]/g, " "));
}

/** @param {MapMount} mount @param {V1.ItemMove} move @param {V1.Vector} position */
function whereabouts({ desk, world }, { mapId }, position) {
  if (mapId === world.info.id) return world.whereabouts(point(position));
  const map = desk.atlas.maps?.find(({ id }) => id === mapId)?.name ?? "a map that has ended";
  return `at ${coordinates(point(position))} on ${map}`;
}

/** @param {MapMount} mount @param {V1.ItemMove} move @param {V1.ItemPlace} place @returns {Part} */
function placeOf(mount, move, { ground, player, container }) {
  if (player) return link(player, () => mount.desk.showPlayer(player));
  if (container) return link(`container ${container}`, () => mount.desk.showHistory({ container }));
  return ground ? `the ground ${whereabouts(mount, move, ground)}` : "the operators’ keeping";
}

/** One line of the timeline. @param {MapMount} mount @param {V1.ItemMove} move @param {boolean} namesItem */
export function moveLine(mount, move, namesItem) {
  const { item, from, to, player, sender, amountBefore, amount } = move;
  const stays = JSON.stringify(from) === JSON.stringify(to);
  const actor = sender || (player !== from?.player && player !== to?.player && player);
  return h(
    "li",
    { "data-key": `${item}:${move.number}` },
    h(
      "p.what",
      {},
      h("strong", {}, causeOf(move)),
      namesItem && link(nameOf(move), () => mount.desk.showHistory({ item })),
      h("time", {}, moment(move.unixMs)),
    ),
    h(
      "p.detail",
      {},
      from && !stays && ["From ", placeOf(mount, move, from)],
      to && [stays ? (to.player ? "With " : "In ") : from ? " to " : "To ", placeOf(mount, move, to)],
      from && to && amountBefore !== amount && ` · amount ${amountBefore ?? 0} to ${amount ?? 0}`,
      actor && [" · by ", h("bdi", {}, actor)],
    ),
  );
}

/**
 * Where an item came from, who has held it and where it is.
 * @param {MapMount} mount @param {V1.ItemMove[]} moves Newest first. @param {boolean} reachesNow
 */
export function itemStory(mount, moves, reachesNow) {
  const [last, first] = [moves[0], moves[moves.length - 1]];
  const start = positionOf(first);
  const holders = new Set(
    [...moves].reverse().flatMap(({ from, to }) => [from?.player ?? [], to?.player ?? []].flat()),
  );
  return facts({
    Now:
      reachesNow &&
      (last.to
        ? [last.to.player ? "With " : last.to.ground ? "On " : "In ", placeOf(mount, last, last.to)]
        : `Gone: ${causeOf(last).toLowerCase()} at ${moment(last.unixMs)}`),
    Origin: first.from
      ? "Before the moves below"
      : `${causeOf(first)}${start ? ` ${whereabouts(mount, first, start)}` : ""}, ${moment(first.unixMs)}`,
    "Held by":
      holders.size === 0
        ? "Nobody"
        : [...holders].map((player, index) => [index > 0 && ", ", link(player, () => mount.desk.showPlayer(player))]),
  });
}
