//! `worldkeep status`.

pub mod tables;

use std::time::Duration;

use anyhow::Context;
use serde_json::{Value, json};
use tokio::time;
use worldkeep_api::v1;

use crate::{output, remote::Remote};

const TIMEOUT: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Status {
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl Status {
    pub async fn run(self) -> anyhow::Result<()> {
        let reading = async {
            let status = self.remote.connect().await?.admin().get_status(v1::GetStatusRequest {}).await;
            status.context("cannot read the status")
        };
        let status = time::timeout(TIMEOUT, reading).await.ok();
        let status = status.with_context(|| format!("{} does not answer", self.remote.addr))??.into_inner();
        if self.json {
            output::print(format_args!("{:#}", to_json(&status)))
        } else {
            output::print(tables::render(&status))
        }
    }
}

pub fn name_of(map: &v1::MapStatus) -> &str {
    map.map.as_ref().map_or("", |info| &info.name)
}

/// Ids of 64 bits are strings, since many readers of JSON would round them.
fn to_json(status: &v1::GetStatusResponse) -> Value {
    let text_or_null = |text: &str| if text.is_empty() { Value::Null } else { text.into() };
    let share = |share: &v1::ShareStatus| {
        json!({
            "shard": share.shard.to_string(),
            "regions": share.regions,
            "planned_regions": share.planned_regions,
            "actions_per_second": share.actions_per_second,
            "pinned": share.pinned.iter().map(|region| [region.x, region.z]).collect::<Vec<_>>(),
        })
    };
    let maps = status.maps.iter().map(|map| {
        let info = map.map.clone().unwrap_or_default();
        json!({
            "id": info.id,
            "name": info.name,
            "content_version": info.content_version,
            "players": map.players,
            "unserved_regions": map.unserved_regions,
            "misplaced_regions": map.misplaced_regions,
            "power": text_or_null(&map.power),
            "shares": map.shares.iter().map(share).collect::<Value>(),
        })
    });
    let shards = status.shards.iter().map(|shard| {
        json!({
            "id": shard.id.to_string(),
            "address": shard.address,
            "map": text_or_null(&shard.map),
            "draining": shard.draining,
            "records": shard.records,
            "actions": shard.actions,
            "commit_lag_ms": shard.commit_lag_ms,
            "silent_ms": shard.silent_ms,
        })
    });
    let gateways = status.gateways.iter().map(|gateway| {
        json!({
            "id": gateway.id.to_string(),
            "players": gateway.players,
            "streams": gateway.streams,
            "resyncs": gateway.resyncs,
            "overloads": gateway.overloads,
        })
    });
    json!({
        "maps": maps.collect::<Value>(),
        "shards": shards.collect::<Value>(),
        "gateways": gateways.collect::<Value>(),
    })
}
