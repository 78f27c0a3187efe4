//! What the maps that were last asked for look like from above.

use std::collections::VecDeque;

use tokio::sync::Mutex;
use tonic::Status;
use worldkeep_api::{
    convert, internal,
    routes::{MapId, RouteTable},
    v1,
};
use worldkeep_runtime::{
    Host,
    peers::{self, LevelClient, PersistenceClient, within},
};
use worldkeep_world::{
    content::{Content, LevelObject, MapObject, UprightBox},
    space::WORLD_HALF_METRES,
};

use super::relief;
use crate::hub::PATIENCE;

/// Each is under 4 MiB.
const MAX_KEPT: usize = 8;
const MAX_BOXES: usize = 10_000;
/// No further page of objects is read once there are this many.
const ENOUGH_OBJECTS: usize = 50_000;

pub struct Backdrops {
    host: Host,
    persistence: PersistenceClient,
    /// The oldest first. Held during a load, so that only one map's content is in memory for this.
    kept: Mutex<VecDeque<Kept>>,
}

struct Kept {
    map: MapId,
    content_version: u64,
    backdrop: v1::GetBackdropResponse,
}

impl Backdrops {
    pub fn new(host: Host, persistence: PersistenceClient) -> Self {
        Self { host, persistence, kept: Mutex::default() }
    }

    /// Forgets those of other maps, unless a load is going on.
    pub fn keep(&self, routes: &RouteTable) {
        if let Ok(mut kept) = self.kept.try_lock() {
            kept.retain(|kept| routes.maps.contains_key(&kept.map));
        }
    }

    pub async fn get(
        &self,
        map: &v1::MapInfo,
        level: &LevelClient,
    ) -> Result<v1::GetBackdropResponse, Status> {
        let mut kept = self.kept.lock().await;
        if let Some(found) =
            kept.iter().find(|kept| (kept.map, kept.content_version) == (map.id, map.content_version))
        {
            return Ok(found.backdrop.clone());
        }
        let (content_version, mut content) =
            peers::load_content(&self.host, self.persistence.clone(), map.id).await?;
        // Objects are stored apart, and may be very many. Where there is loot, that shows where the play is.
        let is_instance = map.is_instance();
        if is_instance || content.loot_points.is_empty() {
            content.objects = load_objects(level.clone(), map.id).await?;
        }
        let backdrop = self.host.compute(move || draw(content, is_instance)).await;
        kept.retain(|kept| kept.map != map.id);
        if kept.len() == MAX_KEPT {
            kept.pop_front();
        }
        kept.push_back(Kept { map: map.id, content_version, backdrop: backdrop.clone() });
        Ok(backdrop)
    }
}

async fn load_objects(mut level: LevelClient, map_id: MapId) -> Result<Vec<LevelObject>, Status> {
    let (mut objects, mut first_id) = (Vec::new(), 0);
    loop {
        let page =
            within(PATIENCE, level.load_objects(internal::LoadObjectsRequest { map_id, first_id })).await?;
        objects.extend(page.rows.iter().filter_map(|row| match convert::map_object(row.object.as_ref()?) {
            Ok(MapObject::Object(object)) => Some(object),
            _ => None,
        }));
        first_id = page.next_id;
        if first_id == 0 || objects.len() >= ENOUGH_OBJECTS {
            return Ok(objects);
        }
    }
}

/// An instance's floors and walls are objects, and make its floor plan.
fn draw(content: Content, with_objects: bool) -> v1::GetBackdropResponse {
    let extent = content.frame();
    let all =
        content.boxes.iter().map(UprightBox::from).chain(content.object_outlines().filter(|_| with_objects));
    v1::GetBackdropResponse {
        boxes: plan(all).into_iter().map(Into::into).collect(),
        relief: content.picture.is_none().then(|| relief::of(&content.terrain, extent)).flatten(),
        picture: content.picture.map(Into::into),
        extent: Some(extent.into()),
    }
}

/// The boxes that cover most ground, in the order in which to paint them: the lowest top first.
fn plan(boxes: impl Iterator<Item = UprightBox>) -> Vec<UprightBox> {
    let is_in_sight = |shape: &UprightBox| {
        shape.is_finite() && shape.centre.x.abs().max(shape.centre.z.abs()) <= 2.0 * WORLD_HALF_METRES
    };
    let mut boxes: Vec<_> = boxes.filter(is_in_sight).collect();
    if boxes.len() > MAX_BOXES {
        boxes.select_nth_unstable_by(MAX_BOXES, |a, b| {
            (b.size.x * b.size.z).total_cmp(&(a.size.x * a.size.z))
        });
        boxes.truncate(MAX_BOXES);
    }
    let top = |shape: &UprightBox| shape.centre.y + shape.size.y / 2.0;
    boxes.sort_by(|a, b| top(a).total_cmp(&top(b)));
    boxes
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use worldkeep_world::{
        Quat, Vec3,
        content::{MAX_PICTURE_BYTES, Picture},
        space::OrientedBox,
    };

    use super::*;

    #[test]
    fn the_fullest_backdrop_fits_in_one_message_and_keeps_the_largest_boxes() {
        let shape = |number: usize| OrientedBox {
            centre: Vec3::ONE,
            size: Vec3::splat(number as f32),
            rotation: Quat::from_rotation_y(0.5),
        };
        let picture = Some(Picture { png: vec![7; MAX_PICTURE_BYTES], area: (&shape(1)).into() });
        let boxes = (1..=MAX_BOXES + 500).map(shape).collect();
        let backdrop = draw(Content { picture, boxes, ..Content::default() }, false);
        assert!(backdrop.encoded_len() < 4 << 20);
        assert_eq!(backdrop.boxes.len(), MAX_BOXES);
        assert_eq!(backdrop.boxes[0].size.unwrap().y.round(), 501.0);
    }
}
