// Beside the map: a player, online or not, with what they carry.

import { h, render } from "../ui/dom.js";
import { capital, coordinates, number } from "../ui/format.js";
import { inventory } from "../ui/grid.js";
import { button, facts, heading, link, section } from "../ui/parts.js";
import { point } from "../world/space.js";
import { Live } from "./live.js";
import { ban, kick, removeBarricades } from "./powers.js";

const REFRESH_MS = 1000;
const CLOSE_SCALE = 4;

/** @param {import("../desk.js").MapMount} mount @param {string} id */
export function playerPanel({ root, signal, desk, world }, id) {
  const { gateway, view } = desk;
  const live = new Live(signal, REFRESH_MS, () => gateway.call("WorldService/GetPlayer", { player: id }), draw);
  view.mark({ selection: { kind: "player", id, at: point(), before: point() } });

  /** @param {V1.Player} player */
  function details({ mapId, pose, status = {} }) {
    const at = world.overview.players.get(id)?.at ?? point(pose?.position);
    const map = desk.atlas.maps?.find((info) => info.id === mapId)?.name;
    return section(
      "Details",
      facts({
        State: status.dead ? "Dead" : status.arrested ? "Arrested" : "Alive",
        Where:
          map === world.name
            ? link(capital(world.whereabouts(at)), () =>
                view.camera.moveTo(at, Math.max(view.camera.scale, CLOSE_SCALE)),
              )
            : map
              ? `On ${map}`
              : "On no map",
        Position: coordinates(at),
        Group: status.group,
        "Items found": number(status.itemsFound),
      }),
    );
  }

  function draw() {
    render(
      root,
      heading(
        "Player",
        id,
        button("Close", () => desk.open("Map"), "small"),
      ),
      h(
        "div.actions",
        { "data-key": "actions" },
        button("Show history", () => desk.showHistory({ player: id }), "primary"),
        button("Kick…", () => kick(gateway, id), "danger"),
        button("Ban…", () => ban(gateway, id), "danger"),
        button("Remove barricades…", () => removeBarricades(gateway, world.name, id), "danger"),
      ),
      live.show(({ player = {} }) => [
        h(
          "div.sheets",
          {},
          inventory(world.catalogue, player, { onPick: ({ item }) => desk.showHistory({ item: item?.id }) }),
        ),
        h("p.more", {}, player.items ? "Choose an item to see its history." : "They carry nothing."),
        details(player),
      ]),
    );
  }
  draw();
}
