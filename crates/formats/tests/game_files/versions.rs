//! Every version of every binary file, and both kinds of terrain.

use glam::Vec3;
use worldkeep_formats::map::{self, LevelSize, LevelType, MapFolder};
use worldkeep_world::space::{Sphere, Volume};

use crate::support::*;

#[test]
fn objects_of_every_version_keep_their_cell_order_blanks_and_bits() {
    let folder = Folder::new();
    for version in 1..=12 {
        folder.write(
            map::OBJECTS,
            objects(version, &[object(version, HERE, 0, 0), object(version, HERE, 224, 7)]),
        );
        let file = MapFolder::read(folder.path()).unwrap().objects.unwrap();
        let since = |first| version >= first;
        assert_eq!((file.version, file.owner), (version, (version == 2).then_some(77)));
        assert_eq!(file.next_instance_id, since(9).then_some(50));
        let [blank, placed] = &file.records[..] else { panic!("two records in version {version}") };
        let record = &placed.record;
        assert!(blank.record.is_blank() && !record.is_blank());
        assert_eq!(
            (placed.cell.x(), placed.cell.z(), record.position, record.legacy_id),
            (3, 5, HERE.into(), 224)
        );
        assert_eq!(floats(&record.rotation.to_array()), floats(&[270.0, -0.0, 725.0]));
        assert_eq!(record.scale, since(4).then_some(Vec3::new(1.0, -2.0, 0.0)));
        assert_eq!(record.name, (6..=9).contains(&version).then(|| b"H\xffm".to_vec()));
        assert_eq!(record.guid, since(8).then(|| GUID.parse().unwrap()));
        assert_eq!((record.origin, record.instance_id), (since(7).then_some(2), since(9).then_some(7)));
        assert_eq!(
            (record.material_index, record.culling_allowed),
            (since(11).then_some(-1), since(12).then_some(9))
        );

        let ids: Vec<_> = folder.load().unwrap().content.objects.iter().map(|object| object.id).collect();
        assert_eq!(ids, [if since(9) { 7 } else { 2 }]);
    }
}

#[test]
fn objects_of_version_0_are_none_with_a_warning() {
    let folder = Folder::map();
    folder.write(map::OBJECTS, [0, 1, 2]);
    let loaded = folder.load().unwrap();
    assert_eq!(loaded.content.objects, []);
    assert_warns(&loaded.warnings, "version 0");
}

#[test]
fn buildables_have_one_layout_and_blanks_are_not_built() {
    let folder = Folder::new();
    for version in 1..=12 {
        folder.write(
            map::BUILDABLES,
            [vec![version], grid(&[buildable([0.0; 3], 0), buildable(HERE, 328)])].concat(),
        );
        assert_eq!(MapFolder::read(folder.path()).unwrap().buildable_records().len(), 2);
        let built: Vec<_> =
            folder.load().unwrap().content.buildables.iter().map(|one| (one.asset.0, one.position)).collect();
        assert_eq!(built, [(328, HERE.into())]);
    }
}

#[test]
fn spawn_files_of_every_version_give_the_same_content() {
    let folder = Folder::map();
    let newest = folder.load().unwrap().content;
    assert_eq!((newest.loot_points[0].position, newest.player_spawns[0].yaw), (HERE.into(), 270.0));
    for version in 1..4 {
        folder.write(map::TABLES, tables(version, &[(0, &[(1.0, &[107, 108])])]));
        folder.write(map::JARS, jars(version, &[(0, HERE)]));
        folder.write(map::PLAYERS, players(version, HERE));
        assert_eq!(folder.load().unwrap().content, newest);
    }
}

#[test]
fn safezone_nodes_apply_only_below_version_8() {
    let folder = Folder::new();
    for version in 1..=9 {
        folder.write(map::NODES, nodes(version));
        let content = folder.load().unwrap().content;
        assert_eq!(content.places[0].name, "Ashby");
        match version {
            2 => assert_eq!(
                [19.0, 21.0].map(|y| content.safezones[0].contains(Vec3::new(4000.0, y, 0.0))),
                [false, true]
            ),
            ..8 => {
                assert_eq!(content.safezones, [Volume::Sphere(Sphere { centre: HERE.into(), radius: 264.0 })])
            }
            _ => assert_eq!(content.safezones, []),
        }
    }
}

#[test]
fn item_14_a_level_is_an_arena_only_if_its_type_says_so() {
    let folder = Folder::new();
    folder.write(map::LEVEL, [1, 0, 0, 0, 0, 0, 0, 0, 0, 3]);
    let old = MapFolder::read(folder.path()).unwrap().level.unwrap();
    assert_eq!((old.size, old.kind), (LevelSize::Large, LevelType::Survival));
    assert!(!folder.load().unwrap().content.settings.arena);
    folder.write(map::LEVEL, level(2, 2));
    assert!(folder.load().unwrap().content.settings.arena);
}

#[test]
fn legacy_pictures_lie_on_their_side_in_both_encodings() {
    let folder = Folder::map();
    let height = |x, z| folder.load().unwrap().content.terrain.height_at(x, z);
    assert_eq!((height(0.0, 0.0), height(500.0, 0.0), height(513.0, 0.0)), (Some(7.68), Some(0.0), None));

    let peak =
        |value: [u8; 4]| picture(65, move |column, row| if (column, row) == (1, 2) { value } else { [0; 4] });
    folder.write("Terrain/Heightmap.png", peak([255, 9, 9, 9]));
    assert_eq!((height(240.0, -248.0), height(-248.0, 240.0)), (Some(256.0), Some(0.0)));

    folder.write("Terrain/Heights.dat", [1, 1]);
    folder.write("Terrain/Heightmap.png", peak(0.25_f32.to_le_bytes()));
    folder.write("Terrain/Heightmap2.png", picture(33, |_, _| 0.125_f32.to_le_bytes()));
    assert_eq!((height(240.0, -248.0), height(0.0, 0.0)), (Some(64.0), Some(32.0)));

    std::fs::remove_file(folder.path().join(map::LEVEL)).unwrap();
    assert_eq!(height(240.0, -248.0), Some(64.0));
}

#[test]
fn only_the_tiles_of_the_first_landscape_are_ground() {
    let folder = Folder::map();
    let tiles = "'Tiles' [ { 'Coord' { 'X' '-1' 'Y' '0' } } { 'Coord' { 'X' '0' 'Y' '0' } } ]";
    let later = "'Tiles' [ { 'Coord' { 'X' '1' 'Y' '0' } } ]";
    folder.write(map::HIERARCHY, hierarchy(&[("Landscape", tiles), ("Landscape", later)]));
    let mut tile = vec![0; 257 * 257 * 2];
    tile[(2 * 257 + 1) * 2] = 0xc0;
    folder.write("Landscape/Heightmaps/Tile_-1_0_Source.heightmap", &tile);
    folder.write("Landscape/Heightmaps/Tile_1_0_Source.heightmap", &tile);
    for (switch, text) in
        [(map::CONFIG, r#"{"Use_Legacy_Ground": false}"#), ("Terrain/TerrainWasAutoConverted.txt", "")]
    {
        let switch = folder.write(switch, text);
        let loaded = folder.load().unwrap();
        let height = |x, z| loaded.content.terrain.height_at(x, z).map(f32::round);
        assert_eq!(
            [height(-1020.0, 8.0), height(9.0, 9.0), height(1030.0, 9.0)],
            [Some(512.0), Some(0.0), None]
        );
        assert_warns(&loaded.warnings, "Tile_0_0_Source.heightmap: is missing");
        std::fs::remove_file(switch).unwrap();
    }
}
