//! A generator's fuel, as a function of time (POWER-1 to POWER-4).

use crate::{content::GeneratorKind, entity::Generator, item::State, loot, time::MapTime};

impl GeneratorKind {
    /// How long a unit lasts, to the millisecond. `None` if it never burns.
    fn unit_ms(&self) -> Option<u64> {
        (self.seconds_per_unit > 0.0)
            .then(|| (loot::scaled(1000, self.seconds_per_unit).round() as u64).max(1))
    }
}

impl Generator {
    /// Whether it gave power at `as_of`.
    pub fn is_live(&self) -> bool {
        self.on && self.fuel > 0
    }

    /// The same generator at a later time. The part of a unit that has burned is kept while it is off.
    #[must_use]
    pub fn at(self, kind: &GeneratorKind, now: MapTime) -> Self {
        let as_of = now.max(self.as_of);
        let Some(unit_ms) = kind.unit_ms().filter(|_| self.is_live()) else { return Self { as_of, ..self } };
        let burned_ms = self.burned_ms.saturating_add(as_of.0 - self.as_of.0);
        let fuel = u64::from(self.fuel).saturating_sub(burned_ms / unit_ms) as u16;
        Self { on: self.on, fuel, burned_ms: if fuel == 0 { 0 } else { burned_ms % unit_ms }, as_of }
    }

    /// When it stops being live, if it is left alone.
    pub fn runs_dry_at(&self, kind: &GeneratorKind) -> Option<MapTime> {
        let unit_ms = kind.unit_ms().filter(|_| self.is_live())?;
        let left_ms = unit_ms.saturating_mul(self.fuel.into()).saturating_sub(self.burned_ms);
        Some(MapTime(self.as_of.0.saturating_add(left_ms)))
    }
}

/// The fuel in the first two bytes of `state`. Old saves have only one.
pub(crate) fn stored_in(state: &[u8]) -> u16 {
    u16::from_le_bytes([0, 1].map(|index| state.get(index).copied().unwrap_or(0)))
}

pub(crate) fn store_in(state: &mut State, fuel: u16) {
    state.resize(state.len().max(2), 0);
    state[..2].copy_from_slice(&fuel.to_le_bytes());
}
