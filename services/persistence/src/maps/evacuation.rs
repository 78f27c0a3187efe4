//! What shards need in order to move the players of maps that have ended.
//!
//! The record of a game server names the map of its last action, and is not on it, so none counts here.

use worldkeep_api::{
    internal::{Ending, ListEvacueesRequest},
    routes::MapId,
    stored,
};

use crate::{
    Result, Store,
    database::{Sql, Transaction},
};

/// A shard claims a page in one batch, and a record may have a megabyte.
const PAGE_PLAYERS: i64 = 128;

type Columns = (i64, i64, i64, bool, i64, Option<Vec<u8>>);

/// For the routes.
pub async fn open_endings(transaction: &mut Transaction) -> Result<Vec<Ending>> {
    let open = Sql::new(
        "SELECT number, map_id, successor, strips, time_ms, spawns FROM endings LEFT JOIN maps ON maps.id = successor
         WHERE NOT finished ORDER BY number",
    );
    let ending = |(number, map, successor, strips, time_ms, spawns): Columns| Ending {
        number: number as u64,
        map_id: map as MapId,
        successor: successor as MapId,
        // Damage here must not take the routes from everyone. Shards then use the middle of the map.
        spawns: spawns.and_then(|bytes| stored::decode_spawns(&bytes).ok()).unwrap_or_default(),
        strips,
        time_ms: time_ms as u64,
    };
    Ok(transaction.query(open).await?.into_iter().map(ending).collect())
}

pub async fn page(store: &Store, request: &ListEvacueesRequest) -> Result<Vec<String>> {
    let page = Sql::new(
        "SELECT player FROM players
         WHERE map_id = $1 AND player > $2 AND player NOT LIKE '@%'
           AND (holder IS NULL OR holder = $3 OR (SELECT revoked FROM leases WHERE id = players.holder))
         ORDER BY player LIMIT $4",
    );
    let page = page.bind(request.map_id).bind(&request.after).bind(request.lease).bind(PAGE_PLAYERS);
    let rows: Vec<(String,)> = store.database.read().await?.query(page).await?;
    Ok(rows.into_iter().map(|(player,)| player).collect())
}

/// The players on a map.
pub async fn count(transaction: &mut Transaction, map: MapId) -> Result<u64> {
    let count = Sql::new("SELECT COUNT(*) FROM players WHERE map_id = $1 AND player NOT LIKE '@%'");
    transaction.one(count.bind(map)).await.map(|(players,): (i64,)| players as u64)
}

/// Whether the map has no players, and never will again.
pub async fn is_complete(reader: &mut Transaction, number: i64, map: MapId) -> Result<bool> {
    // In this order: a shard that has not heard of the ending may still bring a player.
    let unaware =
        Sql::new("SELECT id FROM leases WHERE NOT revoked AND last_ending < $1 LIMIT 1").bind(number);
    let left =
        Sql::new("SELECT epoch FROM players WHERE map_id = $1 AND player NOT LIKE '@%' LIMIT 1").bind(map);
    Ok(reader.optional::<(i64,)>(unaware).await?.is_none()
        && reader.optional::<(i64,)>(left).await?.is_none())
}
