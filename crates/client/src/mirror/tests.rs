use super::*;

const REGION: v1::Region = v1::Region { x: 3, z: 4 };

fn at(version: u64) -> v1::RegionVersion {
    v1::RegionVersion { map_id: 1, region: Some(REGION), version, epoch: 1, layer: 0 }
}

fn item(id: u64) -> Option<v1::Item> {
    Some(v1::Item { id, ..Default::default() })
}

fn ground(id: u64) -> v1::GroundItem {
    v1::GroundItem { item: item(id), ..Default::default() }
}

fn piece(version: u64, piece: u32, pieces: u32, id: u64) -> Kind {
    Kind::RegionSnapshot(v1::RegionSnapshot {
        at: Some(at(version)),
        piece,
        pieces,
        items: vec![ground(id)],
        ..Default::default()
    })
}

fn replace(version: u64, old: u64, new: u64) -> Kind {
    Kind::RegionChange(v1::RegionChange {
        at: Some(at(version)),
        removed: vec![v1::ItemRemoved { item: old, play_effect: false }],
        added: vec![v1::ItemAdded { item: Some(ground(new)), play_effect: false }],
        ..Default::default()
    })
}

fn heartbeat(timeline: u64) -> Kind {
    Kind::Heartbeat(v1::Heartbeat { timeline, ..Default::default() })
}

fn apply(mirror: &mut Mirror, kinds: impl IntoIterator<Item = Kind>) -> Result<(), Gap> {
    kinds.into_iter().try_for_each(|kind| mirror.apply(v1::Event { kind: Some(kind) }))
}

fn ids(mirror: &Mirror) -> Option<Vec<u64>> {
    Some(mirror.item_region(1, REGION)?.items().filter_map(|ground| Some(ground.item.as_ref()?.id)).collect())
}

#[test]
fn a_region_appears_with_its_last_piece_and_follows_changes() {
    let mut mirror = Mirror::new();
    apply(&mut mirror, [heartbeat(9), piece(5, 0, 2, 10)]).unwrap();
    assert_eq!((ids(&mirror), mirror.cursor().regions), (None, vec![]));
    apply(&mut mirror, [piece(5, 1, 2, 11), replace(6, 10, 12), heartbeat(9)]).unwrap();
    assert_eq!(ids(&mirror), Some(vec![11, 12]));
    assert_eq!(mirror.cursor(), v1::Cursor { timeline: 9, regions: vec![at(6)] });
}

#[test]
fn an_event_that_does_not_follow_is_a_gap_and_the_region_is_forgotten() {
    for events in [
        vec![replace(7, 10, 11)],
        vec![replace(5, 10, 11)],
        vec![replace(6, 99, 11)],
        vec![Kind::RegionResumed(at(6))],
        vec![piece(6, 0, 3, 1), piece(6, 2, 3, 2)],
        vec![piece(6, 0, 2, 1), piece(7, 1, 2, 2)],
        vec![piece(6, 0, 2, 1), piece(6, 1, 2, 1)],
    ] {
        let mut mirror = Mirror::new();
        apply(&mut mirror, [piece(5, 0, 1, 10)]).unwrap();
        assert!(matches!(apply(&mut mirror, events.clone()), Err(Gap::Region(_))), "{events:?}");
        assert_eq!(mirror.cursor().regions, []);
    }
}

#[test]
fn a_suspended_region_is_in_the_cursor_and_shows_again_once_confirmed() {
    let mut mirror = Mirror::new();
    apply(&mut mirror, [piece(5, 0, 1, 10)]).unwrap();
    mirror.suspend();
    mirror.suspend();
    assert_eq!((ids(&mirror), mirror.cursor().regions), (None, vec![at(5)]));
    apply(&mut mirror, [Kind::RegionResumed(at(5))]).unwrap();
    assert_eq!(ids(&mirror), Some(vec![10]));
}

#[test]
fn leaving_a_resync_and_a_new_timeline_each_forget_the_region() {
    for event in [Kind::RegionLeft(at(5)), Kind::Resync(v1::Resync {}), heartbeat(2)] {
        let mut mirror = Mirror::new();
        apply(&mut mirror, [heartbeat(1), piece(5, 0, 1, 10), event]).unwrap();
        assert_eq!(mirror.cursor().regions, []);
    }
}

#[test]
fn a_player_follows_changes_until_one_is_skipped() {
    let held = |id, page: v1::Page| v1::HeldItem { item: item(id), page: page.into(), ..Default::default() };
    let items = [1, 2, 3, 4].map(|id| held(id, v1::Page::Hands)).to_vec();
    let change = |version| {
        let placed = vec![held(1, v1::Page::Vest), held(3, v1::Page::Hands)];
        let player = "ann".into();
        Kind::PlayerChange(v1::PlayerChange {
            player,
            version,
            removed: vec![2],
            placed,
            ..Default::default()
        })
    };
    let mut mirror = Mirror::new();
    let ann = v1::Player { id: "ann".into(), version: 1, items, ..Default::default() };
    apply(&mut mirror, [Kind::PlayerSnapshot(ann), change(2)]).unwrap();
    let expected = [held(3, v1::Page::Hands), held(4, v1::Page::Hands), held(1, v1::Page::Vest)];
    assert_eq!(mirror.player("ann").unwrap().items, expected);
    assert_eq!(apply(&mut mirror, [change(4)]), Err(Gap::Player { player: "ann".into(), version: 4 }));
    assert_eq!(mirror.player("ann"), None);
}

fn entities_at(x: u32, version: u64) -> v1::RegionVersion {
    v1::RegionVersion {
        region: Some(v1::Region { x, ..REGION }),
        layer: v1::Layer::Entities.into(),
        ..at(version)
    }
}

fn entities(ids: &[u64]) -> Vec<v1::Entity> {
    ids.iter().map(|&id| v1::Entity { id, ..Default::default() }).collect()
}

fn built(at: v1::RegionVersion, ids: &[u64]) -> Kind {
    let (at, entities) = (Some(at), entities(ids));
    Kind::RegionSnapshot(v1::RegionSnapshot { at, pieces: 1, entities, ..Default::default() })
}

fn rebuilt(at: v1::RegionVersion, removed: &[u64], changed: &[u64]) -> Kind {
    let (at, removed_entities, entities) = (Some(at), removed.to_vec(), entities(changed));
    Kind::RegionChange(v1::RegionChange { at, removed_entities, entities, ..Default::default() })
}

fn entity_ids(mirror: &Mirror) -> Vec<Vec<u64>> {
    mirror.entity_regions().map(|region| region.entities().map(|entity| entity.id).collect()).collect()
}

#[test]
fn the_layers_of_a_region_have_their_own_versions_and_fates() {
    let mut mirror = Mirror::new();
    let events =
        [piece(5, 0, 1, 10), built(entities_at(3, 1), &[7, 8]), rebuilt(entities_at(3, 2), &[7], &[8, 9])];
    apply(&mut mirror, events).unwrap();
    assert_eq!((ids(&mirror), entity_ids(&mirror)), (Some(vec![10]), vec![vec![8, 9]]));
    mirror.suspend();
    assert_eq!(mirror.cursor().regions, [at(5), entities_at(3, 2)]);
    apply(&mut mirror, [Kind::RegionResumed(entities_at(3, 2)), Kind::RegionLeft(at(5))]).unwrap();
    assert!(mirror.entity_region(1, REGION).unwrap().entity(9).is_some());
    assert_eq!(mirror.cursor().regions, [entities_at(3, 2)]);
    let skipped = entities_at(3, 4);
    assert_eq!(apply(&mut mirror, [rebuilt(skipped, &[], &[1])]), Err(Gap::Region(skipped)));
    assert_eq!(mirror.cursor().regions, []);
}

#[test]
fn a_layer_of_a_newer_server_is_ignored() {
    let mut mirror = Mirror::new();
    apply(&mut mirror, [piece(5, 0, 1, 10), built(v1::RegionVersion { layer: 9, ..at(1) }, &[])]).unwrap();
    assert_eq!(mirror.cursor().regions, [at(5)]);
}

#[test]
fn a_vehicle_changes_region_in_either_order() {
    let (leave, arrive) = (rebuilt(entities_at(3, 2), &[7], &[]), rebuilt(entities_at(4, 2), &[], &[7]));
    for events in [[leave.clone(), arrive.clone()], [arrive, leave]] {
        let mut mirror = Mirror::new();
        apply(&mut mirror, [built(entities_at(3, 1), &[7]), built(entities_at(4, 1), &[])]).unwrap();
        apply(&mut mirror, events).unwrap();
        assert_eq!(entity_ids(&mirror), [vec![], vec![7]]);
    }
}

#[test]
fn a_container_is_held_until_it_closes_or_the_stream_or_session_ends() {
    let closed = |container| {
        Kind::ContainerClosed(v1::ContainerClosed { player: "ann".into(), container, ..Default::default() })
    };
    let target = Some(v1::Target { region: Some(REGION), id: 7 });
    let open = v1::Container { player: "ann".into(), target, ..Default::default() };
    let mut mirror = Mirror::new();
    apply(&mut mirror, [Kind::Container(open.clone()), closed(6)]).unwrap();
    assert_eq!(mirror.container("ann"), Some(&open));
    let ended = Kind::SessionEnded(v1::SessionEnded { player: "ann".into(), ..Default::default() });
    for event in [closed(7), ended, Kind::Resync(v1::Resync {})] {
        let mut mirror = mirror.clone();
        apply(&mut mirror, [event]).unwrap();
        assert_eq!(mirror.container("ann"), None);
    }
    mirror.suspend();
    assert_eq!(mirror.container("ann"), None);
}
