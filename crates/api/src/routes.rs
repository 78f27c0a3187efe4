//! The routes, indexed for look-ups.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_world::space::{REGION_COUNT, RegionId};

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
}

#[derive(Debug)]
pub struct MapRoute {
    pub info: v1::MapInfo,
    pub hooks: Option<internal::Hooks>,
    pub power: Option<internal::PowerLead>,
    /// How many regions each of the map's shards is to hold.
    pub shares: BTreeMap<LeaseId, usize>,
    /// By region index.
    holders: Vec<Option<LeaseId>>,
}

impl RouteTable {
    /// The lease that should hold a region. It may not have loaded it yet.
    pub fn holder(&self, key: RegionKey) -> Option<LeaseId> {
        self.maps.get(&key.map)?.holders[key.region.index() as usize]
    }
}

impl From<internal::Routes> for RouteTable {
    fn from(routes: internal::Routes) -> Self {
        let index = |route: internal::MapRoute| {
            let mut holders = vec![None; REGION_COUNT.into()];
            let shares = route.shares.iter().map(|share| (share.lease, share.regions.len())).collect();
            for share in route.shares {
                for region in share.regions.into_iter().filter_map(RegionId::from_index) {
                    holders[region.index() as usize] = Some(share.lease);
                }
            }
            route.map.map(|info| {
                (info.id, MapRoute { info, hooks: route.hooks, power: route.power, shares, holders })
            })
        };
        Self {
            version: routes.version,
            timeline: routes.timeline,
            draining: routes.shards.iter().filter(|shard| shard.draining).map(|shard| shard.lease).collect(),
            shards: routes.shards.into_iter().map(|shard| (shard.lease, shard.address)).collect(),
            maps: routes.maps.into_iter().filter_map(index).collect(),
        }
    }
}
