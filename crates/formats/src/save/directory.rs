//! Which of a catalogue's kinds a save means. A pack's own ids never count: they are not the game's.

use std::collections::BTreeMap;

use uuid::Uuid;
use worldkeep_world::{
    content::{BarricadeKind, Catalogue, FOREIGN_ASSET_BASE, Role},
    ids::AssetId,
    packed,
};

use super::{AssetRef, Layer, Record};
use crate::assets::derived_ids;

pub struct Directory<'a> {
    catalogue: &'a Catalogue,
    ids: BTreeMap<u16, AssetId>,
    guids: BTreeMap<Uuid, AssetId>,
    /// What the catalogue adds to the game's ids.
    base: u32,
}

impl<'a> Directory<'a> {
    pub fn new(catalogue: &'a Catalogue) -> Self {
        let kinds = || catalogue.items.iter().map(|(&id, kind)| (id, kind));
        let ids: BTreeMap<_, _> =
            kinds().filter(|(_, kind)| kind.legacy_id != 0).map(|(id, kind)| (kind.legacy_id, id)).collect();
        let guids =
            kinds().filter(|(_, kind)| !kind.guid.is_nil()).map(|(id, kind)| (kind.guid, id)).collect();
        let is_the_games = if ids.is_empty() {
            kinds().all(|(id, kind)| id.0 >= FOREIGN_ASSET_BASE || !kind.guid.is_nil())
        } else {
            ids.iter().any(|(&legacy, id)| id.0 == u32::from(legacy))
        };
        Self { catalogue, ids, guids, base: if is_the_games { 0 } else { FOREIGN_ASSET_BASE } }
    }

    pub fn find(&self, asset: AssetRef) -> Option<AssetId> {
        match asset {
            AssetRef::Id(id) => self.ids.get(&id).copied(),
            AssetRef::Guid(guid) => self.guids.get(&guid).copied(),
        }
    }

    /// An unknown asset gets an id that the catalogue does not use: if it can be told, the one that it
    /// will have once it is loaded.
    pub fn id_of(&self, asset: AssetRef) -> AssetId {
        let is_free = |id: &AssetId| !self.catalogue.items.contains_key(id);
        let unknown = || match asset {
            AssetRef::Id(id) => [self.base, FOREIGN_ASSET_BASE]
                .into_iter()
                .map(|base| AssetId(base + u32::from(id)))
                .find(is_free),
            AssetRef::Guid(guid) => derived_ids(guid).map(|id| AssetId(self.base + id.0)).find(is_free),
        };
        self.find(asset).or_else(unknown).unwrap_or(AssetId(0))
    }

    /// The inverse of [`Self::id_of`] for ids.
    pub fn legacy_id(&self, asset: AssetId) -> Option<u16> {
        let is_foreign = asset.0 >= FOREIGN_ASSET_BASE && !self.catalogue.items.contains_key(&asset);
        packed::legacy_id(asset, self.catalogue)
            .filter(|&id| is_foreign || self.id_of(AssetRef::Id(id)) == asset)
    }

    /// What a record is, unless its asset is unknown, belongs in the other file or has another build number.
    pub fn kind_of(&self, record: &Record, layer: Layer) -> Option<&'a BarricadeKind> {
        let kind = self.catalogue.items.get(&self.find(record.asset)?)?.barricade.as_ref()?;
        let belongs = (kind.role == Role::Structure) == (layer == Layer::Structures);
        (belongs && record.build.is_none_or(|build| kind.build == Some(build))).then_some(kind)
    }
}
