//! What the bots saw, added up.

use std::{collections::BTreeMap, time::Duration};

use hdrhistogram::Histogram;
use serde::Serialize;
use tokio::time::Instant;
use tonic::{Code, Status};

use crate::record::Entry;

const SIGNIFICANT_DIGITS: u8 = 3;
const MAX_LATENCY_MICROSECONDS: u64 = 3_600_000_000;

/// One thing that happened to a bot.
pub(crate) enum Note {
    /// `entry` is set if it moved items.
    Acknowledged {
        bot: usize,
        entry: Option<Entry>,
        begun: Instant,
        latency: Duration,
        crossed: bool,
    },
    Refused,
    RateLimited,
    Error(Status),
    Reconnected,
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
    /// For each status code among the `errors`, how many had it, and the last one's message.
    #[serde(skip)]
    pub errors_by_code: Vec<(Code, u64, String)>,
    /// Streams that a bot opened after its first.
    #[serde(skip)]
    pub reconnections: u64,
}

pub(crate) struct Tally {
    report: Report,
    pub microseconds: Histogram<u64>,
    pub started: Instant,
    /// By each bot's number, when it first sent the last action that was acknowledged.
    pub last_begun: BTreeMap<usize, Instant>,
}

impl Tally {
    pub fn new() -> Self {
        let microseconds = Histogram::new_with_max(MAX_LATENCY_MICROSECONDS, SIGNIFICANT_DIGITS);
        Self {
            report: Report::default(),
            microseconds: microseconds.expect("the bounds are sound"),
            started: Instant::now(),
            last_begun: BTreeMap::new(),
        }
    }

    pub fn count(&mut self, note: Note) {
        match note {
            Note::Acknowledged { bot, entry, begun, latency, crossed } => {
                self.last_begun.insert(bot, begun);
                self.report.recorded += u64::from(entry.is_some());
                self.report.container_actions +=
                    u64::from(entry.is_some_and(|entry| entry.container.is_some()));
                self.report.acknowledged += 1;
                self.report.region_crossings += u64::from(crossed);
                self.microseconds.saturating_record(latency.as_micros() as u64);
            }
            Note::Refused => self.report.refused += 1,
            Note::RateLimited => self.report.rate_limited += 1,
            Note::Error(status) => {
                let (code, cause) = (status.code(), status.message().to_owned());
                self.report.errors += 1;
                self.report.last_error = Some(cause.clone());
                match self.report.errors_by_code.iter_mut().find(|(known, ..)| *known == code) {
                    Some((_, count, last)) => (*count, *last) = (*count + 1, cause),
                    None => self.report.errors_by_code.push((code, 1, cause)),
                }
            }
            Note::Reconnected => self.report.reconnections += 1,
        }
    }

    pub fn report(&self) -> Report {
        let milliseconds = |quantile| self.microseconds.value_at_quantile(quantile) as f64 / 1000.0;
        let rate = self.report.acknowledged as f64 / self.started.elapsed().as_secs_f64().max(f64::EPSILON);
        Report {
            actions_per_second: (rate * 10.0).round() / 10.0,
            p50_ms: milliseconds(0.5),
            p99_ms: milliseconds(0.99),
            ..self.report.clone()
        }
    }
}
