// The map's two canvases. Each is drawn again only when what it shows has changed.

import { gathered, settled } from "../api/timing.js";
import { byId } from "../ui/dom.js";
import { Camera } from "./camera.js";
import { Ground } from "./ground.js";
import { drawAvatar, drawMarks } from "./marks.js";
import { Pen } from "./pen.js";
import { drawLoad, drawShards } from "./regions.js";
import { drawBarricades, drawLoot, drawPlayers, drawPower, namePlaces, nameThings } from "./things.js";

/** @typedef {"shards" | "load" | "players" | "loot" | "barricades" | "objects" | "power"} Layer */
/** @typedef {import("../world/world.js").World} World */

const FETCH_MS = 200;
const AT_REST_MS = 200;
const FADE_STEP_MS = 80;
const LEGEND_PIXELS = 200;

/** Fires "change" when its world, or what that knows, does. */
export class MapView extends EventTarget {
  camera = new Camera();
  canvas = /** @type {HTMLCanvasElement} */ (byId("live"));
  /** @type {Set<Layer>} */
  layers = new Set(["shards", "load", "players", "loot", "barricades", "objects", "power"]);
  /** @type {World | undefined} */
  world;
  /** @type {import("./marks.js").Avatar | undefined} */
  avatar;
  /** @type {import("./marks.js").Marks} */
  #marks = {};
  /** @type {Ground | undefined} */
  #ground;
  /** The version of the objects on the ground's canvas; NaN if that is out of date anyway. */
  #drawnObjects = NaN;
  #frame = 0;
  #isCovered = false;
  #fade = gathered(FADE_STEP_MS, () => this.redraw());
  #sharpen = settled(AT_REST_MS, () => {
    this.#ground?.sharpen(this.camera);
    this.#redrawAll();
  });

  constructor() {
    super();
    const fetchSoon = gathered(FETCH_MS, () => this.#fetch());
    this.camera.addEventListener("change", () => {
      this.#redrawAll();
      this.#sharpen();
      fetchSoon();
    });
    document.addEventListener("visibilitychange", () => this.#fetch());
    const resize = () => {
      Object.assign(this.camera, { width: this.canvas.clientWidth || 1, height: this.canvas.clientHeight || 1 });
      this.camera.moveTo(this.camera);
    };
    resize();
    new ResizeObserver(resize).observe(this.canvas);
  }

  /** @param {World | undefined} world */
  show(world) {
    this.world = world;
    this.#ground = world && new Ground(world);
    this.#marks = {};
    world?.addEventListener("change", () => {
      this.redraw();
      this.dispatchEvent(new Event("change"));
    });
    this.camera.moveTo(this.camera);
    this.dispatchEvent(new Event("change"));
  }

  /** @param {import("../world/space.js").Bounds} [bounds] */
  fit(bounds = this.world?.picture?.bounds ?? this.world?.extent) {
    if (bounds) this.camera.fit(bounds, Math.min(LEGEND_PIXELS, this.camera.width / 4));
  }

  /** @param {import("./marks.js").Marks} marks */
  mark(marks) {
    this.#marks = marks;
    this.redraw();
  }

  /** @param {Layer} layer @param {boolean} isOn */
  setLayer(layer, isOn) {
    this.layers[isOn ? "add" : "delete"](layer);
    this.#redrawAll();
    this.#fetch();
  }

  /** @param {boolean} isCovered Whether a page lies over the map. */
  setCovered(isCovered) {
    this.#isCovered = isCovered;
    this.#fetch();
  }

  redraw() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  #redrawAll() {
    this.#drawnObjects = NaN;
    this.redraw();
  }

  #fetch() {
    const { layers } = this;
    this.world?.lookAt(document.hidden || this.#isCovered ? undefined : this.camera.bounds, {
      contents: layers.has("loot") || layers.has("barricades") || layers.has("power"),
      objects: layers.has("objects"),
    });
  }

  #draw() {
    const { world, layers, avatar, camera } = this;
    if (this.#drawnObjects !== world?.mirror.objectsVersion) {
      const groundPen = new Pen(/** @type {HTMLCanvasElement} */ (byId("ground")), camera);
      this.#ground?.draw(groundPen, layers.has("objects"));
      this.#drawnObjects = world?.mirror.objectsVersion ?? NaN;
    }
    const pen = new Pen(this.canvas, camera);
    if (!world) return;
    const { overview } = world;
    const players = layers.has("players")
      ? pen.visible(overview.players.values()).filter(({ id }) => id !== avatar?.id)
      : [];
    overview.forgetOldHandovers(Date.now());
    if (overview.handovers.size) this.#fade();
    if (layers.has("shards")) drawShards(pen, overview, Date.now());
    if (layers.has("load")) drawLoad(pen, overview);
    if (layers.has("power")) drawPower(pen, world);
    if (layers.has("loot")) drawLoot(pen, world);
    if (layers.has("barricades")) drawBarricades(pen, world);
    drawPlayers(pen, players);
    drawMarks(pen, world, this.#marks);
    if (avatar) drawAvatar(pen, avatar);
    namePlaces(pen, world);
    nameThings(pen, world, layers, players);
  }
}
