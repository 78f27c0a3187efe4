//! Which shard of the pool an instance goes to. It is small, so one shard serves all of it.

use super::{Placement, Shard};

/// The shards of the pool, oldest first, each with the number of its instances.
pub struct Pool<'a>(Vec<(&'a Shard, usize)>);

impl<'a> Pool<'a> {
    pub fn new<'b>(shards: &'a [Shard], instances: impl Iterator<Item = &'b Placement>) -> Self {
        let mut pool =
            Vec::from_iter(shards.iter().filter(|shard| shard.map.is_empty()).map(|shard| (shard, 0)));
        for placement in instances {
            pool.iter_mut().filter(|(shard, _)| has(placement, shard)).for_each(|(_, count)| *count += 1);
        }
        Self(pool)
    }

    /// The shards to choose an instance's roles from: the one that serves it, and, unless that one stays, the
    /// one that is to take over.
    pub fn shards_for(&mut self, before: &Placement) -> Vec<Shard> {
        let serving =
            self.0.iter().map(|&(shard, _)| shard).find(|shard| before.run_of(shard.lease).is_some());
        let mut chosen = Vec::from_iter(serving.cloned());
        if serving.is_none_or(|shard| shard.draining) {
            let able = self.0.iter_mut().filter(|(shard, _)| !shard.draining || serving.is_none());
            // One that is loading it already comes before one with fewer instances.
            let next = able.min_by_key(|(shard, count)| (shard.draining, !has(before, shard), *count));
            if let Some((shard, count)) = next {
                *count += usize::from(!has(before, shard));
                chosen.push(Shard::clone(shard));
            }
        }
        chosen
    }
}

fn has(placement: &Placement, shard: &Shard) -> bool {
    placement.run_of(shard.lease).is_some() || placement.standing_by.contains(&shard.lease)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::placement::{CURVE, Run};

    fn shard(lease: u64, map: &str, draining: bool) -> Shard {
        Shard { lease, map: map.into(), draining, ..Default::default() }
    }

    fn on(lease: u64) -> Placement {
        Placement { runs: vec![Run { lease, curve: 0..CURVE.len() }], ..Default::default() }
    }

    fn leases(pool: &mut Pool, before: &Placement) -> Vec<u64> {
        pool.shards_for(before).iter().map(|shard| shard.lease).collect()
    }

    #[test]
    fn instances_spread_over_the_pool_and_stay_where_they_are() {
        let shards =
            [shard(1, "", false), shard(2, "island", false), shard(3, "", false), shard(4, "", true)];
        let mut pool = Pool::new(&shards, [on(1), on(1)].iter());
        assert_eq!(leases(&mut pool, &on(1)), [1]);
        let new = [(); 4].map(|()| leases(&mut pool, &Placement::default()));
        assert_eq!(new, [[3], [3], [1], [3]]);
    }

    #[test]
    fn a_draining_shard_keeps_its_instance_beside_one_successor() {
        let shards = [shard(1, "", true), shard(2, "", false), shard(3, "", false)];
        let warming = Placement { standing_by: vec![3], ..on(1) };
        let mut pool = Pool::new(&shards, [&warming].into_iter());
        assert_eq!(leases(&mut pool, &warming), [1, 3]);
        assert_eq!(leases(&mut pool, &on(1)), [1, 2]);
        assert_eq!(leases(&mut Pool::new(&shards[..1], [].iter()), &on(1)), [1]);
    }
}
