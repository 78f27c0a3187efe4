//! Moves an item into its *locker*, or out of it.
//!
//! A locker is a record that keeps one confiscated item, and belongs to no map. It comes to the shard that
//! has the other end of the move, so both ends are in one commit. The command never waits for it with its
//! own record in hand, which could deadlock: it bounces, and the locker is fetched meanwhile.

use std::time::Duration;

use tonic::Status;
use worldkeep_api::{
    convert,
    internal::{self, notice, record_command, reply, transfer::Way},
    names,
    routes::{self, MapId, RegionKey},
};
use worldkeep_world::{
    confiscation,
    effects::Effects,
    ids::{ItemId, PlayerId},
    item::Item,
    refusal::Refusal,
    space::RegionId,
};

use super::{ReplyTo, Shard, sessions::Job};
use crate::record::Record;

/// Long enough for a bounced command to come back. Without it, two shards could take a locker from each other for ever.
const RESERVATION: Duration = Duration::from_millis(500);

/// Where a transfer runs.
#[derive(Clone, Copy)]
struct Site {
    key: RegionKey,
    /// If not, any shard of the map will do.
    needs_region: bool,
}

impl Shard {
    pub(super) fn transfer(&mut self, mut job: Job, transfer: &internal::Transfer) {
        self.accept_pose(&mut job);
        let (to, locker) = (job.to, PlayerId::from(names::locker_of(transfer.item)));
        let site = match self.site_of(job.record(), transfer) {
            Ok(site) => site,
            Err(status) => return self.fail(to, status),
        };
        let is_here = match site.needs_region {
            true => self.prepare(site.key),
            false => self.maps.get(&site.key.map).is_some_and(|served| served.map.is_some()),
        };
        if !is_here {
            return self.bounce_to(to, site.key);
        }
        let Some(held) = self.records.held(&locker) else {
            self.fetch_locker(to, &locker);
            return self.bounce(to, internal::Bounce::default());
        };
        let kept = held.record.as_ref().and_then(|record| record.confiscated.clone());
        self.records.reserve(&locker, Duration::ZERO);
        let asset = kept.as_ref().map(|item| item.asset.0);
        let author = job.author(0);
        let (player, record) = (author.player, job.record());
        let before = record.outline();
        let (kept, effects) = match self.run_transfer(record, transfer, site, kept) {
            Ok(done) => done,
            Err(refusal) => return self.fail(to, explain(refusal, asset.unwrap_or_default())),
        };
        self.write_effects(site.key.map, site.region(), author, &effects);
        // Virtual storage has no lock whose end would say that it has closed.
        for closed in effects.closed.iter().filter(|closed| closed.player == record.player.id) {
            self.notify_followers(record, || notice::Kind::ContainerClosed(closed.into()));
        }
        if let Some(change) = record.advance(player, &before, &effects) {
            self.announce(player, record, Some(&change));
        }
        job.held.write(job.player, &mut self.batch);
        let held = self.records.held(&locker).expect("it was just here");
        held.record.get_or_insert_default().confiscated = kept;
        held.write(&locker, &mut self.batch);
        self.batch.reply(to, reply::Kind::Done(0));
    }

    fn site_of(&self, record: &Record, transfer: &internal::Transfer) -> Result<Site, Status> {
        let site = |map: MapId, region: Option<RegionId>, needs_region| {
            let region = region.ok_or_else(|| Status::invalid_argument("the place is outside the world"))?;
            let key = RegionKey { map, region };
            match map {
                0 => Err(routes::player_has_no_map()),
                _ if needs_region && self.routes.is_beyond(key) => Err(Status::failed_precondition(
                    "the player is beyond the edge of their instance, where the garment's contents cannot spill",
                )),
                _ => Ok(Site { key, needs_region }),
            }
        };
        match transfer.way {
            Some(Way::FromGround(at)) => site(transfer.map_id, RegionId::containing(at.into()), true),
            Some(Way::FromContainer(at)) => {
                site(transfer.map_id, Some(convert::target(Some(at))?.region), true)
            }
            _ => {
                let may_spill = confiscation::may_spill(&record.player, ItemId(transfer.item));
                site(record.map, RegionId::containing(record.player.pose.position), may_spill)
            }
        }
    }

    /// Returns what the locker keeps afterwards.
    fn run_transfer(
        &mut self,
        record: &mut Record,
        transfer: &internal::Transfer,
        site: Site,
        kept: Option<Item>,
    ) -> Result<(Option<Item>, Effects), Refusal> {
        let (id, player) = (ItemId(transfer.item), &mut record.player);
        self.run_rule(site.key.map, site.region(), |context, region| {
            let taken = match (transfer.way, kept, region) {
                (Some(Way::ToPlayer(_)), Some(item), _) => {
                    return Ok((None, confiscation::hand_over(context, player, item)?));
                }
                // A repeat.
                (_, Some(item), _) => Ok((item, Effects::default())),
                (Some(Way::FromPlayer(_)), None, region) => {
                    confiscation::from_player(context, player, region, id)
                }
                (Some(Way::FromGround(_)), None, Some(region)) => {
                    confiscation::from_ground(context, region, id)
                }
                (Some(Way::FromContainer(at)), None, Some(region)) => {
                    let container = convert::target(Some(at)).map_err(|_| Refusal::NoSuchEntity)?;
                    confiscation::from_container(context, region, container, id)
                }
                (_, None, _) => Err(Refusal::NoSuchItem),
            };
            taken.map(|(item, effects)| (Some(item), effects))
        })
    }

    /// Reading a record brings it here. No gateway waits for ticket 0.
    fn fetch_locker(&mut self, to: ReplyTo, locker: &str) {
        if !self.records.knows(locker) {
            let kind = Some(record_command::Kind::Read(internal::Read { follow: false }));
            let read = internal::RecordCommand { player: locker.to_owned(), kind, ..Default::default() };
            self.enqueue(ReplyTo { ticket: 0, ..to }, read);
        }
        self.records.reserve(locker, self.now + RESERVATION);
    }
}

impl Site {
    fn region(self) -> Option<RegionId> {
        self.needs_region.then_some(self.key.region)
    }
}

/// Only a hand-over is refused for any other cause than that the item has moved.
fn explain(refusal: Refusal, asset: u32) -> Status {
    let cause = match refusal {
        Refusal::NoSuchItem | Refusal::NoSuchEntity => return Status::aborted("the item has moved"),
        Refusal::NoSpace | Refusal::InventoryTooLarge => "the player has no room for the item".to_owned(),
        Refusal::UnknownAsset => format!("the player's map has no asset {asset}"),
        other => other.to_string(),
    };
    Status::failed_precondition(format!("{cause}, so the item stays confiscated"))
}
