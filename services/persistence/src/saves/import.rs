//! Writes a save's rows, all or none.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, UNIX_EPOCH},
};

use prost::Message;
use tokio::time;
use tonic::{Status, Streaming};
use worldkeep_api::{
    internal::{EntityRow, ImportSaveRequest, LedgerEntry, RecordRow},
    stored, v1,
};
use worldkeep_saves::Rows;

use super::{StoredMap, upload};
use crate::{
    Result, Store,
    commit::reserve_ids,
    database::{Sql, Transaction},
    entities, set_aside,
};

/// Rows go in parts, because Postgres ends a transaction that is silent while a long statement is made.
const PART_ROWS: usize = 2048;
const PART_BYTES: usize = 1 << 20;
/// A region's arrivals reach its shard in one message, and go back in one batch.
const MAX_REGION_BYTES: usize = 64 << 20;
const TURN_ATTEMPTS: u32 = 600;
const TURN_RETRY_DELAY: Duration = Duration::from_millis(100);
const NAMED_PLAYERS: usize = 5;

pub async fn import(
    store: &Store,
    mut pieces: Streaming<ImportSaveRequest>,
) -> Result<v1::ImportSaveResponse> {
    let first = upload::begin(&mut pieces).await?;
    let files = upload::files(&first, pieces).await?;
    let v1::ImportSaveRequest { map: name, keep_going, .. } = first;
    let map = StoredMap::read(&mut store.database.snapshot().await?, &name).await?;
    let (map_id, now) = (map.id, map.now);
    let read = move || -> Result<_> {
        let save = worldkeep_saves::read(files, &map.decode_content()?, keep_going)
            .map_err(|error| Status::invalid_argument(error.to_string()))?;
        Ok((save.ids_needed(), save.fingerprints(), save))
    };
    let (ids, fingerprints, save) = store.host.compute(read).await?;

    // On their own, because shards wait for the counter. If the import fails, these ids are never used.
    let mut transaction = store.write().await?;
    let first_id = reserve_ids(&mut transaction, ids).await?;
    transaction.commit().await?;
    let (rows, inventories) =
        store.host.compute(move || arrange(save.into_rows(map_id, first_id, now))).await?;

    let mut transaction = take_turn(store, map_id).await?;
    remember_files(&mut transaction, map_id, &fingerprints).await?;
    add_world(&mut transaction, map_id, &rows).await?;
    // Last, because a shard that makes one of these players waits until this transaction ends.
    let existing = add_players(&mut transaction, &inventories).await?;
    let mut report = v1::ImportSaveResponse { counts: Some(rows.counts), warnings: rows.warnings };
    if !existing.is_empty() {
        if !keep_going {
            let cause = exist_already(&existing);
            return Err(Status::already_exists(format!(
                "{cause}; --keep-going sets their inventories aside"
            )));
        }
        set_inventories_aside(&mut transaction, &existing, &mut report).await?;
    }
    transaction.commit().await?;
    tracing::info!(map = name, entities = rows.entities.len(), "imported a save");
    Ok(report)
}

/// A player's record, and the ledger entries that make its items.
struct Inventory {
    record: RecordRow,
    entries: Vec<LedgerEntry>,
}

impl Inventory {
    fn bytes(&self) -> usize {
        self.record.record.len()
    }

    /// As a save counts them: without the placeholder garments.
    fn items(&self) -> u64 {
        let record = stored::decode_record(self.record.record.clone()).ok().flatten().unwrap_or_default();
        let held = record.items.into_iter().filter_map(|item| item.held);
        held.filter(|held| held.page() != v1::Page::Unspecified).count() as u64
    }
}

/// Takes the players out of `rows`, in order of name.
fn arrange(mut rows: Rows) -> Result<(Rows, Vec<Inventory>)> {
    check_region_sizes(&rows.entities)?;
    let inventory = |record: RecordRow| (record.player.clone(), Inventory { record, entries: Vec::new() });
    let mut inventories: BTreeMap<_, _> = rows.records.drain(..).map(inventory).collect();
    for entry in std::mem::take(&mut rows.ledger) {
        match inventories.get_mut(&entry.player) {
            Some(inventory) => inventory.entries.push(entry),
            None => rows.ledger.push(entry),
        }
    }
    Ok((rows, inventories.into_values().collect()))
}

fn check_region_sizes(entities: &[EntityRow]) -> Result<()> {
    let mut sizes = BTreeMap::<u32, usize>::new();
    for row in entities.iter().filter(|row| row.region != stored::PLACELESS) {
        *sizes.entry(row.region).or_default() += row.encoded_len();
    }
    match sizes.into_iter().find(|&(_, bytes)| bytes > MAX_REGION_BYTES) {
        Some((region, bytes)) => Err(Status::invalid_argument(format!(
            "the save puts {bytes} bytes in region {region}, but the limit is {} MiB",
            MAX_REGION_BYTES >> 20
        ))),
        None => Ok(()),
    }
}

/// A transaction that has locked the map against other imports. They may take longer than a lock may be waited for.
async fn take_turn(store: &Store, map: u32) -> Result<Transaction> {
    for _ in 0..TURN_ATTEMPTS {
        let mut transaction = store.write().await?;
        let lock = Sql::new("SELECT id FROM maps WHERE id = $1 {skip_locked}").bind(map);
        if transaction.optional::<(i64,)>(lock).await?.is_some() {
            return Ok(transaction);
        }
        if transaction
            .optional::<(i64,)>(Sql::new("SELECT id FROM maps WHERE id = $1").bind(map))
            .await?
            .is_none()
        {
            return Err(Status::not_found("the map was wiped or deleted during the import"));
        }
        drop(transaction);
        time::sleep(TURN_RETRY_DELAY).await;
    }
    Err(Status::unavailable("another import into this map is running: try again later"))
}

/// Takes each file's path and fingerprint, and refuses one that the map has had before.
async fn remember_files(transaction: &mut Transaction, map: u32, files: &[(String, String)]) -> Result<()> {
    let with_files = |text| {
        Sql::new(text)
            .bind(map)
            .column("path", files.iter().map(|(path, _)| path))
            .column("fingerprint", files.iter().map(|(_, fingerprint)| fingerprint))
    };
    let known = with_files(
        "SELECT given.path, imported_unix_ms FROM {rows} JOIN imported_files USING (fingerprint) WHERE map_id = $1",
    );
    if let Some((path, unix_ms)) = transaction.query::<(String, i64)>(known).await?.into_iter().min() {
        let seconds = (unix_ms / 1000).clamp(0, u32::MAX.into()) as u64;
        let when = humantime::format_rfc3339_seconds(UNIX_EPOCH + Duration::from_secs(seconds));
        return Err(Status::already_exists(format!(
            "{path:?} was imported into this map already, at {when}"
        )));
    }
    let insert = with_files(
        "INSERT INTO imported_files (map_id, imported_unix_ms, path, fingerprint)
         SELECT $1, {now}, given.* FROM {rows} WHERE TRUE ON CONFLICT DO NOTHING",
    );
    transaction.execute(insert).await.map(drop)
}

async fn add_world(transaction: &mut Transaction, map: u32, rows: &Rows) -> Result<()> {
    for part in parts(&rows.entities, EntityRow::encoded_len) {
        transaction.execute(entities::upsert(part)).await?;
    }
    for part in parts(&rows.ledger, LedgerEntry::encoded_len) {
        add_ledger_row(transaction, part.to_vec()).await?;
    }
    for part in parts(&rows.aside, |aside| aside.bytes.len()) {
        transaction.execute(set_aside::file_parts(map, part)).await?;
    }
    Ok(())
}

async fn add_ledger_row(transaction: &mut Transaction, entries: Vec<LedgerEntry>) -> Result<()> {
    let entries = stored::encode_ledger(entries);
    if !entries.is_empty() {
        let insert = Sql::new("INSERT INTO ledger (written_unix_ms, entries) VALUES ({now}, $1)");
        transaction.execute(insert.bind(&entries)).await?;
    }
    Ok(())
}

/// Returns those that it left out, because their players exist.
async fn add_players<'a>(
    transaction: &mut Transaction,
    inventories: &'a [Inventory],
) -> Result<Vec<&'a Inventory>> {
    let mut existing = Vec::new();
    for part in parts(inventories, Inventory::bytes) {
        let records = || part.iter().map(|inventory| &inventory.record);
        let positions = || records().map(|row| row.position.unwrap_or_default());
        // As in a claim, ON CONFLICT alone would wait for a shard that is writing the row.
        let insert = Sql::new(
            "INSERT INTO players (player, map_id, version, x, y, z, record)
             SELECT * FROM {rows} WHERE NOT EXISTS (SELECT 1 FROM players WHERE player = given.player)
             ORDER BY player ON CONFLICT DO NOTHING RETURNING player",
        )
        .column("player", records().map(|row| &row.player))
        .column("map_id", records().map(|row| row.map_id))
        .column("version", records().map(|row| row.version))
        .column("x", positions().map(|at| at.x))
        .column("y", positions().map(|at| at.y))
        .column("z", positions().map(|at| at.z))
        .column("record", records().map(|row| &row.record));
        let made: BTreeSet<_> =
            transaction.query(insert).await?.into_iter().map(|(player,): (String,)| player).collect();
        let (new, old): (Vec<_>, Vec<_>) =
            part.iter().partition(|inventory| made.contains(&inventory.record.player));
        add_ledger_row(
            transaction,
            new.into_iter().flat_map(|inventory| inventory.entries.clone()).collect(),
        )
        .await?;
        existing.extend(old);
    }
    Ok(existing)
}

fn exist_already(existing: &[&Inventory]) -> String {
    let named: Vec<_> = existing
        .iter()
        .take(NAMED_PLAYERS)
        .map(|inventory| format!("{:?}", inventory.record.player))
        .collect();
    let others = if existing.len() > named.len() { " and others" } else { "" };
    format!("the world has {} of the save's players already: {}{others}", existing.len(), named.join(", "))
}

async fn set_inventories_aside(
    transaction: &mut Transaction,
    existing: &[&Inventory],
    report: &mut v1::ImportSaveResponse,
) -> Result<()> {
    let mut items = 0;
    for part in parts(existing, |inventory| inventory.bytes()) {
        items += part.iter().map(|inventory| inventory.items()).sum::<u64>();
        let kept = part
            .iter()
            .map(|inventory| (&inventory.record, stored::encode_ledger(inventory.entries.clone())));
        transaction.execute(set_aside::inventories(&Vec::from_iter(kept))).await?;
    }
    let counts = report.counts.get_or_insert_default();
    counts.players -= existing.len() as u64;
    counts.items -= items;
    report
        .warnings
        .push(format!("{}; their inventories are set aside, with {items} items", exist_already(existing)));
    Ok(())
}

/// Cuts `rows` into runs of about [`PART_ROWS`] or [`PART_BYTES`], whichever is less.
fn parts<T>(mut rows: &[T], size: fn(&T) -> usize) -> impl Iterator<Item = &[T]> {
    std::iter::from_fn(move || {
        let mut bytes = 0;
        let fits = |row: &&T| {
            let room = bytes < PART_BYTES;
            bytes += size(row);
            room
        };
        let length = rows.iter().take(PART_ROWS).take_while(fits).count();
        rows.split_off(..length).filter(|part| !part.is_empty())
    })
}
