// Points, rectangles and the 64 × 64 regions of a map.

export const REGION_METRES = 128;
export const REGIONS_ACROSS = 64;
export const HALF_WORLD = (REGION_METRES * REGIONS_ACROSS) / 2;

/** @typedef {{ x: number, y: number, z: number }} Point */
/**
 * Metres, or regions with both ends counted.
 * @typedef {{ west: number, south: number, east: number, north: number }} Bounds
 */

/** @param {number} value @param {number} least @param {number} most */
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @param {V1.Vector} [vector] @returns {Point} */
export const point = ({ x = 0, y = 0, z = 0 } = {}) => ({ x, y, z });

/** @param {Point} a @param {Point} b */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);

/** @param {{ x: number, z: number }} a @param {{ x: number, z: number }} b */
export const distanceAcross = (a, b) => Math.hypot(a.x - b.x, a.z - b.z);

/**
 * The nearest as seen from above, if any is within reach.
 * @template {{ at: Point }} T @param {Iterable<T>} things @param {{ x: number, z: number }} to @param {number} reach
 */
export function nearest(things, to, reach) {
  /** @type {T | undefined} */
  let best;
  for (const thing of things) {
    const metres = distanceAcross(thing.at, to);
    if (metres <= reach) [best, reach] = [thing, metres];
  }
  return best;
}

/** A region as one number, which is how the console keeps them. @param {V1.Region} [region] */
export const regionKey = ({ x = 0, z = 0 } = {}) => x * REGIONS_ACROSS + z;

/** @param {number} key */
export const regionOfKey = (key) => ({ x: Math.floor(key / REGIONS_ACROSS), z: key % REGIONS_ACROSS });

/** @param {number} metres */
const regionIndex = (metres) => clamp(Math.floor((metres + HALF_WORLD) / REGION_METRES), 0, REGIONS_ACROSS - 1);

/** @param {{ x: number, z: number }} at */
export const regionAt = ({ x, z }) => ({ x: regionIndex(x), z: regionIndex(z) });

/** The regions that a rectangle touches. @param {Bounds} metres @returns {Bounds} */
export const regionsUnder = ({ west, south, east, north }) => ({
  west: regionIndex(west),
  south: regionIndex(south),
  east: regionIndex(east),
  north: regionIndex(north),
});

/** By x and then by z, as the API lists them. @param {Bounds} regions */
export function regionKeys({ west, south, east, north }) {
  const keys = [];
  for (let x = west; x <= east; x++) for (let z = south; z <= north; z++) keys.push(regionKey({ x, z }));
  return keys;
}

/** @param {number} key @returns {Bounds} */
export function regionBounds(key) {
  const { x, z } = regionOfKey(key);
  const [west, south] = [x * REGION_METRES - HALF_WORLD, z * REGION_METRES - HALF_WORLD];
  return { west, south, east: west + REGION_METRES, north: south + REGION_METRES };
}

/** @param {Bounds} a @param {Bounds} b @returns {Bounds} */
export const overlap = (a, b) => ({
  west: Math.max(a.west, b.west),
  south: Math.max(a.south, b.south),
  east: Math.min(a.east, b.east),
  north: Math.min(a.north, b.north),
});

/** @param {Bounds} bounds @param {{ x: number, z: number }} at */
export const contains = ({ west, south, east, north }, { x, z }, margin = 0) =>
  x >= west - margin && x <= east + margin && z >= south - margin && z <= north + margin;

/** @param {{ x: number, z: number }} centre @param {number} reach @returns {Bounds} */
export const around = ({ x, z }, reach) => ({ west: x - reach, south: z - reach, east: x + reach, north: z + reach });

/** @param {Point[]} points @returns {Bounds} */
export function enclosing(points, margin = 0) {
  const bounds = { west: Infinity, south: Infinity, east: -Infinity, north: -Infinity };
  for (const { x, z } of points) {
    bounds.west = Math.min(bounds.west, x - margin);
    bounds.south = Math.min(bounds.south, z - margin);
    bounds.east = Math.max(bounds.east, x + margin);
    bounds.north = Math.max(bounds.north, z + margin);
  }
  return bounds;
}

/** @param {V1.Footprint} footprint @returns {Bounds} */
export function boundsOf({ centre, size }) {
  const [{ x, z }, { x: width, z: depth }] = [point(centre), point(size)];
  return { west: x - width / 2, south: z - depth / 2, east: x + width / 2, north: z + depth / 2 };
}
