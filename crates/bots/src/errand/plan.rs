//! Which errand comes next. A bot owns a few things at most, so a long run does not fill the world.

use std::{collections::VecDeque, sync::Arc, time::Duration};

use glam::Vec3;
use rand::{
    Rng as _,
    seq::{IndexedRandom, IteratorRandom},
};
use tokio::time::Instant;
use worldkeep_client::v1::Refusal;
use worldkeep_world::space::RegionId;

use super::{Job, STOOP};
use crate::{
    Rng,
    bot::{Manner, Shared},
    choice::Scene,
    sites::Site,
};

const MAX_CONTAINERS: usize = 3;
/// One bot in so many keeps a vehicle, and one in so many a generator and a lamp.
const DRIVER_INTERVAL: usize = 8;
const ELECTRICIAN_INTERVAL: usize = 3;
const DRIVING_CHANCE: f64 = 0.5;
const POWER_CHANCE: f64 = 0.3;
/// For a resident whose lamp is dark. Not always, since it may stand where nothing can be built.
const RELIGHTING_CHANCE: f64 = 0.9;
const RAID_CHANCE: f64 = 0.05;
const SALVAGE_CHANCE: f64 = 0.03;
/// How often a bot prefers others' containers to its own. If always, most would be found busy.
const VISITING_CHANCE: f64 = 0.4;
const DETOUR_METRES: f32 = 24.0;
/// A bot builds this near to where it stands, and this far from what else is built.
const PLOT_METRES: f32 = 5.0;
const CLEARANCE_METRES: f32 = 2.5;
const PLOTS_CONSIDERED: usize = 8;
const REMEMBERED_CONTAINERS: usize = 32;
const BUSY_TIME: Duration = Duration::from_secs(2);
const SHUNNED_TIME: Duration = Duration::from_secs(300);

type Plan = (Vec3, Job);

pub(super) struct Planner {
    shared: Arc<Shared>,
    number: usize,
    /// Containers that would not open, and until when they are left alone.
    shunned: VecDeque<(u64, Instant)>,
}

impl Planner {
    pub fn new(shared: Arc<Shared>, number: usize) -> Self {
        Self { shared, number, shunned: VecDeque::new() }
    }

    pub fn is_container(&self, asset: u32) -> bool {
        self.shared.steward.kit.containers.contains(&asset)
    }

    pub fn shun(&mut self, id: u64, refusal: Refusal, now: Instant) {
        let is_lasting = !matches!(refusal, Refusal::Busy | Refusal::TooFar | Refusal::UsingTrunk);
        self.shunned.truncate(REMEMBERED_CONTAINERS - 1);
        self.shunned.push_front((id, now + if is_lasting { SHUNNED_TIME } else { BUSY_TIME }));
    }

    pub fn plan(&self, scene: &Scene, rng: &mut Rng) -> Option<Plan> {
        let all = Site::around(scene)?;
        let own: Vec<_> = all.iter().copied().filter(|site| site.owner() == scene.bag.player.id).collect();
        let is_near = |site: &Site| site.position.distance(scene.position) <= DETOUR_METRES;
        let near: Vec<_> = all.into_iter().filter(is_near).collect();
        let plot = Self::plot(scene, &near, rng);
        let special = if self.number.is_multiple_of(DRIVER_INTERVAL) && rng.random_bool(DRIVING_CHANCE) {
            let vehicle = own.iter().find(|site| site.is_vehicle()).map(|site| site.target);
            plot.map(|plot| (plot, Job::Summon { vehicle }))
        } else if self.number.is_multiple_of(ELECTRICIAN_INTERVAL) && rng.random_bool(self.power_chance(&own))
        {
            self.power(&own, plot, rng)
        } else if rng.random_bool(RAID_CHANCE) {
            self.raid(&near, rng)
        } else if rng.random_bool(SALVAGE_CHANCE) {
            let site = own.iter().filter(|site| site.is_container()).find(|site| is_near(site));
            site.map(|site| (site.position, Job::Salvage { target: site.target }))
        } else {
            None
        };
        special.or_else(|| self.store(scene, &own, &near, plot, rng))
    }

    /// A resident sees to its power until its lamp is lit, and then leaves it on.
    fn power_chance(&self, own: &[Site]) -> f64 {
        let kit = &self.shared.steward.kit;
        let is_running =
            own.iter().filter_map(Site::generator).any(|generator| generator.on && generator.fuel > 0);
        let has_lamp = own.iter().any(|site| kit.lamps.contains(&site.entity.asset));
        match self.shared.manner {
            Manner::Resident if is_running && (has_lamp || kit.lamps.is_empty()) => 0.0,
            Manner::Resident if !kit.cans.is_empty() => RELIGHTING_CHANCE,
            _ => POWER_CHANCE,
        }
    }

    /// A free spot to build on.
    fn plot(scene: &Scene, near: &[Site], rng: &mut Rng) -> Option<Vec3> {
        let mut offset = || rng.random_range(-PLOT_METRES..PLOT_METRES);
        let mut plots =
            (0..PLOTS_CONSIDERED).map(|_| scene.position + STOOP + Vec3::new(offset(), 0.0, offset()));
        plots.find(|&plot| {
            RegionId::containing(plot).is_some()
                && near.iter().all(|site| site.position.distance(plot) >= CLEARANCE_METRES)
        })
    }

    /// Opens a container nearby, or else builds one, or else goes back to one of the bot's own.
    fn store(
        &self,
        scene: &Scene,
        own: &[Site],
        near: &[Site],
        plot: Option<Vec3>,
        rng: &mut Rng,
    ) -> Option<Plan> {
        let (player, steward) = (scene.bag.player, &self.shared.steward);
        let is_usable = |site: &&Site| {
            site.is_container_for(player, &steward.catalogue)
                && !self.shunned.iter().any(|&(id, until)| id == site.target.id && scene.now < until)
        };
        let open = |site: &Site, rng: &mut Rng| {
            let then_raid = site.is_of_family(&self.shared.family) && rng.random_bool(RAID_CHANCE);
            (site.position, Job::Open { target: site.target, is_own: site.owner() == player.id, then_raid })
        };
        let is_visiting = rng.random_bool(VISITING_CHANCE);
        let is_wanted = |site: &&Site| {
            is_visiting || site.owner() == player.id || !site.is_of_family(&self.shared.family)
        };
        if let Some(site) = near.iter().filter(is_usable).filter(is_wanted).choose(rng) {
            return Some(open(site, rng));
        }
        let has_quota = own.iter().filter(|site| site.is_container()).count() < MAX_CONTAINERS;
        if let Some(plot) = plot.filter(|_| has_quota) {
            let carried =
                scene.bag.carried.iter().map(|item| item.asset).find(|&asset| self.is_container(asset));
            let asset = carried.or_else(|| steward.kit.containers.choose(rng).copied())?;
            return Some((plot, Job::Build { asset }));
        }
        let apart = |site: &&Site| site.position.distance_squared(scene.position);
        let nearest = own.iter().filter(is_usable).min_by(|a, b| apart(a).total_cmp(&apart(b)))?;
        Some(open(nearest, rng))
    }

    /// Builds a generator, fuels and switches it, and builds a lamp for it.
    fn power(&self, own: &[Site], plot: Option<Vec3>, rng: &mut Rng) -> Option<Plan> {
        let steward = &self.shared.steward;
        let build = |assets: &[u32], rng: &mut Rng| Some((plot?, Job::Build { asset: *assets.choose(rng)? }));
        let Some((site, generator)) = own.iter().find_map(|site| Some((site, site.generator()?))) else {
            return build(&steward.kit.generators, rng);
        };
        let has_lamp = own.iter().any(|site| steward.kit.lamps.contains(&site.entity.asset));
        if generator.on
            && !has_lamp
            && let Some(plan) = build(&steward.kit.lamps, rng)
        {
            return Some(plan);
        }
        let has_room = generator.fuel < site.buildable(&steward.catalogue)?.fuel_capacity;
        let job = match steward.kit.cans.choose(rng) {
            Some(&can_asset) if has_room && (generator.fuel == 0 || rng.random()) => {
                Job::Pour { target: site.target, can_asset, is_on: generator.on }
            }
            _ => Job::Switch { target: site.target, on: !generator.on },
        };
        Some((site.position, job))
    }

    /// Bots break only what bots have built. Half of their blows are enough to destroy it.
    fn raid(&self, near: &[Site], rng: &mut Rng) -> Option<Plan> {
        let victims =
            near.iter().filter(|site| site.is_container() && site.is_of_family(&self.shared.family));
        let site = victims.choose(rng)?;
        let damage = rng.random_range(1..=site.entity.health.saturating_mul(2).max(1));
        Some((site.position, Job::Raid { target: site.target, damage }))
    }
}
