// Which part of the world the canvas shows. North is up.

import { HALF_WORLD, clamp } from "../world/space.js";

const LEAST_SCALE = 0.08;
const MOST_SCALE = 48;

/** Fires "change" when it moves. */
export class Camera extends EventTarget {
  x = 0;
  z = 0;
  /** Pixels a metre. */
  scale = 1;
  width = 1;
  height = 1;

  /** @returns {import("../world/space.js").Bounds} */
  get bounds() {
    const [{ x: west, z: north }, { x: east, z: south }] = [this.toWorld(0, 0), this.toWorld(this.width, this.height)];
    return { west, south, east, north };
  }

  /** @param {{ x: number, z: number }} at @returns {[number, number]} */
  toScreen({ x, z }) {
    return [this.width / 2 + (x - this.x) * this.scale, this.height / 2 - (z - this.z) * this.scale];
  }

  /** @param {number} left @param {number} top */
  toWorld(left, top) {
    return { x: this.x + (left - this.width / 2) / this.scale, z: this.z - (top - this.height / 2) / this.scale };
  }

  /**
   * Left, top, width and height.
   * @param {import("../world/space.js").Bounds} bounds
   * @returns {[number, number, number, number]}
   */
  toRectangle({ west, south, east, north }) {
    return [...this.toScreen({ x: west, z: north }), (east - west) * this.scale, (north - south) * this.scale];
  }

  /** @param {{ x: number, z: number }} centre */
  moveTo({ x, z }, scale = this.scale) {
    this.x = clamp(x, -HALF_WORLD, HALF_WORLD);
    this.z = clamp(z, -HALF_WORLD, HALF_WORLD);
    this.scale = clamp(scale, LEAST_SCALE, MOST_SCALE);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {number} right @param {number} down In pixels. */
  pan(right, down) {
    this.moveTo(this.toWorld(this.width / 2 + right, this.height / 2 + down));
  }

  /** What is under the pixel stays under it. @param {number} factor */
  zoom(factor, left = this.width / 2, top = this.height / 2) {
    const [pivot, scale] = [this.toWorld(left, top), clamp(this.scale * factor, LEAST_SCALE, MOST_SCALE)];
    const share = this.scale / scale;
    this.moveTo({ x: pivot.x + (this.x - pivot.x) * share, z: pivot.z + (this.z - pivot.z) * share }, scale);
  }

  /** @param {import("../world/space.js").Bounds} bounds @param {number} covered Pixels at the left that are hidden. */
  fit({ west, south, east, north }, covered) {
    const whole = Math.min((this.width - covered) / (east - west + 1), this.height / (north - south + 1));
    const scale = clamp(whole * 0.87, LEAST_SCALE, MOST_SCALE);
    this.moveTo({ x: (west + east) / 2 - covered / 2 / scale, z: (south + north) / 2 }, scale);
  }
}
