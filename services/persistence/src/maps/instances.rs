//! The rows of instances: storing one, listing them, and their idle time.
//!
//! Idle time is counted on the instance's own clock, so it stands still while the instance cannot be played.

use std::collections::BTreeMap;

use tonic::Status;
use worldkeep_api::{
    internal::{self, StoreInstanceRequest},
    names,
    routes::MapId,
    v1::{Instance, MapInfo, Recipe},
};
use worldkeep_world::space::Extent;

use super::evacuation;
use crate::{
    Planner, Result, Store, content,
    database::{Sql, Transaction},
    leases, plans,
    replanning::Replanning,
    routes,
};

/// Gateways name the instances that have players once a second.
const TOUCH_SLACK_MS: i64 = 1500;

/// The instance, unless the request has no content and none is stored yet.
pub async fn store(planner: &Planner, request: StoreInstanceRequest, limit: u32) -> Result<Option<Instance>> {
    names::check_map(&request.name)?;
    let known = admit(&mut planner.database.snapshot().await?, &request, limit, None).await?;
    if known.is_some() || request.content.is_empty() {
        return Ok(known);
    }
    let extent = Extent::from(request.extent.ok_or_else(|| Status::invalid_argument("extent is required"))?);
    let checked = content::check(planner, request.content.to_vec()).await?;

    let mut transaction = planner.write().await?;
    let insert = Sql::new(
        "INSERT INTO maps (name, content_version, content_pieces) VALUES ($1, 1, $2)
         ON CONFLICT DO NOTHING RETURNING id",
    );
    let made = transaction.optional::<(i64,)>(insert.bind(&request.name).bind(checked.pieces())).await?;
    let Some((map,)) = made else {
        // A copy of this request, or another, has just taken the name.
        let known = admit(&mut transaction, &request, limit, None).await?;
        return known.map(Some).ok_or_else(|| Status::unavailable("the name has just changed hands"));
    };
    transaction.execute_together(content::new_world(map, extent)).await?;
    content::write(&mut transaction, map, checked, false).await?;
    let mut change = Replanning::within(planner, transaction).await?;
    // Again, now that neither the home, the pool nor the number of instances can change.
    admit(change.transaction(), &request, limit, Some(map as MapId)).await?;
    let recipe = request.recipe.clone().unwrap_or_default();
    change.execute(row(map, &request, extent, &recipe)).await?;
    change.commit().await?;
    tracing::info!(map = request.name, by = request.creator, "made an instance");
    let stored = list(&mut planner.database.snapshot().await?, &request.name).await?.pop();
    stored.map(Some).ok_or_else(|| Status::not_found(format!("{} was deleted at once", request.name)))
}

/// Refuses what cannot be stored. Returns the instance that the same request made before, if any. `own` is the
/// map that this transaction has made for it.
async fn admit(
    transaction: &mut Transaction,
    request: &StoreInstanceRequest,
    limit: u32,
    own: Option<MapId>,
) -> Result<Option<Instance>> {
    let (name, maps) = (&request.name, routes::maps(transaction).await?);
    if let Some(taken) = maps.iter().find(|map| map.name == *name && Some(map.id) != own) {
        let same = Sql::new("SELECT map_id FROM instances WHERE map_id = $1 AND fingerprint = $2");
        if transaction.optional::<(i64,)>(same.bind(taken.id).bind(&request.fingerprint)).await?.is_some() {
            return Ok(list(transaction, name).await?.pop());
        }
        let other = if taken.is_instance() { "an instance with other settings" } else { "a map" };
        return Err(Status::already_exists(format!("{other} has the name {name} already")));
    }
    match maps.iter().find(|map| map.id == request.home_map_id) {
        None => return Err(Status::not_found("the home map has been wiped or deleted")),
        Some(home) if home.is_instance() => {
            return Err(Status::invalid_argument(format!(
                "{} is an instance, so it cannot be a home",
                home.name
            )));
        }
        Some(_) => {}
    }
    if maps.iter().filter(|map| map.is_instance()).count() >= limit as usize {
        return Err(Status::resource_exhausted(format!(
            "the cluster has as many instances as --max-instances allows, {limit}: delete one, or let one expire"
        )));
    }
    if !leases::live(transaction).await?.iter().any(|shard| shard.map.is_empty() && !shard.draining) {
        return Err(Status::failed_precondition(
            "the pool has no shard to serve an instance: run `worldkeep shard` without --map",
        ));
    }
    Ok(None)
}

fn row<'a>(map: i64, request: &'a StoreInstanceRequest, extent: Extent, recipe: &'a Recipe) -> Sql<'a> {
    let internal::Extent { first, last } = extent.into();
    let insert = Sql::new(
        "INSERT INTO instances (map_id, home, first_region, last_region, idle_ms, creator, fingerprint,
             expedition, generator_version, kit_hash, level_hash,
             build_seed, function_marker_offset, standard_marker_offset, light_offset, host_seed, session_seed)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17)",
    )
    .bind(map)
    .bind(request.home_map_id)
    .bind(first)
    .bind(last)
    .bind(i64::from(request.idle_seconds) * 1000)
    .bind(&request.creator)
    .bind(&request.fingerprint)
    .bind(&recipe.expedition)
    .bind(recipe.generator_version)
    .bind(&recipe.kit_hash)
    .bind(&recipe.level_hash);
    let seeds = [
        recipe.build_seed,
        recipe.function_marker_offset,
        recipe.standard_marker_offset,
        recipe.light_offset,
        recipe.host_seed,
        recipe.session_seed,
    ];
    seeds.into_iter().fold(insert, |insert, seed| insert.bind(i64::from(seed)))
}

type RecipeColumns = (String, i64, String, String, i64, i64, i64, i64, i64, i64);

async fn recipe(transaction: &mut Transaction, map: i64) -> Result<Recipe> {
    let read = Sql::new(
        "SELECT expedition, generator_version, kit_hash, level_hash,
                build_seed, function_marker_offset, standard_marker_offset, light_offset, host_seed, session_seed
         FROM instances WHERE map_id = $1",
    );
    let (expedition, version, kit_hash, level_hash, build, function, standard, light, host, session): RecipeColumns =
        transaction.one(read.bind(map)).await?;
    Ok(Recipe {
        expedition,
        generator_version: version as u32,
        kit_hash,
        build_seed: build as i32,
        function_marker_offset: function as i32,
        standard_marker_offset: standard as i32,
        light_offset: light as i32,
        host_seed: host as i32,
        session_seed: session as i32,
        level_hash,
    })
}

/// The one with this name, or with an empty name all.
pub async fn list(transaction: &mut Transaction, name: &str) -> Result<Vec<Instance>> {
    let rows = Sql::new(
        "SELECT id, name, content_version, home, idle_ms, time_ms - active_ms, creator
         FROM instances JOIN maps ON id = instances.map_id JOIN map_clocks ON id = map_clocks.map_id
         WHERE $1 IN ('', name) ORDER BY id",
    );
    let rows: Vec<(i64, String, i64, i64, i64, i64, String)> = transaction.query(rows.bind(name)).await?;
    let (plans, mut instances) = (plans::read(transaction).await?, Vec::new());
    for (id, name, version, home, idle_ms, idle_for_ms, creator) in rows {
        let map = id as MapId;
        instances.push(Instance {
            map: Some(MapInfo { id: map, name, content_version: version as u64, home_map_id: home as MapId }),
            recipe: Some(recipe(transaction, id).await?),
            idle_seconds: (idle_ms / 1000) as u32,
            idle_for_seconds: ((idle_for_ms - TOUCH_SLACK_MS).max(0) / 1000) as u32,
            players: evacuation::count(transaction, map).await?,
            shard: plans.get(&map).and_then(|plan| plan.placement.runs.first()).map_or(0, |run| run.lease),
            creator,
        });
    }
    Ok(instances)
}

/// By instance.
pub async fn extents(transaction: &mut Transaction) -> Result<BTreeMap<MapId, Extent>> {
    let rows = Sql::new("SELECT map_id, first_region, last_region FROM instances");
    let entry = |(map, first, last): (i64, i64, i64)| {
        (map as MapId, internal::Extent { first: first as u32, last: last as u32 }.into())
    };
    Ok(transaction.query(rows).await?.into_iter().map(entry).collect())
}

/// The whole world, unless the map is an instance.
pub async fn extent(transaction: &mut Transaction, map: MapId) -> Result<Extent> {
    let row = Sql::new("SELECT first_region, last_region FROM instances WHERE map_id = $1");
    let row: Option<(i64, i64)> = transaction.optional(row.bind(map)).await?;
    let extent =
        |(first, last): (i64, i64)| Extent::from(internal::Extent { first: first as u32, last: last as u32 });
    Ok(row.map_or(Extent::WORLD, extent))
}

/// A row that is locked is being touched by another gateway, or deleted.
pub async fn touch(store: &Store, maps: &[MapId]) -> Result<()> {
    let touch = Sql::new(
        "UPDATE instances SET active_ms = (SELECT time_ms FROM map_clocks WHERE map_id = instances.map_id)
         WHERE map_id IN (SELECT map_id FROM instances WHERE map_id {in}($1) {skip_locked})",
    );
    let mut transaction = store.write().await?;
    transaction.execute(touch.bind(Vec::from_iter(maps.iter().copied().map(i64::from)))).await?;
    transaction.commit().await
}

/// With their names. An outage moves a clock on by a lease period at most, in which nobody could touch it.
pub async fn expired(store: &Store) -> Result<Vec<(MapId, String)>> {
    let due = Sql::new(
        "SELECT id, name FROM instances JOIN maps ON id = instances.map_id JOIN map_clocks ON id = map_clocks.map_id
         WHERE time_ms > active_ms + idle_ms + $1 ORDER BY id",
    );
    let due = due.bind(store.lease_period_ms() + TOUCH_SLACK_MS);
    let rows: Vec<(i64, String)> = store.database.read().await?.query(due).await?;
    Ok(rows.into_iter().map(|(map, name)| (map as MapId, name)).collect())
}
