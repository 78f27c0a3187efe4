//! Undo and redo, alone and among other editors.

use futures::future::join_all;
use rand::{Rng as _, SeedableRng};
use worldkeep_api::{
    internal::{Conversion, EntityRow},
    v1::{self, EditFault, edit::Kind},
};
use worldkeep_world::{
    Rng, Vec3,
    entity::{Body, Entity, Link, Transform},
    ids::{AssetId, EntityId},
};

use crate::{
    cluster::{Cluster, config},
    editors::*,
    rows::{MAP, REGION, container, writing},
};

on_both_databases!(
    obj_11_undoing_random_edits_gives_the_first_world_and_redoing_them_the_last,
    obj_11_r20_an_undone_removal_brings_back_every_field,
    obj_10_a_history_keeps_64_steps_and_a_new_one_ends_redo,
    an_undo_never_overwrites_another_editor,
    editors_at_once_through_two_replicas_lose_nothing,
    obj_2_a_conversion_is_undone_by_giving_the_structure_back,
    obj_2_a_structure_is_converted_only_once_it_has_arrived,
);

/// Returns a valid edit, and keeps `ids` and `next_ids` as they will be after it.
fn random_edit(rng: &mut Rng, ids: &mut Vec<u64>, next_ids: &mut [u64; 2]) -> Kind {
    let place = Vec3::new(rng.random_range(-130.0..130.0), rng.random(), rng.random_range(-9.0..130.0));
    if ids.is_empty() || rng.random_bool(0.25) {
        let sort = rng.random_range(0..2);
        ids.push(next_ids[sort]);
        next_ids[sort] += 1;
        return add([house(), item(WALL)][sort].clone(), place);
    }
    let index = rng.random_range(0..ids.len());
    if rng.random_bool(0.25) {
        return remove(ids.swap_remove(index));
    }
    let (id, vector) = (ids[index], v1::Vector::from(place.abs()));
    let mut sometimes = |allowed: bool| allowed && rng.random_bool(0.5);
    let volume =
        sometimes(true).then_some(v1::CullingVolume { centre: None, size: Some(vector), distance: place.y });
    Kind::Change(v1::ChangeObject {
        id,
        version: 0,
        position: sometimes(true).then(|| place.into()),
        rotation: sometimes(true).then_some(vector),
        scale: sometimes(id < FIRST_BUILDABLE).then_some(vector),
        material: sometimes(id < FIRST_BUILDABLE)
            .then(|| v1::Material { palette: "2".repeat(32), index: vector.x as i32 }),
        culling: sometimes(id < FIRST_BUILDABLE)
            .then_some(v1::Culling { ignore_asset: place.x < 0.0, volume }),
    })
}

/// The objects, and the files after the counter, which never falls.
async fn state(editor: &Editor) -> (Vec<v1::LevelObject>, Vec<u8>) {
    (editor.world().await, editor.files().await.split_off(5))
}

async fn obj_11_undoing_random_edits_gives_the_first_world_and_redoing_them_the_last(mut cluster: Cluster) {
    const STEPS: usize = 16;
    let mut next_ids = [131, FIRST_BUILDABLE + 1];
    cluster.import_level(&level(&[0, 9, 130, 4]), false).await;
    for seed in 0..3 {
        let mut rng = Rng::seed_from_u64(seed);
        let mut ann = cluster.editor("ann");
        let (mut ids, mut states) = (ann.ids().await, vec![state(&ann).await]);
        for turn in 0..3 * STEPS {
            if rng.random_bool(0.15) {
                cluster.restart(config()).await;
                ann = cluster.editor("ann");
            }
            if turn < STEPS {
                let edits =
                    (0..rng.random_range(1..6)).map(|_| random_edit(&mut rng, &mut ids, &mut next_ids));
                ann.edit(edits).await;
                states.push(state(&ann).await);
                continue;
            }
            done(if turn < 2 * STEPS { ann.undo().await } else { ann.redo().await });
            let expected = &states[(turn + 1).abs_diff(2 * STEPS)];
            assert!(state(&ann).await == *expected, "seed {seed}, turn {turn}");
        }
        ids.sort_unstable();
        assert!(ann.ids().await == ids && states[0] != states[STEPS], "seed {seed}");
    }
}

async fn obj_11_r20_an_undone_removal_brings_back_every_field(cluster: Cluster) {
    cluster.import_level(&level(&[1, 0, 2]), false).await;
    let (ann, vector) = (cluster.editor("ann"), Some(east(3.0).into()));
    let volume = Some(v1::CullingVolume { centre: vector, size: vector, distance: 8.0 });
    let (material, culling) =
        (v1::Material { palette: "3".repeat(32), index: 1 }, v1::Culling { ignore_asset: true, volume });
    let (material, culling) = (Some(material), Some(culling));
    ann.edit([Kind::Change(v1::ChangeObject {
        id: 0,
        scale: vector,
        material,
        culling,
        ..Default::default()
    })])
    .await;
    let original = state(&ann).await;
    ann.edit([remove(0)]).await;
    for _ in 0..2 {
        assert_eq!(ann.ids().await, [1, 2, FIRST_BUILDABLE]);
        assert_eq!(done(ann.undo().await).ids, [0]);
        assert!(state(&ann).await == original);
        done(ann.redo().await);
    }
}

async fn obj_10_a_history_keeps_64_steps_and_a_new_one_ends_redo(cluster: Cluster) {
    cluster.import_level(&level(&[1, 2]), false).await;
    let ann = cluster.editor("ann");
    let removed =
        async || cluster.place.number("SELECT COUNT(*) FROM level_objects WHERE state = 'removed'").await;
    ann.edit([remove(2)]).await;
    for step in 1..=64 {
        assert_eq!(removed().await, 1);
        let result = done(ann.ask([shift(1, east(step as f32 * 10.0))]).await);
        assert_eq!(result.undo_steps, 64.min(step + 1));
    }
    assert_eq!(removed().await, 0);
    for step in 1..=64 {
        let result = done(ann.undo().await);
        assert_eq!((result.undo_steps, result.redo_steps), (64 - step, step));
    }
    assert_eq!(refused(ann.undo().await).0, EditFault::NoStep);
    assert!(ann.files().await == files_of(&level(&[1])));
    done(ann.redo().await);
    let result = done(ann.ask([remove(1)]).await);
    assert_eq!((result.undo_steps, result.redo_steps), (2, 0));
    assert_eq!(refused(ann.redo().await).0, EditFault::NoStep);
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM edit_step_objects").await, 2);

    // Heavy steps fall off sooner.
    cluster.place.by_hand("UPDATE edit_steps SET bytes = 20000000").await;
    assert_eq!(ann.ask([remove(FIRST_BUILDABLE)]).await.undo_steps, 2);
}

async fn an_undo_never_overwrites_another_editor(cluster: Cluster) {
    let first = level(&[1, 2]);
    cluster.import_level(&first, false).await;
    let [ann, bob, cat] = ["ann", "bob", "cat"].map(|name| cluster.editor(name));
    let by_bob = (EditFault::ChangedByAnother, 2, "bob".to_owned());
    ann.edit([shift(1, east(20.0)), shift(2, east(20.0))]).await;
    for bobs in [shift(2, east(30.0)), remove(2)] {
        bob.edit([bobs]).await;
        let before = ann.load().await;
        assert_eq!(refused(ann.undo().await), by_bob);
        assert_eq!(ann.load().await, before);
        done(bob.undo().await);
    }
    // Bob's change is in the way, whoever touched the object last.
    bob.edit([shift(2, east(40.0))]).await;
    for editor in [&ann, &cat] {
        editor.edit([shift(2, east(50.0))]).await;
        done(editor.undo().await);
        assert_eq!(refused(ann.undo().await), by_bob);
    }
    done(bob.undo().await);
    assert_eq!(refused(cat.redo().await), by_bob);
    assert_eq!(done(ann.undo().await).ids, [1, 2]);
    assert!(ann.files().await == files_of(&first));
}

async fn editors_at_once_through_two_replicas_lose_nothing(cluster: Cluster) {
    let first = level(&[1]);
    cluster.import_level(&first, false).await;
    let addresses = [cluster.address.clone(), cluster.replica().await];
    let editors = Vec::from_iter((0..8).map(|n| Editor::at(&addresses[n % 2], &format!("editor {n}"))));
    let build = async |editor: &Editor| {
        let mut results = Vec::new();
        for step in 0..5 {
            results.push(done(editor.ask([add(house(), east(step as f32 * 100.0))]).await));
        }
        results
    };
    let results = join_all(editors.iter().map(build)).await.concat();
    let mut made = Vec::from_iter(results.iter().map(|result| (result.revision, result.ids[0])));
    made.sort_unstable();
    assert_eq!(made, Vec::from_iter((3..).zip(4..44)));

    let race = |editor| Editor::ask(editor, [Kind::Remove(v1::RemoveObject { id: 1, version: 2 })]);
    assert_eq!(join_all(editors.iter().map(race)).await.iter().filter(|it| it.refusal.is_none()).count(), 1);
    join_all(editors.iter().map(async |editor| while done(editor.undo().await).undo_steps > 0 {})).await;
    assert!(editors[0].files().await[5..] == files_of(&first)[5..]);
}

async fn obj_2_a_conversion_is_undone_by_giving_the_structure_back(cluster: Cluster) {
    let transform = Transform { position: east(8.0), rotation: Vec3::Y };
    let wall = Entity {
        owner: "dan".into(),
        group: 6,
        ..Entity::new(EntityId(1), AssetId(WALL), transform, Body::Structure)
    };
    let link = Some(Link { object: FIRST_BUILDABLE + 9, revision: 1, changed: false });
    let of_the_map = EntityRow::new(MAP, REGION, false, &Entity { id: EntityId(4), link, ..wall.clone() });
    let elsewhere = EntityRow::new(MAP, 5, false, &Entity { id: EntityId(3), ..wall.clone() });
    cluster
        .join(1)
        .await
        .commit(writing([
            EntityRow::new(MAP, REGION, false, &wall),
            container(2, &[]),
            elsewhere,
            of_the_map,
        ]))
        .await;
    let (ann, bob, id) = (cluster.editor("ann"), cluster.editor("bob"), FIRST_BUILDABLE);
    assert_eq!(refused(ann.ask([convert(2)]).await).0, EditFault::NotConvertible);
    assert_eq!(refused(ann.ask([convert(4)]).await).0, EditFault::NotConvertible);
    assert_eq!(refused(ann.ask([convert(3)]).await).0, EditFault::UnknownId);
    assert_eq!(refused(ann.ask([convert(1), convert(1)]).await).0, EditFault::NotConvertible);
    assert_eq!(ann.edit([convert(1)]).await, [id]);
    assert_eq!(refused(bob.ask([convert(1)]).await).0, EditFault::NotConvertible);

    let row = ann.row(id).await.unwrap();
    let ownership = Some(v1::Ownership { owner: "dan".into(), group: 6 });
    assert_eq!(row.conversion, Some(Conversion { entity: 1, ownership, adopt_only: true }));
    let object = row.object.unwrap();
    assert_eq!(
        (object.origin(), object.transform.unwrap().position),
        (v1::ObjectOrigin::Buildable, Some(east(8.0).into()))
    );
    let life = async || {
        ann.row(id).await.map(|row| (row.born_revision, row.dormant, row.conversion.unwrap().adopt_only))
    };

    done(ann.undo().await);
    assert_eq!((life().await, ann.ids().await), (Some((2, true, true)), vec![]));
    assert_eq!(refused(bob.ask([remove(id)]).await).0, EditFault::UnknownId);
    assert_eq!(bob.edit([convert(1)]).await, [id]);
    assert_eq!(refused(ann.redo().await), (EditFault::ChangedByAnother, id, "bob".into()));
    done(bob.undo().await);
    let revision = done(ann.redo().await).revision;
    ann.edit([shift(id, east(500.0))]).await;
    assert_eq!(
        (life().await, ann.row(id).await.unwrap().born_region),
        (Some((revision, false, true)), REGION)
    );
    ann.edit([remove(id)]).await;
    assert_eq!(life().await, None);
    let revision = done(ann.undo().await).revision;
    assert_eq!(life().await, Some((revision, false, false)));

    // The structure may not have been given back yet when an import replaces the objects.
    while done(ann.undo().await).undo_steps > 0 {}
    cluster.import_level(&level(&[]), true).await;
    assert_eq!((life().await, ann.ids().await), (Some((revision, true, false)), vec![id + 1]));
}

async fn obj_2_a_structure_is_converted_only_once_it_has_arrived(cluster: Cluster) {
    let transform = Transform { position: east(8.0), rotation: Vec3::ZERO };
    let wall = Entity::new(EntityId(1), AssetId(WALL), transform, Body::Structure);
    cluster.join(1).await.commit(writing([EntityRow::new(MAP, REGION, false, &wall)])).await;
    let ann = cluster.editor("ann");
    cluster.place.by_hand("UPDATE entities SET arriving = TRUE").await;
    assert_eq!(ann.keyed("k", [convert(1)]).await.unwrap_err().code(), tonic::Code::Unavailable);
    cluster.place.by_hand("UPDATE entities SET arriving = FALSE").await;
    assert_eq!(done(ann.keyed("k", [convert(1)]).await.unwrap()).ids, [FIRST_BUILDABLE]);
}
