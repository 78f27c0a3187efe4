//! Answers `Look` from the mirrors.

use std::time::Duration;

use tokio::sync::oneshot;
use tonic::Status;
use worldkeep_api::{routes::RegionKey, v1};
use worldkeep_world::{Vec3, space::ITEM_RANGE_REGIONS};

use super::{Hub, PATIENCE, timed_out};

const MAX_LOOKS: usize = 4096;

type Seen = Result<Vec<v1::NearbyItem>, Status>;

/// A look that waits for its regions.
pub struct Look {
    centre: RegionKey,
    from: Vec3,
    limit: usize,
    deadline: Duration,
    answer: oneshot::Sender<Seen>,
}

impl Hub {
    /// The nearest items, without their names, in the regions around `centre`.
    pub fn look(&mut self, centre: RegionKey, from: Vec3, limit: usize) -> oneshot::Receiver<Seen> {
        let (answer, seen) = oneshot::channel();
        if self.looks.len() < MAX_LOOKS {
            self.try_look(Look { centre, from, limit, deadline: self.now + PATIENCE, answer });
        } else {
            let _ = answer.send(Err(Status::resource_exhausted(
                "too many looks are waiting: send this one again later",
            )));
        }
        seen
    }

    pub(super) fn answer_looks(&mut self) {
        for look in std::mem::take(&mut self.looks) {
            self.try_look(look);
        }
    }

    fn try_look(&mut self, look: Look) {
        let regions = look.centre.region.around(ITEM_RANGE_REGIONS);
        let keys: Vec<RegionKey> = regions.map(|region| RegionKey { region, ..look.centre }).collect();
        let ready = keys.iter().filter(|&&key| self.need_mirror(key).items().is_some()).count() == keys.len();
        if ready {
            let _ = look.answer.send(Ok(self.nearest(&keys, look.from, look.limit)));
        } else if look.deadline <= self.now {
            let _ = look.answer.send(Err(timed_out()));
        } else {
            self.looks.push(look);
        }
    }

    fn nearest(&mut self, regions: &[RegionKey], from: Vec3, limit: usize) -> Vec<v1::NearbyItem> {
        let mut nearest = Vec::new();
        for &key in regions {
            let items = self.need_mirror(key).items().into_iter().flatten();
            let mut near: Vec<_> =
                items.map(|item| (from.distance(item.position.unwrap_or_default().into()), item)).collect();
            if near.len() > limit {
                near.select_nth_unstable_by(limit, |a, b| a.0.total_cmp(&b.0));
            }
            nearest.extend(near.into_iter().take(limit).map(|(distance, item)| v1::NearbyItem {
                ground: Some(item.clone()),
                region: Some(key.region.into()),
                name: String::new(),
                distance,
            }));
        }
        nearest.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        nearest.truncate(limit);
        nearest
    }
}
