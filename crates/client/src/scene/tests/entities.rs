use super::{Model::Entity, *};
use crate::v1::{entity::Kind as Body, r#use::Verb};

fn entity(id: u64, body: Body) -> v1::Entity {
    v1::Entity { id, kind: Some(body), ..Default::default() }
}

fn verb(action: Option<v1::Action>) -> Option<Verb> {
    let v1::action::Kind::Use(used) = action?.kind? else { return None };
    assert_eq!(used.target.unwrap().region, Some(v1::Region { x: 32, z: 32 }));
    used.verb
}

impl Stage {
    fn with_entities(entities: impl IntoIterator<Item = v1::Entity>) -> Self {
        let mut stage = Self::new(0);
        stage.snapshot(
            Layer::Entities,
            0,
            v1::RegionSnapshot { entities: entities.into_iter().collect(), ..Default::default() },
        );
        stage
    }

    fn rebuild(&mut self, x: u32, removed: &[u64], entities: &[v1::Entity]) -> &[Call] {
        let change = v1::RegionChange {
            removed_entities: removed.to_vec(),
            entities: entities.to_vec(),
            ..Default::default()
        };
        self.change(Layer::Entities, x, change);
        self.frame()
    }
}

#[test]
fn client_15_a_displayed_item_goes_on_its_mount_and_is_turned() {
    let showing = |asset: Option<u32>| {
        let item = asset.map(|asset| v1::Item { asset, ..Default::default() });
        entity(
            1,
            Body::Storage(v1::Storage {
                display: Some(v1::Display { item, skin: None, rotation: 16 + 2 * 4 + 3 }),
            }),
        )
    };
    let kinds = [
        (1, "gun", v1::Slot::Primary, Mount::GunLarge),
        (2, "gun", v1::Slot::Secondary, Mount::GunSmall),
        (3, "melee", v1::Slot::Primary, Mount::Melee),
        (4, "food", v1::Slot::Primary, Mount::Item),
    ];
    let mut stage = Stage::with_entities([showing(Some(1))]);
    stage.fake.stock(
        2,
        kinds.map(|(id, category, slot, _)| v1::Asset {
            id,
            category: category.into(),
            slot: slot.into(),
            ..Default::default()
        }),
    );
    for (asset, .., mount) in kinds {
        stage.rebuild(0, &[], &[showing(Some(asset))]);
        assert_eq!(stage.drawn(Entity(1)).display, Some((mount, v1::Vector { x: 90.0, y: 180.0, z: 270.0 })));
    }
    stage.rebuild(0, &[], &[showing(None)]);
    assert_eq!(stage.drawn(Entity(1)).display, None);
}

#[test]
fn client_16_the_hint_follows_access_and_the_cursor_and_the_other_key_grabs() {
    let (open, locked) = (1, 2);
    let cases = [
        (1, open, "bo", 0, Hint::Storage),
        (2, locked, "ann", 0, Hint::Storage),
        (3, locked, "bo", 5, Hint::Storage),
        (4, locked, "bo", 6, Hint::Locked),
        (5, locked, "", 0, Hint::Locked),
    ];
    let mut stage = Stage::with_entities(cases.map(|(id, asset, owner, group, _)| v1::Entity {
        asset,
        ownership: Some(v1::Ownership { owner: owner.into(), group }),
        ..entity(id, Body::Storage(Default::default()))
    }));
    let kind = |id| v1::Asset {
        id,
        buildable: Some(v1::Buildable { locked: id == locked, ..Default::default() }),
        ..Default::default()
    };
    stage.fake.stock(2, [open, locked].map(kind));
    stage.rebuild(0, &[], &[entity(6, Body::Structure(Default::default()))]);
    let hint = |id, cursor| stage.driver.hint(&stage.fake.session, id, cursor);
    for (id, .., expected) in cases {
        assert_eq!((hint(id, false), hint(id, true)), (Some(expected), Some(Hint::Locked)), "{id}");
    }
    assert_eq!((hint(6, false), stage.driver.open(6, false)), (None, None));
    for quick_grab in [false, true] {
        assert_eq!(verb(stage.driver.open(1, quick_grab)), Some(Verb::Open(v1::Open { quick_grab })));
    }
}

#[test]
fn client_17_the_engine_shows_while_live_and_a_toggle_asks_for_the_opposite() {
    let generator = |on, fuel| entity(1, Body::Generator(v1::Generator { on, fuel, ..Default::default() }));
    let mut stage = Stage::with_entities([]);
    for (on, fuel, live) in [(false, 5, false), (true, 5, true), (true, 0, false)] {
        stage.rebuild(0, &[], &[generator(on, fuel)]);
        assert_eq!(stage.drawn(Entity(1)).engine, Some(live));
        assert_eq!(verb(stage.driver.toggle(1)), Some(Verb::SetGeneratorOn(!on)));
    }
}

#[test]
fn a_vehicle_is_built_before_its_load_and_keeps_its_model_while_two_regions_have_it() {
    let both = [
        entity(2, Body::VehicleBody(Default::default())),
        v1::Entity { vehicle: 2, ..entity(1, Body::Plain(Default::default())) },
    ];
    let mut stage = Stage::with_entities(both.clone());
    stage.snapshot(Layer::Entities, 1, Default::default());
    assert_eq!(stage.frame(), [Call::Build(Entity(2)), Call::Build(Entity(1))]);
    assert_eq!(stage.rebuild(1, &[], &both), []);
    assert_eq!(stage.rebuild(0, &[1, 2], &[]), []);
    stage.leave(Layer::Entities, 1);
    stage.view.player = point(4, 0.0);
    stage.frame();
    assert_eq!(stage.visible(), []);
}
