//! Adds the keys without which some door could never open (GEN-31).

use std::cmp::Reverse;

use super::{
    Key, KeyKind, Origin,
    game::Game,
    survey::{Budget, Survey},
};
use crate::layout::{Candidate, Code, Expedition, Finding, Severity, Weights};

/// Each added key lies in front of its door and is meant for it alone, so two doors that lack a cell get
/// one each, and a repair never makes players choose.
pub fn missing_keys(mut game: Game, survey: &Survey) -> Vec<Key> {
    let mut keys_behind: Vec<usize> = (0..game.zones()).map(|zone| game.keys_in(zone)).collect();
    for zone in (0..game.zones()).rev() {
        if let Some(parent) = game.parent(zone) {
            keys_behind[parent] += keys_behind[zone];
        }
    }

    let (mut survey, mut budget, mut added) = (survey.clone(), Budget::default(), Vec::new());
    loop {
        // One repair may free the keys of other doors. A keycard exists somewhere, so its door can wait.
        let next = (0..game.zones())
            .filter_map(|door| Some((door, game.parent(door)?, survey.route_to_shut_door(&game, door)?)))
            .min_by_key(|&(door, ..)| (game.takes_keycard(door), Reverse(keys_behind[door])));
        let Some((door, parent, route)) = next else { return added };
        let state = game.follow(route, |_| {});
        let route = [route, &[door]].concat();
        let lacking: Vec<KeyKind> = game.lacking(&state, door).filter(|_| !state.open.has(door)).collect();
        for kind in lacking {
            game.waive(door, kind);
            let candidates = vec![Candidate { zone: parent, weights: Weights::default() }];
            added.push(Key { kind, origin: Origin::Repair(door), position: 0, candidates });
        }
        survey.follow(&game, &route);
        survey.reach_further(&game, &mut budget);
    }
}

/// The report of a key, if it is a repair.
pub fn finding(expedition: &Expedition, key: &Key, strict: bool) -> Option<Finding> {
    let Origin::Repair(door) = key.origin else { return None };
    let item = match key.kind {
        KeyKind::Keycard(_) => "keycard",
        KeyKind::Cell => "power cell",
        KeyKind::BulkheadKey => "bulkhead key",
    };
    let fault = format!("no run was found that brings a {item} to this zone's door");
    Some(if strict {
        let finding = expedition.finding(Code::KeyAdded, door, format!("{fault}, and strict mode adds none"));
        Finding { severity: Severity::Error, ..finding }
    } else {
        let zone = expedition.zones[key.candidates[0].zone].label();
        expedition.finding(Code::KeyAdded, door, format!("{fault}, so one was added in zone {zone}"))
    })
}
