//! Puts keys and resource packs into containers. Only SessionSeed decides here (GEN-31, GEN-33).

use crate::{
    furnish::{Purpose, Wish},
    layout::{Expedition, Resource, ZoneId},
    level::{Item, ItemKind, Level, NoteCode, Opening},
    locks::{Key, KeyKind, Locks, Origin, Placement},
    random::Stream,
    shell::Ids,
};

/// Draws the zone of every key, and reports the keys that were added or are too few.
pub(crate) fn draw_keys(level: &mut Level, expedition: &Expedition, locks: &Locks) -> Placement {
    let base = Stream::new("keys").with(level.seeds.session);
    let placement = locks.place(|key, attempt| {
        key_stream(base.clone(), expedition, key).with(attempt).below(key.candidates.len())
    });
    for (key, lies) in locks.keys.iter().zip(&placement.keys) {
        let Origin::Repair(behind) = key.origin else { continue };
        let (code, what) = match key.kind {
            KeyKind::Keycard(_) => (NoteCode::KeycardAdded, "a keycard"),
            KeyKind::Cell => (NoteCode::CellAdded, "a cell"),
            KeyKind::BulkheadKey => (NoteCode::BulkheadKeyAdded, "a bulkhead key"),
        };
        let message =
            format!("{what} was added, since {} could never open", expedition.zones[behind].label());
        level.report.note(code, Some(lies.zone), message);
    }
    if !placement.shut.is_empty() {
        let shut: Vec<_> = placement.shut.iter().map(|&zone| expedition.zones[zone].label()).collect();
        let message =
            format!("one run cannot open every zone: the opening order leaves out {}", shut.join(", "));
        level.report.note(NoteCode::TooFewKeys, None, message);
    }
    placement
}

fn key_stream(base: Stream, expedition: &Expedition, key: &Key) -> Stream {
    let of_zone = |label, zone: ZoneId| base.clone().with_text(label).with_zone(&expedition.zones[zone]);
    let origin = match key.origin {
        Origin::Lock(zone) => of_zone("lock", zone),
        Origin::Pickup(zone) => of_zone("pickup", zone),
        Origin::Repair(zone) => of_zone("repair", zone),
        Origin::Layer(layer) => base.clone().with_text(layer.name()),
    };
    origin.with(item_kind(key.kind) as u8).with(key.position)
}

fn item_kind(key: KeyKind) -> ItemKind {
    match key {
        KeyKind::Keycard(_) => ItemKind::Keycard,
        KeyKind::Cell => ItemKind::Cell,
        KeyKind::BulkheadKey => ItemKind::BulkheadKey,
    }
}

/// A zone's wishes, each with the thing that it became.
pub(crate) type Granted = Vec<(Wish, u32)>;

/// Lays the keys where they were drawn, and writes the opening order. A key's index is its item's id.
pub(crate) fn add_keys(
    level: &mut Level,
    ids: &Ids,
    locks: &Locks,
    placement: &Placement,
    granted: &[Granted],
) {
    for (index, (key, lies)) in locks.keys.iter().zip(&placement.keys).enumerate() {
        let is_its_place = |(wish, _): &&(Wish, u32)| {
            [Purpose::KeyContainer(index), Purpose::CellSpawn(index)].contains(&wish.purpose)
                && wish.spot.weights == lies.weights
        };
        let (_, container) =
            granted[lies.zone].iter().find(is_its_place).expect("each candidate has a place");
        let opens = if let KeyKind::Keycard(zone) = key.kind { ids.entrances[zone] } else { None };
        add(level, item_kind(key.kind), 1, opens, *container);
    }
    level.opening_order = (placement.order.iter())
        .map(|step| Opening {
            door: ids.entrances[step.zone].expect("the elevator's zone has no step"),
            zone: step.zone as u32,
            items: step.key.into_iter().chain(step.bulkhead_key).map(|key| key as u32).collect(),
        })
        .collect();
}

/// Splits a zone's resources into packs, and shares those out among its containers.
pub(crate) fn add_packs(level: &mut Level, expedition: &Expedition, zone: ZoneId, granted: &Granted) {
    struct Shelf {
        thing: u32,
        purpose: Purpose,
        items: u32,
    }
    let balance = &expedition.balance;
    let shelf = |&(Wish { purpose, .. }, thing): &(Wish, u32)| match purpose {
        Purpose::Supplies(_) => Some(Shelf { thing, purpose, items: 0 }),
        Purpose::KeyContainer(key) => {
            Some(Shelf { thing, purpose, items: u32::from(level.items[key].container == thing) })
        }
        _ => None,
    };
    let mut shelves: Vec<_> = granted.iter().filter_map(shelf).collect();
    for resource in Resource::ALL {
        let kind = match resource {
            Resource::Health => ItemKind::Health,
            Resource::WeaponAmmo => ItemKind::WeaponAmmo,
            Resource::ToolAmmo => ItemKind::ToolAmmo,
            Resource::Disinfection => ItemKind::Disinfection,
        };
        let stream = Stream::new("packs").with(level.seeds.session);
        let mut stream = stream.with_zone(&expedition.zones[zone]).with(resource as u8);
        let mut left = expedition.uses(zone, resource);
        while left > 0 {
            let uses = stream.pick(&balance.pack_uses).unwrap_or(left).min(left);
            left -= uses;
            let reuse = stream.chance(balance.reuse_container_chance);
            // The resource's own containers stand where its weights wish.
            let is_best = |shelf: &Shelf| {
                if reuse {
                    shelf.items > 0
                } else {
                    shelf.items == 0 && shelf.purpose == Purpose::Supplies(resource)
                }
            };
            let mut draw = |suits: &dyn Fn(&Shelf) -> bool| {
                let has_room = |shelf: &Shelf| shelf.items < balance.packs_per_container;
                stream.weighted(shelves.iter().map(|shelf| u32::from(has_room(shelf) && suits(shelf))))
            };
            let drawn = draw(&is_best)
                .or_else(|| draw(&|shelf| shelf.purpose == Purpose::Supplies(resource)))
                .or_else(|| draw(&|_| true))
                .expect("a zone has containers for the worst case");
            shelves[drawn].items += 1;
            add(level, kind, uses, None, shelves[drawn].thing);
        }
    }
}

fn add(level: &mut Level, kind: ItemKind, uses: u32, opens: Option<u32>, container: u32) {
    let holder = &level.things[container as usize];
    let (id, zone, area, position) = (level.items.len() as u32, holder.zone, holder.area, holder.position);
    level.items.push(Item { id, name: String::new(), kind, uses, opens, container, zone, area, position });
}
