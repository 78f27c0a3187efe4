//! The names and locks of a level's fixed parts.

use worldkeep_world::{
    content::{Fitting, Key, Lock, NamedPlace},
    ids::AssetId,
};

use crate::v1;

impl From<&Fitting> for v1::Fitting {
    fn from(fitting: &Fitting) -> Self {
        let key = |key: &Key| v1::Key {
            asset: key.asset.0,
            state: key.state.clone().into(),
            used_up: key.used_up,
            machine: key.site.as_ref().map(|site| site.name.clone()).unwrap_or_default(),
            machine_position: key.site.as_ref().map(|site| site.position.into()),
        };
        Self {
            name: fitting.name.clone(),
            places: fitting.places.clone(),
            locks: fitting.locks.iter().map(|lock| v1::Lock { key: lock.key().map(key) }).collect(),
        }
    }
}

impl From<v1::Fitting> for Fitting {
    fn from(v1::Fitting { name, places, locks }: v1::Fitting) -> Self {
        let keyed = |v1::Key { asset, state, used_up, machine, machine_position }| {
            let site = machine_position.map(|at| NamedPlace { name: machine, position: at.into() });
            Lock::Key(Key { asset: AssetId(asset), state: state.to_vec(), used_up, site })
        };
        let locks = locks.into_iter().map(|lock| lock.key.map_or(Lock::Event, keyed)).collect();
        Self { name, places, locks }
    }
}
