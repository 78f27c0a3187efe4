//! A shard's link: subscriptions to entities, and `Cover`.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use prost::Message;
use tokio::{sync::mpsc, time};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Request, Response, Status, Streaming};
use worldkeep_api::{
    internal::{self, command, notice, shard_service_server::ShardService},
    packed::{Packed, unpack},
    routes::{Channel, LeaseId, RegionKey},
    v1,
};
use worldkeep_world::space::RegionId;

use crate::cluster::{Cluster, MAP, State};

#[derive(Default)]
pub struct Region {
    pub version: u64,
    pub entities: BTreeMap<u64, v1::Entity>,
}

pub struct Link {
    id: usize,
    pub lease: LeaseId,
    pub subscribed: BTreeSet<RegionId>,
    /// It stays open, but nothing gets through.
    pub silent: bool,
    batches: mpsc::UnboundedSender<Result<internal::LinkResponse, Status>>,
}

impl Link {
    pub fn send(&self, notices: impl IntoIterator<Item = notice::Kind>) {
        let notices =
            Packed::of(notices.into_iter().map(|kind| internal::Notice { kind: Some(kind) })).into();
        if !self.silent {
            let _ = self.batches.send(Ok(internal::LinkResponse { notices, farewell: false }));
        }
    }
}

pub fn version(region: RegionId, version: u64) -> v1::RegionVersion {
    Channel::entities(RegionKey { map: MAP, region }).at(version, 1)
}

impl State {
    pub fn put(&mut self, entity: v1::Entity) {
        let region = RegionId::containing(entity.transform.unwrap().position.unwrap().into()).unwrap();
        self.regions.entry(region).or_default().entities.insert(entity.id, entity.clone());
        self.publish(region, v1::RegionChange { entities: vec![entity], ..Default::default() });
    }

    pub fn destroy(&mut self, id: u64) {
        let (region, _) = self.find(id).unwrap();
        self.regions.get_mut(&region).unwrap().entities.remove(&id);
        self.publish(region, v1::RegionChange { removed_entities: vec![id], ..Default::default() });
    }

    /// The ids of the consumers that are shown as covered.
    pub fn lit(&self) -> BTreeSet<u64> {
        let all = self.regions.values().flat_map(|region| region.entities.values());
        all.filter(|entity| entity.power.is_some_and(|power| power.covered)).map(|entity| entity.id).collect()
    }

    fn find(&self, id: u64) -> Option<(RegionId, v1::Entity)> {
        self.regions.iter().find_map(|(&region, held)| Some((region, held.entities.get(&id)?.clone())))
    }

    fn publish(&mut self, region: RegionId, change: v1::RegionChange) {
        let held = self.regions.get_mut(&region).unwrap();
        held.version += 1;
        let change = v1::RegionChange { at: Some(version(region, held.version)), ..change };
        for link in self.links.iter().filter(|link| link.subscribed.contains(&region)) {
            link.send([notice::Kind::RegionChange(change.encode_to_vec().into())]);
        }
    }

    fn subscribe(&mut self, link: usize, known: v1::RegionVersion) -> Vec<notice::Kind> {
        let (lease, region) = (self.links[link].lease, RegionKey::of(&known).unwrap().region);
        assert_eq!(known.layer(), v1::Layer::Entities);
        self.subscriptions.push((lease, known));
        if self.holder(region) != lease || self.withheld.contains(&region) {
            return vec![notice::Kind::RegionGone(known)];
        }
        self.links[link].subscribed.insert(region);
        let held = self.regions.entry(region).or_default();
        let at = version(region, held.version);
        if known.epoch != 0 && known.version == held.version {
            return vec![notice::Kind::RegionCurrent(at)];
        }
        // One entity to a piece, so that most snapshots have several.
        let (pieces, mut entities) = (held.entities.len().max(1) as u32, held.entities.values().cloned());
        let piece = |piece| {
            let entities = entities.next().into_iter().collect();
            v1::RegionSnapshot { at: Some(at), piece, pieces, entities, ..Default::default() }
        };
        (0..pieces).map(piece).map(notice::Kind::RegionSnapshot).collect()
    }

    fn cover(&mut self, lease: LeaseId, cover: internal::Cover) {
        let from_lead =
            cover.map_id == MAP && self.lead.as_ref().is_some_and(|lead| lead.replica == cover.replica);
        for (ids, covered) in [(cover.covered, true), (cover.uncovered, false)] {
            for id in ids {
                self.corrections.push((id, covered));
                let Some((region, entity)) = self.find(id) else { continue };
                let power = Some(v1::Power { covered, ..Default::default() });
                if from_lead && !self.ignores_covers && self.holder(region) == lease && entity.power != power
                {
                    self.put(v1::Entity { power, ..entity });
                }
            }
        }
    }

    /// Runs a batch and answers it, unless the link was cut.
    fn run(&mut self, id: usize, commands: &[u8]) -> Option<()> {
        let link = self.links.iter().position(|link| link.id == id)?;
        let mut notices = Vec::new();
        for command in unpack::<internal::Command>(commands) {
            match command.kind.unwrap() {
                command::Kind::Subscribe(known) => notices.extend(self.subscribe(link, known)),
                command::Kind::Unsubscribe(at) => {
                    self.links[link].subscribed.remove(&RegionKey::of(&at).unwrap().region);
                }
                command::Kind::Cover(cover) => self.cover(self.links[link].lease, cover),
                other => panic!("a feed sent {other:?}"),
            }
        }
        self.links[link].send(notices);
        Some(())
    }
}

#[tonic::async_trait]
impl ShardService for Cluster {
    type LinkStream = UnboundedReceiverStream<Result<internal::LinkResponse, Status>>;

    async fn link(
        &self,
        request: Request<Streaming<internal::LinkRequest>>,
    ) -> Result<Response<Self::LinkStream>, Status> {
        let mut incoming = request.into_inner();
        let internal::LinkRequest { lease, mut commands, .. } = incoming.message().await?.unwrap_or_default();
        let (batches, outgoing) = mpsc::unbounded_channel();
        let (cluster, mut state) = (self.clone(), self.state());
        let id = state.linked.len();
        state.linked.push(lease);
        state.links.push(Link { id, lease, subscribed: BTreeSet::new(), silent: false, batches });
        tokio::spawn(async move {
            while cluster.state().run(id, &commands).is_some() {
                commands = match time::timeout(Duration::from_millis(500), incoming.message()).await {
                    Ok(Ok(Some(batch))) => batch.commands,
                    Ok(_) => break,
                    Err(_) => Default::default(),
                };
            }
            cluster.state().links.retain(|link| link.id != id);
        });
        Ok(Response::new(outgoing.into()))
    }

    async fn release(
        &self,
        _: Request<internal::ReleaseRequest>,
    ) -> Result<Response<internal::ReleaseResponse>, Status> {
        Err(Status::unimplemented("this shard has no records"))
    }

    async fn nudge(
        &self,
        _: Request<internal::NudgeRequest>,
    ) -> Result<Response<internal::NudgeResponse>, Status> {
        Err(Status::unimplemented("this shard has no arrivals"))
    }
}
