//! What each seed may move (GEN-7, GEN-9, GEN-22, GEN-42).

use std::collections::BTreeSet;

use serde_json::{Value, json};
use worldkeep_levelgen::{
    Options, generate,
    kit::Kit,
    layout::{Expedition, Zone},
    level::{Level, Seeds, Thing, ThingKind},
};

use crate::{building::example, shapes::build};

fn class(thing: &Thing) -> &'static str {
    match thing.kind {
        ThingKind::Prop => "props",
        ThingKind::Light => "lights",
        _ => "function objects",
    }
}

/// The parts in which two levels differ.
fn differences(a: &Level, b: &Level) -> BTreeSet<&'static str> {
    let parts = |level: &Level| -> Vec<(&'static str, Value)> {
        let things = |name| {
            let things = level.things.iter().filter(|thing| class(thing) == name);
            (name, json!(things.map(|thing| Thing { look: 0, ..thing.clone() }).collect::<Vec<_>>()))
        };
        let Level { zones, tiles, areas, floors, walls, doors, stairs, .. } = level;
        vec![
            ("rooms", json!([zones, tiles, areas, floors, walls, doors, stairs])),
            things("function objects"),
            things("props"),
            things("lights"),
            ("items", json!([level.items, level.opening_order])),
            ("looks", json!(level.things.iter().map(|thing| thing.look).collect::<Vec<_>>())),
        ]
    };
    parts(a).into_iter().zip(parts(b)).filter(|(a, b)| a != b).map(|((name, _), _)| name).collect()
}

#[test]
fn gen_7_gen_42_each_seed_moves_only_what_is_its_own() {
    let expedition = example();
    let with = |seeds| generate(&expedition, Kit::built_in(), Options { seeds, strict: false }).unwrap();
    for build in 0..3 {
        let seeds = Seeds { build, ..Seeds::default() };
        let base = with(seeds);
        for (changed, moved) in [
            (Seeds { light_offset: 1, ..seeds }, &["lights"][..]),
            (Seeds { standard_marker_offset: 1, ..seeds }, &["props"]),
            (Seeds { function_marker_offset: 1, ..seeds }, &["function objects", "items"]),
            (Seeds { session: 1, ..seeds }, &["items"]),
            (Seeds { host: 1, ..seeds }, &["looks"]),
        ] {
            assert_eq!(differences(&base, &with(changed)), moved.iter().copied().collect(), "{changed:?}");
        }
        assert!(differences(&base, &with(Seeds { build: -1 - build, ..seeds })).contains("rooms"));
    }
}

#[test]
fn gen_9_the_expedition_supplies_the_build_seed_and_three_offsets() {
    let mut expedition = example();
    let own = &mut expedition.seeds;
    (own.build, own.function_markers, own.standard_markers, own.lights) = (i32::MIN, 2, 3, i32::MAX);
    let seeds = generate(&expedition, Kit::built_in(), Options::of(&expedition)).unwrap().seeds;
    let offsets = (seeds.function_marker_offset, seeds.standard_marker_offset, seeds.light_offset);
    assert_eq!((seeds.build, offsets), (i32::MIN, (2, 3, i32::MAX)));
}

fn changed(expedition: &Expedition, zone: usize, change: impl Fn(&mut Zone)) -> Expedition {
    let mut expedition = expedition.clone();
    change(&mut expedition.zones[zone]);
    expedition
}

#[test]
fn gen_42_marker_and_light_subseeds_stay_in_their_zone() {
    let expedition = example();
    let base = build(&expedition, 1);
    for zone in 0..expedition.zones.len() {
        let markers = build(&changed(&expedition, zone, |zone| zone.marker_sub_seed += 1), 1);
        let lights = build(&changed(&expedition, zone, |zone| zone.lights_sub_seed += 1), 1);
        assert!(differences(&base, &markers).is_subset(&["function objects", "items", "props"].into()));
        assert!(differences(&base, &lights).is_subset(&["lights"].into()));
        assert!(base.things != markers.things);
        for other in [markers, lights] {
            let moved = base.things.iter().zip(&other.things).filter(|(a, b)| a != b).map(|(a, _)| a.zone);
            let carried = base.items.iter().zip(&other.items).filter(|(a, b)| a != b).map(|(a, _)| a.zone);
            assert!(moved.chain(carried).all(|moved| moved as usize == zone));
        }
    }
}

#[test]
fn gen_42_a_subseed_leaves_earlier_zones_alone_unless_they_are_reported_as_rebuilt() {
    let expedition = example();
    let rooms = |level: &Level, zone: usize| -> Vec<_> {
        let here = |area: u32| level.areas[area as usize].zone as usize == zone;
        level.floors.iter().filter(|floor| here(floor.area)).map(|floor| floor.bounds).collect()
    };
    let (mut compared, mut rerolled) = (0, 0);
    for seed in 0..3 {
        let base = build(&expedition, seed);
        for zone in 1..expedition.zones.len() {
            let other = build(&changed(&expedition, zone, |zone| zone.sub_seed += 1), seed);
            rerolled += usize::from(rooms(&base, zone) != rooms(&other, zone));
            let is_rebuilt =
                |level: &Level, zone| level.report.level_attempts > 1 || level.report.zone_attempts[zone] > 1;
            for earlier in
                (0..zone).filter(|&earlier| !is_rebuilt(&base, earlier) && !is_rebuilt(&other, earlier))
            {
                assert_eq!(
                    rooms(&base, earlier),
                    rooms(&other, earlier),
                    "seed {seed}, zones {earlier} and {zone}"
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 30 && rerolled > expedition.zones.len(), "{compared}, {rerolled}");
}
