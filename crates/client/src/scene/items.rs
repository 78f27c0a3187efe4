//! The models of ground items (CLIENT-1 to CLIENT-11, HOOK-3 and HOOK-4).

use std::{collections::BTreeMap, mem, ops::Bound, time::Duration};

use glam::Vec3;
use worldkeep_world::space::{ITEM_RANGE_REGIONS, RegionId};

use super::{Blueprint, Change, Frame, Scene};
use crate::{ItemRegion, v1};

/// Building and destroying each go on for this long in a frame, and for at least their counts.
const BUDGET: Duration = Duration::from_millis(1);
const MIN_BUILT: usize = 5;
const MIN_DESTROYED: usize = 10;
const START_HEIGHT: f32 = 0.75;
const MAX_DRIFT_SQUARED: f32 = 400.0;

/// A place in the queue: the bits of a distance², which sort as it does, and the order of arrival.
type Turn = (u32, u64);

pub struct Items<M> {
    regions: BTreeMap<RegionId, Subscribed>,
    queue: BTreeMap<Turn, (RegionId, u64)>,
    /// The simulated items, in the order in which they were built.
    built: BTreeMap<u64, Built<M>>,
    /// Those of regions that have left.
    doomed: Vec<(RegionId, Vec<Built<M>>)>,
    /// Numbers arrivals and models.
    serial: u64,
    /// The model that was last checked for drift.
    checked: u64,
}

#[derive(Default)]
struct Subscribed {
    version: u64,
    /// Whether the level objects that its items land on are there.
    is_active: bool,
    items: BTreeMap<u64, Known>,
}

struct Known {
    ground: v1::GroundItem,
    stage: Stage,
}

#[derive(Clone, Copy)]
enum Stage {
    Queued {
        turn: Turn,
        sound: bool,
    },
    Built(u64),
    /// Its asset is unknown, or the game gave no model.
    Unseen,
}

pub struct Built<M> {
    pub model: M,
    pub ground: v1::GroundItem,
    pub region: RegionId,
    physics: Physics,
}

#[derive(Clone, Copy, PartialEq)]
enum Physics {
    Frozen,
    Running,
    Ended,
}

impl<M> Default for Items<M> {
    fn default() -> Self {
        let (regions, queue, built, doomed) = Default::default();
        Self { regions, queue, built, doomed, serial: 0, checked: 0 }
    }
}

impl<M> Built<M> {
    fn destroy(mut self, sound: bool, scene: &mut impl Scene<Model = M>) {
        scene.before_item_destroyed(&mut self.model, &self.ground);
        scene.destroy(self.model, sound);
    }
}

impl<M> Items<M> {
    pub fn built(&self) -> impl Iterator<Item = &Built<M>> {
        self.built.values()
    }

    pub fn clear(&mut self, scene: &mut impl Scene<Model = M>) {
        let Self { built, doomed, .. } = mem::take(self);
        let all = built.into_values().chain(doomed.into_iter().flat_map(|(_, models)| models));
        all.for_each(|built| built.destroy(false, scene));
    }

    /// Takes in what has changed in the mirror.
    pub fn follow(&mut self, frame: &Frame, scene: &mut impl Scene<Model = M>) {
        let mirror = frame.session.mirror();
        let has_left = |&region: &RegionId| {
            let awaited = frame.reach(region) <= ITEM_RANGE_REGIONS.into()
                && mirror.awaits_items(frame.map_id, region.into());
            !awaited && mirror.item_region(frame.map_id, region.into()).is_none()
        };
        Vec::from_iter(self.regions.keys().copied().filter(has_left))
            .into_iter()
            .for_each(|region| self.unsubscribe(region));
        for state in mirror.item_regions() {
            let Some(region) = frame.region_of(state.at()) else { continue };
            let version = state.at().version;
            match self.regions.get(&region).map(|known| known.version) {
                Some(known) if known == version => {}
                Some(known) if (state.sent_whole_at()..version).contains(&known) => {
                    self.change(region, state, frame, scene)
                }
                _ => self.subscribe(region, state, frame, scene),
            }
        }
    }

    /// CLIENT-6.
    fn unsubscribe(&mut self, region: RegionId) {
        let mut models = BTreeMap::new();
        for known in self.regions.remove(&region).unwrap_or_default().items.into_values() {
            match known.stage {
                Stage::Queued { turn, .. } => drop(self.queue.remove(&turn)),
                Stage::Built(number) => models.extend(self.built.remove_entry(&number)),
                Stage::Unseen => {}
            }
        }
        if !models.is_empty() {
            self.doomed.push((region, models.into_values().collect()));
        }
    }

    /// CLIENT-3, and the run of CLIENT-1.
    fn subscribe(
        &mut self,
        region: RegionId,
        state: &ItemRegion,
        frame: &Frame,
        scene: &mut impl Scene<Model = M>,
    ) {
        self.unsubscribe(region);
        let old = self.doomed.extract_if(.., |(doomed, _)| *doomed == region);
        old.flat_map(|(_, models)| models).for_each(|built| built.destroy(false, scene));
        self.regions.insert(region, Subscribed { version: state.at().version, ..Subscribed::default() });
        state.items().for_each(|ground| self.enqueue(region, ground, frame.distance_squared(region), false));
    }

    /// CLIENT-5, and the single arrivals of CLIENT-1.
    fn change(
        &mut self,
        region: RegionId,
        state: &ItemRegion,
        frame: &Frame,
        scene: &mut impl Scene<Model = M>,
    ) {
        let subscribed = self.regions.entry(region).or_default();
        let since = mem::replace(&mut subscribed.version, state.at().version);
        for (id, known) in subscribed.items.extract_if(.., |&id, known| state.item(id) != Some(&known.ground))
        {
            match known.stage {
                Stage::Queued { turn, .. } => drop(self.queue.remove(&turn)),
                Stage::Built(number) => self
                    .built
                    .remove(&number)
                    .into_iter()
                    .for_each(|built| built.destroy(state.had_effect(id, since), scene)),
                Stage::Unseen => {}
            }
        }
        for ground in
            Vec::from_iter(state.items().filter(|ground| !subscribed.items.contains_key(&id_of(ground))))
        {
            self.enqueue(
                region,
                ground,
                anchor(ground).distance_squared(frame.camera),
                state.had_effect(id_of(ground), since),
            );
        }
    }

    fn enqueue(&mut self, region: RegionId, ground: &v1::GroundItem, distance_squared: f32, sound: bool) {
        self.serial += 1;
        let turn = (distance_squared.to_bits(), self.serial);
        self.queue.insert(turn, (region, id_of(ground)));
        let known = Known { ground: ground.clone(), stage: Stage::Queued { turn, sound } };
        self.regions.entry(region).or_default().items.insert(id_of(ground), known);
    }

    /// CLIENT-9.
    pub fn wake(&mut self, is_active: impl Fn(RegionId) -> bool, scene: &mut impl Scene<Model = M>) {
        for (&region, subscribed) in &mut self.regions {
            if mem::replace(&mut subscribed.is_active, is_active(region)) || !subscribed.is_active {
                continue;
            }
            for built in self
                .built
                .values_mut()
                .filter(|built| built.region == region && built.physics == Physics::Frozen)
            {
                built.physics = Physics::Running;
                scene.change(&mut built.model, Change::Physics(true));
            }
        }
    }

    /// CLIENT-2 and CLIENT-4.
    pub fn build_some(
        &mut self,
        frame: &Frame,
        mut clock: impl FnMut() -> Duration,
        mut random: impl FnMut() -> f32,
        scene: &mut impl Scene<Model = M>,
    ) {
        let (end, mut count) = (clock() + BUDGET, 0);
        while (count < MIN_BUILT || clock() < end)
            && let Some((_, (region, id))) = self.queue.pop_first()
        {
            let subscribed =
                self.regions.get_mut(&region).expect("a region's entries leave the queue with it");
            let Known { ground, stage } =
                subscribed.items.get_mut(&id).expect("an item's entry leaves the queue with it");
            let sound = matches!(mem::replace(stage, Stage::Unseen), Stage::Queued { sound: true, .. });
            let Some(asset) = ground.item.as_ref().and_then(|item| frame.session.asset(item.asset)) else {
                continue;
            };
            count += 1;
            let rotation = Vec3::new(-105.0 + 30.0 * random(), 360.0 * random(), -15.0 + 30.0 * random());
            let position = anchor(ground) + Vec3::Y * START_HEIGHT;
            let start = v1::Transform { position: Some(position.into()), rotation: Some(rotation.into()) };
            let physics = subscribed.is_active;
            let Some(mut model) = scene.build(Blueprint::Item { ground, asset, start, physics, sound })
            else {
                continue;
            };
            scene.item_built(&mut model, ground);
            self.serial += 1;
            *stage = Stage::Built(self.serial);
            let physics = if physics { Physics::Running } else { Physics::Frozen };
            self.built.insert(self.serial, Built { model, ground: ground.clone(), region, physics });
        }
    }

    /// CLIENT-7.
    pub fn destroy_some(&mut self, mut clock: impl FnMut() -> Duration, scene: &mut impl Scene<Model = M>) {
        let (end, mut count) = (clock() + BUDGET, 0);
        while (count < MIN_DESTROYED || clock() < end)
            && let Some((_, models)) = self.doomed.last_mut()
        {
            models.pop().into_iter().for_each(|built| built.destroy(false, scene));
            self.doomed.pop_if(|(_, models)| models.is_empty());
            count += 1;
        }
    }

    /// CLIENT-8.
    pub fn check_drift(&mut self, scene: &mut impl Scene<Model = M>) {
        let next = self.built.range((Bound::Excluded(self.checked), Bound::Unbounded)).next();
        let Some((&number, _)) = next.or(self.built.first_key_value()) else { return };
        self.checked = number;
        let built = self.built.get_mut(&number).expect("it was just found");
        let Some(position) = scene.position(&built.model) else {
            return self.built.remove(&number).into_iter().for_each(|dead| dead.destroy(false, scene));
        };
        // A model that physics has sent to NaN has drifted too.
        let is_near = anchor(&built.ground).distance_squared(position.into()) <= MAX_DRIFT_SQUARED;
        if !is_near && built.physics != Physics::Ended {
            built.physics = Physics::Ended;
            scene.change(&mut built.model, Change::Physics(false));
            scene.change(&mut built.model, Change::PutBack(anchor(&built.ground).into()));
        }
    }
}

fn id_of(ground: &v1::GroundItem) -> u64 {
    ground.item.as_ref().map_or(0, |item| item.id)
}

fn anchor(ground: &v1::GroundItem) -> Vec3 {
    ground.position.unwrap_or_default().into()
}
