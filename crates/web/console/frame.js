// What surrounds the panels: the map chooser, the state of the connection, and what shows while there is no map.

import { byId, h, render } from "./ui/dom.js";
import { badge, button, failure, loading } from "./ui/parts.js";

/** @param {import("./api/gateway.js").Gateway} gateway @param {import("./world/atlas.js").Atlas} atlas */
export function attachFrame(gateway, atlas) {
  const chooser = /** @type {HTMLSelectElement} */ (byId("maps"));
  chooser.onchange = () => atlas.choose(chooser.value);
  const update = () => {
    const maps = atlas.maps ?? [];
    render(
      chooser,
      maps.map(({ name, homeMapId }) => h("option", { value: name }, name, homeMapId ? " (instance)" : "")),
    );
    chooser.hidden = maps.length === 0;
    if (chooser.value !== atlas.chosen) chooser.value = atlas.chosen;
    render(byId("connection"), connection(gateway));
    byId("curtain").hidden = Boolean(atlas.world);
    render(byId("curtain"), !atlas.world && curtain(gateway, atlas));
  };
  gateway.addEventListener("change", update);
  atlas.addEventListener("change", update);
}

/** @param {import("./api/gateway.js").Gateway} gateway */
function connection(gateway) {
  const state = !gateway.socket.isOpen
    ? badge("Reconnecting…", "warn")
    : gateway.isAdmitted
      ? badge("Live", "good")
      : badge("Signed out", "plain");
  return [
    h("span", { role: "status" }, state),
    gateway.isAdmitted && h("bdi.detail", {}, gateway.isDev ? "Development cluster" : gateway.operator),
    gateway.isAdmitted && !gateway.isDev && button("Sign out", () => gateway.signOut(), "small"),
  ];
}

/** @param {import("./api/gateway.js").Gateway} gateway @param {import("./world/atlas.js").Atlas} atlas */
function curtain(gateway, { maps, error, chosen }) {
  if (!gateway.socket.isOpen) return loading("Connecting…");
  if (!gateway.isAdmitted) return undefined;
  if (error) return failure(error);
  if (maps?.length !== 0) return loading(chosen ? `Loading ${chosen}…` : "Loading…");
  return h(
    "div",
    {},
    h("h2", {}, "This cluster has no map yet"),
    h("p.detail", {}, "Import one, and it appears here.", h("code.command", {}, "worldkeep import map DIR")),
  );
}
