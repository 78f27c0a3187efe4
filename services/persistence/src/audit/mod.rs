//! Checks one snapshot of the database: replays the ledger, and compares where that leaves each item with
//! the rows that hold items. A new table of items adds one pass to [`audit`].

mod actions;
mod auditor;
mod items;
mod report;

use prost::Message;
use tonic::{Status, Streaming};
use worldkeep_api::{internal::AuditRequest, v1};

use self::{actions::Actions, auditor::Auditor};
use crate::{
    Result, Store,
    database::{Row, Sql, Transaction},
    ledger,
    service::next_piece,
};

const MAX_RECORD_ACTIONS: usize = 20_000_000;
const MAX_RECORD_BYTES: usize = 1 << 30;
const ITEMS_PER_PAGE: i64 = 8192;
const CONTAINERS_PER_PAGE: i64 = 512;
const RECORDS_PER_PAGE: i64 = 128;

pub async fn audit(store: &Store, pieces: Streaming<AuditRequest>) -> Result<v1::AuditResponse> {
    // The snapshot comes after the record, so it holds every action that the record names.
    let actions = receive(pieces).await?;
    let mut snapshot = store.database.snapshot().await?;
    let (created, destroyed): (i64, i64) =
        snapshot.one(Sql::new("SELECT created, destroyed FROM pruned_totals WHERE id = 1")).await?;
    let pruned: Vec<(i64, i64)> =
        snapshot.query(Sql::new("SELECT map_id, through_ms FROM pruned_maps")).await?;
    let auditor = store.host.compute(move || Auditor::new(actions, created as u64, destroyed as u64)).await;

    let mut passes = Passes { store, snapshot };
    let auditor = passes.pruned_items(auditor).await?;
    let auditor = passes.ledger(auditor).await?;
    let auditor = passes.ground(auditor).await?;
    let auditor = passes.containers(auditor).await?;
    let auditor = passes.set_aside(auditor).await?;
    let auditor = passes.records(auditor).await?;
    drop(passes);
    let pruned = pruned.into_iter().map(|(map, through_ms)| (map as u32, through_ms as u64)).collect();
    Ok(store.host.compute(move || auditor.finish(&pruned)).await)
}

async fn receive(mut pieces: Streaming<AuditRequest>) -> Result<Actions> {
    let (mut actions, mut count, mut bytes) = (Actions::default(), 0, 0);
    while let Some(piece) = next_piece(&mut pieces).await? {
        count += piece.actions.len();
        bytes += piece.encoded_len();
        if count > MAX_RECORD_ACTIONS || bytes > MAX_RECORD_BYTES {
            let limit = format!("{MAX_RECORD_ACTIONS} actions and {} MiB", MAX_RECORD_BYTES >> 20);
            return Err(Status::invalid_argument(format!(
                "a record may have at most {limit}: audit it in parts"
            )));
        }
        piece.actions.into_iter().for_each(|action| actions.expect(action));
        if piece.last {
            return Ok(actions);
        }
    }
    Err(Status::invalid_argument("the record ended before its last piece"))
}

struct Passes<'a> {
    store: &'a Store,
    snapshot: Transaction,
}

impl Passes<'_> {
    async fn pruned_items(&mut self, auditor: Auditor) -> Result<Auditor> {
        let page = |last: Option<&auditor::PrunedColumns>| {
            Sql::new("SELECT id, ledger_row, last_entry FROM pruned_items WHERE id > $1 ORDER BY id LIMIT $2")
                .bind(last.map_or(i64::MIN, |row| row.0))
                .bind(ITEMS_PER_PAGE)
        };
        self.by_id(auditor, page, Auditor::pruned_item).await
    }

    async fn ledger(&mut self, mut auditor: Auditor) -> Result<Auditor> {
        let mut after = 0;
        loop {
            let rows = ledger::page(&mut self.snapshot, after, i64::MAX).await?;
            let Some(last) = rows.last() else { return Ok(auditor) };
            after = last.id;
            auditor = self.feed(auditor, rows, Auditor::ledger_row).await;
        }
    }

    async fn ground(&mut self, auditor: Auditor) -> Result<Auditor> {
        let page = |last: Option<&auditor::GroundColumns>| {
            Sql::new(
                "SELECT id, map_id, CAST(x AS REAL), CAST(y AS REAL), CAST(z AS REAL), asset, amount, moves
                 FROM ground_items WHERE id > $1 ORDER BY id LIMIT $2",
            )
            .bind(last.map_or(0, |row| row.0))
            .bind(ITEMS_PER_PAGE)
        };
        self.by_id(auditor, page, Auditor::ground_row).await
    }

    async fn containers(&mut self, auditor: Auditor) -> Result<Auditor> {
        let page = |last: Option<&(i64, Vec<u8>)>| {
            Sql::new(
                "SELECT id, storage FROM entities WHERE id > $1 AND length(storage) > 0 ORDER BY id LIMIT $2",
            )
            .bind(last.map_or(0, |row| row.0))
            .bind(CONTAINERS_PER_PAGE)
        };
        self.by_id(auditor, page, Auditor::container).await
    }

    async fn set_aside(&mut self, auditor: Auditor) -> Result<Auditor> {
        let page = |last: Option<&(i64, i64)>| {
            Sql::new(
                "SELECT entity, MAX(after_ledger_row) FROM set_aside WHERE entity > $1
                 GROUP BY entity ORDER BY entity LIMIT $2",
            )
            .bind(last.map_or(0, |row| row.0))
            .bind(ITEMS_PER_PAGE)
        };
        self.by_id(auditor, page, Auditor::set_aside).await
    }

    async fn records(&mut self, mut auditor: Auditor) -> Result<Auditor> {
        let mut after = String::new();
        loop {
            let page =
                Sql::new("SELECT player, record FROM players WHERE player > $1 ORDER BY player LIMIT $2");
            let rows: Vec<(String, Vec<u8>)> =
                self.snapshot.query(page.bind(&after).bind(RECORDS_PER_PAGE)).await?;
            let Some((last, _)) = rows.last() else { return Ok(auditor) };
            after.clone_from(last);
            auditor = self
                .feed(auditor, rows, |auditor, (player, record)| auditor.record(&player, record.into()))
                .await;
        }
    }

    /// Reads a whole table. `page` makes the statement for the rows after a given one.
    async fn by_id<R: Row + 'static>(
        &mut self,
        mut auditor: Auditor,
        page: fn(Option<&R>) -> Sql<'static>,
        check: fn(&mut Auditor, R),
    ) -> Result<Auditor> {
        let mut next = page(None);
        loop {
            let rows: Vec<R> = self.snapshot.query(next).await?;
            if rows.is_empty() {
                return Ok(auditor);
            }
            next = page(rows.last());
            auditor = self.feed(auditor, rows, check).await;
        }
    }

    async fn feed<R: Send + 'static>(
        &mut self,
        mut auditor: Auditor,
        rows: Vec<R>,
        check: fn(&mut Auditor, R),
    ) -> Auditor {
        let work = move || {
            rows.into_iter().for_each(|row| check(&mut auditor, row));
            auditor
        };
        self.store.host.compute(work).await
    }
}
