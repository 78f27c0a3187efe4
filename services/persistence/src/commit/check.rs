//! What makes a batch impossible, whatever the database holds.

use std::fmt::Debug;

use tonic::Status;
use worldkeep_api::internal::{CommitRequest, RegionSet};

use crate::{Result, leases};

const MAX_WANTED_IDS: u64 = 1 << 32;
/// Above what `names` lets in, and below what an index can hold.
const MAX_NAME_BYTES: usize = 512;

pub fn batch(batch: &CommitRequest) -> Result<()> {
    leases::check_id(batch.lease)?;
    if batch.batch == 0 {
        return Err(Status::invalid_argument("batches count from 1"));
    }
    if batch.wanted_ids > MAX_WANTED_IDS {
        return Err(Status::invalid_argument(format!("wanted_ids must be at most {MAX_WANTED_IDS}")));
    }
    let claimed = batch.claimed_records.iter().map(|claim| &claim.player);
    let mut names = claimed.chain(batch.keys.iter().flat_map(|key| [&key.player, &key.key]));
    if names.any(|name| name.is_empty() || name.len() > MAX_NAME_BYTES) {
        return Err(Status::invalid_argument(format!(
            "players and keys must be 1 to {MAX_NAME_BYTES} bytes long"
        )));
    }
    let written = batch
        .ground
        .iter()
        .chain(&batch.ground_added)
        .filter_map(|row| Some(row.ground.as_ref()?.item.as_ref()?.id));
    each_once("ground item", written.chain(distinct(&batch.ground_removed)))?;
    each_once("entity", batch.entities.iter().map(|row| row.id).chain(distinct(&batch.entities_removed)))?;
    each_once("region", batch.regions.iter().map(|row| (row.map_id, row.region)))?;
    each_once("record", batch.records.iter().map(|row| &row.player))?;
    each_once("released region", regions(&batch.released_regions))?;
    each_once("released record", batch.released_records.iter().map(|release| &release.player))
}

/// The map and index of each region.
pub fn regions(sets: &[RegionSet]) -> impl Iterator<Item = (u32, u32)> + Clone {
    sets.iter().flat_map(|set| set.regions.iter().map(|&region| (set.map_id, region)))
}

fn distinct(ids: &[u64]) -> Vec<u64> {
    let mut ids = ids.to_vec();
    ids.sort_unstable();
    ids.dedup();
    ids
}

fn each_once<T: Ord + Debug>(what: &str, keys: impl Iterator<Item = T>) -> Result<()> {
    let mut keys: Vec<_> = keys.collect();
    keys.sort_unstable();
    match keys.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(Status::invalid_argument(format!("{what} {:?} is in the batch twice", pair[0]))),
        None => Ok(()),
    }
}
