//! Following a map's objects: loading them, and waiting for their changes.

use std::collections::BTreeMap;

use worldkeep_api::internal::{CommitRequest, LoadObjectsResponse, ObjectChange};

use crate::{cluster::Cluster, editors::*, rows::REGION};

on_both_databases!(
    a_copy_that_applies_the_changes_is_exact,
    a_poll_is_woken_by_a_step_through_any_replica,
    a_follower_that_the_log_has_left_behind_loads_afresh,
);

fn apply(copy: LoadObjectsResponse, change: ObjectChange) -> LoadObjectsResponse {
    assert_eq!(change.revision, copy.revision + 1);
    let mut rows =
        BTreeMap::from_iter(copy.rows.into_iter().chain(change.rows).map(|row| (id_of(&row), row)));
    rows.retain(|id, _| !change.removed.contains(id));
    let mut regions = BTreeMap::from_iter(copy.regions.into_iter().map(|it| (it.region, it)));
    for changed in change.regions {
        assert_eq!(changed.version, regions.insert(changed.region, changed).map_or(0, |it| it.version) + 1);
    }
    let (rows, regions) = (rows.into_values().collect(), regions.into_values().collect());
    LoadObjectsResponse { revision: change.revision, rows, regions, next_id: 0 }
}

async fn a_copy_that_applies_the_changes_is_exact(cluster: Cluster) {
    // More than a page, of which the last few are outside the world.
    cluster.import_level(&level(&Vec::from_iter(0..4100)), false).await;
    let ann = cluster.editor("ann");
    let first = ann.load().await;
    assert_eq!((first.rows.len(), first.regions.len()), (4096 + 1, 32));
    ann.edit([shift(1, east(-1.0)), remove(2), add(item(WALL), east(-500.0)), shift(4099, east(3.0))]).await;
    ann.edit((10..1500).map(remove)).await;
    for _ in 0..2 {
        done(ann.undo().await);
    }
    done(ann.redo().await);

    let changes = ann.changes(first.revision, 0).await.unwrap().changes;
    let touched = Vec::from_iter(changes[0].regions.iter().map(|it| it.region));
    assert_eq!(touched, [REGION - 4 * 64, REGION - 64, REGION]);
    assert!(changes.into_iter().fold(first, apply) == ann.load().await);
}

async fn a_poll_is_woken_by_a_step_through_any_replica(cluster: Cluster) {
    let ann = cluster.editor("ann");
    for (revision, follower) in [(1, cluster.editor("")), (2, Editor::at(&cluster.replica().await, ""))] {
        let edit_later = async {
            // This returns only once the first poll has been waiting for a while.
            assert_eq!(follower.changes(revision, 250).await.unwrap(), Default::default());
            ann.edit([add(house(), east(1.0))]).await
        };
        let (heard, ids) = tokio::join!(follower.changes(revision, 30_000), edit_later);
        assert_eq!(Vec::from_iter(heard.unwrap().changes[0].rows.iter().map(id_of)), ids);
    }
    assert!(ann.changes(99, 30_000).await.unwrap().reload);
    let (heard, _) =
        tokio::join!(ann.changes(3, 30_000), async { cluster.import_level(&level(&[1]), true).await });
    assert!(heard.unwrap().reload);
}

async fn a_follower_that_the_log_has_left_behind_loads_afresh(cluster: Cluster) {
    let ann = cluster.editor("ann");
    for _ in 0..2 {
        ann.edit([add(house(), east(1.0))]).await;
        assert!(!ann.changes(1, 0).await.unwrap().reload);
    }
    // As if the last change had been nearly 17 MiB.
    cluster.place.by_hand("UPDATE levels SET log_end = 17 * 1024 * 1024 - 1").await;
    ann.edit([remove(1)]).await;
    assert!(ann.changes(2, 0).await.unwrap().reload);
    assert_eq!(ann.changes(3, 0).await.unwrap().changes[0].removed, [1]);
    assert_eq!(cluster.place.number("SELECT COUNT(*) FROM object_changes").await, 1);
}

#[tokio::test]
async fn editors_who_wait_for_their_map_hold_up_no_commit() {
    use sqlx::Connection;

    let cluster = Cluster::on_postgres().await;
    let (ann, mut shard) = (cluster.editor("ann"), cluster.join(1).await);
    let mut holder = sqlx::PgConnection::connect(&cluster.place.url).await.unwrap();
    sqlx::raw_sql("BEGIN; SELECT * FROM levels FOR UPDATE").execute(&mut holder).await.unwrap();
    // More than the connections of the pool.
    let steps = futures::future::join_all((0..40).map(|_| ann.edit([add(house(), east(1.0))])));
    let commit_meanwhile = async {
        let waiting = "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        crate::cluster::eventually("a step waits", async || cluster.place.number(waiting).await > 0).await;
        shard.commit(CommitRequest::default()).await;
        assert_eq!(cluster.place.number(waiting).await, 1);
        holder.close().await.unwrap();
    };
    assert_eq!(tokio::join!(steps, commit_meanwhile).0.len(), ann.ids().await.len());
}
