// The cluster's maps, and the one that is open.

import { repeat } from "../api/timing.js";
import { World } from "./world.js";

const LIST_MS = 3000;

/** Fires "change" when the list or the open map does. A map that is wiped or imported again is opened afresh. */
export class Atlas extends EventTarget {
  /** Absent until the first answer. @type {V1.MapInfo[] | undefined} */
  maps;
  /** @type {World | undefined} */
  world;
  /** @type {unknown} */
  error;
  #gateway;

  /** @param {import("../api/gateway.js").Gateway} gateway @param {string} chosen */
  constructor(gateway, chosen) {
    super();
    this.#gateway = gateway;
    this.chosen = chosen;
    this.refresh = repeat(new AbortController().signal, LIST_MS, () => this.#poll());
  }

  /** @param {string} name */
  choose(name) {
    if (name === this.chosen) return;
    this.chosen = name;
    this.#open(undefined);
    this.refresh();
  }

  async #poll() {
    try {
      const { maps = [] } = await this.#gateway.call("WorldService/ListMaps", {});
      this.maps = maps;
      /** @type {V1.MapInfo | undefined} */
      const info = maps.find(({ name }) => name === this.chosen) ?? maps[0];
      this.chosen = info?.name ?? this.chosen;
      if (info?.id !== this.world?.info.id || info?.contentVersion !== this.world?.info.contentVersion) {
        this.#open(undefined);
        const world = info && (await World.load(this.#gateway, info));
        if (world?.name === this.chosen) this.#open(world);
        else world?.close();
      }
      this.error = undefined;
    } catch (error) {
      this.error = error;
    }
    this.dispatchEvent(new Event("change"));
  }

  /** @param {World | undefined} world */
  #open(world) {
    this.world?.close();
    this.world = world;
    this.error = undefined;
    this.dispatchEvent(new Event("change"));
  }
}
