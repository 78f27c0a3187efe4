//! What several of these tests do.

use std::{fs::File, io::BufReader};

use serde_json::Value;
use worldkeep_bots::record::{Entry, Reader};
use worldkeep_client::{Client, v1};
use worldkeep_cluster_tests::{Cluster, Process, Role, eventually};

/// Bots that play until they are stopped.
pub struct Playing {
    pub process: Process,
    pub record: String,
}

impl Playing {
    pub fn start(cluster: &Cluster, players: u32) -> Self {
        let (record, players) = (cluster.path("record.jsonl"), players.to_string());
        let _ = std::fs::remove_file(&record);
        let args = ["bots", "--players", &players, "--duration", "1h", "--json", "--record", &record];
        Self { process: cluster.command(&args), record }
    }

    pub fn acknowledged(&self) -> usize {
        std::fs::read_to_string(&self.record).map_or(0, |text| text.matches('\n').count())
    }

    pub async fn reach(&mut self, actions: usize) {
        eventually(&format!("{actions} acknowledged actions"), async || {
            assert!(self.process.is_running(), "the bots have ended");
            (self.acknowledged() >= actions).then_some(())
        })
        .await;
    }

    /// The report and the record.
    pub async fn stop(self) -> (Value, Vec<Entry>) {
        (self.process.stop().await.success().json(), read_record(&self.record))
    }
}

pub fn read_record(path: &str) -> Vec<Entry> {
    Reader::new(BufReader::new(File::open(path).unwrap())).map(Result::unwrap).collect()
}

/// Asserts that the world is sound, and that all `actions` of the record that [`Playing`] wrote are in it.
pub async fn assert_clean_audit(cluster: &Cluster, actions: usize) -> Value {
    let audit =
        cluster.run(&["audit", "--json", "--record", &cluster.path("record.jsonl")]).await.success().json();
    for key in ["duplicated", "missing", "lost_actions", "unverifiable_actions"] {
        assert_eq!(audit[key], 0, "{audit:#}");
    }
    assert_eq!(audit["checked_actions"], actions, "{audit:#}");
    assert!(number(&audit, "items") > 0);
    assert_eq!(number(&audit, "created") - number(&audit, "destroyed"), number(&audit, "items"));
    audit
}

#[track_caller]
pub fn number(report: &Value, key: &str) -> u64 {
    report[key].as_u64().unwrap_or_else(|| panic!("no count {key} in {report:#}"))
}

/// The name and content version of each map.
pub async fn maps(client: &Client) -> Vec<(String, u64)> {
    let listed = client.world().list_maps(v1::ListMapsRequest {}).await.unwrap().into_inner();
    listed.maps.into_iter().map(|map| (map.name, map.content_version)).collect()
}

/// Logs a player in and has them take the nearest item. `server` is a game server's.
pub async fn take_nearest(server: &Client, player: &str) -> u64 {
    let outcome = try_to_take_nearest(server, player).await;
    assert_eq!((outcome.refusal(), outcome.items.len()), (v1::Refusal::Unspecified, 1));
    outcome.items[0]
}

pub async fn try_to_take_nearest(server: &Client, player: &str) -> v1::Outcome {
    let mut world = server.world();
    world.login(v1::LoginRequest { player: player.into(), ..Default::default() }).await.unwrap();
    let look = v1::LookRequest { player: player.into(), limit: 1, ..Default::default() };
    let nearest = world.look(look).await.unwrap().into_inner().items.remove(0);
    let ground = nearest.ground.unwrap();
    let take = v1::Take { region: nearest.region, item: ground.item.unwrap().id, to: None };
    let request = v1::ActRequest {
        player: player.into(),
        action: Some(v1::Action { kind: Some(v1::action::Kind::Take(take)), container: None }),
        pose: Some(v1::Pose { position: ground.position, yaw: 0.0 }),
        ..Default::default()
    };
    world.act(request).await.unwrap().into_inner().outcome.unwrap()
}

/// Every entity of the only map, in order of region.
pub async fn entities(cluster: &Cluster) -> Vec<v1::Entity> {
    let server = cluster.client("server", Role::GameServer).await;
    let world = eventually("a survey", async || worldkeep_bots::survey(server.world(), "").await.ok()).await;
    world.entity_regions().flat_map(|region| region.entities()).cloned().collect()
}

/// The ids of what a player has.
pub async fn held(server: &Client, player: &str) -> Vec<u64> {
    let reply = server.world().get_player(v1::GetPlayerRequest { player: player.into() }).await.unwrap();
    reply.into_inner().player.unwrap().items.into_iter().map(|held| held.item.unwrap().id).collect()
}
