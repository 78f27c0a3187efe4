// Beside the map while nothing is chosen: what is in view, as lists that the keyboard can reach too.

import { gathered } from "../api/timing.js";
import { COLOURS, entityColour } from "../map/palette.js";
import { describe } from "../map/picking.js";
import { h, render } from "../ui/dom.js";
import { number, rate } from "../ui/format.js";
import { empty, failure, heading, row, section, stats } from "../ui/parts.js";
import { contains, distanceAcross } from "../world/space.js";

/** @typedef {import("../world/world.js").Thing} Thing */

const REFRESH_MS = 400;
const MOST_ROWS = 4;
const MOST_PLACES = 60;
const PLACE_SCALE = 4;

/** @param {import("../desk.js").MapMount} mount */
export function summaryPanel({ root, signal, desk, world }) {
  const { camera } = desk.view;

  /**
   * Those nearest the middle, in an order that holds still.
   * @param {string} title
   * @param {Thing[]} things
   * @param {string} none
   */
  const list = (title, things, none) => {
    const shown = things
      .sort((a, b) => distanceAcross(a.at, camera) - distanceAcross(b.at, camera))
      .slice(0, MOST_ROWS);
    shown.sort((a, b) => a.id.localeCompare(b.id, "en", { numeric: true }));
    return section(
      title,
      h(
        "div.rows",
        {},
        shown.map((thing) => {
          const [name, state] = describe(world, thing);
          const colour =
            thing.kind === "entity" ? entityColour(thing.entity) : COLOURS[thing.kind === "loot" ? "loot" : "player"];
          return row(
            thing.id,
            colour,
            name,
            thing.kind === "entity" && thing.entity.generator ? state : world.whereabouts(thing.at),
            () => desk.inspect(thing),
          );
        }),
      ),
      things.length === 0 && empty(none),
      things.length > MOST_ROWS && h("p.more", {}, `and ${number(things.length - MOST_ROWS)} more`),
    );
  };

  const draw = () => {
    const { overview, mirror, catalogue, interest } = world;
    const { bounds } = camera;
    /** @template {Thing} T @param {Map<string, T>} things */
    const inView = (things) => [...things.values()].filter(({ at }) => contains(bounds, at));
    const players = inView(overview.players);
    const usable = inView(mirror.entities).filter(
      ({ entity }) => entity.storage || entity.generator || entity.vehicleBody,
    );
    const none = interest.size ? "None in view." : "Zoom in to see them.";
    render(
      root,
      heading(world.isInstance ? "Instance" : "Map", world.name),
      Boolean(world.error) && failure(world.error),
      stats({
        "Players in view": number(players.length),
        "Actions/s": rate([...overview.load.values()].reduce((sum, load) => sum + load, 0)),
        Shards: number(overview.shards.length),
      }),
      catalogue.places.length > 0 &&
        section(
          "Places",
          h(
            "div.chips",
            {},
            catalogue.places
              .filter(({ name }) => !world.isInstance || name.startsWith("ZONE_"))
              .slice(0, MOST_PLACES)
              .map(({ name, at }) =>
                h(
                  "button.chip",
                  { type: "button", onclick: () => camera.moveTo(at, Math.max(camera.scale, PLACE_SCALE)) },
                  name,
                ),
              ),
          ),
        ),
      list("Players", players, "Nobody is in view."),
      list("Containers and generators", usable, none),
      list("On the ground", inView(mirror.loot), none),
    );
  };
  world.addEventListener("change", gathered(REFRESH_MS, draw), { signal });
  draw();
}
