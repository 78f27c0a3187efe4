// Play mode's player: where they stand, what is in reach, and what they can do.

import { gathered, repeat } from "../api/timing.js";
import { sentence } from "../ui/format.js";
import { toast } from "../ui/toast.js";
import { targetOf } from "../world/mirror.js";
import { HALF_WORLD, clamp, distance, point, regionOfKey } from "../world/space.js";
import { attachKeys } from "./keys.js";
import { inWords } from "./refusals.js";
import { Session } from "./session.js";

/** @typedef {import("../world/mirror.js").Entity} Entity */
/** @typedef {import("../world/mirror.js").Loot} Loot */

const REACH_METRES = 20;
const PLAYING_SCALE = 16;
const CHANGE_MS = 50;
const WALKING_REPORT_MS = 100;
/** A container stays open only while its opener reports at least once a second. */
const STANDING_REPORT_MS = 700;

/** Fires "change" when what the player sees does. */
export class Game extends EventTarget {
  #life = new AbortController();
  #changed = gathered(CHANGE_MS, () => this.dispatchEvent(new Event("change")));
  #reportSoon = gathered(WALKING_REPORT_MS, () => this.#report());
  #desk;
  #world;

  /** @param {import("../desk.js").Desk} desk @param {import("../world/world.js").World} world @param {string} player */
  static async join(desk, world, player) {
    const { gateway } = desk;
    // Only a game server can bring a player from another map.
    await gateway.call("WorldService/Login", { player, map: world.name });
    const { token = "" } = await gateway.call("AdminService/IssueToken", { subject: player, role: "ROLE_PLAYER" });
    const login = await gateway.socket.call("WorldService/Login", token, { map: world.name });
    if (desk.view.world === world) desk.game ??= new Game(desk, world, token, login);
  }

  /**
   * @param {import("../desk.js").Desk} desk @param {import("../world/world.js").World} world
   * @param {string} token @param {V1.LoginResponse} login
   */
  constructor(desk, world, token, login) {
    super();
    this.#desk = desk;
    this.#world = world;
    this.avatar = desk.view.avatar = { id: login.player?.id ?? "", at: point(), yaw: 0, reach: REACH_METRES };
    this.session = new Session(desk.gateway.socket, token, login, {
      onChange: this.#changed,
      onPlaced: (pose) => this.#place(pose),
      onEnd: (reason) => {
        toast(sentence(reason), "bad");
        this.leave();
      },
    });
    this.#place(login.player?.pose ?? {});
    desk.view.camera.moveTo(this.avatar.at, PLAYING_SCALE);
    attachKeys(this, this.#life.signal, () => desk.tab === "Play");
    repeat(this.#life.signal, STANDING_REPORT_MS, () => this.session.container && this.#report());
  }

  leave() {
    const desk = this.#desk;
    this.#life.abort();
    this.session.logOut();
    desk.game = desk.view.avatar = undefined;
    desk.view.redraw();
    this.#changed();
  }

  /** @param {number} east @param {number} north In metres. */
  walk(east, north) {
    const { at } = this.avatar;
    const [x, z] = [at.x + east, at.z + north].map((metres) => clamp(metres, -HALF_WORLD, HALF_WORLD - 1));
    this.#place({
      position: this.#world.groundAt({ x, z }, at.y),
      yaw: ((Math.atan2(east, north) * 180) / Math.PI + 360) % 360,
    });
    this.#reportSoon();
  }

  /** Nearest first. */
  get loot() {
    return this.#inReach([...this.session.mirror.loot.values()]);
  }

  /** What can be opened or switched, nearest first. */
  get usables() {
    const all = [...this.session.mirror.entities.values()];
    return this.#inReach(
      all.filter(({ entity }) => entity.storage || entity.vehicleBody || entity.generator || entity.door),
    );
  }

  /** Does the obvious with something. @param {import("../world/world.js").Thing | undefined} thing */
  use(thing) {
    if (thing?.kind === "loot") this.act({ take: { region: regionOfKey(thing.region), item: thing.id } });
    if (thing?.kind !== "entity") return;
    const [{ door, generator }, target] = [thing.entity, targetOf(thing)];
    if (door) this.act({ use: { target, setDoorOpen: !door.open } });
    else if (generator) this.act({ use: { target, setGeneratorOn: !generator.on } });
    else this.act(this.session.container?.target?.id === thing.id ? { close: {} } : { use: { target, open: {} } });
  }

  /** Pours from the fullest can. @param {Entity} generator */
  refuel(generator) {
    const { catalogue } = this.#world;
    const items = (this.session.player.items ?? []).map(({ item = {} }) => item);
    const [can] = items
      .filter((item) => catalogue.fuel(item) > 0)
      .sort((a, b) => catalogue.fuel(b) - catalogue.fuel(a));
    if (can) this.act({ use: { target: targetOf(generator), pourFrom: can.id } });
    else toast("You carry no can with fuel in it.", "bad");
  }

  /** Says why, if it does not happen. @param {V1.Action} action */
  async act(action) {
    this.#report();
    try {
      const { refusal } = await this.session.act(action);
      if (refusal) toast(inWords(refusal), "bad");
    } catch (error) {
      toast(sentence(error), "bad");
    }
  }

  /** @template {Loot | Entity} T @param {T[]} things */
  #inReach(things) {
    const away = (/** @type {T} */ { at }) => distance(at, this.avatar.at);
    return things.filter((thing) => away(thing) <= REACH_METRES).sort((a, b) => away(a) - away(b));
  }

  #report() {
    this.session.move({ position: this.avatar.at, yaw: this.avatar.yaw });
  }

  /** The view follows once the player leaves its middle. @param {V1.Pose} pose */
  #place({ position, yaw = 0 }) {
    const { view } = this.#desk;
    const { camera } = view;
    Object.assign(this.avatar, { at: point(position), yaw });
    const [left, top] = camera.toScreen(this.avatar.at);
    /** @param {number} pixels @param {number} side */
    const beyond = (pixels, side) => pixels - clamp(pixels, side * 0.35, side * 0.65);
    const [right, down] = [beyond(left, camera.width), beyond(top, camera.height)];
    if (right || down) camera.pan(right, down);
    view.redraw();
    this.#changed();
  }
}
