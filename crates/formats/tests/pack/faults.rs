//! What stops a load, and what is only set aside.

use std::fs;

use proptest::{prelude::*, test_runner::RngSeed};
use worldkeep_formats::{Place, pack};
use worldkeep_world::content::SpawnTarget;

use crate::{assert_refused, clean, folder, line, load};

#[test]
fn a_newer_or_missing_format_is_refused_before_its_keys_are_read() {
    let dir = tempfile::tempdir().unwrap();
    for (text, cause) in [
        ("format = 2\n[weather]\nrain = 1", "format 2 is newer"),
        ("format = '1'", "the whole number 1"),
        ("format = 0", "the whole number 1"),
        ("[items]", "must begin with `format = 1`"),
        ("", "must begin with `format = 1`"),
    ] {
        fs::write(dir.path().join("world.toml"), text).unwrap();
        let error = pack::load(dir.path()).unwrap_err();
        assert!(error.cause.contains(cause) && error.place == Place::Line(1), "{error}");
    }
}

#[test]
fn an_unknown_key_is_named_at_any_depth() {
    for body in [
        "oops = 1 # here",
        "[settings.loot]\nspawn_chance = 1\noops = 1 # here",
        "[ground]\nheight = 1\noops = 1 # here",
        "[items.a]\nid = 1\noops = 1 # here",
        "[items.a]\nid = 1\ngun = { rounds = [1, 2], oops = 1 } # here",
        "[items.a]\nid = 1\nbarricade.role.storage.size = [1, 1]\nbarricade.role.storage.oops = 1 # here",
        "[prefabs.a]\nboxes = [\n{ at = [0, 0], size = [1, 1, 1], oops = 1 }, # here\n]",
        "[[layout.player_spawns]]\nat = [0, 0]\noops = 1 # here",
    ] {
        assert_refused(body, "unknown key `oops`");
    }
}

#[test]
fn a_bad_value_is_refused_with_its_line_and_cause() {
    for (body, cause) in [
        ("[items]\na = { id = 1 # here", "inline table"),
        ("[items.a] # here\nname = 'A'", "missing key `id`"),
        ("[items.a]\nid = 0 # here", "from 1 to"),
        ("[items.a]\nid = 1\n[items.b]\nid = 1 # here", "`b` and `a` both have id 1"),
        ("[items.a]\nid = 1\nsize = [0, 1] # here", "from 1 to 255 cells"),
        ("[items.a]\nid = 1\nslot = 'belt' # here", "`belt`"),
        ("[items.a]\nid = 1\nname = \"a\\u0000\" # here", "control character"),
        ("[items.a]\nid = 1\nloot_quality = [90, 10] # here", "[least, most]"),
        ("[items.a] # here\nid = 1\nstackable = true", "needs an `amount`"),
        ("[items.a] # here\nid = 1\nloot_amount = [1, 2]", "above its `amount`"),
        ("[items.a] # here\nid = 1\nclothing = { garment = 'hat', page = [1, 1] }", "no `page`"),
        ("[items.a] # here\nid = 1\nfuel_can = { capacity = 1, fuel = 2 }", "more than its `capacity`"),
        ("[items.7up] # here\nid = 1", "must start with a letter"),
        ("items.nothing.id = 1 # here", "is kept for"),
        ("items.a.id = 1\nloot.a.nothing = 1 # here", "both an item and a loot table"),
        ("[loot.a]\nnothing = -1 # here", "from 0 to"),
        ("[settings.loot]\nspawn_chance = 35 # here", "from 0 to 1,"),
        ("[settings.loot]\nrespawn_seconds = nan # here", "not NaN"),
        ("[ground] # here\nheight = inf", "`height` must be"),
        ("[ground] # here\nheightmap = 'a.png'", "`width` and `heights`"),
        ("[[layout.player_spawns]]\nat = [1, 2, 3, 4] # here", "expected [x, y, z]"),
        ("[[layout.boxes]]\nat = [1, 2]\nsize = [1, 1, 1, 1] # here", "expected 3 numbers"),
        ("[object_boxes]\nhouse = [] # here", "neither a GUID nor a legacy id"),
    ] {
        assert_refused(body, cause);
    }
}

#[test]
fn a_cycle_of_tables_or_prefabs_is_refused_with_its_path() {
    assert_refused("loot.a.b = 1\nloot.b.c = 1\nloot.c.a = 1 # here", "a -> b -> c -> a");
    assert_refused("prefabs.a.prefabs = [{ prefab = 'a', at = [0, 0] }] # here", "a -> a");
}

#[test]
fn nesting_stops_at_sixteen_in_whichever_order_it_is_written() {
    for name in [|level: u32| format!("t{level:05}"), |level: u32| format!("t{:05}", 99_999 - level)] {
        let chain = |tables: u32| -> String {
            let links: String =
                (1..tables).map(|at| format!("loot.{}.{} = 1\n", name(at), name(at + 1))).collect();
            format!("{links}loot.{}.nothing = 1", name(tables))
        };
        assert_eq!(clean(&chain(16)).catalogue.spawn_tables.len(), 16);
        for tables in [17, 10_000] {
            assert!(load(&chain(tables)).unwrap_err().cause.contains("deeper than the limit of 16"));
        }
    }
}

#[test]
fn prefabs_that_stand_for_too_many_records_are_refused_without_being_expanded() {
    let level = |at: u32| {
        let placements = format!("{{ prefab = 'p{}', at = [0, 0] }},", at + 1).repeat(100);
        format!("prefabs.p{at}.prefabs = [{placements}]\n")
    };
    let levels: String = (1..15).map(level).collect();
    let body = format!("{levels}layout.prefabs = [{{ prefab = 'p1', at = [0, 0] }}] # here");
    assert_refused(&body, "limit of 1000000 records");
}

#[test]
fn a_region_with_more_loot_points_than_the_rules_allow_is_refused() {
    let rows = "{ at = [1, 1], to = [9, 9], count = 10000, loot = 'bean' },".repeat(7);
    let error = load(&format!("items.bean.id = 1\nlayout.loot_points = [{rows}]")).unwrap_err();
    assert!(error.cause.contains("limit of 65535 loot points in region (32, 32)"), "{error}");
}

#[test]
fn a_list_past_its_limit_is_refused() {
    let barricade = "items.a.id = 1\nitems.a.barricade.";
    let boxes = "{ at = [0, 0], size = [1, 1, 1] },".repeat(1025);
    assert_refused(&format!("{barricade}boxes = [{boxes}] # here"), "limit of 1024 boxes");
    let stock = "{ loot = 'a' },".repeat(256);
    let storage = format!("{barricade}role.storage = {{ size = [1, 1], default_items = [{stock}] }} # here");
    assert_refused(&storage, "limit of 255 default items");
    let state = "0,".repeat(256);
    assert_refused(&format!("items.a = {{ id = 1, state = [{state}] }} # here"), "limit of 255 bytes");
    assert_refused("items.a.id = 1\nloot.b = { a = 1_000_000_000, nothing = 1 } # here", "add up to more");
    let prefabs: String = (0..=65_536).map(|number| format!("p{number} = {{}}\n")).collect();
    assert_refused(&format!("[prefabs] # here\n{prefabs}"), "limit of 65536 entries");
}

#[test]
fn a_file_over_the_limit_is_refused_unread() {
    let dir = folder("");
    fs::File::create(dir.path().join("world.toml")).unwrap().set_len((16 << 20) + 1).unwrap();
    assert!(pack::load(dir.path()).unwrap_err().cause.contains("limit"));
}

#[test]
fn one_odd_record_is_set_aside_and_the_rest_loads() {
    for (list, record, cause) in [
        ("loot_points", "at = [nan, 0], loot = 'bean'", "not a finite number"),
        ("loot_points", "at = [4096, 0], loot = 'bean'", "outside the world"),
        ("loot_points", "at = [0, 0], loot = 'typo'", "no item or loot table is called `typo`"),
        ("loot_points", "at = [0, 0]", "states `loot`"),
        ("loot_points", "at = [0, 0], count = 3, loot = 'bean'", "a row needs"),
        ("boxes", "at = [0, 0], size = [1, -1, 1]", "size must be above 0"),
        ("boxes", "at = [0, 0], size = [1, 1, 1], yaw = inf", "angle"),
        ("player_spawns", "at = [0, 1e39, 0]", "not a finite number"),
        ("places", "name = 'Far', at = [0, -5000]", "outside the world"),
        ("safezones", "at = [0, 0]", "`radius` or a `size`"),
        ("buildables", "item = 'bean', at = [0, 0]", "no barricade is called `bean`"),
        ("prefabs", "prefab = 'typo', at = [0, 0]", "no prefab is called `typo`"),
    ] {
        let sound = "items.bean.id = 1
            prefabs.sound.loot_points = [{ at = [1, 1], loot = 'bean' }]
            layout.prefabs = [{ prefab = 'sound', at = [0, 0] }, { prefab = 'odd', at = [0, 0] }]";
        let body = format!("{sound}\nprefabs.odd.{list} = [\n{{ {record} }}, # here\n]");
        let mut loaded = load(&body).unwrap();
        let ([warning], [aside]) = (&loaded.warnings[..], &loaded.content.set_aside[..]) else {
            panic!("{record}: {:?}", loaded.warnings)
        };
        assert_eq!(warning.place, line(&body));
        assert!(aside.cause.contains(cause) && aside.file == "world.toml", "{aside:?}");
        loaded.content.set_aside.clear();
        assert_eq!(loaded.content, clean(&format!("{sound}\n[prefabs.odd]")));
    }
}

#[test]
fn an_empty_table_is_set_aside_with_its_points_and_keeps_its_share_in_others() {
    let loaded = load(
        "items.bean.id = 1
        loot.bare = {}
        loot.mixed = { bare = 3, bean = 1 }
        layout.loot_points = [{ at = [0, 0], to = [9, 0], count = 4, loot = 'bare' }, { at = [0, 0], loot = 'mixed' }]",
    );
    let content = loaded.unwrap().content;
    let records: Vec<_> = content.set_aside.iter().map(|aside| aside.record.as_str()).collect();
    let expected = [
        "line 3: loot table `bare`",
        "line 4: entry `bare = 3` of loot table `mixed`",
        "line 5: loot point at [0, 0] (4 copies)",
    ];
    assert_eq!(records, expected);
    let entry = content.catalogue.spawn_tables[0].entries[0];
    assert_eq!((entry.target, entry.weight, content.loot_points.len()), (SpawnTarget::Nothing, 3, 1));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_demo_loads_or_names_its_file(
        file in 0..2_usize,
        at in any::<prop::sample::Index>(),
        junk in prop::sample::select(vec!["", "-", "9999", "e38", "nan", "\"", "]", "\0", "é", "\n"]),
        cut in any::<bool>(),
    ) {
        let dir = tempfile::tempdir().unwrap();
        for (index, (name, bytes)) in pack::demo_files().iter().enumerate() {
            let mut bytes = bytes.to_vec();
            if index == file {
                let at = at.index(bytes.len());
                bytes.splice(at..if cut { bytes.len() } else { at + 1 }, junk.bytes());
            }
            fs::write(dir.path().join(name), bytes).unwrap();
        }
        match pack::load(dir.path()) {
            Ok(loaded) => prop_assert_eq!(loaded.content.check(), Ok(())),
            Err(error) => prop_assert!(error.file.ends_with(pack::demo_files()[file].0), "{}", error),
        }
    }
}
