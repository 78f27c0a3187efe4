//! What happens in held regions besides actions: subscriptions, timers and clearing.

use prost::Message;
use worldkeep_api::{
    convert,
    internal::{self, notice, reply},
    routes::RegionKey,
    v1,
};
use worldkeep_world::{
    Context,
    effects::{Effects, GroundChange},
    region::Timers,
    space::RegionId,
    time::MapTime,
};

use super::{LinkId, Origin, Output, ReplyTo, Shard, batch::Author, holding::HeldRegion};

const ITEMS_PER_PIECE: usize = 256;
/// The despawns and respawns of one turn, after which actions get theirs.
const TIMER_BUDGET: usize = 2048;

impl Shard {
    fn held(&mut self, key: RegionKey) -> Option<&mut HeldRegion> {
        self.maps.get_mut(&key.map)?.regions.get_mut(&key.region)
    }

    /// Whether the region is here and can be shown or acted in. Its first loot is made if that is due.
    pub(super) fn prepare(&mut self, key: RegionKey) -> bool {
        match self.held(key).map(|held| held.region.timers().filled) {
            None => false,
            Some(true) => true,
            Some(false) => self.advance(key, 0).is_some(),
        }
    }

    pub(super) fn subscribe(&mut self, origin: Origin, known: v1::RegionVersion) {
        let Some(key) = RegionKey::of(&known).filter(|&key| !self.is_overloaded() && self.prepare(key))
        else {
            return self.outputs.push_back(Output::Notify(origin.link, notice::Kind::RegionGone(known)));
        };
        let held = self.held(key).expect("a prepared region is held");
        if !held.subscribers.contains(&origin) {
            held.subscribers.push(origin);
        }
        let at = key.at(held.version, held.epoch);
        if known.epoch != 0 && known.version == held.version {
            return self.batch.notify(origin, notice::Kind::RegionCurrent(at));
        }
        let mut items = held.region.items().map(v1::GroundItem::from);
        let pieces = held.region.len().div_ceil(ITEMS_PER_PIECE).max(1) as u32;
        let piece = |piece| v1::RegionSnapshot {
            at: Some(at),
            piece,
            pieces,
            items: items.by_ref().take(ITEMS_PER_PIECE).collect(),
        };
        let snapshot: Vec<_> = (0..pieces).map(piece).collect();
        drop(items);
        for piece in snapshot {
            self.batch.notify(origin, notice::Kind::RegionSnapshot(piece));
        }
    }

    pub(super) fn unsubscribe(&mut self, origin: Origin, at: v1::RegionVersion) {
        if let Some(held) = RegionKey::of(&at).and_then(|key| self.held(key)) {
            held.subscribers.retain(|subscriber| *subscriber != origin);
        }
    }

    pub(super) fn unsubscribe_everywhere(&mut self, link: LinkId) {
        for held in self.maps.values_mut().flat_map(|served| served.regions.values_mut()) {
            held.subscribers.retain(|subscriber| subscriber.link != link);
        }
    }

    pub(super) fn clear(&mut self, to: ReplyTo, clear: internal::ClearRegion) {
        let sphere = clear.sphere.map(convert::sphere).transpose();
        let (Some(region), Ok(sphere)) = (RegionId::from_index(clear.region), sphere) else {
            return self.fail(to, tonic::Status::invalid_argument("the area to clear is not valid"));
        };
        let key = RegionKey { map: clear.map_id, region };
        if !self.prepare(key) {
            return self.bounce_to(to, key);
        }
        let served = self.maps.get_mut(&key.map).expect("a prepared region is held");
        let time = served.clock.time(self.now);
        let region = &mut served.regions.get_mut(&region).expect("a prepared region is held").region;
        let timers = region.timers();
        let effects = region.clear(sphere);
        self.batch.write_ledger(key.map, time, Author::default(), &effects);
        self.write_region(key, time, timers, &effects);
        self.batch.reply(to, reply::Kind::Done(effects.moves.len() as u64));
    }

    /// Runs the earliest deadlines, and says whether the budget ran out before they did.
    pub(super) fn run_timers(&mut self) -> bool {
        let mut more = false;
        for map in self.maps.keys().copied().collect::<Vec<_>>() {
            let mut budget = TIMER_BUDGET;
            while budget > 0 && !self.is_overloaded() {
                let served = self.maps.get_mut(&map).expect("timers remove no map");
                let time = served.clock.time(self.now);
                let Some(&(_, region)) = served.deadlines.first().filter(|(due, _)| *due <= time) else {
                    break;
                };
                let Some(work) = self.advance(RegionKey { map, region }, budget) else { break };
                budget = budget.saturating_sub(work.max(1));
                self.cut_full_batch();
            }
            more |= budget == 0;
        }
        more
    }

    /// Runs a held region's timers. Returns how many items moved, or `None` if it must wait for ids.
    fn advance(&mut self, key: RegionKey, budget: usize) -> Option<usize> {
        let served = self.maps.get_mut(&key.map)?;
        let map = served.map.as_ref()?;
        if self.ids.remaining() < map.loot_points_in(key.region) as u64 {
            return None;
        }
        let now = served.clock.time(self.now);
        let region = &mut served.regions.get_mut(&key.region)?.region;
        if region.next_deadline(map).is_none_or(|due| due > now) {
            served.schedule(key.region);
            return Some(0);
        }
        let timers = region.timers();
        let effects =
            region.advance(&mut Context { map, now, rng: &mut self.rng, ids: &mut self.ids }, budget);
        self.batch.write_ledger(key.map, now, Author::default(), &effects);
        self.write_region(key, now, timers, &effects);
        Some(effects.moves.len())
    }

    /// Puts what a rule did to a region in the batch, with the event for its subscribers.
    pub(super) fn write_region(
        &mut self,
        key: RegionKey,
        time: MapTime,
        timers_before: Timers,
        effects: &Effects,
    ) {
        let served = self.maps.get_mut(&key.map).expect("rules run in held regions");
        served.schedule(key.region);
        let held = served.regions.get_mut(&key.region).expect("rules run in held regions");
        let timers = held.region.timers();
        if !effects.ground.is_empty() {
            held.version += 1;
            self.batch.write_ground(key, &effects.ground);
            if !held.subscribers.is_empty() {
                let event = bytes::Bytes::from(
                    change(key.at(held.version, held.epoch), &effects.ground).encode_to_vec(),
                );
                for &subscriber in &held.subscribers {
                    self.batch.notify(subscriber, notice::Kind::RegionChange(event.clone()));
                }
            }
        } else if timers == timers_before {
            return;
        }
        let row = internal::RegionRow {
            map_id: key.map,
            region: key.region.index(),
            version: held.version,
            epoch: held.epoch,
            filled: timers.filled,
            last_respawn_ms: timers.last_respawn.0,
            time_ms: time.0,
        };
        self.batch.count_bytes(row.encoded_len());
        self.batch.regions.insert(key, row);
    }
}

/// The net effect of `changes`, in the order in which clients apply an event's fields.
fn change(at: v1::RegionVersion, changes: &[GroundChange]) -> v1::RegionChange {
    let mut event = v1::RegionChange { at: Some(at), ..Default::default() };
    for change in changes {
        match change {
            GroundChange::Added { item, play_effect } => {
                event.added.push(v1::ItemAdded { item: Some(item.into()), play_effect: *play_effect });
            }
            GroundChange::Removed { item, play_effect } => {
                let id = |added: &v1::ItemAdded| Some(added.item.as_ref()?.item.as_ref()?.id);
                match event.added.iter().position(|added| id(added) == Some(item.0)) {
                    Some(index) => drop(event.added.remove(index)),
                    None => event.removed.push(v1::ItemRemoved { item: item.0, play_effect: *play_effect }),
                }
            }
            GroundChange::Cleared { .. } => {
                event = v1::RegionChange { at: Some(at), cleared: true, ..Default::default() }
            }
        }
    }
    event
}
