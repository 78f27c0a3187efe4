//! Reads the requests that unary calls and streams have in common.

use tonic::Status;
use worldkeep_api::{
    convert::{self, Request},
    routes::{RegionKey, RouteTable},
    v1,
};
use worldkeep_runtime::auth::Role;
use worldkeep_world::action::{Action, Step};

use super::caller::Caller;
use crate::hub::{Actor, Ask, Follow, Interest};

/// The most entries in one list of a request.
const MAX_ENTRIES: usize = 16_384;

pub fn check_length<T>(field: &str, list: &[T]) -> Result<(), Status> {
    match list.len() {
        ..=MAX_ENTRIES => Ok(()),
        length => {
            Err(Status::invalid_argument(format!("{field} may have {MAX_ENTRIES} entries, not {length}")))
        }
    }
}

/// The map with this name, or the only one.
pub fn map<'a>(routes: &'a RouteTable, name: &str) -> Result<&'a v1::MapInfo, Status> {
    let maps = || routes.maps.values().map(|route| &route.info);
    let names = || maps().take(20).map(|map| map.name.as_str()).collect::<Vec<_>>().join(", ");
    match (maps().find(|map| map.name == name || name.is_empty()), routes.maps.len()) {
        (_, 0) => Err(Status::failed_precondition(
            "the cluster has no map yet: import one with `worldkeep import map`",
        )),
        (_, 2..) if name.is_empty() => {
            Err(Status::invalid_argument(format!("name one of the cluster's maps: {}", names())))
        }
        (Some(map), _) => Ok(map),
        (None, _) => Err(Status::not_found(format!("there is no such map; the cluster has {}", names()))),
    }
}

pub fn regions(
    routes: &RouteTable,
    map_name: &str,
    regions: &[v1::Region],
) -> Result<Vec<RegionKey>, Status> {
    check_length("regions", regions)?;
    if regions.is_empty() {
        return Ok(Vec::new());
    }
    let map = map(routes, map_name)?.id;
    regions.iter().map(|&region| Ok(RegionKey { map, region: convert::region(Some(region))? })).collect()
}

pub fn report(caller: &Caller, request: &v1::MoveRequest) -> Result<(Actor, Ask), Status> {
    Ok((caller.actor(&request.player, request.session)?, Ask::Move(convert::pose(request.pose)?)))
}

pub fn act(caller: &Caller, routes: &RouteTable, request: v1::ActRequest) -> Result<(Actor, Ask), Status> {
    let (actor, on_map) = match caller.own_record(&request.player) {
        Some(actor) => (actor, true),
        None => (caller.actor(&request.player, request.session)?, false),
    };
    let (action, keyed) = match convert::read_action(request.action.as_ref())? {
        Request::Rule { action, key } => (Some(action), !key.is_empty()),
        Request::Teleport(_) => (None, false),
    };
    if !action.as_ref().is_some_and(players_may_ask) {
        caller.require(&[Role::GameServer], "ask for this action")?;
    }
    if on_map && !action.as_ref().is_some_and(only_spawns) {
        return Err(Status::invalid_argument("player is missing: only a transaction of spawns needs none"));
    }
    let map = if on_map { Some(map(routes, &request.map)?.id) } else { None };
    let pose = request.pose.map(|pose| convert::pose(Some(pose))).transpose()?;
    Ok((
        actor,
        Ask::Act {
            sequence: request.sequence,
            message: request.action.unwrap_or_default(),
            action,
            keyed,
            pose,
            map,
        },
    ))
}

fn players_may_ask(action: &Action) -> bool {
    match action {
        Action::Drop { landing, .. } => landing.is_none(),
        Action::Take { .. } | Action::Move { .. } | Action::Swap { .. } | Action::Merge { .. } => true,
        Action::Wear { .. } | Action::TakeOff { .. } => true,
        Action::Die { .. } | Action::Respawn { .. } | Action::SetStatus { .. } | Action::Transact { .. } => {
            false
        }
    }
}

fn only_spawns(action: &Action) -> bool {
    matches!(action, Action::Transact { steps } if steps.iter().all(|step| matches!(step, Step::Spawn { .. })))
}

pub fn interest(caller: &Caller, routes: &RouteTable, request: v1::WatchRequest) -> Result<Interest, Status> {
    if !request.regions.is_empty() {
        caller.require(&[Role::GameServer, Role::Editor, Role::Operator], "watch regions by name")?;
    }
    check_length("players", &request.players)?;
    if let Some(cursor) = &request.cursor {
        check_length("cursor.regions", &cursor.regions)?;
    }
    let follow = |follow: &v1::Follow| {
        caller.check_session(follow.session)?;
        Ok(Follow {
            player: caller.player(&follow.player)?,
            session: follow.session,
            with_regions: !follow.without_regions,
        })
    };
    Ok(Interest {
        players: request.players.iter().map(follow).collect::<Result<_, Status>>()?,
        regions: regions(routes, &request.map, &request.regions)?,
        cursor: request.cursor,
    })
}
