//! Who hears of a region's changes, and the snapshots that they start from.

use worldkeep_api::{internal::notice, routes::Channel, v1};

use super::{LinkId, Origin, Shard};

/// One layer of a held region.
#[derive(Default)]
pub struct Published {
    pub version: u64,
    pub subscribers: Vec<Origin>,
}

impl Shard {
    pub(super) fn subscribe(&mut self, origin: Origin, known: v1::RegionVersion) {
        if let Some(channel) = Channel::of(&known).filter(|channel| self.routes.is_beyond(channel.key)) {
            let empty = v1::RegionSnapshot { at: Some(channel.at(0, 1)), pieces: 1, ..Default::default() };
            return self.notify_at_once(origin, notice::Kind::RegionSnapshot(empty));
        }
        let Some(channel) =
            Channel::of(&known).filter(|channel| !self.is_overloaded() && self.prepare(channel.key))
        else {
            return self.notify_at_once(origin, notice::Kind::RegionGone(known));
        };
        let held = self.held(channel.key).expect("a prepared region is held");
        let published = &mut held.layers[channel.layer as usize];
        if !published.subscribers.contains(&origin) {
            published.subscribers.push(origin);
        }
        let at = channel.at(published.version, held.epoch);
        if known.epoch != 0 && known.version == at.version {
            return self.batch.notify(origin, notice::Kind::RegionCurrent(at));
        }
        for piece in self.snapshot(channel, at) {
            self.batch.notify(origin, notice::Kind::RegionSnapshot(piece));
        }
    }

    fn snapshot(&self, channel: Channel, at: v1::RegionVersion) -> Vec<v1::RegionSnapshot> {
        let served = &self.maps[&channel.key.map];
        let (mut items, mut entities) = (Vec::new(), Vec::new());
        match channel.layer {
            v1::Layer::Unspecified => {
                items.extend(served.regions[&channel.key.region].region.items().map(v1::GroundItem::from))
            }
            v1::Layer::Entities => entities
                .extend(served.entities.in_region(channel.key.region).map(|entity| served.show(entity))),
            v1::Layer::Objects => unreachable!("no subscription names level objects"),
        }
        v1::RegionSnapshot::in_pieces(at, items, entities)
    }

    pub(super) fn unsubscribe(&mut self, origin: Origin, at: v1::RegionVersion) {
        if let Some(channel) = Channel::of(&at)
            && let Some(held) = self.held(channel.key)
        {
            held.layers[channel.layer as usize].subscribers.retain(|subscriber| *subscriber != origin);
        }
    }

    pub(super) fn unsubscribe_everywhere(&mut self, link: LinkId) {
        let regions = self.maps.values_mut().flat_map(|served| served.regions.values_mut());
        for published in regions.flat_map(|held| &mut held.layers) {
            published.subscribers.retain(|subscriber| subscriber.link != link);
        }
    }
}
