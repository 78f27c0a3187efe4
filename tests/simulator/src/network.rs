//! Simulated machines, their clocks, and the links between them.

use std::{
    any::Any,
    collections::{BTreeMap, BTreeSet},
    hash::BuildHasher,
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    task::{Poll, Waker},
    time::Duration,
};

use futures::{FutureExt, future::BoxFuture};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxBuildHasher;
use tokio::{
    sync::Notify,
    task::JoinSet,
    time::{Instant, sleep_until},
};
use tokio_util::sync::CancellationToken;
use tonic::service::Routes;
use tracing::Instrument;
use worldkeep_runtime::{Host, Platform, Transport};

use crate::wire;

const UNIX_START_MS: u64 = 1_800_000_000_000;

/// A machine's name, which is also its address.
pub type Name = Arc<str>;

#[derive(Clone)]
pub struct Network(Arc<Shared>);

struct Shared {
    began: Instant,
    state: Mutex<State>,
    mended: Notify,
    failed: Notify,
}

struct State {
    rng: Xoshiro256PlusPlus,
    machines: BTreeMap<Name, Machine>,
    /// How far each wall clock is ahead.
    skews_ms: BTreeMap<Name, i64>,
    /// Directions in which nothing arrives until they are mended.
    blocked: BTreeSet<(Name, Name)>,
    /// By caller and callee. Cancelling one breaks the calls that are on it.
    connections: BTreeMap<(Name, Name), CancellationToken>,
    weather: Weather,
    trace: u64,
    failure: Option<String>,
}

/// What happens to all traffic.
#[derive(Clone, Copy, Default)]
pub struct Weather {
    /// One message in ten takes up to this much longer.
    pub delay: Duration,
    /// Of each hundred replies, so many are lost after their call has run.
    pub lost_replies: u64,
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
        let state = Mutex::new(State {
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            machines: BTreeMap::new(),
            skews_ms: BTreeMap::new(),
            blocked: BTreeSet::new(),
            connections: BTreeMap::new(),
            weather: Weather::default(),
            trace: 0,
            failure: None,
        });
        Self(Arc::new(Shared { began: Instant::now(), state, mended: Notify::new(), failed: Notify::new() }))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Switches a machine on, unless it is.
    pub fn boot(&self, name: &str) -> Host {
        self.state().machines.entry(name.into()).or_default();
        Host::new(Seat { network: self.clone(), name: name.into() })
    }

    pub fn listen(&self, name: &str, routes: Routes) {
        if let Some(machine) = self.state().machines.get_mut(name) {
            machine.routes = Some(routes);
        }
    }

    pub fn routes(&self, name: &str) -> Option<Routes> {
        self.state().machines.get(name)?.routes.clone()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.state().machines.contains_key(name)
    }

    /// Ends all of a machine's tasks, wherever they are.
    pub fn kill(&self, name: &str) {
        let machine = self.state().machines.remove(name);
        drop(machine);
    }

    pub fn kill_all(&self) {
        let machines = std::mem::take(&mut self.state().machines);
        drop(machines);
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

    pub fn mend(&self, from: &str, to: &str) {
        self.state().blocked.remove(&(from.into(), to.into()));
        self.0.mended.notify_waiters();
    }

    pub fn connection(&self, from: &Name, to: &Name) -> CancellationToken {
        self.state().connections.entry((from.clone(), to.clone())).or_default().clone()
    }

    /// Breaks about half of a machine's connections.
    pub fn sever(&self, name: &str) {
        let State { connections, rng, .. } = &mut *self.state();
        let broken =
            connections.extract_if(.., |(from, to), _| (**from == *name || **to == *name) && rng.random());
        broken.for_each(|(_, connection)| connection.cancel());
    }

    pub fn change_weather(&self, change: impl FnOnce(&mut Weather)) {
        change(&mut self.state().weather);
    }

    pub fn loses_reply(&self) -> bool {
        let share = self.state().weather.lost_replies;
        self.random(100) < share
    }

    /// When something that is sent now arrives, if nothing blocks it.
    pub fn due(&self) -> Instant {
        let delay = self.state().weather.delay;
        let extra = if self.random(10) == 0 { self.up_to(delay) } else { Duration::ZERO };
        Instant::now() + self.up_to(Duration::from_millis(2)) + extra
    }

    pub async fn arrive(&self, from: &Name, to: &Name, due: Instant) {
        if due > Instant::now() {
            sleep_until(due).await;
        }
        while self.is_blocked(from, to) {
            self.0.mended.notified().await;
        }
    }

    fn is_blocked(&self, from: &Name, to: &Name) -> bool {
        self.state().blocked.contains(&(from.clone(), to.clone()))
    }

    pub fn set_skew(&self, name: &str, ahead_ms: i64) {
        self.state().skews_ms.insert(name.into(), ahead_ms);
    }

    pub fn wall_clock(&self, name: &str) -> Duration {
        let skew = self.state().skews_ms.get(name).copied().unwrap_or(0);
        Duration::from_millis(UNIX_START_MS.saturating_add_signed(skew)) + self.elapsed()
    }

    pub fn elapsed(&self) -> Duration {
        self.0.began.elapsed()
    }

    pub fn random(&self, below: u64) -> u64 {
        self.state().rng.random_range(0..below)
    }

    /// In whole milliseconds, as timers are.
    pub fn up_to(&self, longest: Duration) -> Duration {
        Duration::from_millis(self.random(longest.as_millis() as u64 + 1))
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> Option<T> {
        choices.get(self.random(choices.len().max(1) as u64) as usize).cloned()
    }

    pub fn add_to_trace(&self, from: &Name, to: &Name, data: &[u8]) {
        let mut state = self.state();
        state.trace = FxBuildHasher.hash_one((state.trace, self.elapsed(), from, to, data));
    }

    /// A hash of all data so far, with its senders, receivers and times.
    pub fn trace(&self) -> u64 {
        self.state().trace
    }

    /// Fails the run. The first cause stands.
    pub fn fail(&self, cause: impl std::fmt::Display) {
        self.state().failure.get_or_insert_with(|| format!("at {:?}: {cause}", self.elapsed()));
        self.0.failed.notify_one();
    }

    pub fn failure(&self) -> Option<String> {
        self.state().failure.clone()
    }

    pub async fn until_failed(&self) {
        self.0.failed.notified().await;
    }

    /// Runs a task on a machine, unless that is off.
    pub fn spawn(&self, name: &Name, task: impl Future<Output = ()> + Send + 'static) {
        let (network, machine) = (self.clone(), name.clone());
        let span = tracing::error_span!(parent: None, "on", machine = &**name);
        let mut task = Box::pin(AssertUnwindSafe(task.instrument(span)).catch_unwind());
        let task = std::future::poll_fn(move |context| {
            if let Some(waiting) =
                network.state().machines.get_mut(&machine).and_then(|machine| machine.paused.as_mut())
            {
                waiting.push(context.waker().clone());
                return Poll::Pending;
            }
            task.as_mut().poll(context).map(|ended| {
                if let Err(panic) = ended {
                    network.fail(format!("{machine} panicked: {}", panic_message(&*panic)));
                }
            })
        });
        // A task that is not run is dropped after the lock, which its destructors may need.
        let mut task = Some(task);
        if let Some(machine) = self.state().machines.get_mut(name) {
            while machine.tasks.try_join_next().is_some() {}
            machine.tasks.spawn(task.take().unwrap());
        }
    }
}

pub fn panic_message(panic: &(dyn Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied()).unwrap_or_default()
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
        self.network.wall_clock(&self.name)
    }

    fn random(&self) -> u64 {
        self.network.state().rng.random()
    }
}
