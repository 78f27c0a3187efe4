// Paints terrain as shaded relief, with a coast at height 0 and contour lines.

import { clamp } from "../world/space.js";

/** Red, green and blue, from the shore down and from the shore up. The deepest is the stage's background. */
const SEA = [
  [38, 88, 106],
  [24, 60, 80],
  [16, 38, 55],
  [13, 27, 40],
];
const LAND = [
  [124, 122, 92],
  [72, 102, 74],
  [60, 92, 68],
  [70, 94, 68],
  [88, 100, 74],
  [110, 108, 88],
  [140, 136, 124],
];
const DEEP_METRES = 14;
const LEAST_SUMMIT_METRES = 40;
const CONTOUR_METRES = 10;
/** Levelled ground tends to lie at a round height, where a contour would be ragged. */
const CONTOUR_OFFSET_METRES = 3.45;
const STEPS = 256;

/** @param {number[][]} stops */
const ramp = (stops) =>
  new Float32Array(STEPS * 3).map((_, index) => {
    const along = (Math.floor(index / 3) / STEPS) * (stops.length - 1);
    const [from, to] = [stops[Math.floor(along)][index % 3], stops[Math.floor(along) + 1][index % 3]];
    return from + (to - from) * (along % 1);
  });
const [SEA_RAMP, LAND_RAMP] = [ramp(SEA), ramp(LAND)];

export class Relief {
  #terrain;
  #summit;
  #light;
  #slope;

  /** @param {import("../world/terrain.js").Terrain} terrain */
  constructor(terrain) {
    const { heights, columns, spacing } = terrain;
    this.#terrain = terrain;
    this.#summit = heights.reduce((most, height) => (height > most ? height : most), LEAST_SUMMIT_METRES);
    this.#light = new Float32Array(heights.length);
    this.#slope = new Float32Array(heights.length);
    for (let index = 0; index < heights.length; index++) {
      const east = (heights[index + 1] - heights[index - 1]) / (2 * spacing) || 0;
      const north = (heights[index + columns] - heights[index - columns]) / (2 * spacing) || 0;
      this.#slope[index] = Math.hypot(east, north);
      // The sun is in the north-west.
      this.#light[index] = 1 + 0.42 * Math.tanh(1.8 * (east - north));
    }
  }

  /** @param {import("../world/space.js").Bounds} bounds @param {number} scale Pixels a metre. */
  paint(bounds, scale) {
    const width = Math.max(1, Math.round((bounds.east - bounds.west) * scale));
    const height = Math.max(1, Math.round((bounds.north - bounds.south) * scale));
    const image = new ImageData(width, height);
    const { spacing, bounds: whole } = this.#terrain;
    for (let top = 0; top < height; top++) {
      const row = (bounds.north - (top + 0.5) / scale - whole.south) / spacing;
      for (let left = 0; left < width; left++) {
        const column = (bounds.west + (left + 0.5) / scale - whole.west) / spacing;
        this.#paintPixel(image.data, (top * width + left) * 4, column, row, scale);
      }
    }
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    canvas.getContext("2d")?.putImageData(image, 0, 0);
    return { image: canvas, bounds };
  }

  /**
   * @param {Uint8ClampedArray} pixels
   * @param {number} offset
   * @param {number} column
   * @param {number} row
   * @param {number} scale
   */
  #paintPixel(pixels, offset, column, row, scale) {
    const terrain = this.#terrain;
    const metres = terrain.sample(terrain.heights, column, row);
    if (Number.isNaN(metres)) return;
    const risePerPixel = terrain.sample(this.#slope, column, row) / scale + 1e-4;
    const land = clamp(metres / risePerPixel + 1, 0, 1);
    const contours = (metres - CONTOUR_OFFSET_METRES) / CONTOUR_METRES;
    const fromContour = (Math.abs(contours - Math.round(contours)) * CONTOUR_METRES) / risePerPixel;
    const contour = fromContour < 1 && risePerPixel > 2e-3 && risePerPixel < 2 ? 1 - 0.16 * (1 - fromContour) : 1;
    const light = terrain.sample(this.#light, column, row) * contour * land;
    // The root gives the lowlands, where most is built, more of the colours.
    const up = 3 * Math.floor(Math.sqrt(clamp(metres / this.#summit, 0, 1)) * (STEPS - 1));
    const down = 3 * Math.floor(clamp(-metres / DEEP_METRES, 0, 1) * (STEPS - 1));
    for (let part = 0; part < 3; part++) {
      pixels[offset + part] = LAND_RAMP[up + part] * light + SEA_RAMP[down + part] * (1 - land);
    }
    pixels[offset + 3] = 255;
  }
}
