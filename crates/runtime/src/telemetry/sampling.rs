//! Which actions are traced. A gateway decides, and the other services follow it.

use std::sync::{
    OnceLock,
    atomic::{AtomicU32, Ordering::Relaxed},
};

use super::{BEATS_PER_SECOND, TraceContext};

/// Unset while there is no collector.
static RATIO: OnceLock<f64> = OnceLock::new();
static BY_CHANCE: Budget = Budget::per_second(100);
static FOR_SERVERS: Budget = Budget::per_second(100);
static FOR_PLAYERS: Budget = Budget::per_second(10);

struct Budget {
    per_second: u32,
    left: AtomicU32,
}

impl Budget {
    const fn per_second(per_second: u32) -> Self {
        Self { per_second, left: AtomicU32::new(per_second) }
    }

    fn take(&self) -> bool {
        self.left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok()
    }

    fn refill(&self) {
        let more = |left: u32| Some(self.per_second.min(left + self.per_second / BEATS_PER_SECOND));
        let _ = self.left.fetch_update(Relaxed, Relaxed, more);
    }
}

pub(super) fn start(ratio: f64) {
    RATIO.get_or_init(|| ratio);
}

pub(super) fn is_on() -> bool {
    RATIO.get().is_some()
}

pub(super) fn refill() {
    [&BY_CHANCE, &FOR_SERVERS, &FOR_PLAYERS].into_iter().for_each(Budget::refill);
}

/// Whether to trace an action for which nobody asked it.
pub fn by_chance() -> bool {
    RATIO.get().is_some_and(|&ratio| rand::random::<f64>() < ratio) && BY_CHANCE.take()
}

/// The caller's trace, if its W3C `traceparent` is sampled and callers of its kind have not asked too often.
pub fn on_request(traceparent: &str, is_player: bool) -> Option<TraceContext> {
    let budget = if is_player { &FOR_PLAYERS } else { &FOR_SERVERS };
    parse(traceparent).filter(|_| is_on() && budget.take())
}

fn parse(traceparent: &str) -> Option<TraceContext> {
    let mut fields = traceparent.split('-');
    let mut hex = |digits: usize| {
        let is_hex = |field: &&str| field.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        u128::from_str_radix(fields.next().filter(|field| field.len() == digits).filter(is_hex)?, 16).ok()
    };
    let (version, trace, span, flags) = (hex(2)?, hex(32)?, hex(16)?, hex(2)?);
    // Later versions may add fields.
    let is_valid = version != 0xff && (version != 0 || fields.next().is_none());
    TraceContext::new(trace, span as u64).filter(|_| is_valid && flags & 1 == 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_sound_and_sampled_traceparent_is_continued() {
        let (trace, span) = (format!("{:032x}", 0xab), format!("{:016x}", 0xcd));
        for good in [format!("00-{trace}-{span}-01"), format!("01-{trace}-{span}-03-more")] {
            assert_eq!(parse(&good), TraceContext::new(0xab, 0xcd));
        }
        for bad in [
            String::new(),
            format!("00-{trace}-{span}-00"),
            format!("00-{trace}-{span}-01-more"),
            format!("ff-{trace}-{span}-01"),
            format!("00-{trace}-{span}-+1"),
            format!("00-{span}-{span}-01"),
            format!("00-{:032}-{span}-01", 0),
            format!("00-{trace}-{:016}-01", 0),
        ] {
            assert_eq!(parse(&bad), None, "{bad}");
        }
    }

    #[test]
    fn a_budget_never_holds_more_than_a_second_of_traces() {
        let budget = Budget::per_second(20);
        let spend = || (0..1000).filter(|_| budget.take()).count();
        (0..50).for_each(|_| budget.refill());
        assert_eq!(spend(), 20);
        budget.refill();
        assert_eq!(spend(), 2);
    }
}
