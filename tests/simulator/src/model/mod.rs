//! The judge. It reads the database after each commit, and hears all that clients are told.
//!
//! It knows the protobuf types and the tables, and no code of the rules, the services or the audit.

mod actions;
mod items;
mod powers;
mod rows;
mod views;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use worldkeep_api::v1;
use worldkeep_client::Mirror;

pub use self::{actions::Acknowledged, powers::Tally, rows::Tables};
use self::{actions::Actions, items::Items, powers::Powers, rows::Rows, views::Views};
use crate::island::CHEST;

/// An error is a broken promise.
type Verdict<T = ()> = Result<T, String>;

macro_rules! require {
    ($condition:expr, $($cause:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($cause)+));
        }
    };
}
use require;

#[derive(Clone, Default)]
pub struct Model(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// As last committed.
    rows: Rows,
    items: Items,
    actions: Actions,
    powers: Powers,
    views: Views,
}

impl Model {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn committed(&self, database: &rusqlite::Connection, changed: Tables) -> Verdict {
        if !changed.any() {
            return Ok(());
        }
        let State { rows, items, actions, powers, views } = &mut *self.state();
        let news =
            rows.refresh(database, changed).map_err(|error| format!("a row cannot be read: {error}"))?;
        require!(!news.by_revoked_lease, "a revoked lease has committed a batch");
        for entry in &news.ledger {
            items.follow(entry)?;
            actions.ledgered(entry)?;
            powers.ledgered(entry)?;
        }
        items.compare(rows)?;
        for player in &news.players {
            actions.stored(player, &rows.records[player])?;
        }
        views.committed(rows, changed, &news.players)
    }

    pub fn acknowledged(&self, action: Acknowledged) -> Verdict {
        self.state().actions.acknowledged(action)
    }

    /// `mirror` has just applied `event`.
    pub fn saw(&self, event: &v1::Event, mirror: &Mirror) -> Verdict {
        match &event.kind {
            Some(v1::event::Kind::Container(container)) => self.saw_container(container),
            Some(kind) => self.state().views.saw(kind, mirror),
            None => Ok(()),
        }
    }

    pub fn saw_player(&self, player: &v1::Player) -> Verdict {
        self.state().views.saw_player(player)
    }

    /// Contents have no version, so all that can be asked is that each item has been there.
    pub fn saw_container(&self, container: &v1::Container) -> Verdict {
        let (state, id) = (self.state(), container.target.unwrap_or_default().id);
        for item in container.items.iter().flat_map(|held| &held.item) {
            require!(
                state.items.was_in(id, item.id),
                "saw item {} in container {id} before any commit put it there",
                item.id
            );
        }
        Ok(())
    }

    /// Whether a mirror has all that the database has now, of the four regions and of `players`.
    pub fn check_current(&self, mirror: &Mirror, players: &[String]) -> Verdict {
        let state = self.state();
        require!(state.rows.entities.iter().all(|entity| !entity.arriving), "an entity has not arrived");
        state.views.check_current(mirror, players)
    }

    /// The one lamp is within reach of the one generator, whose fuel outlasts a run.
    pub fn check_power(&self) -> Verdict {
        let state = self.state();
        let on = state.rows.entities.iter().any(|entity| entity.outline.on);
        let lit = state.rows.entities.iter().any(|entity| entity.outline.covered);
        require!(on == lit, "the generator is on: {on}, and the lamp is covered: {lit}");
        Ok(())
    }

    /// The editor's chest stands once, where it was last put, or nowhere if it was removed.
    pub fn check_chest(&self, place: Option<v1::Vector>) -> Verdict {
        let state = self.state();
        let chests = state.rows.entities.iter().filter(|entity| entity.asset == CHEST);
        let found: Vec<_> = chests.map(|chest| chest.outline.position).collect();
        require!(found == place.as_slice(), "the chest was put at {place:?}, and stands at {found:?}");
        Ok(())
    }

    /// The checks that need every action to have its answer. Returns the actions that moved items.
    pub fn settle(&self) -> Verdict<Vec<v1::AcknowledgedAction>> {
        let state = self.state();
        state.actions.settle(&state.rows)
    }
}
