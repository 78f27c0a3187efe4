// Who holds and who plays in the regions in view, as `GetOverview` last said.

import { point, regionKey, regionKeys } from "./space.js";

/** @typedef {import("./space.js").Point} Point */
/** @typedef {{ kind: "player", id: string, at: Point, before: Point }} Player */

/** How long a region that has changed hands stands out. */
export const HANDOVER_MS = 4000;

export class Overview {
  /** The map's shards, oldest first. @type {string[]} */
  shards = [];
  /** Each region's shard; empty for none. @type {Map<number, string>} */
  holders = new Map();
  /** When each region last changed hands, if lately. @type {Map<number, number>} */
  handovers = new Map();
  /** @type {{ regions: number, unixMs: number } | undefined} */
  lastHandover;
  /** Actions a second. @type {Map<number, number>} */
  load = new Map();
  /** @type {Map<string, Player>} */
  players = new Map();
  #lastText = "";

  /**
   * @param {import("./space.js").Bounds} regions @param {V1.GetOverviewResponse} response @param {number} now
   * @returns {boolean} Whether anything differs.
   */
  apply(regions, response, now) {
    const { shards = [], holders = [], activity = [], players = [] } = response;
    const text = JSON.stringify([regions, response]);
    const hasTails = [...this.players.values()].some(({ at, before }) => at.x !== before.x || at.z !== before.z);
    if (text === this.#lastText && !hasTails) return false;
    this.#lastText = text;

    const before = this.holders;
    this.shards = shards;
    this.holders = new Map(regionKeys(regions).map((key, index) => [key, shards[holders[index] - 1] ?? ""]));
    const moved = [...this.holders].filter(([key, shard]) => shard && before.has(key) && before.get(key) !== shard);
    for (const [key] of moved) this.handovers.set(key, now);
    if (moved.length) this.lastHandover = { regions: moved.length, unixMs: now };

    this.load = new Map(activity.map(({ region, actionsPerSecond = 0 }) => [regionKey(region), actionsPerSecond]));
    this.players = new Map(
      players.map(({ player: id = "", position }) => {
        const at = point(position);
        return [id, { kind: "player", id, at, before: this.players.get(id)?.at ?? at }];
      }),
    );
    return true;
  }

  /** @param {number} now */
  forgetOldHandovers(now) {
    for (const [key, when] of this.handovers) if (now - when > HANDOVER_MS) this.handovers.delete(key);
  }
}
