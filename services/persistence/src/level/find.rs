//! Finding objects by id, region, sphere and asset (OBJ-5).

use std::collections::BTreeMap;

use tonic::Status;
use worldkeep_api::{
    convert::{self, guid_text},
    routes::MapId,
    v1,
};
use worldkeep_world::{Vec3, content::FIRST_BUILDABLE_ID, editing::Asset, space::RegionId};

use super::{
    assets, list,
    rows::{self, select_rows},
};
use crate::{
    Result,
    database::{Sql, Transaction},
};

const MAX_IDS: usize = 1000;
const DEFAULT_LIMIT: usize = 100;
const MAX_LIMIT: usize = 5000;
/// A larger sphere is cheaper to find in order of id, which stops when the page is full.
const MAX_INDEXED_REGIONS: usize = 256;

/// The square of a difference, in a precision that cannot overflow and is the same on both databases.
macro_rules! square {
    ($a:literal, $b:literal) => {
        concat!(
            "(CAST(",
            $a,
            " AS DOUBLE PRECISION) - ",
            $b,
            ") * (CAST(",
            $a,
            " AS DOUBLE PRECISION) - ",
            $b,
            ")"
        )
    };
}

/// Every condition, after one that picks the index. `id + 0` keeps a planner from walking the map instead.
macro_rules! select_matching {
    ($indexed:literal, $id:literal) => {
        select_rows!(
            "AND ",
            $indexed,
            " AND state = 'present' AND ",
            $id,
            " BETWEEN $2 AND $3 ",
            "AND ($4 < 0 OR region = $4) ",
            "AND ($5 < 0 OR ",
            square!("x", "$6"),
            " + ",
            square!("y", "$7"),
            " + ",
            square!("z", "$8"),
            " <= ",
            square!("$5", "0"),
            ") ",
            "AND ($9 OR ($10 <> '' AND guid = $10) OR (asset = $11 AND ($12 OR guid = ''))) ",
            "ORDER BY ",
            $id,
            " LIMIT (SELECT $13)"
        )
    };
}

/// The names under which the rows of one asset may be stored.
#[derive(Default)]
struct Names {
    guid: String,
    id: Option<u32>,
    /// Whether `id` also matches a row with another GUID.
    whatever_guid: bool,
}

pub async fn find(
    snapshot: &mut Transaction,
    map: MapId,
    request: v1::FindObjectsRequest,
) -> Result<v1::FindObjectsResponse> {
    let limit = if request.limit == 0 { DEFAULT_LIMIT } else { request.limit as usize };
    if limit > MAX_LIMIT || request.ids.len() > MAX_IDS {
        return Err(Status::invalid_argument(format!(
            "ask for at most {MAX_IDS} ids, and a limit of at most {MAX_LIMIT}"
        )));
    }
    let region = request.region.map(|region| convert::region(Some(region))).transpose()?;
    let sphere = request.sphere.map(convert::sphere).transpose()?;
    let asset = request.asset.as_ref().map(convert::read_asset).transpose()?;
    let (names, first_id, last_id) = match asset {
        None => (Names::default(), 0, i64::MAX as u64),
        Some(Asset::Buildable(item)) => {
            (Names { id: Some(item.0), ..Names::default() }, FIRST_BUILDABLE_ID, i64::MAX as u64)
        }
        Some(Asset::Object { guid, legacy_id }) => {
            (names(snapshot, map, guid_text(guid), legacy_id.into()).await?, 0, FIRST_BUILDABLE_ID - 1)
        }
    };
    let (centre, radius) = sphere.map_or((Vec3::ZERO, -1.0), |sphere| (sphere.centre, sphere.radius));
    let matching = |sql: Sql<'static>| {
        let sql: Sql<'_> = sql;
        sql.bind(map)
            .bind(request.first_id.clamp(first_id, i64::MAX as u64))
            .bind(last_id)
            .bind(region.map_or(-1, |region| i64::from(region.index())))
            .bind(radius)
            .bind(centre.x)
            .bind(centre.y)
            .bind(centre.z)
            .bind(asset.is_none())
            .bind(&names.guid)
            .bind(names.id.map_or(-1, i64::from))
            .bind(names.whatever_guid)
            .bind(limit as u64 + 1)
    };
    let near = sphere.map(|sphere| list(sphere.regions().map(RegionId::index)));
    let searches = if !request.ids.is_empty() {
        vec![matching(select_matching!("id {in}($14)", "id + 0")).bind(list(request.ids.iter().copied()))]
    } else if region.is_some() {
        vec![matching(select_matching!("region = $4", "id"))]
    } else if let Some(near) = near.filter(|near| near.len() <= MAX_INDEXED_REGIONS) {
        vec![matching(select_matching!("region {in}($14)", "id + 0")).bind(near)]
    } else if asset.is_some() {
        let by_guid = (!names.guid.is_empty()).then(|| select_matching!("guid = $10", "id"));
        by_guid
            .into_iter()
            .chain(names.id.map(|_| select_matching!("asset = $11", "id")))
            .map(matching)
            .collect()
    } else {
        vec![matching(select_matching!("TRUE", "id"))]
    };

    let mut found = BTreeMap::new();
    for search in searches {
        found.extend(rows::read(snapshot, search).await?.into_iter().map(|row| (row.id, row)));
    }
    let objects =
        found.values().take(limit).filter_map(|row| Some(v1::LevelObject::new(row.object()?, row.version)));
    Ok(v1::FindObjectsResponse {
        objects: objects.collect(),
        next_id: found.keys().nth(limit).copied().unwrap_or(0),
    })
}

/// An old file names a kind only by its id, and a new one may name it only by its GUID.
async fn names(snapshot: &mut Transaction, map: MapId, guid: String, id: u32) -> Result<Names> {
    if guid.is_empty() && id == 0 {
        return Err(Status::invalid_argument("asset needs a guid or an id"));
    }
    let whatever_guid = guid.is_empty();
    let known = assets::both_names(snapshot, map, &guid, id).await?;
    let (guid, id) = known.filter(|(known, _)| whatever_guid || *known == guid).unwrap_or((guid, id));
    Ok(Names { guid, id: (id != 0).then_some(id), whatever_guid })
}
