// Beside the map: the moves of an item, a player, a container or an area, with their trail.

import { h, render } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { actions, button, empty, failure, heading, loading, section } from "../ui/parts.js";
import { enclosing, point } from "../world/space.js";
import { queryForm } from "./history-query.js";
import { itemStory, moveLine, nameOf, positionOf } from "./history-story.js";
import { confiscate, returnItem } from "./powers.js";

/** @typedef {import("../desk.js").MapMount} MapMount */
/** @typedef {import("./history-query.js").Query} Query */

const PAGE_MOVES = 50;
const MOST_MOVES = 2000;
const TRAIL_MARGIN_METRES = 50;

/** @param {MapMount} mount @param {Query} [query] */
export function historyPanel(mount, query) {
  const results = h("div.stack");
  mount.root.append(heading("Ledger", "History"), queryForm(mount, query ?? {}), results);
  if (query) showMoves({ ...mount, root: results }, query);
  else render(results, empty("Search the ledger, or choose an item, a container, a player or a spot on the map."));
}

/** @param {MapMount} mount @param {Query} query */
function showMoves(mount, query) {
  const { root, signal, desk } = mount;
  /** @type {V1.ItemMove[]} */
  const moves = [];
  /** @type {V1.GetHistoryResponse | undefined} */
  let last;

  async function loadPage() {
    draw(loading());
    try {
      const page = await desk.gateway.call("AdminService/GetHistory", {
        ...query,
        limit: PAGE_MOVES,
        page: last?.nextPage,
      });
      if (signal.aborted) return;
      moves.push(...(page.moves ?? []));
      markMoves(mount, query, moves, !last);
      last = page;
      if (!page.nextPage) draw(moves.length === 0 && empty("The ledger has no such moves."));
      else if (moves.length < MOST_MOVES) draw(actions(button("Show older moves", loadPage)));
      else draw(empty("Limit the time to see older moves."));
    } catch (error) {
      draw([failure(error), actions(button("Try again", loadPage))]);
    }
  }

  /** @param {import("../ui/dom.js").Child} foot */
  function draw(foot) {
    const { item } = query;
    /** @param {boolean} isDone */
    const again = (isDone) => isDone && desk.showHistory(query);
    render(
      root,
      item &&
        moves.length > 0 &&
        h(
          "section.card",
          { "aria-label": "Story", "data-key": "story" },
          h("h3.title", {}, h("bdi", {}, nameOf(moves[0])), h("span.detail", {}, `item ${item}`)),
          itemStory(mount, moves, !query.untilUnixMs),
          moves[0].to &&
            actions(
              button("Return to a player…", () => returnItem(desk.gateway, item).then(again)),
              !moves[0].to.confiscated &&
                button("Confiscate…", () => confiscate(desk.gateway, item).then(again), "danger"),
            ),
        ),
      moves.length > 0 &&
        section(
          "Moves",
          h(
            "ol.timeline",
            {},
            moves.map((move) => moveLine(mount, move, !item)),
          ),
        ),
      foot,
      last?.prunedUntilUnixMs &&
        empty(`Moves up to ${moment(last.prunedUntilUnixMs)} may have been pruned from the ledger.`),
    );
  }
  loadPage();
}

/** @param {MapMount} mount @param {Query} query @param {V1.ItemMove[]} moves @param {boolean} bringsIntoView */
function markMoves({ desk: { view }, world }, { item, area }, moves, bringsIntoView) {
  const stops = moves
    .filter(({ mapId }) => mapId === world.info.id)
    .flatMap((move) => positionOf(move) ?? [])
    .map(point)
    .reverse();
  const circle = area && { at: point(area.centre), radius: area.radius ?? 0 };
  view.mark({ stops, isTrail: Boolean(item), area: circle });
  if (!bringsIntoView) return;
  if (circle) view.fit(enclosing([circle.at], circle.radius * 1.3));
  else if (stops.length) view.fit(enclosing(stops, TRAIL_MARGIN_METRES));
}
