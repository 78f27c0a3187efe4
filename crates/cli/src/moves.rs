//! `worldkeep drain` and `move-region`.

use std::time::Duration;

use anyhow::{Context, bail, ensure};
use tokio::time::{self, Instant};
use tonic::Code;
use worldkeep_api::v1;
use worldkeep_client::Client;
use worldkeep_runtime::logging::printable;
use worldkeep_world::space::REGIONS_PER_SIDE;

use crate::{import::map_name, output, remote::Remote, status::name_of};

const POLL_INTERVAL: Duration = Duration::from_millis(100);
const REGION_RANGE: std::ops::Range<i64> = 0..REGIONS_PER_SIDE as i64;

#[derive(clap::Args)]
pub struct Drain {
    /// The shard's id, the start of it, or its address
    shard: String,
    /// Let it have regions again
    #[arg(long)]
    undo: bool,
    #[command(flatten)]
    waiting: Waiting,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("destination").required(true))]
pub struct MoveRegion {
    /// The region's column, 0 to 63: floor((x + 4096) / 128)
    #[arg(value_parser = clap::value_parser!(u32).range(REGION_RANGE))]
    x: u32,
    /// Its row
    #[arg(value_parser = clap::value_parser!(u32).range(REGION_RANGE))]
    z: u32,
    /// The shard that keeps it, until it drains or ends: an id, the start of one, or an address
    #[arg(long, value_name = "SHARD", group = "destination", conflicts_with = "unpin")]
    to: Option<String>,
    /// Leave the region to the placement again
    #[arg(long, group = "destination")]
    unpin: bool,
    /// The map, where the cluster has several
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    #[command(flatten)]
    waiting: Waiting,
}

#[derive(clap::Args)]
struct Waiting {
    /// How long to wait for the regions to move
    #[arg(long, value_name = "TIME", default_value = "60s", value_parser = humantime::parse_duration)]
    timeout: Duration,
    #[command(flatten)]
    remote: Remote,
}

impl Drain {
    pub async fn run(self) -> anyhow::Result<()> {
        let start = Instant::now();
        let (client, before, shard) = self.waiting.for_plan(self.plan()).await?;
        // A map that the shard has no part in may well be unserved, and is not waited for.
        let concerned: Vec<_> =
            before.maps.iter().filter(|map| share(map, shard).is_some()).map(name_of).collect();
        let concerns = |map: &v1::MapStatus| concerned.contains(&name_of(map)) || share(map, shard).is_some();
        let held = |map: &v1::MapStatus| share(map, shard).map_or(0, |share| u64::from(share.regions));
        let obstacle = |status: &v1::GetStatusResponse| {
            status.maps.iter().filter(|map| concerns(map)).find_map(|map| {
                // The plan changes again once the shard that is to take over has loaded the map.
                let awaited = |&other: &u64| if self.undo { other == shard } else { held(map) > 0 };
                let loading = warming(&status.shards, map).find(awaited);
                loading
                    .map(|other| format!("shard {other} is still loading {}", name_of(map)))
                    .or_else(|| unsettled(map))
            })
        };
        let after = self.waiting.for_moves(&client, start, obstacle).await?;
        if self.undo {
            let regions: u64 = after.maps.iter().map(held).sum();
            return output::print(format_args!("shard {shard} is not draining, and holds {regions} regions"));
        }
        let kept: Vec<_> = after.maps.iter().filter(|&map| held(map) > 0).map(name_of).collect();
        let is_draining = after.shards.iter().any(|live| live.id == shard && live.draining);
        ensure!(kept.is_empty() || is_draining, "the draining of shard {shard} was undone meanwhile");
        ensure!(
            kept.is_empty(),
            "shard {shard} is the last of {}, and keeps those regions until another shard comes; \
             it is draining until then, or until --undo",
            kept.join(", ")
        );
        output::print(format_args!("shard {shard} is drained"))
    }

    async fn plan(&self) -> anyhow::Result<(Client, v1::GetStatusResponse, u64)> {
        let client = self.waiting.remote.connect().await?;
        let before = read_status(&client).await?;
        let shard = find_shard(&before.shards, &self.shard)?;
        let request = v1::DrainRequest { shard, undo: self.undo };
        client.admin().drain(request).await.with_context(|| format!("cannot change shard {shard}"))?;
        Ok((client, before, shard))
    }
}

impl MoveRegion {
    pub async fn run(self) -> anyhow::Result<()> {
        let start = Instant::now();
        let (client, shard) = self.waiting.for_plan(self.plan()).await?;
        let concerns = |map: &v1::MapStatus| self.map.as_ref().is_none_or(|name| name == name_of(map));
        let obstacle = |status: &v1::GetStatusResponse| {
            status.maps.iter().filter(|map| concerns(map)).find_map(unsettled)
        };
        let after = self.waiting.for_moves(&client, start, obstacle).await?;
        let map = after.maps.iter().find(|map| concerns(map)).context("the map is gone")?;
        let region = format!("region {},{} of {}", self.x, self.z, printable(name_of(map)));
        let Some(shard) = shard else {
            return output::print(format_args!("{region} is left to the placement"));
        };
        ensure!(
            share(map, shard).is_some_and(|share| share.pinned.contains(&self.region())),
            "{region} is no longer kept on shard {shard}, which may have drained or ended"
        );
        output::print(format_args!("{region} is kept on shard {shard}"))
    }

    async fn plan(&self) -> anyhow::Result<(Client, Option<u64>)> {
        let client = self.waiting.remote.connect().await?;
        let shard = match &self.to {
            Some(name) => Some(find_shard(&read_status(&client).await?.shards, name)?),
            None => None,
        };
        let request = v1::MoveRegionRequest {
            map: self.map.clone().unwrap_or_default(),
            region: Some(self.region()),
            shard: shard.unwrap_or(0),
        };
        client.admin().move_region(request).await.context("cannot move the region")?;
        Ok((client, shard))
    }

    fn region(&self) -> v1::Region {
        v1::Region { x: self.x, z: self.z }
    }
}

impl Waiting {
    async fn for_plan<T>(&self, plan: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        let (address, limit) = (&self.remote.addr, humantime::format_duration(self.timeout));
        let planned = time::timeout(self.timeout, plan).await.ok();
        planned.with_context(|| format!("{address} did not answer in {limit}; see `worldkeep status`"))?
    }

    /// The status, once `find_obstacle` finds none in it.
    async fn for_moves(
        &self,
        client: &Client,
        start: Instant,
        find_obstacle: impl Fn(&v1::GetStatusResponse) -> Option<String>,
    ) -> anyhow::Result<v1::GetStatusResponse> {
        let mut obstacle = "no status came".to_owned();
        let polling = async {
            loop {
                obstacle = match read_status(client).await {
                    Ok(status) => match find_obstacle(&status) {
                        Some(obstacle) => obstacle,
                        None => return Ok(status),
                    },
                    Err(error) if error.downcast_ref().is_some_and(may_pass) => output::explain(&error),
                    Err(error) => return Err(error),
                };
                time::sleep(POLL_INTERVAL).await;
            }
        };
        let settled = time::timeout(self.timeout.saturating_sub(start.elapsed()), polling).await.ok();
        let limit = humantime::format_duration(self.timeout);
        settled.with_context(|| format!("the move is planned and goes on, but after {limit} {obstacle}"))?
    }
}

async fn read_status(client: &Client) -> anyhow::Result<v1::GetStatusResponse> {
    let status = client.admin().get_status(v1::GetStatusRequest {}).await;
    Ok(status.context("cannot read the status")?.into_inner())
}

fn may_pass(status: &tonic::Status) -> bool {
    !matches!(status.code(), Code::Unauthenticated | Code::PermissionDenied | Code::Unimplemented)
}

fn share(map: &v1::MapStatus, shard: u64) -> Option<&v1::ShareStatus> {
    map.shares.iter().find(|share| share.shard == shard)
}

/// The shards that get regions of the map as soon as they have loaded it.
fn warming(shards: &[v1::ShardStatus], map: &v1::MapStatus) -> impl Iterator<Item = u64> {
    let is_waiting = |&id: &u64| share(map, id).is_some_and(|share| share.planned_regions == 0);
    shards.iter().filter(|shard| !shard.draining).map(|shard| shard.id).filter(is_waiting)
}

/// What is not yet as planned.
fn unsettled(map: &v1::MapStatus) -> Option<String> {
    let name = name_of(map);
    match map.shares.iter().find(|share| share.regions != share.planned_regions) {
        Some(v1::ShareStatus { shard, regions, planned_regions, .. }) => {
            Some(format!("shard {shard} holds {regions} regions of {name}, not {planned_regions}"))
        }
        None if map.unserved_regions > 0 => {
            Some(format!("{} regions of {name} are unserved", map.unserved_regions))
        }
        None if map.misplaced_regions > 0 => {
            Some(format!("{} regions of {name} have not moved yet", map.misplaced_regions))
        }
        None => None,
    }
}

/// The id of the shard that `name` means.
fn find_shard(shards: &[v1::ShardStatus], name: &str) -> anyhow::Result<u64> {
    let name = name.trim();
    // After a restart, the old lease has the same address until it expires. The newest is the live one.
    if let Some(shard) = shards.iter().rfind(|shard| shard.address == name || shard.id.to_string() == name) {
        return Ok(shard.id);
    }
    let ids = shards.iter().map(|shard| shard.id);
    match ids.filter(|id| !name.is_empty() && id.to_string().starts_with(name)).collect::<Vec<_>>()[..] {
        [id] => Ok(id),
        [] => bail!("no live shard has the id or address {name:?}; `worldkeep status` lists them"),
        ref several => bail!("{name:?} is the start of several shards' ids: {several:?}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shard_is_named_by_its_id_a_unique_start_of_it_or_its_address() {
        let shards = [(12, "a:1"), (123, "b:1"), (145, "c:1"), (9, "a:1")]
            .map(|(id, address)| v1::ShardStatus { id, address: address.into(), ..Default::default() });
        let find = |name| find_shard(&shards, name).map_err(|error| error.to_string());
        assert_eq!(["12", "14", " b:1 ", "a:1"].map(find), [Ok(12), Ok(145), Ok(123), Ok(9)]);
        assert!(find("1").unwrap_err().ends_with("[12, 123, 145]"));
        for unknown in ["", "0", "b", "1234"] {
            assert!(find(unknown).unwrap_err().starts_with("no live shard"), "{unknown}");
        }
    }
}
