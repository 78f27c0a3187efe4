//! The models of barricades, structures and vehicles (CLIENT-15 to CLIENT-17).

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
};

use worldkeep_world::space::{ENTITY_RANGE_REGIONS, RegionId};

use super::{Blueprint, Change, Frame, Mount, Mounted, Scene};
use crate::{
    EntityRegion, Session,
    v1::{self, entity::Kind},
};

pub struct Entities<M> {
    /// The version of each region, and what stands in it.
    regions: BTreeMap<RegionId, (u64, BTreeSet<u64>)>,
    all: BTreeMap<u64, Standing<M>>,
    /// Those to build: nearest region first, and there what is carried last. It may name some that are gone.
    queue: BTreeSet<(u32, bool, u64)>,
    /// The models of regions that have left, by id.
    doomed: BTreeMap<u64, M>,
}

struct Standing<M> {
    entity: v1::Entity,
    region: RegionId,
    /// Set once the game has been asked for it.
    model: Option<Option<M>>,
}

impl<M> Default for Entities<M> {
    fn default() -> Self {
        let (regions, all, queue, doomed) = Default::default();
        Self { regions, all, queue, doomed }
    }
}

impl<M> Entities<M> {
    pub fn get(&self, id: u64) -> Option<(v1::Target, &v1::Entity)> {
        let standing = self.all.get(&id)?;
        Some((v1::Target { region: Some(standing.region.into()), id }, &standing.entity))
    }

    pub fn clear(&mut self, scene: &mut impl Scene<Model = M>) {
        let Self { all, doomed, .. } = mem::take(self);
        let models = all.into_values().filter_map(|standing| standing.model.flatten());
        models.chain(doomed.into_values()).for_each(|model| scene.destroy(model, false));
    }

    pub fn frame(&mut self, frame: &Frame, scene: &mut impl Scene<Model = M>) {
        let mirror = frame.session.mirror();
        let mut gone = Vec::new();
        for state in mirror.entity_regions() {
            let Some(region) = frame.region_of(state.at()) else { continue };
            if self.regions.get(&region).is_none_or(|(version, _)| *version != state.at().version) {
                gone.extend(self.follow(region, state, frame, scene));
            }
        }
        for id in gone {
            self.remove(id).into_iter().for_each(|model| scene.destroy(model, false));
        }
        let has_left = |&region: &RegionId, _: &mut _| {
            frame.reach(region) > ENTITY_RANGE_REGIONS.into()
                && mirror.entity_region(frame.map_id, region.into()).is_none()
        };
        for id in Vec::from_iter(self.regions.extract_if(.., has_left).flat_map(|(_, (_, ids))| ids)) {
            let model = self.remove(id);
            self.doomed.extend(model.map(|model| (id, model)));
        }
        for (_, model) in (0..frame.view.budget()).map_while(|_| self.doomed.pop_last()) {
            scene.destroy(model, false);
        }
        for (.., id) in (0..frame.view.budget()).map_while(|_| self.queue.pop_first()) {
            if let Some(standing) = self.all.get_mut(&id).filter(|standing| standing.model.is_none()) {
                self.doomed.remove(&id).into_iter().for_each(|model| scene.destroy(model, false));
                standing.build(frame.session, scene);
            }
        }
    }

    /// Returns the ids that the region no longer has.
    fn follow(
        &mut self,
        region: RegionId,
        state: &EntityRegion,
        frame: &Frame,
        scene: &mut impl Scene<Model = M>,
    ) -> Vec<u64> {
        let (version, ids) = self.regions.entry(region).or_default();
        *version = state.at().version;
        // A fixture has nothing to draw.
        for entity in state.entities().filter(|entity| !matches!(entity.kind, Some(Kind::Fixture(_)))) {
            let has_arrived = ids.insert(entity.id);
            match self.all.get_mut(&entity.id) {
                // A vehicle that two regions have is where it arrived last.
                Some(standing) if has_arrived || standing.region == region => {
                    standing.region = region;
                    standing.become_like(entity, frame.session, scene);
                }
                Some(_) => {}
                None => {
                    self.all.insert(entity.id, Standing { entity: entity.clone(), region, model: None });
                    self.queue.insert((frame.reach(region), entity.vehicle != 0, entity.id));
                }
            }
        }
        ids.extract_if(.., |&id| state.entity(id).is_none()).collect()
    }

    /// Returns its model, unless it has driven into another region.
    fn remove(&mut self, id: u64) -> Option<M> {
        match self.regions.iter().find(|(_, (_, ids))| ids.contains(&id)) {
            Some((&region, _)) => {
                self.all.get_mut(&id)?.region = region;
                None
            }
            None => self.all.remove(&id)?.model.flatten(),
        }
    }
}

impl<M> Standing<M> {
    fn build(&mut self, session: &Session, scene: &mut impl Scene<Model = M>) {
        let entity = &self.entity;
        let asset =
            session.asset(entity.asset).filter(|_| !matches!(entity.kind, Some(Kind::VehicleBody(_))));
        if let Some(model) = self.model.insert(scene.build(Blueprint::Entity { entity, asset })) {
            is_live(entity).into_iter().for_each(|live| scene.change(model, Change::Engine(live)));
            display(entity)
                .into_iter()
                .for_each(|shown| scene.change(model, Change::Display(mounted(session, shown))));
        }
    }

    fn become_like(&mut self, entity: &v1::Entity, session: &Session, scene: &mut impl Scene<Model = M>) {
        if self.entity == *entity {
            return;
        }
        let before = mem::replace(&mut self.entity, entity.clone());
        let Some(Some(model)) = &mut self.model else { return };
        scene.change(model, Change::Entity(entity));
        if is_live(entity) != is_live(&before) {
            scene.change(model, Change::Engine(is_live(entity) == Some(true)));
        }
        if display(entity) != display(&before) {
            scene.change(model, Change::Display(display(entity).and_then(|shown| mounted(session, shown))));
        }
    }
}

pub fn is_container(entity: &v1::Entity) -> bool {
    matches!(entity.kind, Some(Kind::Storage(_) | Kind::VehicleBody(_)))
}

/// STORE-3, as the server decides it. What has lost its asset stays locked, if it is anybody's.
pub fn has_access(session: &Session, entity: &v1::Entity) -> bool {
    let (owner, group) = entity.ownership.as_ref().map_or(("", 0), |by| (by.owner.as_str(), by.group));
    let is_locked =
        match (&entity.kind, session.asset(entity.asset).and_then(|asset| asset.buildable.as_ref())) {
            (Some(Kind::VehicleBody(vehicle)), _) => vehicle.locked,
            (_, Some(kind)) => kind.locked,
            (_, None) => !owner.is_empty() || group != 0,
        };
    let is_theirs = |player: &v1::Player| {
        player.id == owner || (group != 0 && player.status.is_some_and(|status| status.group == group))
    };
    !is_locked || session.player().is_some_and(is_theirs)
}

/// `None` for what is no generator.
fn is_live(entity: &v1::Entity) -> Option<bool> {
    let Some(Kind::Generator(generator)) = &entity.kind else { return None };
    Some(generator.on && generator.fuel > 0)
}

fn display(entity: &v1::Entity) -> Option<&v1::Display> {
    let Some(Kind::Storage(storage)) = &entity.kind else { return None };
    storage.display.as_ref()
}

fn mounted<'a>(session: &'a Session, display: &'a v1::Display) -> Option<Mounted<'a>> {
    let item = display.item.as_ref()?;
    let asset = session.asset(item.asset)?;
    let mount = match (asset.category.as_str(), asset.slot()) {
        ("gun", v1::Slot::Primary) => Mount::GunLarge,
        ("gun", _) => Mount::GunSmall,
        ("melee", _) => Mount::Melee,
        _ => Mount::Item,
    };
    let [x, y, z] = [4, 2, 0].map(|shift: u32| ((display.rotation >> shift) & 3) as f32 * 90.0);
    Some(Mounted { item, asset, skin: display.skin.as_ref(), mount, rotation: v1::Vector { x, y, z } })
}
