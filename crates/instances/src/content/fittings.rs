//! What players change: doors and lockers, as buildables with their locks and items, and the items on the floor.

use std::collections::BTreeMap;

use worldkeep_levelgen::level::{self, Door, DoorKind, Item, Latch, Level, Point, Thing, ThingKind};
use worldkeep_world::{
    Vec3,
    content::{
        BarricadeKind, Buildable, Content, FIRST_BUILDABLE_ID, Fitting, FixedItem, Furnishing, ItemKind, Key,
        LEVEL_ASSET_BASE, LevelItem, Lock, LooseItem, ObjectOrigin, Role, Size, StorageKind,
    },
    ids::AssetId,
};

use super::{base_of, metres, place_of, scenery::block, size_of, turned, zone_name};

const FIRST_OWN_ASSET: u32 = LEVEL_ASSET_BASE + 256;
const HEALTH: u32 = 100;
/// In cells, unless a locker needs more.
const LOCKER_SIDE: u16 = 4;

struct Fittings<'a> {
    level: &'a Level,
    mark: u64,
    content: &'a mut Content,
}

pub(super) fn add(level: &Level, mark: u64, content: &mut Content) {
    let mut fittings = Fittings { level, mark, content };
    for door in level.doors.iter().filter(|door| door.kind != DoorKind::Opening) {
        fittings.add_door(door);
    }
    let mut held = BTreeMap::<u32, Vec<FixedItem>>::new();
    for item in &level.items {
        held.entry(item.container).or_default().push(fittings.item(item));
    }
    for thing in &level.things {
        let items = held.remove(&thing.id).unwrap_or_default();
        if let ThingKind::Container { latch } = thing.kind {
            fittings.add_locker(thing, latch, items);
        } else {
            let loose = items.into_iter().map(|item| LooseItem { item, position: metres(thing.position) });
            fittings.content.loose_items.extend(loose);
        }
    }
}

impl Fittings<'_> {
    /// It stands on the higher of its two floors.
    fn add_door(&mut self, door: &Door) {
        let (level, yaw) = (self.level, door.facing.yaw());
        let stairs = level.stairs.iter().find(|stairs| stairs.door == door.id);
        let sill = stairs.map_or(door.bounds.min.y, |stairs| stairs.bounds.max.y);
        let rise = metres(Point { y: sill - door.bounds.min.y, ..Point::default() });
        let size = size_of(door.bounds, yaw);
        let boxes = vec![block(Vec3::Y * size.y / 2.0 - rise, size)];
        let kind = BarricadeKind { role: Role::Door, boxes, ..BarricadeKind::default() };
        let asset = self.asset(door.model.as_deref().unwrap_or("Door"), door.latch, kind);
        let fitting = Fitting {
            name: door.name.clone().unwrap_or_default(),
            places: door.zones.map(|zone| zone_name(level, zone)).into(),
            locks: self.locks(door),
        };
        self.place(asset, base_of(door.bounds) + rise, yaw, Furnishing { fitting, items: Vec::new() });
    }

    /// GEN-30.
    fn locks(&self, door: &Door) -> Vec<Lock> {
        let fed = |item: LevelItem, machine: Option<u32>| {
            let site = machine.map(|thing| place_of(&self.level.things[thing as usize]));
            Lock::Key(Key { asset: item.asset(), state: Vec::new(), used_up: true, site })
        };
        let own = match door.lock {
            level::Lock::None => None,
            level::Lock::Event => Some(Lock::Event),
            level::Lock::Cell => Some(fed(LevelItem::Cell, door.generator)),
            level::Lock::Keycard => {
                let keycard = self.level.items.iter().find(|item| item.opens == Some(door.id));
                let FixedItem { asset, state, .. } =
                    self.item(keycard.expect("each lock brings its keycard"));
                Some(Lock::Key(Key { asset, state, used_up: false, site: None }))
            }
        };
        own.into_iter()
            .chain(door.bulkhead_key.then(|| fed(LevelItem::BulkheadKey, door.controller)))
            .collect()
    }

    fn add_locker(&mut self, locker: &Thing, latch: Latch, items: Vec<FixedItem>) {
        // All that a level puts in lockers covers one cell.
        let rows = items.len().div_ceil(LOCKER_SIDE.into()) as u16;
        let role = Role::Storage(StorageKind {
            size: Size { width: LOCKER_SIDE, height: rows.max(LOCKER_SIDE) },
            display: false,
            closes_out_of_range: true,
            players_can_open: true,
            deletes_items_on_destroy: false,
            default_items: Vec::new(),
        });
        let asset = self.asset("Locker", latch, BarricadeKind { role, ..BarricadeKind::default() });
        let (name, places) =
            (locker.name.clone().unwrap_or_default(), vec![zone_name(self.level, locker.zone)]);
        let fitting = Fitting { name, places, locks: Vec::new() };
        self.place(asset, metres(locker.position), locker.yaw, Furnishing { fitting, items });
    }

    /// Its state is its name. A keycard's goes on with the instance's mark.
    fn item(&self, item: &Item) -> FixedItem {
        let kind = match item.kind {
            level::ItemKind::Keycard => LevelItem::Keycard,
            level::ItemKind::Cell => LevelItem::Cell,
            level::ItemKind::BulkheadKey => LevelItem::BulkheadKey,
            level::ItemKind::Health => LevelItem::Health,
            level::ItemKind::WeaponAmmo => LevelItem::WeaponAmmo,
            level::ItemKind::ToolAmmo => LevelItem::ToolAmmo,
            level::ItemKind::Disinfection => LevelItem::Disinfection,
        };
        let state = match kind {
            LevelItem::Keycard => format!("{}#{:016x}", item.name, self.mark),
            _ => item.name.clone(),
        };
        FixedItem { asset: kind.asset(), amount: item.uses, state: state.into() }
    }

    /// The asset of this name and shape, which is added if it is new.
    fn asset(&mut self, name: &str, latch: Latch, kind: BarricadeKind) -> AssetId {
        let category = match latch {
            Latch::None => "fitting",
            Latch::Melee => "melee_latch",
            Latch::Hack => "hack_latch",
        };
        let wanted = ItemKind {
            name: name.into(),
            category: category.into(),
            // No other map knows it, so it must never be in a bag.
            pro: true,
            barricade: Some(BarricadeKind { health: HEALTH, ..kind }),
            ..ItemKind::default()
        };
        let items = &mut self.content.catalogue.items;
        let suits = |asset: &AssetId| items.get(asset).is_none_or(|known| *known == wanted);
        let asset = (FIRST_OWN_ASSET..=u32::MAX).map(AssetId).find(suits).expect("a level has fewer shapes");
        items.insert(asset, wanted);
        asset
    }

    fn place(&mut self, asset: AssetId, position: Vec3, yaw: i32, furnishing: Furnishing) {
        let id = FIRST_BUILDABLE_ID + self.content.buildables.len() as u64;
        let buildable = Buildable::new(asset, position, turned(yaw));
        self.content.buildables.push(Buildable { origin: ObjectOrigin::Automatic, ..buildable });
        self.content.furnishings.insert(id, furnishing);
    }
}
