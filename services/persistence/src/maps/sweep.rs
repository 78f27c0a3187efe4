//! Removes the rows of a map that has ended, in transactions of bounded size.

use worldkeep_api::routes::MapId;

use super::{items, tables};
use crate::{
    Result, Store,
    database::{Sql, Transaction},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Swept {
    /// A shard still holds a region, or another replica is at work.
    Nothing,
    Something,
}

pub async fn step(store: &Store, map: MapId) -> Result<Swept> {
    let mut transaction = store.write().await?;
    let turn = Sql::new("SELECT number FROM endings WHERE map_id = $1 AND NOT swept {skip_locked}");
    if transaction.optional::<(i64,)>(turn.bind(map)).await?.is_none() {
        return Ok(Swept::Nothing);
    }
    let swept = match fence(&mut transaction, map).await? {
        true => remove_page(&mut transaction, map).await.map(|()| Swept::Something)?,
        false => Swept::Nothing,
    };
    transaction.commit().await.map(|()| swept)
}

/// Deletes the regions that no live lease holds, and says whether that was all. Only a region's holder writes
/// items and entities, and a region with no row can never be claimed.
async fn fence(transaction: &mut Transaction, map: MapId) -> Result<bool> {
    // Two statements, because Postgres's statistics may not know the map, and it would then run a subquery
    // once for each row.
    let free = Sql::new(
        "SELECT region FROM regions
         WHERE map_id = $1 AND (holder IS NULL OR (SELECT revoked FROM leases WHERE id = regions.holder))
         {skip_locked}",
    );
    let free: Vec<(i64,)> = transaction.query(free.bind(map)).await?;
    let delete = Sql::new("DELETE FROM regions WHERE map_id = $1 AND region {in}($2)").bind(map);
    transaction.execute(delete.bind(Vec::from_iter(free.into_iter().map(|(region,)| region)))).await?;
    let held = Sql::new("SELECT region FROM regions WHERE map_id = $1 LIMIT 1");
    Ok(transaction.optional::<(i64,)>(held.bind(map)).await?.is_none())
}

async fn remove_page(transaction: &mut Transaction, map: MapId) -> Result<()> {
    if items::destroy_page(transaction, map).await? {
        return Ok(());
    }
    for page in tables::pages(map) {
        if transaction.execute(page).await? > 0 {
            return Ok(());
        }
    }
    transaction
        .execute(Sql::new("UPDATE endings SET swept = TRUE WHERE map_id = $1").bind(map))
        .await
        .map(drop)
}
