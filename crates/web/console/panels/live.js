// An answer that a panel keeps fresh.

import { repeat } from "../api/timing.js";
import { failure, loading } from "../ui/parts.js";

/** @template T */
export class Live {
  /** @type {T | undefined} */
  value;
  /** @type {unknown} */
  error;

  /** @param {AbortSignal} signal @param {number} pauseMs @param {() => Promise<T>} read @param {() => void} onChange */
  constructor(signal, pauseMs, read, onChange) {
    this.refresh = repeat(signal, pauseMs, async () => {
      try {
        this.value = await read();
        this.error = undefined;
      } catch (error) {
        this.error = error;
      }
      if (!signal.aborted) onChange();
    });
  }

  /**
   * The last answer, under the error that has come since, if any.
   * @param {(value: T) => import("../ui/dom.js").Part[]} draw
   */
  show(draw) {
    if (this.value === undefined) return [this.error ? failure(this.error) : loading()];
    return [this.error ? failure(this.error) : undefined, ...draw(this.value)];
  }
}
