//! A player who opens a whole level. It walks only where no wall or shut door is in the way, and learns of doors,
//! lockers and keys by looking.

use std::collections::{BTreeMap, BTreeSet};

use tonic::Code;
use worldkeep_client::v1::{self, Refusal, action::Kind, entity, r#use::Verb};
use worldkeep_cluster_tests::eventually;

use super::plan::{Plan, Reach, distance};
use crate::{base::*, yard::*};

const REACH_METRES: f32 = 20.0;
const RELEASE: Verb = Verb::ReleaseLock(v1::ReleaseLock {});

pub struct Bot<'a> {
    yard: &'a mut Yard,
    map: &'a str,
    player: Player,
    plan: Plan,
    at: v1::Vector,
    reach: Reach,
    /// The assets worth carrying.
    keys: BTreeSet<u32>,
    looked_from: BTreeSet<[u32; 2]>,
    seen: BTreeSet<u64>,
    shut: BTreeMap<u64, Found>,
    unsearched: BTreeMap<u64, Found>,
    lying: BTreeMap<u64, v1::GroundItem>,
    tried: BTreeSet<u64>,
    log: Log,
}

#[derive(Debug, Default)]
pub struct Log {
    pub zones: BTreeSet<String>,
    /// Every item that it came across.
    pub found: Vec<v1::Item>,
    pub carried: Vec<v1::Item>,
    /// The asset that undid each lock; 0 for an event.
    pub locks: Vec<u32>,
    pub used_up: usize,
    /// By keycard.
    pub keycard_doors: BTreeMap<u64, v1::Vector>,
    /// Lockers and items that were near enough, but behind a wall or a shut door.
    pub hidden: usize,
    pub crashes: usize,
}

#[derive(Clone)]
struct Found {
    target: v1::Target,
    transform: v1::Transform,
    fitting: v1::Fitting,
}

impl Found {
    fn position(&self) -> v1::Vector {
        self.transform.position.unwrap()
    }
}

impl<'a> Bot<'a> {
    pub fn new(yard: &'a mut Yard, map: &'a str, player: Player, plan: Plan, keys: BTreeSet<u32>) -> Self {
        let at = player.login.player.as_ref().unwrap().pose.unwrap().position.unwrap();
        Self {
            yard,
            map,
            player,
            plan,
            at,
            reach: Reach::default(),
            keys,
            looked_from: BTreeSet::new(),
            seen: BTreeSet::new(),
            shut: BTreeMap::new(),
            unsearched: BTreeMap::new(),
            lying: BTreeMap::new(),
            tried: BTreeSet::new(),
            log: Log::default(),
        }
    }

    /// Until no door will open.
    pub async fn play(mut self) -> Log {
        self.look().await;
        loop {
            self.explore().await;
            self.try_through_walls().await;
            // Doors come first, so that each is tried before the keys of the rooms just reached are found.
            let opened = self.try_doors().await;
            if !opened && !self.search().await {
                let left = self.shut.values().chain(self.unsearched.values());
                assert_eq!(Vec::from_iter(left.map(|found| &found.fitting)), [] as [&v1::Fitting; 0]);
                return self.log;
            }
        }
    }

    /// Looks from every region that it can walk to. What it sees may show that it cannot walk as far.
    async fn explore(&mut self) {
        loop {
            self.reach = self.plan.reach(self.at, self.shut.values().map(|door| door.transform));
            let is_new = |at: &v1::Vector| !self.looked_from.contains(&[region(*at).x, region(*at).z]);
            let Some(next) = self.reach.lookouts.iter().copied().find(is_new) else { return };
            self.go(next).await;
            self.look().await;
        }
    }

    async fn look(&mut self) {
        self.looked_from.insert([region(self.at).x, region(self.at).z]);
        let request = v1::LookRequest { limit: 2000, ..Default::default() };
        let around = self.player.world.look(request).await.unwrap().into_inner();
        for nearby in around.entities {
            let v1::Entity { id, transform, fitting, kind, .. } = nearby.entity.unwrap();
            let target = v1::Target { region: nearby.region, id };
            let found = Found { target, transform: transform.unwrap(), fitting: *fitting.unwrap() };
            if self.seen.insert(id) {
                let is_door = matches!(kind, Some(entity::Kind::Door(_)));
                let list = if is_door { &mut self.shut } else { &mut self.unsearched };
                list.insert(id, found);
            }
        }
        for ground in around.items.into_iter().filter_map(|nearby| nearby.ground) {
            let id = ground.item.as_ref().unwrap().id;
            if self.seen.insert(id) {
                self.lying.insert(id, ground);
            }
        }
    }

    /// Whether any opened.
    async fn try_doors(&mut self) -> bool {
        let count = self.shut.len();
        for door in self.shut.clone().into_values() {
            let Some(beside) = self.plan.nearest(&self.reach, door.position(), 1) else { continue };
            // The first door that it comes to tells it where it started.
            if self.log.zones.is_empty() {
                self.log.zones.insert(door.fitting.places[0].clone());
            }
            assert!(self.log.zones.contains(&door.fitting.places[0]), "{:?}", door.fitting);
            self.go(beside).await;
            if self.open(&door).await {
                self.shut.remove(&door.target.id);
                self.log.zones.insert(door.fitting.places[1].clone());
                let again = self.act(using(door.target, Verb::SetDoorOpen(true))).await;
                assert_eq!(again, Refusal::Unchanged, "{:?}", door.fitting);
            }
        }
        self.shut.len() < count
    }

    async fn open(&mut self, door: &Found) -> bool {
        let (locks, push) = (&door.fitting.locks, using(door.target, Verb::SetDoorOpen(true)));
        let pushed = self.act(push).await;
        assert_eq!(pushed, if locks.is_empty() { DONE } else { Refusal::DoorLocked }, "{:?}", door.fitting);
        let mut keys = locks.iter().filter_map(|lock| lock.key.as_ref());
        for item in self.log.carried.clone() {
            if !locks.is_empty() && !keys.clone().any(|key| fits(key, &item)) {
                assert_eq!(self.act(using(door.target, Verb::UnlockWith(item.id))).await, Refusal::WrongKey);
            }
        }
        let can_reach = |key: &v1::Key| key.machine_position.is_none_or(|at| self.reach.has(at));
        if !keys.all(|key| can_reach(key) && self.key_for(key).is_some()) {
            return false;
        }
        let beside = self.at;
        for lock in locks {
            match &lock.key {
                Some(key) => self.unlock(door, key).await,
                None => self.release(door).await,
            }
            self.go(beside).await;
        }
        true
    }

    fn key_for(&self, key: &v1::Key) -> Option<u64> {
        self.log.carried.iter().find(|item| fits(key, item)).map(|item| item.id)
    }

    async fn unlock(&mut self, door: &Found, key: &v1::Key) {
        let item = self.key_for(key).unwrap();
        let unlock = using(door.target, Verb::UnlockWith(item));
        if let Some(machine) = key.machine_position {
            if distance(self.at, machine) > REACH_METRES {
                assert_eq!(self.act(unlock.clone()).await, Refusal::TooFar);
            }
            self.go(self.plan.stand_at(machine)).await;
        }
        if key.used_up && self.log.crashes == 0 {
            self.act_through_a_crash(unlock).await;
        } else {
            assert_eq!(self.act(unlock).await, DONE, "{:?}", door.fitting);
        }
        self.log.locks.push(key.asset);
        if key.used_up {
            self.log.used_up += 1;
            self.log.carried.retain(|carried| carried.id != item);
        } else {
            self.log.keycard_doors.insert(item, door.position());
        }
    }

    async fn release(&mut self, door: &Found) {
        let action = action(using(door.target, RELEASE));
        let own = v1::ActRequest { action: action.clone(), ..Default::default() };
        assert_eq!(self.player.send(own).await.unwrap_err().code(), Code::PermissionDenied);
        let event = v1::ActRequest { action, map: self.map.into(), ..Default::default() };
        assert_eq!(self.yard.server.act(event).await.unwrap().into_inner().outcome.unwrap().refusal(), DONE);
        self.log.locks.push(0);
    }

    /// Whatever it can get near but not walk to must be refused.
    async fn try_through_walls(&mut self) {
        let lockers = self.unsearched.iter().map(|(&id, it)| (id, it.position(), using(it.target, OPEN)));
        let items = self.lying.iter().map(|(&id, it)| (id, it.position.unwrap()));
        let things = Vec::from_iter(lockers.chain(items.map(|(id, at)| (id, at, take(id, at)))));
        for (id, at, attempt) in things {
            if self.reach.has(at) || self.tried.contains(&id) {
                continue;
            }
            let nearest = self.plan.nearest(&self.reach, at, REACH_METRES as i32);
            let Some(nearest) = nearest.filter(|&from| distance(from, at) < REACH_METRES) else { continue };
            self.go(nearest).await;
            assert_eq!(self.act(attempt).await, Refusal::NoLineOfSight, "{at:?} from {nearest:?}");
            self.tried.insert(id);
            self.log.hidden += 1;
        }
    }

    /// Takes the keys that it can walk to. Whether it got to anything.
    async fn search(&mut self) -> bool {
        let count = self.unsearched.len() + self.lying.len();
        for locker in self.unsearched.clone().into_values() {
            if self.reach.has(locker.position()) {
                assert!(self.log.zones.contains(&locker.fitting.places[0]), "{:?}", locker.fitting);
                self.go(self.plan.stand_at(locker.position())).await;
                self.empty(&locker).await;
                self.unsearched.remove(&locker.target.id);
            }
        }
        for (id, ground) in self.lying.clone() {
            let at = ground.position.unwrap();
            if self.reach.has(at) {
                self.go(self.plan.stand_at(at)).await;
                assert_eq!(self.act(take(id, at)).await, DONE);
                self.log.found.extend(ground.item.clone());
                self.log.carried.extend(ground.item);
                self.lying.remove(&id);
            }
        }
        self.unsearched.len() + self.lying.len() < count
    }

    async fn empty(&mut self, locker: &Found) {
        let request = self.player.request(using(locker.target, OPEN));
        let opened = self.player.send(request).await.unwrap();
        assert_eq!(opened.outcome.unwrap().refusal(), DONE, "{:?}", locker.fitting);
        for item in opened.container.unwrap().items.into_iter().filter_map(|held| held.item) {
            if self.keys.contains(&item.asset) || self.log.carried.is_empty() {
                assert_eq!(self.player.act_at(locker.target, put(item.id, v1::Page::Hands)).await, DONE);
                self.log.carried.push(item.clone());
            }
            self.log.found.push(item);
        }
        assert_eq!(self.act(Kind::Close(v1::Close {})).await, DONE);
    }

    /// Each shard gets SIGKILL while the action is on its way, and the action is sent until it is answered.
    async fn act_through_a_crash(&mut self, kind: Kind) {
        let request = v1::ActRequest { pose: pose(self.at), ..self.player.request(kind) };
        let Self { player, yard, .. } = self;
        let sending = eventually("an answer", async || player.send(request.clone()).await.ok());
        let crashing = async {
            for shard in [1, 2] {
                yard.cluster.restart(shard).await;
            }
        };
        let (first, ()) = tokio::join!(sending, crashing);
        assert_eq!(first.outcome.as_ref().unwrap().refusal(), DONE);
        let again = eventually("a repeat", async || player.send(request.clone()).await.ok()).await;
        assert!(again.repeated && again.outcome == first.outcome, "{again:?}");
        self.log.crashes += 1;
    }

    async fn go(&mut self, to: v1::Vector) {
        assert!(self.reach.has(to));
        assert_eq!(self.player.walk(to).await.refusal(), DONE);
        self.at = to;
    }

    async fn act(&mut self, kind: Kind) -> Refusal {
        self.player.act(kind).await.refusal()
    }
}

fn fits(key: &v1::Key, item: &v1::Item) -> bool {
    key.asset == item.asset && (key.state.is_empty() || key.state == item.state)
}
