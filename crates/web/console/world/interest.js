// Decides which regions to fetch for a view.

import { contains, overlap, regionKeys, regionOfKey, regionsUnder } from "./space.js";

/** A wider view fetches no loot and no barricades. */
const MOST_REGIONS = 160;
/** Real maps have far more objects than items. */
const MOST_REGIONS_WITH_OBJECTS = 64;

/** @typedef {import("./space.js").Bounds} Bounds */

/**
 * @param {Bounds} view
 * @param {Bounds} extent The part of the map that has anything. A wide view fetches only what it shows of that.
 * @param {boolean} wantsObjects
 * @returns {import("./watcher.js").Interest}
 */
export function interestIn(view, extent, wantsObjects) {
  const regions = [regionsUnder(view), overlap(regionsUnder(view), regionsUnder(extent))].find(
    (candidate) => regionKeys(candidate).length <= MOST_REGIONS,
  );
  if (!regions) return new Map();
  const keys = regionKeys(regions);
  const hasObjects = wantsObjects && keys.length <= MOST_REGIONS_WITH_OBJECTS;
  // Objects come at least one region around, so only the inner regions ask for them.
  const askers = inner(regions);
  return new Map(keys.map((key) => [key, hasObjects && contains(askers, regionOfKey(key)) ? 1 : 0]));
}

/** @param {Bounds} regions @returns {Bounds} */
function inner({ west, south, east, north }) {
  /** @param {number} least @param {number} most */
  const inset = (least, most) => (most - least < 2 ? [least, least] : [least + 1, most - 1]);
  [west, east] = inset(west, east);
  [south, north] = inset(south, north);
  return { west, south, east, north };
}
