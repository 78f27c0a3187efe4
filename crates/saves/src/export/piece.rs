//! An entity, and which versions of a file can hold it.

use uuid::Uuid;
use worldkeep_formats::save::{
    AssetRef, Container, Directory, FIRST_TRUE_ANGLES, Layer, same_container_form,
};
use worldkeep_world::{
    content::Catalogue,
    entity::{Body, Entity},
};

use crate::provenance::Provenance;

pub struct Piece {
    pub entity: Entity,
    pub provenance: Provenance,
    pub build: Option<u8>,
    id: Option<u16>,
    guid: Option<Uuid>,
}

/// Why a version does not do for a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misfit {
    NotTheGames,
    NoGuid,
    NoId,
    NoBuild,
    StateForm,
    /// This and the next can be written all the same, with a guess.
    Angles,
    VehicleOrder,
}

impl Piece {
    pub fn new(
        entity: Entity,
        provenance: Provenance,
        catalogue: &Catalogue,
        directory: &Directory<'_>,
    ) -> Self {
        let kind = catalogue.items.get(&entity.asset);
        let known_guid = kind.map(|kind| kind.guid).filter(|guid| !guid.is_nil());
        let known_build = kind.and_then(|kind| kind.barricade.as_ref()?.build);
        Self {
            build: provenance.build.map(|build| build as u8).or(known_build),
            id: directory.legacy_id(entity.asset),
            guid: Uuid::from_slice(&provenance.guid).ok().or(known_guid),
            entity,
            provenance,
        }
    }

    /// Vehicles are listed among the barricades.
    pub fn layer(&self) -> Layer {
        if self.entity.body == Body::Structure { Layer::Structures } else { Layer::Barricades }
    }

    pub fn is_vehicle(&self) -> bool {
        matches!(self.entity.body, Body::Vehicle(_))
    }

    /// How `version` names its asset, if it can hold the record at all.
    pub fn asset_in(&self, version: u8) -> Result<AssetRef, Misfit> {
        let layout = self.layer().layout(version);
        let asset = match (self.id, self.guid, layout.guids) {
            (None, None, _) => Err(Misfit::NotTheGames),
            (id, _, false) => id.map(AssetRef::Id).ok_or(Misfit::NoId),
            (_, guid, true) => guid.map(AssetRef::Guid).ok_or(Misfit::NoGuid),
        }?;
        let may_hold_items = self.provenance.undecoded
            && matches!(&self.entity.body, Body::Plain { state } if state.len() > Container::EMPTY_BYTES);
        if layout.builds && self.build.is_none() {
            Err(Misfit::NoBuild)
        } else if may_hold_items && !same_container_form(self.provenance.version as u8, version) {
            Err(Misfit::StateForm)
        } else {
            Ok(asset)
        }
    }

    pub fn misfit(&self, version: u8) -> Option<Misfit> {
        let provenance = &self.provenance;
        if self.is_vehicle() {
            let names_by_id = self.layer().layout(version).vehicle_ids;
            let is_renamed = provenance.version != 0 && provenance.instance_id.is_some() != names_by_id;
            return is_renamed.then_some(Misfit::VehicleOrder);
        }
        // Doors are turned differently in old files, and an unknown asset may be one.
        let is_guess =
            provenance.undecoded && provenance.placement.is_empty() != (version >= FIRST_TRUE_ANGLES);
        self.asset_in(version)
            .err()
            .or((is_guess && self.layer() == Layer::Barricades).then_some(Misfit::Angles))
    }
}

impl Misfit {
    pub fn loses_it(self) -> bool {
        !matches!(self, Self::Angles | Self::VehicleOrder)
    }

    pub fn topic(self) -> &'static str {
        match self {
            Self::NotTheGames => "barricades and structures of assets that the game lacks",
            Self::NoGuid => "records of unknown assets that have an id and no GUID",
            Self::NoId => "records of assets that have a GUID and no id",
            Self::NoBuild => "records of unknown assets that have no build number",
            Self::StateForm => "records of unknown assets whose states are in another version's form",
            Self::Angles => "records of unknown assets whose rotation would be a guess",
            Self::VehicleOrder => "vehicles that their own file named in another way, by order or by id",
        }
    }
}
