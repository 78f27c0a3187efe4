// Wires the console together.

import { readAddress, writeAddress } from "./address.js";
import { Gateway } from "./api/gateway.js";
import { settled } from "./api/timing.js";
import { Desk } from "./desk.js";
import { attachFrame } from "./frame.js";
import { attachControls } from "./map/controls.js";
import { attachLegend } from "./map/legend.js";
import { MapView } from "./map/view.js";
import { askForToken } from "./ui/sign-in.js";
import { Atlas } from "./world/atlas.js";

const ADDRESS_MS = 200;

const gateway = new Gateway(askForToken);
const atlas = new Atlas(gateway, readAddress().map);
const view = new MapView();
const desk = new Desk(gateway, atlas, view);

attachFrame(gateway, atlas);
attachLegend(view);
attachControls(view, (thing) => (desk.tab === "Play" && desk.game ? desk.game.use(thing) : desk.inspect(thing)));
desk.open("Map");

function goToAddress() {
  const address = readAddress();
  if (address.view && address.map === view.world?.name) view.camera.moveTo(address.view, address.view.scale);
  else view.fit();
}

atlas.addEventListener("change", () => {
  if (atlas.world === view.world) return;
  view.show(atlas.world);
  goToAddress();
  desk.reopen();
});
view.camera.addEventListener(
  "change",
  settled(ADDRESS_MS, () => view.world && writeAddress(view.world.name, view.camera)),
);
window.addEventListener("hashchange", () => {
  atlas.choose(readAddress().map || atlas.chosen);
  goToAddress();
});
