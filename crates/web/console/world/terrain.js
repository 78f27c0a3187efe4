// A map's heights, between its samples too.

import { bytesOf } from "./catalogue.js";
import { point } from "./space.js";

const NO_GROUND = -32768;

export class Terrain {
  /** @param {V1.Relief} relief */
  constructor({ least, spacing = 1, columns = 1, heights }) {
    const decimetres = new DataView(bytesOf(heights).buffer);
    /** Metres, or NaN where there is no ground. */
    this.heights = new Float32Array(decimetres.byteLength / 2).map((_, index) => {
      const height = decimetres.getInt16(index * 2, true);
      return height === NO_GROUND ? NaN : height / 10;
    });
    this.spacing = spacing;
    this.columns = columns;
    this.rows = this.heights.length / columns;
    const { x, z } = point(least);
    this.bounds = { west: x, south: z, east: x + (columns - 1) * spacing, north: z + (this.rows - 1) * spacing };
  }

  /** NaN where there is no ground. @param {number} x @param {number} z */
  heightAt(x, z) {
    return this.sample(this.heights, (x - this.bounds.west) / this.spacing, (z - this.bounds.south) / this.spacing);
  }

  /**
   * Interpolates a value that each sample has.
   * @param {Float32Array} values
   * @param {number} column
   * @param {number} row
   */
  sample(values, column, row) {
    const { columns, rows } = this;
    if (!(column >= 0 && row >= 0 && column < columns - 1 && row < rows - 1)) return NaN;
    const index = (row | 0) * columns + (column | 0);
    const across = column - (column | 0);
    const south = values[index] + (values[index + 1] - values[index]) * across;
    const north = values[index + columns] + (values[index + columns + 1] - values[index + columns]) * across;
    return south + (north - south) * (row - (row | 0));
  }
}
