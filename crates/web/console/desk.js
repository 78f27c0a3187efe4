// Which panel is open, and the ways from one to another.

import { clusterPage } from "./panels/cluster.js";
import { historyPanel } from "./panels/history.js";
import { inspectorPanel } from "./panels/inspector.js";
import { moderationPage } from "./panels/moderation.js";
import { playerPanel } from "./panels/player.js";
import { summaryPanel } from "./panels/summary.js";
import { playPanel } from "./play/panel.js";
import { byId, h, render } from "./ui/dom.js";

/** @typedef {"Map" | "History" | "Play" | "Cluster" | "Moderation"} Tab */
/** @typedef {import("./world/world.js").World} World */
/**
 * What a panel gets. It draws into `root` until `signal` aborts.
 * @typedef {{ root: HTMLElement, signal: AbortSignal, desk: Desk }} Mount
 */
/** @typedef {Mount & { world: World }} MapMount */

/** @type {Tab[]} */
const TABS = ["Map", "History", "Play", "Cluster", "Moderation"];

export class Desk {
  /** @type {Tab} */
  tab = "Map";
  /**
   * The session of play mode, which goes on while other panels are open.
   * @type {import("./play/game.js").Game | undefined}
   */
  game;
  /** @type {import("./panels/history-query.js").Query | undefined} */
  #lastQuery;
  #life = new AbortController();

  /**
   * @param {import("./api/gateway.js").Gateway} gateway @param {import("./world/atlas.js").Atlas} atlas
   * @param {import("./map/view.js").MapView} view
   */
  constructor(gateway, atlas, view) {
    this.gateway = gateway;
    this.atlas = atlas;
    this.view = view;
    gateway.addEventListener("change", () => this.#renderTabs());
  }

  /** @param {Tab} tab */
  open(tab) {
    if (tab === "Cluster") clusterPage(this.#mount(tab, "page"));
    else if (tab === "Moderation") moderationPage(this.#mount(tab, "page"));
    else if (tab === "History") this.showHistory(this.#lastQuery);
    else this.#beside(tab, tab === "Play" ? playPanel : summaryPanel);
  }

  /** The map has changed under the open panel. A page does not depend on it. */
  reopen() {
    this.game?.leave();
    this.#lastQuery = undefined;
    if (byId("page").hidden) this.open(this.tab);
  }

  /** @param {import("./world/world.js").Thing} thing */
  inspect(thing) {
    if (thing.kind === "player") this.showPlayer(thing.id);
    else this.#beside("Map", (mount) => inspectorPanel(mount, thing));
  }

  /** @param {string} player */
  showPlayer(player) {
    this.#beside("Map", (mount) => playerPanel(mount, player));
  }

  /** @param {import("./panels/history-query.js").Query} [query] */
  showHistory(query) {
    this.#lastQuery = query;
    this.#beside("History", (mount) => historyPanel(mount, query));
  }

  /** @param {Tab} tab @param {(mount: MapMount) => void} panel */
  #beside(tab, panel) {
    const [mount, { world }] = [this.#mount(tab, "side"), this.view];
    if (world) panel({ ...mount, world });
  }

  /** @param {Tab} tab @param {"side" | "page"} place @returns {Mount} */
  #mount(tab, place) {
    this.#life.abort();
    this.#life = new AbortController();
    this.tab = tab;
    // A late answer to the last panel draws into an element that has left the page.
    const root = h("div.panel", { tabindex: -1 });
    const hadFocus = [byId("side"), byId("page")].some((holder) => holder.contains(document.activeElement));
    byId(place === "page" ? "side" : "page").replaceChildren();
    byId(place).replaceChildren(root);
    byId("page").hidden = place !== "page";
    byId("stage").toggleAttribute("inert", place === "page");
    byId(place).scrollTop = 0;
    if (hadFocus) root.focus({ preventScroll: true });
    this.view.setCovered(place === "page");
    this.view.mark({});
    this.#renderTabs();
    return { root, signal: this.#life.signal, desk: this };
  }

  #renderTabs() {
    render(
      byId("tabs"),
      TABS.filter((tab) => tab !== "Play" || this.gateway.isDev).map((tab) =>
        h(
          "button",
          {
            type: "button",
            "data-key": tab,
            "aria-current": tab === this.tab && "page",
            onclick: () => this.open(tab),
          },
          tab,
        ),
      ),
    );
  }
}
