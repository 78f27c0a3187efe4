//! `worldkeep dev`.

use std::{fs, os::unix::fs::PermissionsExt};

use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{Database, Process, run, worldkeep};

use crate::support::{held, maps, number, take_nearest};

/// `dev` as a user starts it: in some folder, with no secret.
async fn dev(folder: &tempfile::TempDir, flags: &[&str]) -> (Process, String, Client) {
    let mut process =
        Process::spawn(worldkeep(&["dev", "--listen", "127.0.0.1:0"]).args(flags).current_dir(folder));
    let address = process.ready().await;
    let client = Client::connect(&address).await.unwrap();
    (process, address, client)
}

#[tokio::test]
async fn once_ready_the_demo_has_its_loot_and_needs_no_token() {
    let folder = tempfile::tempdir().unwrap();
    let (process, address, client) = dev(&folder, &["--shards", "3"]).await;
    let audit = run(&["audit", "--addr", &address, "--json"]).await.success().json();
    assert!(number(&audit, "items") > 100, "{audit:#}");

    let token = run(&["token", "--addr", &address, "--subject", "ann"]).await.success().stdout;
    let login = client.with_token(&token).unwrap().world().login(v1::LoginRequest::default()).await.unwrap();
    assert_eq!(login.into_inner().player.unwrap().id, "ann");

    let secret = folder.path().join("worldkeep-data/secret");
    assert_eq!(fs::metadata(&secret).unwrap().permissions().mode() & 0o777, 0o600);
    run(&["audit", "--addr", &address, "--secret-file", secret.to_str().unwrap()]).await.success();
    process.signal("INT");
    let ended = process.finish().await.success();
    assert!(ended.stdout.contains(&format!("worldkeep bots --addr {address}")), "{ended:?}");
    assert!(!(ended.stdout + &ended.stderr).contains(fs::read_to_string(secret).unwrap().trim()));
}

#[tokio::test]
async fn a_second_dev_on_the_same_folder_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (_first, _, client) = dev(&folder, &[]).await;
    let second = Process::spawn(worldkeep(&["dev", "--listen", "127.0.0.1:0"]).current_dir(&folder));
    second.finish().await.failure("another `worldkeep dev`");
    take_nearest(&client, "ann").await;
}

#[tokio::test]
async fn assets_join_the_demo_and_outlast_a_restart_without_them() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join("assets/Pebble")).unwrap();
    let pebble = "Type Supply\nID 9000\nSize_X 1\nSize_Y 1\n";
    fs::write(folder.path().join("assets/Pebble/Pebble.dat"), pebble).unwrap();
    fs::write(folder.path().join("assets/Pebble/English.dat"), "Name Pebble\n").unwrap();
    for (flags, version, is_known) in
        [(&[][..], 1, false), (&["--assets", "assets"], 2, true), (&[], 2, true)]
    {
        let (process, _, client) = dev(&folder, flags).await;
        let catalogue = client.world().get_catalogue(v1::GetCatalogueRequest::default()).await.unwrap();
        assert_eq!(catalogue.into_inner().assets.iter().any(|asset| asset.name == "Pebble"), is_known);
        assert_eq!(maps(&client).await, [("demo".into(), version)]);
        process.stop().await.success();
    }
}

async fn a_pack_from_init_is_served_and_continued(flags: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    Process::spawn(worldkeep(&["init", "My Isle"]).current_dir(&folder)).finish().await.success();
    let with_map = [flags, &["--map", "My Isle"]].concat();
    let (mut process, _, client) = dev(&folder, &with_map).await;
    let item = take_nearest(&client, "ann").await;
    process.kill().await;

    // Without --map, these would be the demo's, which has no place in this world.
    fs::create_dir(folder.path().join("assets")).unwrap();
    let (process, _, client) = dev(&folder, &[flags, &["--assets", "assets"]].concat()).await;
    assert!(process.stderr().contains("need --map"));
    assert_eq!((maps(&client).await, held(&client, "ann").await), (vec![("My-Isle".into(), 1)], vec![item]));
    process.stop().await.success();

    let (_process, _, client) = dev(&folder, &with_map).await;
    assert_eq!((maps(&client).await, held(&client, "ann").await), (vec![("My-Isle".into(), 2)], vec![item]));
}

#[tokio::test]
async fn a_pack_from_init_is_served_and_continued_on_sqlite() {
    a_pack_from_init_is_served_and_continued(&["--data-dir", "odd? 100%25 #data"]).await;
}

#[tokio::test]
async fn a_pack_from_init_is_served_and_continued_on_postgres() {
    a_pack_from_init_is_served_and_continued(&["--database-url", &Database::postgres().await.url]).await;
}
