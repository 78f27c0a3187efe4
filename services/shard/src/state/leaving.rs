//! How a shard ends without anyone noticing: it gives its regions away first, and then stops.

use std::time::Duration;

use super::Shard;

/// If the others have not taken its regions by then, they take them when its lease is given up.
const DRAIN_LIMIT: Duration = Duration::from_secs(8);
/// Lets gateways hear that the shard is draining, and get the answers to what they sent before.
const LINGER: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    /// Leads to `Draining`, or straight to `Stopping`.
    Serving,
    /// Works as before, while the placement moves its regions. Leads to `Stopping`.
    Draining { until: Duration },
    /// Turns new work away, and commits the rest.
    Stopping,
}

impl Shard {
    /// The caller has the placement told.
    pub fn handle_drain(&mut self) {
        if self.phase == Phase::Serving {
            self.phase = Phase::Draining { until: self.now + DRAIN_LIMIT };
        }
    }

    pub fn handle_stop(&mut self) {
        self.phase = Phase::Stopping;
    }

    pub fn has_stopped(&self) -> bool {
        self.is_stopping() && self.pipeline.is_empty() && self.batch.is_empty()
    }

    pub(super) fn is_stopping(&self) -> bool {
        self.phase == Phase::Stopping
    }

    pub(super) fn continue_draining(&mut self) {
        let Phase::Draining { until } = self.phase else { return };
        let has_heir = |map| {
            self.routes
                .maps
                .get(map)
                .is_some_and(|route| route.shares.keys().any(|lease| !self.routes.draining.contains(lease)))
        };
        let handed_over = self.maps.iter().all(|(map, served)| served.regions.is_empty() || !has_heir(map));
        if self.now >= until {
            self.phase = Phase::Stopping;
        } else if handed_over && self.routes.draining.contains(&self.lease) {
            self.phase = Phase::Draining { until: until.min(self.now + LINGER) };
        }
    }
}
