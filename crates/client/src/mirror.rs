//! A client's copy of the regions and players that it watches.

mod layer;
mod objects;
mod regions;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use layer::{Layer, key};
pub use objects::ObjectRegion;
use objects::Objects;
pub use regions::{EntityRegion, ItemRegion};

use crate::v1::{self, event::Kind};

/// The most entries that a gateway takes in a cursor.
const CURSOR_REGIONS: usize = 16_384;

/// An event did not follow from what the [`Mirror`] held, which has now forgotten the region or player.
/// Open a new stream with [`Mirror::cursor`] to get it afresh.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Gap {
    /// The event that leads to this version of a region.
    #[error("version {} of region {:?} does not follow from what is held", .0.version, key(.0))]
    Region(v1::RegionVersion),
    /// The event that leads to a version of a player.
    #[non_exhaustive]
    #[error("version {version} of player {player:?} does not follow from what is held")]
    Player {
        /// Their id.
        player: String,
        /// The event's version.
        version: u64,
    },
}

/// Applies the events of `Watch` or `Play`, and holds what they add up to. It does no I/O.
#[derive(Clone, Debug, Default)]
pub struct Mirror {
    timeline: u64,
    ground: Layer<ItemRegion>,
    entities: Layer<EntityRegion>,
    objects: Objects,
    players: BTreeMap<String, v1::Player>,
    containers: BTreeMap<String, v1::Container>,
}

impl Mirror {
    /// A mirror that holds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies the next event of the stream. Kinds and layers that this version does not know are ignored.
    pub fn apply(&mut self, event: v1::Event) -> Result<(), Gap> {
        match event.kind {
            Some(
                kind @ (Kind::RegionSnapshot(v1::RegionSnapshot { at, .. })
                | Kind::RegionChange(v1::RegionChange { at, .. })),
            ) => return self.apply_to_layer(at.unwrap_or_default(), kind),
            Some(kind @ (Kind::RegionResumed(at) | Kind::RegionLeft(at))) => {
                return self.apply_to_layer(at, kind);
            }
            Some(Kind::PlayerSnapshot(player)) => drop(self.players.insert(player.id.clone(), player)),
            Some(Kind::PlayerChange(change)) => return self.change_player(change),
            Some(Kind::SessionEnded(ended)) => {
                self.players.remove(&ended.player);
                self.containers.remove(&ended.player);
            }
            Some(Kind::Container(open)) => drop(self.containers.insert(open.player.clone(), open)),
            Some(Kind::ContainerClosed(closed)) => self.close(&closed),
            Some(Kind::Resync(_)) => *self = Self { timeline: self.timeline, ..Self::new() },
            Some(Kind::Heartbeat(v1::Heartbeat { timeline, .. }))
                if ![0, timeline].contains(&self.timeline) =>
            {
                *self = Self { timeline, ..Self::new() };
            }
            Some(Kind::Heartbeat(heartbeat)) => self.timeline = heartbeat.timeline,
            None => {}
        }
        Ok(())
    }

    /// Call this when a stream ends. The mirror then shows only what the next stream sends or confirms, so
    /// a region that went out of range in between does not linger.
    pub fn suspend(&mut self) {
        self.ground.suspend();
        self.entities.suspend();
        self.objects.suspend();
        self.containers.clear();
        self.players.clear();
    }

    /// What to send with the next stream's `WatchRequest`, so that it leaves out what is held.
    pub fn cursor(&self) -> v1::Cursor {
        let versions = self.ground.versions().chain(self.entities.versions());
        let regions = versions.chain(self.objects.regions.versions()).take(CURSOR_REGIONS).collect();
        v1::Cursor { timeline: self.timeline, regions }
    }

    /// A region's ground items, if they are held whole.
    pub fn item_region(&self, map_id: u32, region: v1::Region) -> Option<&ItemRegion> {
        self.ground.get(map_id, region)
    }

    /// The regions whose ground items are held whole, in order of map, x and z.
    pub fn item_regions(&self) -> impl ExactSizeIterator<Item = &ItemRegion> {
        self.ground.all()
    }

    /// A region's barricades, structures and vehicles, if they are held whole. A vehicle that changes
    /// region may show in both, or in neither, until the other region's event has come.
    pub fn entity_region(&self, map_id: u32, region: v1::Region) -> Option<&EntityRegion> {
        self.entities.get(map_id, region)
    }

    /// The regions whose entities are held whole, in order of map, x and z.
    pub fn entity_regions(&self) -> impl ExactSizeIterator<Item = &EntityRegion> {
        self.entities.all()
    }

    /// A region's level objects, if they are held whole. Those of a region that has left are kept out of
    /// sight, so a stream that feeds a mirror may set `keeps_objects`.
    pub fn object_region(&self, map_id: u32, region: v1::Region) -> Option<&ObjectRegion> {
        self.objects.regions.get(map_id, region)
    }

    /// The regions whose level objects are held whole, in order of map, x and z. No object is in two.
    pub fn object_regions(&self) -> impl ExactSizeIterator<Item = &ObjectRegion> {
        self.objects.regions.all()
    }

    /// The level object with this id, if its region is held.
    pub fn object(&self, map_id: u32, id: u64) -> Option<&v1::LevelObject> {
        self.objects.get(map_id, id)
    }

    /// A followed player. Their pose is the last that the server sent: their own moves are not echoed.
    pub fn player(&self, id: &str) -> Option<&v1::Player> {
        self.players.get(id)
    }

    /// The followed players, in order of id.
    pub fn players(&self) -> impl ExactSizeIterator<Item = &v1::Player> {
        self.players.values()
    }

    /// The container that a followed player has open.
    pub fn container(&self, player: &str) -> Option<&v1::Container> {
        self.containers.get(player)
    }

    /// 0 until the first heartbeat.
    pub(crate) fn timeline(&self) -> u64 {
        self.timeline
    }

    /// Whether a region's ground items are held from an earlier stream, and wait for this one's word.
    pub(crate) fn awaits_items(&self, map_id: u32, region: v1::Region) -> bool {
        self.ground.is_suspended((map_id, region.x, region.z))
    }

    fn apply_to_layer(&mut self, at: v1::RegionVersion, event: Kind) -> Result<(), Gap> {
        match v1::Layer::try_from(at.layer) {
            Ok(v1::Layer::Unspecified) => self.ground.apply(at, event),
            Ok(v1::Layer::Entities) => self.entities.apply(at, event),
            Ok(v1::Layer::Objects) => self.objects.apply(at, event),
            Err(_) => Ok(()),
        }
    }

    /// Two containers may be on two shards, so the word that one closed can follow the opening of the next.
    fn close(&mut self, closed: &v1::ContainerClosed) {
        let open = self.containers.get(&closed.player);
        if open.is_some_and(|open| open.target.unwrap_or_default().id == closed.container) {
            self.containers.remove(&closed.player);
        }
    }

    fn change_player(&mut self, change: v1::PlayerChange) -> Result<(), Gap> {
        let held = self.players.get_mut(&change.player);
        let Some(player) = held.filter(|player| follows(player.version, change.version)) else {
            self.players.remove(&change.player);
            return Err(Gap::Player { player: change.player, version: change.version });
        };
        let id = |held: &v1::HeldItem| held.item.as_ref().map_or(0, |item| item.id);
        let place = |held: &v1::HeldItem| (held.page, held.cell, held.worn);
        player.version = change.version;
        player.items.retain(|held| !change.removed.contains(&id(held)));
        for placed in change.placed {
            // An item that only changed keeps its turn in the order of arrival.
            player.items.retain(|held| id(held) != id(&placed) || place(held) == place(&placed));
            match player.items.iter_mut().find(|held| id(held) == id(&placed)) {
                Some(held) => *held = placed,
                None => player.items.push(placed),
            }
        }
        if !change.pages.is_empty() {
            player.pages = change.pages;
        }
        player.status = change.status.or(player.status);
        player.pose = change.pose.or(player.pose);
        Ok(())
    }
}

fn follows(held: u64, next: u64) -> bool {
    held.checked_add(1) == Some(next)
}
