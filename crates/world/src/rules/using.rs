//! What can be done to one entity, and who may do it.

use super::draft::Draft;
use crate::{
    action::Verb,
    entity::{Body, Entity, MAX_ENTITY_STATE_BYTES, Target},
    refusal::Refusal,
};

impl<'a> Draft<'a> {
    pub fn use_entity(&mut self, target: Target, verb: &Verb) -> Result<(), Refusal> {
        self.select(target)?;
        if self.subject().is_fixture() && !matches!(verb, Verb::SetPowerOverride { .. }) {
            return Err(Refusal::WrongKind);
        }
        let harms = matches!(verb, Verb::Salvage | Verb::Damage { .. } | Verb::SetOwner { .. });
        if harms && self.subject().fitting.is_some() {
            return Err(Refusal::WrongKind);
        }
        match *verb {
            Verb::Open { quick_grab } => self.open(target, quick_grab),
            Verb::RotateDisplay { rotation } => self.rotate_display(rotation),
            Verb::SetDoor { open } => self.set_door(open),
            Verb::Unlock { key } => self.unlock(key),
            Verb::ReleaseLock => self.release_lock(),
            Verb::SetGenerator { on } => self.set_generator(on),
            Verb::Pour { can } => self.pour(can),
            Verb::Siphon { can } => self.siphon(can),
            Verb::Salvage => self.salvage(),
            Verb::Damage { amount } => {
                self.damage(amount);
                Ok(())
            }
            Verb::Repair { amount } => self.repair(amount),
            Verb::Destroy => {
                self.demolish();
                Ok(())
            }
            Verb::SetState { ref state } => self.set_state(state),
            Verb::SetOwner { ref owner, group } => {
                let subject = self.subject_mut();
                (subject.owner, subject.group) = (owner.clone(), group);
                Ok(())
            }
            Verb::SetPowerOverride { powered } => self.set_power_override(powered),
            Verb::MoveVehicle { transform } => self.move_vehicle(transform),
        }
    }

    pub fn find(&self, target: Target) -> Result<&'a Entity, Refusal> {
        let is_there = self.entities.region_of(target.id) == Some(target.region);
        self.entities.get(target.id).filter(|_| is_there).ok_or(Refusal::NoSuchEntity)
    }

    /// Makes an entity the subject of the action.
    pub fn select(&mut self, target: Target) -> Result<(), Refusal> {
        self.staged.subject = Some(self.find(target)?.clone());
        self.effects.entity = Some(target.id);
        Ok(())
    }

    pub fn require_near(&self) -> Result<(), Refusal> {
        let is_near = self.entities.is_near(self.subject().id, self.player.pose.position);
        if is_near { Ok(()) } else { Err(Refusal::TooFar) }
    }

    /// STORE-4.
    pub fn require_seen(&self) -> Result<(), Refusal> {
        let is_seen = self.map.can_see(self.entities, self.player.pose.eyes(), self.subject().id);
        if is_seen { Ok(()) } else { Err(Refusal::NoLineOfSight) }
    }

    /// STORE-3. What has lost its asset stays locked, if it is anybody's.
    pub fn has_access(&self) -> bool {
        let subject = self.subject();
        let is_locked = match (&subject.body, self.map.kind_of(subject)) {
            (Body::Vehicle(vehicle), _) => vehicle.locked,
            (_, Some(kind)) => kind.locked,
            (_, None) => !subject.owner.is_empty() || subject.group != 0,
        };
        !is_locked || subject.belongs_to(&self.player)
    }

    pub fn require_access(&self) -> Result<(), Refusal> {
        if self.has_access() { Ok(()) } else { Err(Refusal::NoAccess) }
    }

    fn set_state(&mut self, new: &[u8]) -> Result<(), Refusal> {
        let Body::Plain { state } = &mut self.subject_mut().body else { return Err(Refusal::WrongKind) };
        if new.len() > MAX_ENTITY_STATE_BYTES {
            return Err(Refusal::InventoryTooLarge);
        }
        new.clone_into(state);
        Ok(())
    }
}
