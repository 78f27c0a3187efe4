//! `worldkeep import map`.

use std::fs;

use worldkeep_client::v1;
use worldkeep_cluster_tests::{Cluster, Role, eventually, run};

use crate::support::{held, maps, take_nearest};

#[tokio::test]
async fn a_bad_import_names_its_fault_and_leaves_nothing() {
    let cluster = Cluster::apart(1).await;
    let pack = cluster.demo_pack().await;
    for (file, cause) in [("heightmap.png", "heightmap.png"), ("world.toml", "world.toml")] {
        let path = format!("{pack}/{file}");
        let whole = fs::read(&path).unwrap();
        fs::write(&path, [&whole[..whole.len() / 2], b"\n= \x1b[2J"].concat()).unwrap();
        let failed = cluster.run(&["import", "map", &pack]).await.failure(cause);
        assert!(!failed.stderr.contains('\x1b'), "{failed:?}");
        run(&["dev", "--map", &pack, "--data-dir", &cluster.path("data")]).await.failure(cause);
        assert!(!fs::exists(cluster.path("data")).unwrap());
        fs::write(&path, whole).unwrap();
    }
    cluster.run(&["import", "map", &cluster.path("absent")]).await.failure("absent");
    run(&["import", "map", &pack, "--addr", &cluster.address]).await.failure("--token");
    assert_eq!(cluster.database.numbers("SELECT count(*) FROM maps").await, [[0]]);

    let imported = cluster.run(&["import", "map", &pack, "--name", "isle"]).await.success();
    assert_eq!((imported.stdout.as_str(), imported.stderr.as_str()), ("imported isle (version 1)\n", ""));
}

#[tokio::test]
async fn importing_again_updates_the_content_and_keeps_what_players_have() {
    let cluster = Cluster::apart(2).await;
    let pack = cluster.demo_pack().await;
    cluster.import(&[&pack]).await;
    let server = cluster.client("server", Role::GameServer).await;
    let item = take_nearest(&server, "ann").await;

    let manifest = format!("{pack}/world.toml");
    let addition = "\n[items.novelty]\nid = 9000\nname = 'Novelty'\nsize = [1, 1]\n";
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap() + addition).unwrap();
    cluster.import(&[&pack]).await;
    eventually("the new catalogue", async || {
        let catalogue = server.world().get_catalogue(v1::GetCatalogueRequest::default()).await.unwrap();
        catalogue.into_inner().assets.into_iter().find(|asset| asset.name == "Novelty")
    })
    .await;
    assert_eq!((maps(&server).await, held(&server, "ann").await), (vec![("demo".into(), 2)], vec![item]));
    take_nearest(&server, "bob").await;
    cluster.run(&["audit"]).await.success();
}
