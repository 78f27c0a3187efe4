// Keeps a mirror of just the regions that are asked for, over one `Play` stream.

import { Mirror } from "./mirror.js";
import { regionOfKey } from "./space.js";

const RETRY_MS = 1000;

/** Regions, each with the range of level objects to send around it. @typedef {Map<number, number>} Interest */

export class Watcher {
  mirror = new Mirror();
  /** Why the stream ended, until the next one answers. @type {Error | undefined} */
  error;
  /** @type {Interest} */
  #wanted = new Map();
  /** @type {Interest} */
  #sent = new Map();
  /** @type {import("../api/socket.js").Stream<V1.PlayRequest> | undefined} */
  #stream;
  #gateway;
  #map;
  #onChange;

  /** @param {import("../api/gateway.js").Gateway} gateway @param {string} map @param {() => void} onChange */
  constructor(gateway, map, onChange) {
    this.#gateway = gateway;
    this.#map = map;
    this.#onChange = onChange;
  }

  /** @param {Interest} wanted With none, the stream is closed. */
  watch(wanted) {
    this.#wanted = wanted;
    if (wanted.size === 0) {
      this.#stream?.cancel();
      this.error = undefined;
      return this.#forget();
    }
    const stream = (this.#stream ??= this.#open());
    const map = this.#map;
    // The new comes before the old goes, so objects that stay in range are not sent again.
    for (const objectRange of [...new Set(wanted.values())].sort().reverse()) {
      const changed = [...wanted].filter(([key, range]) => range === objectRange && this.#sent.get(key) !== range);
      const regions = changed.map(([key]) => regionOfKey(key));
      if (regions.length) stream.send({ watch: { map, regions, objectRange } });
    }
    const regions = [...this.#sent.keys()].filter((key) => !wanted.has(key)).map(regionOfKey);
    if (regions.length) stream.send({ unwatch: { map, regions } });
    this.#sent = wanted;
  }

  #open() {
    return this.#gateway.play({
      onMessage: ({ events = [] }) => {
        this.error = undefined;
        if (events.filter((event) => this.mirror.apply(event)).length) this.#onChange();
      },
      onEnd: (error) => {
        this.error = error;
        this.#forget();
        this.#retry();
      },
    });
  }

  #retry() {
    setTimeout(() => (this.#gateway.isAdmitted ? this.watch(this.#wanted) : this.#retry()), RETRY_MS);
  }

  #forget() {
    if (!this.#stream) return;
    this.#stream = undefined;
    this.#sent = new Map();
    this.mirror.clear();
    this.#onChange();
  }
}
