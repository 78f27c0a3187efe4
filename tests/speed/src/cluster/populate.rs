//! Puts a layout's items, crates and players into a new cluster, through its API.

use std::rc::Rc;

use futures::{StreamExt, stream::iter};
use worldkeep_client::{
    Client,
    v1::{self, action::Kind},
};
use worldkeep_cluster_tests::{Role, token};

use super::{CALLS_AT_ONCE, Cluster};
use crate::{
    layout::{self, CRATES},
    run::Run,
};

const BEANS: u32 = 1;
const CRATE: u32 = 2;
const ITEMS_PER_SPAWN: usize = 1000;

/// What the cluster has made.
pub struct World {
    /// How many actions made the items.
    pub spawns: u64,
    pub(super) crates: Rc<[u64]>,
    /// By player.
    pub(super) sessions: Vec<u64>,
}

pub fn player_name(player: usize) -> String {
    format!("player-{player}")
}

impl Cluster<'_> {
    pub async fn populate(&self) -> (Rc<Run>, World) {
        let layout = self.layout;
        let server = self.operator.with_token(&token("maker", Role::GameServer)).unwrap();
        let (mut lying, mut spawns, mut crates) = (vec![Vec::new(); layout.plots()], 0, Vec::new());
        for (plot, lying) in lying.iter_mut().enumerate() {
            let steps = Vec::from_iter(layout.items_of(plot).map(|item| spawn(layout.point(plot, item))));
            for steps in steps.chunks(ITEMS_PER_SPAWN) {
                let transact = Kind::Transact(v1::Transact { steps: steps.to_vec(), key: String::new() });
                lying.extend(act(&server, String::new(), transact).await.items);
                spawns += 1;
            }
        }
        if layout.kind == layout::Kind::Contended {
            for number in 0..CRATES {
                let transform =
                    Some(v1::Transform { position: Some(layout.point(0, number)), rotation: None });
                let create = v1::CreateBarricade { asset: CRATE, transform, ..Default::default() };
                crates.push(act(&server, String::new(), Kind::CreateBarricade(create)).await.entity);
            }
        }
        let arrive = async |player| {
            let own = server.with_token(&token(&player_name(player), Role::Player)).unwrap();
            let session = own.world().login(v1::LoginRequest::default()).await.unwrap().into_inner().session;
            act(
                &server,
                player_name(player),
                Kind::Teleport(v1::Teleport { pose: Some(layout.pose(player)) }),
            )
            .await;
            session
        };
        let sessions = iter(0..layout.players).map(arrive).buffered(CALLS_AT_ONCE).collect().await;
        self.database.execute("VACUUM ANALYZE").await;
        (Run::new(layout, lying), World { spawns, crates: crates.into(), sessions })
    }
}

fn spawn(position: v1::Vector) -> v1::Step {
    let spawn = v1::Spawn {
        item: Some(v1::NewItem { asset: BEANS, ..Default::default() }),
        position: Some(position),
        placement: v1::Placement::Exact.into(),
        play_effect: false,
    };
    v1::Step { kind: Some(v1::step::Kind::Spawn(spawn)) }
}

async fn act(server: &Client, player: String, kind: Kind) -> v1::Outcome {
    let action = Some(v1::Action { container: None, kind: Some(kind) });
    let response = server.world().act(v1::ActRequest { player, action, ..Default::default() }).await;
    let outcome = response.unwrap().into_inner().outcome.unwrap();
    assert_eq!(outcome.refusal(), v1::Refusal::Unspecified);
    outcome
}
