//! What stands in the world, as a bot sees it.

use glam::Vec3;
use worldkeep_client::{EntityRegion, v1, v1::entity::Kind as Body};
use worldkeep_world::space::RegionId;

use crate::{bag::Catalogue, choice::Scene};

/// An entity that is not on a vehicle.
#[derive(Clone, Copy)]
pub(crate) struct Site<'a> {
    pub target: v1::Target,
    pub position: Vec3,
    pub entity: &'a v1::Entity,
}

impl<'a> Site<'a> {
    pub fn all_in(region: &'a EntityRegion) -> impl Iterator<Item = Self> {
        region.entities().filter(|entity| entity.vehicle == 0).filter_map(|entity| {
            let target = v1::Target { region: region.at().region, id: entity.id };
            Some(Self { target, position: entity.transform?.position?.into(), entity })
        })
    }

    /// Those of the 3 × 3 regions around a bot, once it has been sent them all.
    pub fn around(scene: &Scene<'a>) -> Option<Vec<Self>> {
        let mut sites = Vec::new();
        for region in RegionId::containing(scene.position)?.around(1) {
            sites.extend(Self::all_in(scene.mirror.entity_region(scene.bag.player.map_id, region.into())?));
        }
        Some(sites)
    }

    pub fn owner(&self) -> &'a str {
        self.entity.ownership.as_ref().map_or("", |ownership| &ownership.owner)
    }

    /// Whether its owner is a bot, whose name is `family` and a number.
    pub fn is_of_family(&self, family: &str) -> bool {
        self.owner().strip_prefix(family).is_some_and(|number| number.parse::<usize>().is_ok())
    }

    pub fn is_container(&self) -> bool {
        matches!(self.entity.kind, Some(Body::Storage(_)))
    }

    pub fn is_vehicle(&self) -> bool {
        matches!(self.entity.kind, Some(Body::VehicleBody(_)))
    }

    pub fn generator(&self) -> Option<v1::Generator> {
        match self.entity.kind {
            Some(Body::Generator(generator)) => Some(generator),
            _ => None,
        }
    }

    pub fn is_public_container(&self, catalogue: &Catalogue) -> bool {
        self.is_container() && self.buildable(catalogue).is_some_and(|built| !built.locked)
    }

    /// STORE-3.
    pub fn is_container_for(&self, player: &v1::Player, catalogue: &Catalogue) -> bool {
        let group = self.entity.ownership.as_ref().map_or(0, |ownership| ownership.group);
        let is_member = group != 0 && player.status.is_some_and(|status| status.group == group);
        self.is_public_container(catalogue) || self.is_container() && (is_member || self.owner() == player.id)
    }

    pub fn buildable(&self, catalogue: &Catalogue) -> Option<v1::Buildable> {
        catalogue.get(&self.entity.asset)?.buildable
    }
}
