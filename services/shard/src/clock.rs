//! A shard's estimate of a map's clock.

use std::time::Duration;

use worldkeep_world::time::MapTime;

/// Runs on from the database's last reading by at most a lease period, which is as far as the next
/// reading can be, and never goes back.
#[derive(Debug)]
pub struct MapClock {
    reading: MapTime,
    read_at: Duration,
    lease_period: Duration,
    latest: MapTime,
}

impl MapClock {
    pub fn new(lease_period: Duration) -> Self {
        Self { reading: MapTime(0), read_at: Duration::MAX, lease_period, latest: MapTime(0) }
    }

    pub fn handle_reading(&mut self, reading: MapTime, now: Duration) {
        (self.reading, self.read_at) = (reading, now);
    }

    /// Takes note of a time that an earlier holder used.
    pub fn not_before(&mut self, time: MapTime) {
        self.latest = self.latest.max(time);
    }

    pub fn time(&mut self, now: Duration) -> MapTime {
        self.not_before(self.reading + now.saturating_sub(self.read_at).min(self.lease_period));
        self.latest
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    #[test]
    fn without_readings_it_stops_after_a_lease_period() {
        let mut clock = MapClock::new(3 * SECOND);
        clock.handle_reading(MapTime(500), 10 * SECOND);
        assert_eq!(clock.time(11 * SECOND), MapTime(1500));
        assert_eq!(clock.time(900 * SECOND), MapTime(3500));
    }

    #[test]
    fn it_stays_above_earlier_answers_and_loaded_times() {
        let mut clock = MapClock::new(3 * SECOND);
        clock.handle_reading(MapTime(500), SECOND);
        assert_eq!(clock.time(2 * SECOND), MapTime(1500));
        clock.handle_reading(MapTime(1200), 2 * SECOND);
        assert_eq!(clock.time(2 * SECOND), MapTime(1500));
        clock.not_before(MapTime(4000));
        assert_eq!(clock.time(3 * SECOND), MapTime(4000));
    }
}
