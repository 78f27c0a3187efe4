//! GEN-37: the zone graph, measured from floors, walls and doors.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use worldkeep_levelgen::{
    layout::Expedition,
    level::{Door, DoorKind, Level, Lock, ThingKind},
};

use super::{Verdict, ensure, raster::Raster};

/// The graph that a parsed layout asks for.
pub fn wanted(expedition: &Expedition) -> Vec<Value> {
    let zones = &expedition.zones;
    let node = |zone: &worldkeep_levelgen::layout::Zone| {
        let parent = zone.parent.map(|parent| &zones[parent]);
        let door = parent.map(|_| zone.door.name());
        json!({
            "zone": zone.label(),
            "parent": parent.map(|parent| parent.label()),
            "alias": zone.alias,
            "door": door,
            "lock": zone.lock.puzzle_type(),
            "bulkhead_key": door == Some("bulkhead") && parent.is_some_and(|it| !it.controllers.is_empty()),
        })
    };
    zones.iter().map(node).collect()
}

pub fn check(level: &Level, raster: &Raster, wanted: &[Value]) -> Verdict {
    let measured = tree(level, &doors_between_fills(level, raster)?, raster)?;
    ensure!(measured.len() == wanted.len(), "{} zones are reached, not {}", measured.len(), wanted.len());
    for node in wanted {
        let found = measured.iter().find(|found| found["zone"] == node["zone"]);
        ensure!(found == Some(node), "the files say {node}, and the level has {}", json!(found));
    }
    Ok(())
}

/// Fills the floor with the zones' doors shut. Returns the zones that each of those doors has on its sides.
fn doors_between_fills(level: &Level, raster: &Raster) -> Verdict<BTreeMap<u32, BTreeSet<u32>>> {
    let zone_at = |at: usize| level.areas[raster.square(at).area as usize].zone;
    let shut = |door: &u32| !matches!(level.doors[*door as usize].kind, DoorKind::Opening | DoorKind::Weak);
    let mut filled = vec![false; raster.points()];
    let (mut zones, mut doors) = (BTreeSet::new(), BTreeMap::<u32, BTreeSet<u32>>::new());
    for &start in &raster.open {
        if std::mem::replace(&mut filled[start], true) {
            continue;
        }
        let (zone, mut escape) = (zone_at(start), None);
        raster.flood(start, |_, next, step| {
            if let Some(door) = step.door.filter(shut) {
                doors.entry(door).or_default().insert(zone);
                return false;
            }
            if zone_at(next) != zone {
                escape = Some(next);
            }
            !std::mem::replace(&mut filled[next], true)
        });
        let key = &level.zones[zone as usize].key;
        if let Some(at) = escape {
            return Err(format!("a fill of {key} enters another zone at {}", raster.place(at)));
        }
        ensure!(zones.insert(zone), "a fill of {key} does not cover {}", raster.place(start));
    }
    for door in level.doors.iter().filter(|door| shut(&door.id)) {
        let sides = doors.get(&door.id);
        let joins = sides.is_some_and(|sides| sides.len() == 2 && *sides == door.zones.into());
        ensure!(joins, "door {} should join the zones {:?}, and joins {sides:?}", door.id, door.zones);
    }
    Ok(doors)
}

/// Follows the doors outward from where the players start.
fn tree(level: &Level, doors: &BTreeMap<u32, BTreeSet<u32>>, raster: &Raster) -> Verdict<Vec<Value>> {
    let start = level.things.iter().find(|thing| thing.kind == ThingKind::PlayerStart);
    let start = start.and_then(|start| raster.point(start.position.x, start.position.z));
    let first = level.areas[raster.square(start.ok_or("players start nowhere")?).area as usize].zone;

    let (mut nodes, mut seen) = (Vec::new(), BTreeSet::new());
    let mut frontier: Vec<(u32, Option<(u32, &Door)>)> = vec![(first, None)];
    while let Some((id, way_in)) = frontier.pop() {
        let (zone, entrance) = (&level.zones[id as usize], way_in.map(|(_, door)| door));
        ensure!(seen.insert(id), "two doors lead into {}", zone.key);
        ensure!(entrance.is_none_or(|door| door.zones[1] == id), "the door into {} faces out", zone.key);
        nodes.push(json!({
            "zone": zone.key,
            "parent": way_in.map(|(parent, _)| &level.zones[parent as usize].key),
            "alias": zone.alias,
            "door": entrance.map(|door| door.kind),
            "lock": match entrance.map_or(Lock::None, |door| door.lock) {
                Lock::None => "None",
                Lock::Keycard => "Keycard_SecurityBox",
                Lock::Cell => "PowerGenerator_And_PowerCell",
                Lock::Event => "Locked_No_Key",
            },
            "bulkhead_key": entrance.is_some_and(|door| door.bulkhead_key),
        }));
        for (&door, sides) in doors {
            if sides.contains(&id) && entrance.is_none_or(|entrance| entrance.id != door) {
                let beyond = sides.iter().filter(|&&side| side != id);
                frontier.extend(beyond.map(|&side| (side, Some((id, &level.doors[door as usize])))));
            }
        }
    }
    Ok(nodes)
}
