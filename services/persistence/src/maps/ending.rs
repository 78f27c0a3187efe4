//! Beginning an ending, and saying how far it has come.

use tonic::Status;
use worldkeep_api::{
    internal::{EndMapRequest, end_map_request},
    names,
    routes::MapId,
    v1::{MapEnding, MapInfo},
};
use worldkeep_world::space::Extent;

use super::{evacuation, tables};
use crate::{
    Planner, Result, Store, content,
    database::{Sql, Transaction},
    replanning::Replanning,
    routes,
};

const WIPED: &str = "wiped";
const DELETED: &str = "deleted";
const NAMED_MAPS: usize = 20;

pub struct Order {
    pub map: MapId,
    pub name: String,
    /// Who asked; empty for an expiry.
    pub subject: String,
    pub way: Way,
}

pub enum Way {
    /// `move_to` is empty for the only other map.
    Delete {
        move_to: String,
    },
    Wipe {
        keep_inventories: bool,
    },
    DeleteInstance,
    Expire,
}

impl TryFrom<EndMapRequest> for Order {
    type Error = Status;

    fn try_from(EndMapRequest { map_id, name, subject, way }: EndMapRequest) -> Result<Self> {
        names::check_map(&name)?;
        let way = match way.ok_or_else(|| Status::invalid_argument("way is required"))? {
            end_map_request::Way::MoveTo(move_to) => Way::Delete { move_to },
            end_map_request::Way::WipeKeepingInventories(keep_inventories) => Way::Wipe { keep_inventories },
            end_map_request::Way::AsInstance(_) => Way::DeleteInstance,
        };
        Ok(Self { map: map_id, name, subject, way })
    }
}

impl Order {
    pub fn no_such_map(&self) -> Status {
        Status::not_found(format!("there is no map {} with the id {}", self.name, self.map))
    }

    fn cause(&self) -> &'static str {
        match self.way {
            Way::Delete { .. } | Way::DeleteInstance => DELETED,
            Way::Wipe { .. } => WIPED,
            Way::Expire => "expired",
        }
    }
}

/// Does nothing if there is no such map, which another caller may just have ended.
pub async fn begin(planner: &Planner, order: &Order) -> Result<()> {
    let mut transaction = planner.write().await?;
    // This waits for an import into the map, and leaves nothing for a later one to lock.
    let remove = Sql::new(
        "DELETE FROM maps WHERE id = $1 AND name = $2 RETURNING content_version, content_pieces, spawns",
    );
    let Some(row) = transaction.optional(remove.bind(order.map).bind(&order.name)).await? else {
        return Ok(());
    };
    // Before the cluster's row, which an instance's own ending locks after its map's.
    let instances = Sql::new(
        "SELECT id FROM maps WHERE id IN (SELECT map_id FROM instances WHERE home = $1) ORDER BY id {lock}",
    );
    transaction.query::<(i64,)>(instances.bind(order.map)).await?;
    let home = Sql::new("SELECT home FROM instances WHERE map_id = $1").bind(order.map);
    let home = transaction.optional::<(i64,)>(home).await?.map(|(home,)| home as MapId);
    let refuse = |cause: &str| Err(Status::failed_precondition(format!("{} {cause}", order.name)));
    let renewed = match (&order.way, home) {
        (Way::Wipe { .. }, Some(_)) => return refuse("is an instance, which can be deleted but not wiped"),
        (Way::DeleteInstance, None) => return refuse("is not an instance"),
        (Way::Wipe { .. }, None) => Some(renew(&mut transaction, order, row).await?),
        _ => None,
    };

    // Last, so that a large map does not hold up shards that join or fail.
    let mut change = Replanning::within(planner, transaction).await?;
    let transaction = change.transaction();
    if let Some(renewed) = renewed {
        let hooks = Sql::new("UPDATE hooks SET map_id = $2 WHERE map_id = $1");
        transaction.execute(hooks.bind(order.map).bind(renewed)).await?;
    }
    let maps = routes::maps(transaction).await?;
    let successor = match &order.way {
        Way::Delete { move_to } if home.is_none() || !move_to.is_empty() => choose_successor(&maps, move_to)?,
        _ => renewed.or(home).unwrap_or_default(),
    };
    let strips = matches!(order.way, Way::Wipe { keep_inventories: false });
    let instances = maps.iter().filter(|map| map.home_map_id == order.map);
    let ended = instances.map(|map| (map.id, map.name.as_str(), DELETED));
    for (map, name, cause) in
        ended.chain([(order.map, order.name.as_str(), order.cause())]).collect::<Vec<_>>()
    {
        let players = evacuation::count(transaction, map).await?;
        let insert = Sql::new(
            "INSERT INTO endings (map_id, name, cause, subject, began_unix_ms, ended_with, successor, strips, players,
                                  time_ms)
             VALUES ($1, $2, $3, $4, {now}, $5, $6, $7, $8, (SELECT time_ms FROM map_clocks WHERE map_id = $1))",
        );
        let insert = insert.bind(map).bind(name).bind(cause).bind(&order.subject).bind(order.map);
        let mut statements = tables::unroute(map);
        statements.push(insert.bind(successor).bind(strips).bind(players));
        transaction.execute_together(statements).await?;
    }
    // Players who are still on their way to this map share the lot of those who are on it.
    let redirect = Sql::new(
        "UPDATE endings SET successor = $2, strips = strips OR $3 WHERE NOT finished AND successor = $1",
    );
    transaction.execute(redirect.bind(order.map).bind(successor).bind(strips)).await?;
    change.commit().await?;
    tracing::info!(map = order.name, id = order.map, by = order.subject, "a map was {}", order.cause());
    Ok(())
}

/// Makes the map that takes a wiped one's place, from the old one's row.
async fn renew(transaction: &mut Transaction, order: &Order, row: (i64, i64, Vec<u8>)) -> Result<MapId> {
    let (version, pieces, spawns) = row;
    let insert = Sql::new(
        "INSERT INTO maps (name, content_version, content_pieces, spawns) VALUES ($1, $2, $3, $4) RETURNING id",
    );
    let (id,): (i64,) =
        transaction.one(insert.bind(&order.name).bind(version).bind(pieces).bind(&spawns[..])).await?;
    transaction.execute_together(content::new_world(id, Extent::WORLD)).await?;
    for statement in tables::carry_over(order.map, id as MapId) {
        transaction.execute(statement).await?;
    }
    // The structures that buildables were made from go with the old world, so the new one places its own.
    // One that was given back is a player's, and must not come again.
    let standing = Sql::new(
        "UPDATE level_objects SET adopt_only = (state = 'dormant') WHERE map_id = $1 AND entity > 0",
    );
    transaction.execute(standing.bind(id)).await?;
    Ok(id as MapId)
}

/// `others` are all maps but the one that ends. 0 if there is none to go to.
fn choose_successor(others: &[MapInfo], named: &str) -> Result<MapId> {
    let worlds: Vec<_> = others.iter().filter(|map| !map.is_instance()).collect();
    let names = || Vec::from_iter(worlds.iter().take(NAMED_MAPS).map(|map| map.name.as_str())).join(", ");
    match (&worlds[..], worlds.iter().find(|map| map.name == named)) {
        (_, Some(map)) => Ok(map.id),
        ([], None) if named.is_empty() => Ok(0),
        ([only], None) if named.is_empty() => Ok(only.id),
        ([], None) => Err(Status::invalid_argument("there is no other map to move its players to")),
        (_, None) => Err(Status::invalid_argument(format!(
            "name the map that its players are to move to, one of: {}",
            names()
        ))),
    }
}

/// Map, name, cause, successor, players, destroyed items, finished.
type Columns = (i64, String, String, i64, i64, i64, bool);

/// `None` if the map has not ended.
pub async fn report(store: &Store, order: &Order) -> Result<Option<MapEnding>> {
    let mut snapshot = store.database.snapshot().await?;
    let together = Sql::new(
        "SELECT map_id, name, cause, successor, players, destroyed_items, finished FROM endings
         WHERE map_id = $1 OR ended_with = $1",
    );
    let rows: Vec<Columns> = snapshot.query(together.bind(order.map)).await?;
    let own = rows.iter().find(|row| row.0 == i64::from(order.map) && row.1 == order.name);
    let Some((_, name, cause, successor, ..)) = own else { return Ok(None) };
    if (cause == WIPED) != (order.cause() == WIPED) {
        return Err(Status::not_found(format!(
            "the map {name} with the id {} was {cause} meanwhile",
            order.map
        )));
    }
    let maps = routes::maps(&mut snapshot).await?;
    let mut report = MapEnding {
        map_id: order.map,
        successor: maps.into_iter().find(|map| i64::from(map.id) == *successor),
        instances: rows.len() as u32 - 1,
        finished: true,
        ..Default::default()
    };
    for &(map, _, _, _, players, destroyed_items, finished) in &rows {
        report.players += players as u64;
        report.destroyed_items += destroyed_items as u64;
        if !finished {
            report.finished = false;
            report.waiting_players += evacuation::count(&mut snapshot, map as MapId).await?;
        }
    }
    Ok(Some(report))
}
