//! The versioned blobs in a database's rows.

mod entity;
mod level;
mod record;

use bytes::Bytes;
pub use entity::{PLACELESS, decode_storage};
pub use level::{decode_level, encode_level};
use prost::Message;
use worldkeep_world::{
    content::Content,
    effects::{Cause, ItemMove, Place},
    item::{GroundItem, Item},
};

use crate::{
    convert::{Invalid, required, vector},
    internal::{self, ledger_place},
    routes::RegionKey,
    v1,
};

pub const RECORD_FORMAT: u32 = 1;
pub const LEDGER_FORMAT: u32 = 1;
const POSTINGS_FORMAT: u32 = 1;
const SPAWNS_FORMAT: u32 = 1;
/// The routes carry them while a map ends.
const MAX_STORED_SPAWNS: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum StoredError {
    #[error("it has format {found}, but this version of Worldkeep reads 1 to {newest}")]
    Format { found: u32, newest: u32 },
    #[error("it is damaged: {0}")]
    Damaged(#[from] prost::DecodeError),
    #[error("it is damaged: {0}")]
    Invalid(#[from] Invalid),
    #[error("it is damaged: its checksum is wrong")]
    Checksum,
}

fn check_format(found: u32, newest: u32) -> Result<(), StoredError> {
    if (1..=newest).contains(&found) { Ok(()) } else { Err(StoredError::Format { found, newest }) }
}

/// `None` for the empty blob of a row that was made but never written.
pub fn decode_record(bytes: Bytes) -> Result<Option<internal::StoredRecord>, StoredError> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let record = internal::StoredRecord::decode(bytes)?;
    check_format(record.format, RECORD_FORMAT)?;
    Ok(Some(record))
}

pub fn decode_ledger(bytes: Bytes) -> Result<Vec<internal::LedgerEntry>, StoredError> {
    let ledger = internal::StoredLedger::decode(bytes)?;
    check_format(ledger.format, LEDGER_FORMAT)?;
    Ok(ledger.entries)
}

/// A `StoredLedger` that is encoded an entry at a time. It is empty while it has none.
#[derive(Default)]
pub struct LedgerWriter(Vec<u8>);

impl LedgerWriter {
    const ENTRIES_FIELD: u32 = 2;

    pub fn push(&mut self, entry: &internal::LedgerEntry) {
        if self.0.is_empty() {
            internal::StoredLedger { format: LEDGER_FORMAT, entries: Vec::new() }.encode_raw(&mut self.0);
        }
        prost::encoding::message::encode(Self::ENTRIES_FIELD, entry, &mut self.0);
    }

    pub fn finish(self) -> Bytes {
        self.0.into()
    }
}

/// Empty if there are no entries.
pub fn encode_ledger(entries: Vec<internal::LedgerEntry>) -> Bytes {
    let mut writer = LedgerWriter::default();
    entries.iter().for_each(|entry| writer.push(entry));
    writer.finish()
}

pub fn encode_postings(postings: Vec<u32>) -> Vec<u8> {
    internal::StoredPostings { format: POSTINGS_FORMAT, postings }.encode_to_vec()
}

pub fn decode_postings(bytes: &[u8]) -> Result<Vec<u32>, StoredError> {
    let stored = internal::StoredPostings::decode(bytes)?;
    check_format(stored.format, POSTINGS_FORMAT)?;
    Ok(stored.postings)
}

/// An even sample of a map's player spawns.
pub fn encode_spawns(content: &Content) -> Vec<u8> {
    let all = &content.player_spawns;
    let sample = all.iter().copied().step_by(all.len().div_ceil(MAX_STORED_SPAWNS).max(1));
    let spawns = sample
        .chain(all.is_empty().then(|| content.middle()))
        .map(|spawn| v1::Pose { position: Some(spawn.position.into()), yaw: spawn.yaw });
    internal::StoredSpawns { format: SPAWNS_FORMAT, spawns: spawns.collect() }.encode_to_vec()
}

pub fn decode_spawns(bytes: &[u8]) -> Result<Vec<v1::Pose>, StoredError> {
    let stored = internal::StoredSpawns::decode(bytes)?;
    check_format(stored.format, SPAWNS_FORMAT)?;
    Ok(stored.spawns)
}

pub fn stored_item(item: Option<v1::Item>, moves: u32) -> Result<Item, Invalid> {
    let item = required("item", item)?;
    Ok(Item {
        id: worldkeep_world::ids::ItemId(item.id),
        asset: worldkeep_world::ids::AssetId(item.asset),
        amount: item.amount,
        quality: u8::try_from(item.quality).unwrap_or(u8::MAX),
        state: item.state.as_ref().into(),
        moves,
    })
}

impl internal::StoredItem {
    /// An item that is on no page.
    pub fn loose(item: &Item) -> Self {
        Self { held: Some(v1::HeldItem { item: Some(item.into()), ..Default::default() }), moves: item.moves }
    }

    pub fn into_item(self) -> Result<Item, Invalid> {
        stored_item(required("held", self.held)?.item, self.moves)
    }
}

impl internal::GroundRow {
    pub fn new(key: RegionKey, item: &GroundItem) -> Self {
        Self {
            map_id: key.map,
            region: key.region.index(),
            ground: Some(item.into()),
            moves: item.item.moves,
        }
    }
}

impl TryFrom<internal::GroundRow> for GroundItem {
    type Error = Invalid;

    fn try_from(row: internal::GroundRow) -> Result<Self, Invalid> {
        let ground = required("ground", row.ground)?;
        Ok(Self {
            item: stored_item(ground.item, row.moves)?,
            position: vector("position", ground.position)?,
            since: worldkeep_world::time::MapTime(ground.since_ms),
            dropped: ground.dropped,
        })
    }
}

impl From<&ItemMove> for internal::LedgerMove {
    fn from(step: &ItemMove) -> Self {
        Self {
            item: step.item.0,
            number: step.number,
            asset: step.asset.0,
            amount_before: step.amount_before,
            amount: step.amount,
            from: ledger_place(step.from),
            to: ledger_place(step.to),
            cause: internal::Cause::from(step.cause).into(),
        }
    }
}

fn ledger_place(place: Place) -> Option<internal::LedgerPlace> {
    let kind = match place {
        Place::Nowhere => return None,
        Place::Ground(position) => ledger_place::Kind::Ground(position.into()),
        Place::Player => ledger_place::Kind::Player(true),
        Place::Container(id) => ledger_place::Kind::Container(id.0),
        Place::Confiscated => ledger_place::Kind::Confiscated(true),
    };
    Some(internal::LedgerPlace { kind: Some(kind) })
}

impl From<Cause> for internal::Cause {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Loot => Self::Loot,
            Cause::Spawned => Self::Spawned,
            Cause::Granted => Self::Granted,
            Cause::Taken => Self::Taken,
            Cause::Dropped => Self::Dropped,
            Cause::Moved => Self::Moved,
            Cause::Split => Self::Split,
            Cause::Merged => Self::Merged,
            Cause::Changed => Self::Changed,
            Cause::Consumed => Self::Consumed,
            Cause::Death => Self::Death,
            Cause::Despawned => Self::Despawned,
            Cause::Cleared => Self::Cleared,
            Cause::Built => Self::Built,
            Cause::Salvaged => Self::Salvaged,
            Cause::Spilled => Self::Spilled,
            Cause::Stocked => Self::Stocked,
            Cause::Imported => Self::Imported,
            Cause::MapEnded => Self::MapEnded,
            Cause::Confiscated => Self::Confiscated,
            Cause::Returned => Self::Returned,
        }
    }
}
