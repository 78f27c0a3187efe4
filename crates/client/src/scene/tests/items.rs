use super::{Model::Item, *};

const GROUND: Layer = Layer::Unspecified;

fn can(id: u64, at: v1::Vector) -> v1::GroundItem {
    v1::GroundItem {
        item: Some(v1::Item { id, asset: CAN, ..Default::default() }),
        position: Some(at),
        ..Default::default()
    }
}

impl Stage {
    fn fill(&mut self, x: u32, ids: impl IntoIterator<Item = u64>) {
        let items = ids.into_iter().map(|id| can(id, point(x, 0.0))).collect();
        self.snapshot(GROUND, x, v1::RegionSnapshot { items, ..Default::default() });
    }

    fn add(&mut self, x: u32, item: v1::GroundItem) {
        let added = vec![v1::ItemAdded { item: Some(item), play_effect: true }];
        self.change(GROUND, x, v1::RegionChange { added, ..Default::default() });
    }

    fn remove(&mut self, x: u32, item: u64, play_effect: bool) {
        self.change(
            GROUND,
            x,
            v1::RegionChange { removed: vec![v1::ItemRemoved { item, play_effect }], ..Default::default() },
        );
    }

    /// The items that the next frame builds, and those that it destroys.
    fn work(&mut self) -> (Vec<u64>, Vec<u64>) {
        let (mut built, mut destroyed) = (Vec::new(), Vec::new());
        for call in self.frame() {
            match *call {
                Call::Build(Item(id)) => built.push(id),
                Call::Destroy(Item(id), _) => destroyed.push(id),
                _ => {}
            }
        }
        (built, destroyed)
    }
}

#[test]
fn client_1_items_wait_nearest_the_camera_at_arrival_first_and_a_region_as_one_run() {
    let mut stage = Stage::new(0);
    stage.fill(0, []);
    stage.frame();
    (stage.engine.cost, stage.view.camera) = (1000, point(0, -60.0));
    // The run's key is the player's 128 m from the centre, not the camera's 188 m from its items.
    stage.fill(1, 10..16);
    stage.add(0, can(1, v1::Vector { y: 150.0, ..point(0, -60.0) }));
    stage.add(0, can(2, point(0, 0.0)));
    stage.add(0, can(3, point(0, -50.0)));
    assert_eq!(stage.work().0, [3, 2, 10, 11, 12]);
    stage.view.camera.y = 150.0;
    assert_eq!(stage.work().0, [13, 14, 15, 1]);
}

#[test]
fn client_2_a_frame_builds_for_a_millisecond_or_five_and_nothing_of_an_unknown_asset() {
    for (cost, count) in [(100, 10), (99, 11), (5000, 5)] {
        let mut stage = Stage::new(0);
        stage.engine.cost = cost;
        stage.fill(0, 0..50);
        assert_eq!((stage.work().0.len(), stage.work().0.len()), (count, count));
    }
    let mut stage = Stage::new(0);
    stage.fill(0, []);
    stage.add(
        0,
        v1::GroundItem {
            item: Some(v1::Item { id: 1, asset: 99, ..Default::default() }),
            ..can(1, point(0, 0.0))
        },
    );
    assert_eq!(stage.frame(), []);
    stage.fake.stock(2, [v1::Asset { id: 99, ..Default::default() }]);
    assert_eq!(stage.work().0, [1]);
}

#[test]
fn client_3_a_snapshot_replaces_the_old_models_unless_it_is_a_repeat() {
    let mut stage = Stage::new(0);
    stage.fill(0, [1, 2]);
    stage.frame();
    let (at, items) = (Some(stage.at(GROUND, 0, 0)), vec![can(1, point(0, 0.0)), can(2, point(0, 0.0))]);
    stage.fake.send([Kind::RegionSnapshot(v1::RegionSnapshot {
        at,
        pieces: 1,
        items,
        ..Default::default()
    })]);
    assert_eq!(stage.frame(), []);
    stage.fill(0, [2, 3]);
    assert_eq!(stage.work(), (vec![2, 3], vec![1, 2]));
    stage.add(1, can(4, point(1, 0.0)));
    assert_eq!(stage.frame(), [], "the region is not subscribed");
}

#[test]
fn client_4_a_model_starts_above_its_anchor_turned_at_random_and_falls() {
    let mut stage = Stage::new(0);
    stage.fill(0, [1, 2]);
    stage.frame();
    for (id, [x, y, z]) in [(1, [-105.0, 180.0, 15.0]), (2, [-75.0, 90.0, -15.0])] {
        let drawn = stage.drawn(Item(id));
        let start = (Some(v1::Vector { y: 0.75, ..point(0, 0.0) }), Some(v1::Vector { x, y, z }));
        assert_eq!(((drawn.transform.position, drawn.transform.rotation), drawn.has_physics), (start, true));
    }
}

#[test]
fn client_5_a_removal_destroys_the_model_with_its_sound_or_cancels_the_entry() {
    let mut stage = Stage::new(0);
    stage.engine.cost = 1000;
    stage.fill(0, 1..8);
    stage.frame();
    [(1, true), (2, false), (6, true)].into_iter().for_each(|(id, sound)| stage.remove(0, id, sound));
    stage.add(0, can(8, point(0, 1.0)));
    let calls = stage.frame().iter().filter(|call| matches!(call, Call::Build(_) | Call::Destroy(..)));
    let expected = [
        Call::Destroy(Item(1), true),
        Call::Destroy(Item(2), false),
        Call::Build(Item(7)),
        Call::Build(Item(8)),
    ];
    assert_eq!(Vec::from_iter(calls.copied()), expected);
    assert!(stage.drawn(Item(8)).made_sound && !stage.drawn(Item(7)).made_sound);
}

#[test]
fn client_6_a_region_that_leaves_loses_its_entries_and_its_models_wait() {
    let mut stage = Stage::new(0);
    stage.engine.cost = 1000;
    stage.fill(0, 0..40);
    stage.frames(5);
    stage.leave(GROUND, 0);
    assert_eq!((stage.work().0, stage.visible().len()), (vec![], 15));
    assert_eq!(stage.driver.take(&Item(0)), None);
    stage.fill(0, [0]);
    assert_eq!((stage.work().0, stage.visible()), (vec![0], vec![Item(0)]));
}

#[test]
fn client_7_a_frame_destroys_for_a_millisecond_or_ten_from_the_last_region_and_model() {
    let mut stage = Stage::new(0);
    stage.fill(0, 0..40);
    stage.fill(1, 100..104);
    stage.frame();
    [0, 1].into_iter().for_each(|x| stage.leave(GROUND, x));
    stage.engine.cost = 5000;
    assert_eq!(stage.work().1, [103, 102, 101, 100, 39, 38, 37, 36, 35, 34]);
    stage.engine.cost = 50;
    assert_eq!(stage.work().1, Vec::from_iter((14..34).rev()));
}

#[test]
fn client_8_one_item_a_frame_is_checked_and_one_past_20_m_is_put_back_for_good() {
    let mut stage = Stage::new(0);
    stage.fill(0, 1..5);
    stage.frames(4);
    for (id, position) in
        [(1, Some(point(0, 20.0))), (2, Some(point(0, 20.1))), (3, None), (4, Some(point(0, f32::NAN)))]
    {
        stage.drawn(Item(id)).transform.position = position;
    }
    let falling = |stage: &Stage| stage.engine.models.values().filter(|drawn| drawn.has_physics).count();
    assert_eq!([(); 4].map(|()| (stage.frames(1), falling(&stage)).1), [4, 3, 2, 1]);
    assert_eq!(stage.drawn(Item(2)).transform.position, Some(point(0, 0.0)));
    assert_eq!(stage.visible(), [Item(1), Item(2), Item(4)]);
    stage.remove(0, 3, true);
    assert_eq!(stage.frame(), []);
}

#[test]
fn client_9_items_are_frozen_until_all_their_regions_objects_are_active() {
    let mut stage = Stage::new(4);
    stage.view.objects_per_frame = 2;
    stage.fill(0, [1]);
    stage.frames(3);
    stage.place(0, (0..3).map(|id| objects::house(id, point(0, 0.0))));
    assert_eq!([(); 2].map(|()| (stage.frames(1), stage.drawn(Item(1)).has_physics).1), [false, true]);
    stage.add(0, can(2, point(0, 0.0)));
    stage.frame();
    assert!(stage.drawn(Item(2)).has_physics);
}

#[test]
fn client_10_nearby_goes_by_where_the_models_are() {
    let mut stage = Stage::new(0);
    stage.fill(0, 1..4);
    stage.frame();
    stage.drawn(Item(1)).transform.position = Some(point(0, 13.0));
    stage.drawn(Item(2)).transform.position = Some(point(0, 13.1));
    let near = stage.driver.nearby(&stage.engine, point(0, 10.0), 9.0);
    assert_eq!(Vec::from_iter(near.map(|(_, model)| *model)), [Item(1)]);
}

#[test]
fn client_11_a_take_names_the_item_and_its_region_even_if_the_model_rolled_over_the_border() {
    let mut stage = Stage::new(0);
    stage.fill(1, []);
    stage.add(1, can(7, point(1, -63.0)));
    stage.frame();
    stage.drawn(Item(7)).transform.position = Some(point(0, 60.0));
    let take = v1::Take { region: Some(v1::Region { x: 33, z: 32 }), item: 7, to: None };
    assert_eq!(stage.driver.take(&Item(7)).unwrap().kind, Some(v1::action::Kind::Take(take)));
}

#[test]
fn hook_3_hook_4_follow_each_build_and_precede_each_destruction() {
    let mut stage = Stage::new(0);
    stage.fill(0, [1, 2]);
    stage.fill(1, [3]);
    assert_eq!(stage.frame(), [1, 2, 3].map(|id| [Call::Build(Item(id)), Call::Built(Item(id))]).concat());
    stage.remove(0, 1, false);
    stage.leave(GROUND, 1);
    stage.frame();
    stage.driver.clear(&mut stage.engine);
    assert_eq!(
        stage.engine.calls,
        [1, 3, 2].map(|id| [Call::Destroying(Item(id)), Call::Destroy(Item(id), false)]).concat()
    );
}

#[test]
fn a_reconnection_leaves_the_scene_alone_but_for_what_changed_or_is_out_of_range() {
    let mut stage = Stage::new(0);
    stage.fill(0, [1]);
    stage.fill(1, [2]);
    stage.frame();
    stage.fake.cut();
    assert_eq!(stage.frame(), []);
    stage.fake.connect(None);
    let at = stage.at(GROUND, 1, 0);
    stage.fake.send([Kind::RegionResumed(at)]);
    assert_eq!(stage.frame(), []);
    stage.view.player = point(2, 0.0);
    assert_eq!(stage.work(), (vec![], vec![1]));
}
