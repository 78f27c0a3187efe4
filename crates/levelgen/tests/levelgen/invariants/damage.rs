//! The built-in layout keeps every rule, and each check notices when its level is damaged.

use std::sync::LazyLock;

use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::{
    Options, generate,
    kit::Kit,
    layout::Expedition,
    level::{Door, DoorKind, Item, ItemKind, Level, Lock, Thing, ThingKind, Wall, WallKind},
};

use super::{broken_rules, zone_graph::wanted};
use crate::shapes::build;

static LAYOUT: LazyLock<Expedition> =
    LazyLock::new(|| Layouts::example().buildable().next().unwrap().clone());
static LEVEL: LazyLock<Level> = LazyLock::new(|| build(&LAYOUT, LAYOUT.seeds.build));

#[track_caller]
fn notices(rule: &str, fault: &str, damage: impl FnOnce(&mut Level, &mut Expedition)) {
    let (mut level, mut layout) = (LEVEL.clone(), LAYOUT.clone());
    damage(&mut level, &mut layout);
    let broken = broken_rules(&level, Kit::built_in(), &layout, &wanted(&layout));
    assert!(broken.iter().any(|(id, message)| *id == rule && message.contains(fault)), "{broken:?}");
}

fn door(level: &mut Level, wanted: fn(&Door) -> bool) -> &mut Door {
    level.doors.iter_mut().find(|door| wanted(door)).unwrap()
}

fn thing(level: &mut Level, kind: ThingKind) -> &mut Thing {
    level.things.iter_mut().find(|thing| thing.kind == kind).unwrap()
}

fn item(level: &mut Level, kind: ItemKind) -> &mut Item {
    level.items.iter_mut().find(|item| item.kind == kind).unwrap()
}

fn wall_up(level: &mut Level, wanted: fn(&Door) -> bool) {
    let Door { areas, bounds, .. } = *door(level, wanted);
    level.walls.push(Wall { area: areas[0], kind: WallKind::Wall, bounds });
}

#[test]
fn gen_37_to_41_hold_for_the_built_in_layout() {
    for seed in [LAYOUT.seeds.build, 0, -1, i32::MAX, i32::MIN] {
        assert_eq!(
            broken_rules(&build(&LAYOUT, seed), Kit::built_in(), &LAYOUT, &wanted(&LAYOUT)),
            [],
            "seed {seed}"
        );
    }
}

/// That kit has few markers, so most objects stand on free floor.
#[test]
fn gen_37_to_41_hold_with_the_least_kit_of_the_manual() {
    let manual = include_str!("../../../../../docs/tile-kits.md");
    let kit = Kit::parse(manual.split("```json").nth(1).unwrap().split("```").next().unwrap()).unwrap();
    for seed in 0..3 {
        let mut options = Options::of(&LAYOUT);
        options.seeds.build = seed;
        let level = generate(&LAYOUT, &kit, options).unwrap();
        assert_eq!(broken_rules(&level, &kit, &LAYOUT, &wanted(&LAYOUT)), [], "seed {seed}");
    }
}

#[test]
fn gen_37_notices_another_zone_graph() {
    let notices = |fault, damage: fn(&mut Level, &mut Expedition)| notices("GEN-37", fault, damage);
    notices("enters another zone", |level, _| {
        door(level, |it| it.kind == DoorKind::Security).kind = DoorKind::Weak
    });
    notices("should join", |level, _| wall_up(level, |it| it.kind == DoorKind::Security));
    notices("does not cover", |level, _| {
        let inner = level.doors.iter().filter(|door| door.zones[0] == door.zones[1]);
        level.walls.extend(inner.map(|it| Wall {
            area: it.areas[0],
            kind: WallKind::Wall,
            bounds: it.bounds,
        }));
    });
    notices("the files say", |level, _| {
        door(level, |it| it.kind == DoorKind::Security).kind = DoorKind::Apex
    });
    notices("the files say", |level, _| door(level, |it| it.lock == Lock::Cell).lock = Lock::None);
    notices("the files say", |level, _| level.zones[1].alias += 1);
    notices("the files say", |_, layout| layout.zones.last_mut().unwrap().parent = Some(0));
}

#[test]
fn gen_38_notices_overlaps_and_holes() {
    let notices = |fault, damage: fn(&mut Level)| notices("GEN-38", fault, |level, _| damage(level));
    notices("share the cell", |level| level.tiles[1].cells = level.tiles[0].cells.clone());
    notices("off the grid", |level| level.tiles[1].cells.push([21, 0]));
    notices("leaves its tile", |level| level.tiles[0].cells = vec![[-20, -20]]);
    notices("built twice", |level| level.areas.push(level.areas[0].clone()));
    notices("floors overlap", |level| level.floors.push(level.floors[0]));
    notices("leave the map", |level| level.walls.retain(|wall| wall.kind != WallKind::Cap));
    notices("without their door", |level| level.doors[0].bounds = level.doors[1].bounds);
    notices("leads nowhere", |level| wall_up(level, |it| it.kind == DoorKind::Weak));
    notices("neither a link nor a cap", |level| {
        level.walls.iter_mut().for_each(|it| it.kind = WallKind::Wall)
    });
}

#[test]
fn gen_39_notices_a_wrong_coverage() {
    let notices = |fault, damage: fn(&mut Level, &mut Expedition)| notices("GEN-39", fault, damage);
    notices("should have", |level, layout| layout.zones[0].coverage.min = level.zones[0].coverage + 1);
    notices("should have", |level, layout| {
        let mut plain =
            level.zones.iter().zip(&mut layout.zones).filter(|(built, _)| built.custom_tile.is_none());
        let (built, zone) = plain.find(|(built, _)| built.coverage >= 32).unwrap();
        (zone.coverage.min, zone.coverage.max) = (0, built.coverage - 32);
    });
    notices("claims coverage", |level, _| level.zones[0].coverage += 1);
    notices("miscounts", |level, _| level.areas[0].coverage += 1);
    notices("lettered", |level, _| level.areas[0].letter = 'B');
}

#[test]
fn gen_40_notices_an_order_that_cannot_be_walked() {
    let notices = |fault, damage: fn(&mut Level)| notices("GEN-40", fault, |level, _| damage(level));
    notices("cannot be reached yet", |level| level.opening_order.reverse());
    notices("cannot be reached yet", |level| {
        let behind = door(level, |it| it.lock == Lock::Keycard).clone();
        let holds =
            |it: &&Thing| it.zone == behind.zones[1] && matches!(it.kind, ThingKind::Container { .. });
        let Thing { id, zone, area, position, .. } = *level.things.iter().find(holds).unwrap();
        let key = level.items.iter_mut().find(|item| item.opens == Some(behind.id)).unwrap();
        (key.container, key.zone, key.area, key.position) = (id, zone, area, position);
    });
    notices("does not fit", |level| item(level, ItemKind::Keycard).opens = None);
    notices("asks for", |level| level.opening_order.iter_mut().for_each(|step| step.items.clear()));
    notices("is used twice", |level| {
        level.opening_order.iter_mut().for_each(|it| it.items = it.items.repeat(2))
    });
    notices("no Generator", |level| door(level, |it| it.lock == Lock::Cell).generator = None);
    notices("no Controller", |level| door(level, |it| it.bulkhead_key).controller = Some(0));
    notices("whether every door opens", |level| drop(level.opening_order.pop()));
    notices("cannot be reached", |level| {
        // The last zone to open sinks, and no stairs lead down to it.
        let zone = level.opening_order.last().unwrap().zone;
        let floors = level.floors.iter_mut().filter(|floor| level.areas[floor.area as usize].zone == zone);
        floors.for_each(|floor| floor.bounds.max.y -= 5000);
        level.things.iter_mut().filter(|it| it.zone == zone).for_each(|it| it.position.y -= 5000);
        level.items.iter_mut().filter(|it| it.zone == zone).for_each(|it| it.position.y -= 5000);
        level.stairs.retain(|stairs| level.doors[stairs.door as usize].zones[1] != zone);
    });
}

#[test]
fn gen_40_notices_a_misplaced_object() {
    let notices = |fault, damage: fn(&mut Level)| notices("GEN-40", fault, |level, _| damage(level));
    notices("does not stand", |level| thing(level, ThingKind::Generator).position.x += 12_800);
    notices("does not stand", |level| thing(level, ThingKind::Generator).position.y += 100);
    notices("overlaps", |level| level.things[1].position = level.things[0].position);
    notices("not in a holder", |level| item(level, ItemKind::Health).position.x += 100);
}

#[test]
fn gen_41_notices_wrong_counts_and_names() {
    let notices = |fault, damage: fn(&mut Level, &mut Expedition)| notices("GEN-41", fault, damage);
    notices("terminals", |_, layout| layout.zones[0].terminals.push(Default::default()));
    notices("generators", |level, _| thing(level, ThingKind::Generator).kind = ThingKind::Prop);
    notices("controllers", |level, _| thing(level, ThingKind::Controller).kind = ThingKind::Prop);
    notices("uses of Health", |level, _| item(level, ItemKind::Health).uses += 1);
    notices("of Cell", |_, layout| layout.zones[0].sure_cells += 1);
    notices("where the files put none", |level, _| {
        item(level, ItemKind::Keycard).zone = level.opening_order.last().unwrap().zone;
    });
    notices("overfull", |_, layout| layout.balance.packs_per_container = 1);
    notices("not its index", |level, _| level.things[1].id = 0);
    notices("has no name", |level, _| thing(level, ThingKind::Generator).name = None);
    notices("two things are named", |level, _| level.items[1].name = level.items[0].name.clone());
}
