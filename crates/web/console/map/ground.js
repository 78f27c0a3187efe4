// What seldom changes: the picture, relief or floor plan, and the level's objects.

import { clamp, point } from "../world/space.js";
import { COLOURS } from "./palette.js";
import { Relief } from "./relief.js";

/** @typedef {import("./pen.js").Pen} Pen */
/** @typedef {import("../world/mirror.js").LevelObject} LevelObject */

const WHOLE_RELIEF_PIXELS = 512;
/** The API gives no object's size, so each is a square of about this many metres. */
const MARKER_METRES = 4;
const PROP_METRES = 0.5;
const LONGEST_SOLID_METRES = 128;
/** The objects of a generated level that its floor plan shows already. */
const PLANNED = new Set(["Floor", "Stairs", "Obstacle", "Cap", "Wall"]);
/** A box is a wall if it is thinner than this, and a floor if it is lower than this and broad. */
const THIN_METRES = 1.1;
const BROAD_METRES = 2.5;
const BOX_COLOURS = { floor: "#2a3f54", block: "#46607a", wall: "#b4c6d6" };
const GRID_METRES = 8;
/** Pixels a metre from which the ground is dimmed and ruled, since it shows little else. */
const CLOSE_SCALE = 6;

/** @param {LevelObject} placed */
export const isPartOfPlan = ({ object }) => PLANNED.has(object.appearance?.name ?? "");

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
    const dimming = world.picture ? 0.25 : clamp((pen.scale - 1) / CLOSE_SCALE, 0, 1) * 0.4;
    pen.begin().rectangle(pen.bounds).fill(COLOURS.sea, dimming);
    if (pen.scale >= CLOSE_SCALE) drawGrid(pen);
    if (hasObjects || world.isInstance) drawBoxes(pen, world.boxes);
    if (!hasObjects) return;
    const objects = pen.visible(world.mirror.objects.values());
    if (!world.isInstance) drawMarkers(pen, objects, MARKER_METRES);
    else
      drawMarkers(
        pen,
        objects.filter((placed) => !isPartOfPlan(placed)),
        PROP_METRES,
      );
  }
}

/** @param {Pen} pen */
function drawGrid(pen) {
  const { west, south, east, north } = pen.bounds;
  const first = (/** @type {number} */ metres) => Math.ceil(metres / GRID_METRES) * GRID_METRES;
  pen.begin();
  for (let x = first(west); x < east; x += GRID_METRES)
    pen.line([
      { x, z: south },
      { x, z: north },
    ]);
  for (let z = first(south); z < north; z += GRID_METRES)
    pen.line([
      { x: west, z },
      { x: east, z },
    ]);
  pen.stroke(COLOURS.object, 1, 0.06);
}

/** @param {Pen} pen @param {LevelObject[]} objects @param {number} metres */
function drawMarkers(pen, objects, metres) {
  const pixels = clamp(metres * pen.scale, 2, 14);
  for (const { at, object } of objects) {
    pen.begin().box(at, pixels, pixels, object.transform?.rotation?.y).fill(COLOURS.object, 0.4);
    if (pixels > 5) pen.stroke(COLOURS.object, 1, 0.7);
  }
}

/** @param {Pen} pen @param {V1.Footprint[]} footprints */
function drawBoxes(pen, footprints) {
  const boxes = footprints.map(({ centre, size, yaw }) => ({ at: point(centre), size: point(size), yaw }));
  const shown = pen.visible(boxes, LONGEST_SOLID_METRES).filter(({ size }) => Math.max(size.x, size.z) * pen.scale > 2);
  /** @param {import("../world/space.js").Point} size */
  const kindOf = ({ x, y, z }) =>
    Math.min(x, z) < THIN_METRES ? "wall" : y < THIN_METRES && Math.min(x, z) > BROAD_METRES ? "floor" : "block";
  for (const [kind, colour] of Object.entries(BOX_COLOURS)) {
    pen.begin();
    for (const { at, size, yaw } of shown.filter((box) => kindOf(box.size) === kind)) {
      pen.box(at, Math.max(1, size.x * pen.scale), Math.max(1, size.z * pen.scale), yaw);
    }
    pen.fill(colour, kind === "wall" ? 0.7 : 1);
  }
}
