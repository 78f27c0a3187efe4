// The layers that are drawn by region: who holds each, and how busy it is.

import { rate } from "../ui/format.js";
import { HANDOVER_MS } from "../world/overview.js";
import { REGIONS_ACROSS, REGION_METRES, clamp, regionBounds } from "../world/space.js";
import { COLOURS, shardColour } from "./palette.js";

/** @typedef {import("./pen.js").Pen} Pen */
/** @typedef {import("../world/overview.js").Overview} Overview */

/** Strokes, each with its width and opacity. */
const BORDER = [
  [30, 0.06],
  [20, 0.08],
  [11, 0.12],
  [3, 0.95],
];
/** The load that gets the full colour, unless some region has more. */
const BUSY_PER_SECOND = 20;
const IDLE_PER_SECOND = 0.05;

/** @param {Pen} pen @param {Overview} overview @param {number} now */
export function drawShards(pen, { shards, holders, handovers }, now) {
  for (const shard of shards) {
    const colour = shardColour(shard);
    const held = [...holders].filter(([, holder]) => holder === shard).map(([key]) => key);
    pen.begin();
    for (const key of held) pen.rectangle(regionBounds(key));
    // From close by, a tint would only discolour the ground.
    pen.fill(colour, clamp(0.035 / pen.scale, 0.02, 0.16));
    if (REGION_METRES * pen.scale > 24) pen.stroke(colour, 1, 0.1);

    // The glow of a border lies on its shard's side only.
    pen.context.save();
    pen.context.clip();
    pen.begin();
    for (const key of held) {
      /** @param {number} step */
      const borders = (step) => (holders.get(key + step) ?? shard) !== shard;
      const { west, south, east, north } = regionBounds(key);
      if (borders(-REGIONS_ACROSS))
        pen.line([
          { x: west, z: south },
          { x: west, z: north },
        ]);
      if (borders(REGIONS_ACROSS))
        pen.line([
          { x: east, z: south },
          { x: east, z: north },
        ]);
      if (borders(-1))
        pen.line([
          { x: west, z: south },
          { x: east, z: south },
        ]);
      if (borders(1))
        pen.line([
          { x: west, z: north },
          { x: east, z: north },
        ]);
    }
    for (const [pixels, opacity] of BORDER) pen.stroke(colour, pixels, opacity);
    pen.context.restore();
  }
  for (const [key, when] of handovers) {
    const holder = holders.get(key);
    const left = clamp(1 - (now - when) / HANDOVER_MS, 0, 1);
    if (holder)
      pen
        .begin()
        .rectangle(regionBounds(key), 1)
        .fill(shardColour(holder), 0.6 * left);
  }
}

/** @param {Pen} pen @param {Overview} overview */
export function drawLoad(pen, { load }) {
  const most = Math.max(BUSY_PER_SECOND, ...load.values());
  const pixels = REGION_METRES * pen.scale;
  for (const [key, perSecond] of load) {
    if (perSecond < IDLE_PER_SECOND) continue;
    const [bounds, heat] = [regionBounds(key), Math.sqrt(perSecond / most)];
    pen
      .begin()
      .rectangle(bounds, pixels > 24 ? 3 : 0)
      .fill(COLOURS.load, heat * clamp(0.3 / pen.scale, 0.03, 0.55));
    pen.stroke(COLOURS.load, 1, (0.25 + heat * 0.6) * clamp(2 / pen.scale, 0.3, 1));
    const corner = { x: bounds.west + 28 / pen.scale, z: bounds.north };
    if (pixels > 120) pen.label(corner, `${rate(perSecond)}/s`, { colour: "#fecdd3", down: 16 });
  }
}
