// A map's kinds of items and objects, and its named places.

import { point } from "./space.js";

/** @param {string} [base64] */
export const bytesOf = (base64 = "") => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

export class Catalogue {
  /** @type {Map<number, V1.Asset>} */
  assets = new Map();
  /** @type {{ name: string, at: import("./space.js").Point }[]} */
  places = [];

  /** @param {import("../api/gateway.js").Gateway} gateway @param {string} map */
  static async load(gateway, map) {
    const catalogue = new Catalogue();
    let firstAsset = 0;
    do {
      const page = await gateway.call("WorldService/GetCatalogue", { map, firstAsset });
      for (const asset of page.assets ?? []) catalogue.assets.set(asset.id ?? 0, asset);
      for (const { name = "", position } of page.places ?? []) catalogue.places.push({ name, at: point(position) });
      firstAsset = page.nextAsset ?? 0;
    } while (firstAsset);
    return catalogue;
  }

  /** @returns {V1.Asset} */
  asset(id = 0) {
    return this.assets.get(id) ?? {};
  }

  name(id = 0) {
    return this.asset(id).name || `Asset ${id}`;
  }

  /** @param {V1.Entity} entity */
  entityName({ asset, fitting, vehicleBody, fixture }) {
    if (vehicleBody) return `Vehicle ${asset ?? 0}`;
    return fixture ? "Powered object" : fitting?.name || this.name(asset);
  }

  /** The fuel in a can. @param {V1.Item} item */
  fuel({ asset, state }) {
    const [low = 0, high = 0] = this.asset(asset).fuelCapacity ? bytesOf(state) : [];
    return low + high * 256;
  }

  /** How much an item holds, if that is worth saying. @param {V1.Item} item */
  contents(item) {
    if (this.asset(item.asset).fuelCapacity) return `${this.fuel(item)} fuel`;
    return (item.amount ?? 0) > 1 ? `×${item.amount}` : "";
  }
}
