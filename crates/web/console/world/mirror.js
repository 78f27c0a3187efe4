// What a stream has said about the regions that it watches.

import { point, regionKey, regionOfKey } from "./space.js";

/** @typedef {{ id: string, region: number, at: import("./space.js").Point }} Placed */
/** @typedef {Placed & { kind: "loot", ground: V1.GroundItem }} Loot */
/** @typedef {Placed & { kind: "entity", entity: V1.Entity }} Entity */
/** @typedef {Placed & { kind: "object", object: V1.LevelObject }} LevelObject */

/** @param {Placed} placed @returns {V1.Target} */
export const targetOf = ({ id, region }) => ({ id, region: regionOfKey(region) });

/** @param {V1.Entity} entity */
export const isLive = ({ generator }) => Boolean(generator?.on && generator.fuel);

export class Mirror {
  /** @type {Map<string, Loot>} */
  loot = new Map();
  /** Without the barricades on vehicles, whose positions are not the map's. @type {Map<string, Entity>} */
  entities = new Map();
  /** Without buildables, which are entities too. @type {Map<string, LevelObject>} */
  objects = new Map();
  /** Rises when `objects` may have changed. */
  objectsVersion = 0;

  clear() {
    for (const layer of [this.loot, this.entities, this.objects]) layer.clear();
    this.objectsVersion++;
  }

  /** @param {V1.Event} event @returns {boolean} Whether it was about regions. */
  apply({ regionSnapshot: snapshot, regionChange: change, regionLeft: left, resync }) {
    const at = snapshot?.at ?? change?.at ?? left;
    if (resync) this.clear();
    if (!at) return Boolean(resync);
    const region = regionKey(at.region);
    const layer = this.#layer(at.layer);
    if (layer === this.objects) this.objectsVersion++;

    const isAfresh = left || change?.cleared || (snapshot && !snapshot.piece);
    const removed = isAfresh
      ? layer.keys()
      : [
          ...(change?.removed ?? []).map(({ item }) => item ?? "0"),
          ...(change?.removedEntities ?? []),
          ...(change?.removedObjects ?? []),
        ];
    // What has moved may be in its new region already.
    for (const id of removed) if (layer.get(id)?.region === region) layer.delete(id);

    for (const ground of snapshot?.items ?? change?.added?.map(({ item }) => item ?? {}) ?? []) {
      const id = ground.item?.id ?? "0";
      this.loot.set(id, { kind: "loot", id, region, at: point(ground.position), ground });
    }
    for (const entity of (snapshot ?? change)?.entities ?? []) {
      const { id = "0", transform, vehicle } = entity;
      if (!vehicle) this.entities.set(id, { kind: "entity", id, region, at: point(transform?.position), entity });
    }
    for (const object of (snapshot ?? change)?.objects ?? []) {
      const { id = "0", transform, asset } = object;
      if (!asset?.buildable)
        this.objects.set(id, { kind: "object", id, region, at: point(transform?.position), object });
    }
    return true;
  }

  /** @param {V1.Layer} [layer] @returns {Map<string, Placed>} */
  #layer(layer) {
    if (layer === "LAYER_OBJECTS") return this.objects;
    return layer === "LAYER_ENTITIES" ? this.entities : this.loot;
  }
}
