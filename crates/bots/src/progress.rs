//! A look at a run while it goes on.

use tokio::{sync::watch, time::Instant};

use crate::{Report, report::Tally};

#[derive(Clone)]
pub struct Progress(pub(crate) watch::Receiver<Tally>);

impl Progress {
    /// The report so far.
    pub fn report(&self) -> Report {
        self.0.borrow().report()
    }

    /// Each latency so far, in microseconds, and how many actions had it.
    pub fn latencies(&self) -> Vec<(u64, u64)> {
        let tally = self.0.borrow();
        tally
            .microseconds
            .iter_recorded()
            .map(|step| (step.value_iterated_to(), step.count_at_value()))
            .collect()
    }

    /// How many bots have had an action acknowledged that they first sent after `moment`.
    pub fn served_since(&self, moment: Instant) -> usize {
        self.0.borrow().last_begun.values().filter(|&&begun| begun > moment).count()
    }
}
