//! Random streams (GEN-22). The hash and the generator are spelt out here, so that no dependency's update
//! can change a level.

use crate::layout::{Milli, Zone};

/// SplitMix64, started from a hash of a label and some inputs.
#[derive(Clone, Debug)]
pub(crate) struct Stream(u64);

impl Stream {
    pub fn new(label: &str) -> Self {
        Self(0).with_text(label)
    }

    /// The stream for one more input.
    pub fn with(mut self, input: impl Into<i64>) -> Self {
        Self(self.next() ^ input.into().cast_unsigned())
    }

    pub fn with_text(self, text: &str) -> Self {
        text.bytes().fold(self, Self::with).with(-1)
    }

    /// Names a zone by what stays the same when other zones are added or removed.
    pub fn with_zone(self, zone: &Zone) -> Self {
        self.with(zone.layer as u8).with(zone.index)
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    fn below_u64(&mut self, bound: u64) -> u64 {
        ((u128::from(self.next()) * u128::from(bound)) >> 64) as u64
    }

    /// A number from 0 up to `bound`, which it never reaches unless that is 0.
    pub fn below(&mut self, bound: usize) -> usize {
        self.below_u64(bound as u64) as usize
    }

    pub fn chance(&mut self, chance: Milli) -> bool {
        self.below_u64(1000) < u64::from(chance)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        choices.get(self.below(choices.len())).copied()
    }

    /// A position among `weights`, unless they are all 0.
    pub fn weighted(&mut self, mut weights: impl Iterator<Item = u32> + Clone) -> Option<usize> {
        let drawn = self.below_u64(weights.clone().map(u64::from).sum());
        let mut passed = 0;
        weights.position(|weight| {
            passed += u64::from(weight);
            drawn < passed
        })
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.below(last + 1));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gen_22_the_generator_is_splitmix64() {
        let mut stream = Stream(0);
        assert_eq!([stream.next(), stream.next()], [0xe220_a839_7b1d_cdaf, 0x6e78_9e6a_a1b9_65f4]);
    }

    #[test]
    fn gen_22_labels_and_the_order_of_inputs_tell_streams_apart() {
        let mut firsts = [("a", 1, 2), ("a", 2, 1), ("b", 1, 2), ("a", -1, 2), ("a", 0, 3), ("a", 3, 0)]
            .map(|(label, x, y)| Stream::new(label).with(x).with(y).next());
        firsts.sort_unstable();
        assert!(firsts.is_sorted_by(|a, b| a < b));
    }

    #[test]
    fn a_weight_of_zero_is_never_drawn() {
        let mut stream = Stream::new("weights");
        assert_eq!(stream.weighted([0, 0].into_iter()), None);
        assert!((0..100).all(|_| stream.weighted([0, u32::MAX, 0, 1].into_iter()) == Some(1)));
    }
}
