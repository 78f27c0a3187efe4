//! Positions, rows and prefabs.

use worldkeep_world::Vec3;

use crate::{assert_near, clean};

#[test]
fn a_position_without_y_sits_on_the_ground() {
    let content = clean(
        "ground.height = 5
        [[layout.player_spawns]]
        at = [1, 2]
        [[layout.places]]
        name = 'Sky'
        at = [1, 50, 2]
        [[layout.boxes]]
        at = [1, 2]
        size = [1, 4, 1]",
    );
    assert_near(content.player_spawns[0].position, [1.0, 5.0, 2.0]);
    assert_near(content.places[0].position, [1.0, 50.0, 2.0]);
    assert_near(content.boxes[0].centre, [1.0, 7.0, 2.0]);
}

#[test]
fn a_row_spaces_its_points_evenly_and_includes_both_ends() {
    let content = clean(
        "items.bean.id = 1
        layout.loot_points = [{ at = [0, 1, 0], to = [10, 3, -4], count = 3, loot = 'bean' }]",
    );
    let positions: Vec<_> = content.loot_points.iter().map(|point| point.position.to_array()).collect();
    assert_eq!(positions, [[0.0, 1.0, 0.0], [5.0, 2.0, -2.0], [10.0, 3.0, -4.0]]);
}

#[test]
fn nested_prefabs_move_and_turn_all_that_they_hold() {
    let content = clean(
        "ground.height = 5
        items.lamp = { id = 1, barricade = {} }
        layout.prefabs = [{ prefab = 'street', at = [100, 20, 0], yaw = 90 }]
        prefabs.street.prefabs = [{ prefab = 'house', at = [0, 1, 10], yaw = 90 }]
        [prefabs.house]
        boxes = [{ at = [0, 0, 2], size = [1, 2, 1], pitch = 90 }]
        buildables = [{ item = 'lamp', at = [1, 0, 0], yaw = 10, roll = 3 }]
        player_spawns = [{ at = [0, 3], yaw = 270 }]",
    );
    // The house stands at (110, 21, 0) and faces south. The box has fallen on its face.
    assert_near(content.boxes[0].centre, [110.0, 21.0, -3.0]);
    assert_near(content.buildables[0].position, [109.0, 21.0, 0.0]);
    assert_near(content.buildables[0].rotation, [0.0, 190.0, 3.0]);
    assert_near(content.player_spawns[0].position, [110.0, 5.0, -3.0]);
    assert_eq!(content.player_spawns[0].yaw, 90.0);
}

#[test]
fn a_loot_point_without_loot_takes_that_of_the_nearest_placement() {
    let content = clean(
        "items = { own.id = 1, inner.id = 2, outer.id = 3 }
        prefabs.shelf.loot_points = [{ at = [0, 0], loot = 'own' }, { at = [0, 0] }]
        prefabs.house.prefabs = [{ prefab = 'shelf', at = [0, 0], loot = 'inner' }, { prefab = 'shelf', at = [0, 0] }]
        layout.prefabs = [{ prefab = 'house', at = [0, 0], loot = 'outer' }]",
    );
    let tables =
        content.loot_points.iter().map(|point| content.loot_tables[point.table as usize].name.as_str());
    assert_eq!(tables.collect::<Vec<_>>(), ["own", "inner", "own", "outer"]);
}

#[test]
fn a_safezone_of_either_shape_covers_the_ground_it_is_on() {
    let content = clean(
        "layout.safezones = [{ at = [0, 0], radius = 5 }, { at = [0, 0], size = [2, 4, 10], yaw = 90 }]",
    );
    assert_eq!(content.safezones.len(), 2);
    for zone in content.safezones {
        assert!(zone.contains(Vec3::new(4.0, 0.0, 0.0)), "{zone:?}");
        assert!(!zone.contains(Vec3::new(6.0, 0.0, 0.0)), "{zone:?}");
    }
}
