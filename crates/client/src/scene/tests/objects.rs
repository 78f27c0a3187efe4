use super::{
    Model::{Copy, Object},
    *,
};

pub fn house(id: u64, at: v1::Vector) -> v1::LevelObject {
    let transform = Some(v1::Transform { position: Some(at), rotation: None });
    v1::LevelObject { id, transform, appearance: Some(Default::default()), ..Default::default() }
}

fn tower(id: u64, at: v1::Vector, skybox_quality: u32) -> v1::LevelObject {
    v1::LevelObject {
        appearance: Some(v1::Appearance { skybox_quality, ..Default::default() }),
        ..house(id, at)
    }
}

fn culled(mut object: v1::LevelObject, centre: [f32; 3], size: [f32; 3], distance: f32) -> v1::LevelObject {
    let [centre, size] = [centre, size].map(|vector| Some(Vec3::from(vector).into()));
    object.appearance.as_mut().unwrap().culling = Some(v1::CullingVolume { centre, size, distance });
    object
}

impl Stage {
    pub(super) fn place(&mut self, x: u32, objects: impl IntoIterator<Item = v1::LevelObject>) {
        self.snapshot(
            Layer::Objects,
            x,
            v1::RegionSnapshot { objects: objects.into_iter().collect(), ..Default::default() },
        );
    }

    fn edit(&mut self, x: u32, removed: &[u64], objects: &[v1::LevelObject]) {
        let change = v1::RegionChange {
            removed_objects: removed.to_vec(),
            objects: objects.to_vec(),
            ..Default::default()
        };
        self.change(Layer::Objects, x, change);
    }

    fn visible_after_frame(&mut self) -> Vec<Model> {
        self.frame();
        self.visible()
    }
}

#[test]
fn client_12_regions_turn_one_a_frame_nearest_first_within_a_budget_and_copies_have_their_own_turn() {
    let mut stage = Stage::new(16);
    (stage.view.objects_per_frame, stage.view.skybox_range) = (3, 6);
    for x in [7, 6, 5, 4, 3, 0] {
        let id = u64::from(x) * 10;
        stage.place(x, [tower(id, point(x, 0.0), u32::from(x > 4))]);
    }
    stage.place(1, (10..14).map(|id| house(id, point(1, 0.0))));
    let builds = |models: &[Model]| Vec::from_iter(models.iter().map(|&model| Call::Build(model)));
    assert_eq!(stage.frame(), builds(&[Object(0), Copy(50)]));
    assert_eq!(stage.frame(), builds(&[Object(10), Object(11), Object(12), Copy(60)]));
    assert_eq!(stage.frame(), builds(&[Object(13)]));
    assert_eq!(stage.frame(), builds(&[Object(30)]));
    assert_eq!(stage.frame(), []);
    stage.view.player.x -= 128.0;
    assert_eq!(
        stage.visible_after_frame(),
        [Object(0), Object(10), Object(11), Object(12), Object(13), Copy(50)]
    );
}

#[test]
fn client_13_an_active_object_shows_its_model_and_an_inactive_one_its_copy_if_quality_allows() {
    let mut stage = Stage::new(16);
    stage.view.landmark_quality = 2;
    stage.place(4, [(1, 0), (2, 2), (3, 3)].map(|(id, quality)| tower(id, point(4, 0.0), quality)));
    assert_eq!(stage.visible_after_frame(), [Copy(2)]);
    stage.view.player = point(1, 0.0);
    assert_eq!(stage.visible_after_frame(), [Object(1), Object(2), Object(3)]);
    stage.view.player = point(0, 0.0);
    assert_eq!(stage.visible_after_frame(), [Copy(2)]);
    for (quality, visible) in [(4, &[Copy(2), Copy(3)][..]), (0, &[])] {
        stage.view.landmark_quality = quality;
        assert_eq!(stage.visible_after_frame(), visible);
    }
}

#[test]
fn client_14_a_culled_object_shows_from_inside_its_box_or_within_its_distance() {
    let mut stage = Stage::new(4);
    let boxed = culled(tower(1, point(0, 0.0), 1), [10.0, 0.0, 0.0], [4.0; 3], 0.0);
    stage.place(0, [boxed, culled(house(2, point(0, 0.0)), [0.0; 3], [0.0; 3], 9.0)]);
    for (east, visible) in
        [(0.0, &[Object(2)][..]), (8.5, &[Object(1), Object(2)]), (9.0, &[Object(1)]), (12.5, &[])]
    {
        stage.view.camera = point(0, east);
        assert_eq!(stage.visible_after_frame(), visible, "{east}");
    }
}

#[test]
fn obj_9_the_copy_and_the_volume_follow_a_move_across_a_border_on_the_same_models() {
    let mut stage = Stage::new(16);
    let mut object = culled(tower(1, point(4, 0.0), 1), [0.0, 0.0, 10.0], [2.0; 3], 0.0);
    stage.place(4, [object.clone()]);
    stage.place(3, [house(2, point(3, 0.0))]);
    stage.frame();
    stage.view.player = point(1, 0.0);
    stage.frame();

    let rotation = Some(v1::Vector { x: 0.0, y: 90.0, z: 0.0 });
    object.transform = Some(v1::Transform { position: Some(point(3, 0.0)), rotation });
    object.scale = Some(Vec3::splat(2.0).into());
    stage.edit(4, &[1], &[]);
    stage.edit(3, &[], &[object.clone()]);
    stage.view.camera = point(3, 21.5);
    assert_eq!(stage.frame(), []);
    assert_eq!(stage.visible(), [Object(1), Object(2)]);
    for model in [Object(1), Copy(1)] {
        let drawn = stage.drawn(model);
        assert_eq!((Some(drawn.transform), drawn.scale), (object.transform, object.scale));
    }
}

#[test]
fn obj_6_edits_show_at_once_and_a_new_look_is_built_again() {
    let mut stage = Stage::new(2);
    stage.place(0, [house(1, point(0, 0.0)), house(2, point(0, 0.0))]);
    stage.frame();
    let mut painted = house(2, point(0, 0.0));
    painted.appearance.as_mut().unwrap().material = Some(v1::Material { palette: "p".into(), index: 1 });
    let asset = Some(v1::ObjectAsset { buildable: true, ..Default::default() });
    stage.edit(
        0,
        &[1],
        &[painted, house(3, point(0, 0.0)), v1::LevelObject { asset, ..house(4, point(0, 0.0)) }],
    );
    let gone = [1, 2].map(|id| Call::Destroy(Object(id), false));
    assert_eq!(stage.frame(), [gone, [2, 3].map(|id| Call::Build(Object(id)))].concat());
}

#[test]
fn objects_stay_through_a_resync_and_go_when_out_of_range_or_on_another_timeline() {
    let mut stage = Stage::new(2);
    stage.place(0, [house(1, point(0, 0.0))]);
    stage.place(2, [house(2, point(2, 0.0))]);
    stage.frames(2);
    stage.fake.send([Kind::Resync(v1::Resync {})]);
    assert_eq!(stage.frame(), []);
    stage.place(2, [house(2, point(2, 0.0))]);
    stage.view.player = point(3, 0.0);
    assert_eq!(stage.frame(), [Call::Destroy(Object(1), false)]);
    stage.fake.send([Kind::Heartbeat(v1::Heartbeat { timeline: 10, token_seconds: 1 })]);
    assert_eq!(stage.frame(), [Call::Destroy(Object(2), false)]);
}
