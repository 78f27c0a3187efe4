// A player's session on a `Play` stream, with the player's own token, as any game would have it.

import { CallError, Code, hasCode } from "../api/socket.js";
import { Mirror } from "../world/mirror.js";

/** @typedef {{ action: V1.Action, resolve(outcome: V1.Outcome): void, reject(error: Error): void }} Waiting */
/** @typedef {{ onChange(): void, onPlaced(pose: V1.Pose): void, onEnd(reason: Error): void }} Observer */

const RETRY_MS = 500;
const MOST_WAITING = 16;
/** These refuse the request and not the action, so its number is not used up. @type {(V1.Refusal | undefined)[]} */
const UNNUMBERED = ["REFUSAL_STALE_SESSION", "REFUSAL_RATE_LIMITED", "REFUSAL_TOO_FAST"];

export class Session {
  mirror = new Mirror();
  /** The open container. @type {V1.Container | undefined} */
  container;
  /** Only the first has been sent. @type {Waiting[]} */
  #waiting = [];
  /** @type {import("../api/socket.js").Stream<V1.PlayRequest> | undefined} */
  #stream;
  #life = new AbortController();
  #socket;
  #token;
  #session;
  #sequence;
  #observer;

  /**
   * @param {import("../api/socket.js").Socket} socket @param {string} token @param {V1.LoginResponse} login
   * @param {Observer} observer
   */
  constructor(socket, token, { session, player = {}, nextSequence = "1" }, observer) {
    this.player = player;
    this.#socket = socket;
    this.#token = token;
    this.#session = session;
    this.#sequence = BigInt(nextSequence);
    this.#observer = observer;
    const { signal } = this.#life;
    document.addEventListener("visibilitychange", () => (document.hidden ? this.#hangUp() : this.#connect()), {
      signal,
    });
    this.#connect();
  }

  /** @param {V1.Pose} pose */
  move(pose) {
    this.#stream?.send({ moves: [{ session: this.#session, pose }] });
  }

  /** Runs exactly once, whatever happens to the connection. @param {V1.Action} action @returns {Promise<V1.Outcome>} */
  act(action) {
    return new Promise((resolve, reject) => {
      if (this.#waiting.length >= MOST_WAITING) reject(new Error("too many actions are waiting for the server"));
      else if (this.#waiting.push({ action, resolve, reject }) === 1) this.#sendFirst();
    });
  }

  logOut() {
    this.#life.abort();
    this.#hangUp();
    // If this is lost, the next login ends the session.
    this.#socket.call("WorldService/Logout", this.#token, { session: this.#session }).catch(() => {});
  }

  #connect() {
    if (this.#stream || this.#life.signal.aborted || document.hidden) return;
    this.mirror.clear();
    this.#stream = this.#socket.open(
      "WorldService/Play",
      this.#token,
      { watch: { players: [{ session: this.#session }] } },
      {
        onMessage: (response) => this.#receive(response),
        onEnd: (error) => {
          this.#hangUp();
          if (!error || hasCode(error, Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED))
            setTimeout(() => this.#connect(), RETRY_MS);
          else this.#observer.onEnd(error);
        },
      },
    );
    this.#sendFirst();
  }

  #hangUp() {
    this.#stream?.cancel();
    this.#stream = this.container = undefined;
    this.#observer.onChange();
  }

  #sendFirst() {
    if (this.#waiting.length === 0) return;
    const sequence = `${this.#sequence}`;
    const request = { session: this.#session, sequence, action: this.#waiting[0].action };
    this.#stream?.send({ actions: [{ tag: sequence, request }] });
  }

  /** @param {V1.PlayResponse} response */
  #receive({ events = [], results = [], refusedMoves = [] }) {
    for (const event of events) this.#apply(event);
    for (const result of results) this.#settle(result);
    for (const { pose } of refusedMoves) if (pose) this.#observer.onPlaced(pose);
    this.#observer.onChange();
  }

  /** @param {V1.Event} event */
  #apply(event) {
    const { playerSnapshot, playerChange, container, containerClosed } = event;
    this.mirror.apply(event);
    if (playerSnapshot) this.player = playerSnapshot;
    if (container) this.container = container;
    if (containerClosed && containerClosed.container === this.container?.target?.id) this.container = undefined;
    if (!playerChange) return;
    const { removed = [], placed = [], pages = this.player.pages, status = this.player.status, pose } = playerChange;
    const stale = new Set([...removed, ...placed.map(({ item }) => item?.id)]);
    const kept = (this.player.items ?? []).filter(({ item }) => !stale.has(item?.id));
    this.player = { ...this.player, pages, status, items: [...kept, ...placed] };
    if (pose) this.#observer.onPlaced(pose);
  }

  /** @param {V1.TaggedResult} result */
  #settle({ tag, response = {}, failure }) {
    // An action that was sent twice is answered twice.
    if (tag !== `${this.#sequence}` || this.#waiting.length === 0) return;
    const { outcome = {}, retryAfterMs = RETRY_MS } = response;
    const error = failure && new CallError(failure.code ?? 0, failure.message ?? "");
    if (outcome.refusal === "REFUSAL_RATE_LIMITED" || hasCode(error, Code.UNAVAILABLE, Code.RESOURCE_EXHAUSTED)) {
      setTimeout(() => this.#sendFirst(), retryAfterMs);
      return;
    }
    const [first] = this.#waiting.splice(0, 1);
    if (!error && !UNNUMBERED.includes(outcome.refusal)) this.#sequence++;
    if (error) first.reject(error);
    else first.resolve(outcome);
    this.#sendFirst();
  }
}
