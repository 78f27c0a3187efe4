// Draws on a canvas, given places in the world.

import { contains } from "../world/space.js";
import { COLOURS } from "./palette.js";

/** @typedef {{ x: number, z: number }} At */

const FONT = 'Inter, system-ui, "Segoe UI", sans-serif';
const MOST_LABELS = 250;

export class Pen {
  /** Left, top, right and bottom of the labels so far. @type {number[][]} */
  #labels = [];

  /** Clears the canvas. @param {HTMLCanvasElement} canvas @param {import("./camera.js").Camera} camera */
  constructor(canvas, camera) {
    const [width, height] = [camera.width, camera.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.context.clearRect(0, 0, camera.width, camera.height);
    this.context.lineJoin = this.context.lineCap = "round";
    this.camera = camera;
    this.scale = camera.scale;
    this.bounds = camera.bounds;
  }

  /** @template {{ at: At }} T @param {Iterable<T>} things @param {number} [metres] How far they reach. */
  visible(things, metres = 4) {
    return [...things].filter(({ at }) => contains(this.bounds, at, metres));
  }

  /** Starts a shape, which `fill` and `stroke` then paint. */
  begin() {
    this.context.beginPath();
    return this;
  }

  /** @param {At} at @param {number} pixels */
  circle(at, pixels) {
    const [left, top] = this.camera.toScreen(at);
    this.context.moveTo(left + pixels, top);
    this.context.arc(left, top, pixels, 0, 2 * Math.PI);
    return this;
  }

  /** @param {At} at @param {number[][]} corners Pixels right and down. @param {number} [yaw] Degrees clockwise. */
  polygon(at, corners, yaw = 0) {
    const [left, top] = this.camera.toScreen(at);
    const [sin, cos] = [Math.sin((yaw * Math.PI) / 180), Math.cos((yaw * Math.PI) / 180)];
    // `closePath` takes time in proportion to the whole shape, so the outline returns to its start instead.
    [...corners, corners[0]].forEach(([right, down], index) =>
      this.context[index ? "lineTo" : "moveTo"](left + right * cos - down * sin, top + right * sin + down * cos),
    );
    return this;
  }

  /** @param {At} at @param {number} width @param {number} depth Both in pixels. */
  box(at, width, depth, yaw = 0) {
    const [right, down] = [width / 2, depth / 2];
    return this.polygon(
      at,
      [
        [-right, -down],
        [right, -down],
        [right, down],
        [-right, down],
      ],
      yaw,
    );
  }

  /** @param {At[]} points */
  line(points) {
    points.forEach((at, index) => this.context[index ? "lineTo" : "moveTo"](...this.camera.toScreen(at)));
    return this;
  }

  /** @param {import("../world/space.js").Bounds} bounds */
  rectangle(bounds, inset = 0) {
    const [left, top, width, height] = this.camera.toRectangle(bounds);
    this.context.rect(left + inset, top + inset, width - 2 * inset, height - 2 * inset);
    return this;
  }

  /** @param {string} colour */
  fill(colour, opacity = 1) {
    Object.assign(this.context, { fillStyle: colour, globalAlpha: opacity }).fill();
    return this;
  }

  /** @param {string} colour @param {number} lineWidth @param {number[]} [dashes] */
  stroke(colour, lineWidth, opacity = 1, dashes = []) {
    this.context.setLineDash(dashes);
    Object.assign(this.context, { strokeStyle: colour, lineWidth, globalAlpha: opacity }).stroke();
    return this;
  }

  /**
   * Writes centred text, unless an earlier label is in its way.
   * @param {At} at
   * @param {string} text
   * @param {{ colour: string, size?: number, weight?: number, down?: number }} style
   */
  label(at, text, { colour, size = 11, weight = 500, down = 0 }) {
    if (this.#labels.length >= MOST_LABELS) return;
    const { context } = this;
    const [left, centre] = this.camera.toScreen(at);
    const top = centre + down;
    context.font = `${weight} ${size}px ${FONT}`;
    const [halfWidth, halfHeight] = [context.measureText(text).width / 2 + 3, size / 2 + 2];
    const area = [left - halfWidth, top - halfHeight, left + halfWidth, top + halfHeight];
    if (
      this.#labels.some((other) => area[0] < other[2] && other[0] < area[2] && area[1] < other[3] && other[1] < area[3])
    ) {
      return;
    }
    this.#labels.push(area);
    context.setLineDash([]);
    Object.assign(context, { textAlign: "center", textBaseline: "middle", strokeStyle: COLOURS.ink, lineWidth: 3 });
    Object.assign(context, { globalAlpha: 0.7 }).strokeText(text, left, top);
    Object.assign(context, { globalAlpha: 1, fillStyle: colour }).fillText(text, left, top);
  }
}
