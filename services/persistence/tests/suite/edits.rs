//! Adding, changing, removing and finding level objects.

use tonic::Code;
use worldkeep_api::{
    internal::step_request::Request,
    v1::{self, EditFault, FindObjectsRequest, ObjectOrigin, edit::Kind},
};
use worldkeep_world::{
    Vec3,
    content::{FileSlot, KeptRecord},
    space::RegionId,
};

use crate::{cluster::Cluster, editors::*, rows::REGION};

on_both_databases!(
    obj_1_obj_2_obj_3_objects_and_buildables_are_stored_with_every_field_and_origin,
    obj_4_ids_rise_above_every_imported_one_and_the_counter_never_falls,
    obj_4_obj_7_a_map_may_reuse_the_gaps_that_no_history_names,
    obj_5_objects_are_found_by_id_region_sphere_and_asset_in_pages,
    obj_6_obj_7_each_refusal_is_typed_and_a_refused_step_changes_nothing,
    obj_8_a_move_across_a_border_goes_last_and_its_undo_restores_the_file,
    a_malformed_request_or_a_full_map_is_refused,
    a_repeated_key_gets_its_first_result,
);

async fn obj_1_obj_2_obj_3_objects_and_buildables_are_stored_with_every_field_and_origin(cluster: Cluster) {
    cluster.import_level(&level(&[]), false).await;
    let (ann, vector) = (cluster.editor("ann"), |x| Some(v1::Vector { x, y: 2.0, z: 3.0 }));
    let volume = Some(v1::CullingVolume { centre: vector(-1.0), size: vector(9.0), distance: 64.0 });
    let whole = v1::AddObject {
        asset: Some(v1::ObjectAsset { guid: "f".repeat(32), id: 65_535, buildable: false }),
        transform: Some(v1::Transform { position: vector(1.0), rotation: vector(270.0) }),
        scale: vector(-4.0),
        origin: 0,
        material: Some(v1::Material { palette: "1".repeat(32), index: 2 }),
        culling: Some(v1::Culling { ignore_asset: true, volume }),
    };
    let origins = 0..=ObjectOrigin::Migration as i32;
    let objects = origins.map(|origin| v1::AddObject { origin, ..whole.clone() });
    let wall = v1::AddObject { asset: Some(item(WALL)), transform: whole.transform, ..Default::default() };
    let additions: Vec<_> = objects.chain([wall]).collect();
    let ids = ann.edit(additions.iter().cloned().map(Kind::Add)).await;
    assert_eq!(ids, [4, 5, 6, 7, 8, FIRST_BUILDABLE + 1]);

    let found =
        ann.find(FindObjectsRequest { ids: ids.clone(), ..Default::default() }).await.unwrap().objects;
    let expected = ids.into_iter().zip(additions).map(|(id, added)| {
        let v1::AddObject { asset, transform, scale, origin, material, culling } = added;
        let scale = scale.or(Some(Vec3::ONE.into()));
        v1::LevelObject {
            id,
            version: 3,
            asset,
            transform,
            scale,
            origin,
            material,
            culling,
            appearance: None,
        }
    });
    assert_eq!(found, expected.collect::<Vec<_>>());
    let last =
        ann.export(v1::ExportMapRequest { keep_going: true, ..Default::default() }).await.unwrap().pop();
    assert_eq!(last.map(|last| (last.objects, last.buildables)), Some((5, 2)));
}

async fn obj_4_ids_rise_above_every_imported_one_and_the_counter_never_falls(cluster: Cluster) {
    cluster.import_level(&level(&[0, 50]), false).await;
    let ann = cluster.editor("ann");
    let counter = async || u32::from_le_bytes(ann.files().await[1..5].try_into().unwrap());
    ann.edit([shift(0, east(300.0)), remove(50), add(item(WALL), east(1.0))]).await;
    assert_eq!(counter().await, 4);
    assert_eq!(ann.edit([add(house(), east(1.0))]).await, [51]);
    done(ann.undo().await);
    assert_eq!(counter().await, 52);
    assert_eq!(ann.edit([add(house(), east(1.0))]).await, [52]);
}

async fn obj_4_obj_7_a_map_may_reuse_the_gaps_that_no_history_names(cluster: Cluster) {
    let mut gappy = level(&[1, 7]);
    (gappy.settings.reuse_object_ids, gappy.settings.undo_steps) = (true, 1);
    let blank = KeptRecord { slot: FileSlot::default(), id: Some(3), bytes: vec![] };
    gappy.level_files.objects.as_mut().unwrap().kept = vec![blank];
    cluster.import_level(&gappy, false).await;
    let (ann, bob) = (cluster.editor("ann"), cluster.editor("bob"));
    let houses = |count| vec![add(house(), east(1.0)); count];
    assert_eq!(ann.edit(houses(3)).await, [0, 2, 4]);
    bob.edit([remove(1), remove(2)]).await;
    // Bob's step falls off, but Ann's still names 2.
    bob.edit([shift(7, east(2.0))]).await;
    assert_eq!(bob.edit(houses(4)).await, [1, 5, 6, 8]);
    ann.edit([shift(7, east(3.0))]).await;
    assert_eq!(ann.edit(houses(2)).await, [2, 9]);
}

async fn obj_5_objects_are_found_by_id_region_sphere_and_asset_in_pages(cluster: Cluster) {
    cluster.import_level(&level(&[0, 3, 6, 130]), false).await;
    let ann = cluster.editor("ann");
    let by_guid = v1::ObjectAsset { guid: HOUSE_GUID.to_string(), ..Default::default() };
    let missing = v1::ObjectAsset { id: WALL, ..Default::default() };
    ann.edit([add(by_guid.clone(), east(2000.0)), add(missing.clone(), east(4.0)), remove(6)]).await;

    let all = FindObjectsRequest::default;
    let region = RegionId::from_index(REGION).map(Into::into);
    let within = |radius| Some(v1::Sphere { centre: Some(east(0.0).into()), radius });
    let cases: [(_, &[u64]); 11] = [
        (all(), &[0, 3, 130, 131, 132, FIRST_BUILDABLE]),
        (FindObjectsRequest { ids: vec![130, 6, 0, u64::MAX, 0], ..all() }, &[0, 130]),
        (FindObjectsRequest { region, ..all() }, &[0, 3, 132, FIRST_BUILDABLE]),
        (FindObjectsRequest { sphere: within(3.0), ..all() }, &[0, 3]),
        (FindObjectsRequest { sphere: within(1999.0), ..all() }, &[0, 3, 130, 132, FIRST_BUILDABLE]),
        (FindObjectsRequest { asset: Some(house()), ..all() }, &[0, 3, 130, 131]),
        (FindObjectsRequest { asset: Some(by_guid), sphere: within(f32::MAX), ..all() }, &[0, 3, 130, 131]),
        (FindObjectsRequest { asset: Some(missing), ..all() }, &[132]),
        (FindObjectsRequest { asset: Some(item(WALL)), ..all() }, &[FIRST_BUILDABLE]),
        (FindObjectsRequest { asset: Some(house()), region, ids: vec![3, 130, 132], ..all() }, &[3]),
        (FindObjectsRequest { first_id: u64::MAX, ..all() }, &[]),
    ];
    for (request, expected) in cases {
        let (mut paged, mut found) = (FindObjectsRequest { limit: 2, ..request.clone() }, Vec::new());
        loop {
            let page = ann.find(paged.clone()).await.unwrap();
            assert!(page.objects.len() == 2 || page.next_id == 0);
            found.extend(page.objects.iter().map(|object| object.id));
            paged.first_id = page.next_id;
            if page.next_id == 0 {
                break;
            }
        }
        assert_eq!(found, expected, "{request:?}");
    }
    for bad in [
        FindObjectsRequest { limit: 5001, ..all() },
        FindObjectsRequest { ids: vec![1; 1001], ..all() },
        FindObjectsRequest { sphere: within(f32::NAN), ..all() },
        FindObjectsRequest { asset: Some(Default::default()), ..all() },
    ] {
        assert_eq!(ann.find(bad).await.unwrap_err().code(), Code::InvalidArgument);
    }
}

async fn obj_6_obj_7_each_refusal_is_typed_and_a_refused_step_changes_nothing(cluster: Cluster) {
    cluster.import_level(&level(&[1, 2, 3]), false).await;
    let ann = cluster.editor("ann");
    cluster.editor("bob").edit([shift(2, east(9.0))]).await;
    let before = (ann.load().await, ann.files().await);
    let of = |id| v1::ChangeObject { id, ..Default::default() };
    let culling = |distance| {
        Some(v1::Culling {
            ignore_asset: false,
            volume: Some(v1::CullingVolume { distance, ..Default::default() }),
        })
    };
    let material = Some(v1::Material { index: -2, ..Default::default() });
    let changes = [
        (v1::ChangeObject { rotation: Some(Vec3::INFINITY.into()), ..of(1) }, EditFault::NotFinite),
        (v1::ChangeObject { scale: Some(Vec3::NAN.into()), ..of(1) }, EditFault::NotFinite),
        (v1::ChangeObject { culling: culling(f32::NAN), ..of(1) }, EditFault::NotFinite),
        (v1::ChangeObject { culling: culling(-1.0), ..of(1) }, EditFault::BadProperty),
        (v1::ChangeObject { scale: Some(Vec3::MIN.into()), ..of(1) }, EditFault::BadProperty),
        (v1::ChangeObject { material, ..of(1) }, EditFault::BadProperty),
        (v1::ChangeObject { scale: Some(Vec3::X.into()), ..of(FIRST_BUILDABLE) }, EditFault::BadProperty),
    ];
    let others = [
        (add(house(), east(f32::NAN)), EditFault::NotFinite, 0, ""),
        (add(house(), east(4096.0)), EditFault::OutsideWorld, 0, ""),
        (add(item(WALL), east(-4096.5)), EditFault::OutsideWorld, 0, ""),
        (shift(1, east(9000.0)), EditFault::OutsideWorld, 1, ""),
        (add(Default::default(), east(1.0)), EditFault::UnknownAsset, 0, ""),
        (add(item(APPLE), east(1.0)), EditFault::UnknownAsset, 0, ""),
        (add(item(HOUSE), east(1.0)), EditFault::UnknownAsset, 0, ""),
        (remove(u64::MAX), EditFault::UnknownId, u64::MAX, ""),
        (shift(3, east(1.0)), EditFault::UnknownId, 3, ""),
        (convert(77), EditFault::UnknownId, 77, ""),
        (Kind::Remove(v1::RemoveObject { id: 2, version: 2 }), EditFault::StaleVersion, 2, "bob"),
    ];
    let changes = changes.map(|(change, fault)| (Kind::Change(change.clone()), fault, change.id, ""));
    for (bad, fault, id, editor) in changes.into_iter().chain(others) {
        let result = ann.ask([add(house(), east(1.0)), remove(3), bad.clone()]).await;
        assert_eq!((result.refusal.as_ref().map(|it| it.edit), result.undo_steps), (Some(2), 0), "{bad:?}");
        assert_eq!(refused(result), (fault, id, editor.into()), "{bad:?}");
    }
    assert_eq!([refused(ann.undo().await).0, refused(ann.redo().await).0], [EditFault::NoStep; 2]);
    assert!((ann.load().await, ann.files().await) == before);

    // A version is that before the step, and each edit sees those before it.
    let twice = Kind::Change(v1::ChangeObject { version: 3, ..of(2) });
    assert_eq!(ann.edit([twice.clone(), twice, add(house(), east(1.0)), remove(4)]).await, [2, 2, 4, 4]);
}

async fn obj_8_a_move_across_a_border_goes_last_and_its_undo_restores_the_file(cluster: Cluster) {
    // House 130 is stored in a cell that is not its region's.
    let first = level(&[1, 130, 2, 3]);
    cluster.import_level(&first, false).await;
    let ann = cluster.editor("ann");
    ann.edit([shift(2, east(200.0)), shift(1, east(201.0)), shift(130, east(202.0))]).await;

    let mut moved = first.clone();
    for (index, x, cell, order) in
        [(2, 200.0, REGION + 64, 0), (0, 201.0, REGION + 64, 1), (1, 202.0, REGION, 1)]
    {
        moved.objects[index].position = east(x);
        moved.objects[index].slot = FileSlot { cell: Some(cell as u16), order };
    }
    assert!(ann.files().await == files_of(&moved));
    done(ann.undo().await);
    assert!(ann.files().await == files_of(&first));
}

async fn a_malformed_request_or_a_full_map_is_refused(cluster: Cluster) {
    let mut last_id = level(&[1]);
    last_id.objects[0].id = u32::MAX - 1;
    cluster.import_level(&last_id, false).await;
    let mut ann = cluster.editor("ann");
    assert_eq!(refused(ann.ask([add(house(), east(1.0))]).await).0, EditFault::Full);
    cluster.place.by_hand("UPDATE levels SET objects = 2000000").await;
    ann.edit([remove(FIRST_BUILDABLE)]).await;
    cluster.editor("bob").edit([add(item(WALL), east(1.0))]).await;
    assert_eq!(refused(ann.undo().await).0, EditFault::Full);
    assert_eq!(refused(ann.ask([add(item(WALL), east(1.0))]).await).0, EditFault::Full);

    let bad_guid = v1::ObjectAsset { guid: "house".into(), ..Default::default() };
    let no_kind = v1::EditRequest { edits: vec![v1::Edit::default()], ..Default::default() };
    for (outcome, cause) in [
        (ann.keyed("", []).await, "1 to 10000"),
        (ann.keyed("", vec![remove(1); 10_001]).await, "1 to 10000"),
        (ann.keyed(&"k".repeat(65), [remove(1)]).await, "64 bytes"),
        (ann.keyed("", [remove(1), add(bad_guid, east(1.0))]).await, "edits[1]: asset.guid"),
        (ann.send(Request::Edit(no_kind)).await, "kind is missing"),
        (cluster.editor("a\0").keyed("", [remove(1)]).await, "editor"),
    ] {
        let status = outcome.unwrap_err();
        assert!(status.code() == Code::InvalidArgument && status.message().contains(cause), "{status}");
    }
    ann.map_id = 9;
    assert_eq!(ann.keyed("", [remove(1)]).await.unwrap_err().code(), Code::NotFound);
    assert_eq!(ann.changes(0, 30_000).await.unwrap_err().code(), Code::NotFound);
}

async fn a_repeated_key_gets_its_first_result(cluster: Cluster) {
    let (ann, replica) = (cluster.editor("ann"), Editor::at(&cluster.replica().await, "ann"));
    let adding = || [add(house(), east(1.0))];
    let (one, other) = tokio::try_join!(ann.keyed("a\0", adding()), replica.keyed("a\0", adding())).unwrap();
    assert_eq!(one, v1::StepResult { repeated: !other.repeated, ..other });
    assert!(!cluster.editor("bob").keyed("a\0", adding()).await.unwrap().repeated);

    ann.edit(adding()).await;
    let undo = || ann.send(Request::Undo(v1::UndoRequest { key: "b".into(), ..Default::default() }));
    assert_eq!(v1::StepResult { repeated: true, ..done(undo().await.unwrap()) }, undo().await.unwrap());
    assert_eq!(ann.ids().await, [1, 2]);

    // As if all but one of the keys that are kept had been used.
    cluster.place.by_hand("UPDATE edit_keys SET number = 16383 WHERE editor = 'ann' AND number = 2").await;
    refused(ann.keyed("63", [remove(4)]).await.unwrap());
    assert!(ann.keyed("a\0", adding()).await.unwrap().repeated);
    assert_eq!(ann.keyed("64", adding()).await.unwrap().ids, [4]);
    assert_eq!(refused(ann.keyed("63", [remove(4)]).await.unwrap()).0, EditFault::UnknownId);
    assert!(!ann.keyed("a\0", adding()).await.unwrap().repeated);
}
