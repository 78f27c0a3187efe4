//! The function objects that each zone must have. They never depend on a seed (GEN-33).

use crate::{
    kit::Holds,
    layout::{Expedition, Lock, Resource, Spot, Weights, ZoneId},
    locks::{KeyKind, Locks},
};

const PLAYERS: usize = 4;

/// What an object is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    PlayerStart,
    /// The generator of the cell lock on this zone's door.
    LockGenerator(ZoneId),
    Controller,
    Terminal,
    Generator,
    GeneratorCluster,
    Station,
    /// The container in which this key would lie.
    KeyContainer(usize),
    /// The spot on which this cell would lie.
    CellSpawn(usize),
    Supplies(Resource),
    LooseItem,
}

impl Purpose {
    pub fn holds(self) -> Holds {
        match self {
            Self::PlayerStart => Holds::PlayerStart,
            Self::LockGenerator(_) | Self::Generator | Self::GeneratorCluster => Holds::Generator,
            Self::Controller => Holds::Controller,
            Self::Terminal => Holds::Terminal,
            Self::Station => Holds::Station,
            Self::KeyContainer(_) | Self::Supplies(_) => Holds::Container,
            Self::CellSpawn(_) => Holds::BigItem,
            Self::LooseItem => Holds::SmallItem,
        }
    }

    /// Names its random stream.
    pub fn label(self) -> &'static str {
        match self {
            Self::PlayerStart => "player start",
            Self::LockGenerator(_) => "lock generator",
            Self::Controller => "controller",
            Self::Terminal => "terminal",
            Self::Generator => "generator",
            Self::GeneratorCluster => "generator cluster",
            Self::Station => "station",
            Self::KeyContainer(_) => "key container",
            Self::CellSpawn(_) => "cell spawn",
            Self::Supplies(Resource::Health) => "health",
            Self::Supplies(Resource::WeaponAmmo) => "weapon ammo",
            Self::Supplies(Resource::ToolAmmo) => "tool ammo",
            Self::Supplies(Resource::Disinfection) => "disinfection",
            Self::LooseItem => "loose item",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Wish {
    pub purpose: Purpose,
    pub spot: Spot,
}

impl Wish {
    pub fn new(purpose: Purpose, weights: Weights) -> Self {
        Self { purpose, spot: Spot { weights, ..Spot::default() } }
    }
}

/// Each zone's objects, in the order in which they choose their markers (GEN-32). Spawn points of loose
/// items are not among them, since a zone can do without.
pub(crate) fn required(expedition: &Expedition, locks: &Locks) -> Vec<Vec<Wish>> {
    let anywhere = |purpose| Wish::new(purpose, Weights::default());
    let mut wishes = vec![Vec::new(); expedition.zones.len()];
    wishes[0].extend([anywhere(Purpose::PlayerStart); PLAYERS]);
    for (id, zone) in expedition.zones.iter().enumerate() {
        if let (Lock::Cell { .. }, Some(parent)) = (&zone.lock, zone.parent) {
            wishes[parent].push(anywhere(Purpose::LockGenerator(id)));
        }
    }
    for (zone, wishes) in expedition.zones.iter().zip(&mut wishes) {
        for (purpose, spots) in [
            (Purpose::Controller, &zone.controllers),
            (Purpose::Terminal, &zone.terminals),
            (Purpose::Generator, &zone.generators),
            (Purpose::Station, &zone.stations),
        ] {
            wishes.extend(spots.iter().map(|&spot| Wish { purpose, spot }));
        }
        wishes.extend((0..zone.counts.generator_clusters).map(|_| anywhere(Purpose::GeneratorCluster)));
    }
    for (index, key) in locks.keys.iter().enumerate() {
        let purpose =
            if key.kind == KeyKind::Cell { Purpose::CellSpawn(index) } else { Purpose::KeyContainer(index) };
        for candidate in &key.candidates {
            let wishes = &mut wishes[candidate.zone];
            let mut of_this_key = wishes.iter().rev().take_while(|wish| wish.purpose == purpose);
            if !of_this_key.any(|wish| wish.spot.weights == candidate.weights) {
                wishes.push(Wish::new(purpose, candidate.weights));
            }
        }
    }
    for (id, wishes) in wishes.iter_mut().enumerate() {
        for resource in Resource::ALL {
            let wish =
                Wish::new(Purpose::Supplies(resource), expedition.zones[id].resources.get(resource).weights);
            wishes.extend((0..containers(expedition, id, resource)).map(|_| wish));
        }
    }
    wishes
}

/// Enough for the most packs that the uses can be split into, and for those that share no container.
fn containers(expedition: &Expedition, zone: ZoneId, resource: Resource) -> u32 {
    let balance = &expedition.balance;
    let smallest = balance.pack_uses.iter().copied().min().unwrap_or(1);
    let packs = expedition.uses(zone, resource).div_ceil(smallest);
    packs.div_ceil(balance.packs_per_container).max(packs * (1000 - balance.reuse_container_chance) / 1000)
}
