//! Each map's catalogue, loaded when it is first asked for.

use std::{collections::BTreeMap, sync::Arc};

use tokio::sync::Mutex;
use tonic::Status;
use worldkeep_api::{routes::MapId, v1};
use worldkeep_runtime::{
    Host,
    peers::{self, PersistenceClient},
};

const ASSETS_PER_PAGE: usize = 4000;

pub struct Catalogues {
    host: Host,
    persistence: PersistenceClient,
    /// Held during a load, so that a crowd of callers causes one.
    loaded: Mutex<BTreeMap<MapId, Arc<Catalogue>>>,
}

pub struct Catalogue {
    map: v1::MapInfo,
    assets: BTreeMap<u32, v1::Asset>,
    places: Vec<v1::NamedPlace>,
}

impl Catalogues {
    pub fn new(host: Host, persistence: PersistenceClient) -> Self {
        Self { host, persistence, loaded: Mutex::default() }
    }

    pub async fn get(&self, map: &v1::MapInfo) -> Result<Arc<Catalogue>, Status> {
        let mut loaded = self.loaded.lock().await;
        if let Some(catalogue) = loaded.get(&map.id).filter(|catalogue| catalogue.map == *map) {
            return Ok(catalogue.clone());
        }
        let (content_version, mut content) =
            peers::load_content(&self.host, self.persistence.clone(), map.id).await?;
        content.catalogue.add_placeholders();
        let catalogue = Arc::new(Catalogue {
            map: v1::MapInfo { content_version, ..map.clone() },
            assets: content
                .catalogue
                .items
                .iter()
                .map(|(&id, kind)| (id.0, v1::Asset::new(id, kind)))
                .collect(),
            places: content.places.iter().map(Into::into).collect(),
        });
        loaded.insert(map.id, catalogue.clone());
        Ok(catalogue)
    }
}

impl Catalogue {
    pub fn name_of(&self, asset: u32) -> &str {
        self.assets.get(&asset).map_or("", |asset| &asset.name)
    }

    pub fn page(&self, first_asset: u32) -> v1::GetCatalogueResponse {
        let mut assets = self.assets.range(first_asset..).map(|(_, asset)| asset);
        v1::GetCatalogueResponse {
            map: Some(self.map.clone()),
            assets: assets.by_ref().take(ASSETS_PER_PAGE).cloned().collect(),
            next_asset: assets.next().map_or(0, |asset| asset.id),
            places: if first_asset == 0 { self.places.clone() } else { Vec::new() },
        }
    }
}
