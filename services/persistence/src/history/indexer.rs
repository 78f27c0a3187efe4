//! Turns the backlog into blocks.

use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::time;
use worldkeep_api::stored;
use worldkeep_runtime::{
    peers::Outage,
    telemetry::{Share, metrics},
};

use super::{BLOCK_SPAN, subject::Term};
use crate::{Result, Store, database::Sql};

/// The more a pass takes, the fewer blocks each move costs; the less, the less backlog a look-up reads.
const INTERVAL: Duration = Duration::from_secs(2);
const PASS_BYTES: i64 = 8 << 20;
/// Between passes, so that a long backlog leaves room for commits.
const BREATH: Duration = Duration::from_millis(10);
const TASK: &str = "index the ledger";

pub async fn run(store: Store) {
    let (mut outage, mut pause) = (Outage::default(), INTERVAL);
    let mut backlog = metrics::persistence::HISTORY_BACKLOG.share();
    loop {
        time::sleep(pause).await;
        let more = pass(&store, &mut backlog).await;
        match &more {
            Ok(_) => outage.ended(TASK),
            Err(status) => outage.failed(TASK, status),
        }
        pause = if matches!(more, Ok(true)) { BREATH } else { INTERVAL };
    }
}

/// Indexes the oldest of the backlog, and returns whether this replica should go on at once.
async fn pass(store: &Store, backlog: &mut Share) -> Result<bool> {
    let mut reading = store.database.read().await?;
    let sizes = Sql::new(
        "SELECT id, (SELECT CAST(length(entries) AS BIGINT) FROM ledger WHERE ledger.id = ledger_backlog.id)
         FROM ledger_backlog ORDER BY id LIMIT $1",
    );
    let waiting: Vec<(i64, Option<i64>)> = reading.query(sizes.bind(BLOCK_SPAN + 1)).await?;
    backlog.set(waiting.len());
    let Some(&(first, _)) = waiting.first() else { return Ok(false) };
    let (mut ids, mut bytes) = (Vec::new(), 0);
    for &(id, size) in &waiting {
        if id >= first + BLOCK_SPAN || bytes >= PASS_BYTES {
            break;
        }
        ids.push(id);
        bytes += size.unwrap_or(0);
    }
    let rows = Sql::new("SELECT id, entries FROM ledger WHERE id {in}($1) ORDER BY id").bind(ids.clone());
    let rows = reading.query(rows).await?;
    drop(reading);
    let blocks = store.host.compute(move || blocks(rows)).await;

    let mut transaction = store.write().await?;
    let taken = Sql::new("DELETE FROM ledger_backlog WHERE id {in}($1)").bind(ids.clone());
    if transaction.execute(taken).await? != ids.len() as u64 {
        // Another replica was quicker.
        return Ok(false);
    }
    let insert = Sql::new(
        "INSERT INTO ledger_index (key, last_row, first_row, members, postings) SELECT * FROM {rows}",
    )
    .column("key", blocks.iter().map(|(key, ..)| *key))
    .column("last_row", blocks.iter().map(|(_, block, _)| block.last_row))
    .column("first_row", blocks.iter().map(|(_, block, _)| block.first_row))
    .column("members", blocks.iter().map(|(_, block, _)| block.members))
    .column("postings", blocks.iter().map(|(.., postings)| &postings[..]));
    transaction.execute(insert).await?;
    transaction.commit().await?;
    Ok(ids.len() < waiting.len())
}

#[derive(Default)]
struct Block {
    first_row: i64,
    last_row: i64,
    members: i64,
    /// Those that have a posting for `last_row`.
    last_members: i64,
    postings: Vec<u32>,
}

impl Block {
    fn add(&mut self, term: Term, row: i64) {
        if row != self.last_row {
            (self.last_row, self.last_members) = (row, 0);
        }
        if self.last_members & term.bit() == 0 {
            self.last_members |= term.bit();
            self.members |= term.bit();
            self.postings.push(term.posting((row - self.first_row) as u32));
        }
    }
}

/// Each key with its block and the block's stored postings, in order of key.
fn blocks(rows: Vec<(i64, Vec<u8>)>) -> Vec<(i64, Block, Vec<u8>)> {
    let (mut blocks, mut players) = (FxHashMap::<i64, Block>::default(), FxHashMap::default());
    for (row, entries) in rows {
        let mut add = |term: Term| {
            blocks
                .entry(term.key)
                .or_insert_with(|| Block { first_row: row, ..Block::default() })
                .add(term, row)
        };
        let entries = stored::decode_ledger(entries.into()).unwrap_or_else(|error| {
            tracing::error!("ledger row {row} is left out of items' histories: {error}");
            Vec::new()
        });
        for entry in entries {
            entry.moves.iter().flat_map(|step| Term::of_move(&entry, step)).for_each(&mut add);
            if !entry.player.is_empty() {
                add(*players.entry(entry.player).or_insert_with_key(|name| Term::player(name)));
            }
        }
    }
    let encode = |(key, mut block): (i64, Block)| {
        let postings = stored::encode_postings(std::mem::take(&mut block.postings));
        (key, block, postings)
    };
    let mut blocks: Vec<_> = blocks.into_iter().map(encode).collect();
    blocks.sort_unstable_by_key(|(key, ..)| *key);
    blocks
}
