//! Loads the maps that a shard serves, and then follows their level objects.

use std::collections::BTreeMap;

use futures::{
    StreamExt,
    stream::{self, AbortHandle, BoxStream, SelectAll},
};
use worldkeep_api::{internal, routes::MapId};
use worldkeep_runtime::{
    Host,
    level::{Follower, Update},
    peers::{LevelClient, PersistenceClient},
};
use worldkeep_world::{
    Map,
    level::{Piece, Revision},
};

use crate::jobs;

pub enum News {
    /// The version of its content, and the map with all its objects.
    Loaded(u64, Box<Map>),
    Edited(Revision),
}

pub struct Maps {
    host: Host,
    persistence: PersistenceClient,
    level: LevelClient,
    news: SelectAll<BoxStream<'static, (MapId, News)>>,
    followed: BTreeMap<MapId, AbortHandle>,
}

impl Maps {
    pub fn new(host: Host, persistence: PersistenceClient, level: LevelClient) -> Self {
        Self { host, persistence, level, news: SelectAll::new(), followed: BTreeMap::new() }
    }

    /// Loads a map afresh. No edit of it comes until that is done.
    pub fn load(&mut self, id: MapId) {
        self.forget(id);
        let mut follower = Follower::new(self.host.clone(), self.level.clone());
        // A new timeline revokes every lease, and this ends with its lease.
        follower.follow(id, 0);
        let sources = (follower, self.host.clone(), self.persistence.clone());
        let news = stream::unfold(sources, move |(mut follower, host, persistence)| async move {
            let news = read(id, follower.next().await.1, &host, &persistence).await;
            Some(((id, news), (follower, host, persistence)))
        });
        let (news, handle) = stream::abortable(news);
        self.news.push(news.boxed());
        self.followed.insert(id, handle);
    }

    pub fn forget(&mut self, id: MapId) {
        if let Some(handle) = self.followed.remove(&id) {
            handle.abort();
        }
    }

    /// `None` while no map is followed.
    pub async fn next(&mut self) -> Option<(MapId, News)> {
        self.news.next().await
    }
}

async fn read(id: MapId, update: Update, host: &Host, persistence: &PersistenceClient) -> News {
    match update {
        Update::Change(change) => News::Edited(revision(change.revision, change.rows, change.removed)),
        Update::All(all) => {
            // The content is read second, so it has every asset that came with these objects.
            let (version, mut map) = jobs::load_map(host.clone(), persistence.clone(), id).await;
            let index = move || {
                map.apply(&revision(all.revision, all.rows.into_values(), Vec::new()));
                Box::new(map)
            };
            News::Loaded(version, host.compute(index).await)
        }
    }
}

fn revision(number: u64, rows: impl IntoIterator<Item = internal::ObjectRow>, removed: Vec<u64>) -> Revision {
    let piece = |row: internal::ObjectRow| {
        let id = row.object.as_ref().map_or(0, |object| object.id);
        Piece::try_from(row)
            .inspect_err(|cause| tracing::error!("object {id} is left out of play: {cause}"))
            .ok()
    };
    Revision { number, pieces: rows.into_iter().filter_map(piece).collect(), removed }
}
