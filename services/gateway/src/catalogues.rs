//! Each map's catalogue, loaded when it is first asked for.

use std::{collections::BTreeMap, sync::Arc};

use tokio::sync::Mutex;
use tonic::Status;
use worldkeep_api::{
    routes::{MapId, RouteTable},
    v1,
};
use worldkeep_runtime::{
    Host,
    peers::{self, PersistenceClient},
};
use worldkeep_world::content::{self, ObjectIndex};

const KINDS_PER_PAGE: usize = 4000;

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
    kinds: content::Catalogue,
    objects: ObjectIndex,
}

impl Catalogues {
    pub fn new(host: Host, persistence: PersistenceClient) -> Self {
        Self { host, persistence, loaded: Mutex::default() }
    }

    /// Forgets those of other maps, unless a load is going on.
    pub fn keep(&self, routes: &RouteTable) {
        if let Ok(mut loaded) = self.loaded.try_lock() {
            loaded.retain(|map, _| routes.maps.contains_key(map));
        }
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
            objects: ObjectIndex::new(&content.catalogue),
            kinds: content.catalogue,
        });
        loaded.insert(map.id, catalogue.clone());
        Ok(catalogue)
    }
}

impl Catalogue {
    pub fn name_of(&self, asset: u32) -> &str {
        self.assets.get(&asset).map_or("", |asset| &asset.name)
    }

    pub fn fill_appearance(&self, object: &mut v1::LevelObject) {
        object.fill_appearance(&self.kinds, &self.objects);
    }

    /// The first page starts both lists. Each later one continues the list that it names.
    pub fn page(&self, request: &v1::GetCatalogueRequest) -> v1::GetCatalogueResponse {
        let &v1::GetCatalogueRequest { first_asset, first_object_kind, .. } = request;
        let is_first = first_asset == 0 && first_object_kind == 0;
        let mut page = v1::GetCatalogueResponse { map: Some(self.map.clone()), ..Default::default() };
        if is_first {
            page.places = self.places.clone();
        }
        if is_first || first_asset != 0 {
            let mut assets = self.assets.range(first_asset..).map(|(_, asset)| asset);
            page.assets = assets.by_ref().take(KINDS_PER_PAGE).cloned().collect();
            page.next_asset = assets.next().map_or(0, |asset| asset.id);
        }
        if is_first || first_object_kind != 0 {
            let mut kinds = self.kinds.objects.iter().enumerate().skip(first_object_kind as usize);
            let listed = kinds.by_ref().take(KINDS_PER_PAGE);
            page.object_kinds = listed.map(|(_, kind)| v1::ObjectKind::new(kind, &self.kinds)).collect();
            page.next_object_kind = kinds.next().map_or(0, |(place, _)| place as u32);
        }
        page
    }
}
