//! Simulated machines, and the links between them.

use std::{
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, MutexGuard},
    task::{Poll, Waker},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use rand::{Rng as _, SeedableRng};
use rustc_hash::FxBuildHasher;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};
use tonic::service::Routes;
use worldkeep_runtime::{Host, Platform, Transport};
use worldkeep_world::Rng;

use crate::wire;

const UNIX_START: Duration = Duration::from_secs(1_800_000_000);
const BLOCKED_RECHECK: Duration = Duration::from_millis(20);

/// A machine's name, which is also its address.
pub type Name = Arc<str>;

#[derive(Clone)]
pub struct Network(Arc<Mutex<State>>);

struct State {
    began: Instant,
    rng: Rng,
    machines: BTreeMap<Name, Machine>,
    /// Directions in which nothing arrives until they are mended.
    blocked: BTreeSet<(Name, Name)>,
    trace: Vec<u64>,
    panicked: bool,
}

#[derive(Default)]
struct Machine {
    routes: Option<Routes>,
    tasks: JoinSet<()>,
    /// `Some` while it is paused: the tasks that wanted to run meanwhile.
    paused: Option<Vec<Waker>>,
}

impl Network {
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(State {
            began: Instant::now(),
            rng: Rng::seed_from_u64(seed),
            machines: BTreeMap::new(),
            blocked: BTreeSet::new(),
            trace: Vec::new(),
            panicked: false,
        })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// Switches a machine on.
    pub fn boot(&self, name: &str) -> Host {
        self.state().machines.entry(name.into()).or_default();
        Host::new(Seat { network: self.clone(), name: name.into() })
    }

    pub fn listen(&self, name: &str, routes: Routes) {
        self.state().machines.get_mut(name).expect("it has booted").routes = Some(routes);
    }

    /// Ends all of a machine's tasks, wherever they are.
    pub fn kill(&self, name: &str) {
        let machine = self.state().machines.remove(name);
        drop(machine);
    }

    pub fn pause(&self, name: &str) {
        if let Some(machine) = self.state().machines.get_mut(name) {
            machine.paused.get_or_insert_default();
        }
    }

    pub fn resume(&self, name: &str) {
        let waiting = self.state().machines.get_mut(name).and_then(|machine| machine.paused.take());
        waiting.into_iter().flatten().for_each(Waker::wake);
    }

    pub fn block(&self, from: &str, to: &str) {
        self.state().blocked.insert((from.into(), to.into()));
    }

    pub fn mend(&self) {
        self.state().blocked.clear();
    }

    pub fn random(&self, below: u64) -> u64 {
        self.state().rng.random_range(0..below)
    }

    /// A hash of each piece of data so far, with its sender, receiver and time.
    pub fn trace(&self) -> Vec<u64> {
        self.state().trace.clone()
    }

    pub fn has_panicked(&self) -> bool {
        self.state().panicked
    }

    pub fn routes(&self, name: &str) -> Option<Routes> {
        self.state().machines.get(name)?.routes.clone()
    }

    /// Takes as long as `data` needs to get from one machine to another.
    pub async fn carry(&self, from: &Name, to: &Name, data: &[u8]) {
        let slow = self.random(200) == 0;
        sleep(Duration::from_millis(self.random(if slow { 80 } else { 3 }))).await;
        while self.state().blocked.contains(&(from.clone(), to.clone())) {
            sleep(BLOCKED_RECHECK).await;
        }
        let mut state = self.state();
        let entry = FxBuildHasher.hash_one((state.began.elapsed(), from, to, data));
        state.trace.push(entry);
    }

    /// Runs a task on a machine, unless that is off.
    pub fn spawn(&self, name: &Name, task: impl Future<Output = ()> + Send + 'static) {
        let (network, machine) = (self.clone(), name.clone());
        let mut task = Box::pin(AssertUnwindSafe(task).catch_unwind());
        let task = std::future::poll_fn(move |context| {
            if let Some(waiting) =
                network.state().machines.get_mut(&machine).and_then(|machine| machine.paused.as_mut())
            {
                waiting.push(context.waker().clone());
                return Poll::Pending;
            }
            task.as_mut().poll(context).map(|ended| network.state().panicked |= ended.is_err())
        });
        // A task that is not run is dropped after the lock, which its destructors may need.
        let mut task = Some(task);
        if let Some(machine) = self.state().machines.get_mut(name) {
            while machine.tasks.try_join_next().is_some() {}
            machine.tasks.spawn(task.take().unwrap());
        }
    }
}

/// One machine's view of the simulation.
struct Seat {
    network: Network,
    name: Name,
}

impl Platform for Seat {
    fn connect(&self, address: &str) -> Transport {
        let (network, from, to) = (self.network.clone(), self.name.clone(), Name::from(address));
        Transport::new(tower::service_fn(move |request| {
            wire::call(network.clone(), from.clone(), to.clone(), request)
        }))
    }

    fn spawn(&self, task: BoxFuture<'static, ()>) {
        self.network.spawn(&self.name, task);
    }

    fn compute(&self, work: Box<dyn FnOnce() + Send>) {
        work();
    }

    fn since_unix_epoch(&self) -> Duration {
        UNIX_START + self.network.state().began.elapsed()
    }

    fn random(&self) -> u64 {
        self.network.state().rng.random()
    }
}
