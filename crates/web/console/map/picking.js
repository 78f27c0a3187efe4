// What is under the pointer, and what to call it.

import { rate, shardName } from "../ui/format.js";
import { isLive } from "../world/mirror.js";
import { HALF_WORLD, around, contains, nearest, regionAt, regionKey } from "../world/space.js";
import { isPartOfPlan } from "./ground.js";

/** @typedef {import("../world/world.js").Thing} Thing */

const REACH_PIXELS = 11;

/**
 * The nearest thing of a layer that is shown, or else the spot itself.
 * @param {import("./view.js").MapView} view @param {number} left @param {number} top @returns {Thing | undefined}
 */
export function pick({ world, camera, layers }, left, top) {
  const [at, reach] = [camera.toWorld(left, top), REACH_PIXELS / camera.scale];
  if (!world || !contains(around({ x: 0, z: 0 }, HALF_WORLD), at)) return undefined;
  /** @param {import("./view.js").Layer} layer @param {Map<string, Thing>} things */
  const shown = (layer, things) => (layers.has(layer) ? [...things.values()] : []);
  const { loot, entities, objects } = world.mirror;
  const isScenery = (/** @type {Thing} */ thing) => world.isInstance && thing.kind === "object" && isPartOfPlan(thing);
  return (
    nearest([...shown("barricades", entities), ...shown("players", world.overview.players)], at, reach) ??
    nearest(shown("loot", loot), at, reach) ??
    nearest(
      shown("objects", objects).filter((thing) => !isScenery(thing)),
      at,
      reach,
    ) ?? { kind: "spot", id: "", at: world.groundAt(at) }
  );
}

/** @param {V1.Entity} entity */
export function entityState(entity) {
  const { generator, power, door, storage, vehicleBody, structure, fitting } = entity;
  if (generator) return isLive(entity) ? "Running" : generator.on ? "Out of fuel" : "Switched off";
  if (door) return fitting?.locks ? "Locked" : door.open ? "Open" : "Shut";
  if (power) return power.powered ? "Powered" : "No power";
  if (storage) return "Container";
  return vehicleBody ? "Vehicle" : structure ? "Structure" : "Barricade";
}

/** @param {import("../world/world.js").World} world @param {Thing} thing @returns {[title: string, detail: string]} */
export function describe({ catalogue, overview }, thing) {
  switch (thing.kind) {
    case "player":
      return [thing.id, "Player"];
    case "loot":
      return [catalogue.name(thing.ground.item?.asset), thing.ground.dropped ? "Dropped item" : "Loot"];
    case "entity":
      return [catalogue.entityName(thing.entity), entityState(thing.entity)];
    case "object":
      return [thing.object.appearance?.name || "Unknown asset", "Level object"];
    case "spot": {
      const region = regionAt(thing.at);
      const [holder, load] = [overview.holders.get(regionKey(region)), overview.load.get(regionKey(region))];
      return [
        `Region ${region.x}, ${region.z}`,
        `${holder ? shardName(holder) : "No shard"} · ${rate(load)} actions/s`,
      ];
    }
  }
}
