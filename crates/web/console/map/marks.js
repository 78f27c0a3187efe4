// What the panels put on the map: a selection, an area, a trail, and the player of play mode.

import { COLOURS } from "./palette.js";

/** @typedef {import("../world/space.js").Point} Point */
/**
 * @typedef {object} Marks
 * @property {import("../world/world.js").Thing} [selection]
 * @property {{ at: Point, radius: number }} [area]
 * @property {Point[]} [stops] Where moves happened, oldest first.
 * @property {boolean} [isTrail] Whether the stops are those of one item.
 */
/** @typedef {{ id: string, at: Point, yaw: number, reach: number }} Avatar */

/** @param {import("./pen.js").Pen} pen @param {import("../world/world.js").World} world @param {Marks} marks */
export function drawMarks(pen, world, { selection, area, stops = [], isTrail }) {
  if (area) {
    pen
      .begin()
      .circle(area.at, area.radius * pen.scale)
      .fill(COLOURS.trail, 0.08)
      .stroke(COLOURS.trail, 1.5, 0.9, [6, 5]);
  }
  if (isTrail) pen.begin().line(stops).stroke(COLOURS.ink, 5, 0.6).stroke(COLOURS.trail, 2.5);
  for (const at of stops) pen.begin().circle(at, 4).stroke(COLOURS.ink, 3, 0.8).fill(COLOURS.trail);
  if (isTrail && stops.length) {
    const last = stops[stops.length - 1];
    pen.begin().circle(last, 10).stroke(COLOURS.trail, 2);
    pen.label(last, "Last move", { colour: COLOURS.trail, weight: 600, size: 12, down: -22 });
    pen.label(stops[0], "From here", { colour: COLOURS.trail, weight: 600, size: 12, down: -16 });
  }
  const at = selection && world.find(selection)?.at;
  if (at) pen.begin().circle(at, 15).stroke(COLOURS.ink, 4, 0.6).stroke(COLOURS.you, 2);
}

/** @param {import("./pen.js").Pen} pen @param {Avatar} avatar */
export function drawAvatar(pen, { at, yaw, reach }) {
  pen
    .begin()
    .circle(at, reach * pen.scale)
    .fill(COLOURS.you, 0.04)
    .stroke(COLOURS.you, 1, 0.5);
  pen
    .begin()
    .polygon(
      at,
      [
        [0, -12],
        [9, 9],
        [0, 4],
        [-9, 9],
      ],
      yaw,
    )
    .stroke(COLOURS.ink, 4, 0.8)
    .fill(COLOURS.you);
  pen.label(at, "You", { colour: COLOURS.you, weight: 600, size: 12, down: -22 });
}
