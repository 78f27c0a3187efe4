//! Names doors, then things, then items (GEN-34), so that no item shifts the name of a fixed object.

use crate::{
    level::{DoorKind, ItemKind, Level, ThingKind},
    serials::Serials,
};

pub(crate) fn name_doors(level: &mut Level, serials: &mut Serials) {
    for door in &mut level.doors {
        let kind = match door.kind {
            DoorKind::Opening => continue,
            DoorKind::Weak => "DOOR",
            DoorKind::Security => "SEC_DOOR",
            DoorKind::Apex => "APEX_DOOR",
            DoorKind::Bulkhead => "BULKHEAD",
        };
        door.name = Some(serials.name(kind));
    }
}

pub(crate) fn name_things(level: &mut Level, serials: &mut Serials) {
    for thing in &mut level.things {
        let kind = match &mut thing.kind {
            ThingKind::Terminal { address, code } => {
                (*address, *code) = serials.uplink();
                "TERMINAL"
            }
            ThingKind::Generator => "GENERATOR",
            ThingKind::GeneratorCluster => "GENERATOR_CLUSTER",
            ThingKind::Controller => "CONTROLLER",
            ThingKind::Station => "STATION",
            ThingKind::Container { .. } => "LOCKER",
            ThingKind::PlayerStart
            | ThingKind::SmallItemSpawn
            | ThingKind::BigItemSpawn
            | ThingKind::Prop
            | ThingKind::Light => continue,
        };
        thing.name = Some(serials.name(kind));
    }
}

pub(crate) fn name_items(level: &mut Level, serials: &mut Serials) {
    for item in &mut level.items {
        item.name = serials.name(match item.kind {
            ItemKind::Keycard => "KEY",
            ItemKind::Cell => "CELL",
            ItemKind::BulkheadKey => "BULKHEAD_KEY",
            ItemKind::Health => "HEALTH_PACK",
            ItemKind::WeaponAmmo => "AMMO_PACK",
            ItemKind::ToolAmmo => "TOOL_PACK",
            ItemKind::Disinfection => "DISINFECTION_PACK",
        });
    }
}
