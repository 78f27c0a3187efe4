//! Open containers: who is told what is in them, and when they close.

use worldkeep_api::{
    convert,
    internal::{self, notice, reply},
    routes::{MapId, RegionKey},
    v1,
};
use worldkeep_world::{
    action::{Action, Verb},
    content::Role,
    effects::{CloseReason, Closed},
    entity::{Body, Target},
    ids::EntityId,
    packed,
    player::Open,
};

use super::{Origin, ReplyTo, Shard, batch::Author};
use crate::record::Record;

/// The gateway that renews a player's lock.
pub struct Viewer {
    container: EntityId,
    origin: Origin,
    /// The gateway has not heard from the player lately, so they block nobody.
    silent: bool,
}

impl Shard {
    /// A player's page 7, if it is open on this shard. The gateway that asked renews its lock from now on.
    pub(super) fn show_container(&mut self, record: &Record, origin: Origin) -> Option<v1::Container> {
        let (player, served) = (&record.player, self.maps.get_mut(&record.map)?);
        let open = player.open.as_ref()?;
        let target = Target { region: served.holding(open.target.id)?, id: open.target.id };
        let container = v1::Container {
            virtual_storage: open.virtual_storage.clone().unwrap_or_default(),
            ..v1::Container::new(&player.id, target, player.container(&served.entities)?)
        };
        if open.virtual_storage.is_none() {
            served.viewers.insert(player.id.clone(), Viewer { container: target.id, origin, silent: false });
        }
        let position = served.entities.position_of(target.id).map(Into::into);
        let opened = internal::Opened {
            container: Some(container.clone()),
            map_id: record.map,
            position,
            session: record.session,
        };
        self.batch.notify(origin, notice::Kind::Opened(opened));
        Some(container)
    }

    /// Closes what a player has open. The error is the region whose holder must do that.
    pub(super) fn close_container(&mut self, record: &mut Record, origin: Origin) -> Result<(), RegionKey> {
        let Some(open) = record.player.open.clone() else { return Ok(()) };
        let key = RegionKey { map: record.map, region: open.target.region };
        let here = self.maps.get(&key.map).is_some_and(|served| {
            served.holding(open.target.id).is_some() || served.regions.contains_key(&key.region)
        });
        if !here {
            return Err(key);
        }
        let effects = self.run_rule(key.map, None, |context, _| {
            worldkeep_world::act(context, &mut record.player, None, &Action::Close)
        });
        let effects = effects.expect("closing is never refused");
        if effects.closed.is_empty() {
            // It had no lock, or none any more, but the gateway may still show it.
            let closed = Closed {
                container: open.target.id,
                player: record.player.id.clone(),
                reason: CloseReason::Released,
            };
            self.batch.notify(origin, notice::Kind::ContainerClosed((&closed).into()));
        }
        self.write_effects(key.map, None, Author::default(), &effects);
        Ok(())
    }

    /// A lock does not move with its region. So that an action on page 7 outlives a move or a failover,
    /// the container is opened again for it, with all the checks of opening.
    pub(super) fn reopen_if_lapsed(&mut self, record: &mut Record, target: Target) {
        let is_free = self.served(record.map).entities.opener(target.id).is_none();
        let lapsed =
            |open: &mut Open| is_free && open.target.id == target.id && open.virtual_storage.is_none();
        let Some(open) = record.player.open.take_if(lapsed) else { return };
        let action = Action::Use { target, verb: Verb::Open { quick_grab: false } };
        let region = Some(target.region);
        match self.run_rule(record.map, region, |context, region| {
            worldkeep_world::act(context, &mut record.player, region, &action)
        }) {
            Ok(effects) => self.write_effects(record.map, region, Author::default(), &effects),
            Err(_) => record.player.open = Some(open),
        }
    }

    /// Only a trunk that is really still open keeps a player from opening something else (STORE-4).
    pub(super) fn check_trunk(&mut self, record: &mut Record, renewing: u64) {
        let Some((open, served)) = record.player.open.as_mut().zip(self.maps.get(&record.map)) else {
            return;
        };
        open.is_trunk &= match served.holding(open.target.id) {
            Some(_) => served.entities.opener(open.target.id) == Some(&record.player.id),
            None => renewing == open.target.id.0,
        };
    }

    /// Ends the lock of a container whose opener has gone silent, and says whether there was one.
    pub(super) fn displace_silent_opener(&mut self, map: MapId, container: EntityId) -> bool {
        let served = self.served(map);
        let silent = served
            .entities
            .opener(container)
            .and_then(|opener| served.viewers.get(opener))
            .is_some_and(|viewer| viewer.silent);
        if silent {
            self.unlock(map, container, CloseReason::Lapsed);
        }
        silent
    }

    pub(super) fn renew(&mut self, origin: Origin, renew: internal::Renew) {
        let (container, player) = (EntityId(renew.container), renew.player.as_str());
        let served = self.maps.get_mut(&renew.map_id).filter(|served| served.holding(container).is_some());
        let reason = match (served, renew.position) {
            (Some(served), Some(position)) => {
                let (map, now) = (
                    served.map.as_ref().expect("entities come after the content"),
                    served.clock.time(self.now),
                );
                match served.entities.renew(map, container, player, position.into(), now) {
                    Ok(()) => {
                        served
                            .viewers
                            .insert(player.into(), Viewer { container, origin, silent: renew.silent });
                        return;
                    }
                    Err(reason) => reason,
                }
            }
            // Another gateway may have taken the lock over for the same player.
            (Some(served), None)
                if served
                    .viewers
                    .get(player)
                    .is_some_and(|viewer| viewer.origin.gateway == origin.gateway) =>
            {
                served.entities.release(container, player);
                CloseReason::Released
            }
            (Some(_), None) => return,
            (None, _) => CloseReason::Lapsed,
        };
        let closed = Closed { container, player: player.into(), reason };
        if self.announce_closed(renew.map_id, &closed) != Some(origin) {
            self.batch.notify(origin, notice::Kind::ContainerClosed((&closed).into()));
        }
    }

    pub(super) fn unlock(&mut self, map: MapId, container: EntityId, reason: CloseReason) {
        let entities = &mut self.served(map).entities;
        if let Some(player) = entities.opener(container).cloned() {
            entities.release(container, &player);
            self.announce_closed(map, &Closed { container, player, reason });
        }
    }

    pub(super) fn unlock_region(&mut self, key: RegionKey) {
        let entities = &self.served(key.map).entities;
        let open: Vec<EntityId> = entities
            .in_region(key.region)
            .map(|entity| entity.id)
            .filter(|&id| entities.opener(id).is_some())
            .collect();
        open.into_iter().for_each(|container| self.unlock(key.map, container, CloseReason::Lapsed));
    }

    /// Returns who was told.
    pub(super) fn announce_closed(&mut self, map: MapId, closed: &Closed) -> Option<Origin> {
        let viewers = &mut self.maps.get_mut(&map)?.viewers;
        let origin =
            viewers.get(&closed.player).filter(|viewer| viewer.container == closed.container)?.origin;
        viewers.remove(&closed.player);
        self.batch.notify(origin, notice::Kind::ContainerClosed(closed.into()));
        Some(origin)
    }

    pub(super) fn inspect(&mut self, to: ReplyTo, inspect: internal::Inspect) {
        let target = match convert::target(inspect.target) {
            Ok(target) => target,
            Err(invalid) => return self.fail(to, invalid.into()),
        };
        let key = RegionKey { map: inspect.map_id, region: target.region };
        if self.routes.is_beyond(key) {
            return self
                .fail(to, tonic::Status::not_found(format!("the instance has no region {}", key.region)));
        }
        if !self.prepare(key) {
            return self.bounce_to(to, key);
        }
        let now = self.map_time(key.map).expect("a prepared region's map is served");
        let served = &self.maps[&key.map];
        let (Some(region), Some(entity), Some(map)) =
            (served.holding(target.id), served.entities.get(target.id), &served.map)
        else {
            return self.fail(
                to,
                tonic::Status::not_found(format!("region {} has no entity {}", target.region, target.id.0)),
            );
        };
        let (catalogue, mut entity) = (&map.content().catalogue, entity.clone());
        let role = catalogue.items.get(&entity.asset).and_then(|kind| Some(&kind.barricade.as_ref()?.role));
        if let (Body::Generator(generator), Some(Role::Generator(kind))) = (&mut entity.body, role) {
            *generator = generator.at(kind, now);
        }
        let opener = served.entities.opener(target.id).map_or("", |opener| opener);
        let packed = packed::pack_state(&entity, catalogue, now);
        let response = v1::GetEntityResponse {
            entity: Some(served.show(&entity)),
            contents: entity
                .contents()
                .map(|page| v1::Container::new(opener, Target { region, ..target }, page)),
            packing_error: packed.as_ref().err().map(ToString::to_string).unwrap_or_default(),
            packed_state: packed.unwrap_or_default().into(),
        };
        self.batch.reply(to, reply::Kind::Entity(Box::new(response)));
    }
}
