//! The level objects in the scene: which are active, which show their copies, and which are culled.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use worldkeep_world::space::RegionId;

use super::{Frame, Scene, culling::Volume, prop::Prop, tracker::Tracker};
use crate::{ObjectRegion, v1};

pub struct Objects<M> {
    /// The epoch and version of each region, and what stands in it.
    regions: BTreeMap<RegionId, ((u64, u64), BTreeSet<u64>)>,
    props: BTreeMap<u64, Prop<M>>,
    activation: Tracker,
    /// Of the objects that have copies.
    skybox: Tracker,
    /// Of the active objects that have one, and whether each shows.
    volumes: BTreeMap<u64, (Volume, bool)>,
    /// Props that the scene does not agree with yet.
    stale: BTreeSet<u64>,
    doomed: BTreeMap<u64, Prop<M>>,
    landmark_quality: u32,
}

impl<M> Default for Objects<M> {
    fn default() -> Self {
        let (regions, props, activation, skybox, volumes, stale, doomed) = Default::default();
        Self { regions, props, activation, skybox, volumes, stale, doomed, landmark_quality: 0 }
    }
}

impl<M> Objects<M> {
    pub fn is_active(&self, region: RegionId) -> bool {
        self.activation.is_wholly_on(region)
    }

    pub fn clear(&mut self, scene: &mut impl Scene<Model = M>) {
        let Self { props, doomed, .. } = mem::take(self);
        props.into_values().chain(doomed.into_values()).for_each(|prop| prop.destroy(scene));
    }

    pub fn frame(&mut self, frame: &Frame, scene: &mut impl Scene<Model = M>) {
        let view = frame.view;
        self.follow(frame);
        if mem::replace(&mut self.landmark_quality, view.landmark_quality) != view.landmark_quality {
            self.stale.extend(self.props.iter().filter(|(_, prop)| prop.is_in_sky).map(|(&id, _)| id));
        }
        (0..view.budget()).map_while(|_| self.doomed.pop_first()).for_each(|(_, prop)| prop.destroy(scene));
        for id in Vec::from_iter((0..view.budget()).map_while(|_| self.stale.pop_first())) {
            self.draw(id, frame, scene, |_| {});
        }
        for (id, on) in self.activation.turn(frame, active_range(frame)) {
            self.draw(id, frame, scene, |prop| prop.is_active = on);
        }
        for (id, on) in self.skybox.turn(frame, view.skybox_range) {
            self.draw(id, frame, scene, |prop| prop.is_in_sky = on);
        }
        let flipped =
            self.volumes.iter().filter(|(_, (volume, shows))| volume.shows_to(frame.camera) != *shows);
        for id in Vec::from_iter(flipped.map(|(&id, _)| id)) {
            self.draw(id, frame, scene, |_| {});
        }
    }

    fn draw(
        &mut self,
        id: u64,
        frame: &Frame,
        scene: &mut impl Scene<Model = M>,
        change: impl FnOnce(&mut Prop<M>),
    ) {
        let prop = self.props.get_mut(&id).expect("an object that is removed is forgotten everywhere");
        change(prop);
        self.volumes.remove(&id);
        prop.is_culled = false;
        if let Some(volume) = Volume::of(&prop.object).filter(|_| prop.is_active) {
            prop.is_culled = !volume.shows_to(frame.camera);
            self.volumes.insert(id, (volume, !prop.is_culled));
        }
        prop.draw(self.landmark_quality, scene);
    }

    /// Takes in what has changed in the mirror. A region in range that it does not show is on its way.
    fn follow(&mut self, frame: &Frame) {
        let mirror = frame.session.mirror();
        let mut gone = Vec::new();
        for state in mirror.object_regions() {
            let (Some(region), at) = (frame.region_of(state.at()), state.at()) else { continue };
            if self.regions.get(&region).is_none_or(|(known, _)| *known != (at.epoch, at.version)) {
                gone.extend(self.follow_region(region, state, frame).into_iter().map(|id| (region, id)));
            }
        }
        let has_left = |&region: &RegionId, _: &mut _| {
            frame.reach(region) > frame.session.object_range()
                && mirror.object_region(frame.map_id, region.into()).is_none()
        };
        for (region, (_, ids)) in self.regions.extract_if(.., has_left) {
            self.activation.remove_region(region);
            self.skybox.remove_region(region);
            gone.extend(ids.into_iter().map(|id| (region, id)));
        }
        // Removals come last, so that an object which crossed a border keeps its models.
        for (region, id) in gone {
            if self.props.get(&id).is_some_and(|prop| prop.region == region) {
                let prop = self.take_out(id).filter(Prop::is_in_scene);
                self.doomed.extend(prop.map(|prop| (id, prop)));
            }
        }
    }

    /// Returns the ids that the region no longer has.
    fn follow_region(&mut self, region: RegionId, state: &ObjectRegion, frame: &Frame) -> Vec<u64> {
        self.activation.add_region(region);
        self.skybox.add_region(region);
        // A buildable is drawn as the barricade that stands for it.
        let drawn =
            || state.shared().filter(|object| !object.asset.as_ref().is_some_and(|asset| asset.buildable));
        for object in drawn() {
            if !self.props.get(&object.id).is_some_and(|prop| Arc::ptr_eq(&prop.object, object)) {
                self.put(region, object, frame);
            }
        }
        let ids = drawn().map(|object| object.id).collect();
        let before = self.regions.insert(region, ((state.at().epoch, state.at().version), ids));
        before.into_iter().flat_map(|(_, ids)| ids).filter(|&id| state.object(id).is_none()).collect()
    }

    /// A new object is active at once if its region is (OBJ-6). One that is in the scene never waits for its
    /// new region's turn.
    fn put(&mut self, region: RegionId, object: &Arc<v1::LevelObject>, frame: &Frame) {
        let id = object.id;
        let known = self.take_out(id).or_else(|| self.doomed.remove(&id));
        let mut prop = known.unwrap_or_else(|| Prop::new(object.clone(), region));
        let was_in_scene = prop.is_in_scene();
        let keep = |range| was_in_scene.then_some(frame.reach(region) <= range);
        (prop.object, prop.region) = (object.clone(), region);
        prop.is_active = self.activation.insert(region, id, keep(active_range(frame)));
        prop.is_in_sky =
            prop.skybox_quality().is_some() && self.skybox.insert(region, id, keep(frame.view.skybox_range));
        if prop.is_in_scene() {
            self.stale.insert(id);
        }
        self.props.insert(id, prop);
    }

    fn take_out(&mut self, id: u64) -> Option<Prop<M>> {
        let prop = self.props.remove(&id)?;
        self.activation.remove(prop.region, id);
        self.skybox.remove(prop.region, id);
        self.volumes.remove(&id);
        self.stale.remove(&id);
        Some(prop)
    }
}

/// Ground items, one region away, wait for the objects that they land on.
fn active_range(frame: &Frame) -> u32 {
    frame.view.active_range.max(1)
}
