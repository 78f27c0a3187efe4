//! Writing and loading entities, and handing them from shard to shard.

use tonic::Code;
use worldkeep_api::{internal::*, stored::PLACELESS};

use crate::{
    cluster::{Cluster, Shard},
    rows::*,
};

on_both_databases!(
    entities_are_written_replaced_and_deleted,
    a_batch_with_an_impossible_entity_writes_nothing,
    entities_load_in_pages_of_bounded_rows_and_bytes,
    an_arrival_is_offered_to_its_holder_until_it_is_taken,
    arrivals_come_in_whole_regions,
);

fn at(region: u32, id: u64) -> EntityRow {
    EntityRow { region, ..container(id, &[]) }
}

fn arriving(region: u32, id: u64) -> EntityRow {
    EntityRow { arriving: true, ..at(region, id) }
}

fn asking(batch: CommitRequest) -> CommitRequest {
    CommitRequest { wants_arrivals: true, ..batch }
}

async fn entities_are_written_replaced_and_deleted(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    let bare = EntityRow { storage: Default::default(), vehicle: 2, ..container(i64::MAX as u64, &[]) };
    let elsewhere = EntityRow { map_id: MAP + 1, ..container(4, &[]) };
    shard.commit(writing([container(1, &[]), container(2, &[7]), at(5, 3), bare.clone(), elsewhere])).await;
    let replaced = [container(2, &[7, 8]), container(3, &[])];
    shard.commit(CommitRequest { entities_removed: vec![1, 1, 50], ..writing(replaced.clone()) }).await;
    assert_eq!(cluster.entity_pages(&[5, REGION]).await.concat(), [&replaced[..], &[bare]].concat());
}

async fn a_batch_with_an_impossible_entity_writes_nothing(cluster: Cluster) {
    let shard = cluster.join(1).await;
    let with = |row| writing([container(1, &[]), row]);
    for batch in [
        with(container(1, &[])),
        with(container(0, &[])),
        with(at(PLACELESS + 1, 2)),
        CommitRequest { entities_removed: vec![2], ..with(container(2, &[])) },
        CommitRequest { damaged: vec![DamagedRow::default()], ..with(container(2, &[])) },
    ] {
        assert_eq!(shard.send_next(batch).await.unwrap_err().code(), Code::InvalidArgument);
    }
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM entities").await, 0);
}

async fn entities_load_in_pages_of_bounded_rows_and_bytes(cluster: Cluster) {
    let small = (1..=9000).map(|id| at(10 + id as u32 % 4, id));
    let large = (9001..=9010).map(|id| EntityRow { storage: vec![1; 400_000].into(), ..at(20, id) });
    let mut rows: Vec<_> = small.chain(large).collect();
    cluster.join(1).await.commit(writing(rows.iter().cloned().chain([arriving(10, 9011)]))).await;

    let pages = cluster.entity_pages(&[20, 13, 10, 11, 10, 15]).await;
    let bytes = |page: &[EntityRow]| page.iter().map(|row| row.storage.len()).sum::<usize>();
    assert!(pages.iter().all(|page| page.len() <= 4096 && bytes(page) < 1_500_000));
    rows.retain(|row| row.region != 12);
    rows.sort_by_key(|row| (row.region, row.id));
    assert!(pages.concat() == rows);
}

/// The shard, and a region that it holds.
async fn holding(cluster: &Cluster, mut shard: Shard) -> (Shard, u32) {
    let shares = cluster.routes().await.maps.remove(0).shares;
    let region = shares.iter().find(|share| share.lease == shard.lease).unwrap().regions[0];
    assert_eq!(shard.claim_regions(&[region]).await.len(), 1);
    (shard, region)
}

async fn an_arrival_is_offered_to_its_holder_until_it_is_taken(cluster: Cluster) {
    let (west, east) = (cluster.join(1).await, cluster.join(2).await);
    let ((mut west, home), (mut east, away)) = (holding(&cluster, west).await, holding(&cluster, east).await);
    west.commit(writing([at(home, 1)])).await;
    let leaving = writing([arriving(away, 1), arriving(PLACELESS, 2)]);
    assert_eq!(west.commit(asking(leaving)).await.arrivals, []);
    assert_eq!(cluster.entity_pages(&[home, away]).await.concat(), []);

    assert_eq!(east.commit(writing([])).await.arrivals, []);
    let first = east.commit(asking(writing([]))).await;
    let repeat = east.send(east.batch, asking(writing([]))).await.unwrap();
    for answer in [first, repeat] {
        assert_eq!((answer.arrivals, answer.more_arrivals), (vec![arriving(away, 1)], false));
    }
    assert_eq!(east.commit(asking(writing([at(away, 1)]))).await.arrivals, []);
    assert_eq!(cluster.entity_pages(&[home, away]).await.concat(), [at(away, 1)]);
}

async fn arrivals_come_in_whole_regions(cluster: Cluster) {
    let mut shard = cluster.join(1).await;
    shard.claim_regions(&[1, 2, 3]).await;
    let rows = (1..=9000).map(|id| arriving(1 + id as u32 % 3, id));
    let first = shard.commit(asking(writing(rows))).await;
    assert_eq!((first.arrivals.len(), first.more_arrivals), (6000, true));
    assert!(first.arrivals.iter().all(|row| row.region < 3));

    let taken = first.arrivals.into_iter().map(|row| EntityRow { arriving: false, ..row });
    let second = shard.commit(asking(writing(taken))).await;
    assert_eq!((second.arrivals.len(), second.more_arrivals), (3000, false));
}
