//! Reads the requests that unary calls and streams have in common.

use tonic::Status;
use worldkeep_api::{
    convert::{self, Request},
    routes::{Channel, RegionKey, RouteTable},
    v1,
};
use worldkeep_runtime::auth::Role;
use worldkeep_world::action::{Action, Verb};

use super::caller::Caller;
use crate::hub::{Actor, Ask, Follow, Interest, MAX_OBJECT_RANGE};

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

/// The map with this name, or the only one that is not an instance.
pub fn map<'a>(routes: &'a RouteTable, name: &str) -> Result<&'a v1::MapInfo, Status> {
    let names = || routes.worlds().take(20).map(|map| map.name.as_str()).collect::<Vec<_>>().join(", ");
    let mut worlds = routes.worlds();
    match (worlds.next(), name.is_empty()) {
        (None, _) => Err(Status::failed_precondition(
            "the cluster has no map yet: import one with `worldkeep import map`",
        )),
        (Some(only), true) if worlds.next().is_none() => Ok(only),
        (_, true) => Err(Status::invalid_argument(format!("name one of the cluster's maps: {}", names()))),
        (_, false) => (routes.maps.values().map(|route| &route.info).find(|map| map.name == name))
            .ok_or_else(|| Status::not_found(format!("there is no such map; the cluster has {}", names()))),
    }
}

/// The items and the entities of each region.
pub fn regions(routes: &RouteTable, map_name: &str, regions: &[v1::Region]) -> Result<Vec<Channel>, Status> {
    check_length("regions", regions)?;
    if regions.is_empty() {
        return Ok(Vec::new());
    }
    let map = map(routes, map_name)?.id;
    let mut channels = Vec::new();
    for &region in regions {
        let key = RegionKey { map, region: convert::region(Some(region))? };
        channels.extend(Channel::LAYERS.map(|layer| Channel { key, layer }));
    }
    Ok(channels)
}

pub fn report(caller: &Caller, request: &v1::MoveRequest) -> Result<(Actor, Ask), Status> {
    Ok((caller.actor(&request.player, request.session)?, Ask::Move(convert::pose(request.pose)?)))
}

pub fn act(caller: &Caller, routes: &RouteTable, request: v1::ActRequest) -> Result<(Actor, Ask), Status> {
    let (action, keyed) = match convert::read_action(request.action.as_ref())? {
        Request::Rule { action, key } => (Some(action), !key.is_empty()),
        Request::Teleport(_) => (None, false),
    };
    let on_map = request.player.is_empty() && !caller.is_player();
    let roles: &[Role] = match &action {
        Some(action) if action.is_a_players() => &[Role::Player, Role::GameServer],
        Some(Action::Use { verb: Verb::SetPowerOverride { .. }, .. }) if on_map => {
            &[Role::GameServer, Role::Operator]
        }
        _ => &[Role::GameServer],
    };
    caller.require(roles, "ask for this action")?;
    let actor = match &action {
        _ if !on_map => caller.actor(&request.player, request.session)?,
        _ if action.as_ref().is_none_or(Action::needs_player) => {
            return Err(Status::invalid_argument("player is missing, and this action needs one"));
        }
        _ if request.sequence != 0 || keyed => caller.own_record(),
        Some(Action::Use { target, .. }) => caller.without_record(target.id.0),
        _ => caller.without_record(0),
    };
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

pub fn interest(caller: &Caller, routes: &RouteTable, request: v1::WatchRequest) -> Result<Interest, Status> {
    if !request.regions.is_empty() {
        caller.require(&[Role::GameServer, Role::Editor, Role::Operator], "watch regions by name")?;
    }
    check_length("players", &request.players)?;
    if let Some(cursor) = &request.cursor {
        check_length("cursor.regions", &cursor.regions)?;
    }
    let object_range = u16::try_from(request.object_range)
        .ok()
        .filter(|&range| range <= MAX_OBJECT_RANGE)
        .ok_or_else(|| {
            Status::invalid_argument(format!(
                "object_range must be at most {MAX_OBJECT_RANGE}, not {}",
                request.object_range
            ))
        })?;
    let follow = |follow: &v1::Follow| {
        caller.check_session(follow.session)?;
        Ok(Follow {
            player: caller.player(&follow.player)?,
            session: follow.session,
            with_regions: !follow.without_regions,
            object_range,
        })
    };
    Ok(Interest {
        players: request.players.iter().map(follow).collect::<Result<_, Status>>()?,
        regions: regions(routes, &request.map, &request.regions)?,
        cursor: request.cursor,
        object_range,
        keeps_objects: request.keeps_objects,
    })
}
