//! One player who drops and takes one item at a chosen spot, so that each action needs that region.

use std::{cell::Cell, time::Duration};

use tokio::time::Instant;
use tonic::Code;
use worldkeep_client::{
    WorldClient,
    v1::{self, action::Kind as Action},
};

use super::Rig;
use crate::{Role, client, eventually};

const PLAYER: &str = "probe";
/// The demo's bandage.
const ASSET: u32 = 2;
const REGION_METRES: f32 = 128.0;
const WORLD_HALF_METRES: f32 = 4096.0;
/// Out of every bot's reach.
const HEIGHT_METRES: f32 = 500.0;

pub struct Probe {
    world: WorldClient,
    sequence: u64,
    item: u64,
    is_carrying: bool,
    region: v1::Region,
    position: v1::Vector,
}

impl Probe {
    /// It stands in the middle of `region`.
    pub async fn new(rig: &Rig, region: v1::Region) -> Self {
        let mut world = client(&rig.gateways[0].listen, "trial", Role::GameServer).await.world();
        let login = world.login(v1::LoginRequest { player: PLAYER.into(), ..Default::default() }).await;
        let (sequence, position) = (login.unwrap().into_inner().next_sequence, point(region, 0.5));
        let mut probe = Self { world, sequence, item: 0, is_carrying: true, region, position };
        let item = Some(v1::NewItem { asset: ASSET, ..Default::default() });
        let grant = v1::Step { kind: Some(v1::step::Kind::Grant(v1::Grant { item, ..Default::default() })) };
        let transact = Action::Transact(v1::Transact { steps: vec![grant], key: String::new() });
        probe.item = probe.send(transact).await.items[0];
        probe
    }

    /// Goes to a spot `eastward` of the way across `region`, and drops and takes the item there.
    pub async fn visit(&mut self, region: v1::Region, eastward: f32) {
        (self.region, self.position) = (region, point(region, eastward));
        self.act().await;
        self.act().await;
    }

    /// Drops or takes the item, and returns the time until that was acknowledged.
    pub async fn act(&mut self) -> Duration {
        let (begun, item) = (Instant::now(), self.item);
        self.send(match self.is_carrying {
            true => Action::Drop(v1::Drop { item, amount: 0, landing: Some(self.position) }),
            false => Action::Take(v1::Take { region: Some(self.region), item, to: None }),
        })
        .await;
        self.is_carrying = !self.is_carrying;
        begun.elapsed()
    }

    /// The times of actions one after another, until one that began after `event` had ended.
    pub async fn act_during(&mut self, event: impl Future<Output = ()>) -> Vec<Duration> {
        let (has_ended, mut times) = (Cell::new(false), Vec::new());
        let acting = async {
            while !has_ended.get() {
                times.push(self.act().await);
            }
            times.push(self.act().await);
        };
        tokio::join!(acting, async {
            event.await;
            has_ended.set(true);
        });
        times
    }

    async fn send(&mut self, action: Action) -> v1::Outcome {
        let request = v1::ActRequest {
            player: PLAYER.into(),
            sequence: self.sequence,
            action: Some(v1::Action { kind: Some(action), container: None }),
            pose: Some(v1::Pose { position: Some(self.position), yaw: 0.0 }),
            ..Default::default()
        };
        let outcome =
            eventually("the probe's action", async || match self.world.act(request.clone()).await {
                Err(status) if matches!(status.code(), Code::Unavailable | Code::ResourceExhausted) => None,
                reply => reply.unwrap().into_inner().outcome,
            })
            .await;
        assert_eq!(outcome.refusal(), v1::Refusal::Unspecified, "{request:?}");
        self.sequence += 1;
        outcome
    }
}

fn point(region: v1::Region, eastward: f32) -> v1::Vector {
    let metres = |cell: u32, part: f32| (cell as f32 + part) * REGION_METRES - WORLD_HALF_METRES;
    v1::Vector { x: metres(region.x, eastward), y: HEIGHT_METRES, z: metres(region.z, 0.5) }
}
