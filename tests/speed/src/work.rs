//! What each player does next. Worldkeep and the baselines all get their actions from here.

use std::collections::VecDeque;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::layout::{CRATES, Kind, Layout};

/// On a border, one take in so many is from the far side. With the way back, that is one action in so many.
const TAKES_PER_CROSSING: usize = 10;
const KEPT_IN_CRATE: usize = 5;

#[derive(Clone, Copy, Debug)]
pub enum Deed {
    Take { item: u64, plot: usize },
    Drop { item: u64 },
    Open { number: usize },
    Store { number: usize, item: u64 },
    Fetch { number: usize, item: u64 },
    Close { number: usize },
}

#[derive(Clone, Default)]
struct Player {
    carried: VecDeque<u64>,
    takes: usize,
    /// In a contest, what follows from the last outcome.
    plan: Option<Deed>,
}

pub struct Work {
    layout: Layout,
    /// By plot.
    lying: Vec<Vec<u64>>,
    crates: [VecDeque<u64>; CRATES],
    /// Items whose take was answered before the drop that it followed.
    taken_early: Vec<u64>,
    players: Vec<Player>,
    rng: Xoshiro256PlusPlus,
}

impl Work {
    /// `lying` has the ids of each plot's items.
    pub fn new(layout: Layout, lying: Vec<Vec<u64>>) -> Self {
        let players = (0..layout.players).map(|takes| Player { takes, ..Default::default() }).collect();
        Self {
            layout,
            lying,
            crates: Default::default(),
            taken_early: Vec::new(),
            players,
            rng: SeedableRng::seed_from_u64(1),
        }
    }

    /// How many items must be on the ground, once every deed is settled.
    pub fn on_ground(&self) -> usize {
        self.lying.iter().map(Vec::len).sum()
    }

    pub fn next(&mut self, number: usize) -> Deed {
        let (home, player) = (self.layout.plot_of_player(number), &mut self.players[number]);
        if self.layout.kind == Kind::Contended {
            // The item stays in the pile until somebody is told that they have it, so others may try too.
            let pile = &self.lying[home];
            let take = || Deed::Take { item: pile[self.rng.random_range(0..pile.len())], plot: home };
            return player.plan.take().unwrap_or_else(take);
        }
        if player.carried.len() > self.layout.carried {
            return Deed::Drop { item: player.carried.pop_front().expect("there is one") };
        }
        player.takes += 1;
        let crosses = self.layout.kind == Kind::OnBorders && player.takes.is_multiple_of(TAKES_PER_CROSSING);
        let plot = if crosses { home ^ 1 } else { home };
        let lying = &mut self.lying[plot];
        assert!(!lying.is_empty(), "there are too few items for the players");
        let item = lying.swap_remove(self.rng.random_range(0..lying.len()));
        player.carried.push_back(item);
        Deed::Take { item, plot }
    }

    pub fn settle(&mut self, player: usize, deed: Deed, succeeded: bool) {
        if self.layout.kind == Kind::Contended {
            self.players[player].plan = self.settle_contest(player, deed, succeeded);
            return;
        }
        assert!(succeeded, "player {player} was refused {deed:?}, which nobody contends");
        if let Deed::Drop { item } = deed {
            self.lying[self.layout.plot_of_player(player)].push(item);
        }
    }

    /// A player takes from the pile, tries to exchange that in a crate, and drops what they then have.
    fn settle_contest(&mut self, player: usize, deed: Deed, succeeded: bool) -> Option<Deed> {
        let (carried, pile) = (&mut self.players[player].carried, &mut self.lying[0]);
        match (deed, succeeded) {
            (Deed::Take { .. }, false) => None,
            (Deed::Take { item, .. }, true) => {
                carried.push_back(item);
                match pile.iter().position(|&lying| lying == item) {
                    Some(index) => _ = pile.swap_remove(index),
                    None => self.taken_early.push(item),
                }
                Some(Deed::Open { number: self.rng.random_range(0..CRATES) })
            }
            (Deed::Open { number }, true) => carried.pop_front().map(|item| Deed::Store { number, item }),
            (Deed::Store { number, item }, true) => {
                let stored = &mut self.crates[number];
                stored.push_back(item);
                let oldest = (stored.len() > KEPT_IN_CRATE).then(|| stored.pop_front()).flatten();
                Some(oldest.map_or(Deed::Close { number }, |item| Deed::Fetch { number, item }))
            }
            (Deed::Fetch { number, item }, true) => {
                carried.push_back(item);
                Some(Deed::Close { number })
            }
            (Deed::Open { .. }, false) | (Deed::Close { .. }, true) => {
                carried.pop_front().map(|item| Deed::Drop { item })
            }
            (Deed::Drop { item }, true) => {
                match self.taken_early.iter().position(|&taken| taken == item) {
                    Some(index) => _ = self.taken_early.swap_remove(index),
                    None => pile.push(item),
                }
                None
            }
            (_, false) => panic!("player {player} was refused {deed:?}, which was theirs to do"),
        }
    }
}
