// Play mode's keyboard. Keys are known by their place, so they lie alike on every layout.

const WALKING_METRES_A_SECOND = 7;
const RUNNING_METRES_A_SECOND = 16;
/** After a stall, a longer step could break the speed limit. */
const LONGEST_STEP_MS = 200;
/** East and north. @type {Record<string, [number, number]>} */
const DIRECTIONS = {
  KeyW: [0, 1],
  KeyA: [-1, 0],
  KeyS: [0, -1],
  KeyD: [1, 0],
  ArrowUp: [0, 1],
  ArrowLeft: [-1, 0],
  ArrowDown: [0, -1],
  ArrowRight: [1, 0],
};

/** @param {import("./game.js").Game} game @param {AbortSignal} signal @param {() => boolean} isActive */
export function attachKeys(game, signal, isActive) {
  /** @type {Set<string>} */
  const held = new Set();
  let [isRunning, frame, lastStep] = [false, 0, 0];

  function step() {
    const now = performance.now();
    const [east, north] = [0, 1].map((axis) =>
      Math.sign([...held].reduce((sum, key) => sum + DIRECTIONS[key][axis], 0)),
    );
    const seconds = Math.min(now - lastStep, LONGEST_STEP_MS) / 1000;
    const metres =
      (seconds * (isRunning ? RUNNING_METRES_A_SECOND : WALKING_METRES_A_SECOND)) / Math.hypot(east, north);
    if ((east || north) && metres > 0) game.walk(east * metres, north * metres);
    lastStep = now;
    frame = held.size && !signal.aborted ? requestAnimationFrame(step) : 0;
  }

  window.addEventListener(
    "keydown",
    (event) => {
      const isTyping =
        event.target instanceof Element && event.target.closest("input:not([type=checkbox]), select, dialog");
      isRunning = event.shiftKey;
      if (!isActive() || isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.code === "KeyE" && !event.repeat) game.use(game.loot[0]);
      if (event.code === "KeyF" && !event.repeat) game.use(game.usables[0]);
      if (!DIRECTIONS[event.code]) return;
      event.preventDefault();
      held.add(event.code);
      if (frame) return;
      lastStep = performance.now();
      frame = requestAnimationFrame(step);
    },
    { signal, capture: true },
  );
  window.addEventListener(
    "keyup",
    (event) => {
      isRunning = event.shiftKey;
      held.delete(event.code);
    },
    { signal },
  );
  window.addEventListener("blur", () => held.clear(), { signal });
}
