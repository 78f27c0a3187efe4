use uuid::Uuid;

use crate::fixture::*;

fn cube(metres: f32) -> OrientedBox {
    OrientedBox { centre: HOME, size: Vec3::splat(metres), rotation: Quat::IDENTITY }
}

fn grid(content: &mut Content) -> &mut HeightGrid {
    let grid =
        HeightGrid { min_x: 0.0, min_z: 0.0, spacing: 128.0, columns: 2, rows: 2, heights: vec![7.0; 4] };
    content.terrain.grids.push_mut(grid)
}

fn place_objects(content: &mut Content, count: usize, boxes: Vec<OrientedBox>, scale: Vec3) {
    content.catalogue.objects = vec![ObjectKind { legacy_id: 1, boxes, ..ObjectKind::default() }];
    let (position, rotation) = (HOME, Vec3::splat(30.0));
    content.objects = vec![
        LevelObject {
            id: 1,
            guid: Uuid::nil(),
            legacy_id: 1,
            position,
            rotation,
            scale,
            ..LevelObject::default()
        };
        count
    ];
}

#[track_caller]
fn assert_fault(message: &str, edit: impl FnOnce(&mut Content)) {
    let mut content = content();
    add_loot(&mut content, 2, 1.0);
    edit(&mut content);
    let found = Map::new(content).map(drop).unwrap_err().to_string();
    assert!(found.starts_with(message), "{found}");
}

#[test]
fn a_dangling_index_is_named() {
    assert_fault("loot point 1: there is no loot table 1", |content| content.loot_points[1].table = 1);
    assert_fault("loot table 0: there is no spawn table 0", |content| {
        content.loot_tables[0].source = LootSource::Spawn(SpawnTarget::Table(0));
    });
    assert_fault("spawn table 0: there is no spawn table 1", |content| {
        let entries = vec![SpawnEntry { target: SpawnTarget::Table(1), weight: 1 }];
        content.catalogue.spawn_tables = vec![SpawnTable { entries }];
    });
}

#[test]
fn a_number_that_means_nothing_is_named() {
    assert_fault("settings: the spawn chance is not", |content| {
        content.settings.loot.spawn_chance = f32::NAN
    });
    assert_fault("settings: the respawn time is negative", |content| {
        content.settings.loot.respawn_seconds = -1.0
    });
    assert_fault("loot point 0: the position", |content| content.loot_points[0].position.x = 4096.0);
    assert_fault("object 0: the scale is not", |content| place_objects(content, 1, vec![], Vec3::NAN));
    assert_fault("box 0: the box's size is not", |content| content.boxes = vec![cube(f32::INFINITY)]);
    assert_fault("box 0: the box's rotation", |content| {
        content.boxes = vec![OrientedBox { rotation: Quat::from_array([0.0; 4]), ..cube(1.0) }];
    });
}

#[test]
fn a_misshapen_height_grid_is_named() {
    assert_fault("height grid 0: it has 4 samples", |content| grid(content).columns = (1 << 31) + 2);
    assert_fault("height grid 0: it needs at least 2", |content| grid(content).rows = 1);
    assert_fault("height grid 0: the spacing", |content| grid(content).spacing = 0.0);
    assert_fault("height grid 0: a height", |content| grid(content).heights[3] = f32::NAN);
}

#[test]
fn content_beyond_a_limit_is_refused_with_the_limit() {
    assert_fault("item 1: more than the limit of 1024 bytes", |content| {
        kind(content, CAN).state = vec![0; 1025]
    });
    assert_fault("item 6: more than the limit of 256 cells", |content| {
        kind(content, POUCH).clothing.as_mut().unwrap().page = size(1, 257);
    });
    assert_fault(
        "loot point 65535: more than the limit of 65535 loot points in region (32, 32)",
        |content| {
            content.loot_points = vec![content.loot_points[0]; 65_536];
        },
    );
    assert_fault("boxes: more than the limit of 2000000", |content| {
        place_objects(content, 5000, vec![cube(1.0); 5000], Vec3::ONE);
    });
    assert_fault("boxes: more than the limit of 65535", |content| content.boxes = vec![cube(1.0); 65_536]);
    assert_fault("boxes: more than the limit of 4000000", |content| content.boxes = vec![cube(1e30); 1000]);
}

#[test]
fn extreme_content_that_passes_the_check_can_be_played() {
    for extreme in [0.0, f32::MIN_POSITIVE, f32::MAX, f32::MIN] {
        let mut game = Game::with(|content| {
            add_loot(content, 4, f32::MAX);
            content.boxes = vec![cube(extreme)];
            place_objects(content, 1, vec![cube(extreme), cube(1.0)], Vec3::splat(extreme));
            grid(content).spacing = f32::MAX;
            grid(content).min_x = extreme;
            content.settings.loot.despawn_natural_seconds = f32::MAX;
            content.settings.loot.other_amount = Roll { full_chance: extreme, multiplier: extreme };
            let (loot_amount, gun) = (Span { min: 0, max: u32::MAX }, Some(Gun { rounds: Span::default() }));
            *kind(content, CAN) =
                ItemKind { size: size(0, u16::MAX), loot_amount, gun, ..ItemKind::default() };
        });
        assert_eq!(game.advance(1, 10).moves.len(), 4);
        assert_eq!(game.deadline(), Some(u64::MAX));
        game.player.pose.position.y = 9.0;
        game.act(step(Step::Grant { item: new(CAN), to: Automatic, drop_if_full: true }));
        let inside = |ground: &&GroundItem| RegionId::containing(ground.position) == Some(game.region.id());
        assert_eq!(game.region.items().filter(inside).count(), 5);
    }
}

#[test]
fn a_map_without_spawns_starts_players_on_the_ground_at_its_middle() {
    let mut game = Game::with(|content| grid(content).heights[0] = 3.0);
    assert_eq!(game.map.spawn_pose(&mut game.rng).position, Vec3::Y * 3.0);
}
