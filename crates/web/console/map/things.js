// The layers of things: loot, barricades, power, players, and their names.

import { clip } from "../ui/format.js";
import { isLive } from "../world/mirror.js";
import { clamp, distance, distanceAcross } from "../world/space.js";
import { COLOURS, entityColour } from "./palette.js";

/** @typedef {import("./pen.js").Pen} Pen */
/** @typedef {import("../world/world.js").World} World */
/** @typedef {import("../world/mirror.js").Entity} Entity */

const LONGEST_RANGE_METRES = 256;
/** A longer tail would look like a thing of its own. */
const LONGEST_TAIL_PIXELS = 30;
const BOLT = [
  [0.15, -0.7],
  [-0.42, 0.12],
  [-0.04, 0.12],
  [-0.15, 0.7],
  [0.42, -0.12],
  [0.04, -0.12],
];
/** Pixels a metre from which each kind is named. */
const NAMED_FROM = { players: 1.5, machines: 6, entities: 7, objects: 7, loot: 16 };

/** The consumers in view that a generator reaches. @param {World} world @param {Entity} generator */
export const consumersOf = (world, { at, entity }) =>
  [...world.mirror.entities.values()].filter(
    (other) => other.entity.power && distance(other.at, at) < (entity.generator?.range ?? 0),
  );

/** @param {Pen} pen @param {World} world */
export function drawLoot(pen, { mirror }) {
  const radius = clamp(0.9 + pen.scale * 0.45, 1.3, 4);
  for (const { at, ground } of pen.visible(mirror.loot.values())) {
    pen.begin().circle(at, radius);
    if (radius > 2) pen.stroke(COLOURS.ink, 2, 0.6);
    pen.fill(ground.dropped ? COLOURS.dropped : COLOURS.loot);
  }
}

/** @param {Pen} pen @param {World} world */
export function drawBarricades(pen, { mirror }) {
  const size = clamp(4 + pen.scale * 1.4, 5, 16);
  for (const { at, entity } of pen.visible(mirror.entities.values())) {
    const [yaw, colour] = [entity.transform?.rotation?.y, entityColour(entity)];
    pen.begin();
    if (entity.generator) pen.circle(at, size * 0.7);
    else if (entity.power) pen.circle(at, size * 0.38);
    else if (entity.storage) pen.box(at, size, size, yaw);
    else if (entity.vehicleBody) pen.box(at, size * 0.8, size * 1.6, yaw);
    else if (entity.door) pen.box(at, size * 1.4, size * 0.4, yaw);
    else pen.box(at, size * 0.6, size * 0.6, yaw);
    const isFaint = entity.structure || (entity.plain && !entity.power) || entity.door?.open;
    pen.stroke(COLOURS.ink, 2, 0.7).fill(entity.fitting?.locks ? COLOURS.load : colour, isFaint ? 0.6 : 1);
    if (size < 8) continue;
    if (entity.generator)
      pen
        .begin()
        .polygon(
          at,
          BOLT.map((corner) => corner.map((part) => part * size * 0.7)),
        )
        .fill(COLOURS.ink);
    if (entity.storage)
      pen
        .begin()
        .box(at, size * 0.55, size * 0.14, yaw)
        .fill(COLOURS.ink, 0.7);
  }
}

/** @param {Pen} pen @param {World} world */
export function drawPower(pen, world) {
  for (const generator of pen.visible(world.mirror.entities.values(), LONGEST_RANGE_METRES)) {
    const radius = (generator.entity.generator?.range ?? 0) * pen.scale;
    if (!radius) continue;
    pen.begin().circle(generator.at, radius);
    if (!isLive(generator.entity)) {
      pen.stroke(COLOURS.power, 1, 0.35, [3, 5]);
      continue;
    }
    pen.fill(COLOURS.power, 0.12).stroke(COLOURS.power, 1.25, 0.75).begin();
    for (const { at } of consumersOf(world, generator)) pen.line([generator.at, at]);
    pen.stroke(COLOURS.power, 1, 0.6);
  }
}

/** @param {Pen} pen @param {import("../world/overview.js").Player[]} players */
export function drawPlayers(pen, players) {
  const radius = clamp(2.8 + pen.scale * 0.7, 3, 6);
  for (const { at, before } of players) {
    if (distanceAcross(at, before) * pen.scale < LONGEST_TAIL_PIXELS)
      pen
        .begin()
        .line([before, at])
        .stroke(COLOURS.player, radius * 0.7, 0.3);
    pen.begin().circle(at, radius).stroke(COLOURS.ink, 3, 0.8).fill(COLOURS.player);
  }
}

/** @param {Pen} pen @param {World} world */
export function namePlaces(pen, { catalogue, isInstance }) {
  for (const { name, at } of pen.visible(catalogue.places)) {
    // An instance names its machines as places too.
    const isMachine = isInstance && !name.startsWith("ZONE_");
    if (!isMachine) pen.label(at, clip(name, 40), { colour: "#f1f5f9", size: 13, weight: 600, down: -22 });
    else if (pen.scale >= NAMED_FROM.machines) pen.label(at, name, { colour: COLOURS.object, size: 10, down: -12 });
  }
}

/**
 * @param {Pen} pen
 * @param {World} world
 * @param {Set<string>} layers
 * @param {import("../world/overview.js").Player[]} players
 */
export function nameThings(pen, { mirror, catalogue, isInstance }, layers, players) {
  if (pen.scale >= NAMED_FROM.players) {
    for (const { id, at } of players) pen.label(at, clip(id, 24), { colour: COLOURS.player, down: -14 });
  }
  if (pen.scale >= NAMED_FROM.entities && layers.has("barricades")) {
    for (const { at, entity } of pen.visible(mirror.entities.values())) {
      pen.label(at, clip(catalogue.entityName(entity), 24), { colour: "#fed7aa", size: 10, down: 19 });
    }
  }
  if (pen.scale >= NAMED_FROM.loot && layers.has("loot")) {
    for (const { at, ground } of pen.visible(mirror.loot.values())) {
      pen.label(at, clip(catalogue.name(ground.item?.asset), 24), { colour: "#fef3c7", size: 10, down: 13 });
    }
  }
  if (pen.scale >= NAMED_FROM.objects && layers.has("objects") && !isInstance) {
    for (const { at, object } of pen.visible(mirror.objects.values())) {
      pen.label(at, clip(object.appearance?.name ?? "", 24), { colour: COLOURS.object, size: 10, down: 17 });
    }
  }
}
