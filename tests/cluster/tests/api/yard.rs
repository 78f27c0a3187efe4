//! A flat, empty map on two shards, and short ways to play on it.

use std::fs;

use tonic::{Status, Streaming};
use worldkeep_client::{
    Client, Mirror, WorldClient,
    v1::{self, action::Kind, event},
};
use worldkeep_cluster_tests::{Cluster, Database, Process, Role, SECRET, eventually, patiently, worldkeep};

pub const MEDKIT: u32 = 1;
pub const NAILS: u32 = 2;
pub const PISTOL: u32 = 3;
pub const DAYPACK: u32 = 4;
pub const GROUND: f32 = 10.0;
/// Rate and speed limits that no test meets.
pub const NO_LIMITS: &[&str] = &["--rate-scale", "100000", "--max-speed", "100000"];

const PACK: &str = r#"
ground.height = 10
layout.player_spawns = [{ at = [64, 64] }]

[items]
medkit = { id = 1, name = "Medkit" }
nails = { id = 2, stackable = true, amount = 100 }
pistol = { id = 3, size = [2, 1], slot = "secondary" }
daypack = { id = 4, clothing = { garment = "backpack", page = [4, 4] } }
can = { id = 5, fuel_can = { capacity = 500 } }
crate = { id = 10, barricade.role.storage = { size = [4, 3] } }
locker = { id = 11, barricade = { locked = true, role.storage = { size = [20, 20] } } }
plaque = { id = 12, barricade.role.storage = { size = [2, 2], display = true } }
generator = { id = 13, barricade.role.generator = { capacity = 100, seconds_per_unit = 0.5, wire_range = 200 } }
lamp = { id = 14, barricade.needs_power = true }
radiator = { id = 15, barricade.role = "radiator" }
door = { id = 16, barricade = { role = "door", boxes = [{ at = [0, 0, 0], size = [0.2, 4, 4] }] } }
vault = { id = 17, barricade.role.storage = { size = [20, 10], default_items = [{ loot = "medkit", copies = 200 }] } }
wall = { id = 30, barricade.role = "structure" }
"#;

pub struct Yard {
    pub cluster: Cluster,
    /// A game server.
    pub server: WorldClient,
}

impl Yard {
    pub async fn new() -> Self {
        Self::with(NO_LIMITS, "").await
    }

    /// `settings` are lines for the top of the pack.
    pub async fn with(gateway_flags: &[&str], settings: &str) -> Self {
        let cluster = Cluster::apart_on(Database::postgres().await, 2, gateway_flags).await;
        let yard = Self { server: cluster.client("server", Role::GameServer).await.world(), cluster };
        yard.import("yard", settings).await;
        yard.wait_for_both_shards().await;
        yard
    }

    pub async fn import(&self, name: &str, settings: &str) {
        let dir = self.cluster.path(name);
        fs::create_dir_all(&dir).unwrap();
        fs::write(format!("{dir}/world.toml"), format!("format = 1\n{settings}\n{PACK}")).unwrap();
        self.cluster.import(&[&dir]).await;
    }

    /// Until both have said that they are ready, the first to do so may still get all of it for a while.
    pub async fn wait_for_both_shards(&self) {
        let sql = "SELECT count(*), count(DISTINCT holder) FROM regions
                   JOIN leases ON holder = leases.id AND NOT revoked AND ready_maps <> ''
                   JOIN placements USING (map_id)
                   WHERE map_id = 1 AND lease = holder AND curve >= curve_start AND curve < curve_end";
        eventually("two shards to hold the map", async || {
            (self.cluster.database.numbers(sql).await == [[4096, 2]]).then_some(())
        })
        .await;
    }

    /// Two points 4 m apart, on different shards.
    pub async fn border(&self) -> [v1::Vector; 2] {
        let sql = "SELECT a.region, b.region FROM regions a JOIN regions b ON b.region = a.region + 64 AND a.holder <> b.holder ORDER BY abs(a.region % 64 - 32), 1 LIMIT 1";
        let west = self.cluster.database.numbers(sql).await[0][0];
        let (x, z) = ((west / 64 + 1) as f32 * 128.0 - 4096.0, (west % 64) as f32 * 128.0 - 4096.0 + 64.0);
        [point(x - 2.0, z), point(x + 2.0, z)]
    }

    /// Starts one more gateway.
    pub async fn second_gateway(&self) -> (Process, String) {
        let mut args = self.cluster.commands[0].clone();
        args[2] = "127.0.0.1:0".into();
        let mut process = Process::spawn(worldkeep(&[]).args(args).env("WORLDKEEP_SECRET", SECRET));
        let address = process.ready().await;
        (process, address)
    }

    /// Kills everything, and starts it again.
    pub async fn crash(&mut self) {
        self.cluster.kill().await;
        self.cluster.start().await;
        self.server = self.cluster.client("server", Role::GameServer).await.world();
    }

    pub async fn join(&self, name: &str) -> Player {
        Player::log_in(&self.cluster.client(name, Role::Player).await).await
    }

    /// A game server's action, with no number. `player` may be empty.
    pub async fn act(&self, player: &str, kind: Kind) -> v1::Outcome {
        let request = v1::ActRequest { player: player.into(), action: action(kind), ..Default::default() };
        self.server.clone().act(request).await.unwrap().into_inner().outcome.unwrap()
    }

    pub async fn grant(&self, player: &str, asset: u32, amount: u32) -> u64 {
        self.act(player, transact([grant(asset, amount)])).await.items[0]
    }

    pub async fn spawn(&self, asset: u32, at: v1::Vector) -> u64 {
        self.act("", transact([spawn(asset, at)])).await.items[0]
    }

    /// The ground items around a point, nearest first.
    pub async fn ground(&self, at: v1::Vector) -> Vec<v1::GroundItem> {
        let request =
            v1::LookRequest { position: Some(at), map: "yard".into(), limit: 2000, ..Default::default() };
        let items = self.server.clone().look(request).await.unwrap().into_inner().items;
        items.into_iter().filter_map(|nearby| nearby.ground).collect()
    }

    /// The id and amount of all that a player holds, in order of id.
    pub async fn bag(&self, player: &str) -> Vec<(u64, u32)> {
        let reply =
            self.server.clone().get_player(v1::GetPlayerRequest { player: player.into() }).await.unwrap();
        contents(&reply.into_inner().player.unwrap())
    }

    /// Asserts a clean audit of exactly this many items.
    pub async fn assert_items(&self, count: u64) {
        let audit = eventually("the database to be available", async || {
            Some(self.cluster.run(&["audit", "--json"]).await)
                .filter(|it| !it.stderr.contains("not available"))
        });
        assert_eq!(audit.await.success().json()["items"], count);
    }
}

pub struct Player {
    pub world: WorldClient,
    pub login: v1::LoginResponse,
    pub next: u64,
}

impl Player {
    pub async fn log_in(client: &Client) -> Self {
        let mut world = client.world();
        let login = world.login(v1::LoginRequest::default()).await.unwrap().into_inner();
        Self { world, next: login.next_sequence, login }
    }

    /// The request for the player's next action.
    pub fn request(&mut self, kind: Kind) -> v1::ActRequest {
        self.next += 1;
        v1::ActRequest {
            session: self.login.session,
            sequence: self.next - 1,
            action: action(kind),
            ..Default::default()
        }
    }

    pub async fn send(&mut self, request: v1::ActRequest) -> Result<v1::ActResponse, Status> {
        self.world.act(request).await.map(tonic::Response::into_inner)
    }

    pub async fn act(&mut self, kind: Kind) -> v1::Outcome {
        let request = self.request(kind);
        self.send(request).await.unwrap().outcome.unwrap()
    }

    pub async fn walk(&mut self, to: v1::Vector) -> v1::MoveResponse {
        let request = v1::MoveRequest { session: self.login.session, pose: pose(to), ..Default::default() };
        self.world.r#move(request).await.unwrap().into_inner()
    }

    pub fn interest(&self) -> v1::WatchRequest {
        v1::WatchRequest {
            players: vec![v1::Follow { session: self.login.session, ..Default::default() }],
            ..Default::default()
        }
    }

    /// A stream that has the player and the regions around them.
    pub async fn watch(&mut self) -> Watcher {
        let interest = self.interest();
        let mut watcher = Watcher::open(&mut self.world, interest, Mirror::new()).await;
        watcher.until(|mirror| mirror.item_regions().len() == 9 && mirror.entity_regions().len() == 25).await;
        watcher
    }
}

pub struct Watcher {
    pub stream: Streaming<v1::WatchResponse>,
    pub mirror: Mirror,
    /// Every event so far but heartbeats.
    pub events: Vec<event::Kind>,
}

impl Watcher {
    pub async fn open(world: &mut WorldClient, request: v1::WatchRequest, mirror: Mirror) -> Self {
        Self { stream: world.watch(request).await.unwrap().into_inner(), mirror, events: Vec::new() }
    }

    pub async fn read(&mut self) -> Result<(), Status> {
        for event in patiently("an event", self.stream.message()).await?.expect("the stream ended").events {
            self.events.extend(event.kind.clone().filter(|kind| !matches!(kind, event::Kind::Heartbeat(_))));
            self.mirror.apply(event).unwrap();
        }
        Ok(())
    }

    pub async fn until(&mut self, done: impl Fn(&Mirror) -> bool) {
        let reading = async {
            while !done(&self.mirror) {
                self.read().await.unwrap();
            }
        };
        patiently("the mirror to catch up", reading).await;
    }

    /// Reads to the end, and returns the error there.
    pub async fn end(&mut self) -> Status {
        let reading = async {
            loop {
                if let Err(status) = self.read().await {
                    return status;
                }
            }
        };
        patiently("the stream to end", reading).await
    }
}

pub fn sees(mirror: &Mirror, item: u64) -> bool {
    mirror.item_regions().any(|region| region.item(item).is_some())
}

pub fn contents(player: &v1::Player) -> Vec<(u64, u32)> {
    let mut items: Vec<_> =
        player.items.iter().flat_map(|held| &held.item).map(|item| (item.id, item.amount)).collect();
    items.sort_unstable();
    items
}

pub fn point(x: f32, z: f32) -> v1::Vector {
    v1::Vector { x, y: GROUND, z }
}

/// Where players start.
pub fn home() -> v1::Vector {
    point(64.0, 64.0)
}

pub fn pose(position: v1::Vector) -> Option<v1::Pose> {
    Some(v1::Pose { position: Some(position), yaw: 0.0 })
}

pub fn region(at: v1::Vector) -> v1::Region {
    v1::Region { x: ((at.x + 4096.0) / 128.0) as u32, z: ((at.z + 4096.0) / 128.0) as u32 }
}

pub fn action(kind: Kind) -> Option<v1::Action> {
    Some(v1::Action { kind: Some(kind), container: None })
}

pub fn take(item: u64, at: v1::Vector) -> Kind {
    Kind::Take(v1::Take { region: Some(region(at)), item, to: None })
}

pub fn drop_item(item: u64, amount: u32) -> Kind {
    Kind::Drop(v1::Drop { item, amount, landing: None })
}

pub fn transact(steps: impl IntoIterator<Item = v1::step::Kind>) -> Kind {
    Kind::Transact(v1::Transact {
        steps: steps.into_iter().map(|kind| v1::Step { kind: Some(kind) }).collect(),
        key: String::new(),
    })
}

pub fn grant(asset: u32, amount: u32) -> v1::step::Kind {
    let item = Some(v1::NewItem { asset, amount: Some(amount), ..Default::default() });
    v1::step::Kind::Grant(v1::Grant { item, ..Default::default() })
}

pub fn spawn(asset: u32, at: v1::Vector) -> v1::step::Kind {
    let (item, placement) = (Some(v1::NewItem { asset, ..Default::default() }), v1::Placement::Exact.into());
    v1::step::Kind::Spawn(v1::Spawn { item, position: Some(at), placement, play_effect: false })
}
