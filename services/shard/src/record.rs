//! A player's record: all that moves between shards with them.

use bytes::Bytes;
use prost::Message;
use worldkeep_api::{
    convert::{self, held_items, page_sizes},
    internal,
    names::SERVER_RECORD_PREFIX,
    routes::MapId,
    stored::{self, StoredError},
    v1,
};
use worldkeep_world::{
    content::Size,
    effects::{Effects, Place},
    item::Item,
    player::{Player, Pose},
    time::MapTime,
};

use crate::senders::Senders;

/// The fields are those of `StoredRecord`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub player: Player,
    pub map: MapId,
    pub version: u64,
    pub session: u64,
    pub placement: u64,
    pub pose_time: MapTime,
    pub senders: Senders,
    pub gateways: Vec<u64>,
    pub login: u64,
    pub way_back: Option<(MapId, Pose)>,
    pub dismissal: String,
    pub last_ban: u64,
    pub confiscated: Option<Item>,
}

/// What an action can change without saying so in its effects.
#[derive(PartialEq)]
pub struct Outline {
    status: v1::PlayerStatus,
    pages: [Size; 7],
    placement: u64,
}

impl Record {
    /// `None` for a row that was made but never written.
    pub fn decode(id: &str, bytes: Bytes) -> Result<Option<Self>, StoredError> {
        let Some(stored) = stored::decode_record(bytes)? else { return Ok(None) };
        Ok(Some(Self {
            player: stored.player(if id.starts_with(SERVER_RECORD_PREFIX) { "" } else { id })?,
            map: stored.map_id,
            version: stored.version,
            session: stored.session,
            placement: stored.placement,
            pose_time: MapTime(stored.pose_time_ms),
            senders: Senders::new(stored.senders, stored.sequence_floor),
            gateways: stored.gateways,
            login: stored.login,
            way_back: stored.way_back.and_then(|back| Some((back.map_id, convert::pose(back.pose).ok()?))),
            dismissal: stored.dismissal,
            last_ban: stored.last_ban,
            confiscated: stored.confiscated.map(internal::StoredItem::into_item).transpose()?,
        }))
    }

    pub fn row(&self, player: &str) -> internal::RecordRow {
        let stored = internal::StoredRecord {
            map_id: self.map,
            version: self.version,
            session: self.session,
            placement: self.placement,
            pose_time_ms: self.pose_time.0,
            sequence_floor: self.senders.floor,
            gateways: self.gateways.clone(),
            login: self.login,
            way_back: (self.way_back)
                .map(|(map_id, pose)| internal::StoredWayBack { map_id, pose: Some(pose.into()) }),
            dismissal: self.dismissal.clone(),
            last_ban: self.last_ban,
            confiscated: self.confiscated.as_ref().map(internal::StoredItem::loose),
            ..(&self.player).into()
        };
        let mut record =
            Vec::with_capacity(self.senders.encoded_bytes() + self.player.estimated_bytes() + 128);
        stored.encode_raw(&mut record);
        self.senders.encode(&mut record);
        let position = Some(self.player.pose.position.into());
        internal::RecordRow {
            player: player.to_owned(),
            map_id: self.map,
            version: self.version,
            position,
            record: record.into(),
        }
    }

    /// Puts the player somewhere, overruling whatever position a gateway holds.
    pub fn place(&mut self, pose: Pose, time: MapTime) {
        self.player.pose = pose;
        self.pose_time = time;
        self.placement += 1;
    }

    pub fn view(&self, player: &str, sender: &str, time: Option<MapTime>) -> internal::RecordView {
        internal::RecordView {
            player: Some(v1::Player {
                id: player.to_owned(),
                version: self.version,
                map_id: self.map,
                pose: Some(self.player.pose.into()),
                status: Some((&self.player).into()),
                pages: page_sizes(&self.player.inventory),
                items: held_items(&self.player.inventory).map(|(_, held)| held()).collect(),
            }),
            session: self.session,
            placement: self.placement,
            pose_age_ms: time.map_or(0, |time| time.0.saturating_sub(self.pose_time.0)),
            next_sequence: self.senders.next_sequence(sender),
            recent: self.senders.recent(sender),
            dismissal: self.dismissal.clone(),
        }
    }

    pub fn outline(&self) -> Outline {
        let pages = self.player.inventory.pages.each_ref().map(|page| page.size);
        Outline { status: (&self.player).into(), pages, placement: self.placement }
    }

    /// Raises the version and says what followers must do to reach it, unless they would see no change.
    pub fn advance(&mut self, player: &str, before: &Outline, effects: &Effects) -> Option<v1::PlayerChange> {
        let own = effects.moves.iter().filter(|step| step.from == Place::Player || step.to == Place::Player);
        let mut touched: Vec<u64> = own.map(|step| step.item.0).collect();
        let after = self.outline();
        if touched.is_empty() && after == *before {
            return None;
        }
        touched.sort_unstable();
        touched.dedup();
        let kept =
            held_items(&self.player.inventory).filter(|(item, _)| touched.binary_search(&item.id.0).is_ok());
        let (mut kept, placed): (Vec<u64>, Vec<_>) = kept.map(|(item, held)| (item.id.0, held())).unzip();
        kept.sort_unstable();
        touched.retain(|id| kept.binary_search(id).is_err());
        self.version += 1;
        Some(v1::PlayerChange {
            player: player.to_owned(),
            version: self.version,
            removed: touched,
            placed,
            pages: if after.pages == before.pages { Vec::new() } else { page_sizes(&self.player.inventory) },
            status: (after.status != before.status).then_some(after.status),
            pose: (after.placement != before.placement).then(|| self.player.pose.into()),
            pickup_gesture: effects.pickup_gesture,
        })
    }

    /// The notice of the current version. Without `change`, followers must read the record again.
    pub fn notice(&self, player: &str, change: Option<&v1::PlayerChange>) -> internal::RecordChange {
        internal::RecordChange {
            player: player.to_owned(),
            version: self.version,
            session: self.session,
            placement: self.placement,
            map_id: self.map,
            pose: Some(self.player.pose.into()),
            change: change.map(Message::encode_to_vec).unwrap_or_default().into(),
            dismissal: self.dismissal.clone(),
        }
    }
}
