//! A level as a map's content.
//!
//! An instance has its home's catalogue, so an item means the same on both. Whatever a player can carry out must
//! be a [`LevelItem`](worldkeep_world::content::LevelItem), which every map knows.

mod fittings;
mod scenery;
#[cfg(test)]
mod tests;

use worldkeep_levelgen::level::{Bounds, Level, METRE, Point, Thing, ThingKind};
use worldkeep_world::{
    Vec3,
    content::{Catalogue, Content, NamedPlace, PlayerSpawn, Settings},
    space::{Extent, RegionId},
};

/// What an instance takes from its home map.
#[derive(Clone, Debug, Default)]
pub struct Home {
    pub settings: Settings,
    pub catalogue: Catalogue,
}

impl From<Content> for Home {
    fn from(Content { settings, catalogue, .. }: Content) -> Self {
        Self { settings, catalogue }
    }
}

/// `mark` goes on the keycards, and must be drawn at random: two instances may well have the same level.
pub fn content(level: &Level, home: &Home, mark: u64) -> Content {
    let starts = level.things.iter().filter(|thing| thing.kind == ThingKind::PlayerStart);
    let mut content = Content {
        // Nothing despawns or decays, so a key that is put down is still there.
        settings: Settings {
            arena: true,
            indoors: true,
            barricade_decay_seconds: 0.0,
            structure_decay_seconds: 0.0,
            ..home.settings.clone()
        },
        catalogue: home.catalogue.clone(),
        player_spawns: starts
            .map(|start| PlayerSpawn { position: metres(start.position), yaw: start.yaw as f32 })
            .collect(),
        places: places(level).collect(),
        ..Content::default()
    };
    scenery::add(level, &mut content);
    fittings::add(level, mark, &mut content);
    content
}

/// The regions that have any of the level's floor, and one more all round.
pub fn extent(level: &Level) -> Extent {
    let corners = level.floors.iter().flat_map(|floor| [floor.bounds.min, floor.bounds.max]).map(metres);
    // The far edge of the world belongs to no region.
    let regions =
        corners.filter_map(|corner| RegionId::containing(corner).or(RegionId::containing(corner - 0.01)));
    Extent::covering(regions.flat_map(|region| region.around(1))).unwrap_or_default()
}

/// Each zone, at its first room, and then the machines, whose objects cannot carry a name.
fn places(level: &Level) -> impl Iterator<Item = NamedPlace> {
    let first_rooms = level.areas.iter().filter(|area| area.letter == 'A');
    let zones = first_rooms
        .map(|area| NamedPlace { name: zone_name(level, area.zone), position: metres(area.position) });
    let machines = level.things.iter().filter(|thing| !matches!(thing.kind, ThingKind::Container { .. }));
    zones.chain(machines.filter(|thing| thing.name.is_some()).map(place_of))
}

fn place_of(thing: &Thing) -> NamedPlace {
    NamedPlace { name: thing.name.clone().unwrap_or_default(), position: metres(thing.position) }
}

/// A layout may give two zones one alias. Their keys then tell them apart.
fn zone_name(level: &Level, zone: u32) -> String {
    let zone = &level.zones[zone as usize];
    match level.zones.iter().filter(|other| other.alias == zone.alias).count() {
        1 => format!("ZONE_{}", zone.alias),
        _ => format!("ZONE_{} ({})", zone.alias, zone.key),
    }
}

fn metres(Point { x, y, z }: Point) -> Vec3 {
    Vec3::new(x as f32, y as f32, z as f32) / METRE as f32
}

/// The middle of a box's underside.
fn base_of(Bounds { min, max }: Bounds) -> Vec3 {
    metres(min).midpoint(metres(Point { y: min.y, ..max }))
}

/// A box's size in the frame of something that is turned by `yaw`, in whole quarters.
fn size_of(Bounds { min, max }: Bounds, yaw: i32) -> Vec3 {
    let (x, y, z) = (max.x - min.x, max.y - min.y, max.z - min.z);
    metres(if yaw % 180 == 0 { Point { x, y, z } } else { Point { x: z, y, z: x } })
}

fn turned(yaw: i32) -> Vec3 {
    Vec3::new(0.0, yaw as f32, 0.0)
}
