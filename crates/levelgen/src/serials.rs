//! The serial generator (GEN-12): pools of numbers, code words and addresses, shuffled by BuildSeed.

use std::ops::RangeInclusive;

use crate::random::Stream;

const NUMBERS: RangeInclusive<u32> = 100..=998;
const WORDS: usize = 733;
const PREFIXES: usize = 27;
const ADDRESSES: usize = 99;

/// A code word is one of these and one of [`TAILS`].
const HEADS: [&str; 28] = [
    "ASH", "BLACK", "BRASS", "CHALK", "CLAY", "COLD", "DEEP", "DUSK", "EMBER", "FLINT", "FROST", "GLASS",
    "GREY", "HOLLOW", "IRON", "LEAD", "MOSS", "NIGHT", "OAK", "PALE", "RAIN", "RUST", "SALT", "SLATE",
    "SMOKE", "STORM", "THORN", "TIN",
];
const TAILS: [&str; 27] = [
    "BELL", "BIRD", "BRIDGE", "BROOK", "CROWN", "FALL", "FIELD", "FORGE", "FOX", "GATE", "HILL", "HOOK",
    "HORN", "KEEP", "LAMP", "LINE", "MARK", "MILL", "MOTH", "PIKE", "RIDGE", "ROOT", "SHAFT", "SPIRE",
    "VALE", "WELL", "WING",
];

/// Hands out each pool in its shuffled order.
#[derive(Clone, Debug, Default)]
pub(crate) struct Serials {
    numbers: Vec<u32>,
    words: Vec<usize>,
    prefixes: Vec<usize>,
    addresses: Vec<usize>,
    numbers_used: usize,
    uplinks_used: usize,
}

impl Serials {
    pub fn new(build_seed: i32) -> Self {
        fn shuffled<T>(mut stream: Stream, pool: impl Iterator<Item = T>) -> Vec<T> {
            let mut pool: Vec<T> = pool.collect();
            stream.shuffle(&mut pool);
            pool
        }
        let stream = |label| Stream::new(label).with(build_seed);
        Self {
            numbers: shuffled(stream("serial numbers"), NUMBERS),
            words: shuffled(stream("code words"), 0..WORDS),
            prefixes: shuffled(stream("code prefixes"), 0..PREFIXES),
            addresses: shuffled(stream("addresses"), 0..ADDRESSES),
            numbers_used: 0,
            uplinks_used: 0,
        }
    }

    /// Such as `KEY_731`. Once the pool is empty, the numbers go on from 1000 (GEN-34).
    pub fn name(&mut self, kind: &str) -> String {
        let used = self.numbers_used;
        self.numbers_used += 1;
        match self.numbers.get(used) {
            Some(number) => format!("{kind}_{number}"),
            None => format!("{kind}_{}", 1000 + used - self.numbers.len()),
        }
    }

    /// A terminal's address and code. No address comes twice: each round of the pool has its own subnet.
    pub fn uplink(&mut self) -> (String, String) {
        let used = self.uplinks_used;
        self.uplinks_used += 1;
        let host = self.addresses[used % ADDRESSES];
        let (prefix, word) = (self.prefixes[used % PREFIXES], self.words[used % WORDS]);
        let (letter, digit) = (["X", "Y", "Z"][prefix / 9], prefix % 9 + 1);
        (
            format!("10.{}.{}.{}", used / ADDRESSES, 16 + host * 2, 1 + host * 89 % 254),
            format!("{letter}0{digit}-{}{}", HEADS[word / TAILS.len()], TAILS[word % TAILS.len()]),
        )
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn gen_12_the_pools_have_their_sizes() {
        let mut serials = Serials::new(7);
        let uplinks: Vec<_> = (0..2000).map(|_| serials.uplink()).collect();
        let codes = uplinks.iter().map(|(_, code)| code.split_once('-').unwrap());
        let (prefixes, words): (BTreeSet<_>, BTreeSet<_>) = codes.unzip();
        assert_eq!((prefixes.len(), words.len()), (27, 733));
        assert!(prefixes.contains("Y07"));
        let addresses: BTreeSet<std::net::Ipv4Addr> =
            uplinks.iter().map(|(address, _)| address.parse().unwrap()).collect();
        assert_eq!(addresses.len(), 2000);
        assert_eq!(addresses.iter().filter(|address| address.octets()[1] == 0).count(), 99);
    }

    #[test]
    fn gen_34_numbers_are_100_to_998_shuffled_and_then_go_on_from_1000() {
        let numbers = |seed| -> Vec<u32> {
            let mut serials = Serials::new(seed);
            (0..901).map(|_| serials.name("A")[2..].parse().unwrap()).collect()
        };
        let mut drawn = numbers(1);
        assert_ne!(drawn, numbers(2));
        assert_eq!(drawn.split_off(899), [1000, 1001]);
        drawn.sort_unstable();
        assert_eq!(drawn, (100..=998).collect::<Vec<_>>());
    }
}
