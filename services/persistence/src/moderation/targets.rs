//! Finds the entities that a power is used on. Their shard has the last word, since they may move.

use worldkeep_api::{
    internal::{EntityRow, ListBuiltRequest, ListBuiltResponse, LocateEntityResponse},
    v1,
};
use worldkeep_world::{entity::Target, ids::EntityId, space::RegionId};

use crate::{Result, Store, database::Sql};

/// A gateway has a page destroyed at once, so this bounds the work of a shard's turn.
const PAGE_ENTITIES: usize = 64;

/// `None` for an entity with no place.
fn target(id: i64, region: i64) -> Option<v1::Target> {
    Some(Target { region: RegionId::from_index(region as u32)?, id: EntityId(id as u64) }.into())
}

pub async fn locate(store: &Store, entity: u64) -> Result<LocateEntityResponse> {
    let find = Sql::new("SELECT id, map_id, region FROM entities WHERE id = $1").bind(entity);
    let found: Option<(i64, i64, i64)> = store.database.read().await?.optional(find).await?;
    let located = |(id, map, region)| LocateEntityResponse { map_id: map as u32, target: target(id, region) };
    Ok(found.map(located).unwrap_or_default())
}

/// An index of owners would cost every commit more than this rare scan costs.
pub async fn built(store: &Store, request: &ListBuiltRequest) -> Result<ListBuiltResponse> {
    let page = Sql::new(
        "SELECT id, region, body FROM entities WHERE map_id = $1 AND owner = $2 AND id > $3 ORDER BY id LIMIT $4",
    );
    let page = page.bind(request.map_id).bind(&request.owner).bind(request.after).bind(PAGE_ENTITIES as i64);
    let rows: Vec<(i64, i64, Vec<u8>)> = store.database.read().await?.query(page).await?;
    let next = rows.get(PAGE_ENTITIES - 1).map_or(0, |&(id, ..)| id as u64);
    let built = |(id, region, body): (i64, i64, Vec<u8>)| {
        let row = EntityRow { id: id as u64, body: body.into(), ..Default::default() };
        target(id, region).filter(|_| row.decode_body().is_ok_and(|entity| entity.is_built()))
    };
    Ok(ListBuiltResponse { targets: rows.into_iter().filter_map(built).collect(), next })
}
