//! One run of the load: what its clients share, and how it is measured.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use hdrhistogram::Histogram;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};

use crate::{
    figures::Figures,
    layout::Layout,
    usage::Processes,
    work::{Deed, Work},
};

#[derive(Clone, Copy)]
pub struct Timing {
    pub warm_up: Duration,
    pub measured: Duration,
}

pub struct Run {
    pub layout: Layout,
    pub work: RefCell<Work>,
    tally: RefCell<Tally>,
    /// Since the run began, warm-up and all.
    item_moves: Cell<u64>,
    stopped: Cell<bool>,
}

struct Tally {
    /// Of the actions that succeeded, in microseconds.
    latencies: Histogram<u64>,
    refusals: u64,
    events: u64,
    moves: u64,
}

impl Default for Tally {
    fn default() -> Self {
        Self { latencies: Histogram::new(3).expect("3 digits are allowed"), refusals: 0, events: 0, moves: 0 }
    }
}

impl Run {
    pub fn new(layout: Layout, lying: Vec<Vec<u64>>) -> Rc<Self> {
        Rc::new(Self {
            layout,
            work: Work::new(layout, lying).into(),
            tally: Default::default(),
            item_moves: Cell::new(0),
            stopped: Cell::new(false),
        })
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.get()
    }

    /// The acknowledged actions that a ledger must hold.
    pub fn item_moves(&self) -> u64 {
        self.item_moves.get()
    }

    pub fn next(&self, player: usize) -> Deed {
        self.work.borrow_mut().next(player)
    }

    /// `waited` counts from when the action was due.
    pub fn settle(&self, player: usize, deed: Deed, succeeded: bool, waited: Duration) {
        self.work.borrow_mut().settle(player, deed, succeeded);
        let mut tally = self.tally.borrow_mut();
        if succeeded {
            tally.latencies += waited.as_micros() as u64;
            let moved = !matches!(deed, Deed::Open { .. } | Deed::Close { .. });
            self.item_moves.update(|count| count + u64::from(moved));
        } else {
            tally.refusals += 1;
        }
    }

    pub fn count_events(&self, events: usize) {
        self.tally.borrow_mut().events += events as u64;
    }

    pub fn count_move(&self) {
        self.tally.borrow_mut().moves += 1;
    }

    /// Measures while `clients` play, then has them finish. A client that fails ends the benchmark.
    pub async fn measure(&self, timing: Timing, processes: &Processes, clients: JoinSet<()>) -> Figures {
        let measuring = async {
            sleep(timing.warm_up).await;
            self.stretch(timing.measured, processes).await
        };
        self.until(measuring, clients).await
    }

    /// Lets `clients` play until `observer` is done.
    pub async fn until<T>(&self, observer: impl Future<Output = T>, clients: JoinSet<()>) -> T {
        let observing = async {
            let observed = observer.await;
            self.stopped.set(true);
            observed
        };
        tokio::join!(observing, clients.join_all()).0
    }

    /// The figures of the next `length` of time.
    pub async fn stretch(&self, length: Duration, processes: &Processes) -> Figures {
        let before = processes.cpu_times();
        let (began, _) = (Instant::now(), self.tally.take());
        sleep(length).await;
        let (seconds, Tally { latencies, refusals, events, moves }) =
            (began.elapsed().as_secs_f64(), self.tally.take());
        let actions = latencies.len() as f64;
        assert!(actions > 0.0, "no action succeeded in {length:?}");
        let mut figures = Figures::default();
        figures.set("actions_per_second", actions / seconds);
        figures.set("p50_ms", latencies.value_at_quantile(0.5) as f64 / 1000.0);
        figures.set("p99_ms", latencies.value_at_quantile(0.99) as f64 / 1000.0);
        for (name, count, per) in [
            ("refusals_per_second", refusals, seconds),
            ("moves_per_second", moves, seconds),
            ("events_per_action", events, actions),
        ] {
            if count > 0 {
                figures.set(name, count as f64 / per);
            }
        }
        for ((name, after), (_, before)) in processes.cpu_times().into_iter().zip(before) {
            figures.set(&format!("cpu_percent.{name}"), 100.0 * (after - before) / seconds);
        }
        for (name, bytes) in processes.memories() {
            figures.set(&format!("memory_mb.{name}"), bytes / 1e6);
        }
        figures
    }
}
