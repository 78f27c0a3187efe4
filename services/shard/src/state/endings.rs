//! Maps that have ended: forgets them, and moves their players.
//!
//! A record is moved by its holder, before any other command runs on it. So that offline players do not wait
//! for one, each shard pages through those that it holds or nobody does, and claims them as for any command.

use std::time::Duration;

use rand::seq::IndexedRandom;
use worldkeep_api::{convert, internal, names::SERVER_RECORD_PREFIX, routes::MapId};
use worldkeep_world::{ids::PlayerId, player::Pose, time::MapTime};

use super::{Output, Shard, batch::Author, records::Held};

/// Between two passes over the ended maps. It doubles while they stay the same.
const FIRST_PAUSE: Duration = Duration::from_millis(50);
const MAX_PAUSE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Endings {
    /// The highest number heard of.
    pub last: u64,
    /// Whether a page has been asked for.
    listing: bool,
    pause: Duration,
    next_pass: Duration,
}

impl Shard {
    /// New routes. The regions of a map that has left them are let go of like any that the placement takes away.
    pub(super) fn note_endings(&mut self) {
        let last = self.routes.endings.values().map(|ending| ending.number).max().unwrap_or(0);
        if last > self.endings.last {
            (self.endings.last, self.endings.pause, self.endings.next_pass) = (last, FIRST_PAUSE, self.now);
            self.report_soon();
        }
        let unloaded =
            self.maps.extract_if(.., |id, served| !self.routes.maps.contains_key(id) && !served.wind_up());
        self.outputs.extend(unloaded.map(|(id, _)| Output::ForgetMap(id)));
    }

    pub(super) fn look_for_evacuees(&mut self) {
        if !self.endings.listing && self.endings.next_pass <= self.now && !self.routes.endings.is_empty() {
            self.list_evacuees_after(0);
        }
    }

    /// Starts on the next ended map, or ends the pass.
    fn list_evacuees_after(&mut self, map: MapId) {
        let next =
            self.routes.endings.keys().copied().find(|&next| next > map).filter(|_| !self.is_overloaded());
        let Endings { listing, pause, next_pass, .. } = &mut self.endings;
        *listing = next.is_some();
        match next {
            Some(next) => self.outputs.push_back(Output::ListEvacuees(next, String::new())),
            None => (*next_pass, *pause) = (self.now + *pause, MAX_PAUSE.min(*pause * 2)),
        }
    }

    pub fn handle_evacuees(&mut self, map: MapId, players: Vec<String>) {
        let Some(last) = players.last().filter(|_| !self.is_overloaded()).cloned() else {
            return self.list_evacuees_after(map);
        };
        players.into_iter().for_each(|player| self.fetch_in_passing(&player.into()));
        // A page a commit, so that a crowd of offline players never displaces those who play.
        self.batch.after_commit(Output::ListEvacuees(map, last));
    }

    /// If the record's map has ended, puts the player where they came from, or else on its successor.
    pub(super) fn move_out(&mut self, player: &PlayerId, held: &mut Held) {
        let routes = self.routes.clone();
        let Some(record) = held.record.as_mut().filter(|_| !player.starts_with(SERVER_RECORD_PREFIX)) else {
            return;
        };
        let Some(ending) = routes.endings.get(&record.map) else { return };
        let way_back = record.way_back.take().filter(|(map, _)| routes.maps.contains_key(map));
        if ending.strips && way_back.is_none() {
            let time = self.map_time(record.map).unwrap_or(MapTime(ending.time_ms));
            let author = Author { player, ..Default::default() };
            self.batch.write_ledger(record.map, time, author, &record.player.start_afresh());
        }
        let (map, pose) = way_back.unwrap_or_else(|| (ending.successor, self.spawn_after(ending)));
        // Where the map's time is not known, the pose must seem new: an old one would let the player's next
        // report, which may still be from the old map, pass the speed limit.
        record.place(pose, self.map_time(map).unwrap_or(MapTime(u64::MAX)));
        (record.map, record.player.open) = (map, None);
        record.version += 1;
        // With no map, there is nothing left to do in a session.
        record.session += u64::from(map == 0);
        self.announce(player, record, None);
        held.write(player, &mut self.batch);
    }

    fn spawn_after(&mut self, ending: &internal::Ending) -> Pose {
        convert::pose(ending.spawns.choose(&mut self.rng).copied()).unwrap_or_default()
    }
}
