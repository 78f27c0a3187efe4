//! Every metric, defined once. Its comment is its help text.

use tonic::Code;
use worldkeep_api::v1::Refusal;

use super::instruments::{Counter, Counters, Gauge, Histogram, Metric, Probe, Reading};

macro_rules! metrics {
    ($(#[doc = $help:literal] $name:literal $id:ident: $kind:ty = $new:expr;)*) => {
        $(#[doc = $help] pub static $id: $kind = $new;)*
        pub static ALL: &[Metric] =
            &[$(Metric { name: $name, help: $help.trim_ascii(), read: || $id.read() }),*];
    };
}

pub mod process {
    use super::*;
    use crate::telemetry::{health, process};

    metrics! {
        /// 1 while /readyz says that the process is ready.
        "worldkeep_ready" READY: Probe = Probe(|| Reading::Gauge(health::is_ready().into()));
        /// How long a task that was due waited for a thread, measured ten times a second.
        "worldkeep_task_delay_seconds" TASK_DELAY: Histogram = Histogram::of_times();
        /// Calls that were refused because too many had no reply yet.
        "worldkeep_calls_shed_total" CALLS_SHED: Counter = Counter::new();
        /// Spans that the collector did not get.
        "worldkeep_spans_dropped_total" SPANS_DROPPED: Counter = Counter::new();
        /// Processor time used.
        "process_cpu_seconds_total" CPU: Probe = Probe(|| Reading::Counter(process::cpu_seconds().unwrap_or(0.0)));
        /// Memory in use.
        "process_resident_memory_bytes" MEMORY: Probe = Probe(|| Reading::Gauge(process::memory_bytes().unwrap_or(0.0)));
    }
}

pub mod gateway {
    use super::*;

    metrics! {
        /// From an action's arrival to its answer.
        "worldkeep_gateway_action_seconds" ACTION_TIME: Histogram = Histogram::of_times();
        /// Actions that the rules or the gateway's checks refused.
        "worldkeep_gateway_refusals_total" REFUSALS: Counters = Counters::new("reason", refusal);
        /// Actions that ended in an error and no outcome.
        "worldkeep_gateway_failures_total" FAILURES: Counters = Counters::new("code", code);
        /// Requests that were turned away because a queue of the gateway or of a shard was full.
        "worldkeep_gateway_overloads_total" OVERLOADS: Counter = Counter::new();
        /// Requests that a shard sent back, to be tried again or elsewhere.
        "worldkeep_gateway_bounces_total" BOUNCES: Counter = Counter::new();
        /// Streams that fell too far behind, and got fresh snapshots.
        "worldkeep_gateway_resyncs_total" RESYNCS: Counter = Counter::new();
        /// Requests that have no answer yet.
        "worldkeep_gateway_waiting_requests" WAITING: Gauge = Gauge::new();
        /// Shards that have a lease, and to which the gateway has no link.
        "worldkeep_gateway_unreachable_shards" UNREACHABLE_SHARDS: Gauge = Gauge::new();
        /// Maps that no shard serves.
        "worldkeep_gateway_unserved_maps" UNSERVED_MAPS: Gauge = Gauge::new();
        /// Clients' connections, WebSockets included.
        "worldkeep_gateway_connections" CONNECTIONS: Gauge = Gauge::new();
        /// Open Play and Watch streams.
        "worldkeep_gateway_streams" STREAMS: Gauge = Gauge::new();
        /// Players whom a stream follows.
        "worldkeep_gateway_players" PLAYERS: Gauge = Gauge::new();
    }

    fn refusal(number: i32) -> Option<String> {
        let refusal = Refusal::try_from(number).ok().filter(|&refusal| refusal != Refusal::Unspecified)?;
        Some(refusal.as_str_name().trim_start_matches("REFUSAL_").to_lowercase())
    }

    fn code(number: i32) -> Option<String> {
        let code = Code::from_i32(number);
        (code != Code::Ok && code as i32 == number).then(|| format!("{code:?}"))
    }
}

pub mod shard {
    use super::*;

    metrics! {
        /// Actions that were run.
        "worldkeep_shard_actions_total" ACTIONS: Counter = Counter::new();
        /// From sending a batch to persistence to its answer, with any repeats.
        "worldkeep_shard_commit_seconds" COMMIT_TIME: Histogram = Histogram::of_times();
        /// From a batch's first change to its commit, with the wait for earlier batches.
        "worldkeep_shard_commit_lag_seconds" COMMIT_LAG: Histogram = Histogram::of_times();
        /// The actions in each batch that has any.
        "worldkeep_shard_batch_actions" BATCH_ACTIONS: Histogram = Histogram::doubling_from(1);
        /// The size of each batch, as the shard estimates it.
        "worldkeep_shard_batch_bytes" BATCH_BYTES: Histogram = Histogram::doubling_from(512);
        /// Batches that are committing or wait to. At 8, the shard turns work away.
        "worldkeep_shard_waiting_batches" WAITING_BATCHES: Gauge = Gauge::new();
        /// Requests that wait for a player's record.
        "worldkeep_shard_waiting_requests" WAITING_REQUESTS: Gauge = Gauge::new();
        /// Requests that were turned away because a queue was full.
        "worldkeep_shard_overloads_total" OVERLOADS: Counter = Counter::new();
        /// Regions that the shard holds.
        "worldkeep_shard_regions" REGIONS: Gauge = Gauge::new();
        /// Regions that the shard took and loaded.
        "worldkeep_shard_region_moves_total" REGION_MOVES: Counter = Counter::new();
        /// Players' records that the shard holds.
        "worldkeep_shard_records" RECORDS: Gauge = Gauge::new();
        /// Players' records that were handed to another shard.
        "worldkeep_shard_record_moves_total" RECORD_MOVES: Counter = Counter::new();
        /// Times that the shard lost its lease, and joined afresh.
        "worldkeep_shard_leases_lost_total" LEASES_LOST: Counter = Counter::new();
    }
}

pub mod persistence {
    use super::*;

    metrics! {
        /// A batch's whole transaction.
        "worldkeep_persistence_commit_seconds" COMMIT_TIME: Histogram = Histogram::of_times();
        /// The part of it that gets a connection and begins.
        "worldkeep_persistence_begin_seconds" BEGIN_TIME: Histogram = Histogram::of_times();
        /// The part of it that waits for the database's COMMIT: the disk, and any standby.
        "worldkeep_persistence_flush_seconds" FLUSH_TIME: Histogram = Histogram::of_times();
        /// Tries to commit a batch that ended in an error.
        "worldkeep_persistence_commit_failures_total" COMMIT_FAILURES: Counter = Counter::new();
        /// Leases that were given to shards.
        "worldkeep_persistence_leases_joined_total" LEASES_JOINED: Counter = Counter::new();
        /// Leases that were ended.
        "worldkeep_persistence_leases_revoked_total" LEASES_REVOKED: Counters = Counters::new("cause", cause);
        /// Ledger rows that the history index has yet to read, counted up to 4,097.
        "worldkeep_persistence_history_backlog" HISTORY_BACKLOG: Gauge = Gauge::new();
    }

    /// Why a lease was ended.
    #[derive(Clone, Copy)]
    pub enum Revoked {
        Left,
        Expired,
        /// Its shard was started again.
        Replaced,
        /// The database has lost commits.
        Rollback,
    }

    fn cause(number: i32) -> Option<String> {
        ["left", "expired", "replaced", "rollback"].get(number as usize).map(|&cause| cause.to_owned())
    }
}

pub mod power {
    use super::*;

    metrics! {
        /// Maps whose power this replica works out.
        "worldkeep_power_maps" MAPS: Gauge = Gauge::new();
        /// Changes of a consumer's power that were sent to shards.
        "worldkeep_power_corrections_total" CORRECTIONS: Counter = Counter::new();
    }
}
