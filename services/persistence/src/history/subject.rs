//! What a history can be of, and the keys under which the index has it.

use sha2::{Digest, Sha256};
use worldkeep_api::internal::{LedgerEntry, LedgerMove, ledger_place::Kind};
use worldkeep_world::{
    Vec3,
    space::{RegionId, Sphere},
};

/// 64 items in a row share a key. A key for each would cost about one row of the index for each move.
const MEMBER_BITS: u32 = 6;
const KIND_SHIFT: u32 = 60;

#[derive(Clone)]
pub enum Subject {
    Item(u64),
    Player(String),
    Container(u64),
    Area { map_id: u32, sphere: Sphere },
}

/// A subject in the index. Others may have the same term, so what it leads to must be checked.
///
/// Terms are stored: a change to any of them needs a migration that builds the index again.
#[derive(Clone, Copy)]
pub struct Term {
    pub key: i64,
    /// Which of the key's 64 subjects.
    pub member: u8,
}

impl Term {
    fn of_kind(kind: u64, value: u64) -> Self {
        Self { key: ((kind << KIND_SHIFT) | (value % (1 << KIND_SHIFT))) as i64, member: 0 }
    }

    fn item(id: u64) -> Self {
        Self { member: (id % (1 << MEMBER_BITS)) as u8, ..Self::of_kind(0, id >> MEMBER_BITS) }
    }

    pub fn player(name: &str) -> Self {
        Self::of_kind(
            1,
            Sha256::digest(name)[..8].iter().fold(0, |hash, &byte| (hash << 8) | u64::from(byte)),
        )
    }

    fn container(id: u64) -> Self {
        Self::of_kind(2, id)
    }

    fn region(map_id: u32, region: RegionId) -> Self {
        Self::of_kind(3, (u64::from(map_id) << 12) | u64::from(region.index()))
    }

    /// Those of a move, but for its player's.
    pub fn of_move(entry: &LedgerEntry, step: &LedgerMove) -> impl Iterator<Item = Self> {
        let regions = points(entry, step).filter_map(RegionId::containing);
        let regions = regions.map(|region| Self::region(entry.map_id, region));
        [Self::item(step.item)].into_iter().chain(containers(step).map(Self::container)).chain(regions)
    }

    /// A posting says that this member occurs so many rows after its block's first.
    pub fn posting(self, offset: u32) -> u32 {
        (offset << MEMBER_BITS) | u32::from(self.member)
    }

    /// The offset of a posting, if it is this member's.
    pub fn offset(self, posting: u32) -> Option<u32> {
        Some(posting >> MEMBER_BITS).filter(|&offset| self.posting(offset) == posting)
    }

    /// In a block's `members`.
    pub fn bit(self) -> i64 {
        1 << self.member
    }
}

impl Subject {
    pub fn terms(&self) -> Vec<Term> {
        match self {
            Self::Item(id) => vec![Term::item(*id)],
            Self::Player(name) => vec![Term::player(name)],
            Self::Container(id) => vec![Term::container(*id)],
            Self::Area { map_id, sphere } => sphere.regions().map(|at| Term::region(*map_id, at)).collect(),
        }
    }

    pub fn is_in(&self, entry: &LedgerEntry, step: &LedgerMove) -> bool {
        match self {
            Self::Item(id) => step.item == *id,
            Self::Player(name) => entry.player == *name,
            Self::Container(id) => containers(step).any(|container| container == *id),
            Self::Area { map_id, sphere } => {
                entry.map_id == *map_id
                    && points(entry, step).any(|point| point.distance(sphere.centre) <= sphere.radius)
            }
        }
    }
}

fn places(step: &LedgerMove) -> impl Iterator<Item = Kind> + use<> {
    [step.to, step.from].into_iter().filter_map(|place| place?.kind)
}

fn containers(step: &LedgerMove) -> impl Iterator<Item = u64> + use<> {
    places(step).filter_map(|place| if let Kind::Container(id) = place { Some(id) } else { None })
}

/// Where a move happened: on the ground if it touched that, and else where its player stood.
pub fn points(entry: &LedgerEntry, step: &LedgerMove) -> impl Iterator<Item = Vec3> + use<> {
    let on_ground = |place| if let Kind::Ground(point) = place { Some(point) } else { None };
    let mut ground = places(step).filter_map(on_ground).peekable();
    let standing = entry.position.filter(|_| ground.peek().is_none());
    ground.chain(standing).map(Vec3::from)
}
