//! The record of what operators have done. It is never pruned.

use worldkeep_api::{
    internal::{BeginDeedRequest, FinishDeedRequest, ListDeedsRequest},
    v1::Deed,
};

use super::change;
use crate::{Result, Store, database::Sql};

type Columns = (i64, i64, String, String, String, String, String);

pub async fn begin(store: &Store, request: BeginDeedRequest) -> Result<u64> {
    let Deed { operator, kind, target, reason, .. } = request.deed.unwrap_or_default();
    // The update changes nothing, but gives a repeat the first copy's id.
    let insert = Sql::new(
        "INSERT INTO deeds (attempt, begun_unix_ms, operator, kind, target, reason) VALUES ($1, {now}, $2, $3, $4, $5)
         ON CONFLICT (attempt) DO UPDATE SET attempt = excluded.attempt RETURNING id",
    );
    let insert = insert.bind(request.attempt).bind(&operator).bind(&kind).bind(&target).bind(&reason);
    let mut transaction = store.write().await?;
    let (id,): (i64,) = transaction.one(insert).await?;
    transaction.commit().await.map(|()| id as u64)
}

pub async fn finish(store: &Store, request: &FinishDeedRequest) -> Result<()> {
    let update = Sql::new("UPDATE deeds SET result = $2 WHERE id = $1");
    change(store, update.bind(request.deed).bind(&request.result)).await.map(drop)
}

pub async fn page(store: &Store, request: &ListDeedsRequest) -> Result<Vec<Deed>> {
    let page = Sql::new(
        "SELECT id, begun_unix_ms, operator, kind, target, reason, result FROM deeds
         WHERE id < $1 ORDER BY id DESC LIMIT $2",
    );
    let page = page.bind(request.before_id.min(i64::MAX as u64)).bind(request.limit);
    let deed = |(id, unix_ms, operator, kind, target, reason, result): Columns| Deed {
        id: id as u64,
        unix_ms: unix_ms as u64,
        operator,
        kind,
        target,
        reason,
        result,
    };
    Ok(store.database.read().await?.query(page).await?.into_iter().map(deed).collect())
}
