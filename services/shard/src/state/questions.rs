//! What a shard must ask the database before a command can run.

use std::collections::BTreeMap;

use worldkeep_api::{
    convert,
    internal::{self, record_command, transfer::Way},
    routes::MapId,
    v1::action::Kind,
};
use worldkeep_world::ids::PlayerId;

use super::{Shard, served::ServedMap};

pub enum Question {
    /// Has a transaction with this key succeeded?
    Key(String),
    /// The command's entity is not in its region. Is it arriving?
    Arrivals,
}

impl Question {
    /// `home` is the map of the command's record.
    pub fn before(
        command: &internal::RecordCommand,
        home: MapId,
        maps: &BTreeMap<MapId, ServedMap>,
    ) -> Option<Self> {
        let (map, target) = match command.kind.as_ref()? {
            record_command::Kind::Inspect(inspect) => (inspect.map_id, inspect.target),
            record_command::Kind::Transfer(transfer) => match transfer.way? {
                Way::FromContainer(target) => (transfer.map_id, Some(target)),
                _ => return None,
            },
            record_command::Kind::Act(act) => {
                let action = act.action.as_ref()?;
                let target = match action.kind.as_ref()? {
                    Kind::Transact(transact) if !transact.key.is_empty() => {
                        return Some(Self::Key(transact.key.clone()));
                    }
                    Kind::Use(each) => each.target,
                    Kind::Place(place) => place.vehicle,
                    Kind::CreateBarricade(create) => create.vehicle,
                    _ => None,
                };
                (if act.map_id == 0 { home } else { act.map_id }, target)
            }
            _ => return None,
        };
        let (target, served) = (convert::target(Some(target?)).ok()?, maps.get(&map)?);
        (served.holding(target.id).is_none() && served.regions.contains_key(&target.region))
            .then_some(Self::Arrivals)
    }
}

impl Shard {
    /// Questions ride in a batch, so they see every write before them. `handle_lookup` gets the answer.
    pub(super) fn ask_database(&mut self, player: &PlayerId, question: Question) {
        match question {
            Question::Key(key) => {
                self.batch.ask().wanted_keys.push(internal::KeyRow {
                    player: player.to_string(),
                    key,
                    ..Default::default()
                });
            }
            Question::Arrivals => self.await_arrivals(player),
        }
    }
}
