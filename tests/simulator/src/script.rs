//! What clients choose to do. They go by their mirrors, so they race each other and are often refused.

use worldkeep_api::v1::{self, action::Kind, step, r#use::Verb};
use worldkeep_client::Mirror;

use crate::{
    island::{self, COINS, CORNERS, CRATE, GENERATOR},
    network::Network,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deed {
    Take,
    Drop,
    Split,
    Merge,
    /// Open a crate or the trunk, and move items in and out.
    Store,
    Switch,
    LogInAgain,
    Grant,
    Consume,
    Drive,
    /// Move, remove and put back buildables.
    Edit,
}

impl Deed {
    pub const ALL: [Self; 13] = [
        Self::Take,
        Self::Take,
        Self::Drop,
        Self::Split,
        Self::Merge,
        Self::Store,
        Self::Store,
        Self::Switch,
        Self::LogInAgain,
        Self::Grant,
        Self::Consume,
        Self::Drive,
        Self::Edit,
    ];
}

pub struct Script<'a> {
    pub network: &'a Network,
    pub mirror: &'a Mirror,
    pub player: &'a str,
}

impl Script<'_> {
    /// `None` if it is not a player's deed, or there is nothing to do it with.
    pub fn for_player(&self, deed: Deed) -> Option<v1::Action> {
        let kind = match deed {
            Deed::Take => {
                let ground = self.mirror.item_regions().flat_map(|region| {
                    region.items().filter_map(|ground| Some((region.at().region, ground.item.as_ref()?.id)))
                });
                let (region, item) = self.network.pick(&ground.collect::<Vec<_>>())?;
                Kind::Take(v1::Take { region, item, to: None })
            }
            Deed::Drop => {
                let amount = self.network.random(2) as u32;
                Kind::Drop(v1::Drop { item: self.held(|_| true)?.id, amount, landing: None })
            }
            Deed::Split => {
                Kind::Move(v1::MoveItem { item: self.held(|item| item.amount > 1)?.id, amount: 1, to: None })
            }
            Deed::Merge => {
                let onto = self.held(|item| item.amount > 1)?;
                let item = self.held(|item| item.asset == onto.asset && item.id != onto.id)?.id;
                Kind::Merge(v1::Merge { item, onto: onto.id })
            }
            Deed::Store => return self.store(),
            Deed::Switch => {
                let generator = self.entity(|entity| entity.asset == GENERATOR)?;
                using(generator, Verb::SetGeneratorOn(self.network.random(2) == 0))
            }
            Deed::LogInAgain | Deed::Grant | Deed::Consume | Deed::Drive | Deed::Edit => return None,
        };
        Some(action(kind))
    }

    /// What a game server does to the player's coins.
    pub fn for_server(&self, deed: Deed) -> Option<v1::Action> {
        let (step, key) = match deed {
            Deed::Grant => {
                // So few keys that they repeat. A key always grants the same.
                let amount = 1 + self.network.random(6) as u32;
                let key = if amount <= 3 { format!("reward-{amount}") } else { String::new() };
                (grant(v1::NewItem { asset: COINS, amount: Some(amount), ..Default::default() }), key)
            }
            Deed::Consume => {
                let item = self.held(|item| item.asset == COINS)?.id;
                (step::Kind::Consume(v1::Consume { item, amount: 1 }), String::new())
            }
            _ => return None,
        };
        Some(action(transact(step, key)))
    }

    fn store(&self) -> Option<v1::Action> {
        let Some(open) = self.mirror.container(self.player).filter(|_| self.network.random(4) > 0) else {
            let is_container = |entity: &v1::Entity| entity.asset == CRATE || is_vehicle(entity);
            return Some(action(using(self.entity(is_container)?, Verb::Open(Default::default()))));
        };
        let (item, page) = match self.network.pick(&open.items).filter(|_| self.network.random(2) == 0) {
            Some(stored) => (stored.item?, v1::Page::Hands),
            None => (self.held(|_| true)?, v1::Page::Container),
        };
        let to = Some(v1::Destination { page: page.into(), cell: None });
        Some(v1::Action {
            kind: Some(Kind::Move(v1::MoveItem { item: item.id, amount: 0, to })),
            container: open.target,
        })
    }

    fn held(&self, wanted: impl Fn(&v1::Item) -> bool) -> Option<v1::Item> {
        let items = self.mirror.player(self.player)?.items.iter().flat_map(|held| &held.item);
        self.network.pick(&items.filter(|item| wanted(item)).collect::<Vec<_>>()).cloned()
    }

    fn entity(&self, wanted: impl Fn(&v1::Entity) -> bool) -> Option<v1::Target> {
        let targets = self.mirror.entity_regions().flat_map(|region| {
            let found = region.entities().filter(|entity| wanted(entity));
            found.map(|entity| v1::Target { region: region.at().region, id: entity.id })
        });
        self.network.pick(&targets.collect::<Vec<_>>())
    }
}

/// Moves the vehicle to any of the regions, at a spot that tells this drive from others.
pub fn drive(network: &Network, vehicle: &mut v1::Target) -> v1::Action {
    let corner = network.pick(&CORNERS).unwrap();
    let to = transform(island::point(corner, 3.0 + network.random(4096) as f32 / 1024.0));
    let from =
        std::mem::replace(vehicle, v1::Target { region: Some(island::region(corner)), id: vehicle.id });
    action(using(from, Verb::MoveVehicle(to)))
}

pub fn is_vehicle(entity: &v1::Entity) -> bool {
    matches!(entity.kind, Some(v1::entity::Kind::VehicleBody(_)))
}

pub fn action(kind: Kind) -> v1::Action {
    v1::Action { kind: Some(kind), container: None }
}

fn using(target: v1::Target, verb: Verb) -> Kind {
    Kind::Use(v1::Use { target: Some(target), verb: Some(verb) })
}

fn grant(item: v1::NewItem) -> step::Kind {
    step::Kind::Grant(v1::Grant { item: Some(item), to: None, drop_if_full: true })
}

fn transact(step: step::Kind, key: String) -> Kind {
    Kind::Transact(v1::Transact { steps: vec![v1::Step { kind: Some(step) }], key })
}

pub fn transform(position: v1::Vector) -> v1::Transform {
    v1::Transform { position: Some(position), rotation: None }
}
