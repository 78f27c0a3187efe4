//! What a bot does with its bag and the ground, as it walks.

use std::collections::{BTreeSet, VecDeque};

use glam::Vec3;
use rand::{
    Rng as _,
    seq::{IndexedRandom, IteratorRandom, SliceRandom},
};
use tokio::time::Instant;
use worldkeep_client::{Mirror, v1, v1::action::Kind as Action};
use worldkeep_world::space::RegionId;

use crate::{
    Rng,
    bag::Bag,
    kind::{Kind, Rates},
};

/// A little under the rule's 20 m, for rounding.
const REACH_METRES: f32 = 19.0;
/// A bot takes nothing while it carries this many items.
pub(crate) const MAX_CARRIED: usize = 8;
/// A bot that finds loot keeps this many items, to have something to move and swap.
const MIN_CARRIED: usize = 2;
/// How often a bot also goes for what others dropped. If all did so always, most would lose the race.
const SCAVENGING_CHANCE: f64 = 0.1;
const REMEMBERED_ITEMS: usize = 32;
/// How many free places a move chooses from.
pub(crate) const PLACES_CONSIDERED: usize = 16;

#[derive(Clone, Debug)]
pub(crate) struct Choice {
    pub kind: Kind,
    pub action: Action,
    pub region: v1::Region,
    /// The open container, if the action is on page 7.
    pub container: Option<v1::Target>,
    /// The id and asset of the item that is taken or dropped.
    item: (u64, u32),
}

impl Choice {
    pub fn new(kind: Kind, action: Action, region: v1::Region) -> Self {
        Self { kind, action, region, container: None, item: (0, 0) }
    }

    pub fn on_page_7(kind: Kind, action: Action, container: v1::Target) -> Self {
        Self { container: Some(container), ..Self::new(kind, action, container.region.unwrap_or_default()) }
    }
}

/// What a bot sees.
pub(crate) struct Scene<'a> {
    pub mirror: &'a Mirror,
    pub bag: Bag<'a>,
    pub position: Vec3,
    pub rates: &'a Rates,
    pub now: Instant,
}

impl Scene<'_> {
    pub fn allows(&self, kind: Kind) -> bool {
        self.rates.allows(kind, self.now)
    }

    /// The ground items of the regions that come within reach.
    fn ground(&self) -> impl Iterator<Item = (v1::Region, Vec3, &v1::GroundItem)> {
        let around = RegionId::containing(self.position).into_iter().flat_map(|region| region.around(1));
        let regions = around
            .filter(|&region| is_in_reach(self.position, region.clamp(self.position)))
            .map(v1::Region::from);
        regions.flat_map(|region| {
            let items =
                self.mirror.item_region(self.bag.player.map_id, region).into_iter().flat_map(|r| r.items());
            items.filter_map(move |ground| Some((region, ground.position?.into(), ground)))
        })
    }

    /// The height of the item that is nearest as seen from above.
    pub fn ground_height(&self) -> Option<f32> {
        let apart = |point: &Vec3| point.with_y(self.position.y).distance_squared(self.position);
        self.ground()
            .map(|(_, point, _)| point)
            .min_by(|a, b| apart(a).total_cmp(&apart(b)))
            .map(|point| point.y)
    }

    fn here(&self, kind: Kind, action: Action, item: (u64, u32)) -> Option<Choice> {
        Some(Choice { item, ..Choice::new(kind, action, RegionId::containing(self.position)?.into()) })
    }
}

fn is_in_reach(position: Vec3, point: Vec3) -> bool {
    position.distance_squared(point) <= REACH_METRES * REACH_METRES
}

pub(crate) struct Chooser {
    rng: Rng,
    dropped: VecDeque<u64>,
    /// Items that were not to be had, though the mirror may show them for a moment longer.
    missed: VecDeque<u64>,
    undroppable_assets: BTreeSet<u32>,
}

impl Chooser {
    pub fn new(rng: Rng) -> Self {
        Self { rng, dropped: VecDeque::new(), missed: VecDeque::new(), undroppable_assets: BTreeSet::new() }
    }

    /// A bot that is `plundering` goes for all that is dropped.
    pub fn choose(&mut self, scene: &Scene, plundering: bool) -> Option<Choice> {
        let mut kinds = [Kind::Take, Kind::Drop, Kind::Move, Kind::Swap, Kind::Wear];
        kinds.shuffle(&mut self.rng);
        kinds.into_iter().filter(|&kind| scene.allows(kind)).find_map(|kind| match kind {
            Kind::Take => self.take(scene, plundering),
            Kind::Drop
                if scene.bag.carried.len() <= MIN_CARRIED && self.take(scene, plundering).is_some() =>
            {
                None
            }
            Kind::Drop => self.drop(scene),
            Kind::Move => self.move_item(scene),
            Kind::Swap => self.swap(scene),
            _ => self.wear(scene),
        })
    }

    pub fn learn(&mut self, choice: &Choice, refusal: v1::Refusal) {
        let (id, asset) = choice.item;
        let memory = match (choice.kind, refusal) {
            (Kind::Drop, v1::Refusal::Unspecified) => &mut self.dropped,
            (Kind::Drop, v1::Refusal::DropForbidden) => {
                self.undroppable_assets.insert(asset);
                return;
            }
            (Kind::Take, refusal) if refusal != v1::Refusal::Unspecified => &mut self.missed,
            _ => return,
        };
        memory.truncate(REMEMBERED_ITEMS - 1);
        memory.push_front(id);
    }

    fn take(&mut self, scene: &Scene, plundering: bool) -> Option<Choice> {
        if scene.bag.carried.len() >= MAX_CARRIED {
            return None;
        }
        let scavenging = plundering || self.rng.random_bool(SCAVENGING_CHANCE);
        let mut wanted: Vec<_> = scene
            .ground()
            .filter(|(_, point, _)| is_in_reach(scene.position, *point))
            .filter_map(|(region, _, ground)| Some((region, ground.dropped, ground.item.as_ref()?)))
            .filter(|(_, dropped, item)| !dropped || scavenging || self.dropped.contains(&item.id))
            .collect();
        wanted.shuffle(&mut self.rng);
        let (region, _, item) = wanted.into_iter().find(|(_, _, item)| {
            !self.missed.contains(&item.id)
                && !self.undroppable_assets.contains(&item.asset)
                && !scene.bag.holds(item.id)
                && scene.bag.has_room_for(item.asset)
        })?;
        let action = Action::Take(v1::Take { region: Some(region), item: item.id, to: None });
        Some(Choice { item: (item.id, item.asset), ..Choice::new(Kind::Take, action, region) })
    }

    pub fn drop(&mut self, scene: &Scene) -> Option<Choice> {
        let droppable =
            scene.bag.carried.iter().filter(|item| !self.undroppable_assets.contains(&item.asset));
        let item = droppable.choose(&mut self.rng)?;
        let action = Action::Drop(v1::Drop { item: item.id, ..Default::default() });
        scene.here(Kind::Drop, action, (item.id, item.asset))
    }

    fn move_item(&mut self, scene: &Scene) -> Option<Choice> {
        let item = scene.bag.carried.choose(&mut self.rng)?;
        let to = scene.bag.free_places(item.size).take(PLACES_CONSIDERED).choose(&mut self.rng)?;
        let action = Action::Move(v1::MoveItem { item: item.id, amount: 0, to: Some(to) });
        scene.here(Kind::Move, action, (item.id, item.asset))
    }

    fn swap(&mut self, scene: &Scene) -> Option<Choice> {
        let on_grids = || scene.bag.carried.iter().filter(|item| !item.is_holstered());
        let pairs = on_grids().flat_map(|first| on_grids().map(move |second| (first, second)));
        let swaps = pairs
            .filter(|(first, second)| first.id < second.id)
            .filter_map(|(first, second)| Some((first.swap_with(second)?, first.asset)));
        let (swap, asset) = swaps.choose(&mut self.rng)?;
        scene.here(Kind::Swap, Action::Swap(swap), (swap.first, asset))
    }

    fn wear(&mut self, scene: &Scene) -> Option<Choice> {
        let item = scene.bag.carried.iter().filter(|item| item.is_clothing).choose(&mut self.rng)?;
        scene.here(Kind::Wear, Action::Wear(v1::Wear { item: item.id }), (item.id, item.asset))
    }
}
