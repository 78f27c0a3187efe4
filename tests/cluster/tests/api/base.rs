//! Short ways to build in the yard, and to use what is built.

use worldkeep_client::{
    Mirror,
    v1::{self, Refusal, action::Kind, r#use::Verb},
};

use crate::yard::*;

pub const CAN: u32 = 5;
pub const CRATE: u32 = 10;
pub const LOCKER: u32 = 11;
pub const PLAQUE: u32 = 12;
pub const GENERATOR: u32 = 13;
pub const LAMP: u32 = 14;
pub const RADIATOR: u32 = 15;
pub const DOOR: u32 = 16;
pub const VAULT: u32 = 17;

pub const OPEN: Verb = Verb::Open(v1::Open { quick_grab: false });
pub const DONE: Refusal = Refusal::Unspecified;

impl Yard {
    /// An ownerless barricade.
    pub async fn build(&self, asset: u32, at: v1::Vector) -> v1::Target {
        let create = v1::CreateBarricade { asset, transform: transform(at), ..Default::default() };
        target(self.act("", Kind::CreateBarricade(create)).await, at)
    }

    pub async fn inspect(&self, target: v1::Target) -> v1::GetEntityResponse {
        self.server
            .clone()
            .get_entity(v1::GetEntityRequest { target: Some(target), map: String::new() })
            .await
            .unwrap()
            .into_inner()
    }

    /// The ids of what a container holds, in its order.
    pub async fn stored(&self, target: v1::Target) -> Vec<u64> {
        ids(&self.inspect(target).await.contents.unwrap())
    }

    /// Grants new items to a player, who puts them in the container that they have open.
    pub async fn stock(
        &self,
        player: &mut Player,
        container: v1::Target,
        asset: u32,
        count: usize,
    ) -> Vec<u64> {
        let (name, mut stocked) = (player.login.player.as_ref().unwrap().id.clone(), Vec::new());
        while stocked.len() < count {
            let items =
                self.act(&name, transact(vec![grant(asset, 1); (count - stocked.len()).min(15)])).await.items;
            let store = |&item: &u64| v1::TaggedAction {
                tag: item,
                request: Some(player.request_at(container, put(item, v1::Page::Container))),
            };
            let batch = v1::PlayRequest { actions: items.iter().map(store).collect(), ..Default::default() };
            let mut answers = player.world.play(tokio_stream::once(batch)).await.unwrap().into_inner();
            while answers.message().await.unwrap().is_some() {}
            stocked.extend(items);
        }
        assert!(self.stored(container).await.ends_with(&stocked));
        stocked
    }
}

impl Player {
    pub async fn apply(&mut self, target: v1::Target, verb: Verb) -> Refusal {
        self.act(using(target, verb)).await.refusal()
    }

    pub fn request_at(&mut self, container: v1::Target, kind: Kind) -> v1::ActRequest {
        v1::ActRequest {
            action: Some(v1::Action { container: Some(container), kind: Some(kind.clone()) }),
            ..self.request(kind)
        }
    }

    /// An action on page 7.
    pub async fn act_at(&mut self, container: v1::Target, kind: Kind) -> Refusal {
        let request = self.request_at(container, kind);
        self.send(request).await.unwrap().outcome.unwrap().refusal()
    }
}

#[track_caller]
pub fn target(made: v1::Outcome, at: v1::Vector) -> v1::Target {
    assert_eq!(made.refusal(), DONE);
    v1::Target { region: Some(region(at)), id: made.entity }
}

pub fn transform(position: v1::Vector) -> Option<v1::Transform> {
    Some(v1::Transform { position: Some(position), rotation: None })
}

pub fn using(target: v1::Target, verb: Verb) -> Kind {
    Kind::Use(v1::Use { target: Some(target), verb: Some(verb) })
}

pub fn put(item: u64, page: v1::Page) -> Kind {
    Kind::Move(v1::MoveItem { item, amount: 0, to: Some(v1::Destination { page: page.into(), cell: None }) })
}

/// Two steps east of where players start.
pub fn nearby() -> v1::Vector {
    point(66.0, 64.0)
}

pub fn ids(container: &v1::Container) -> Vec<u64> {
    container.items.iter().flat_map(|held| &held.item).map(|item| item.id).collect()
}

pub fn entity(mirror: &Mirror, id: u64) -> Option<&v1::Entity> {
    mirror.entity_regions().find_map(|region| region.entity(id))
}

pub fn is_lit(mirror: &Mirror, lamp: v1::Target) -> bool {
    entity(mirror, lamp.id).and_then(|lamp| lamp.power).is_some_and(|power| power.powered)
}

/// Why the watcher's container last closed.
pub async fn closed(watcher: &mut Watcher) -> v1::CloseReason {
    loop {
        let last = watcher.events.iter().rfind(|event| {
            matches!(event, v1::event::Kind::Container(_) | v1::event::Kind::ContainerClosed(_))
        });
        match last {
            Some(v1::event::Kind::ContainerClosed(closed)) => {
                let reason = closed.reason();
                watcher.events.clear();
                return reason;
            }
            _ => worldkeep_cluster_tests::patiently("a container to close", watcher.read()).await.unwrap(),
        }
    }
}
