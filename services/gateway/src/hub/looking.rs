//! Answers `Look` from the mirrors.

use std::time::Duration;

use tokio::sync::oneshot;
use tonic::Status;
use worldkeep_api::{
    routes::{self, Channel, RegionKey},
    v1,
};
use worldkeep_world::{Vec3, space::ITEM_RANGE_REGIONS};

use super::{Hub, PATIENCE, timed_out};

const MAX_LOOKS: usize = 4096;

type Seen = Result<v1::LookResponse, Status>;

/// A look that waits for its regions.
pub struct Look {
    centre: RegionKey,
    from: Vec3,
    limit: usize,
    deadline: Duration,
    answer: oneshot::Sender<Seen>,
}

impl Hub {
    /// The nearest items and entities, without their names, in the regions around `centre`.
    pub fn look(&mut self, centre: RegionKey, from: Vec3, limit: usize) -> oneshot::Receiver<Seen> {
        let (answer, seen) = oneshot::channel();
        if self.looks.len() < MAX_LOOKS {
            self.try_look(Look { centre, from, limit, deadline: self.now + PATIENCE, answer });
        } else {
            let _ = answer.send(Err(self.overloaded("too many looks are waiting")));
        }
        seen
    }

    pub(super) fn answer_looks(&mut self) {
        for look in std::mem::take(&mut self.looks) {
            self.try_look(look);
        }
    }

    fn try_look(&mut self, look: Look) {
        if !self.routes.maps.contains_key(&look.centre.map) {
            return drop(look.answer.send(Err(routes::map_ended())));
        }
        let regions = look.centre.region.around(ITEM_RANGE_REGIONS);
        let keys: Vec<RegionKey> = regions.map(|region| RegionKey { region, ..look.centre }).collect();
        let channels = keys.iter().flat_map(|&key| Channel::LAYERS.map(|layer| Channel { key, layer }));
        if channels.filter(|&channel| !self.need_mirror(channel).is_live()).count() == 0 {
            let _ = look.answer.send(Ok(self.nearest(&keys, look.from, look.limit)));
        } else if look.deadline <= self.now {
            let _ = look.answer.send(Err(timed_out()));
        } else {
            self.looks.push(look);
        }
    }

    fn nearest(&self, regions: &[RegionKey], from: Vec3, limit: usize) -> v1::LookResponse {
        let distance = |position: Option<v1::Vector>| from.distance(position.unwrap_or_default().into());
        let (mut items, mut entities) = (Vec::new(), Vec::new());
        for &key in regions {
            let ground = &self.mirrors.contents(Channel::items(key)).items;
            items.extend(
                ground.iter().map(|(&id, item)| (distance(Some(item.position)), id, key.region, item)),
            );
            let built = &self.mirrors.contents(Channel::entities(key)).entities;
            let position =
                |entity: &v1::Entity| built.get(&entity.vehicle).unwrap_or(entity).transform?.position;
            entities.extend(
                built.values().map(|entity| (distance(position(entity)), entity.id, key.region, entity)),
            );
        }
        let items = first(items, limit).map(|(distance, id, region, item)| v1::NearbyItem {
            ground: Some(item.show(id)),
            region: Some(region.into()),
            name: String::new(),
            distance,
        });
        let entities = first(entities, limit).map(|(distance, _, region, entity)| v1::NearbyEntity {
            entity: Some(entity.clone()),
            region: Some(region.into()),
            name: String::new(),
            distance,
        });
        v1::LookResponse { items: items.collect(), entities: entities.collect() }
    }
}

/// The `limit` nearest, in order of distance and then of id.
fn first<R, T>(mut found: Vec<(f32, u64, R, T)>, limit: usize) -> impl Iterator<Item = (f32, u64, R, T)> {
    let order = |a: &(f32, u64, R, T), b: &(f32, u64, R, T)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
    if found.len() > limit {
        found.select_nth_unstable_by(limit, order);
        found.truncate(limit);
    }
    found.sort_unstable_by(order);
    found.into_iter()
}
