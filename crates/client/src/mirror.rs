//! A client's copy of the regions and players that it watches.

#[cfg(test)]
mod tests;

use std::{collections::BTreeMap, mem};

use crate::v1::{self, event::Kind};

/// A map's id, and a region's x and z.
type Key = (u32, u32, u32);

/// An event did not follow from what the [`Mirror`] held, which has now forgotten the region or player.
/// Open a new stream with [`Mirror::cursor`] to get it afresh.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Gap {
    /// The event that leads to this version of a region.
    #[error("version {} of region {:?} does not follow from what is held", .0.version, key(.0))]
    Region(v1::RegionVersion),
    /// The event that leads to a version of a player.
    #[error("version {version} of player {player:?} does not follow from what is held")]
    Player {
        /// Their id.
        player: String,
        /// The event's version.
        version: u64,
    },
}

/// A whole region at one version.
#[derive(Clone, Debug, PartialEq)]
pub struct RegionState {
    at: v1::RegionVersion,
    items: BTreeMap<u64, v1::GroundItem>,
}

impl RegionState {
    /// Which region this is, and its version.
    pub fn at(&self) -> v1::RegionVersion {
        self.at
    }

    /// What lies on its ground, in order of id.
    pub fn items(&self) -> impl ExactSizeIterator<Item = &v1::GroundItem> {
        self.items.values()
    }

    /// The ground item with this id.
    pub fn item(&self, id: u64) -> Option<&v1::GroundItem> {
        self.items.get(&id)
    }

    /// Whether the item was new.
    fn add(&mut self, ground: v1::GroundItem) -> bool {
        let id = ground.item.as_ref().map(|item| item.id);
        id.is_some_and(|id| self.items.insert(id, ground).is_none())
    }

    /// Whether the change followed from this state.
    fn change(&mut self, at: v1::RegionVersion, change: v1::RegionChange) -> bool {
        if change.cleared {
            self.items.clear();
        }
        follows(mem::replace(&mut self.at, at).version, at.version)
            && change.removed.iter().all(|removed| self.items.remove(&removed.item).is_some())
            && change.added.into_iter().all(|added| added.item.is_some_and(|item| self.add(item)))
    }
}

/// Applies the events of `Watch` or `Play`, and holds what they add up to. It does no I/O.
#[derive(Clone, Debug, Default)]
pub struct Mirror {
    timeline: u64,
    regions: BTreeMap<Key, RegionState>,
    /// Snapshots that lack pieces, each with the number of the next.
    arriving: BTreeMap<Key, (u32, RegionState)>,
    /// Regions of an earlier stream, which the present one has not confirmed.
    suspended: BTreeMap<Key, RegionState>,
    players: BTreeMap<String, v1::Player>,
}

impl Mirror {
    /// A mirror that holds nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies the next event of the stream. Kinds that this version does not know are ignored.
    pub fn apply(&mut self, event: v1::Event) -> Result<(), Gap> {
        match event.kind {
            Some(Kind::RegionSnapshot(piece)) => return self.add_piece(piece),
            Some(Kind::RegionChange(change)) => return self.change_region(change),
            Some(Kind::RegionResumed(at)) => return self.resume_region(at),
            Some(Kind::RegionLeft(at)) => self.forget(key(&at)),
            Some(Kind::PlayerSnapshot(player)) => drop(self.players.insert(player.id.clone(), player)),
            Some(Kind::PlayerChange(change)) => return self.change_player(change),
            Some(Kind::SessionEnded(ended)) => drop(self.players.remove(&ended.player)),
            Some(Kind::Resync(_)) => *self = Self { timeline: self.timeline, ..Self::new() },
            Some(Kind::Heartbeat(v1::Heartbeat { timeline })) if ![0, timeline].contains(&self.timeline) => {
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
        if !self.regions.is_empty() {
            self.suspended = mem::take(&mut self.regions);
        }
        self.arriving.clear();
        self.players.clear();
    }

    /// What to send with the next stream's `WatchRequest`, so that it leaves out what is held.
    pub fn cursor(&self) -> v1::Cursor {
        let regions = self.regions.values().chain(self.suspended.values()).map(RegionState::at).collect();
        v1::Cursor { timeline: self.timeline, regions }
    }

    /// A region, if it is held whole.
    pub fn region(&self, map_id: u32, region: v1::Region) -> Option<&RegionState> {
        self.regions.get(&(map_id, region.x, region.z))
    }

    /// The regions that are held whole, in order of map, x and z.
    pub fn regions(&self) -> impl ExactSizeIterator<Item = &RegionState> {
        self.regions.values()
    }

    /// A followed player. Their pose is the last that the server sent: their own moves are not echoed.
    pub fn player(&self, id: &str) -> Option<&v1::Player> {
        self.players.get(id)
    }

    /// The followed players, in order of id.
    pub fn players(&self) -> impl ExactSizeIterator<Item = &v1::Player> {
        self.players.values()
    }

    fn forget(&mut self, key: Key) {
        self.regions.remove(&key);
        self.arriving.remove(&key);
        self.suspended.remove(&key);
    }

    fn add_piece(&mut self, piece: v1::RegionSnapshot) -> Result<(), Gap> {
        let at = piece.at.unwrap_or_default();
        let begun = self.arriving.remove(&key(&at));
        self.forget(key(&at));
        let mut region = match begun {
            _ if piece.piece == 0 => RegionState { at, items: BTreeMap::new() },
            Some((next, region)) if next == piece.piece && region.at == at => region,
            _ => return Err(Gap::Region(at)),
        };
        if piece.piece >= piece.pieces || !piece.items.into_iter().all(|item| region.add(item)) {
            return Err(Gap::Region(at));
        }
        if piece.piece + 1 == piece.pieces {
            self.regions.insert(key(&at), region);
        } else {
            self.arriving.insert(key(&at), (piece.piece + 1, region));
        }
        Ok(())
    }

    fn change_region(&mut self, change: v1::RegionChange) -> Result<(), Gap> {
        let at = change.at.unwrap_or_default();
        if self.confirm(key(&at)).is_some_and(|region| region.change(at, change)) {
            return Ok(());
        }
        self.forget(key(&at));
        Err(Gap::Region(at))
    }

    fn resume_region(&mut self, at: v1::RegionVersion) -> Result<(), Gap> {
        if let Some(region) = self.confirm(key(&at)).filter(|region| region.at.version == at.version) {
            region.at = at;
            return Ok(());
        }
        self.forget(key(&at));
        Err(Gap::Region(at))
    }

    fn confirm(&mut self, key: Key) -> Option<&mut RegionState> {
        self.regions.extend(self.suspended.remove_entry(&key));
        self.regions.get_mut(&key)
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

fn key(at: &v1::RegionVersion) -> Key {
    let region = at.region.unwrap_or_default();
    (at.map_id, region.x, region.z)
}

fn follows(held: u64, next: u64) -> bool {
    held.checked_add(1) == Some(next)
}
