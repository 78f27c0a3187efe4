//! Feeds the hub the level objects of each map that it asks for.

use std::{future::poll_fn, sync::Arc, time::Duration};

use tokio::time::sleep;
use worldkeep_api::{internal, routes::MapId, v1};
use worldkeep_runtime::{
    Host,
    level::{Follower, Snapshot, Update},
    peers::{self, LevelClient, Outage, PersistenceClient},
};
use worldkeep_world::content::{Catalogue, ObjectIndex};

use crate::{
    hub::{Feed, Level, Revision},
    shared::Shared,
};

const RETRY_DELAY: Duration = Duration::from_millis(500);

#[derive(Clone)]
pub struct Feeder {
    pub host: Host,
    pub persistence: PersistenceClient,
    pub objects: LevelClient,
    pub hub: Shared,
}

/// What gives objects their appearance.
#[derive(Default)]
struct Wardrobe {
    content_version: u64,
    catalogue: Catalogue,
    index: ObjectIndex,
}

impl Feeder {
    pub async fn feed_forever(self) {
        loop {
            let Feed { id, map, wanted } = poll_fn(|context| self.hub.lock().poll_feed(context)).await;
            let feeder = self.clone();
            self.host.spawn(async move {
                tokio::select! {
                    biased;
                    _ = wanted => {}
                    () = feeder.feed(id, map) => {}
                }
            });
        }
    }

    async fn feed(&self, id: u64, map: MapId) {
        let mut follower = Follower::new(self.host.clone(), self.objects.clone());
        follower.follow(map, self.hub.lock().routes().timeline);
        let mut wardrobe = Arc::<Wardrobe>::default();
        loop {
            match follower.next().await.1 {
                Update::All(snapshot) => {
                    // Read after the objects, so that an import's objects never wear the catalogue before it.
                    wardrobe = Arc::new(self.load_wardrobe(map).await);
                    let wardrobe = wardrobe.clone();
                    let level = self.host.compute(move || wardrobe.level(map, snapshot)).await;
                    let replaced = self.hub.lock().handle_level(id, level);
                    drop(replaced);
                }
                Update::Change(change) => {
                    let revision = wardrobe.revision(change);
                    self.hub.lock().handle_revision(id, revision);
                }
            }
        }
    }

    async fn load_wardrobe(&self, map: MapId) -> Wardrobe {
        const WHAT: &str = "read the catalogue of a map's objects";
        let mut outage = Outage::default();
        loop {
            match peers::load_content(&self.host, self.persistence.clone(), map).await {
                Ok((content_version, content)) => {
                    outage.ended(WHAT);
                    let index = ObjectIndex::new(&content.catalogue);
                    return Wardrobe { content_version, catalogue: content.catalogue, index };
                }
                Err(status) => outage.failed(WHAT, &status),
            }
            sleep(RETRY_DELAY).await;
        }
    }
}

impl Wardrobe {
    fn revision(&self, change: internal::ObjectChange) -> Revision {
        Revision::new(change, |object: &mut v1::LevelObject| {
            object.fill_appearance(&self.catalogue, &self.index)
        })
    }

    fn level(&self, map: MapId, snapshot: Snapshot) -> Level {
        let regions =
            snapshot.regions.into_iter().map(|(region, version)| internal::ObjectRegion { region, version });
        let rows = snapshot.rows.into_values().collect();
        let whole = internal::ObjectChange { rows, regions: regions.collect(), ..Default::default() };
        Level::new(map, self.content_version, self.revision(whole))
    }
}
