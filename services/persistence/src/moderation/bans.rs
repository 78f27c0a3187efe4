//! Each player's last ban. Its deed has the reason and the operator, and the database's clock ends it.

use tonic::Status;
use worldkeep_api::{
    internal::{BanRow, LiftBanRequest, SettleBanRequest, StoreBanRequest},
    v1::PlayerBan,
};

use super::change;
use crate::{
    Result, Store,
    database::{Sql, Transaction},
};

const PAGE_BANS: i64 = 1000;
const MAX_UNSETTLED: i64 = 16;

macro_rules! holds {
    () => {
        "(lifted_by = 0 AND (until_unix_ms = 0 OR until_unix_ms > {now}))"
    };
}

/// A statement that reads [`Columns`].
macro_rules! select_bans {
    ($($rest:expr),+) => {
        Sql::new(concat!(
            "SELECT deed, ", holds!(), ", player, reason, operator, begun_unix_ms, until_unix_ms ",
            "FROM bans JOIN deeds ON deeds.id = deed WHERE ",
            $($rest),+
        ))
    };
}

type Columns = (i64, bool, String, String, String, i64, i64);

async fn read(reader: &mut Transaction, sql: Sql<'_>) -> Result<Vec<BanRow>> {
    let row = |(deed, holds, player, reason, operator, begun, until): Columns| {
        let ban = PlayerBan { player, reason, operator, unix_ms: begun as u64, until_unix_ms: until as u64 };
        BanRow { deed: deed as u64, ban: holds.then_some(ban) }
    };
    Ok(reader.query(sql).await?.into_iter().map(row).collect())
}

/// Of two bans the later deed wins, in whichever order they arrive.
pub async fn store(store: &Store, request: &StoreBanRequest) -> Result<()> {
    let upsert = Sql::new(
        "INSERT INTO bans (player, deed, until_unix_ms)
         SELECT $1, id, CASE WHEN $3 = 0 THEN 0 ELSE begun_unix_ms + $3 END FROM deeds WHERE id = $2
         ON CONFLICT (player) DO UPDATE
         SET deed = excluded.deed, until_unix_ms = excluded.until_unix_ms, lifted_by = 0, settled = FALSE
         WHERE bans.deed < excluded.deed",
    );
    change(store, upsert.bind(&request.player).bind(request.deed).bind(request.duration_ms)).await.map(drop)
}

pub async fn settle(store: &Store, request: &SettleBanRequest) -> Result<()> {
    let update = Sql::new("UPDATE bans SET settled = TRUE WHERE player = $1 AND deed = $2");
    change(store, update.bind(&request.player).bind(request.deed)).await.map(drop)
}

pub async fn lift(store: &Store, request: &LiftBanRequest) -> Result<()> {
    let update = Sql::new(concat!(
        "UPDATE bans SET lifted_by = $2, settled = TRUE WHERE player = $1 AND (lifted_by = $2 OR ",
        holds!(),
        ")"
    ));
    match change(store, update.bind(&request.player).bind(request.deed)).await? {
        0 => Err(Status::not_found(format!("player {:?} is not banned", request.player))),
        _ => Ok(()),
    }
}

pub async fn last_of(store: &Store, player: &str) -> Result<Option<BanRow>> {
    Ok(read(&mut store.database.read().await?, select_bans!("player = $1").bind(player)).await?.pop())
}

pub async fn page(store: &Store, after: &str) -> Result<Vec<PlayerBan>> {
    let page = select_bans!("player > $1 AND ", holds!(), " ORDER BY player LIMIT $2");
    let rows = read(&mut store.database.read().await?, page.bind(after).bind(PAGE_BANS)).await?;
    Ok(rows.into_iter().filter_map(|row| row.ban).collect())
}

pub async fn unsettled(reader: &mut Transaction) -> Result<Vec<BanRow>> {
    read(reader, select_bans!("NOT settled AND ", holds!(), " ORDER BY deed LIMIT $1").bind(MAX_UNSETTLED))
        .await
}
