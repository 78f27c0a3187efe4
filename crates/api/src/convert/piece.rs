//! The rows of level objects, as the rules take them.

use worldkeep_world::{
    ids::EntityId,
    level::{Conversion, Piece},
    space::RegionId,
};

use super::{Invalid, object::map_object, required};
use crate::internal;

impl TryFrom<internal::ObjectRow> for Piece {
    type Error = Invalid;

    fn try_from(row: internal::ObjectRow) -> Result<Self, Invalid> {
        let object = required("object", row.object)?;
        let conversion = |internal::Conversion { entity, ownership, adopt_only }| {
            let ownership = ownership.unwrap_or_default();
            let (owner, group) = (ownership.owner.into(), ownership.group);
            Conversion { entity: EntityId(entity), owner, group, adopt_only }
        };
        Ok(Self {
            object: map_object(&object)?,
            version: object.version,
            born_revision: row.born_revision,
            born_region: required("born_region", RegionId::from_index(row.born_region))?,
            conversion: row.conversion.map(conversion),
            dormant: row.dormant,
        })
    }
}
