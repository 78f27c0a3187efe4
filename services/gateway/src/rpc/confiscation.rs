//! Confiscates and returns items. The ledger says where one is, and the shard that has it moves it.
//!
//! A return is two commits, so a crash between them leaves the item confiscated.

use std::time::Duration;

use tokio::time::sleep;
use tonic::{Code, Status};
use worldkeep_api::{
    internal::{self, transfer::Way},
    v1::{self, item_place::Kind},
};

use super::{Gateway, caller::Caller};
use crate::hub::{Actor, Ask};

/// How often to look again for an item that has moved since it was found.
const TRIES: u32 = 8;
const PAUSE: Duration = Duration::from_millis(20);

impl Gateway {
    pub(super) async fn confiscate_item(
        &self,
        caller: &Caller,
        request: v1::ConfiscateRequest,
    ) -> Result<v1::ConfiscateResponse, Status> {
        let item = checked(request.item)?;
        let deed = self.begin_deed(caller, "confiscate", format!("item {item}"), &request.reason).await?;
        let from = deed.finish(self.chase(caller, item, None).await, describe).await?;
        Ok(v1::ConfiscateResponse { from: Some(v1::ItemPlace { kind: Some(from) }) })
    }

    pub(super) async fn hand_back(
        &self,
        caller: &Caller,
        request: v1::ReturnItemRequest,
    ) -> Result<v1::ReturnItemResponse, Status> {
        let (item, receiver) = (checked(request.item)?, caller.reader(&request.player)?);
        let target = format!("item {item} to {}", request.player);
        let deed = self.begin_deed(caller, "return", target, &request.reason).await?;
        let returned = async {
            // A mistyped name must not cost anyone the item.
            self.order(receiver.clone(), Ask::Read).await?;
            self.chase(caller, item, Some(&receiver)).await
        };
        let from = deed.finish(returned.await, describe).await?;
        Ok(v1::ReturnItemResponse { from: Some(v1::ItemPlace { kind: Some(from) }) })
    }

    /// Moves an item to its locker, and on to the `receiver` if there is one. Returns where it was.
    async fn chase(&self, caller: &Caller, item: u64, receiver: Option<&Actor>) -> Result<Kind, Status> {
        let mut taken_from = None;
        for tried in 0..TRIES {
            sleep(PAUSE * tried).await;
            let last = self.whereabouts(item).await?;
            let place = last.to.and_then(|to| to.kind).ok_or_else(|| {
                Status::failed_precondition(format!(
                    "item {item} no longer exists: its last move was {:?}",
                    last.cause
                ))
            })?;
            if matches!((&place, receiver), (Kind::Player(holder), Some(receiver)) if **holder == *receiver.player)
            {
                return Ok(taken_from.unwrap_or(place));
            }
            if !self.seize(caller, item, last.map_id, &place).await? {
                continue;
            }
            let from = taken_from.get_or_insert(place).clone();
            match receiver {
                Some(receiver) if !self.transfer(receiver.clone(), item, 0, Way::ToPlayer(true)).await? => {}
                _ => return Ok(from),
            }
        }
        Err(Status::aborted(format!("item {item} kept moving, or is in a container that is out of play")))
    }

    /// False if the item is not there any more.
    async fn seize(&self, caller: &Caller, item: u64, map_id: u32, place: &Kind) -> Result<bool, Status> {
        let nobody = caller.without_record(item);
        match *place {
            Kind::Confiscated(_) => Ok(true),
            Kind::Player(ref holder) => {
                self.transfer(caller.reader(holder)?, item, 0, Way::FromPlayer(true)).await
            }
            Kind::Ground(at) => self.transfer(nobody, item, map_id, Way::FromGround(at)).await,
            Kind::Container(entity) => {
                let request = internal::LocateEntityRequest { entity };
                let found =
                    self.moderate(|mut service| async move { service.locate_entity(request).await }).await?;
                let Some(target) = found.target else { return Ok(false) };
                self.transfer(nobody, item, found.map_id, Way::FromContainer(target)).await
            }
        }
    }

    /// False if the item is not there any more.
    async fn transfer(&self, actor: Actor, item: u64, map_id: u32, way: Way) -> Result<bool, Status> {
        // The ledger may name a map before this gateway has heard of it.
        if map_id != 0 && !self.routes("").await?.maps.contains_key(&map_id) {
            return Ok(false);
        }
        match self.order(actor, Ask::Transfer(internal::Transfer { item, map_id, way: Some(way) })).await {
            Err(status) if status.code() == Code::Aborted => Ok(false),
            answer => answer.map(|_| true),
        }
    }
}

fn checked(item: u64) -> Result<u64, Status> {
    if item == 0 { Err(Status::invalid_argument("item is missing")) } else { Ok(item) }
}

fn describe(from: &Kind) -> String {
    match from {
        Kind::Ground(at) => format!("it was on the ground at ({}, {}, {})", at.x, at.y, at.z),
        Kind::Player(player) => format!("it was with {player}"),
        Kind::Container(id) => format!("it was in container {id}"),
        Kind::Confiscated(_) => "it was confiscated".to_owned(),
    }
}
