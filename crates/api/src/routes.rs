//! The routes, indexed for look-ups.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_world::space::{Extent, REGION_COUNT, RegionId};

use crate::{internal, v1};

/// One run of one shard process. A shard that loses its lease joins again under another.
pub type LeaseId = u64;
pub type MapId = u32;

/// A region of one map.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RegionKey {
    pub map: MapId,
    pub region: RegionId,
}

impl RegionKey {
    pub fn of(at: &v1::RegionVersion) -> Option<Self> {
        let region = at.region?;
        Some(Self { map: at.map_id, region: RegionId::new(region.x, region.z)? })
    }

    pub fn at(self, version: u64, epoch: u64) -> v1::RegionVersion {
        Channel::items(self).at(version, epoch)
    }
}

/// A layer of a region: what has a version, and can be subscribed to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Channel {
    pub key: RegionKey,
    pub layer: v1::Layer,
}

impl Channel {
    /// Those that shards serve.
    pub const LAYERS: [v1::Layer; 2] = [v1::Layer::Unspecified, v1::Layer::Entities];

    pub fn items(key: RegionKey) -> Self {
        Self { key, layer: v1::Layer::Unspecified }
    }

    pub fn entities(key: RegionKey) -> Self {
        Self { key, layer: v1::Layer::Entities }
    }

    /// `None` for a layer that no shard serves.
    pub fn of(at: &v1::RegionVersion) -> Option<Self> {
        let layer = at.layer.try_into().ok().filter(|layer| Self::LAYERS.contains(layer))?;
        Some(Self { key: RegionKey::of(at)?, layer })
    }

    pub fn at(self, version: u64, epoch: u64) -> v1::RegionVersion {
        let RegionKey { map, region } = self.key;
        v1::RegionVersion {
            map_id: map,
            region: Some(region.into()),
            version,
            epoch,
            layer: self.layer.into(),
        }
    }
}

#[derive(Debug, Default)]
pub struct RouteTable {
    pub version: u64,
    pub timeline: u64,
    /// The address of each live lease.
    pub shards: BTreeMap<LeaseId, String>,
    pub draining: BTreeSet<LeaseId>,
    pub maps: BTreeMap<MapId, MapRoute>,
    /// By the map that has ended, which is not among `maps`.
    pub endings: BTreeMap<MapId, internal::Ending>,
}

#[derive(Debug)]
pub struct MapRoute {
    pub info: v1::MapInfo,
    pub hooks: Option<internal::Hooks>,
    pub power: Option<internal::PowerLead>,
    /// How many regions each of the map's shards is to hold.
    pub shares: BTreeMap<LeaseId, usize>,
    pub extent: Extent,
    holders: Holders,
}

#[derive(Debug)]
enum Holders {
    /// An instance's shard also answers for what lies outside its extent.
    One(Option<LeaseId>),
    /// By region index.
    Each(Vec<Option<LeaseId>>),
}

impl v1::MapInfo {
    pub fn is_instance(&self) -> bool {
        self.home_map_id != 0
    }
}

impl From<Extent> for internal::Extent {
    fn from(extent: Extent) -> Self {
        let [first, last] = extent.corners().map(RegionId::index);
        Self { first, last }
    }
}

impl From<internal::Extent> for Extent {
    fn from(internal::Extent { first, last }: internal::Extent) -> Self {
        Self::covering([first, last].into_iter().filter_map(RegionId::from_index)).unwrap_or_default()
    }
}

impl RouteTable {
    /// The lease that should hold a region. It may not have loaded it yet.
    pub fn holder(&self, key: RegionKey) -> Option<LeaseId> {
        match &self.maps.get(&key.map)?.holders {
            Holders::One(holder) => *holder,
            Holders::Each(holders) => holders[key.region.index() as usize],
        }
    }

    /// Whether the region lies outside an instance, where there is nothing.
    pub fn is_beyond(&self, key: RegionKey) -> bool {
        self.maps.get(&key.map).is_some_and(|route| !route.extent.contains(key.region))
    }

    pub fn is_instance(&self, map: MapId) -> bool {
        self.maps.get(&map).is_some_and(|route| route.info.is_instance())
    }

    /// The maps that are not instances.
    pub fn worlds(&self) -> impl Iterator<Item = &v1::MapInfo> {
        self.maps.values().map(|route| &route.info).filter(|map| !map.is_instance())
    }
}

/// The answer to a request that names a map which is gone.
pub fn map_ended() -> tonic::Status {
    tonic::Status::not_found("the map has been wiped or deleted")
}

/// The answer for a player whose map was deleted when there was no other.
pub fn player_has_no_map() -> tonic::Status {
    tonic::Status::failed_precondition("the player's map has been deleted: log them in again")
}

impl Holders {
    fn of(route: &internal::MapRoute) -> Self {
        if route.extent.is_some() {
            return Self::One(
                route.shares.iter().find(|share| !share.regions.is_empty()).map(|share| share.lease),
            );
        }
        let mut holders = vec![None; REGION_COUNT.into()];
        for share in &route.shares {
            for region in share.regions.iter().copied().filter_map(RegionId::from_index) {
                holders[region.index() as usize] = Some(share.lease);
            }
        }
        Self::Each(holders)
    }
}

impl From<internal::Routes> for RouteTable {
    fn from(routes: internal::Routes) -> Self {
        let index = |route: internal::MapRoute| {
            let (holders, extent) = (Holders::of(&route), route.extent.map(Extent::from).unwrap_or_default());
            let shares = route.shares.iter().map(|share| (share.lease, share.regions.len())).collect();
            route.map.map(|info| {
                (info.id, MapRoute { info, hooks: route.hooks, power: route.power, shares, extent, holders })
            })
        };
        Self {
            version: routes.version,
            timeline: routes.timeline,
            draining: routes.shards.iter().filter(|shard| shard.draining).map(|shard| shard.lease).collect(),
            shards: routes.shards.into_iter().map(|shard| (shard.lease, shard.address)).collect(),
            maps: routes.maps.into_iter().filter_map(index).collect(),
            endings: routes.endings.into_iter().map(|ending| (ending.map_id, ending)).collect(),
        }
    }
}
