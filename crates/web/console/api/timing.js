// Work that repeats, and rests while the tab is hidden.

/** @param {number} ms @returns {Promise<void>} */
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @returns {Promise<unknown>} */
const shown = () => new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));

/**
 * Runs `task` now, and again `pauseMs` after each run has ended, so a slow cluster is asked less often.
 * @param {AbortSignal} signal @param {number} pauseMs @param {() => unknown} task
 * @returns {() => void} Cuts the pause short.
 */
export function repeat(signal, pauseMs, task) {
  let wake = () => {};
  (async () => {
    while (!signal.aborted) {
      if (document.hidden) {
        await shown();
        continue;
      }
      /** @type {Promise<void>} */
      const woken = new Promise((resolve) => (wake = resolve));
      await task();
      await Promise.race([woken, sleep(pauseMs)]);
    }
  })();
  return () => wake();
}

/**
 * Gathers calls into one, `ms` after the first of them.
 * @param {number} ms @param {() => void} task
 */
export function gathered(ms, task) {
  let timer = 0;
  return () => {
    timer ||= setTimeout(() => {
      timer = 0;
      task();
    }, ms);
  };
}

/**
 * Gathers calls into one, `ms` after the last of them.
 * @param {number} ms @param {() => void} task
 */
export function settled(ms, task) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(task, ms);
  };
}
