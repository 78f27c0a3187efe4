//! The kinds of items on the player's map.

use std::collections::BTreeMap;

use tonic::Status;

use crate::{WorldClient, v1};

pub struct Catalogue {
    pub map: v1::MapInfo,
    pub assets: BTreeMap<u32, v1::Asset>,
}

impl Catalogue {
    /// `None` if `known` is current.
    pub async fn fetch(
        mut world: WorldClient,
        map_id: u32,
        known: Option<&v1::MapInfo>,
    ) -> Result<Option<Self>, Status> {
        let maps = world.list_maps(v1::ListMapsRequest {}).await?.into_inner().maps;
        let map = maps.into_iter().find(|map| map.id == map_id);
        let map = map.ok_or_else(|| Status::unavailable("the gateway does not know the player's map yet"))?;
        if known == Some(&map) {
            return Ok(None);
        }
        let (mut assets, mut first_asset) = (BTreeMap::new(), 0);
        loop {
            let request =
                v1::GetCatalogueRequest { map: map.name.clone(), first_asset, ..Default::default() };
            let page = world.get_catalogue(request).await?.into_inner();
            if page.map.as_ref() != Some(&map) {
                return Err(Status::unavailable("the catalogue changed while it was read"));
            }
            assets.extend(page.assets.into_iter().map(|asset| (asset.id, asset)));
            if page.next_asset <= first_asset {
                return Ok(Some(Self { map, assets }));
            }
            first_asset = page.next_asset;
        }
    }
}
