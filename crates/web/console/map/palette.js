// The colours that the map, its legend and the panels share.

export const COLOURS = Object.freeze({
  ink: "#0b1219",
  sea: "#0d1b28",
  player: "#ffffff",
  you: "#5eead4",
  loot: "#fcd34d",
  dropped: "#bef264",
  barricade: "#fb923c",
  vehicle: "#f9a8d4",
  object: "#b6c2cf",
  power: "#67e8f9",
  unpowered: "#7c8a99",
  load: "#fb5f6e",
  trail: "#f0abfc",
  shard: "#a78bfa",
});

const SHARD_COLOURS = ["#a78bfa", "#38bdf8", "#f472b6", "#4ade80", "#facc15", "#fb7185", "#2dd4bf", "#fdba74"];
const MOST_REMEMBERED = 256;
/** @type {Map<string, string>} */
const given = new Map();

/** A shard keeps its colour as others come and go. @param {string} id */
export function shardColour(id) {
  let colour = given.get(id);
  if (!colour) {
    if (given.size === MOST_REMEMBERED) given.clear();
    given.set(id, (colour = SHARD_COLOURS[given.size % SHARD_COLOURS.length]));
  }
  return colour;
}

/** @param {V1.Entity} entity */
export function entityColour({ generator, power, vehicleBody }) {
  if (generator) return generator.on && generator.fuel ? COLOURS.power : COLOURS.unpowered;
  if (power) return power.powered ? COLOURS.power : COLOURS.unpowered;
  return vehicleBody ? COLOURS.vehicle : COLOURS.barricade;
}
