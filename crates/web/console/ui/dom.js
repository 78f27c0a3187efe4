// Makes and updates elements. A string only ever becomes a text node, so users' text stays text.

/** @typedef {Node | string | number | false | null | undefined} Part */
/** @typedef {Part | Part[] | Part[][]} Child */
/**
 * @typedef {string | number | boolean | undefined | ((event: any) => unknown) | Record<string, string | number>} Prop
 */

/** The names of each element's `on…` properties. @type {WeakMap<Node, string[]>} */
const handlers = new WeakMap();

/**
 * @param {string} selector A tag with classes, such as "p.notice.error".
 * @param {Record<string, Prop>} props Attributes, `on…` handlers, and `style` as CSS properties.
 * @param {...Child} children
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") {
      Reflect.set(element, name, value);
      handlers.set(element, [...(handlers.get(element) ?? []), name]);
    } else if (typeof value === "object") {
      for (const [property, setting] of Object.entries(value)) element.style.setProperty(property, `${setting}`);
    } else if (value !== undefined && value !== false) {
      element.setAttribute(name, value === true ? "" : `${value}`);
    }
  }
  element.append(...nodes(children));
  return element;
}

/**
 * Makes `parent` hold `children`. Elements that stay keep their focus, their typing and a drag that has begun.
 * One with another `data-key` is another element.
 * @param {Node} parent @param {...Child} children
 */
export function render(parent, ...children) {
  const wanted = nodes(children);
  const keyed = new Map([...parent.childNodes].map((node) => [keyOf(node), node]));
  wanted.forEach((fresh, index) => {
    const present = parent.childNodes[index] ?? null;
    const old = keyOf(fresh) ? keyed.get(keyOf(fresh)) : present;
    const stays = old && old.nodeName === fresh.nodeName && keyOf(old) === keyOf(fresh);
    if (stays) update(old, fresh);
    if (!stays || old !== present) parent.insertBefore(stays ? old : fresh, present);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
}

/** @param {string} id */
export function byId(id) {
  const element = document.getElementById(id);
  if (!element) throw new Error(`the page has no #${id}`);
  return element;
}

/** @param {Child[]} children @returns {Node[]} */
function nodes(children) {
  return children.flat(2).flatMap((child) => {
    if (child === false || child === null || child === undefined || child === "") return [];
    return child instanceof Node ? child : new Text(`${child}`);
  });
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof HTMLElement ? node.dataset.key : undefined);

/** @param {Node} old @param {Node} fresh */
function update(old, fresh) {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) === value) continue;
    // The page's security policy forbids setting the attribute.
    if (name === "style") old.style.cssText = value;
    else old.setAttribute(name, value);
  }
  const names = handlers.get(fresh) ?? [];
  for (const name of [...(handlers.get(old) ?? []), ...names]) Reflect.set(old, name, Reflect.get(fresh, name));
  handlers.set(old, names);
  render(old, [...fresh.childNodes]);
}
