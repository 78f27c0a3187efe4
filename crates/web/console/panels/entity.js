// Beside the map: a container with its grid, a generator with its fuel and what it feeds, or any other barricade.

import { entityColour } from "../map/palette.js";
import { entityState } from "../map/picking.js";
import { consumersOf } from "../map/things.js";
import { h, render } from "../ui/dom.js";
import { capital, coordinates, count, duration, length, number } from "../ui/format.js";
import { grid } from "../ui/grid.js";
import { actions, badge, button, empty, facts, heading, link, meter, row, section } from "../ui/parts.js";
import { isLive, targetOf } from "../world/mirror.js";
import { around, distance, regionKeys, regionsUnder } from "../world/space.js";
import { Live } from "./live.js";
import { removeBarricades } from "./powers.js";

/** @typedef {import("../desk.js").MapMount} MapMount */
/** @typedef {import("../world/mirror.js").Entity} Entity */

const REFRESH_MS = 1000;
const MOST_CONSUMERS = 50;

/** @param {MapMount} mount @param {Entity} placed */
export function entityPanel(mount, placed) {
  const { root, signal, desk, world } = mount;
  const live = new Live(
    signal,
    REFRESH_MS,
    () => {
      // A vehicle may have driven into another region.
      placed = world.mirror.entities.get(placed.id) ?? placed;
      return desk.gateway.call("WorldService/GetEntity", { map: world.name, target: targetOf(placed) });
    },
    draw,
  );

  function draw() {
    const { entity = placed.entity, contents } = live.value ?? {};
    const owner = entity.ownership?.owner;
    const fullHealth = entity.vehicleBody ? 0 : world.catalogue.asset(entity.asset).buildable?.health;
    const kind = entity.generator
      ? "Generator"
      : entity.door
        ? "Door"
        : entity.power
          ? "Consumer"
          : entityState(entity);
    render(
      root,
      heading(
        kind,
        world.catalogue.entityName(entity),
        button("Close", () => desk.open("Map"), "small"),
      ),
      live.show(() => [
        contents?.size &&
          h(
            "div.sheets",
            {},
            grid(world.catalogue, "Contents", "PAGE_CONTAINER", contents.size, contents.items ?? [], {
              onPick: ({ item }) => desk.showHistory({ item: item?.id }),
            }),
          ),
        contents?.size && h("p.more", {}, contents.items ? "Choose an item to see its history." : "It is empty."),
        entity.generator && fuel(world, entity, entity.generator),
        entity.generator && feeds(mount, { ...placed, entity }),
      ]),
      section(
        "Details",
        facts({
          Id: placed.id,
          State: (entity.door || entity.power) && entityState(entity),
          Locks: entity.fitting?.locks
            ?.map(({ key }) => (key ? world.catalogue.name(key.asset) : "An event"))
            .join(", "),
          Owner: owner ? link(owner, () => desk.showPlayer(owner)) : "Nobody",
          Group: entity.ownership?.group,
          "Opened by": contents?.player,
          Health: entity.health && number(entity.health) + (fullHealth ? ` of ${number(fullHealth)}` : ""),
          Where: capital(world.whereabouts(placed.at)),
          Position: coordinates(placed.at),
        }),
      ),
      actions(
        contents?.size && button("Show history", () => desk.showHistory({ container: placed.id }), "primary"),
        owner &&
          button("Remove owner’s barricades…", () => removeBarricades(desk.gateway, world.name, owner), "danger"),
      ),
    );
  }
  draw();
}

/** @param {import("../world/world.js").World} world @param {V1.Entity} entity @param {V1.Generator} generator */
function fuel(world, entity, { fuel: units = 0 }) {
  const { fuelCapacity = 0, secondsPerUnit = 0 } = world.catalogue.asset(entity.asset).buildable ?? {};
  return section(
    "Fuel",
    h(
      "p.reading",
      {},
      h("strong", {}, number(units)),
      h("span.detail", {}, `of ${number(fuelCapacity)}`),
      badge(entityState(entity), isLive(entity) ? "good" : "plain"),
    ),
    meter("Fuel", units, fuelCapacity),
    units > 0 && secondsPerUnit > 0 && h("p.more", {}, `Enough to run for ${duration(units * secondsPerUnit)}.`),
  );
}

/** @param {MapMount} mount @param {Entity} generator */
function feeds({ desk, world }, generator) {
  const range = generator.entity.generator?.range ?? 0;
  const consumers = consumersOf(world, generator);
  const isAllInView = regionKeys(regionsUnder(around(generator.at, range))).every((key) => world.interest.has(key));
  return section(
    isLive(generator.entity) ? "Feeds" : "Would feed",
    h(
      "div.rows",
      {},
      consumers
        .slice(0, MOST_CONSUMERS)
        .map((consumer) =>
          row(
            consumer.id,
            entityColour(consumer.entity),
            world.catalogue.entityName(consumer.entity),
            `${entityState(consumer.entity)} · ${length(distance(consumer.at, generator.at))}`,
            () => desk.inspect(consumer),
          ),
        ),
    ),
    h("p.more", {}, `${count(consumers.length, "consumer")} within its range of ${length(range)}.`),
    !isAllInView && empty("Part of its range is out of view, and is not counted."),
  );
}
