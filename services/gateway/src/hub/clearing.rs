//! Clears an area, which may lie on many shards, region by region (ITEM-15, ITEM-16).

use std::{collections::BTreeMap, time::Duration};

use tokio::sync::oneshot;
use tonic::Status;
use worldkeep_api::{
    internal::{self, command, reply},
    routes::{self, LeaseId, RegionKey},
    v1,
};

use super::{Hub, PATIENCE, Waiter, timed_out};

const MAX_CLEARS: usize = 64;

pub struct Clear {
    sphere: Option<v1::Sphere>,
    /// The regions that are not clear yet, each with its lease and ticket while it is on its way.
    regions: BTreeMap<RegionKey, Option<(LeaseId, u64)>>,
    removed: u64,
    /// Moves on with each region that is done.
    deadline: Duration,
    answer: oneshot::Sender<Result<u64, Status>>,
}

impl Hub {
    /// Answers with the number of items that went.
    pub fn clear(
        &mut self,
        regions: Vec<RegionKey>,
        sphere: Option<v1::Sphere>,
    ) -> oneshot::Receiver<Result<u64, Status>> {
        let (answer, removed) = oneshot::channel();
        if self.clears.len() < MAX_CLEARS {
            let regions = regions.into_iter().map(|key| (key, None)).collect();
            let id = self.next_serial();
            self.clears
                .insert(id, Clear { sphere, regions, removed: 0, deadline: self.now + PATIENCE, answer });
            self.send_clears();
        } else {
            let _ = answer.send(Err(self.overloaded("too many clears are waiting")));
        }
        removed
    }

    pub(super) fn send_clears(&mut self) {
        for (id, mut clear) in std::mem::take(&mut self.clears) {
            if clear.regions.is_empty() {
                let _ = clear.answer.send(Ok(clear.removed));
            } else if clear.regions.keys().next().is_some_and(|key| !self.routes.maps.contains_key(&key.map))
            {
                self.fail_clear(clear, routes::map_ended());
            } else if clear.deadline <= self.now {
                self.fail_clear(clear, timed_out());
            } else {
                for (&key, sent) in clear.regions.iter_mut().filter(|(_, sent)| sent.is_none()) {
                    let Some(lease) = self.reachable_holder(key) else { continue };
                    let region = internal::ClearRegion {
                        map_id: key.map,
                        region: key.region.index(),
                        sphere: clear.sphere,
                    };
                    *sent =
                        Some((lease, self.ask(lease, command::Kind::Clear(region), Waiter::Clear(id, key))));
                }
                self.clears.insert(id, clear);
            }
        }
    }

    pub(super) fn handle_clear_reply(&mut self, id: u64, key: RegionKey, reply: reply::Kind) {
        let clear = self.clears.get_mut(&id).expect("tickets are withdrawn with their clear");
        match reply {
            reply::Kind::Done(removed) => {
                clear.regions.remove(&key);
                clear.removed += removed;
                clear.deadline = self.now + PATIENCE;
                if clear.regions.is_empty() {
                    self.send_clears();
                }
            }
            reply::Kind::Failure(failure) => {
                let clear = self.clears.remove(&id).expect("it was just there");
                self.fail_clear(clear, failure.into());
            }
            _ => drop(clear.regions.insert(key, None)),
        }
    }

    pub(super) fn lose_clears(&mut self, lease: LeaseId) {
        for sent in self.clears.values_mut().flat_map(|clear| clear.regions.values_mut()) {
            if let Some((_, ticket)) = sent.take_if(|(to, _)| *to == lease) {
                self.tickets.remove(&ticket);
            }
        }
    }

    fn fail_clear(&mut self, clear: Clear, status: Status) {
        for (_, ticket) in clear.regions.into_values().flatten() {
            self.tickets.remove(&ticket);
        }
        let _ = clear.answer.send(Err(status));
    }
}
