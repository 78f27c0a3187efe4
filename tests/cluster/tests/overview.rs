//! What the console is served: its files, the live map, and `dev`'s bots.

use std::{collections::BTreeMap, fs, path::Path};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tonic::{Code, Status};
use worldkeep_client::{Client, Session, SessionOptions, v1};
use worldkeep_cluster_tests::{Cluster, Role, eventually, token};
use worldkeep_world::{Vec3, space::RegionId};

use crate::support::{entities, take_nearest};

const WORLD: [[u32; 2]; 2] = [[0, 0], [63, 63]];

async fn overview(
    client: &Client,
    map: &str,
    corners: [[u32; 2]; 2],
) -> Result<v1::GetOverviewResponse, Status> {
    let [least, most] = corners.map(|[x, z]| Some(v1::Region { x, z }));
    Ok(client
        .admin()
        .get_overview(v1::GetOverviewRequest { map: map.into(), least, most })
        .await?
        .into_inner())
}

async fn backdrop(client: &Client, map: &str) -> Result<v1::GetBackdropResponse, Status> {
    Ok(client.admin().get_backdrop(v1::GetBackdropRequest { map: map.into() }).await?.into_inner())
}

fn has(area: v1::Footprint, point: v1::Vector) -> bool {
    let apart = Vec3::from(point) - Vec3::from(area.centre.unwrap());
    apart.with_y(0.0).abs().cmple(Vec3::from(area.size.unwrap()) / 2.0 + 0.01).all()
}

#[tokio::test]
async fn an_overview_shows_who_holds_and_who_plays_in_a_rectangle_even_without_persistence() {
    let mut cluster = Cluster::apart(2).await;
    cluster.import(&[&cluster.demo_pack().await]).await;
    let operator = cluster.client("op", Role::Operator).await;
    let server = cluster.client("server", Role::GameServer).await;
    assert_eq!(overview(&server, "", WORLD).await.unwrap_err().code(), Code::PermissionDenied);
    assert_eq!(backdrop(&server, "").await.unwrap_err().code(), Code::PermissionDenied);
    assert_eq!(overview(&operator, "atlantis", WORLD).await.unwrap_err().code(), Code::NotFound);
    assert_eq!(backdrop(&operator, "atlantis").await.unwrap_err().code(), Code::NotFound);
    let no_corners = operator.admin().get_overview(v1::GetOverviewRequest::default()).await.unwrap_err();
    for (status, cause) in [
        (no_corners, "least is missing"),
        (overview(&operator, "", [[0, 0], [64, 1]]).await.unwrap_err(), "outside the grid"),
        (overview(&operator, "", [[1, 5], [2, 4]]).await.unwrap_err(), "east or north"),
    ] {
        assert!(status.code() == Code::InvalidArgument && status.message().contains(cause), "{status}");
    }

    let shared = |seen: &v1::GetOverviewResponse| seen.holders.contains(&1) && seen.holders.contains(&2);
    eventually("two holders", async || overview(&operator, "", WORLD).await.ok().filter(shared)).await;
    eventually("loot", async || worldkeep_bots::survey(server.world(), "").await.ok()).await;
    take_nearest(&server, "ann").await;
    let mut session =
        Session::start(SessionOptions::new([&cluster.address]), token("ann", Role::Player)).unwrap();
    tokio::spawn(async move { while session.next().await.is_ok() {} });
    let lively = |seen: &v1::GetOverviewResponse| !seen.players.is_empty() && !seen.activity.is_empty();
    let all = eventually("play", async || overview(&operator, "", WORLD).await.ok().filter(lively)).await;
    assert_eq!((all.holders.len(), all.players.len(), all.players[0].player.as_str()), (4096, 1, "ann"));
    let home = RegionId::containing(all.players[0].position.unwrap().into()).unwrap();
    let (x, z) = (home.x(), home.z());
    assert!(all.activity.iter().any(|busy| busy.region == Some(home.into())), "{:?}", all.activity);
    let far = overview(&operator, "", [[0, 0], [1, 2]]).await.unwrap();
    assert_eq!((far.holders.len(), far.players, far.activity), (6, vec![], vec![]));

    // Her region is the second of the second column.
    let near = [[x - 1, z - 1], [x, z + 1]];
    let status = operator.admin().get_status(v1::GetStatusRequest {}).await.unwrap().into_inner();
    let oldest_first: Vec<_> = status.shards.iter().map(|shard| shard.id).collect();
    for (&shard, holder) in oldest_first.iter().zip(1..) {
        let request = v1::MoveRegionRequest { map: String::new(), region: Some(home.into()), shard };
        operator.admin().move_region(request).await.unwrap();
        let moved = |seen: &v1::GetOverviewResponse| seen.shards == oldest_first && seen.holders[4] == holder;
        eventually("a new holder", async || overview(&operator, "", near).await.ok().filter(moved)).await;
    }

    let island = backdrop(&operator, "").await.unwrap();
    let relief = island.relief.as_ref().unwrap();
    let samples = relief.heights.len() / 2;
    assert!(
        island.picture.is_none() && samples <= 513 * 513 && samples.is_multiple_of(relief.columns as usize)
    );
    assert!(has(island.extent.unwrap(), all.players[0].position.unwrap()));

    cluster.processes.last_mut().unwrap().kill().await;
    let quiet = eventually("no activity", async || {
        Some(overview(&operator, "", WORLD).await.unwrap()).filter(|seen| seen.activity.is_empty())
    });
    assert_eq!(quiet.await.shards, oldest_first);
    assert!(backdrop(&operator, "").await.unwrap() == island);
}

#[tokio::test]
async fn a_backdrop_has_an_instances_floor_plan_and_a_maps_latest_picture() {
    let cluster = Cluster::dev(&[]).await;
    let operator = cluster.client("op", Role::Operator).await;
    cluster.run(&["instance", "create", "dive", "--seed", "5"]).await.success();
    let login = v1::LoginRequest { player: "ann".into(), map: "dive".into() };
    let ann =
        cluster.client("server", Role::GameServer).await.world().login(login).await.unwrap().into_inner();
    let start = ann.player.unwrap().pose.unwrap().position.unwrap();
    let plan = backdrop(&operator, "dive").await.unwrap();
    assert!(plan.boxes.len() > 50 && plan.boxes.iter().any(|&floor| has(floor, start)));
    assert!(plan.boxes.iter().all(|shape| has(plan.extent.unwrap(), shape.centre.unwrap())));
    let holders = overview(&operator, "dive", WORLD).await.unwrap().holders;
    assert!((9..256).contains(&holders.iter().filter(|&&holder| holder != 0).count()));

    let dir = cluster.path("tiny");
    fs::create_dir(&dir).unwrap();
    fs::write(Path::new(&dir).join("Level.dat"), [[2].as_slice(), &[0; 10]].concat()).unwrap();
    cluster.import(&[&dir]).await;
    assert_eq!(backdrop(&operator, "tiny").await.unwrap().picture, None);
    let png = include_bytes!("../../../crates/formats/demo/heightmap.png");
    fs::write(Path::new(&dir).join("Chart.png"), png).unwrap();
    cluster.import(&[&dir]).await;
    let pictured = backdrop(&operator, "tiny").await.unwrap();
    let picture = pictured.picture.unwrap();
    assert!(
        picture.png == png[..] && picture.area.unwrap().size.unwrap().x == 480.0 && pictured.relief.is_none()
    );

    only_the_consoles_files_are_served(&cluster.address).await;
}

/// The status, the headers and the body. The path is sent as it is.
async fn fetch(address: &str, method_and_path: &str, tag: &str) -> (u16, BTreeMap<String, String>, Vec<u8>) {
    let request = format!(
        "{method_and_path} HTTP/1.1\r\nHost: {address}\r\nIf-None-Match: {tag}\r\nConnection: close\r\n\r\n"
    );
    let (mut stream, mut reply) = (TcpStream::connect(address).await.unwrap(), Vec::new());
    stream.write_all(request.as_bytes()).await.unwrap();
    stream.read_to_end(&mut reply).await.unwrap();
    let body = reply.split_off(reply.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap() + 4);
    let head = String::from_utf8(reply).unwrap();
    let headers = head.lines().filter_map(|line| line.split_once(": "));
    (head[9..12].parse().unwrap(), headers.map(|(name, value)| (name.into(), value.into())).collect(), body)
}

async fn only_the_consoles_files_are_served(address: &str) {
    for path in [
        "/../Cargo.toml",
        "/%2e%2e/build.rs",
        "//index.html",
        "/./index.html",
        "/index.html%00",
        "/tsconfig.json",
    ] {
        assert_eq!(fetch(address, &format!("GET {path}"), "").await.0, 404, "{path}");
    }
    let (status, headers, body) = fetch(address, "GET /", "").await;
    assert!(headers["content-security-policy"].starts_with("default-src 'none'; script-src 'self';"));
    assert_eq!([&headers["x-content-type-options"], &headers["referrer-policy"]], ["nosniff", "no-referrer"]);
    let page = fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../crates/web/console/index.html")).unwrap();
    assert_eq!((status, &body), (200, &page));
    assert_eq!(
        [&headers["content-type"], &headers["cache-control"]],
        ["text/html; charset=utf-8", "no-cache"]
    );
    let (status, head, body) = fetch(address, "HEAD /index.html", "").await;
    assert_eq!((status, &head["content-length"], body.len()), (200, &page.len().to_string(), 0));
    assert_eq!(fetch(address, "GET /", &headers["etag"]).await.0, 304);
    let (status, headers, _) = fetch(address, "DELETE /", "").await;
    assert_eq!((status, headers["allow"].as_str()), (405, "GET, HEAD"));
}

#[tokio::test]
async fn devs_bots_build_and_light_the_world_and_come_back_after_a_restart() {
    let mut cluster = Cluster::dev(&["--bots", "9"]).await;
    let operator = cluster.client("op", Role::Operator).await;
    let catalogue =
        operator.world().get_catalogue(v1::GetCatalogueRequest::default()).await.unwrap().into_inner();
    let built = |entity: &v1::Entity| {
        entity.ownership.as_ref().filter(|ownership| ownership.owner.starts_with("npc-demo-"))?;
        catalogue.assets.iter().find(|asset| asset.id == entity.asset)?.buildable
    };
    eventually("a crate, a generator and a lamp", async || {
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
        let all: Vec<_> = entities(&cluster).await.iter().filter_map(built).collect();
        let wanted: [fn(&v1::Buildable) -> bool; 3] =
            [|it| it.storage.is_some(), |it| it.fuel_capacity > 0, |it| it.needs_power];
        wanted.into_iter().all(|kind| all.iter().any(kind)).then_some(())
    })
    .await;
    let ended = cluster.processes.remove(0).stop().await.success();
    assert!(ended.stdout.contains(&format!("\nConsole: http://{}/\n", cluster.address)), "{ended:?}");
    assert!(
        !ended.stderr.contains("lease, which will expire") && !ended.stderr.contains("npc-"),
        "{ended:?}"
    );

    cluster.start().await;
    let operator = cluster.client("op", Role::Operator).await;
    let players = async || overview(&operator, "", WORLD).await.unwrap().players;
    let first = eventually("all bots", async || Some(players().await).filter(|all| all.len() == 9)).await;
    eventually("a step", async || (players().await != first).then_some(())).await;
    cluster.run(&["audit"]).await.success();
}
