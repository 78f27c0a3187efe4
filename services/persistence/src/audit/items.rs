//! Follows each item through the ledger, and then compares it with its rows.

use std::{collections::BTreeMap, fmt, sync::Arc};

use rustc_hash::FxHashMap;
use worldkeep_api::{
    internal::{LedgerMove, LedgerPlace, ledger_place::Kind},
    v1::Vector,
};

use super::report::{Fault, Report};

#[derive(Clone, PartialEq)]
pub enum Place {
    Ground {
        map: u32,
        at: Vector,
    },
    Player(Arc<str>),
    /// A container or a trunk, by its entity's id.
    Container(u64),
    Confiscated,
    /// A kind of place that a later version wrote.
    Unknown,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ground { map, at } => {
                write!(f, "on the ground of map {map} at ({}, {}, {})", at.x, at.y, at.z)
            }
            Self::Player(player) => write!(f, "with player {player:?}"),
            Self::Container(id) => write!(f, "in container {id}"),
            Self::Confiscated => f.write_str("confiscated"),
            Self::Unknown => f.write_str("in an unknown kind of place"),
        }
    }
}

/// The map and player of a ledger entry, which its places refer to, and the row that has it.
pub struct Scene {
    pub ledger_row: i64,
    pub map: u32,
    pub player: Arc<str>,
}

impl Scene {
    fn place(&self, place: LedgerPlace) -> Place {
        match place.kind {
            Some(Kind::Ground(at)) => Place::Ground { map: self.map, at },
            Some(Kind::Player(_)) => Place::Player(self.player.clone()),
            Some(Kind::Container(id)) => Place::Container(id),
            Some(Kind::Confiscated(_)) => Place::Confiscated,
            None => Place::Unknown,
        }
    }
}

/// An item as a move leaves it, or as a row has it.
#[derive(PartialEq)]
pub struct State {
    pub place: Place,
    pub asset: u32,
    pub amount: u32,
    pub moves: u32,
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (asset {}, amount {}, move {})", self.place, self.asset, self.amount, self.moves)
    }
}

impl State {
    /// What is wrong with finding this, where the ledger left `expected`.
    fn fault(&self, expected: &Self) -> Fault {
        Fault::of_amount(self.amount, expected.amount).unwrap_or(Fault::Missing)
    }
}

/// An item that exists by the ledger.
struct Live {
    expected: State,
    /// The ledger row of its last move.
    ledger_row: i64,
    /// Whether a row agrees.
    agreed: bool,
}

#[derive(Default)]
pub struct Items {
    live: FxHashMap<u64, Live>,
    /// The other rows of those items.
    strays: BTreeMap<u64, Vec<State>>,
    /// For each container that was set aside, the last ledger row before the last time that it was.
    pub set_aside: BTreeMap<u64, i64>,
    /// Whether some of the ledger could not be read.
    pub ledger_damaged: bool,
}

impl Items {
    /// Takes a move on trust.
    pub fn settle(&mut self, scene: &Scene, step: &LedgerMove) -> Option<State> {
        let before = match step.to {
            Some(to) => {
                let expected = State {
                    place: scene.place(to),
                    asset: step.asset,
                    amount: step.amount,
                    moves: step.number,
                };
                self.live.insert(step.item, Live { expected, ledger_row: scene.ledger_row, agreed: false })
            }
            None => self.live.remove(&step.item),
        };
        before.map(|live| live.expected)
    }

    pub fn replay(&mut self, scene: &Scene, step: &LedgerMove, report: &mut Report) {
        report.0.created += u64::from(step.from.is_none());
        report.0.destroyed += u64::from(step.to.is_none());
        let LedgerMove { item, number, .. } = *step;
        match (self.settle(scene, step), step.from) {
            (None, None) if number == 1 => {}
            (None, None) => {
                report.fault(Fault::Missing, format_args!("item {item} was made by its move {number}"))
            }
            (None, Some(_)) => {
                report.fault(
                    self.unexplained(),
                    format_args!("item {item} did not exist before its move {number}"),
                );
            }
            (Some(before), None) => {
                report.fault(
                    Fault::Duplicated,
                    format_args!("item {item} was made again, while it was {before}"),
                );
            }
            (Some(before), Some(from)) => {
                let (asset, amount, moves) = (step.asset, step.amount_before, number.saturating_sub(1));
                let start = State { place: scene.place(from), asset, amount, moves };
                if start != before {
                    // Two moves from one state make a copy. A hole in the numbers is a move that was lost.
                    let forked =
                        moves < before.moves || (moves == before.moves && start.place != before.place);
                    let fault = match forked {
                        true => Fault::Duplicated,
                        false if moves > before.moves => Fault::Missing,
                        false => start.fault(&before),
                    };
                    report.fault(
                        fault,
                        format_args!("move {number} of item {item} starts {start}, but it was {before}"),
                    );
                }
            }
        }
    }

    /// An item with no history is a copy, unless its history may be in what could not be read.
    fn unexplained(&self) -> Fault {
        if self.ledger_damaged { Fault::Missing } else { Fault::Duplicated }
    }

    /// Counts a row of an item. All of the ledger must have been replayed.
    pub fn find(&mut self, item: u64, found: State, report: &mut Report) {
        report.0.items += 1;
        match self.live.get_mut(&item) {
            Some(Live { expected, agreed: agreed @ false, .. }) if *expected == found => *agreed = true,
            Some(_) => self.strays.entry(item).or_default().push(found),
            None => report
                .fault(self.unexplained(), format_args!("item {item} is {found}, but not in the ledger")),
        }
    }

    /// Returns the items that were set aside with each container.
    pub fn finish(mut self, report: &mut Report) -> BTreeMap<u64, Vec<u64>> {
        let mut set_aside = BTreeMap::<u64, Vec<u64>>::new();
        let faulty = |(item, live): &(u64, Live)| !live.agreed || self.strays.contains_key(item);
        let faulty: BTreeMap<_, _> = self.live.into_iter().filter(faulty).collect();
        for (item, Live { expected, ledger_row, agreed }) in faulty {
            let mut rows = self.strays.remove(&item).unwrap_or_default().into_iter();
            if !agreed {
                match (rows.next(), &expected.place) {
                    (Some(found), _) => {
                        report.fault(
                            found.fault(&expected),
                            format_args!("item {item} is {found}, but should be {expected}"),
                        );
                    }
                    (None, Place::Container(id))
                        if self.set_aside.get(id).is_some_and(|&last| ledger_row <= last) =>
                    {
                        set_aside.entry(*id).or_default().push(item);
                    }
                    (None, _) => report
                        .fault(Fault::Missing, format_args!("item {item} is gone, but should be {expected}")),
                }
            }
            for copy in rows {
                report.fault(
                    Fault::Duplicated,
                    format_args!("item {item} should only be {expected}, but is also {copy}"),
                );
            }
        }
        set_aside
    }
}
