//! `audit` notices what was done to the database or the record by hand.

use std::fs;

use worldkeep_client::v1;
use worldkeep_cluster_tests::{Cluster, Role};

use crate::support::{Playing, assert_clean_audit, number, take_nearest};

async fn on_postgres() -> Cluster {
    let cluster = Cluster::apart(1).await;
    cluster.import(&[&cluster.demo_pack().await]).await;
    cluster
}

async fn assert_finds(cluster: &Cluster, duplicated: u64, missing: u64) {
    let audit = cluster.run(&["audit", "--json"]).await.failure("the audit failed").json();
    assert_eq!([&audit["duplicated"], &audit["missing"]], [duplicated, missing], "{audit:#}");
    assert_ne!(audit["findings"].as_array().unwrap().len(), 0);
}

async fn notices_rows_changed_by_hand(cluster: Cluster) {
    let in_bag = take_nearest(&cluster.client("server", Role::GameServer).await, "ann").await;
    cluster.run(&["audit"]).await.success();
    let change = async |sql: String| assert_eq!(cluster.database.execute(&sql).await, 1);
    let copy_as = |id: u64| {
        let rest = "map_id, region, asset, amount, quality, state, x, y, z, dropped, since_ms, moves";
        format!("INSERT INTO ground_items (id, {rest}) SELECT {id}, {rest} FROM ground_items LIMIT 1")
    };
    // An item that is also in a bag, and then a copy under an id of its own.
    for id in [in_bag, 1 << 60] {
        change(copy_as(id)).await;
        assert_finds(&cluster, 1, 0).await;
        change(format!("DELETE FROM ground_items WHERE id = {id}")).await;
        cluster.run(&["audit"]).await.success();
    }
    change("DELETE FROM ground_items WHERE id = (SELECT min(id) FROM ground_items)".into()).await;
    assert_finds(&cluster, 0, 1).await;
    change("DELETE FROM players WHERE player = 'ann'".into()).await;
    assert_finds(&cluster, 0, 2).await;
}

#[tokio::test]
async fn a_row_duplicated_or_deleted_by_hand_fails_the_audit_on_postgres() {
    notices_rows_changed_by_hand(on_postgres().await).await;
}

#[tokio::test]
async fn a_row_duplicated_or_deleted_by_hand_fails_the_audit_on_sqlite() {
    notices_rows_changed_by_hand(Cluster::dev(&[]).await).await;
}

/// Builds a container that comes with items, and returns its id.
async fn build_a_stocked_container(cluster: &Cluster) -> u64 {
    let mut world = cluster.client("server", Role::GameServer).await.world();
    let catalogue = world.get_catalogue(v1::GetCatalogueRequest::default()).await.unwrap().into_inner();
    let position = Some(v1::Vector { x: 1.0, y: 200.0, z: 1.0 });
    for asset in
        catalogue.assets.iter().filter(|asset| asset.buildable.is_some_and(|it| it.storage.is_some()))
    {
        let transform = Some(v1::Transform { position, rotation: None });
        let create = v1::CreateBarricade { asset: asset.id, transform, ..Default::default() };
        let action = v1::Action { kind: Some(v1::action::Kind::CreateBarricade(create)), container: None };
        let reply = world.act(v1::ActRequest { action: Some(action), ..Default::default() }).await.unwrap();
        let id = reply.into_inner().outcome.unwrap().entity;
        let target = Some(v1::Target { region: Some(v1::Region { x: 32, z: 32 }), id });
        let built = world.get_entity(v1::GetEntityRequest { target, ..Default::default() }).await.unwrap();
        if !built.into_inner().contents.unwrap().items.is_empty() {
            return id;
        }
    }
    panic!("the demo has no container with default items");
}

#[tokio::test]
async fn a_container_copied_or_deleted_by_hand_fails_the_audit() {
    for cluster in [on_postgres().await, Cluster::dev(&[]).await] {
        let (id, copy) = (build_a_stocked_container(&cluster).await, 1_u64 << 60);
        assert_eq!(cluster.run(&["audit", "--json"]).await.success().json()["set_aside"], 0);
        let change = async |sql: String| assert_eq!(cluster.database.execute(&sql).await, 1);
        let faults = async || {
            let audit = cluster.run(&["audit", "--json"]).await.failure("the audit failed").json();
            [number(&audit, "duplicated"), number(&audit, "missing")]
        };
        let rest = "map_id, region, arriving, asset, vehicle, owner, x, y, z, body, storage";
        change(format!(
            "INSERT INTO entities (id, {rest}) SELECT {copy}, {rest} FROM entities WHERE id = {id}"
        ))
        .await;
        let [items, missing] = faults().await;
        assert!(items > 0 && missing == 0);
        change(format!("DELETE FROM entities WHERE id = {copy}")).await;
        cluster.run(&["audit"]).await.success();
        change(format!("DELETE FROM entities WHERE id = {id}")).await;
        assert_eq!(faults().await, [0, items]);
    }
}

#[tokio::test]
async fn a_record_may_be_cut_short_but_not_damaged_or_invented() {
    let cluster = Cluster::dev(&[]).await;
    let mut bots = Playing::start(&cluster, 5);
    bots.reach(50).await;
    let path = bots.record.clone();
    let (_, record) = bots.stop().await;
    assert_clean_audit(&cluster, record.len()).await;
    let whole = fs::read_to_string(&path).unwrap();
    let audit = async |text: String| {
        fs::write(&path, text).unwrap();
        cluster.run(&["audit", "--json", "--record", &path]).await
    };

    let cut = audit(whole[..whole.len() - 20].to_owned()).await.success();
    assert!(cut.stderr.contains("cut short"), "{cut:?}");
    assert_eq!(cut.json()["checked_actions"], record.len() - 1);

    let damaged =
        audit(format!("{whole}\x1b[2J\n{whole}")).await.failure(&format!("line {}", record.len() + 1));
    assert_eq!(damaged.stdout, "");

    let mut invented = record[0].clone();
    invented.sequence += 1_000_000;
    let lost = audit(whole + &serde_json::to_string(&invented).unwrap()).await.failure("1 lost");
    assert_eq!(lost.json()["lost_actions"], 1);
}
