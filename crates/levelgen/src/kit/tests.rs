use serde_json::{Value, json};

use super::*;
use crate::layout::SubComplex;

/// The example of the manual, which is the least that a kit can be.
fn example() -> &'static str {
    let manual = include_str!("../../../../docs/tile-kits.md");
    manual.split("```json").nth(1).and_then(|rest| rest.split("```").next()).unwrap()
}

/// The example with the value at `pointer` replaced or added.
fn with(pointer: &str, value: Value) -> Result<Kit, String> {
    let mut kit: Value = serde_json::from_str(example()).unwrap();
    let (parent, key) = pointer.rsplit_once('/').unwrap();
    match kit.pointer_mut(parent).unwrap() {
        Value::Array(list) if key == "-" => list.push(value),
        Value::Array(list) => list[key.parse::<usize>().unwrap()] = value,
        object => object[key] = value,
    }
    Kit::parse(&kit.to_string()).map_err(|error| error.to_string())
}

#[test]
fn the_built_in_kit_is_varied_and_furnished() {
    let kit = Kit::built_in();
    assert!(kit.tiles.len() >= 24);
    assert!(kit.tiles.iter().any(|tile| tile.cells.x == 2));
    assert!(kit.tiles.iter().filter(|tile| !tile.selectors.is_empty()).count() >= 4);
    for theme in [SubComplex::DigSite, SubComplex::Storage, SubComplex::Lab, SubComplex::Gardens] {
        assert!(kit.tiles.iter().filter(|tile| tile.subcomplexes.contains(&theme)).count() >= 2, "{theme:?}");
    }
    for (tile, area) in kit.tiles.iter().flat_map(|tile| tile.areas.iter().map(move |area| (tile, area))) {
        for kind in [Holds::Terminal, Holds::Generator, Holds::Container] {
            let held = area.markers.iter().any(|marker| marker.holds.contains(&kind));
            assert!(held, "{} of {} has no place for a {kind:?}", area.id, tile.id);
        }
    }
    assert_eq!(kit.stand_in("Geo_64x64_Mining_EXIT_01.prefab"), Some(StandIn::Role(Role::Exit)));
    assert_eq!(kit.stand_in("hub.prefab"), None);
}

#[test]
fn a_kit_reads_the_same_however_it_was_saved() {
    let (text, clean) = (example(), Kit::parse(example()).unwrap());
    let sorted = serde_json::from_str::<Value>(text).unwrap().to_string();
    for saved in [
        format!("\u{feff}{text}"),
        text.replace('\n', "\r\n"),
        text.replace('\n', " // a note, é]\r\n"),
        text.replace(']', ", /* one,\n two */ ]").replace('}', ",}"),
        text.replace("  ", "\u{a0}\t"),
        text.replace("64", "64.00").replace("Least", "L\\u0065ast"),
        sorted,
    ] {
        assert_eq!(Kit::parse(&saved).as_ref(), Ok(&clean), "{saved}");
    }
    assert_eq!(Kit::parse(&text.replace("Least", "\\ud83d\\ude00")).unwrap().name, "😀");
    assert_ne!(with("/tiles/1/weight", json!(3)).unwrap().hash(), clean.hash());
}

#[test]
fn each_fault_is_refused_with_its_place() {
    const HALL: &str = "/tiles/1/areas/0";
    let hall = |rest: &str| format!("{HALL}/{rest}");
    let cases = [
        ("/format".into(), json!(2), "format 2, and only 1 is known"),
        ("/colour".into(), json!(1), "unknown field `colour`"),
        ("/\u{1b}[2J".into(), json!(1), "unknown field `\\u{1b}[2J`"),
        ("/cell_size".into(), json!(64.5), "floating point `64.5`"),
        ("/cell_size".into(), json!(33), "`cell_size` is 33, and must be even"),
        ("/cell_size".into(), json!(30_000), "must be from 16 to 128"),
        ("/custom/-".into(), json!({"pattern": "a", "tile": "b"}), "pattern `a`: there is no tile `b`"),
        ("/marker_types/locker/holds".into(), json!([]), "marker type `locker`: a function marker needs"),
        ("/tiles/1/id".into(), json!("lift"), "two tiles have the id `lift`"),
        ("/tiles/1/rotations".into(), json!([45]), "tile `depot`: the angle 45"),
        ("/tiles/1/subcomplexes".into(), json!(["lab"]), "no room suits \"dig_site\""),
        ("/tiles/0/role".into(), json!("room"), "no elevator tile"),
        ("/tiles/2/role".into(), json!("room"), "no connector of one cell with four plugs"),
        ("/tiles/3/role".into(), json!("room"), "no exit tile"),
        ("/tiles/4/role".into(), json!("room"), "no objective tile"),
        ("/tiles/0/areas/0/markers".into(), json!({}), "tile `lift`: an elevator needs 4 player starts"),
        (
            hall("floors/-"),
            json!([40, 50, 70, 52]),
            "tile `depot`: area `hall`: the floor [40, 50, 70, 52] leaves",
        ),
        (hall("floors/-"), json!([-32768, -32768, 32767, 32767]), "leaves the tile"),
        (hall("floors/-"), json!([20, 20, 22, 22]), "area `hall`: the floors [16, 16, 48, 48] and [20, 20"),
        (
            hall("floors/-"),
            json!([48, 28, 50, 30]),
            "area `store`: the floor [48, 26, 58, 38] overlaps area `hall`",
        ),
        (hall("floors/-"), json!([2, 2, 6, 6]), "area `hall`: the floor at [2, 2] cannot be reached"),
        (
            hall("floors/-"),
            json!([10, 20, 16, 24, 2]),
            "area `hall`: the floor at [10, 20] cannot be reached",
        ),
        (hall("floors/-"), json!([2, 2, 6]), "area `hall`: a floor is [x, z, x, z]"),
        (
            hall("walls"),
            json!([[20, 20, 22, 22]]),
            "area `hall`: the wall [20, 20, 22, 22] does not run along",
        ),
        (hall("walls"), json!([[16, 20, 16, 30]]), "needs floor on both sides"),
        (hall("walls"), json!([[16, 20, 48, 20]]), "area `hall`: the floor at [28, 0] cannot be reached"),
        (hall("obstacles/-"), json!([10, 20, 18, 22]), "area `hall`: the obstacle [10, 20, 18, 22] does not"),
        (hall("obstacles/-"), json!([30, 1, 32, 3]), "an obstacle blocks the doorway at [32, 0]"),
        (hall("markers/locker/-"), json!([47, 32]), "area `hall`: the locker at [47, 32] blocks the doorway"),
        (hall("markers/locker/-"), json!([16, 32]), "area `hall`: the locker at [16, 32] does not stand on"),
        (hall("markers/locker/-"), json!([31, 31]), "overlaps a wall, an obstacle or another marker"),
        (
            hall("markers/locker"),
            json!([[29, 9], [31, 9], [33, 9], [35, 9]]),
            "markers cut the doorway at [32, 0]",
        ),
        (hall("markers/locker"), json!([[17, 17], [19, 17], [17, 19]]), "shut the locker at [17, 17] in"),
        (hall("markers/sofa"), json!([[20, 20]]), "area `hall`: there is no marker type `sofa`"),
        (hall("markers/lamp"), json!(vec![[20, 20]; 300]), "the number of markers is 302"),
        ("/tiles/1/gates/0/at".into(), json!([40, 32]), "the gate at [40, 32] does not lie on 4 m of edge"),
        ("/tiles/1/gates/0/between/1".into(), json!("attic"), "tile `depot`: there is no area `attic`"),
        (
            "/tiles/1/gates/1/between/1".into(),
            json!("store"),
            "area `office`: no gates lead to it from `hall` if",
        ),
        ("/tiles/1/areas/2/selector".into(), json!("other"), "selector `annex`: the number of areas is 1"),
        ("/tiles/1/plugs/0/side".into(), json!("left"), "area `hall`: the plug at [0, 32] does not lie on"),
        ("/tiles/1/plugs/0/side".into(), json!("forward"), "the doorways at [32, 64] and [32, 64] overlap"),
        ("/tiles/1/plugs/0/cell".into(), json!([1, 0]), "is not on the outside of the tile"),
        ("/tiles/1/plugs/0/area".into(), json!("store"), "area `store`: an area of a selector cannot have"),
    ];
    for (pointer, value, expected) in cases {
        let error = with(&pointer, value).map(drop).expect_err(expected);
        assert!(error.contains(expected), "{pointer}: {error}");
    }
}

#[test]
fn text_that_is_no_kit_is_refused() {
    let twice = example().replacen("\"lamp\": [", "\"locker\": [", 1);
    for (text, expected) in [
        (String::new(), "EOF"),
        ("/* one\ntwo */ {\n\"format\": true}".into(), "line 3"),
        ("{\"format\": 1, /* open".into(), "comment"),
        (format!("{{\"format\": 1, \"tiles\": {}", "[".repeat(100_000)), "EOF"),
        (" ".repeat(MAX_KIT_BYTES + 1), "larger than 2 MiB"),
        (twice, "duplicate key `locker`"),
    ] {
        let error = Kit::parse(&text).map(drop).expect_err(expected).to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn no_number_makes_loading_panic() {
    fn numbers(value: &Value, pointer: String, found: &mut Vec<String>) {
        match value {
            Value::Number(_) => found.push(pointer),
            Value::Array(list) => {
                list.iter().zip(0..).for_each(|(v, i)| numbers(v, format!("{pointer}/{i}"), found))
            }
            Value::Object(map) => {
                map.iter().for_each(|(key, v)| numbers(v, format!("{pointer}/{key}"), found))
            }
            _ => {}
        }
    }
    let mut pointers = Vec::new();
    numbers(&serde_json::from_str(example()).unwrap(), String::new(), &mut pointers);
    assert!(pointers.len() > 80);
    for pointer in pointers {
        for extreme in [i16::MIN, i16::MAX] {
            assert!(with(&pointer, json!(extreme)).is_err(), "{pointer} may be {extreme}");
        }
    }
}

#[test]
fn walls_follow_the_outline_and_leave_openings() {
    let bent = outline(&[[0, 0, 8, 4].into(), [0, 4, 4, 10].into()]);
    let expected = [[4, 4, 8, 4], [0, 10, 4, 10], [4, 4, 4, 10], [8, 0, 8, 4], [0, 0, 8, 0], [0, 0, 0, 10]];
    assert_eq!(bent, expected.map(Segment::from));
    let openings =
        [Segment::across(Point::new(0, 5), Side::Left, 4), [0, 0, 8, 0].into(), [0, 9, 0, 12].into()];
    assert_eq!(bent[5].without(&openings), [[0, 0, 0, 3], [0, 7, 0, 9]].map(Segment::from));
}

#[test]
fn a_turned_tile_keeps_its_plugs_on_their_sides() {
    let tile = Kit::built_in().tiles.iter().find(|tile| tile.cells.x == 2).unwrap();
    for (turns, plug) in (0..4).flat_map(|turns| tile.plugs.iter().map(move |plug| (turns, plug))) {
        let cell = Frame { origin: Point::new(-3, 5), extent: tile.cells, turns }.cell(plug.cell);
        let frame = Frame { origin: Point::new(-3 * 64, 5 * 64), extent: Point::new(128, 64), turns };
        let middle = Point::new(cell.x * 64 + 32, cell.z * 64 + 32);
        assert_eq!(frame.point(plug.at), middle.step(frame.side(plug.side), 32));
    }
}
