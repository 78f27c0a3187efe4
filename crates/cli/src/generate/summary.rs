//! What `generate` prints for people.

use std::fmt::Write;

use worldkeep_levelgen::{
    level::{Door, ItemKind, Level, Lock, ThingKind},
    measure::TreeZone,
};
use worldkeep_runtime::logging::printable;

use crate::output::table;

pub fn level(level: &Level, tree: &[TreeZone]) -> String {
    let key = |zone: u32| level.zones[zone as usize].key.as_str();
    let rows = level.zones.iter().zip(tree).map(|(zone, measured)| {
        let door = level.doors.iter().find(|door| door.kind.separates_zones() && door.zones[1] == zone.id);
        let things = level.things.iter().filter(|thing| thing.zone == zone.id);
        let keys = level.items.iter().filter(|item| {
            item.zone == zone.id
                && [ItemKind::Keycard, ItemKind::Cell, ItemKind::BulkheadKey].contains(&item.kind)
        });
        [
            zone.key.clone(),
            zone.alias.to_string(),
            measured.parent.clone().unwrap_or_default(),
            measured.door.unwrap_or_default().into(),
            door.map(needs).unwrap_or_default(),
            level.areas.iter().filter(|area| area.zone == zone.id).count().to_string(),
            zone.coverage.to_string(),
            things.filter(|thing| matches!(thing.kind, ThingKind::Container { .. })).count().to_string(),
            keys.map(|item| item.name.as_str()).collect::<Vec<_>>().join(" "),
        ]
    });
    let heads = ["ZONE", "ALIAS", "PARENT", "DOOR", "NEEDS", "AREAS", "COVERAGE", "LOCKERS", "KEYS HERE"];
    let title = printable(&format!("{} ({}), seed {}", level.name, level.expedition, level.seeds.build));
    let mut text = format!("{title}\n\n{}\n", table(heads, rows.collect()));

    let order = level.opening_order.iter().map(|step| {
        let items: Vec<_> = step.items.iter().map(|&item| level.items[item as usize].name.as_str()).collect();
        if items.is_empty() {
            key(step.zone).into()
        } else {
            format!("{} ({})", key(step.zone), items.join(", "))
        }
    });
    if !level.opening_order.is_empty() {
        let _ = write!(text, "\nOpening order: {}", order.collect::<Vec<_>>().join(", "));
    }
    for note in &level.report.notes {
        let zone = note.zone.map(|zone| format!(" on {}", key(zone))).unwrap_or_default();
        let _ = write!(text, "\nNote{zone}: {}", printable(&note.message));
    }
    format!("{text}\nHash: {}", level.hash())
}

fn needs(door: &Door) -> String {
    let lock = match door.lock {
        Lock::None => None,
        Lock::Keycard => Some("keycard"),
        Lock::Cell => Some("cell"),
        Lock::Event => Some("event"),
    };
    lock.into_iter().chain(door.bulkhead_key.then_some("bulkhead key")).collect::<Vec<_>>().join(", ")
}

const HEADS: [&str; 8] = ["EXPEDITION", "RESULT", "ZONES", "AREAS", "STEPS", "NOTES", "HASH", "NAME"];

pub type Row = [String; HEADS.len()];

/// `findings` is how many warnings the expedition's files gave.
pub fn built_row(level: &Level, findings: usize) -> Row {
    [
        level.expedition.clone(),
        "built".into(),
        level.zones.len().to_string(),
        level.areas.len().to_string(),
        level.report.room_steps.to_string(),
        (findings + level.report.notes.len()).to_string(),
        level.hash()[..12].into(),
        level.name.clone(),
    ]
}

pub fn unbuilt_row(id: &str, result: String) -> Row {
    let mut row = Row::default();
    (row[0], row[1]) = (id.into(), result);
    row
}

pub fn all(rows: Vec<Row>) -> String {
    table(HEADS, rows)
}
