//! What the bots saw, added up.

use std::time::Duration;

use hdrhistogram::Histogram;
use serde::Serialize;

use crate::record::Entry;

const SIGNIFICANT_DIGITS: u8 = 3;
const MAX_LATENCY_MICROSECONDS: u64 = 3_600_000_000;

/// One thing that happened to a bot.
pub(crate) enum Note {
    /// `entry` is set if it moved items.
    Acknowledged {
        entry: Option<Entry>,
        latency: Duration,
        crossed: bool,
    },
    Refused,
    RateLimited,
    Error(String),
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// Actions that succeeded.
    pub acknowledged: u64,
    /// Those that moved items, which go in the record.
    pub recorded: u64,
    /// Those that moved items into, out of or within a container.
    pub container_actions: u64,
    /// Actions that a rule refused.
    pub refused: u64,
    /// Requests that were told to wait.
    pub rate_limited: u64,
    /// Failed connections, calls and streams.
    pub errors: u64,
    /// Acknowledged actions over the whole run.
    pub actions_per_second: f64,
    /// From first sending an action to its acknowledgement.
    pub p50_ms: f64,
    pub p99_ms: f64,
    /// Acknowledged takes and drops in another region than the bot's last.
    pub region_crossings: u64,
    #[serde(skip)]
    pub last_error: Option<String>,
}

pub(crate) struct Tally {
    report: Report,
    microseconds: Histogram<u64>,
}

impl Tally {
    pub fn new() -> Self {
        let microseconds = Histogram::new_with_max(MAX_LATENCY_MICROSECONDS, SIGNIFICANT_DIGITS);
        Self { report: Report::default(), microseconds: microseconds.expect("the bounds are sound") }
    }

    pub fn count(&mut self, note: Note) {
        match note {
            Note::Acknowledged { entry, latency, crossed } => {
                self.report.recorded += u64::from(entry.is_some());
                self.report.container_actions +=
                    u64::from(entry.is_some_and(|entry| entry.container.is_some()));
                self.report.acknowledged += 1;
                self.report.region_crossings += u64::from(crossed);
                self.microseconds.saturating_record(latency.as_micros() as u64);
            }
            Note::Refused => self.report.refused += 1,
            Note::RateLimited => self.report.rate_limited += 1,
            Note::Error(cause) => {
                self.report.errors += 1;
                self.report.last_error = Some(cause);
            }
        }
    }

    pub fn finish(self, elapsed: Duration) -> Report {
        let milliseconds = |quantile| self.microseconds.value_at_quantile(quantile) as f64 / 1000.0;
        let rate = self.report.acknowledged as f64 / elapsed.as_secs_f64().max(f64::EPSILON);
        Report {
            actions_per_second: (rate * 10.0).round() / 10.0,
            p50_ms: milliseconds(0.5),
            p99_ms: milliseconds(0.99),
            ..self.report
        }
    }
}
