//! A cluster's status for people.

use worldkeep_api::v1;

use super::name_of;
use crate::output::table;

pub fn render(status: &v1::GetStatusResponse) -> String {
    let maps = status.maps.iter().map(map_row).collect();
    let shards = status.shards.iter().flat_map(|shard| shard_rows(shard, &status.maps)).collect();
    let gateways = status.gateways.iter().map(|gateway| {
        let &v1::GatewayStatus { id, players, streams, resyncs, overloads } = gateway;
        [id, players, streams, resyncs, overloads].map(|number| number.to_string())
    });
    let shard_heads =
        ["SHARD", "ADDRESS", "STATE", "MAP", "REGIONS", "ACTIONS/S", "RECORDS", "LAG", "SILENT", "PINNED"];
    [
        table(["MAP", "STATE", "PLAYERS", "SHARDS", "ACTIONS/S", "POWER"], maps),
        table(shard_heads, shards),
        table(["GATEWAY", "PLAYERS", "STREAMS", "RESYNCS", "OVERLOADS"], gateways.collect()),
    ]
    .join("\n\n")
}

pub fn state_of(map: &v1::MapStatus) -> String {
    match map.unserved_regions {
        0 if map.misplaced_regions == 0 => "served".to_owned(),
        0 => "moving".to_owned(),
        regions => format!("{regions} unserved"),
    }
}

fn map_row(map: &v1::MapStatus) -> [String; 6] {
    let load = map.shares.iter().fold(0.0, |sum, share| sum + share.actions_per_second);
    [
        name_of(map).to_owned(),
        state_of(map),
        map.players.to_string(),
        map.shares.iter().filter(|share| share.regions > 0).count().to_string(),
        format!("{load:.1}"),
        map.power.clone(),
    ]
}

/// A row for each map that the shard has a share of.
fn shard_rows(shard: &v1::ShardStatus, maps: &[v1::MapStatus]) -> Vec<[String; 10]> {
    let state = match shard {
        v1::ShardStatus { draining: true, .. } => "draining",
        v1::ShardStatus { map, .. } if map.is_empty() => "pool",
        _ => "dedicated",
    };
    let row = |map: &str, share: &v1::ShareStatus| {
        let &v1::ShareStatus { regions, planned_regions, .. } = share;
        let pinned: Vec<_> = share.pinned.iter().map(|region| format!("{},{}", region.x, region.z)).collect();
        [
            shard.id.to_string(),
            shard.address.clone(),
            state.to_owned(),
            map.to_owned(),
            if regions == planned_regions {
                regions.to_string()
            } else {
                format!("{regions} -> {planned_regions}")
            },
            format!("{:.1}", share.actions_per_second),
            shard.records.to_string(),
            format!("{:.1} ms", shard.commit_lag_ms),
            format!("{} ms", shard.silent_ms),
            pinned.join(" "),
        ]
    };
    let share_of = |map: &v1::MapStatus| {
        map.shares.iter().find(|share| share.shard == shard.id).map(|share| row(name_of(map), share))
    };
    let rows: Vec<_> = maps.iter().filter_map(share_of).collect();
    if rows.is_empty() { vec![row(&shard.map, &v1::ShareStatus::default())] } else { rows }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_move_an_idle_shard_and_control_characters_are_shown_in_line() {
        let pinned = vec![v1::Region { x: 3, z: 4 }];
        let share =
            v1::ShareStatus { shard: 7, regions: 4000, planned_regions: 9, actions_per_second: 2.0, pinned };
        let info = v1::MapInfo { name: "isle".into(), ..Default::default() };
        let map = v1::MapStatus {
            map: Some(info),
            shares: vec![share],
            unserved_regions: 96,
            ..Default::default()
        };
        let shards = vec![
            v1::ShardStatus { id: 7, address: "a:1".into(), draining: true, ..Default::default() },
            v1::ShardStatus { id: 8, address: "b\n:2".into(), map: "moon".into(), ..Default::default() },
        ];
        let expected = r"
MAP   STATE        PLAYERS  SHARDS  ACTIONS/S  POWER
isle  96 unserved  0        1       2.0        -

SHARD  ADDRESS  STATE      MAP   REGIONS    ACTIONS/S  RECORDS  LAG     SILENT  PINNED
7      a:1      draining   isle  4000 -> 9  2.0        0        0.0 ms  0 ms    3,4
8      b\n:2    dedicated  moon  0          0.0        0        0.0 ms  0 ms    -

No gateways.";
        assert_eq!(
            render(&v1::GetStatusResponse { maps: vec![map], shards, gateways: vec![] }),
            expected.trim()
        );
    }
}
