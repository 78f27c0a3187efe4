//! Puts what a rule changed in the batch: rows for the database, and events for subscribers.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use worldkeep_api::{
    internal::{self, notice},
    routes::{Channel, MapId, RegionKey},
    v1,
};
use worldkeep_world::{
    effects::{CloseReason, Effects, EntityChange, GroundChange},
    space::RegionId,
};

use super::{Output, Shard, batch::Author};

impl Shard {
    /// `region` is the one that the rule ran in.
    pub(super) fn write_effects(
        &mut self,
        map: MapId,
        region: Option<RegionId>,
        author: Author,
        effects: &Effects,
    ) {
        let time = self.map_time(map).expect("rules run on served maps");
        self.batch.write_ledger(map, time, author, effects);
        for closed in &effects.closed {
            self.announce_closed(map, closed);
        }
        if let Some(region) = region {
            let key = RegionKey { map, region };
            if !effects.ground.is_empty() {
                self.batch.write_ground(key, &effects.ground);
                self.publish(Channel::items(key), || ground_change(&effects.ground));
            }
            self.write_region(key);
        }
        self.write_entities(map, &effects.entities);
    }

    pub(super) fn write_entities(&mut self, map: MapId, changes: &[EntityChange]) {
        let mut events: BTreeMap<RegionId, v1::RegionChange> = BTreeMap::new();
        let mut departures = Vec::new();
        let served = &self.maps[&map];
        for change in changes {
            if let Some(from) = change.from.filter(|&from| Some(from) != change.to) {
                events.entry(from).or_default().removed_entities.push(change.id.0);
            }
            let Some((to, entity)) = change.to.zip(served.entities.get(change.id)) else {
                self.batch.write_entity(change.id, None);
                continue;
            };
            let stays = served.regions.contains_key(&to);
            self.batch
                .write_entity(change.id, Some(internal::EntityRow::new(map, to.index(), !stays, entity)));
            if !stays {
                departures.push((change.id, to));
            } else if change.visible || change.from != change.to {
                events.entry(to).or_default().entities.push(served.show(entity));
            }
        }
        for (region, event) in events {
            self.publish(Channel::entities(RegionKey { map, region }), || event);
            self.write_region(RegionKey { map, region });
        }
        // Their rows now belong to whoever holds the regions that they went to.
        let mut holders = BTreeSet::new();
        for (id, region) in departures {
            self.unlock(map, id, CloseReason::Lapsed);
            self.served(map).entities.remove(id);
            holders.extend(
                self.routes
                    .holder(RegionKey { map, region })
                    .and_then(|lease| self.routes.shards.get(&lease))
                    .cloned(),
            );
        }
        holders.into_iter().for_each(|address| self.batch.after_commit(Output::Nudge(address)));
    }

    /// Raises a layer's version. The event is made and encoded only if somebody listens, and then once.
    fn publish(&mut self, channel: Channel, event: impl FnOnce() -> v1::RegionChange) {
        let served = self.maps.get_mut(&channel.key.map).expect("rules run on served maps");
        let held = served.regions.get_mut(&channel.key.region).expect("rules run in held regions");
        let published = &mut held.layers[channel.layer as usize];
        published.version += 1;
        if !published.subscribers.is_empty() {
            let event = v1::RegionChange { at: Some(channel.at(published.version, held.epoch)), ..event() };
            let event = bytes::Bytes::from(event.encode_to_vec());
            for &subscriber in &published.subscribers {
                self.batch.notify(subscriber, notice::Kind::RegionChange(event.clone()));
            }
        }
    }

    /// Brings a region's deadline up to date, and its row if that has changed.
    fn write_region(&mut self, key: RegionKey) {
        let served = self.maps.get_mut(&key.map).expect("rules run on served maps");
        served.schedule(key.region);
        let held = served.regions.get_mut(&key.region).expect("rules run in held regions");
        let timers = held.region.timers();
        let [version, entities_version] = held.layers.each_ref().map(|published| published.version);
        let row = internal::RegionRow {
            version,
            entities_version,
            filled: timers.filled,
            built_revision: timers.built.revision,
            built_next_id: timers.built.next_id,
            last_respawn_ms: timers.last_respawn.0,
            ..held.stored
        };
        if row != held.stored {
            held.stored = internal::RegionRow { time_ms: served.clock.time(self.now).0, ..row };
            self.batch.count_bytes(row.encoded_len());
            self.batch.regions.insert(key, held.stored);
        }
    }
}

/// The net effect of `changes`, in the order in which clients apply an event's fields.
fn ground_change(changes: &[GroundChange]) -> v1::RegionChange {
    let mut event = v1::RegionChange::default();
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
            GroundChange::Cleared { .. } => event = v1::RegionChange { cleared: true, ..Default::default() },
        }
    }
    event
}
