//! Reads the zone tree off a level's floors, walls and doors (GEN-37).

mod index;

use serde::Serialize;

use self::index::Index;
use crate::{
    layout::Expedition,
    level::{Door, DoorKind, Level, Lock, ThingKind},
};

/// One zone of a tree, in the words of layout files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TreeZone {
    /// Such as `main:3`.
    pub zone: String,
    pub parent: Option<String>,
    pub alias: i64,
    /// `security`, `apex` or `bulkhead`.
    pub door: Option<&'static str>,
    /// The `PuzzleType`.
    pub lock: &'static str,
    pub bulkhead_key: bool,
}

/// Why a level's geometry is no tree of zones.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("zone {zone} {fault}")]
pub struct NoTree {
    pub zone: String,
    pub fault: &'static str,
}

/// The tree that a layout asks for.
pub fn planned_tree(expedition: &Expedition) -> Vec<TreeZone> {
    (expedition.zones.iter().enumerate())
        .map(|(id, zone)| TreeZone {
            zone: zone.label(),
            parent: zone.parent.map(|parent| expedition.zones[parent].label()),
            alias: zone.alias.into(),
            door: zone.parent.map(|_| zone.door.name()),
            lock: zone.lock.puzzle_type(),
            bulkhead_key: expedition.needs_bulkhead_key(id),
        })
        .collect()
}

/// The tree that a generated level has. With the zones' doors shut, the floors fall into regions. Each must
/// be one whole zone, and its parent is the region from which a walk from the players' start first reaches
/// it. What a door says of its own areas and zones is not used.
pub fn measure_tree(level: &Level) -> Result<Vec<TreeZone>, NoTree> {
    let fault = |zone: usize, fault| NoTree { zone: level.zones[zone].key.clone(), fault };
    let zone_of = |floor: usize| level.areas[level.floors[floor].area as usize].zone as usize;
    let index = Index::new(level);

    let mut regions = Regions((0..level.floors.len()).collect());
    for (a, b) in index.joined_floors() {
        if zone_of(a) != zone_of(b) {
            return Err(fault(zone_of(a).max(zone_of(b)), "is open to another zone"));
        }
        regions.join(a, b);
    }
    let mut region_of_zone = vec![None; level.zones.len()];
    for floor in 0..level.floors.len() {
        let region = regions.find(floor);
        if *region_of_zone[zone_of(floor)].get_or_insert(region) != region {
            return Err(fault(zone_of(floor), "is in pieces"));
        }
    }

    let zone_at = |x, z| index.floor_at(x, z).map(zone_of);
    let mut doors = vec![Vec::new(); level.zones.len()];
    for door in level.doors.iter().filter(|door| door.kind.separates_zones()) {
        let (middle, [x, z]) = (door.bounds.base(), door.facing.step());
        if let (Some(a), Some(b)) = (zone_at(middle.x - x, middle.z - z), zone_at(middle.x + x, middle.z + z))
        {
            doors[a].push((door, b));
            doors[b].push((door, a));
        }
    }
    let start = level.things.iter().find(|thing| thing.kind == ThingKind::PlayerStart);
    let start = start.and_then(|thing| zone_at(thing.position.x, thing.position.z));
    let mut tree: Vec<Option<TreeZone>> = vec![None; level.zones.len()];
    let mut reached: Vec<(usize, Option<(&Door, usize)>)> =
        start.map(|zone| (zone, None)).into_iter().collect();
    while let Some((zone, entrance)) = reached.pop() {
        if tree[zone].replace(describe(level, zone, entrance)).is_some() {
            return Err(fault(zone, "has two entrances"));
        }
        let onward = doors[zone].iter().filter(|(door, _)| entrance.is_none_or(|(by, _)| by.id != door.id));
        reached.extend(onward.map(|&(door, behind)| (behind, Some((door, zone)))));
    }
    tree.into_iter()
        .enumerate()
        .map(|(id, zone)| zone.ok_or_else(|| fault(id, "cannot be reached")))
        .collect()
}

fn describe(level: &Level, zone: usize, entrance: Option<(&Door, usize)>) -> TreeZone {
    let door = entrance.map(|(door, _)| door);
    TreeZone {
        zone: level.zones[zone].key.clone(),
        parent: entrance.map(|(_, parent)| level.zones[parent].key.clone()),
        alias: level.zones[zone].alias,
        door: door.map(|door| match door.kind {
            DoorKind::Apex => "apex",
            DoorKind::Bulkhead => "bulkhead",
            _ => "security",
        }),
        lock: match door.map_or(Lock::None, |door| door.lock) {
            Lock::None => "None",
            Lock::Keycard => "Keycard_SecurityBox",
            Lock::Cell => "PowerGenerator_And_PowerCell",
            Lock::Event => "Locked_No_Key",
        },
        bulkhead_key: door.is_some_and(|door| door.bulkhead_key && door.controller.is_some()),
    }
}

/// A union-find over floors.
struct Regions(Vec<usize>);

impl Regions {
    fn find(&mut self, mut floor: usize) -> usize {
        while self.0[floor] != floor {
            self.0[floor] = self.0[self.0[floor]];
            floor = self.0[floor];
        }
        floor
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a] = b;
    }
}
