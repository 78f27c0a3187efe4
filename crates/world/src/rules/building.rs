//! Making barricades, structures and vehicles, and moving vehicles.

use glam::Vec3;

use super::draft::{Draft, Loose};
use crate::{
    action::{MAX_NEW_ITEMS, NewEntity, NewKind},
    content::{BarricadeKind, DefaultItem, ItemKind, Role},
    effects::{Cause, Place},
    entities::{MAX_ENTITIES_PER_REGION, MAX_ENTITIES_PER_VEHICLE},
    entity::{Body, Display, Entity, Generator, MAX_TRUNK_SIDE, Storage, Target, Transform, Vehicle},
    fuel,
    hooks::Placing,
    ids::{EntityId, ItemId},
    inventory::{MAX_INVENTORY_BYTES, Page, Placed},
    loot::{self, FULL_QUALITY},
    refusal::Refusal,
    space::{REGION_METRES, RegionId, is_in_reach},
};

impl<'a> Draft<'a> {
    /// Builds a carried item, or one of a stack.
    pub fn build(
        &mut self,
        id: ItemId,
        transform: Transform,
        vehicle: Option<Target>,
    ) -> Result<(), Refusal> {
        self.require_free()?;
        let item = self.carried(id)?.1.item.clone();
        let item_kind = self.map.tangible_kind(item.asset)?;
        let (kind, vehicle) = self.kind_and_carrier(item_kind, vehicle)?;
        if !is_in_reach(self.site(transform, vehicle)?, self.player.pose.position) {
            return Err(Refusal::TooFar);
        }
        let (owner, group) = (self.player.id.clone(), self.player.group);
        let mut placing = Placing { asset: item.asset, transform, owner, group };
        self.ask(|hooks, scene| hooks.before_place(scene, &mut placing))?;
        placing.asset = item.asset;
        self.site(placing.transform, vehicle)?;

        if item_kind.stackable && item.amount > 1 {
            self.edit(id, Cause::Built, |stack| stack.amount -= 1)?;
        } else {
            let used_up = self.lift(id)?;
            self.destroy(Loose { cause: Cause::Built, ..used_up });
        }
        self.effects.subjects.push(id);
        self.erect(placing, kind, &item.state, vehicle)?;
        // Rounded up here and down by a salvage, so that rebuilding repairs nothing.
        let share = u64::from(kind.health) * u64::from(item.quality.min(FULL_QUALITY));
        self.subject_mut().health = (share.div_ceil(FULL_QUALITY.into()) as u32).max(1);
        Ok(())
    }

    pub fn create_entity(&mut self, new: &NewEntity) -> Result<(), Refusal> {
        let NewEntity { asset, transform, group, .. } = *new;
        let placing = Placing { asset, transform, owner: new.owner.clone(), group };
        match new.kind {
            NewKind::Barricade { vehicle } => {
                let item_kind = self.map.tangible_kind(asset)?;
                let (kind, vehicle) = self.kind_and_carrier(item_kind, vehicle)?;
                self.site(transform, vehicle)?;
                self.erect(placing, kind, &item_kind.state, vehicle)
            }
            NewKind::Vehicle { trunk, health, locked } => {
                if trunk.width.max(trunk.height) > MAX_TRUNK_SIDE {
                    return Err(Refusal::BadAmount);
                }
                self.site(transform, None)?;
                let trunk = Page { size: trunk, items: Vec::new() };
                self.add(placing, Body::Vehicle(Vehicle { trunk, locked }), health)
            }
        }
    }

    pub fn move_vehicle(&mut self, transform: Transform) -> Result<(), Refusal> {
        if !self.subject().is_vehicle() {
            return Err(Refusal::WrongKind);
        }
        let region = RegionId::containing(transform.position).filter(|_| transform.rotation.is_finite());
        let region = region.ok_or(Refusal::OutsideWorld)?;
        if region != self.region().id() {
            self.require_room(region, 1 + self.entities.on_vehicle(self.subject().id).count())?;
            self.staged.moved_to = Some(region);
        }
        self.subject_mut().transform = transform;
        Ok(())
    }

    fn kind_and_carrier(
        &self,
        item_kind: &'a ItemKind,
        vehicle: Option<Target>,
    ) -> Result<(&'a BarricadeKind, Option<&'a Entity>), Refusal> {
        let kind = item_kind.barricade.as_ref().ok_or(Refusal::WrongKind)?;
        let Some(vehicle) = vehicle else { return Ok((kind, None)) };
        let vehicle = self.find(vehicle)?;
        if !vehicle.is_vehicle() || kind.role == Role::Structure {
            return Err(Refusal::WrongKind);
        }
        if self.entities.on_vehicle(vehicle.id).count() >= MAX_ENTITIES_PER_VEHICLE {
            return Err(Refusal::TooManyEntities);
        }
        Ok((kind, Some(vehicle)))
    }

    /// The place in the world of something that may be built at `transform`.
    fn site(
        &self,
        Transform { position, rotation }: Transform,
        on: Option<&Entity>,
    ) -> Result<Vec3, Refusal> {
        match on {
            _ if !(position.is_finite() && rotation.is_finite()) => Err(Refusal::OutsideWorld),
            Some(_) if position.length() > REGION_METRES => Err(Refusal::TooFar),
            Some(vehicle) => Ok(vehicle.transform.frame().transform_point3(position.as_dvec3()).as_vec3()),
            None if RegionId::containing(position) == Some(self.region().id()) => Ok(position),
            None => Err(Refusal::OtherRegion),
        }
    }

    fn require_room(&self, region: RegionId, newcomers: usize) -> Result<(), Refusal> {
        let fits = self.entities.count_in(region) + newcomers <= MAX_ENTITIES_PER_REGION;
        if fits { Ok(()) } else { Err(Refusal::TooManyEntities) }
    }

    pub fn add(&mut self, placing: Placing, body: Body, health: u32) -> Result<(), Refusal> {
        self.require_room(self.region().id(), 1)?;
        let Placing { asset, transform, owner, group } = placing;
        let entity = Entity::new(EntityId(self.next_id().0), asset, transform, body);
        self.effects.entity = Some(entity.id);
        self.staged.subject = Some(Entity { owner, group, health: health.max(1), ..entity });
        Ok(())
    }

    /// Makes a barricade or structure at full health, from an item with this `state`.
    pub fn erect(
        &mut self,
        placing: Placing,
        kind: &BarricadeKind,
        state: &[u8],
        vehicle: Option<&Entity>,
    ) -> Result<(), Refusal> {
        let body = match &kind.role {
            Role::Plain | Role::Radiator => Body::Plain { state: state.to_vec() },
            Role::Structure => Body::Structure,
            Role::Door => Body::Door { open: false },
            Role::Storage(storage) => Body::Storage(Storage {
                page: Page { size: storage.size, items: Vec::new() },
                display: storage.display.then(Display::default),
            }),
            Role::Generator(generator) => {
                let fuel = fuel::stored_in(state.get(1..).unwrap_or_default()).min(generator.capacity);
                Body::Generator(Generator { fuel, as_of: self.now, ..Generator::default() })
            }
        };
        self.add(placing, body, kind.health)?;
        let (now, covered) = (self.now, kind.needs_power && self.map.content().settings.global_electricity);
        let subject = self.subject_mut();
        (subject.vehicle, subject.active, subject.covered) =
            (vehicle.map(|vehicle| vehicle.id), Some(now), covered);
        if let Role::Storage(storage) = &kind.role {
            self.stock(&storage.default_items);
        }
        self.rewire_carrier();
        Ok(())
    }

    /// STORE-14. An item is made only once its place is found.
    fn stock(&mut self, defaults: &[DefaultItem]) {
        let (map, place) = (self.map, Place::Container(self.subject().id));
        let mut page = self.subject_mut().contents_mut().map(std::mem::take).unwrap_or_default();
        let mut bytes = 0;
        for default in defaults {
            let Some((asset, kind)) = map.roll_target(default.source, &mut self.rng) else { continue };
            for _ in 0..default.copies {
                let settings = &map.content().settings.loot;
                let mut item =
                    loot::new_item(ItemId(0), asset, kind, default.origin, settings, &mut self.rng);
                if self.ids_used >= MAX_NEW_ITEMS || bytes + item.estimated_bytes() > MAX_INVENTORY_BYTES {
                    break;
                }
                let Some(cell) = page.search(map.catalogue(), kind.size) else { break };
                item.id = self.next_id();
                bytes += item.estimated_bytes();
                let item = self.arrive(Loose::new(item, Place::Nowhere, Cause::Stocked), place);
                page.items.push(Placed { item, cell });
            }
        }
        if let Some(contents) = self.subject_mut().contents_mut() {
            *contents = page;
        }
    }
}
