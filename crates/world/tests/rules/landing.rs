use std::f32::consts::{FRAC_1_SQRT_2, FRAC_PI_4};

use uuid::Uuid;

use crate::fixture::*;

fn slab(centre: Vec3, size: Vec3) -> OrientedBox {
    OrientedBox { centre, size, rotation: Quat::IDENTITY }
}

/// Ground over the home region that starts at `height` and rises eastwards by `slope`.
fn plain(height: f32, slope: f32) -> Terrain {
    let heights = (0..33 * 33).map(|sample| height + (sample % 33) as f32 * 4.0 * slope).collect();
    Terrain {
        grids: vec![HeightGrid { min_x: 0.0, min_z: 0.0, spacing: 4.0, columns: 33, rows: 33, heights }],
    }
}

/// Where a drop from `point` lands, and where it began to fall once it was shifted.
fn fall(game: &mut Game, point: Vec3) -> (Vec3, Vec3) {
    let mut empty = Game { rng: game.rng.clone(), ..Game::new() };
    let dropped = |game: &mut Game| {
        let id = game.act(step(spawn(new(CAN), point, Placement::Narrow))).subjects[0];
        game.region.get(id).unwrap().position
    };
    (dropped(game), dropped(&mut empty))
}

#[test]
fn item_5_a_drop_lands_on_the_first_surface_below_a_metre_above_it() {
    let mut game = Game::with(|content| {
        content.terrain = plain(2.0, 0.0);
        content.boxes = [10.0, 20.0].map(|y| slab(HOME.with_y(y), Vec3::new(4.0, 1.0, 4.0))).into();
    });
    for (from, to) in [(50.0, 20.5), (19.7, 20.5), (19.5, 10.5), (8.0, 2.0), (1.2, 2.0), (2060.0, 20.5)] {
        let (landed, start) = fall(&mut game, HOME.with_y(from));
        assert_eq!(landed, start.with_y(to), "from {from}");
    }
    assert_eq!(fall(&mut game, HOME + Vec3::new(3.0, 50.0, 0.0)).0.y, 2.0);
}

#[test]
fn item_5_a_drop_keeps_its_height_with_nothing_in_reach_or_from_zero_down() {
    for (ground, from) in [(-5.0, 0.0), (-5.0, -1.0), (2.0, 2100.0), (30.0, 5.0)] {
        let mut game = Game::with(|content| content.terrain = plain(ground, 0.0));
        assert_eq!(fall(&mut game, HOME.with_y(from)).0.y, from);
    }
}

#[test]
fn item_5_on_a_slope_the_point_of_contact_is_uphill() {
    let mut hill = Game::with(|content| content.terrain = plain(0.0, 1.0));
    let mut ramp = Game::with(|content| {
        let rotation = Quat::from_rotation_z(FRAC_PI_4);
        content.boxes = vec![OrientedBox { rotation, ..slab(HOME.with_y(64.0), Vec3::new(9.0, 0.0, 9.0)) }];
    });
    for _ in 0..100 {
        for game in [&mut hill, &mut ramp] {
            let (landed, start) = fall(game, HOME.with_y(100.0));
            let x = start.x + 0.1 * FRAC_1_SQRT_2;
            assert!(landed.abs_diff_eq(Vec3::new(x, x, start.z), 1e-4), "{landed} from {start}");
        }
    }
}

#[test]
fn item_5_the_sphere_catches_edges_and_corners_within_its_radius() {
    let (least, most) = (Vec3::new(60.0, 5.0, 60.0), HOME.with_y(6.0));
    let mut game = Game::with(|content| content.boxes = vec![slab((least + most) / 2.0, most - least)]);
    let mut on_corner = 0;
    for _ in 0..300 {
        let (landed, start) = fall(&mut game, HOME.with_y(9.0));
        let nearest = start.clamp(least, most);
        let expected = if nearest.with_y(9.0).distance(start) <= 0.1 { nearest } else { start };
        assert!(landed.abs_diff_eq(expected, 1e-4), "{landed} from {start}");
        on_corner += usize::from(landed == most);
    }
    assert!(on_corner > 10);
}

#[test]
fn item_5_an_object_s_boxes_are_scaled_turned_and_reach_into_other_regions() {
    let guid = Uuid::from_u128(7);
    for (placed_guid, legacy_id, height) in [(guid, 0, 13.0), (Uuid::nil(), 5, 13.0), (Uuid::nil(), 0, 40.0)]
    {
        let mut game = Game::with(|content| {
            let boxes = vec![slab(Vec3::Z * 50.0, Vec3::splat(2.0))];
            content.catalogue.objects =
                vec![ObjectKind { guid, legacy_id: 5, boxes, ..ObjectKind::default() }];
            let (position, rotation) = (HOME + Vec3::new(-100.0, 10.0, 0.0), Vec3::Y * 90.0);
            let scale = Vec3::new(-1.0, 3.0, 2.0);
            content.objects = vec![LevelObject {
                id: 1,
                guid: placed_guid,
                legacy_id,
                position,
                rotation,
                scale,
                ..LevelObject::default()
            }];
        });
        assert!((fall(&mut game, HOME.with_y(40.0)).0.y - height).abs() < 1e-4);
    }
}
