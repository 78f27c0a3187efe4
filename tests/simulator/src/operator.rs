//! An operator, who confiscates items that are in play, returns them to anyone, and kicks and bans players.

use std::{cell::Cell, time::Duration};

use futures::future::join_all;
use tokio::time::{sleep, timeout};
use tonic::{Code, Response, Status};
use worldkeep_api::v1::{self, action::Kind, get_history_request::Subject};
use worldkeep_client::AdminClient;
use worldkeep_runtime::{Transport, auth::Role};

use crate::{Cluster, client::Client};

const NAME: &str = "operator";
const PATIENCE: Duration = Duration::from_secs(5);
const HISTORIES: usize = 3;
/// So few that most histories have several pages.
const PAGE_MOVES: u32 = 3;

pub struct Operator<'a> {
    cluster: &'a Cluster,
    clients: &'a [Client],
    players: &'a [String],
    /// While this is set it starts nothing new.
    pub resting: Cell<bool>,
    pub busy: Cell<bool>,
}

impl<'a> Operator<'a> {
    pub fn new(cluster: &'a Cluster, clients: &'a [Client], players: &'a [String]) -> Self {
        Self { cluster, clients, players, resting: Cell::default(), busy: Cell::default() }
    }

    /// Never ends.
    pub async fn play(&self) {
        let Cluster { plan, network, .. } = self.cluster;
        loop {
            sleep(network.up_to(plan.lease_period)).await;
            if self.resting.get() {
                return std::future::pending().await;
            }
            self.busy.set(true);
            if plan.dismissals && network.random(4) == 0 {
                self.dismiss(network.pick(self.players).unwrap()).await;
            } else if plan.confiscations
                && let Some(item) = self.choose_item()
            {
                // Now and then two calls at once, which race for the item and for its locker.
                let calls = if network.random(4) == 0 { 2 } else { 1 };
                join_all((0..calls).map(|_| self.transfer(item))).await;
            }
            self.busy.set(false);
        }
    }

    /// Half of the time one that an action is about to move. Else each kind of place is as likely as the others.
    fn choose_item(&self) -> Option<u64> {
        let Cluster { network, model, .. } = self.cluster;
        let unanswered = self.clients.iter().filter_map(Client::oldest_unanswered);
        let moving: Vec<_> = unanswered.filter_map(item_of).collect();
        let racing = network.pick(&moving).filter(|_| network.random(2) == 0);
        racing.or_else(|| network.pick(&network.pick(&model.items_by_place())?))
    }

    /// Confiscates the item, or returns it to any player.
    async fn transfer(&self, item: u64) {
        let Cluster { network, model, .. } = self.cluster;
        let receiver =
            network.pick(self.players).filter(|_| model.is_confiscated(item) || network.random(2) == 0);
        let order = model.ordered(item, receiver.clone());
        let call = async |admin: &mut AdminClient<Transport>| match receiver.clone() {
            Some(player) => {
                let request = v1::ReturnItemRequest { item, player, reason: String::new() };
                Ok(admin.return_item(request).await?.map(|response| response.from))
            }
            None => {
                let request = v1::ConfiscateRequest { item, reason: String::new() };
                Ok(admin.confiscate(request).await?.map(|response| response.from))
            }
        };
        let answer = self.insist(call).await;
        tracing::debug!("the operator has {answer:?} for {order:?}");
        self.judge(match answer {
            Ok(from) => model.transferred(&order, from),
            Err(status) if status.code() == Code::FailedPrecondition => model.not_transferred(&order),
            Err(status) => Err(status.to_string()),
        });
    }

    async fn dismiss(&self, player: String) {
        let Cluster { network, model, .. } = self.cluster;
        let (session, seconds) = (model.dismissing(&player), network.random(3));
        tracing::debug!("the operator keeps {player} out for {seconds} s");
        let verdict = if seconds == 0 {
            let request = v1::KickRequest { player: player.clone(), reason: String::new() };
            let kicked = self.insist(async |admin| admin.kick(request.clone()).await).await;
            kicked.map(|_| model.kicked(&player, session))
        } else {
            // It may run out before it has ended the session, so the model can demand nothing.
            let request = v1::BanRequest { player, reason: String::new(), seconds };
            self.insist(async |admin| admin.ban(request.clone()).await).await.map(|_| Ok(()))
        };
        self.judge(verdict.unwrap_or_else(|status| Err(status.to_string())));
    }

    /// The histories of a few items must be their moves in the ledger.
    pub async fn check_histories(&self) -> Result<(), String> {
        let model = &self.cluster.model;
        for item in model.eventful_items(HISTORIES) {
            let known = model.moves_of(item);
            let (subject, mut moves) = (Some(Subject::Item(item)), Vec::new());
            let mut request = v1::GetHistoryRequest { subject, limit: PAGE_MOVES, ..Default::default() };
            loop {
                let page = self.insist(async |admin| admin.get_history(request.clone()).await).await;
                let page = page.map_err(|status| format!("the history of item {item} failed: {status}"))?;
                moves.extend(page.moves);
                request.page = page.next_page;
                if request.page.is_empty() {
                    break;
                }
            }
            model.check_history(item, known, &moves)?;
        }
        Ok(())
    }

    /// Repeats a call, through any gateway, until its outcome is known. ABORTED is an item that kept moving.
    async fn insist<T>(
        &self,
        call: impl AsyncFn(&mut AdminClient<Transport>) -> Result<Response<T>, Status>,
    ) -> Result<T, Status> {
        let network = &self.cluster.network;
        loop {
            let gateway = network.pick(&Cluster::GATEWAYS).unwrap();
            let mut admin = self.cluster.client(NAME, Role::Operator, gateway).admin();
            match timeout(PATIENCE, call(&mut admin)).await {
                Ok(Err(status))
                    if matches!(
                        status.code(),
                        Code::Unavailable | Code::ResourceExhausted | Code::Aborted
                    ) =>
                {
                    tracing::info!(
                        "the operator tries again after {:?}: {}",
                        status.code(),
                        status.message()
                    );
                }
                Ok(answer) => return answer.map(Response::into_inner),
                Err(_) => {}
            }
            sleep(network.up_to(Duration::from_millis(300))).await;
        }
    }

    fn judge(&self, verdict: Result<(), String>) {
        verdict.unwrap_or_else(|cause| self.cluster.network.fail(format!("{NAME}: {cause}")));
    }
}

fn item_of(request: v1::ActRequest) -> Option<u64> {
    match request.action?.kind? {
        Kind::Take(v1::Take { item, .. })
        | Kind::Drop(v1::Drop { item, .. })
        | Kind::Move(v1::MoveItem { item, .. })
        | Kind::Merge(v1::Merge { item, .. }) => Some(item),
        _ => None,
    }
}
