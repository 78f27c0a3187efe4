//! What a gateway does when maps leave the routes, and what it says of those that have players.

use std::{collections::BTreeSet, time::Duration};

use worldkeep_api::{
    routes::{Channel, MapId, RouteTable},
    v1,
};

use super::{Ask, Hub, Order};

/// A player with no stream is active for this long after a request.
const ACTIVE_FOR: Duration = Duration::from_secs(2);

impl Hub {
    /// Their mirrors then lapse like any that nobody watches.
    pub(super) fn leave_ended_maps(&mut self, previous: &RouteTable) {
        let ended = previous.maps.keys().copied().filter(|map| !self.routes.maps.contains_key(map));
        let ended: BTreeSet<MapId> = ended.collect();
        if ended.is_empty() {
            return;
        }
        ended.iter().for_each(|&map| self.levels.stop_feeding(map));
        for id in self.streams.keys().copied().collect::<Vec<_>>() {
            let named = self.streams[&id].named.iter().copied();
            let left: Vec<Channel> = named.filter(|channel| ended.contains(&channel.key.map)).collect();
            self.unwatch(id, &[], &left);
        }
        for id in self.openers(|open| ended.contains(&open.map)) {
            self.close_container(&id, v1::CloseReason::Destroyed);
        }
        for (id, player) in &mut self.players {
            if player.presence.as_ref().is_some_and(|presence| ended.contains(&presence.map)) {
                // Reading the record has it moved, and tells the player's streams where to.
                player.attached = false;
                self.stalled.insert(id.clone());
            }
        }
    }

    /// The instances that have a connected or active player here.
    pub fn occupied_instances(&self) -> BTreeSet<MapId> {
        if self.routes.worlds().count() == self.routes.maps.len() {
            return BTreeSet::new();
        }
        let present = (self.players.values())
            .filter(|player| !player.followers.is_empty() || self.now < player.last_used + ACTIVE_FOR);
        let maps = present.filter_map(|player| Some(player.presence.as_ref()?.map));
        maps.filter(|&map| self.routes.is_instance(map)).collect()
    }
}

impl Order {
    /// Whether it names a map that has left the routes since this gateway found it there.
    pub(super) fn names_ended_map(&self, routes: &RouteTable) -> bool {
        let named = match &self.ask {
            Ask::Login(login) => Some(login.map_id).filter(|&map| map != 0),
            Ask::Inspect(inspect) => Some(inspect.map_id),
            Ask::Transfer(transfer) => Some(transfer.map_id).filter(|&map| map != 0),
            Ask::Act { map, .. } => *map,
            _ => None,
        };
        named.is_some_and(|map| !routes.maps.contains_key(&map))
    }
}
