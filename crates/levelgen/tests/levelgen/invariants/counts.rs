//! GEN-39 and GEN-41: a level has as much of everything as its files ask for.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_levelgen::{
    kit::{AreaSize, Kit},
    layout::{Expedition, Lock, Resource},
    level::{Area, ItemKind, Level, NoteCode, ThingKind},
};

use super::{Verdict, ensure};

fn size_in_kit(level: &Level, kit: &Kit, area: &Area) -> Option<u32> {
    let tile = kit.tiles.iter().find(|tile| tile.id == level.tiles[area.tile as usize].kit_tile)?;
    Some(match tile.areas.iter().find(|it| it.id == area.kit_area)?.size {
        AreaSize::Tiny | AreaSize::Small => 3,
        AreaSize::Medium => 10,
        AreaSize::Large => 20,
        AreaSize::Huge => 32,
    })
}

pub fn check_coverage(level: &Level, kit: &Kit, expedition: &Expedition) -> Verdict {
    for (zone, wanted) in level.zones.iter().zip(&expedition.zones) {
        let areas: Vec<_> = level.areas.iter().filter(|area| area.zone == zone.id).collect();
        let lettered = areas.iter().map(|area| area.letter).eq(('A'..='Z').take(areas.len()));
        ensure!(lettered && !areas.is_empty(), "{} does not have 1 to 26 areas, lettered from A", zone.key);
        // An area that only makes room for a child counts nothing (GEN-27).
        for area in areas.iter().filter(|area| area.coverage > 0) {
            ensure!(
                Some(area.coverage) == size_in_kit(level, kit, area),
                "area {} miscounts its size",
                area.id
            );
        }
        let (sum, range) = (areas.iter().map(|area| area.coverage).sum::<u32>(), wanted.coverage);
        ensure!(sum == zone.coverage, "{} claims coverage {}, and has {sum}", zone.key, zone.coverage);
        let fits = wanted.custom_tile.is_some() || (range.min..range.max + 32).contains(&sum);
        ensure!(fits, "{} has coverage {sum}, and should have {} to {}", zone.key, range.min, range.max);
    }
    Ok(())
}

pub fn check_contents(level: &Level, expedition: &Expedition) -> Verdict {
    ids_and_names(level)?;
    (0..expedition.zones.len()).try_for_each(|zone| zone_contents(level, expedition, zone))?;
    keys(level, expedition)?;
    let mut packs = BTreeMap::<u32, u32>::new();
    for item in level.items.iter().filter(|item| item.kind >= ItemKind::Health) {
        *packs.entry(item.container).or_default() += 1;
    }
    ensure!(
        packs.values().all(|&it| it <= expedition.balance.packs_per_container),
        "a container is overfull"
    );
    Ok(())
}

fn zone_contents(level: &Level, expedition: &Expedition, id: usize) -> Verdict {
    let (zone, key) = (&expedition.zones[id], expedition.zones[id].label());
    let things: Vec<_> = level.things.iter().filter(|thing| thing.zone as usize == id).collect();
    let count = |kind: ThingKind| things.iter().filter(|thing| thing.kind == kind).count();
    let terminals = things.iter().filter(|thing| matches!(thing.kind, ThingKind::Terminal { .. })).count();
    let children = expedition.zones.iter().filter(|child| child.parent == Some(id));
    let cell_locks = children.filter(|child| matches!(child.lock, Lock::Cell { .. })).count();
    for (what, found, wanted) in [
        ("terminals", terminals, zone.terminals.len()),
        ("generators", count(ThingKind::Generator), zone.generators.len() + cell_locks),
        ("generator clusters", count(ThingKind::GeneratorCluster), zone.counts.generator_clusters as usize),
        ("controllers", count(ThingKind::Controller), zone.controllers.len()),
        ("stations", count(ThingKind::Station), zone.stations.len()),
        ("player starts", count(ThingKind::PlayerStart), if id == 0 { 4 } else { 0 }),
    ] {
        ensure!(found == wanted, "{key} has {found} {what}, not {wanted}");
    }
    for (kind, resource) in [
        (ItemKind::Health, Resource::Health),
        (ItemKind::WeaponAmmo, Resource::WeaponAmmo),
        (ItemKind::ToolAmmo, Resource::ToolAmmo),
        (ItemKind::Disinfection, Resource::Disinfection),
    ] {
        let packs = level.items.iter().filter(|item| item.kind == kind && item.zone as usize == id);
        let found: u32 = packs.map(|pack| pack.uses).sum();
        let (multiplier, balance) =
            (zone.resources.get(resource).multiplier, *expedition.balance.per_zone.get(resource));
        let wanted = (5.0 * f64::from(multiplier) * f64::from(balance) / 1e6).round();
        ensure!(f64::from(found) == wanted, "{key} has {found} uses of {kind:?}, not {wanted}");
    }
    Ok(())
}

/// The level has the keys of the files and of the reported repairs, and each lies in one of its candidates.
fn keys(level: &Level, expedition: &Expedition) -> Verdict {
    let zones_of = |candidates: &[worldkeep_levelgen::layout::Candidate]| -> Vec<usize> {
        candidates.iter().map(|candidate| candidate.zone).collect()
    };
    let mut wanted: Vec<(ItemKind, Vec<usize>)> = Vec::new();
    for (id, zone) in expedition.zones.iter().enumerate() {
        wanted.extend((0..zone.sure_cells).map(|_| (ItemKind::Cell, vec![id])));
        match &zone.lock {
            Lock::Keycard { candidates } => wanted.push((ItemKind::Keycard, zones_of(candidates))),
            Lock::Cell { cells, candidates } => {
                wanted.extend((0..*cells).map(|_| (ItemKind::Cell, zones_of(candidates))));
            }
            Lock::None | Lock::Event => {}
        }
    }
    let bulkhead_keys = expedition.layers.iter().flat_map(|layer| &layer.bulkhead_keys);
    wanted.extend(bulkhead_keys.map(|candidates| (ItemKind::BulkheadKey, zones_of(candidates))));
    for note in &level.report.notes {
        let kind = match note.code {
            NoteCode::KeycardAdded => ItemKind::Keycard,
            NoteCode::CellAdded => ItemKind::Cell,
            NoteCode::BulkheadKeyAdded => ItemKind::BulkheadKey,
            _ => continue,
        };
        wanted.push((kind, note.zone.iter().map(|&zone| zone as usize).collect()));
    }

    for kind in [ItemKind::Keycard, ItemKind::Cell, ItemKind::BulkheadKey] {
        let found: Vec<_> =
            level.items.iter().filter(|it| it.kind == kind).map(|it| it.zone as usize).collect();
        let wanted: Vec<_> = wanted.iter().filter(|it| it.0 == kind).map(|it| &it.1[..]).collect();
        ensure!(found.len() == wanted.len(), "there are {} of {kind:?}, not {}", found.len(), wanted.len());
        let mut matched = vec![None; wanted.len()];
        for &zone in &found {
            let fits = assign(zone, &wanted, &mut matched, &mut vec![false; wanted.len()]);
            ensure!(fits, "a {kind:?} lies in zone {zone}, where the files put none");
        }
    }
    Ok(())
}

/// Matches a key in `zone` with a list of candidates, moving earlier keys to other lists if it must.
fn assign(zone: usize, lists: &[&[usize]], matched: &mut [Option<usize>], tried: &mut [bool]) -> bool {
    for (index, list) in lists.iter().enumerate() {
        if list.contains(&zone)
            && !std::mem::replace(&mut tried[index], true)
            && matched[index].is_none_or(|other| assign(other, lists, matched, tried))
        {
            matched[index] = Some(zone);
            return true;
        }
    }
    false
}

fn ids_and_names(level: &Level) -> Verdict {
    fn in_order<T>(list: &[T], id: fn(&T) -> u32) -> bool {
        list.iter().map(id).eq(0..list.len() as u32)
    }
    let rooms = in_order(&level.zones, |it| it.id)
        && in_order(&level.tiles, |it| it.id)
        && in_order(&level.areas, |it| it.id);
    let contents = in_order(&level.doors, |it| it.id)
        && in_order(&level.things, |it| it.id)
        && in_order(&level.items, |it| it.id);
    ensure!(rooms && contents, "an id is not its index");

    for thing in &level.things {
        use ThingKind::*;
        let nameless = matches!(thing.kind, PlayerStart | SmallItemSpawn | BigItemSpawn | Prop | Light);
        ensure!(nameless || thing.name.is_some(), "thing {} has no name", thing.id);
    }
    let doors = level.doors.iter().filter_map(|door| door.name.as_ref());
    let things = level.things.iter().filter_map(|thing| thing.name.as_ref());
    let mut names = BTreeSet::new();
    for name in doors.chain(things).chain(level.items.iter().map(|item| &item.name)) {
        let serial = name.rsplit_once('_').and_then(|(_, serial)| serial.parse::<u32>().ok());
        ensure!(serial.is_some_and(|serial| serial >= 100), "`{name}` has no serial number");
        ensure!(names.insert(name), "two things are named {name}");
    }
    Ok(())
}
