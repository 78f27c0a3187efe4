//! Generators, cans, and the wiring of vehicles (POWER-5, POWER-8 to POWER-13).

use super::draft::{Draft, Loose};
use crate::{
    content::FuelCan,
    effects::Cause,
    entity::{Body, Entity, Generator},
    fuel,
    ids::ItemId,
    refusal::Refusal,
};

/// How far from the eyes a generator can be filled or drained (POWER-13).
const POURING_METRES: f32 = 7.0;
/// POWER-12.
const LONGEST_WIRE_METRES: f32 = 256.0;

/// A can and a generator that are close enough to trade fuel.
struct Refuelling {
    can: FuelCan,
    in_can: u16,
    generator: Generator,
    tank_capacity: u16,
}

impl Draft<'_> {
    /// The subject as a generator, at this moment.
    pub fn generator(&self) -> Result<Generator, Refusal> {
        let Entity { body: Body::Generator(stored), asset, .. } = *self.subject() else {
            return Err(Refusal::WrongKind);
        };
        let unburned = Generator { as_of: self.now, ..stored };
        Ok(self.map.catalogue().generator(asset).map_or(unburned, |kind| stored.at(kind, self.now)))
    }

    pub fn store_generator(&mut self, generator: Generator) {
        self.subject_mut().body = Body::Generator(generator);
        self.rewire_carrier();
    }

    pub fn set_generator(&mut self, on: bool) -> Result<(), Refusal> {
        let generator = self.generator()?;
        self.require_alive()?;
        self.require_near()?;
        if generator.on == on {
            return Err(Refusal::Unchanged);
        }
        self.store_generator(Generator { on, ..generator });
        self.note_use();
        Ok(())
    }

    pub fn pour(&mut self, id: ItemId) -> Result<(), Refusal> {
        let Refuelling { can, in_can, generator, tank_capacity } = self.refuelling(id)?;
        let moved = in_can.min(tank_capacity.saturating_sub(generator.fuel));
        self.trade_fuel(generator, generator.fuel + moved, id)?;
        if moved < in_can || !can.used_up_by_pouring {
            return self.edit(id, Cause::Changed, |can| fuel::store_in(&mut can.state, in_can - moved));
        }
        let emptied = self.lift(id)?;
        self.destroy(Loose { cause: Cause::Consumed, ..emptied });
        Ok(())
    }

    pub fn siphon(&mut self, id: ItemId) -> Result<(), Refusal> {
        let Refuelling { can, in_can, generator, .. } = self.refuelling(id)?;
        let moved = generator.fuel.min(can.capacity.saturating_sub(in_can));
        self.trade_fuel(generator, generator.fuel - moved, id)?;
        self.edit(id, Cause::Changed, |can| fuel::store_in(&mut can.state, in_can + moved))
    }

    pub fn set_power_override(&mut self, powered: Option<bool>) -> Result<(), Refusal> {
        // One that is no longer a consumer can still be rid of its override.
        let is_cleared = powered.is_none() && self.subject().power_override.is_some();
        if !is_cleared && !self.map.needs_power(self.subject()) {
            return Err(Refusal::WrongKind);
        }
        self.subject_mut().power_override = powered;
        Ok(())
    }

    /// Works out the power of every consumer on the vehicle that carries the subject, if one does.
    pub fn rewire_carrier(&mut self) {
        let (map, entities, subject) = (self.map, self.entities, self.subject());
        let Some(vehicle) = subject.vehicle else { return };
        let aboard = || {
            let others = entities.on_vehicle(vehicle).filter(|entity| entity.id != subject.id);
            others.chain([subject]).filter(|entity| !self.staged.destroyed.contains(&entity.id))
        };
        let sources: Vec<_> = aboard()
            .filter_map(|entity| {
                let Body::Generator(generator) = entity.body else { return None };
                let kind = map.catalogue().generator(entity.asset)?;
                let range = kind.wire_range.clamp(0.0, LONGEST_WIRE_METRES);
                generator.at(kind, self.now).is_live().then_some((entity.transform.position, range))
            })
            .collect();
        let is_covered = |consumer: &Entity| {
            let position = consumer.transform.position;
            map.content().settings.global_electricity
                || sources.iter().any(|(source, range)| source.distance_squared(position) < range * range)
        };
        let flipped: Vec<_> = aboard()
            .filter(|entity| map.needs_power(entity) && entity.covered != is_covered(entity))
            .map(|entity| (entity.id, !entity.covered))
            .collect();
        let subject = subject.id;
        for (id, covered) in flipped {
            match entities.get(id).filter(|_| id != subject) {
                Some(other) => {
                    self.staged.others.entry(id).or_insert_with(|| other.clone()).covered = covered
                }
                None => self.subject_mut().covered = covered,
            }
        }
        self.staged.wired = Some(vehicle);
    }

    fn refuelling(&self, can: ItemId) -> Result<Refuelling, Refusal> {
        let (generator, subject) = (self.generator()?, self.subject());
        self.require_alive()?;
        let is_close =
            |position| self.player.pose.eyes().distance_squared(position) <= POURING_METRES.powi(2);
        if !self.entities.position_of(subject.id).is_some_and(is_close) {
            return Err(Refusal::TooFar);
        }
        let item = &self.carried(can)?.1.item;
        let kind = self.map.tangible_kind(item.asset)?;
        // The cans of a stack share one state, so filling one would fill them all.
        let can = kind.fuel_can.filter(|_| !kind.stackable || item.amount == 1).ok_or(Refusal::WrongKind)?;
        let tank_capacity =
            self.map.catalogue().generator(subject.asset).ok_or(Refusal::UnknownAsset)?.capacity;
        Ok(Refuelling { can, in_can: fuel::stored_in(&item.state), generator, tank_capacity })
    }

    /// The generator's side of a pour or a siphon.
    fn trade_fuel(&mut self, generator: Generator, fuel: u16, can: ItemId) -> Result<(), Refusal> {
        if fuel == generator.fuel {
            return Err(Refusal::Unchanged);
        }
        self.store_generator(Generator { fuel, ..generator });
        self.note_use();
        self.effects.subjects.push(can);
        Ok(())
    }
}
