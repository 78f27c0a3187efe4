// One map as the console knows it. It fetches what is in view, and nothing while nobody looks.

import { gathered, repeat } from "../api/timing.js";
import { coordinates, length } from "../ui/format.js";
import { Catalogue, bytesOf } from "./catalogue.js";
import { interestIn } from "./interest.js";
import { Overview } from "./overview.js";
import { boundsOf, distanceAcross, enclosing, nearest, point, regionsUnder } from "./space.js";
import { Terrain } from "./terrain.js";
import { Watcher } from "./watcher.js";

/** @typedef {import("./space.js").Bounds} Bounds */
/** @typedef {import("./space.js").Point} Point */
/** @typedef {import("../api/gateway.js").Gateway} Gateway */
/** @typedef {{ kind: "spot", id: string, at: Point }} Spot */
/**
 * Whatever can be inspected.
 * @typedef {import("./mirror.js").Loot | import("./mirror.js").Entity | import("./mirror.js").LevelObject
 *   | import("./overview.js").Player | Spot} Thing
 */

const OVERVIEW_MS = 1000;
/** However busy the map is, the page follows it no more often than this. */
const CHANGE_MS = 100;
const NEAR_A_PLACE_METRES = 120;
const WITHIN_SIGHT_OF_A_PLACE_METRES = 600;

/** Fires "change" when what it knows does. */
export class World extends EventTarget {
  overview = new Overview();
  /** The regions that are fetched. @type {import("./watcher.js").Interest} */
  interest = new Map();
  /** @type {unknown} */
  #overviewError;
  /** @type {Bounds | undefined} */
  #regionsInView;
  #life = new AbortController();
  #changed = gathered(CHANGE_MS, () => this.dispatchEvent(new Event("change")));
  #watcher;
  #pollNow;

  /** @param {Gateway} gateway @param {V1.MapInfo} info */
  static async load(gateway, info) {
    const map = info.name ?? "";
    const [catalogue, backdrop] = await Promise.all([
      Catalogue.load(gateway, map),
      gateway.call("AdminService/GetBackdrop", { map }),
    ]);
    const { png, area = {} } = backdrop.picture ?? {};
    // A picture that cannot be decoded must not keep an operator from the map.
    const image = png ? await createImageBitmap(new Blob([bytesOf(png)])).catch(() => undefined) : undefined;
    return new World(gateway, info, catalogue, backdrop, image && { image, bounds: boundsOf(area) });
  }

  /**
   * @param {Gateway} gateway @param {V1.MapInfo} info @param {Catalogue} catalogue
   * @param {V1.GetBackdropResponse} backdrop @param {{ image: ImageBitmap, bounds: Bounds }} [picture]
   */
  constructor(gateway, info, catalogue, { relief, boxes = [], extent }, picture) {
    super();
    this.info = info;
    this.name = info.name ?? "";
    this.isInstance = Boolean(info.homeMapId);
    this.catalogue = catalogue;
    this.picture = picture;
    this.terrain = relief && new Terrain(relief);
    this.boxes = boxes;
    const { west, south, east, north } = boundsOf(extent ?? {});
    const corners = [point({ x: west, z: south }), point({ x: east, z: north })];
    /** The part that has loot, spawns or named places. */
    this.extent = enclosing([...corners, ...catalogue.places.map(({ at }) => at)]);
    this.#watcher = new Watcher(gateway, this.name, this.#changed);
    this.mirror = this.#watcher.mirror;
    this.#pollNow = repeat(this.#life.signal, OVERVIEW_MS, () => this.#poll(gateway));
  }

  /**
   * @param {Bounds | undefined} view Absent while nobody looks.
   * @param {{ contents: boolean, objects: boolean }} wants
   */
  lookAt(view, { contents, objects }) {
    const regions = view && regionsUnder(view);
    if (JSON.stringify(regions) !== JSON.stringify(this.#regionsInView)) this.#pollNow();
    this.#regionsInView = regions;
    this.interest = view && (contents || objects) ? interestIn(view, this.extent, objects) : new Map();
    this.#watcher.watch(this.interest);
    this.#changed();
  }

  /** Why what it shows may be out of date. */
  get error() {
    return this.#overviewError ?? this.#watcher.error;
  }

  close() {
    this.#life.abort();
    this.#watcher.watch(new Map());
  }

  /**
   * The point on the ground. With no terrain, it is as high as whatever lies nearest.
   * @param {{ x: number, z: number }} at
   */
  groundAt({ x, z }, otherwise = 0) {
    const y = this.terrain?.heightAt(x, z) ?? NaN;
    if (!Number.isNaN(y)) return { x, y, z };
    const { loot, entities } = this.mirror;
    const neighbour = nearest([...loot.values(), ...entities.values(), ...this.catalogue.places], { x, z }, Infinity);
    return { x, y: neighbour?.at.y ?? otherwise, z };
  }

  /** Such as "near Fourways". @param {Point} at */
  whereabouts(at) {
    const place = nearest(this.catalogue.places, at, WITHIN_SIGHT_OF_A_PLACE_METRES);
    if (!place) return `at ${coordinates(at)}`;
    const metres = distanceAcross(place.at, at);
    return `${metres < NEAR_A_PLACE_METRES ? "near" : `${length(metres)} from`} ${place.name}`;
  }

  /** The thing as it is now, if it is in view. @param {Thing} thing @returns {Thing | undefined} */
  find(thing) {
    const { loot, entities: entity, objects: object } = this.mirror;
    return thing.kind === "spot"
      ? thing
      : { loot, entity, object, player: this.overview.players }[thing.kind].get(thing.id);
  }

  /** @param {Gateway} gateway */
  async #poll(gateway) {
    const regions = this.#regionsInView;
    if (!regions) return;
    const [least, most] = [
      { x: regions.west, z: regions.south },
      { x: regions.east, z: regions.north },
    ];
    try {
      const response = await gateway.call("AdminService/GetOverview", { map: this.name, least, most });
      if (this.overview.apply(regions, response, Date.now()) || this.#overviewError) this.#changed();
      this.#overviewError = undefined;
    } catch (error) {
      this.#overviewError = error;
      this.#changed();
    }
  }
}
