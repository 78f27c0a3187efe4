//! No rollback, and exactly once: what was acknowledged is in the database, once, and nothing else is.

use std::collections::{BTreeMap, BTreeSet};

use worldkeep_api::{
    internal,
    v1::{self, Refusal, action::Kind, step, r#use::Verb},
};

use super::{Verdict, require, rows::Rows};
use crate::island::COINS;

/// A player (empty for a game server's own record), a sender and a sequence number.
type Key = (String, String, u64);

pub struct Acknowledged {
    /// Empty for the player.
    pub sender: &'static str,
    pub request: v1::ActRequest,
    pub outcome: v1::Outcome,
}

#[derive(Default)]
pub struct Actions {
    /// The next number of each player and sender, as committed.
    next: BTreeMap<(String, String), u64>,
    /// Every outcome that a committed record has held.
    outcomes: BTreeMap<Key, v1::Outcome>,
    /// The items that the ledger says each action moved.
    moved: BTreeMap<Key, Vec<u64>>,
    acknowledged: BTreeMap<Key, Acknowledged>,
}

fn key(record: &str, sender: &str, sequence: u64) -> Key {
    (if record.starts_with('@') { "" } else { record }.into(), sender.into(), sequence)
}

impl Actions {
    pub fn ledgered(&mut self, entry: &internal::LedgerEntry) -> Verdict {
        if entry.sequence > 0 {
            let key = key(&entry.player, &entry.sender, entry.sequence);
            require!(!self.moved.contains_key(&key), "action {key:?} was applied twice");
            self.moved.insert(key, entry.moves.iter().map(|step| step.item).collect());
        }
        Ok(())
    }

    pub fn stored(&mut self, player: &str, record: &internal::StoredRecord) -> Verdict {
        for sender in &record.senders {
            let (player, name, next) = key(player, &sender.name, sender.next_sequence);
            let before = self.next.insert((player.clone(), name.clone()), next).unwrap_or(1);
            require!(
                before <= next,
                "the next number of {player:?} by {name:?} went back from {before} to {next}"
            );
            for outcome in sender.recent.iter().filter(|outcome| outcome.sequence >= before) {
                self.outcomes.insert((player.clone(), name.clone(), outcome.sequence), outcome.clone());
            }
        }
        Ok(())
    }

    pub fn acknowledged(&mut self, action: Acknowledged) -> Verdict {
        let (key, told) =
            (key(&action.request.player, action.sender, action.request.sequence), &action.outcome);
        let next = self.next.get(&(key.0.clone(), key.1.clone())).copied().unwrap_or(1);
        require!(key.2 < next, "action {key:?} was acknowledged before it was committed");
        require!(told.refusal() != Refusal::SequenceTooOld, "the outcome of action {key:?} was forgotten");
        if let Some(stored) = self.outcomes.get(&key) {
            require!(stored == told, "action {key:?} was answered {told:?}, but committed as {stored:?}");
        }
        self.acknowledged.insert(key, action);
        Ok(())
    }

    pub fn settle(&self, rows: &Rows) -> Verdict<Vec<v1::AcknowledgedAction>> {
        let stray = self.moved.keys().find(|key| !self.acknowledged.contains_key(key));
        require!(stray.is_none(), "the ledger has action {stray:?}, which nobody sent");
        let (mut applied, mut coins, mut keys) = (Vec::new(), 0, BTreeSet::new());
        for (key, action @ Acknowledged { outcome, .. }) in &self.acknowledged {
            // A player's grants are in the order in which they ran.
            let runs = outcome.refusal() == Refusal::Unspecified
                && action.durable_key().is_none_or(|durable| keys.insert((&key.0, durable)));
            let moved = self.moved.get(key);
            require!(
                runs || moved.is_none(),
                "action {key:?} was applied, though refused or a repeat: {outcome:?}"
            );
            if runs && action.moves_items() {
                let is_there =
                    moved.is_some_and(|moved| outcome.items.iter().all(|item| moved.contains(item)));
                require!(is_there, "action {key:?} was answered {outcome:?}, but the ledger has {moved:?}");
                coins += action.coins();
                let ((player, sender, sequence), items) = (key.clone(), outcome.items.clone());
                applied.push(v1::AcknowledgedAction {
                    player,
                    sender,
                    sequence,
                    items,
                    ..Default::default()
                });
            }
        }
        let found: i64 = rows
            .items()
            .filter(|(_, item)| item.asset == COINS)
            .map(|(_, item)| i64::from(item.amount))
            .sum();
        require!(found == coins, "the world has {found} coins, but the acknowledged actions leave {coins}");
        self.check_vehicle(rows).map(|()| applied)
    }

    /// One game server drives, in order, and names the region that it last drove to.
    fn check_vehicle(&self, rows: &Rows) -> Verdict {
        let mut last = None;
        for (key, action) in &self.acknowledged {
            if let Some(Kind::Use(v1::Use { target, verb: Some(Verb::MoveVehicle(to)) })) = action.kind() {
                require!(
                    action.outcome.refusal() == Refusal::Unspecified,
                    "drive {key:?} got {:?}",
                    action.outcome
                );
                last = target.map(|target| target.id).zip(to.position);
            }
        }
        let Some((id, to)) = last else { return Ok(()) };
        let at =
            rows.entities.iter().find(|entity| entity.outline.id == id).map(|entity| entity.outline.position);
        require!(at == Some(to), "the vehicle was last driven to {to:?}, but is at {at:?}");
        Ok(())
    }
}

impl Acknowledged {
    fn kind(&self) -> Option<&Kind> {
        self.request.action.as_ref()?.kind.as_ref()
    }

    fn moves_items(&self) -> bool {
        !matches!(self.kind(), Some(Kind::Use(_) | Kind::Close(_)))
    }

    fn durable_key(&self) -> Option<&str> {
        let Kind::Transact(transact) = self.kind()? else { return None };
        Some(transact.key.as_str()).filter(|key| !key.is_empty())
    }

    /// How many coins it makes, if it runs. Every transaction of a run is about coins.
    fn coins(&self) -> i64 {
        let Some(Kind::Transact(transact)) = self.kind() else { return 0 };
        let made = |step: &v1::Step| match &step.kind {
            Some(step::Kind::Grant(grant)) => {
                grant.item.as_ref().and_then(|item| item.amount).map_or(0, i64::from)
            }
            Some(step::Kind::Consume(consume)) => -i64::from(consume.amount),
            _ => 0,
        };
        transact.steps.iter().map(made).sum()
    }
}
