mod rig;

use std::time::Duration;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rig::{MAP, Rig, Viewer, region, snapshots};
use tokio::sync::oneshot::error::TryRecvError;
use worldkeep_api::v1::event::Kind;
use worldkeep_client::Mirror;

use super::{BYTES_PER_TURN, LINGER};

const TICK: Duration = Duration::from_millis(40);

fn viewer_at(rig: &mut Rig, x: u32, z: u32, range: u16) -> Viewer {
    let mut viewer = rig.connect(Mirror::new(), true);
    rig.look(&mut viewer, region(x, z), range);
    viewer
}

#[test]
fn a_map_is_followed_only_while_its_objects_are_wanted() {
    let mut rig = Rig::new();
    let mut viewer = viewer_at(&mut rig, 9, 9, 0);
    assert!(snapshots(&rig.settle(&mut viewer)).is_empty() && rig.feed.is_none());
    rig.look(&mut viewer, region(9, 9), 1);
    assert_eq!(snapshots(&rig.settle(&mut viewer)).len(), 9);
    rig.pass(LINGER * 2);
    assert_eq!(rig.feed.as_mut().unwrap().wanted.try_recv(), Err(TryRecvError::Empty));
    rig.hub.close_stream(viewer.id);
    rig.pass(LINGER);
    assert_eq!(rig.feed.unwrap().wanted.try_recv(), Err(TryRecvError::Closed));
}

#[test]
fn a_large_first_view_comes_nearest_first_a_little_each_tick_with_no_resync() {
    let mut rig = Rig::new();
    let centre = region(3, 60);
    let regions = Vec::from_iter(centre.around(16));
    rig.step((0..30_000).map(|id| (id, Some(regions[id as usize % regions.len()]))));
    rig.step((30_000..45_000).map(|id| (id, Some(centre))));
    let mut viewer = viewer_at(&mut rig, 3, 60, 16);
    let (mut events, mut total) = (Vec::new(), 0);
    for _ in 0..100 {
        rig.pass(TICK);
        let mut bytes = 0;
        while let Some((more, size)) = rig.read(&mut viewer) {
            events.extend(more);
            bytes += size;
        }
        assert!(bytes < BYTES_PER_TURN * 5 / 4, "{bytes} bytes in one tick");
        total += bytes;
    }
    assert!(total > 4 << 20 && rig.hub.resyncs == 0, "{total}");
    let rings = snapshots(&events).into_iter().map(|at| at.x().abs_diff(3).max(at.z().abs_diff(60)));
    assert!(rings.is_sorted());
    rig.assert_shows(&viewer, 16);
}

#[test]
fn a_region_that_was_kept_comes_again_only_if_it_has_changed() {
    for (keeps, sent_again) in [(true, 1), (false, 9)] {
        let mut rig = Rig::new();
        rig.step([(1, Some(region(9, 9))), (2, Some(region(10, 9)))]);
        let mut viewer = rig.connect(Mirror::new(), keeps);
        for centre in [region(9, 9), region(40, 40)] {
            rig.look(&mut viewer, centre, 1);
            rig.settle(&mut viewer);
        }
        rig.step([(2, None)]);
        rig.look(&mut viewer, region(9, 9), 1);
        assert_eq!(snapshots(&rig.settle(&mut viewer)).len(), sent_again);
        rig.assert_shows(&viewer, 1);
    }
}

#[test]
fn objects_that_cross_borders_are_shown_once_after_every_response() {
    let mut rig = Rig::new();
    let (near, next, far) = (region(9, 9), region(10, 9), region(12, 9));
    rig.step([(1, Some(near)), (2, Some(next))]);
    rig.step((100..5000).map(|id| (id, Some(region(11, 9)))));
    let mut viewer = viewer_at(&mut rig, 9, 9, 3);
    while viewer.mirror.object(MAP, 2).is_none() {
        rig.pass(TICK);
        rig.read(&mut viewer);
    }
    assert!(viewer.mirror.object_region(MAP, far.into()).is_none());
    for step in [[(1, Some(next)), (2, Some(near))], [(1, Some(far)), (2, Some(next))]] {
        rig.step(step);
        while rig.read(&mut viewer).is_some() {
            let shown = viewer.mirror.object_regions().flat_map(|region| region.objects());
            assert_eq!(shown.filter(|object| object.id < 100).count(), 2);
        }
    }
    assert!(viewer.mirror.object_region(MAP, far.into()).unwrap().object(1).is_some());
}

#[test]
fn a_step_too_large_for_one_message_comes_as_snapshots() {
    let mut rig = Rig::new();
    let mut viewer = viewer_at(&mut rig, 9, 9, 1);
    rig.settle(&mut viewer);
    rig.step((0..45_000).map(|id| (id, Some(region(9, 8)))));
    assert_eq!((snapshots(&rig.settle(&mut viewer)), rig.hub.resyncs), (vec![region(9, 8)], 0));
    rig.assert_shows(&viewer, 1);
}

#[test]
fn a_client_that_does_not_read_is_resynchronised() {
    let mut rig = Rig::new();
    let mut viewer = viewer_at(&mut rig, 9, 9, 1);
    rig.settle(&mut viewer);
    (0..10).for_each(|_| rig.step((0..5000).map(|id| (id, Some(region(9, 8))))));
    assert!(matches!(rig.settle(&mut viewer)[0], Kind::Resync(_)));
    rig.assert_shows(&viewer, 1);
}

#[test]
fn a_new_catalogue_sends_every_region_again_and_a_reload_only_those_that_differ() {
    let mut rig = Rig::new();
    rig.step([(1, Some(region(9, 9))), (2, Some(region(10, 9)))]);
    let mut viewer = viewer_at(&mut rig, 9, 9, 1);
    rig.settle(&mut viewer);
    let before = viewer.mirror.clone();
    rig.route(1, 2);
    assert_eq!(snapshots(&rig.settle(&mut viewer)).len(), 9);
    let mut returning = rig.connect(before, true);
    rig.look(&mut returning, region(9, 9), 1);
    assert_eq!(snapshots(&rig.settle(&mut returning)).len(), 9);

    // As after a restore: the same version, with other objects.
    rig.rows.remove(&2);
    rig.reload();
    assert_eq!(snapshots(&rig.settle(&mut viewer)), [region(10, 9)]);
    rig.assert_shows(&viewer, 1);
}

#[test]
fn a_new_timeline_ends_streams_and_voids_the_copy_and_cursors() {
    let mut rig = Rig::new();
    rig.step([(1, Some(region(9, 9)))]);
    let mut viewer = viewer_at(&mut rig, 9, 9, 1);
    rig.settle(&mut viewer);
    rig.rows.clear();
    rig.route(2, 1);
    assert!(!rig.hub.is_open(viewer.id));
    let mut viewer = rig.connect(viewer.mirror, true);
    rig.look(&mut viewer, region(9, 9), 1);
    assert_eq!(snapshots(&rig.settle(&mut viewer)).len(), 9);
    rig.assert_shows(&viewer, 1);
}

#[test]
fn a_gateway_that_is_behind_the_cursor_waits_for_the_revision() {
    let (mut ahead, mut behind) = (Rig::new(), Rig::new());
    let mut viewer = viewer_at(&mut ahead, 9, 9, 1);
    ahead.step([(1, Some(region(9, 9)))]);
    ahead.settle(&mut viewer);
    let mut viewer = behind.connect(viewer.mirror, true);
    behind.look(&mut viewer, region(9, 9), 1);
    let mut events = behind.settle(&mut viewer);
    behind.step([(1, Some(region(9, 9)))]);
    events.extend(behind.settle(&mut viewer));
    assert_eq!(snapshots(&events), []);
    behind.assert_shows(&viewer, 1);
}

#[test]
fn a_mirror_equals_the_store_whatever_happens_and_never_has_a_dormant_row() {
    for seed in 0..20 {
        let (mut rng, mut rig) = (Xoshiro256PlusPlus::seed_from_u64(seed), Rig::new());
        let somewhere =
            |rng: &mut Xoshiro256PlusPlus| region(rng.random_range(0..6), rng.random_range(58..64));
        let mut viewer = viewer_at(&mut rig, 2, 60, 2);
        for _ in 0..300 {
            match rng.random_range(0..20) {
                0 => {
                    rig.hub.close_stream(viewer.id);
                    viewer = rig.connect(viewer.mirror, rng.random());
                    rig.look(&mut viewer, somewhere(&mut rng), 2);
                }
                1 if rig.feed.is_some() => rig.reload(),
                2 => rig.route(1, rig.hub.routes().maps[&MAP].info.content_version + 1),
                3 | 4 => rig.look(&mut viewer, somewhere(&mut rng), 2),
                5..8 => rig.pass(TICK),
                8..12 => drop(rig.read(&mut viewer)),
                12 => {
                    rig.pass(Duration::from_secs(3));
                    rig.settle(&mut viewer);
                    rig.assert_shows(&viewer, 2);
                }
                _ => {
                    let edit =
                        |_| (rng.random_range(0..40), rng.random_bool(0.8).then(|| somewhere(&mut rng)));
                    let edits = Vec::from_iter((0..4).map(edit));
                    rig.step_as(rng.random_bool(0.1), edits);
                }
            }
        }
    }
}
