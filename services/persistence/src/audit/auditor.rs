//! Turns rows into checks. Nothing here does I/O.

use std::{collections::BTreeMap, sync::Arc};

use bytes::Bytes;
use worldkeep_api::{
    internal::{Cause, LedgerEntry, StoredItem},
    stored, v1,
};

use super::{
    actions::Actions,
    items::{Items, Place, Scene, State},
    report::{Fault, Report},
};
use crate::ledger::LedgerRow;

/// Id, map, x, y, z, asset, amount and moves.
pub type GroundColumns = (i64, i64, f32, f32, f32, i64, i64, i64);

/// Item, ledger row and last entry.
pub type PrunedColumns = (i64, i64, Vec<u8>);

/// Takes the pruned items, then the ledger in order, then the rows that hold items.
pub struct Auditor {
    actions: Actions,
    items: Items,
    report: Report,
}

fn scene(ledger_row: i64, entry: &LedgerEntry) -> Scene {
    Scene { ledger_row, map: entry.map_id, player: entry.player.as_str().into() }
}

/// Timers, imports and wipes are not actions.
fn is_action(entry: &LedgerEntry) -> bool {
    let unasked =
        entry.moves.first().is_some_and(|step| matches!(step.cause(), Cause::Imported | Cause::MapEnded));
    !(unasked || entry.player.is_empty() && entry.sender.is_empty())
}

impl Auditor {
    /// `created` and `destroyed` are the totals of the pruned ledger.
    pub fn new(mut actions: Actions, created: u64, destroyed: u64) -> Self {
        actions.sort();
        let report = Report(v1::AuditResponse { created, destroyed, ..Default::default() });
        Self { actions, items: Items::default(), report }
    }

    fn decode_ledger(&mut self, what: &str, id: i64, bytes: Bytes) -> Vec<LedgerEntry> {
        stored::decode_ledger(bytes).unwrap_or_else(|error| {
            self.items.ledger_damaged = true;
            self.report.fault(Fault::Missing, format_args!("{what} {id} cannot be read: {error}"));
            Vec::new()
        })
    }

    pub fn pruned_item(&mut self, (id, ledger_row, last_entry): PrunedColumns) {
        for entry in self.decode_ledger("the pruned history of item", id, last_entry.into()) {
            let scene = scene(ledger_row, &entry);
            entry.moves.iter().for_each(|step| drop(self.items.settle(&scene, step)));
        }
    }

    pub fn ledger_row(&mut self, row: LedgerRow) {
        let mut actions = 0;
        for entry in self.decode_ledger("ledger row", row.id, row.entries) {
            let (scene, mut balance) = (scene(row.id, &entry), 0);
            for step in &entry.moves {
                self.items.replay(&scene, step, &mut self.report);
                if matches!(step.cause(), Cause::Split | Cause::Merged) {
                    balance += i64::from(step.amount) - i64::from(step.amount_before);
                }
            }
            if let Some(fault) = Fault::of_amount(balance, 0) {
                let finding = format_args!(
                    "a split or merge in ledger row {} changes the total by {balance:+}",
                    row.id
                );
                self.report.fault(fault, finding);
            }
            if is_action(&entry) {
                actions += 1;
                self.actions.see(entry, &mut self.report);
            }
        }
        self.report.0.ledger_actions += actions;
        self.report.0.ledger_transactions += u64::from(actions > 0);
    }

    pub fn ground_row(&mut self, (id, map, x, y, z, asset, amount, moves): GroundColumns) {
        let place = Place::Ground { map: map as u32, at: v1::Vector { x, y, z } };
        let found = State { place, asset: asset as u32, amount: amount as u32, moves: moves as u32 };
        self.items.find(id as u64, found, &mut self.report);
    }

    pub fn container(&mut self, (id, storage): (i64, Vec<u8>)) {
        match stored::decode_storage(&storage) {
            Ok(page) => {
                for item in page.items.into_iter().map(|placed| placed.item) {
                    let (place, asset) = (Place::Container(id as u64), item.asset.0);
                    let found = State { place, asset, amount: item.amount, moves: item.moves };
                    self.items.find(item.id.0, found, &mut self.report);
                }
            }
            Err(error) => {
                self.report.note(format_args!("the storage of container {id} cannot be read: {error}"))
            }
        }
    }

    pub fn set_aside(&mut self, (entity, after_ledger_row): (i64, i64)) {
        self.items.set_aside.insert(entity as u64, after_ledger_row);
    }

    pub fn record(&mut self, player: &str, record: Bytes) {
        let record = match stored::decode_record(record) {
            Ok(record) => record.unwrap_or_default(),
            Err(error) => {
                return self
                    .report
                    .note(format_args!("the record of player {player:?} cannot be read: {error}"));
            }
        };
        let place = Place::Player(Arc::from(player));
        let blocks = record.virtual_storage.into_iter().filter_map(|storage| storage.block);
        let own = record.items.into_iter().chain(blocks.flat_map(|block| block.items));
        let confiscated = record.confiscated.map(|item| (item, &Place::Confiscated));
        for (StoredItem { held, moves }, place) in own.map(|item| (item, &place)).chain(confiscated) {
            let Some(item) = held.and_then(|held| held.item) else {
                self.report
                    .note(format_args!("the record of player {player:?} has an entry without an item"));
                continue;
            };
            let found = State { place: place.clone(), asset: item.asset, amount: item.amount, moves };
            self.items.find(item.id, found, &mut self.report);
        }
    }

    /// `pruned` has the time of each map's latest pruned entry.
    pub fn finish(self, pruned: &BTreeMap<u32, u64>) -> v1::AuditResponse {
        let Self { actions, items, mut report } = self;
        let set_aside = items.finish(&mut report);
        report.0.set_aside = set_aside.values().map(|items| items.len() as u64).sum();
        let v1::AuditResponse { items, created, destroyed, duplicated, missing, .. } = report.0;
        // A faulty item upsets the totals too, and is not counted twice.
        let accounted = (items + report.0.set_aside).saturating_add(destroyed);
        if let Some(fault) = Fault::of_amount(accounted, created).filter(|_| duplicated + missing == 0) {
            let finding =
                format_args!("{created} items were made and {destroyed} destroyed, but {items} are present");
            report.faults(fault, accounted.abs_diff(created), finding);
        }
        actions.finish(pruned, &mut report);
        // Last, because these stay for ever, and must not crowd out a fault.
        for (container, items) in set_aside {
            report.note(format_args!("container {container} was set aside with the items {items:?}"));
        }
        report.0
    }
}
