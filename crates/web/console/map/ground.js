// What seldom changes: the picture, relief or floor plan, and the level's objects.

import { clamp, point } from "../world/space.js";
import { COLOURS } from "./palette.js";
import { Relief } from "./relief.js";

/** @typedef {import("./pen.js").Pen} Pen */
/** @typedef {import("../world/mirror.js").LevelObject} LevelObject */

const WHOLE_RELIEF_PIXELS = 512;
/** The API gives no object's size, so each is a square of about this many metres. */
const MARKER_METRES = 4;
const LONGEST_SOLID_METRES = 128;
/** A generated level's solids are scaled metre cubes. They are painted in this order. */
const PLAN = new Map([
  ["Floor", "#2b4157"], ["Stairs", "#43617f"], ["Obstacle", "#5b748c"], ["Cap", "#9db4c9"], ["Wall", "#c3d4e3"],
]);

/** @param {LevelObject} placed */
export const isPartOfPlan = ({ object }) => PLAN.has(object.appearance?.name ?? "");

export class Ground {
  #world;
  #relief;
  #whole;
  /** The relief of the view as it last came to rest. @type {ReturnType<Relief["paint"]> | undefined} */
  #sharp;

  /** @param {import("../world/world.js").World} world */
  constructor(world) {
    this.#world = world;
    this.#whole = /** @type {{ image: CanvasImageSource, bounds: import("../world/space.js").Bounds } | undefined} */ (
      world.picture
    );
    if (!world.terrain) return;
    const { bounds } = world.terrain;
    this.#relief = new Relief(world.terrain);
    const metres = Math.max(bounds.east - bounds.west, bounds.north - bounds.south, 1);
    this.#whole = this.#relief.paint(bounds, WHOLE_RELIEF_PIXELS / metres);
  }

  /** Too slow to do while the view moves. @param {import("./camera.js").Camera} camera */
  sharpen(camera) {
    this.#sharp = this.#relief?.paint(camera.bounds, camera.scale);
  }

  /** @param {Pen} pen @param {boolean} hasObjects */
  draw(pen, hasObjects) {
    const world = this.#world;
    pen.context.globalAlpha = 1;
    for (const layer of [this.#whole, this.#sharp]) {
      if (layer) pen.context.drawImage(layer.image, ...pen.camera.toRectangle(layer.bounds));
    }
    // Markers must stand out from any picture.
    if (world.picture) pen.begin().rectangle(world.picture.bounds).fill(COLOURS.ink, 0.35);

    const objects = pen.visible(world.mirror.objects.values(), LONGEST_SOLID_METRES);
    if (world.isInstance) drawPlan(pen, objects);
    if (!hasObjects) return;
    const markers = world.isInstance ? objects.filter((placed) => !isPartOfPlan(placed)) : objects;
    drawMarkers(pen, markers, world.isInstance ? 0.5 : MARKER_METRES);
    drawBoxes(pen, world.boxes);
  }
}

/** @param {Pen} pen @param {LevelObject[]} objects */
function drawPlan(pen, objects) {
  for (const [name, colour] of PLAN) {
    pen.begin();
    for (const { at, object } of objects.filter((placed) => placed.object.appearance?.name === name)) {
      const { x, z } = point(object.scale);
      pen.box(at, Math.max(1, x * pen.scale), Math.max(1, z * pen.scale), object.transform?.rotation?.y);
    }
    pen.fill(colour);
  }
}

/** @param {Pen} pen @param {LevelObject[]} objects @param {number} metres */
function drawMarkers(pen, objects, metres) {
  const pixels = clamp(metres * pen.scale, 2, 14);
  for (const { at, object } of pen.visible(objects)) {
    pen.begin().box(at, pixels, pixels, object.transform?.rotation?.y).fill(COLOURS.object, 0.4);
    if (pixels > 5) pen.stroke(COLOURS.object, 1, 0.7);
  }
}

/** @param {Pen} pen @param {V1.Footprint[]} footprints */
function drawBoxes(pen, footprints) {
  const boxes = footprints.map(({ centre, size, yaw }) => ({ at: point(centre), size: point(size), yaw }));
  pen.begin();
  for (const { at, size, yaw } of pen.visible(boxes, LONGEST_SOLID_METRES)) {
    const [width, depth] = [size.x * pen.scale, size.z * pen.scale];
    if (Math.max(width, depth) > 2) pen.box(at, Math.max(1, width), Math.max(1, depth), yaw);
  }
  pen.fill(COLOURS.object, 0.55);
}
