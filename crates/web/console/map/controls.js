// Pans, zooms, hovers and picks, by pointer and by keyboard.

import { byId, h, render } from "../ui/dom.js";
import { describe, pick } from "./picking.js";

/** A press that moves less than this is a click. */
const CLICK_PIXELS = 4;
const KEY_PIXELS = 80;
const ZOOM_STEP = 1.6;
const TIP_GAP_PIXELS = 16;

/** @param {import("./view.js").MapView} view @param {(thing: import("../world/world.js").Thing) => void} onPick */
export function attachControls(view, onPick) {
  const { canvas, camera } = view;
  /** @type {{ left: number, top: number, isDrag: boolean } | undefined} */
  let press;
  /** @type {[number, number] | undefined} */
  let hover;
  /** @param {number} left @param {number} top */
  const choose = (left, top) => {
    const thing = pick(view, left, top);
    if (thing) onPick(thing);
  };
  const showTip = () => placeTip(view, press?.isDrag ? undefined : hover);

  canvas.onpointerdown = ({ button, offsetX, offsetY, pointerId }) => {
    if (button !== 0) return;
    press = { left: offsetX, top: offsetY, isDrag: false };
    canvas.setPointerCapture(pointerId);
  };
  canvas.onpointermove = ({ offsetX: left, offsetY: top }) => {
    hover = [left, top];
    if (press && (press.isDrag || Math.hypot(left - press.left, top - press.top) > CLICK_PIXELS)) {
      camera.pan(press.left - left, press.top - top);
      press = { left, top, isDrag: true };
    }
    showTip();
  };
  canvas.onpointerup = ({ offsetX, offsetY }) => {
    if (press && !press.isDrag) choose(offsetX, offsetY);
    press = undefined;
  };
  canvas.onpointerleave = canvas.onpointercancel = () => {
    press = hover = undefined;
    showTip();
  };
  canvas.ondblclick = ({ offsetX, offsetY }) => camera.zoom(2, offsetX, offsetY);
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad comes as small steps with the control key.
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1);
      camera.zoom(2 ** (-pixels / 300), event.offsetX, event.offsetY);
    },
    { passive: false },
  );
  view.addEventListener("change", showTip);

  /** @type {Record<string, () => void>} */
  const keys = {
    ArrowLeft: () => camera.pan(-KEY_PIXELS, 0),
    ArrowRight: () => camera.pan(KEY_PIXELS, 0),
    ArrowUp: () => camera.pan(0, -KEY_PIXELS),
    ArrowDown: () => camera.pan(0, KEY_PIXELS),
    "+": () => camera.zoom(ZOOM_STEP),
    "=": () => camera.zoom(ZOOM_STEP),
    "-": () => camera.zoom(1 / ZOOM_STEP),
    0: () => view.fit(),
    Enter: () => choose(camera.width / 2, camera.height / 2),
  };
  canvas.onkeydown = (event) => {
    // Play mode takes the arrows first.
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || !keys[event.key]) return;
    event.preventDefault();
    keys[event.key]();
  };
  byId("zoom-in").onclick = keys["+"];
  byId("zoom-out").onclick = keys["-"];
  byId("zoom-fit").onclick = keys[0];
}

/** @param {import("./view.js").MapView} view @param {[number, number] | undefined} pointer */
function placeTip(view, pointer) {
  const [tip, thing] = [byId("tip"), pointer && pick(view, ...pointer)];
  tip.hidden = !thing;
  view.canvas.classList.toggle("pointing", Boolean(thing && thing.kind !== "spot"));
  if (!pointer || !thing || !view.world) return;
  const [title, detail] = describe(view.world, thing);
  render(tip, h("strong", {}, title), h("span", {}, detail));
  /** @param {number} at @param {number} size @param {number} room */
  const beside = (at, size, room) =>
    at + TIP_GAP_PIXELS + size < room ? at + TIP_GAP_PIXELS : at - TIP_GAP_PIXELS - size;
  const { width, height } = view.camera;
  const [left, top] = [beside(pointer[0], tip.offsetWidth, width), beside(pointer[1], tip.offsetHeight, height)];
  tip.style.translate = `${left}px ${top}px`;
}
