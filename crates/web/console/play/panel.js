// Beside the map: play mode.

import { COLOURS, entityColour } from "../map/palette.js";
import { entityState } from "../map/picking.js";
import { h, render } from "../ui/dom.js";
import { length } from "../ui/format.js";
import {
  actions,
  button,
  empty,
  failure,
  field,
  heading,
  loading,
  row,
  section,
  swatch,
  valuesOf,
} from "../ui/parts.js";
import { distance } from "../world/space.js";
import { Bag } from "./bag.js";
import { Game } from "./game.js";
import { buildCamp, grantKit } from "./supplies.js";

/** @typedef {import("../desk.js").MapMount} MapMount */

const MOST_USABLES = 4;
const MOST_LOOT = 6;

/** @param {MapMount} mount */
export function playPanel(mount) {
  if (mount.desk.game) playing(mount, mount.desk.game);
  else joining(mount);
}

/** @param {MapMount} mount */
function joining({ root, signal, desk, world }) {
  /** @param {import("../ui/dom.js").Child} [news] */
  const draw = (news, isJoining = false) =>
    render(
      root,
      heading("Development", "Play"),
      h(
        "p.detail",
        {},
        "Walk this map as a real player. ",
        "The page gets a player’s token and uses the public API, like any game, so every rule applies.",
      ),
      h(
        "form.inputs",
        { autocomplete: "off", onsubmit: join },
        field("Player’s name", h("input", { name: "player", value: "visitor", required: true, spellcheck: "false" })),
        h("button.button.primary", { type: "submit", disabled: isJoining }, "Start playing"),
      ),
      news,
    );

  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  async function join(event) {
    event.preventDefault();
    draw(loading("Logging in…"), true);
    try {
      await Game.join(desk, world, valuesOf(event.target).player);
      if (!signal.aborted) desk.open("Play");
    } catch (error) {
      draw(failure(error));
    }
  }
  draw();
}

/** @param {MapMount} mount @param {Game} game */
function playing(mount, game) {
  const { root, signal, desk, world } = mount;
  const { avatar } = game;
  const bag = new Bag(mount, game, draw);

  /** @param {import("../world/mirror.js").Entity} placed */
  function usable(placed) {
    const { entity, id } = placed;
    const isOpen = entity.door ? entity.door.open : game.session.container?.target?.id === id;
    const verb = entity.generator ? `Switch ${entity.generator.on ? "off" : "on"}` : isOpen ? "Close" : "Open";
    const name = world.catalogue.entityName(entity);
    return h(
      "div.row",
      { "data-key": id, role: "group", "aria-label": name },
      swatch(entityColour(entity)),
      h("bdi.label", {}, name),
      h("span.detail", {}, entity.generator ? entityState(entity) : length(distance(placed.at, avatar.at))),
      entity.generator && button("Refuel", () => game.refuel(placed), "small"),
      button(verb, () => game.use(placed), "small"),
    );
  }

  function draw() {
    if (desk.game !== game) return desk.open("Play");
    const { usables, loot } = game;
    render(
      root,
      heading(
        "Playing as",
        avatar.id,
        button("Log out", () => game.leave(), "small"),
      ),
      h(
        "p.keyhelp",
        {},
        [
          ["WASD", "walk"],
          ["Shift", "run"],
          ["E", "pick up"],
          ["F", "use"],
        ].map(([key, does]) => h("span", {}, h("kbd", {}, key), does)),
      ),
      actions(
        button("Grant a starter kit", () => grantKit(mount, avatar.id), "small"),
        button("Build a camp", () => buildCamp(mount, avatar), "small"),
        h("span.more", {}, "as the game server"),
      ),
      bag.draw(),
      section(
        "Within reach",
        h(
          "div.rows",
          {},
          usables.slice(0, MOST_USABLES).map(usable),
          loot
            .slice(0, MOST_LOOT)
            .map((placed) =>
              row(
                placed.id,
                placed.ground.dropped ? COLOURS.dropped : COLOURS.loot,
                world.catalogue.name(placed.ground.item?.asset),
                `Pick up · ${length(distance(placed.at, avatar.at))}`,
                () => game.use(placed),
              ),
            ),
        ),
        usables.length + loot.length === 0 && empty("Nothing is within reach."),
      ),
    );
  }
  game.addEventListener("change", draw, { signal });
  desk.view.camera.moveTo(avatar.at);
  draw();
}
