//! Opening and shutting doors, and undoing their locks (GEN-30).
//!
//! A door holds all the state of its locks. A generator or controller is only the place where the player must
//! stand, so using one changes nothing but the player and the door, wherever the two are.

use super::draft::Draft;
use crate::{
    content::{Key, Lock},
    entity::Body,
    ids::ItemId,
    refusal::Refusal,
    space::is_in_reach,
};

impl Draft<'_> {
    pub fn set_door(&mut self, open: bool) -> Result<(), Refusal> {
        let was_open = self.is_open()?;
        self.require_alive()?;
        self.require_near()?;
        if self.subject().fitting.is_some() {
            self.require_seen()?;
        }
        self.require_access()?;
        if open == was_open {
            return Err(Refusal::Unchanged);
        }
        if !self.subject().locks().is_empty() {
            return Err(Refusal::DoorLocked);
        }
        self.subject_mut().body = Body::Door { open };
        self.note_use();
        Ok(())
    }

    pub fn unlock(&mut self, id: ItemId) -> Result<(), Refusal> {
        self.is_open()?;
        self.require_free()?;
        let (locks, item) = (self.subject().locks(), &self.carried(id)?.1.item);
        if locks.is_empty() {
            return Err(Refusal::Unchanged);
        }
        let keys = locks.iter().enumerate().filter_map(|(index, lock)| Some((index, lock.key()?)));
        // Of several locks that the item fits, the first that the player can get at.
        let tries = keys.filter(|(_, key)| key.is_met_by(item));
        let tries = tries.map(|(index, key)| self.require_at(key).map(|()| (index, key.used_up)));
        let (index, used_up) = tries.reduce(Result::or).unwrap_or(Err(Refusal::WrongKey))?;
        if used_up {
            let is_stack = self.map.tangible_kind(item.asset)?.stackable;
            self.consume(id, is_stack.then_some(1))?;
        }
        self.effects.subjects.push(id);
        self.undo_lock(index);
        Ok(())
    }

    pub fn release_lock(&mut self) -> Result<(), Refusal> {
        self.is_open()?;
        let index = self.subject().locks().iter().position(|lock| *lock == Lock::Event);
        self.undo_lock(index.ok_or(Refusal::Unchanged)?);
        Ok(())
    }

    /// Refuses what is not a door.
    fn is_open(&self) -> Result<bool, Refusal> {
        if let Body::Door { open } = self.subject().body { Ok(open) } else { Err(Refusal::WrongKind) }
    }

    fn require_at(&self, key: &Key) -> Result<(), Refusal> {
        let pose = self.player.pose;
        match &key.site {
            None => self.require_near().and_then(|()| self.require_seen()),
            Some(site) if !is_in_reach(site.position, pose.position) => Err(Refusal::TooFar),
            Some(site) if self.map.can_see_distant_spot(pose.eyes(), site.position) => Ok(()),
            Some(_) => Err(Refusal::NoLineOfSight),
        }
    }

    fn undo_lock(&mut self, index: usize) {
        let door = self.subject_mut();
        let locks = &mut door.fitting.as_mut().expect("only a fitting has locks").locks;
        locks.remove(index);
        door.body = Body::Door { open: locks.is_empty() };
    }
}
