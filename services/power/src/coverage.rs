//! Which consumers of one map are covered, and which of them their shards have wrong.
//!
//! Each consumer counts the live generators that reach it, so a change visits only the consumers around
//! that generator. Time is an argument: nothing here does I/O or reads a clock.

mod consumers;
mod generators;
#[cfg(test)]
mod tests;

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::RangeInclusive,
    time::Duration,
};

use glam::Vec3;
use worldkeep_world::space::{RegionId, Sphere, Volume};

use self::{
    consumers::{Consumer, Consumers},
    generators::Generators,
};

/// How long a correction has to show before it is made again.
pub const REPEAT_DELAY: Duration = Duration::from_secs(1);

/// An entity, in the region that told of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub region: RegionId,
    pub id: u64,
}

impl Key {
    fn all_in(region: RegionId) -> RangeInclusive<Self> {
        Self { region, id: 0 }..=Self { region, id: u64::MAX }
    }
}

/// What an entity is to power. The default is nothing, as for one that is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Part {
    /// Its reach, if it is a live generator.
    pub generator: Option<Sphere>,
    /// If it is a consumer: where it is, and whether its shard shows it as covered.
    pub consumer: Option<(Vec3, bool)>,
}

/// What a consumer's shard should show, and does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Correction {
    pub key: Key,
    pub covered: bool,
}

#[derive(Default)]
pub struct Coverage {
    generators: Generators,
    consumers: Consumers,
    verdicts: Verdicts,
    /// Where the check of every consumer goes on, after global electricity came or went.
    sweep: Option<Key>,
}

#[derive(Default)]
struct Verdicts {
    global: bool,
    /// When to correct each consumer that is shown wrong, and where it is. None is here twice.
    due: BTreeMap<(Duration, Key), Vec3>,
}

impl Verdicts {
    /// Replaces a consumer's place in the queue: at `time` if it is shown wrong, else none. Says which.
    fn judge(&mut self, consumer: &mut Consumer, time: Duration) -> bool {
        self.forget(consumer);
        let wrong = consumer.shown != (self.global || consumer.generators > 0);
        if wrong {
            consumer.due = Some(time);
            self.due.insert((time, consumer.key), consumer.position);
        }
        wrong
    }

    fn forget(&mut self, consumer: &mut Consumer) {
        if let Some(time) = consumer.due.take() {
            self.due.remove(&(time, consumer.key));
        }
    }
}

/// New faults go before repeats, so a shard that is away holds up no other.
const AT_ONCE: Duration = Duration::ZERO;

/// POWER-6.
fn reaches(generator: Sphere, point: Vec3) -> bool {
    Volume::Sphere(generator).contains(point)
}

impl Coverage {
    pub fn is_global(&self) -> bool {
        self.verdicts.global
    }

    /// POWER-9. It concerns every consumer, so [`Self::corrections`] goes through them a batch at a time.
    pub fn set_global(&mut self, global: bool) {
        if std::mem::replace(&mut self.verdicts.global, global) != global {
            self.sweep = self.consumers.first();
        }
    }

    /// Takes in an entity that is new, changed or gone.
    pub fn set(&mut self, key: Key, part: Part) {
        self.set_generator(key, part.generator);
        self.set_consumer(key, part.consumer);
    }

    /// Takes in all the entities of a region. Those that are as they were cost a look-up.
    pub fn replace(&mut self, region: RegionId, parts: impl IntoIterator<Item = (u64, Part)>) {
        let mut gone: BTreeSet<_> =
            self.generators.in_region(region).chain(self.consumers.in_region(region)).collect();
        for (id, part) in parts {
            gone.remove(&Key { region, id });
            self.set(Key { region, id }, part);
        }
        for key in gone {
            self.set(key, Part::default());
        }
    }

    fn set_generator(&mut self, key: Key, reach: Option<Sphere>) {
        // The rule squares the range, so its sign does not count. What is not a number reaches nothing.
        let reach = reach
            .map(|reach| Sphere { radius: reach.radius.abs(), ..reach })
            .filter(|reach| reach.centre.is_finite() && reach.radius > 0.0);
        if self.generators.get(key) == reach {
            return;
        }
        let before = self.generators.remove(key);
        if let Some(reach) = reach {
            self.generators.insert(key, reach);
            self.count(reach, 1);
        }
        if let Some(before) = before {
            self.count(before, -1);
        }
    }

    /// POWER-7: only the first generator to come and the last to go change anything.
    fn count(&mut self, reach: Sphere, step: i32) {
        self.consumers.visit(reach, |consumer| {
            let was_reached = consumer.generators > 0;
            consumer.generators = consumer.generators.strict_add_signed(step);
            if was_reached != (consumer.generators > 0) {
                self.verdicts.judge(consumer, AT_ONCE);
            }
        });
    }

    fn set_consumer(&mut self, key: Key, state: Option<(Vec3, bool)>) {
        if let Some((position, shown)) = state
            && let Some(consumer) = self.consumers.at(key, position).filter(|old| old.position == position)
        {
            if std::mem::replace(&mut consumer.shown, shown) != shown {
                self.verdicts.judge(consumer, AT_ONCE);
            }
            return;
        }
        if let Some(mut old) = self.consumers.remove(key) {
            self.verdicts.forget(&mut old);
        }
        if let Some((position, shown)) = state {
            let generators = self.generators.reaching(position).count() as u32;
            let mut consumer = Consumer { key, position, generators, shown, due: None };
            self.verdicts.judge(&mut consumer, AT_ONCE);
            self.consumers.insert(consumer);
        }
    }

    /// When [`Self::corrections`] next has work.
    pub fn next_due(&self) -> Option<Duration> {
        let first = self.verdicts.due.first_key_value().map(|(&(time, _), _)| time);
        self.sweep.map(|_| AT_ONCE).or(first)
    }

    /// Up to `limit` corrections, for work in proportion to `limit`. Each comes again after
    /// [`REPEAT_DELAY`], unless the consumer is shown right by then.
    pub fn corrections(&mut self, now: Duration, limit: usize) -> Vec<Correction> {
        if let Some(from) = self.sweep {
            self.sweep = self.consumers.visit_from(from, limit, |consumer| {
                self.verdicts.judge(consumer, AT_ONCE);
            });
        }
        let due = self.verdicts.due.iter().take_while(|((time, _), _)| *time <= now).take(limit);
        let due: Vec<_> = due.map(|(&(_, key), &position)| (key, position)).collect();
        let correct = |(key, position)| {
            let consumer = self.consumers.at(key, position).expect("only a consumer is due");
            let wrong = self.verdicts.judge(consumer, now + REPEAT_DELAY);
            wrong.then_some(Correction { key, covered: !consumer.shown })
        };
        due.into_iter().filter_map(correct).collect()
    }

    /// The generators that power a point, nearest first. With global electricity, none does.
    pub fn generators_at(&self, point: Vec3) -> Vec<Key> {
        if self.is_global() {
            return Vec::new();
        }
        let by_distance = |(key, reach): (Key, Sphere)| (reach.centre.distance_squared(point), key);
        let mut found: Vec<_> = self.generators.reaching(point).map(by_distance).collect();
        found.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        found.into_iter().map(|(_, key)| key).collect()
    }

    /// Counts every consumer's generators afresh, with the same index. Nothing needs this but as the
    /// yardstick for what a change costs.
    pub fn recompute(&mut self) {
        self.consumers.iter_mut().for_each(|consumer| consumer.generators = 0);
        for reach in self.generators.reaches() {
            self.consumers.visit(reach, |consumer| consumer.generators += 1);
        }
        for consumer in self.consumers.iter_mut() {
            self.verdicts.judge(consumer, AT_ONCE);
        }
    }
}
