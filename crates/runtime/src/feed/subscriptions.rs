//! What a feed knows of each region, and whom it must ask. It does no I/O.

use std::collections::{BTreeMap, BTreeSet};

use prost::Message;
use worldkeep_api::{
    internal::{self, command, notice},
    routes::{Channel, LeaseId, RegionKey, RouteTable},
    v1,
};

use super::Update;

pub type Commands = BTreeMap<LeaseId, Vec<command::Kind>>;

#[derive(Default)]
pub struct Subscriptions {
    timeline: u64,
    regions: BTreeMap<RegionKey, Region>,
    /// Regions that have a holder, which must be asked.
    unasked: BTreeSet<RegionKey>,
}

#[derive(Default)]
struct Region {
    followed_since: u64,
    holder: Option<LeaseId>,
    version: u64,
    /// 0 until the first snapshot.
    epoch: u64,
    /// Whether the holder has answered, so that its changes follow from `version`.
    live: bool,
    /// The pieces so far of a snapshot, as one with the number of the last.
    arriving: Option<v1::RegionSnapshot>,
}

/// A notice does not follow from what is known of its region.
struct Broken;

impl Subscriptions {
    /// Replaces what is followed, and returns the commands that end what is no longer needed.
    pub fn follow(&mut self, routes: &RouteTable, wanted: &BTreeMap<RegionKey, u64>) -> Commands {
        // After the database went back in time, a version may name another state.
        let same_timeline = std::mem::replace(&mut self.timeline, routes.timeline) == routes.timeline;
        let mut commands = Commands::new();
        self.regions.retain(|&key, region| {
            let stays = same_timeline && wanted.get(&key) == Some(&region.followed_since);
            if let Some(lease) = region.holder.take_if(|lease| !stays || routes.holder(key) != Some(*lease)) {
                let unsubscribe = command::Kind::Unsubscribe(Channel::entities(key).at(0, 0));
                commands.entry(lease).or_default().push(unsubscribe);
                self.unasked.remove(&key);
            }
            stays
        });
        for (&key, &followed_since) in wanted {
            let region = self.regions.entry(key).or_insert(Region { followed_since, ..Default::default() });
            if region.holder.is_none() && routes.holder(key).is_some() {
                region.holder = routes.holder(key);
                self.unasked.insert(key);
            }
        }
        commands
    }

    pub fn holders(&self) -> BTreeSet<LeaseId> {
        self.regions.values().filter_map(|region| region.holder).collect()
    }

    pub fn any_unasked(&self) -> bool {
        !self.unasked.is_empty()
    }

    /// The subscriptions that are missing at holders that can be reached.
    pub fn ask(&mut self, reachable: impl Fn(LeaseId) -> bool) -> Commands {
        let mut commands = Commands::new();
        self.unasked.retain(|&key| {
            let region = self.regions.get_mut(&key).expect("only a followed region is unasked");
            let Some(lease) = region.holder.filter(|&lease| reachable(lease)) else { return true };
            (region.live, region.arriving) = (false, None);
            let known = Channel::entities(key).at(region.version, region.epoch);
            commands.entry(lease).or_default().push(command::Kind::Subscribe(known));
            false
        });
        commands
    }

    /// A lease has forgotten its subscriptions.
    pub fn lose(&mut self, lease: LeaseId) {
        let lost = self.regions.iter().filter(|(_, region)| region.holder == Some(lease));
        self.unasked.extend(lost.map(|(&key, _)| key));
    }

    pub fn hear(&mut self, lease: LeaseId, notice: internal::Notice) -> Option<Update> {
        match notice.kind? {
            notice::Kind::RegionChange(encoded) => {
                // Its region is unknown, so any of this lease's may have missed a change.
                let change = v1::RegionChange::decode(encoded).inspect_err(|_| self.lose(lease)).ok()?;
                self.apply(lease, change.at?, |region, key, at| region.change(key, at, change))
            }
            notice::Kind::RegionSnapshot(piece) => {
                self.apply(lease, piece.at?, |region, key, at| region.piece(key, at, piece))
            }
            notice::Kind::RegionCurrent(at) => self.apply(lease, at, |region, _, at| region.confirm(at)),
            notice::Kind::RegionGone(at) => self.apply(lease, at, |_, _, _| Err(Broken)),
            _ => None,
        }
    }

    /// Runs a step on the region that a notice is about, if it is subscribed at that lease.
    fn apply(
        &mut self,
        lease: LeaseId,
        at: v1::RegionVersion,
        step: impl FnOnce(&mut Region, RegionKey, v1::RegionVersion) -> Result<Option<Update>, Broken>,
    ) -> Option<Update> {
        let key = Channel::of(&at).filter(|channel| channel.layer == v1::Layer::Entities)?.key;
        let subscribed = |region: &&mut Region| region.holder == Some(lease) && !self.unasked.contains(&key);
        let region = self.regions.get_mut(&key).filter(subscribed)?;
        step(region, key, at).unwrap_or_else(|Broken| {
            self.unasked.insert(key);
            None
        })
    }
}

impl Region {
    fn change(
        &mut self,
        key: RegionKey,
        at: v1::RegionVersion,
        change: v1::RegionChange,
    ) -> Result<Option<Update>, Broken> {
        if !self.live {
            // It is from an earlier subscription, and the answer to this one will include it.
            return Ok(None);
        }
        if self.version.checked_add(1) != Some(at.version) {
            return Err(Broken);
        }
        self.version = at.version;
        Ok(Some(Update { key, whole: false, removed: change.removed_entities, entities: change.entities }))
    }

    fn piece(
        &mut self,
        key: RegionKey,
        at: v1::RegionVersion,
        piece: v1::RegionSnapshot,
    ) -> Result<Option<Update>, Broken> {
        let snapshot = match self.arriving.take() {
            _ if piece.piece == 0 => piece,
            Some(mut so_far) if so_far.at == piece.at && so_far.piece + 1 == piece.piece => {
                so_far.piece = piece.piece;
                so_far.entities.extend(piece.entities);
                so_far
            }
            _ => return Err(Broken),
        };
        if snapshot.piece + 1 < snapshot.pieces {
            self.arriving = Some(snapshot);
            return Ok(None);
        }
        (self.version, self.epoch, self.live) = (at.version, at.epoch, true);
        Ok(Some(Update { key, whole: true, removed: Vec::new(), entities: snapshot.entities }))
    }

    fn confirm(&mut self, at: v1::RegionVersion) -> Result<Option<Update>, Broken> {
        if self.epoch == 0 || self.version != at.version {
            return Err(Broken);
        }
        (self.epoch, self.live) = (at.epoch, true);
        Ok(None)
    }
}
