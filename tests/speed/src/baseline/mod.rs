//! What a studio would otherwise write. Neither has tokens, watchers, a ledger or safe retries.

pub mod postgres;
pub mod redis;

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use tokio::{task::JoinSet, time::Instant};

use crate::{layout::Layout, run::Run, work::Deed};

/// One connection, with one action in flight.
trait Connection: 'static {
    async fn act(&mut self, layout: Layout, player: usize, deed: Deed) -> bool;
}

/// An item's id is its number.
fn new_run(layout: Layout) -> Rc<Run> {
    let ids = |plot| layout.items_of(plot).map(|item| item as u64).collect();
    Run::new(layout, (0..layout.plots()).map(ids).collect())
}

/// Each connection serves whichever player has waited longest. That wait is not counted as latency.
fn play(run: &Rc<Run>, connections: Vec<impl Connection>) -> JoinSet<()> {
    let waiting = Rc::new(RefCell::new(VecDeque::from_iter(0..run.layout.players)));
    let mut clients = JoinSet::new();
    for mut connection in connections.into_iter().take(run.layout.players) {
        let (run, waiting) = (run.clone(), waiting.clone());
        clients.spawn_local(async move {
            while !run.is_stopped() {
                let player = waiting.borrow_mut().pop_front().expect("there is a player for each connection");
                let (deed, sent) = (run.next(player), Instant::now());
                let succeeded = connection.act(run.layout, player, deed).await;
                run.settle(player, deed, succeeded, sent.elapsed());
                waiting.borrow_mut().push_back(player);
            }
        });
    }
    clients
}
