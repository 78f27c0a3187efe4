// The page of the cluster's health: its maps, shards and gateways, and the audit.

import { shardColour } from "../map/palette.js";
import { h, render } from "../ui/dom.js";
import { count, number, rate, shardName } from "../ui/format.js";
import { actions, badge, button, empty, heading, link, section, stats, swatch, table } from "../ui/parts.js";
import { auditSection } from "./audit.js";
import { remove, wipe } from "./endings.js";
import { Live } from "./live.js";

const REFRESH_MS = 2000;
/** A shard commits several times in this long, even when idle, unless its lease period is unusually long. */
const SILENT_MS = 3000;

/** @template T @param {T[]} list @param {(each: T) => number | string | undefined} figure */
const sum = (list, figure) => list.reduce((total, each) => total + Number(figure(each) ?? 0), 0);

/** @param {import("../desk.js").Mount} mount */
export function clusterPage({ root, signal, desk }) {
  const [status, audit] = [h("div.stack"), h("div")];
  root.append(status, audit);
  auditSection(audit, desk.gateway);
  const live = new Live(signal, REFRESH_MS, () => desk.gateway.call("AdminService/GetStatus", {}), draw);

  function draw() {
    render(
      status,
      heading("Cluster", "Health", live.value && !live.error && verdict(live.value)),
      live.show(({ maps = [], shards = [], gateways = [] }) => {
        const shares = maps.flatMap((map) => map.shares ?? []);
        return [
          stats({
            "Players online": number(sum(gateways, ({ players }) => players)),
            "Actions/s": rate(sum(shares, ({ actionsPerSecond }) => actionsPerSecond)),
            "Longest commit lag": `${number(Math.max(0, ...shards.map(({ commitLagMs = 0 }) => commitLagMs)))} ms`,
            Shards: number(shards.length),
            Gateways: number(gateways.length),
          }),
          section("Maps", maps.length ? mapTable(desk, maps, live.refresh) : empty("There is no map yet.")),
          section("Shards", shards.length ? shardTable(shards, shares) : empty("No shard is running.")),
          section(
            "Gateways",
            table(
              ["Gateway", ">Players", ">Streams", ">Slow clients resynchronised", ">Requests turned away"],
              gateways.map(({ id = "", players, streams, resyncs, overloads }) => [
                id,
                h("code", {}, id),
                number(players),
                number(streams),
                number(resyncs),
                number(overloads),
              ]),
            ),
          ),
        ];
      }),
    );
  }
  draw();
}

/** @param {V1.GetStatusResponse} status */
function verdict({ maps = [] }) {
  const unserved = sum(maps, ({ unservedRegions }) => unservedRegions);
  return unserved ? badge(`${count(unserved, "region")} unserved`, "bad") : badge("Every region is served", "good");
}

/** @param {import("../desk.js").Desk} desk @param {V1.MapStatus[]} maps @param {() => void} refresh */
function mapTable(desk, maps, refresh) {
  const all = maps.map(({ map = {} }) => map);
  const done = () => [refresh, desk.atlas.refresh].forEach((now) => now());
  return table(
    ["Map", "State", "Regions by shard", "Power service", ">Players", ">Actions/s", ">"],
    maps.map(({ map = {}, players, shares = [], unservedRegions, power }) => [
      `${map.id}`,
      [
        link(map.name ?? "", () => (desk.atlas.choose(map.name ?? ""), desk.open("Map"))),
        Boolean(map.homeMapId) && h("span.detail", {}, " instance"),
      ],
      unservedRegions ? badge(`${number(unservedRegions)} unserved`, "bad") : badge("Served", "good"),
      h(
        "div.shares",
        {},
        shares
          .filter(({ regions }) => regions)
          .map(({ shard = "", regions = 0 }) =>
            h("span", {
              title: `${shardName(shard)}: ${count(regions, "region")}`,
              style: { "--colour": shardColour(shard), flex: regions },
            }),
          ),
      ),
      power ? h("code", {}, power) : badge("None", "warn"),
      number(players),
      rate(sum(shares, ({ actionsPerSecond }) => actionsPerSecond)),
      actions(
        !map.homeMapId && button("Wipe…", () => wipe(desk.gateway, map).then(done), "danger"),
        button("Delete…", () => remove(desk.gateway, map, all).then(done), "danger"),
      ),
    ]),
  );
}

/** @param {V1.ShardStatus[]} shards @param {V1.ShareStatus[]} allShares */
function shardTable(shards, allShares) {
  return table(
    ["Shard", "State", "Address", "Serves", ">Regions", ">Player records", ">Actions/s", ">Commit lag"],
    shards.map(({ id = "", address, map, draining, records, commitLagMs, silentMs }) => {
      const shares = allShares.filter(({ shard }) => shard === id);
      const [held, planned] = [
        sum(shares, ({ regions }) => regions),
        sum(shares, ({ plannedRegions }) => plannedRegions),
      ];
      return [
        id,
        h("span", { title: id }, swatch(shardColour(id)), shardName(id)),
        Number(silentMs) > SILENT_MS
          ? badge(`Silent for ${number(Number(silentMs) / 1000)} s`, "warn")
          : draining
            ? badge("Draining", "warn")
            : badge("Live", "good"),
        h("code", {}, address),
        map || "Any map",
        held === planned ? number(held) : `${number(held)} → ${number(planned)}`,
        number(records),
        rate(sum(shares, ({ actionsPerSecond }) => actionsPerSecond)),
        `${number(commitLagMs)} ms`,
      ];
    }),
  );
}
