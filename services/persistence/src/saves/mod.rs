//! Importing and exporting a server's save files. `worldkeep-saves` turns files into rows and back.

mod export;
mod import;
mod upload;

pub use export::export;
pub use import::import;
use tonic::Status;
use worldkeep_api::names;
use worldkeep_world::{content::Content, time::MapTime};

use crate::{
    Result, content,
    database::{Sql, Transaction},
};

/// A map as one snapshot has it.
struct StoredMap {
    id: u32,
    now: MapTime,
    unix_ms: i64,
    content: Vec<u8>,
}

impl StoredMap {
    async fn read(snapshot: &mut Transaction, name: &str) -> Result<Self> {
        names::check_map(name)?;
        let map =
            Sql::new("SELECT id, time_ms, {now} FROM maps JOIN map_clocks ON map_id = id WHERE name = $1");
        let map: Option<(i64, i64, i64)> = snapshot.optional(map.bind(name)).await?;
        let (id, clock_ms, unix_ms) =
            map.ok_or_else(|| Status::not_found(format!("there is no map {name:?}")))?;
        // Shards count on from the clock between their commits, so a region may be ahead of it.
        let latest = Sql::new("SELECT COALESCE(MAX(time_ms), 0) FROM regions WHERE map_id = $1");
        let (latest_ms,): (i64,) = snapshot.one(latest.bind(id)).await?;
        let content = content::read(snapshot, id as u32).await?;
        Ok(Self { id: id as u32, now: MapTime(clock_ms.max(latest_ms) as u64), unix_ms, content })
    }

    fn decode_content(&self) -> Result<Content> {
        content::decode_stored(&self.content)
    }
}
