//! A set of one map's regions, a bit each, so that the widest range costs a few dozen words.

use std::array;

use worldkeep_world::space::{REGIONS_PER_SIDE, RegionId};

const SIDE: usize = REGIONS_PER_SIDE as usize;

/// Bit z of word x.
#[derive(Clone, PartialEq)]
pub struct RegionSet([u64; SIDE]);

impl Default for RegionSet {
    fn default() -> Self {
        Self([0; SIDE])
    }
}

impl RegionSet {
    pub fn is_empty(&self) -> bool {
        self.0 == [0; SIDE]
    }

    pub fn contains(&self, region: RegionId) -> bool {
        self.0[region.x() as usize] >> region.z() & 1 == 1
    }

    pub fn insert(&mut self, region: RegionId) {
        self.0[region.x() as usize] |= 1 << region.z();
    }

    pub fn remove(&mut self, region: RegionId) {
        self.0[region.x() as usize] &= !(1 << region.z());
    }

    /// Inserts what [`RegionId::around`] lists.
    pub fn insert_around(&mut self, centre: RegionId, range: u16) {
        let span = |cell: u32| {
            let (cell, range) = (cell as usize, usize::from(range));
            (cell.saturating_sub(range), (cell + range).min(SIDE - 1))
        };
        let ((west, east), (south, north)) = (span(centre.x()), span(centre.z()));
        let bits = (u64::MAX << south) & (u64::MAX >> (SIDE - 1 - north));
        self.0[west..=east].iter_mut().for_each(|word| *word |= bits);
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(array::from_fn(|x| self.0[x] & !other.0[x]))
    }

    /// With all that touches it, at a corner too.
    pub fn grown(&self) -> Self {
        Self(array::from_fn(|x| {
            let word = self.0[x.saturating_sub(1)] | self.0[x] | self.0[(x + 1).min(SIDE - 1)];
            word << 1 | word | word >> 1
        }))
    }

    pub fn into_regions(self) -> impl Iterator<Item = RegionId> {
        (0..).zip(self.0).filter(|&(_, word)| word != 0).flat_map(|(x, word)| {
            (0..u64::BITS).filter(move |z| word >> z & 1 == 1).filter_map(move |z| RegionId::new(x, z))
        })
    }
}
