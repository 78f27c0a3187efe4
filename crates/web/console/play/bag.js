// The player's pages and the open container. Items are dragged, or chosen and then moved with buttons.

import { h } from "../ui/dom.js";
import { coverOf, grid, inventory } from "../ui/grid.js";
import { button } from "../ui/parts.js";
import { clamp } from "../world/space.js";

export class Bag {
  /** The id of the chosen item. @type {string | undefined} */
  #chosen;
  /**
   * The item under the pointer, and how far from its corner it is held.
   * @type {{ held: V1.HeldItem, left: number, top: number } | undefined}
   */
  #drag;
  /** Where the dragged item would land. @type {{ page: V1.Page, x: number, y: number } | undefined} */
  #landing;
  #mount;
  #game;
  #redraw;

  /** @param {import("../desk.js").MapMount} mount @param {import("./game.js").Game} game @param {() => void} redraw */
  constructor(mount, game, redraw) {
    this.#mount = mount;
    this.#game = game;
    this.#redraw = redraw;
  }

  draw() {
    const { catalogue } = this.#mount.world;
    const { player, container, mirror } = this.#game.session;
    /** @type {import("../ui/grid.js").Handling} */
    const handling = {
      onPick: ({ item }) => {
        this.#chosen = this.#chosen === item?.id ? undefined : item?.id;
        this.#redraw();
      },
      itemProps: (held) => this.#itemProps(held),
      gridProps: (page, size) => this.#gridProps(page, size),
    };
    const opened = mirror.entities.get(container?.target?.id ?? "")?.entity;
    const title = container?.virtualStorage || (opened ? catalogue.entityName(opened) : "Container");
    const [hands, ...others] = inventory(catalogue, player, handling);
    const chosen = [...(player.items ?? []), ...(container?.items ?? [])].find(({ item }) => item?.id === this.#chosen);
    return [
      h(
        "div.sheets",
        { "data-key": "sheets" },
        hands,
        container && grid(catalogue, title, "PAGE_CONTAINER", container.size ?? {}, container.items ?? [], handling),
        others,
      ),
      h(
        "div.chosen",
        { "data-key": "chosen" },
        chosen ? this.#choices(chosen) : h("p.more", {}, "Drag an item to move it, or choose it for more."),
      ),
    ];
  }

  /** @param {V1.HeldItem} held */
  #choices(held) {
    const { desk, world } = this.#mount;
    const [item, isStored] = [held.item?.id, held.page === "PAGE_CONTAINER"];
    /** @param {string} label @param {V1.Action} action */
    const choice = (label, action, usesContainer = isStored) =>
      button(label, () => this.#act(action, usesContainer), "small");
    return [
      h("bdi.label", {}, world.catalogue.name(held.item?.asset)),
      ...(held.worn
        ? [choice("Take off", { takeOff: { garment: held.worn } })]
        : [
            isStored
              ? choice("Take out", { move: { item } })
              : this.#game.session.container &&
                choice("Store", { move: { item, to: { page: "PAGE_CONTAINER" } } }, true),
            world.catalogue.asset(held.item?.asset).garment && choice("Wear", { wear: { item } }),
            choice("Drop", { drop: { item } }),
          ]),
      button("Item history", () => desk.showHistory({ item }), "small"),
    ];
  }

  /** @param {V1.Action} action @param {boolean} usesContainer */
  #act(action, usesContainer) {
    this.#game.act({ ...action, container: usesContainer ? this.#game.session.container?.target : undefined });
  }

  /** @param {V1.HeldItem} held */
  #itemProps(held) {
    return {
      "aria-pressed": `${held.item?.id === this.#chosen}`,
      draggable: `${!held.worn}`,
      ondragstart: (/** @type {DragEvent & { currentTarget: HTMLElement }} */ event) => {
        const { left, top } = event.currentTarget.getBoundingClientRect();
        this.#drag = { held, left: event.clientX - left, top: event.clientY - top };
        event.dataTransfer?.setData("application/x-worldkeep-item", held.item?.id ?? "");
      },
      ondragend: () => {
        this.#drag = undefined;
        this.#aim(undefined);
      },
    };
  }

  /** @param {V1.Page} page @param {V1.Size} size */
  #gridProps(page, { width: columns = 1, height: rows = 1 }) {
    const cover = this.#drag && coverOf(this.#mount.world.catalogue, this.#drag.held);
    const landing = this.#landing?.page === page ? this.#landing : undefined;
    const follow = (/** @type {DragEvent & { currentTarget: HTMLElement }} */ event) => {
      if (!this.#drag) return;
      event.preventDefault();
      const area = event.currentTarget.getBoundingClientRect();
      const { width, height } = coverOf(this.#mount.world.catalogue, this.#drag.held);
      const cells = (/** @type {number} */ pixels) => Math.round((pixels * columns) / area.width);
      const x = clamp(cells(event.clientX - this.#drag.left - area.left), 0, Math.max(0, columns - width));
      const y = clamp(cells(event.clientY - this.#drag.top - area.top), 0, Math.max(0, rows - height));
      if (event.type === "drop") this.#land(this.#drag.held, page, x, y);
      this.#aim(event.type === "drop" ? undefined : { page, x, y });
    };
    const spans = cover && `span ${Math.min(cover.height, rows)} / span ${Math.min(cover.width, columns)}`;
    const area = landing && spans && `${landing.y + 1} / ${landing.x + 1} / ${spans}`;
    return {
      "data-landing": Boolean(area),
      style: { "--columns": columns, "--rows": rows, "--landing": area ?? "auto" },
      ondragenter: follow,
      ondragover: follow,
      ondrop: follow,
    };
  }

  /** @param {{ page: V1.Page, x: number, y: number } | undefined} landing */
  #aim(landing) {
    if (JSON.stringify(landing) === JSON.stringify(this.#landing)) return;
    this.#landing = landing;
    this.#redraw();
  }

  /**
   * A stack that lands on another of its kind merges.
   * @param {V1.HeldItem} held
   * @param {V1.Page} page
   * @param {number} x
   * @param {number} y
   */
  #land({ item = {}, page: from, cell }, page, x, y) {
    const { player, container } = this.#game.session;
    const onto = [...(player.items ?? []), ...(container?.items ?? [])].find(
      (other) => other.page === page && (other.cell?.x ?? 0) === x && (other.cell?.y ?? 0) === y,
    )?.item;
    if (onto?.id === item.id && from === page) return;
    const merges = onto && onto.asset === item.asset && this.#mount.world.catalogue.asset(item.asset).stackable;
    const to = { page, cell: { x, y, rotation: cell?.rotation } };
    this.#act(
      merges ? { merge: { item: item.id, onto: onto.id } } : { move: { item: item.id, to } },
      [from, page].includes("PAGE_CONTAINER"),
    );
  }
}
