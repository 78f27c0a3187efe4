// Inventories and containers, cell by cell.

import { h } from "./dom.js";
import { capital } from "./format.js";

/** @typedef {import("../world/catalogue.js").Catalogue} Catalogue */
/**
 * @typedef {object} Handling
 * @property {(held: V1.HeldItem) => void} onPick
 * @property {(held: V1.HeldItem) => Record<string, import("./dom.js").Prop>} [itemProps]
 * @property {(page: V1.Page, size: V1.Size) => Record<string, import("./dom.js").Prop>} [gridProps]
 */

/** @type {[RegExp, number][]} */
const HUES = [
  [/gun|melee|magazine|ammunition|explosive|throwable/, 8],
  [/medical/, 335],
  [/food|water/, 135],
  [/backpack|vest|shirt|pants|hat|mask|glasses/, 265],
  [/fuel|generator|storage|barricade|structure/, 36],
];
const OTHER_HUE = 205;

/** @param {string} constant Such as "PAGE_HANDS". */
const nameOf = (constant) => capital(constant.replace(/^[A-Z]+_/, "").toLowerCase());

/** The cells that an item covers as it is turned. @param {Catalogue} catalogue @param {V1.HeldItem} held */
export function coverOf(catalogue, { item, cell }) {
  const { width = 1, height = 1 } = catalogue.asset(item?.asset).size ?? {};
  return (cell?.rotation ?? 0) % 2 ? { width: height, height: width } : { width, height };
}

/** @param {Catalogue} catalogue @param {V1.HeldItem} held @param {Handling} handling @param {boolean} isInGrid */
function tile(catalogue, held, { onPick, itemProps }, isInGrid) {
  const { item = {}, cell = {} } = held;
  const { width, height } = coverOf(catalogue, held);
  const [name, contents] = [catalogue.name(item.asset), catalogue.contents(item)];
  const category = catalogue.asset(item.asset).category ?? "";
  const hue = HUES.find(([categories]) => categories.test(category))?.[1] ?? OTHER_HUE;
  const area = `${(cell.y ?? 0) + 1} / ${(cell.x ?? 0) + 1} / span ${height} / span ${width}`;
  return h(
    !isInGrid ? "button.item.loose" : width > 1 ? "button.item" : "button.item.narrow",
    {
      type: "button",
      "data-key": item.id,
      title: [name, contents, `quality ${item.quality ?? 0}%`, `item ${item.id}`].filter(Boolean).join(" · "),
      style: { "--hue": hue, "grid-area": isInGrid ? area : "auto" },
      onclick: () => onPick(held),
      ...itemProps?.(held),
    },
    h("bdi", {}, name),
    !isInGrid && h("small", {}, nameOf(held.worn ?? held.page ?? "")),
    contents && h("small", {}, contents),
  );
}

/**
 * @param {Catalogue} catalogue @param {string} title @param {V1.Page} page @param {V1.Size} size
 * @param {V1.HeldItem[]} items @param {Handling} handling
 */
export function grid(catalogue, title, page, size, items, handling) {
  const { width = 0, height = 0 } = size;
  return h(
    "figure.sheet",
    { "data-key": page },
    h("figcaption", {}, h("bdi", {}, title), h("span.detail", {}, `${width} × ${height}`)),
    h(
      "div.grid",
      {
        role: "group",
        "aria-label": title,
        style: { "--columns": width, "--rows": height },
        ...handling.gridProps?.(page, size),
      },
      items.map((held) => tile(catalogue, held, handling, true)),
    ),
  );
}

/** A grid for each page, then what is holstered and worn.
 * @param {Catalogue} catalogue @param {V1.Player} player @param {Handling} handling
 */
export function inventory(catalogue, { pages = [], items = [] }, handling) {
  const grids = pages.filter(({ page }) => page !== "PAGE_PRIMARY" && page !== "PAGE_SECONDARY");
  const loose = items.filter((held) => held.worn || !grids.some(({ page }) => page === held.page));
  return [
    ...grids.map(({ page = "PAGE_HANDS", size = {} }) =>
      grid(
        catalogue,
        nameOf(page),
        page,
        size,
        items.filter((held) => !held.worn && held.page === page),
        handling,
      ),
    ),
    loose.length > 0 &&
      h(
        "figure.sheet.wide",
        { "data-key": "loose" },
        h("figcaption", {}, "Worn and holstered"),
        h(
          "div.actions",
          {},
          loose.map((held) => tile(catalogue, held, handling, false)),
        ),
      ),
  ];
}
