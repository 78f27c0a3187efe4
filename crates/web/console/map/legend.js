// The layers' switches and key, and the scale bar.

import { byId, h, render } from "../ui/dom.js";
import { count, length, moment, number, rate, shardName } from "../ui/format.js";
import { swatch } from "../ui/parts.js";
import { isLive } from "../world/mirror.js";
import { contains } from "../world/space.js";
import { COLOURS, shardColour } from "./palette.js";

const LONGEST_BAR_PIXELS = 140;

/** @param {import("./view.js").MapView} view */
export function attachLegend(view) {
  view.addEventListener("change", () => render(byId("legend"), view.world && legend(view, view.world)));
  view.camera.addEventListener("change", () => {
    const most = LONGEST_BAR_PIXELS / view.camera.scale;
    const power = 10 ** Math.floor(Math.log10(most));
    const metres = power * ([5, 2].find((step) => step * power <= most) ?? 1);
    render(byId("scale"), h("span", { style: { width: `${metres * view.camera.scale}px` } }, length(metres)));
  });
}

/** @param {import("./view.js").MapView} view @param {import("../world/world.js").World} world */
function legend(view, { overview, mirror, interest, isInstance }) {
  const { bounds } = view.camera;
  /** @param {Iterable<{ at: import("../world/space.js").Point }>} things */
  const inView = (things, isFetched = interest.size > 0) =>
    isFetched ? number([...things].filter(({ at }) => contains(bounds, at)).length) : "zoom in";
  /** @param {import("./view.js").Layer} layer @param {string} name @param {string} colour @param {string} figure */
  const toggle = (layer, name, colour, figure) =>
    h(
      "label.layer",
      { "data-key": layer, style: { "--colour": colour } },
      h("input", {
        type: "checkbox",
        checked: view.layers.has(layer),
        onchange: (event) => view.setLayer(layer, event.target.checked),
      }),
      h(`span.symbol.${layer}`),
      h("span.label", {}, name),
      h("span.detail", {}, view.layers.has(layer) && figure),
    );
  /** @param {string} name @param {string} colour */
  const key = (name, colour, figure = "") =>
    h("li", {}, swatch(colour), h("span.label", {}, name), h("span.detail", {}, figure));

  const holders = [...overview.holders.values()];
  const held = (/** @type {string} */ shard) => count(holders.filter((holder) => holder === shard).length, "region");
  const { lastHandover } = overview;
  const load = [...overview.load.values()].reduce((sum, perSecond) => sum + perSecond, 0);
  return [
    toggle("players", "Players", COLOURS.player, inView(overview.players.values(), true)),
    toggle("loot", "Loot", COLOURS.loot, inView(mirror.loot.values())),
    view.layers.has("loot") && h("ul.keys.inline", {}, key("Spawned", COLOURS.loot), key("Dropped", COLOURS.dropped)),
    toggle("barricades", "Barricades", COLOURS.barricade, inView(mirror.entities.values())),
    view.layers.has("barricades") &&
      h(
        "ul.keys.inline",
        {},
        key("Built", COLOURS.barricade),
        isInstance ? key("Locked", COLOURS.load) : key("Vehicle", COLOURS.vehicle),
      ),
    toggle("objects", "Objects", COLOURS.object, inView(mirror.objects.values(), [...interest.values()].some(Boolean))),
    toggle(
      "power",
      "Power",
      COLOURS.power,
      inView([...mirror.entities.values()].filter(({ entity }) => isLive(entity))),
    ),
    toggle("load", "Load", COLOURS.load, `${rate(load)}/s`),
    toggle("shards", "Shards", COLOURS.shard, number(overview.shards.length)),
    view.layers.has("shards") &&
      h(
        "ul.keys",
        { "aria-label": "Shards in view" },
        overview.shards.map((shard) => key(shardName(shard), shardColour(shard), held(shard))),
      ),
    h(
      "p.handover",
      { role: "status", "data-key": "handover" },
      lastHandover && `${count(lastHandover.regions, "region")} changed hands at ${moment(`${lastHandover.unixMs}`)}`,
    ),
  ];
}
