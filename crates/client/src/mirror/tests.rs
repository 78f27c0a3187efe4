use super::*;

const REGION: v1::Region = v1::Region { x: 3, z: 4 };

fn at(version: u64) -> v1::RegionVersion {
    v1::RegionVersion { map_id: 1, region: Some(REGION), version, epoch: 1 }
}

fn item(id: u64) -> Option<v1::Item> {
    Some(v1::Item { id, ..Default::default() })
}

fn ground(id: u64) -> v1::GroundItem {
    v1::GroundItem { item: item(id), ..Default::default() }
}

fn piece(version: u64, piece: u32, pieces: u32, id: u64) -> Kind {
    Kind::RegionSnapshot(v1::RegionSnapshot { at: Some(at(version)), piece, pieces, items: vec![ground(id)] })
}

fn replace(version: u64, old: u64, new: u64) -> Kind {
    Kind::RegionChange(v1::RegionChange {
        at: Some(at(version)),
        cleared: false,
        removed: vec![v1::ItemRemoved { item: old, play_effect: false }],
        added: vec![v1::ItemAdded { item: Some(ground(new)), play_effect: false }],
    })
}

fn heartbeat(timeline: u64) -> Kind {
    Kind::Heartbeat(v1::Heartbeat { timeline })
}

fn apply(mirror: &mut Mirror, kinds: impl IntoIterator<Item = Kind>) -> Result<(), Gap> {
    kinds.into_iter().try_for_each(|kind| mirror.apply(v1::Event { kind: Some(kind) }))
}

fn ids(mirror: &Mirror) -> Option<Vec<u64>> {
    Some(mirror.region(1, REGION)?.items.keys().copied().collect())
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
