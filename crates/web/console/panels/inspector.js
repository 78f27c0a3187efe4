// Beside the map: the item, object or spot that was chosen.

import { describe } from "../map/picking.js";
import { h, render } from "../ui/dom.js";
import { capital, coordinates, rate, shardName } from "../ui/format.js";
import { actions, button, empty, facts, field, heading, section } from "../ui/parts.js";
import { regionAt, regionKey } from "../world/space.js";
import { entityPanel } from "./entity.js";
import { clear, confiscate } from "./powers.js";

/** @typedef {import("../desk.js").MapMount} MapMount */

const RADII_METRES = [10, 25, 50, 100, 250];

/** @param {MapMount} mount @param {Exclude<import("../world/world.js").Thing, { kind: "player" }>} thing */
export function inspectorPanel(mount, thing) {
  mount.desk.view.mark({ selection: thing });
  if (thing.kind === "entity") entityPanel(mount, thing);
  else if (thing.kind === "loot") lootPanel(mount, thing);
  else if (thing.kind === "object") objectPanel(mount, thing);
  else spotPanel(mount, thing);
}

/** @param {MapMount} mount @param {import("../world/mirror.js").Loot} loot */
function lootPanel({ root, signal, desk, world }, loot) {
  const { item = {} } = loot.ground;
  const [name, kind] = describe(world, loot);
  const draw = () =>
    render(
      root,
      heading(
        kind,
        name,
        button("Close", () => desk.open("Map"), "small"),
      ),
      !world.find(loot) &&
        world.interest.has(loot.region) &&
        empty("It no longer lies here. Its history says where it went."),
      facts({
        Item: loot.id,
        Category: capital(world.catalogue.asset(item.asset).category ?? ""),
        Holds: world.catalogue.contents(item),
        Quality: `${item.quality ?? 0}%`,
        Where: capital(world.whereabouts(loot.at)),
        Position: coordinates(loot.at),
      }),
      actions(
        button("Show history", () => desk.showHistory({ item: loot.id }), "primary"),
        button("Confiscate…", () => confiscate(desk.gateway, loot.id), "danger"),
      ),
    );
  world.addEventListener("change", draw, { signal });
  draw();
}

/** @param {MapMount} mount @param {import("../world/mirror.js").LevelObject} placed */
function objectPanel({ root, desk, world }, placed) {
  const [name, kind] = describe(world, placed);
  const { asset = {} } = placed.object;
  render(
    root,
    heading(
      kind,
      name,
      button("Close", () => desk.open("Map"), "small"),
    ),
    facts({ Object: placed.id, Asset: asset.guid || asset.id, Position: coordinates(placed.at) }),
    actions(button("Inspect the area", () => desk.inspect({ kind: "spot", id: "", at: placed.at }))),
  );
}

/** @param {MapMount} mount @param {import("../world/world.js").Spot} spot */
function spotPanel({ root, signal, desk, world }, spot) {
  const { at } = spot;
  const [map, region] = [world.name, regionAt(at)];
  let radius = RADII_METRES[2];
  /** @param {number} metres */
  const choose = (metres) => {
    radius = metres;
    desk.view.mark({ area: { at, radius } });
  };
  const draw = () => {
    const holder = world.overview.holders.get(regionKey(region));
    render(
      root,
      heading(
        "Area",
        capital(world.whereabouts(at)),
        button("Close", () => desk.open("Map"), "small"),
      ),
      facts({
        Position: coordinates(at),
        Region: `${region.x}, ${region.z}`,
        "Held by": holder && shardName(holder),
        Load: `${rate(world.overview.load.get(regionKey(region)))} actions/s`,
      }),
      section(
        "Around this spot",
        field(
          "Radius",
          h(
            "select",
            { onchange: (event) => choose(Number(event.target.value)) },
            RADII_METRES.map((value) => h("option", { value, selected: value === radius }, `${value} m`)),
          ),
        ),
        actions(
          button("Show history", () => desk.showHistory({ map, area: { centre: at, radius } }), "primary"),
          button(
            "Clear the circle…",
            () =>
              clear(desk.gateway, { map, sphere: { centre: at, radius } }, `within ${radius} m of ${coordinates(at)}`),
            "danger",
          ),
          button(
            "Clear the region…",
            () => clear(desk.gateway, { map, region }, `in region ${region.x}, ${region.z}`),
            "danger",
          ),
        ),
      ),
    );
  };
  world.addEventListener("change", draw, { signal });
  choose(radius);
  draw();
}
