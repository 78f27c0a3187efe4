//! Cutting the curve into runs of about equal weight, near where it was cut before.
//!
//! A cutting costs the square of each shard's weight, which is least when they are equal, and a price for
//! the weight that changes hands. Each border has a few candidate positions, and dynamic programming finds
//! the cheapest way through them.

use std::ops::Range;

use worldkeep_api::routes::LeaseId;

use super::{CURVE, Placement, Run, Weights, curve::position};

/// With weight counted in fair shares, this leaves alone a border that is within 5% of a share of its best.
const PRICE_OF_MOVING: f64 = 0.1;
/// Where a border is tried, in shares from its ideal place. Large regions may make a wide miss the best.
const OFFSETS: [f64; 5] = [-0.4, -0.2, 0.0, 0.2, 0.4];
/// Of two places whose costs are this close, a newcomer takes the later.
const TIE: f64 = 1e-3;

/// A run for each of `serving`. Those that had one `before` keep their order, and each of the others goes in
/// where that costs least. The pins of `before` stay.
pub fn cut(serving: &[LeaseId], before: &Placement, weights: &Weights) -> Vec<Run> {
    if serving.len() < 2 {
        return serving.iter().map(|&lease| Run { lease, curve: 0..CURVE.len() }).collect();
    }
    let member = |&lease: &LeaseId| Member {
        lease,
        had: before.run_of(lease).map_or(0..0, |run| run.curve.clone()),
        pinned: before.pinned_to(lease).map(|region| weights.0[position(region)]).sum(),
    };
    let (mut order, mut newcomers): (Vec<_>, Vec<_>) =
        serving.iter().map(member).partition(|member| !member.had.is_empty());
    order.sort_by_key(|member| member.had.start);
    if order.is_empty() {
        order.append(&mut newcomers);
    }
    let mut free = weights.0.clone();
    before.pins.keys().for_each(|&region| free[position(region)] = 0.0);
    let scale = Scale::new(&free, weights.0.iter().sum(), serving.len());
    for newcomer in newcomers {
        let mut best = (f64::INFINITY, Vec::new());
        for place in (0..=order.len()).rev() {
            let mut tried = order.clone();
            tried.insert(place, newcomer.clone());
            let (cost, _) = scale.cheapest(&tried);
            if cost < best.0 - TIE {
                best = (cost, tried);
            }
        }
        order = best.1;
    }
    let (_, borders) = scale.cheapest(&order);
    let run = |(member, ends): (&Member, &[usize])| Run { lease: member.lease, curve: ends[0]..ends[1] };
    order.iter().zip(borders.windows(2)).map(run).collect()
}

#[derive(Clone)]
struct Member {
    lease: LeaseId,
    had: Range<usize>,
    /// The weight of the regions that are pinned to it.
    pinned: f64,
}

/// The cheapest way to put a border at one position.
struct Step {
    border: usize,
    cost: f64,
    /// An index into the steps of the border before.
    from: usize,
}

struct Scale {
    /// The weight before each position, without pinned regions.
    sums: Vec<f64>,
    /// The same with no region above a share, since one that cannot be split takes one shard however hot it is.
    capped_sums: Vec<f64>,
    /// With pinned regions.
    total: f64,
}

impl Scale {
    fn new(free: &[f64], total: f64, shards: usize) -> Self {
        let mut heaviest = free.to_vec();
        heaviest.sort_unstable_by(|a, b| b.total_cmp(a));
        let (mut rest, mut sharing) = (free.iter().sum::<f64>(), shards as f64);
        for weight in heaviest {
            if sharing < 2.0 || weight <= rest / sharing {
                break;
            }
            (rest, sharing) = (rest - weight, sharing - 1.0);
        }
        let sums = |cap: f64| {
            let running = free.iter().scan(0.0, |sum, weight| {
                *sum += weight.min(cap);
                Some(*sum)
            });
            std::iter::once(0.0).chain(running).collect()
        };
        Self { sums: sums(f64::INFINITY), capped_sums: sums((rest / sharing).max(0.0)), total }
    }

    /// The cost and the borders, with both ends of the curve.
    fn cheapest(&self, order: &[Member]) -> (f64, Vec<usize>) {
        let share = self.total / order.len() as f64;
        let mut steps = vec![vec![Step { border: 0, cost: 0.0, from: 0 }]];
        for (member, candidates) in order.iter().zip(self.candidates(order, share)) {
            let earlier = &steps[steps.len() - 1];
            let best_way_to = |border: usize| {
                let ways = earlier.iter().enumerate().filter(|(_, step)| step.border < border);
                let ways = ways.map(|(from, step)| Step {
                    border,
                    cost: step.cost + self.cost(member, step.border..border, share),
                    from,
                });
                ways.min_by(|a, b| a.cost.total_cmp(&b.cost))
            };
            steps.push(candidates.into_iter().filter_map(best_way_to).collect());
        }
        let (mut borders, mut at) = (vec![0; steps.len()], 0);
        for (border, steps) in borders.iter_mut().zip(&steps).rev() {
            (*border, at) = (steps[at].border, steps[at].from);
        }
        (steps[order.len()][0].cost, borders)
    }

    fn cost(&self, member: &Member, run: Range<usize>, share: f64) -> f64 {
        let weigh = |start: usize, end: usize| (self.sums[end] - self.sums[start]).max(0.0);
        let whole = weigh(run.start, run.end);
        let kept = weigh(run.start.max(member.had.start), run.end.min(member.had.end));
        ((whole + member.pinned) / share).powi(2) + PRICE_OF_MOVING * (whole - kept) / share
    }

    /// Where each member's run might end. There is always a way through them that leaves no run empty.
    fn candidates(&self, order: &[Member], share: f64) -> Vec<Vec<usize>> {
        let room = |member: &Member| (1.0 - member.pinned / share).max(f64::EPSILON);
        let all_room: f64 = order.iter().map(room).sum();
        let (mut filled, mut feasible, mut all) = (0.0, 0, Vec::new());
        for (index, pair) in order.windows(2).enumerate() {
            filled += room(&pair[0]);
            let last = CURVE.len() - (order.len() - 1 - index);
            let reaching = |sums: &[f64], shares: f64| {
                sums.partition_point(|&sum| sum < sums[CURVE.len()] * shares / all_room)
            };
            let ideal = reaching(&self.sums, filled);
            feasible = ideal.clamp(feasible + 1, last);
            let tried = OFFSETS.map(|offset| reaching(&self.capped_sums, filled + offset));
            let mut found = vec![feasible, pair[0].had.end, pair[1].had.start];
            // Both sides of the region in which each mark falls.
            found.extend(tried.into_iter().chain([ideal]).flat_map(|after| [after.saturating_sub(1), after]));
            found.retain(|&border| border <= last);
            found.sort_unstable();
            found.dedup();
            all.push(found);
        }
        all.push(vec![CURVE.len()]);
        all
    }
}
