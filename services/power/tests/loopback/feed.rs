use std::sync::Arc;

use tokio::{sync::mpsc, time::timeout};
use worldkeep_api::{internal::notice, routes::RegionKey, v1};
use worldkeep_runtime::{
    Host, Live,
    feed::{Feed, Update},
};
use worldkeep_world::space::RegionId;

use crate::{
    cluster::{Cluster, EAST, MAP, PATIENCE, WEST, lamp, region_at, secret},
    shard::version,
};

/// A feed that has the snapshot of one eastern region, with lamps 1 and 2, at version 2.
struct Following {
    cluster: Cluster,
    region: RegionId,
    feed: Feed,
    updates: mpsc::Receiver<Update>,
}

impl Following {
    async fn start() -> Self {
        let cluster = Cluster::start().await;
        (1..=2).for_each(|id| cluster.state().put(lamp(id, 5.0)));
        let (feed, updates) = Feed::start(&Host::new(Live), &secret());
        let mut this = Self { cluster, region: region_at(5.0), feed, updates };
        this.follow(&[this.region]);
        assert_eq!(this.next().await, (true, vec![1, 2]));
        this
    }

    fn follow(&self, regions: &[RegionId]) {
        let keys = regions.iter().map(|&region| RegionKey { map: MAP, region }).collect();
        self.feed.follow(Arc::new(self.cluster.state().routes().into()), keys);
    }

    /// Whether the next update is whole, and its entities.
    async fn next(&mut self) -> (bool, Vec<u64>) {
        let update = timeout(PATIENCE, self.updates.recv()).await.unwrap().unwrap();
        (update.whole, update.entities.iter().map(|entity| entity.id).collect())
    }

    /// Checks that the feed asks a lease for the version that it has, and goes on with no snapshot.
    async fn resumes_at(&mut self, lease: u64) {
        let asked = (lease, version(self.region, 2));
        self.cluster.until("a resumption", |state| state.subscriptions.last() == Some(&asked)).await;
        self.cluster.state().put(lamp(3, 5.0));
        assert_eq!(self.next().await, (false, vec![3]));
    }
}

#[tokio::test]
async fn changes_follow_the_snapshot_and_only_its_holder_is_linked() {
    let mut following = Following::start().await;
    following.cluster.state().destroy(1);
    let key = RegionKey { map: MAP, region: following.region };
    let removal = Update { key, whole: false, removed: vec![1], entities: Vec::new() };
    assert_eq!(timeout(PATIENCE, following.updates.recv()).await, Ok(Some(removal)));
    assert_eq!(following.cluster.state().linked, [EAST]);
}

#[tokio::test]
async fn a_lost_link_resumes_from_the_known_version() {
    let mut following = Following::start().await;
    following.cluster.state().links.clear();
    following.resumes_at(EAST).await;
}

#[tokio::test]
async fn a_silent_link_is_replaced_and_what_it_missed_comes_whole() {
    let mut following = Following::start().await;
    following.cluster.state().links[0].silent = true;
    following.cluster.state().destroy(1);
    assert_eq!(following.next().await, (true, vec![2]));
    following.cluster.until("the old link end", |state| state.links.len() == 1).await;
}

#[tokio::test]
async fn a_gap_brings_a_snapshot_in_place_of_the_change_after_it() {
    let mut following = Following::start().await;
    following.cluster.state().regions.get_mut(&following.region).unwrap().version += 1;
    following.cluster.state().put(lamp(3, 5.0));
    assert_eq!(following.next().await, (true, vec![1, 2, 3]));
}

#[tokio::test]
async fn a_region_that_is_gone_a_garbled_change_and_a_stray_piece_are_each_asked_for_again() {
    let at = version(region_at(5.0), 9);
    let stray = v1::RegionSnapshot { at: Some(at), piece: 1, pieces: 2, ..Default::default() };
    for notice in [
        notice::Kind::RegionGone(at),
        notice::Kind::RegionChange(vec![0xff].into()),
        notice::Kind::RegionSnapshot(stray),
    ] {
        let mut following = Following::start().await;
        following.cluster.state().links[0].send([notice]);
        following.resumes_at(EAST).await;
    }
}

#[tokio::test]
async fn a_region_is_followed_to_its_new_holder_and_the_old_one_is_left() {
    let mut following = Following::start().await;
    following.cluster.state().moved_west.insert(following.region);
    following.follow(&[following.region]);
    following.resumes_at(WEST).await;
    following.cluster.until("one link", |state| state.links.iter().all(|link| link.lease == WEST)).await;
}

#[tokio::test]
async fn a_region_that_was_dropped_for_an_instant_comes_whole_again() {
    let mut following = Following::start().await;
    following.follow(&[]);
    following.follow(&[following.region]);
    assert_eq!(following.next().await, (true, vec![1, 2]));
}

#[tokio::test]
async fn a_region_that_is_no_longer_followed_is_unsubscribed() {
    let following = Following::start().await;
    let other = region_at(500.0);
    following.follow(&[other]);
    following.cluster.until("only the other", |state| state.links[0].subscribed == [other].into()).await;
}

#[tokio::test]
async fn a_version_from_another_timeline_is_not_trusted() {
    let mut following = Following::start().await;
    following.cluster.state().regions.get_mut(&following.region).unwrap().entities.remove(&1);
    following.cluster.state().timeline += 1;
    following.follow(&[following.region]);
    assert_eq!(following.next().await, (true, vec![2]));
}

#[tokio::test]
async fn a_slow_reader_misses_nothing() {
    let mut following = Following::start().await;
    (3..2000).for_each(|id| following.cluster.state().put(lamp(id, 5.0)));
    following.cluster.until("a full queue", |_| following.updates.capacity() == 0).await;
    for id in 3..2000 {
        assert_eq!(following.next().await, (false, vec![id]));
    }
}

#[tokio::test]
async fn dropping_the_feed_ends_its_links_and_its_updates() {
    let Following { cluster, feed, mut updates, .. } = Following::start().await;
    drop(feed);
    assert_eq!(timeout(PATIENCE, updates.recv()).await, Ok(None));
    cluster.until("no links", |state| state.links.is_empty()).await;
}
