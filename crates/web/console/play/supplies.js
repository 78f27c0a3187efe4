// What `dev`'s rights as a game server can give the player, chosen from whatever the map's catalogue has.

import { sentence } from "../ui/format.js";
import { toast } from "../ui/toast.js";
import { inWords } from "./refusals.js";

/** @typedef {import("../desk.js").MapMount} MapMount */
/** @typedef {(asset: V1.Asset) => unknown} Wish */

/** @type {Wish[]} */
const KIT = [({ garment, page }) => garment === "GARMENT_BACKPACK" && page?.width, ({ fuelCapacity }) => fuelCapacity];
/** Each with how many metres east and north of the player it stands. @type {[Wish, number, number][]} */
const CAMP = [
  [({ buildable }) => buildable?.storage && !buildable.locked, -3, 0.5],
  [({ buildable }) => buildable?.fuelCapacity, 3, 0.5],
  [({ buildable }) => buildable?.needsPower, 9, 5],
];

/** @param {MapMount} mount @param {Wish} wish */
const assetFor = ({ world }, wish) =>
  [...world.catalogue.assets.values()].find((asset) => !asset.cosmetic && wish(asset))?.id;

/** @param {MapMount} mount @param {V1.ActRequest[]} requests */
async function run({ desk }, requests) {
  if (requests.length === 0) toast("This map’s catalogue has no such items.", "bad");
  try {
    for (const request of requests) {
      const { outcome } = await desk.gateway.call("WorldService/Act", request);
      if (outcome?.refusal) toast(inWords(outcome.refusal), "bad");
    }
  } catch (error) {
    toast(sentence(error), "bad");
  }
}

/** A backpack and a full fuel can. @param {MapMount} mount @param {string} player */
export const grantKit = (mount, player) =>
  run(
    mount,
    KIT.flatMap((wish) => assetFor(mount, wish) ?? []).map((asset) => ({
      player,
      action: { transact: { steps: [{ grant: { item: { asset, origin: "ORIGIN_ADMIN" } } }] } },
    })),
  );

/** A crate, a generator and a lamp. @param {MapMount} mount @param {import("../map/marks.js").Avatar} avatar */
export const buildCamp = (mount, { id: owner, at }) =>
  run(
    mount,
    CAMP.flatMap(([wish, east, north]) => {
      const [asset, position] = [
        assetFor(mount, wish),
        mount.world.groundAt({ x: at.x + east, z: at.z + north }, at.y),
      ];
      const createBarricade = { asset, transform: { position }, ownership: { owner } };
      return asset === undefined ? [] : { map: mount.world.name, action: { createBarricade } };
    }),
  );
