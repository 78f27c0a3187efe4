//! What a shard tells the placement and operators about itself.

use std::{collections::BTreeMap, time::Duration};

use worldkeep_api::{internal, routes::RegionKey};

use super::Shard;

#[derive(Default)]
pub struct Meter {
    /// Whether the next batch carries a report.
    pub due: bool,
    actions: u64,
    /// Since the last report.
    loads: BTreeMap<RegionKey, u32>,
    longest_lag: Duration,
}

impl Meter {
    pub fn count_action(&mut self, region: RegionKey) {
        self.actions += 1;
        *self.loads.entry(region).or_default() += 1;
    }

    pub fn note_lag(&mut self, lag: Duration) {
        self.longest_lag = self.longest_lag.max(lag);
    }
}

impl Shard {
    /// Has a batch go out soon, with a report.
    pub(super) fn report_soon(&mut self) {
        self.meter.due = true;
        self.batch.ask();
    }

    pub(super) fn take_report(&mut self) -> Option<internal::Report> {
        let load = |(key, actions): (RegionKey, u32)| internal::RegionLoad {
            map_id: key.map,
            region: key.region.index(),
            actions,
        };
        std::mem::take(&mut self.meter.due).then(|| internal::Report {
            ready_maps: self
                .maps
                .iter()
                .filter(|(_, served)| served.map.is_some())
                .map(|(&id, _)| id)
                .collect(),
            loads: std::mem::take(&mut self.meter.loads).into_iter().map(load).collect(),
            records: self.records.count() as u64,
            actions: self.meter.actions,
            last_ending: self.endings.last,
            commit_lag_ms: std::mem::take(&mut self.meter.longest_lag).as_secs_f64() * 1000.0,
        })
    }
}
