//! Who has which container open (STORE-3, STORE-8). Locks are never stored.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use glam::Vec3;

use super::Entities;
use crate::{
    Map,
    effects::{CloseReason, Closed},
    ids::{EntityId, PlayerId},
    space::is_in_reach,
    time::MapTime,
};

/// How long a lock lasts after the last open, action on page 7 or renewal.
pub const LOCK_PERIOD: Duration = Duration::from_secs(3);

#[derive(Clone, Debug)]
pub(super) struct Lock {
    player: PlayerId,
    last_seen: Vec3,
    until: MapTime,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Locks {
    by_container: BTreeMap<EntityId, Lock>,
    by_deadline: BTreeSet<(MapTime, EntityId)>,
}

impl Locks {
    pub fn remove(&mut self, container: EntityId) -> Option<Lock> {
        let lock = self.by_container.remove(&container)?;
        self.by_deadline.remove(&(lock.until, container));
        Some(lock)
    }
}

impl Entities {
    pub fn opener(&self, container: EntityId) -> Option<&PlayerId> {
        self.locks.by_container.get(&container).map(|lock| &lock.player)
    }

    /// Keeps a player's lock for another period and notes where they are, or says why they have lost it.
    pub fn renew(
        &mut self,
        map: &Map,
        container: EntityId,
        player: &str,
        position: Vec3,
        now: MapTime,
    ) -> Result<(), CloseReason> {
        let player = self
            .opener(container)
            .filter(|opener| ***opener == *player)
            .cloned()
            .ok_or(CloseReason::Lapsed)?;
        let kept = self.check_lock(map, container, &player, position, now);
        match kept {
            Ok(()) => self.lock(container, player, position, now),
            Err(_) => self.unlock(container),
        }
        kept
    }

    /// Whether the player had the lock.
    pub fn release(&mut self, container: EntityId, player: &str) -> bool {
        let is_theirs = self.opener(container).is_some_and(|opener| **opener == *player);
        if is_theirs {
            self.unlock(container);
        }
        is_theirs
    }

    /// Ends the locks that nobody has renewed.
    pub fn expire(&mut self, now: MapTime) -> Vec<Closed> {
        let mut closed = Vec::new();
        while let Some(&(_, container)) = self.locks.by_deadline.first().filter(|(until, _)| *until <= now) {
            closed.extend(self.closing(container, CloseReason::Lapsed));
            self.unlock(container);
        }
        closed
    }

    /// Whether a player at `position` still has the container open.
    pub(crate) fn check_lock(
        &self,
        map: &Map,
        container: EntityId,
        player: &str,
        position: Vec3,
        now: MapTime,
    ) -> Result<(), CloseReason> {
        let lock = self.locks.by_container.get(&container);
        lock.filter(|lock| *lock.player == *player && now < lock.until).ok_or(CloseReason::Lapsed)?;
        let kind = self.get(container).and_then(|entity| map.storage_kind_of(entity));
        let closes = kind.is_none_or(|kind| kind.closes_out_of_range);
        if closes && !self.is_near(container, position) { Err(CloseReason::OutOfRange) } else { Ok(()) }
    }

    /// Why the container's lock no longer keeps others out, if it has one that does not.
    pub(crate) fn staleness(&self, container: EntityId, now: MapTime) -> Option<CloseReason> {
        let lock = self.locks.by_container.get(&container)?;
        if lock.until <= now {
            return Some(CloseReason::Lapsed);
        }
        (!self.is_near(container, lock.last_seen)).then_some(CloseReason::OutOfRange)
    }

    /// The notice for the container's opener, if it has one.
    pub(crate) fn closing(&self, container: EntityId, reason: CloseReason) -> Option<Closed> {
        Some(Closed { container, player: self.opener(container)?.clone(), reason })
    }

    pub(crate) fn lock(&mut self, container: EntityId, player: PlayerId, last_seen: Vec3, now: MapTime) {
        self.unlock(container);
        let until = now + LOCK_PERIOD;
        self.locks.by_deadline.insert((until, container));
        self.locks.by_container.insert(container, Lock { player, last_seen, until });
    }

    pub(crate) fn unlock(&mut self, container: EntityId) {
        self.locks.remove(container);
    }

    pub(crate) fn is_near(&self, id: EntityId, point: Vec3) -> bool {
        self.position_of(id).is_some_and(|position| is_in_reach(position, point))
    }
}
