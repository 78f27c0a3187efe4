//! Group commit: what actions changed, and the messages that must wait until that is in the database.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use worldkeep_api::{
    internal::{self, notice, reply},
    packed::Packed,
    routes::RegionKey,
    stored::LedgerWriter,
};
use worldkeep_runtime::telemetry::metrics::shard as metrics;
use worldkeep_world::{
    Vec3,
    effects::{Effects, GroundChange, ItemMove, Place},
    ids::{EntityId, PlayerId},
    time::MapTime,
};

use super::{LinkId, Origin, Output, ReplyTo, observing::Traces};

/// A batch is cut after the action that takes it past this.
const BATCH_BYTES: usize = 2 << 20;
/// With this many batches waiting for the database, the shard takes no more work.
const MAX_WAITING_BATCHES: usize = 8;
const MOVE_BYTES: usize = 48;
const MESSAGE_BYTES: usize = 128;

/// The batch that is gathering.
#[derive(Default)]
pub struct Batch {
    /// Everything that needs no merging with later changes.
    pub request: internal::CommitRequest,
    pub regions: BTreeMap<RegionKey, internal::RegionRow>,
    /// Records to encode when the batch is sealed, once each however often they changed.
    pub changed_records: Vec<PlayerId>,
    /// When it got its first change.
    pub began: Option<Duration>,
    /// How many actions ran in it.
    pub actions: u64,
    /// Those whose replies wait in it, and are traced.
    traced: Vec<ReplyTo>,
    /// Each change of a ground item, in order; `None` if it left the ground.
    ground: Vec<(u64, Option<internal::GroundRow>)>,
    /// The last state of each entity that changed; `None` if it was destroyed.
    entities: BTreeMap<u64, Option<internal::EntityRow>>,
    ledger: LedgerWriter,
    /// The last entry of `ledger`, whose buffers the next one takes over.
    entry: internal::LedgerEntry,
    notices: BTreeMap<LinkId, Packed>,
    after_commit: Vec<Output>,
    /// An estimate of the memory it holds. A batch with none has nothing to commit.
    bytes: usize,
}

/// Who a ledger entry names.
#[derive(Clone, Copy, Default)]
pub struct Author<'a> {
    pub player: &'a str,
    pub sender: &'a str,
    pub sequence: u64,
    /// Where the player stands.
    pub position: Option<Vec3>,
}

impl Batch {
    pub fn is_empty(&self) -> bool {
        self.bytes == 0
    }

    pub fn is_full(&self) -> bool {
        self.bytes >= BATCH_BYTES
    }

    pub fn count_bytes(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    /// The request, to add a claim, release or question to.
    pub fn ask(&mut self) -> &mut internal::CommitRequest {
        self.bytes += MESSAGE_BYTES;
        &mut self.request
    }

    pub fn after_commit(&mut self, output: Output) {
        self.bytes += MESSAGE_BYTES;
        self.after_commit.push(output);
    }

    pub fn notify(&mut self, to: Origin, kind: notice::Kind) {
        self.bytes += self.notices.entry(to.link).or_default().push(&internal::Notice { kind: Some(kind) });
    }

    pub fn reply(&mut self, to: ReplyTo, kind: reply::Kind) {
        self.traced.extend(to.is_traced.then_some(to));
        self.notify(to.origin, to.notice(kind));
    }

    pub fn write_ledger(&mut self, map_id: u32, time: MapTime, author: Author, effects: &Effects) {
        if effects.moves.is_empty() {
            return;
        }
        self.bytes += effects.moves.len() * MOVE_BYTES;
        let is_on_ground =
            |step: &ItemMove| [step.from, step.to].iter().any(|place| matches!(place, Place::Ground(_)));
        let entry = &mut self.entry;
        (entry.map_id, entry.time_ms, entry.sequence) = (map_id, time.0, author.sequence);
        author.player.clone_into(&mut entry.player);
        author.sender.clone_into(&mut entry.sender);
        entry.moves.clear();
        entry.moves.extend(effects.moves.iter().map(internal::LedgerMove::from));
        entry.position = author.position.filter(|_| !effects.moves.iter().all(is_on_ground)).map(Into::into);
        self.ledger.push(entry);
    }

    pub fn write_entity(&mut self, id: EntityId, row: Option<internal::EntityRow>) {
        self.bytes += MESSAGE_BYTES + row.as_ref().map_or(0, |row| row.body.len() + row.storage.len());
        self.entities.insert(id.0, row);
    }

    pub fn write_ground(&mut self, key: RegionKey, changes: &[GroundChange]) {
        for change in changes {
            match change {
                GroundChange::Added { item, .. } => {
                    let row = internal::GroundRow::new(key, item);
                    self.bytes += MESSAGE_BYTES + item.item.state.len();
                    self.ground.push((item.item.id.0, Some(row)));
                }
                GroundChange::Removed { item, .. } => self.ground.push((item.0, None)),
                GroundChange::Cleared { items } => {
                    self.ground.extend(items.iter().map(|item| (item.0, None)))
                }
            }
        }
    }
}

/// A numbered batch, as it waits for its turn or its answer.
pub struct Sealed {
    /// Gone once it is sent.
    request: Option<internal::CommitRequest>,
    pub after_commit: Vec<Output>,
    pub released_records: Vec<internal::RecordRelease>,
    pub claimed_maps: Vec<u32>,
    pub wanted_keys: Vec<internal::KeyRow>,
    pub wanted_ids: u64,
    pub wants_arrivals: bool,
    pub began: Duration,
    actions: u64,
    pub traced: Vec<ReplyTo>,
}

/// Sealed batches, in order. One commits at a time.
#[derive(Default)]
pub struct Pipeline {
    sealed: VecDeque<Sealed>,
    last_number: u64,
}

impl Pipeline {
    pub fn is_empty(&self) -> bool {
        self.sealed.is_empty()
    }

    pub fn len(&self) -> usize {
        self.sealed.len()
    }

    pub fn is_full(&self) -> bool {
        self.sealed.len() >= MAX_WAITING_BATCHES
    }

    pub fn push(&mut self, lease: u64, mut batch: Batch) {
        metrics::BATCH_BYTES.observe(batch.bytes as u64);
        if batch.actions > 0 {
            metrics::ACTIONS.add(batch.actions);
            metrics::BATCH_ACTIONS.observe(batch.actions);
        }
        self.last_number += 1;
        let mut request = internal::CommitRequest {
            lease,
            batch: self.last_number,
            regions: batch.regions.into_values().collect(),
            ledger: batch.ledger.finish(),
            ..batch.request
        };
        merge_ground(batch.ground, &mut request);
        for (id, row) in batch.entities {
            match row {
                Some(row) => request.entities.push(row),
                None => request.entities_removed.push(id),
            }
        }
        batch
            .after_commit
            .extend(batch.notices.into_iter().map(|(link, notices)| Output::Notify(link, notices)));
        self.sealed.push_back(Sealed {
            after_commit: batch.after_commit,
            released_records: request.released_records.clone(),
            claimed_maps: request.claimed_regions.iter().map(|set| set.map_id).collect(),
            wanted_keys: request.wanted_keys.clone(),
            wanted_ids: request.wanted_ids,
            wants_arrivals: request.wants_arrivals,
            began: batch.began.unwrap_or_default(),
            actions: batch.actions,
            traced: batch.traced,
            request: Some(request),
        });
    }

    /// The oldest batch, unless it is on its way already.
    pub fn poll_request(&mut self, traces: &mut Traces) -> Option<internal::CommitRequest> {
        let sealed = self.sealed.front_mut()?;
        let mut request = sealed.request.take()?;
        request.traces = traces.handle_commit(&sealed.traced, sealed.actions);
        Some(request)
    }

    pub fn handle_committed(&mut self) -> Sealed {
        self.sealed.pop_front().expect("only a batch that was sent is answered")
    }
}

/// Leaves one write for each item, by rising id. One whose first change put it on the ground has no row yet.
fn merge_ground(mut changes: Vec<(u64, Option<internal::GroundRow>)>, request: &mut internal::CommitRequest) {
    let mut order = Vec::from_iter(changes.iter().enumerate().map(|(index, &(id, _))| (id, index)));
    order.sort_unstable();
    for of_item in order.chunk_by(|one, next| one.0 == next.0) {
        let ((id, first), (_, last)) = (of_item[0], of_item[of_item.len() - 1]);
        let had_row = changes[first].1.is_none();
        match (had_row, changes[last].1.take()) {
            (true, Some(row)) => request.ground.push(row),
            (false, Some(row)) => request.ground_added.push(row),
            (_, None) => request.ground_removed.push(id),
        }
    }
}
