//! Keeps room for zones that are not built yet (GEN-27).
//!
//! A free route outward is not enough: a zone with fifty others behind it needs land. So a finished zone
//! reserves for each child a connected territory, in proportion to all that lies behind that child. The
//! child later builds in it, and shares it out among its own children. Space is counted in coverage.

use super::plan::{Expander, Plan, Space};
use crate::{kit::Side, layout::ZoneId};

/// Lets a small territory fill before a large one closes around it. In cells.
const HEAD_START: u64 = 12;

/// What one child asks for.
pub(super) struct Claim {
    pub zone: ZoneId,
    /// What lies behind its entrance.
    pub start: Space,
    /// With less, the claim fails.
    pub least: u32,
    /// With this much, it stops.
    pub most: u32,
    /// Whether rooms of tiles that are already placed cannot be enough.
    pub needs_cell: bool,
}

/// A breadth-first flood that reserves what it reaches.
struct Flood {
    reached: Vec<Space>,
    /// How many of `reached` have had their neighbours taken.
    spread: usize,
    worth: u32,
    has_cell: bool,
}

impl Flood {
    fn new(plan: &mut Plan, start: Space, cell_worth: u32) -> Self {
        let mut flood = Self { reached: Vec::new(), spread: 0, worth: 0, has_cell: false };
        flood.take(plan, start, cell_worth);
        flood
    }

    fn take(&mut self, plan: &mut Plan, space: Space, cell_worth: u32) {
        if !plan.is_free(space) {
            return;
        }
        plan.set_reserved(space, true);
        self.reached.push(space);
        self.has_cell |= matches!(space, Space::Cell(_));
        self.worth += match space {
            Space::Room(room) => plan.kit_area(room).size.coverage(),
            Space::Cell(_) => cell_worth,
        };
    }

    fn is_stuck(&self) -> bool {
        self.spread == self.reached.len()
    }

    fn spread(&mut self, plan: &mut Plan, cell_worth: u32) {
        let from = self.reached[self.spread];
        self.spread += 1;
        match from {
            Space::Cell(cell) => {
                for side in Side::ALL {
                    self.take(plan, Space::Cell(cell.step(side, 1)), cell_worth);
                }
            }
            Space::Room(room) => {
                for index in 0..plan.rooms[room].expanders.len() {
                    let to = plan.rooms[room].expanders[index].to;
                    self.take(plan, to, cell_worth);
                }
            }
        }
    }
}

fn abandon(plan: &mut Plan, floods: &[Flood]) {
    for &space in floods.iter().flat_map(|flood| &flood.reached) {
        plan.set_reserved(space, false);
    }
}

/// Grows all the territories at once. If one is shut in too soon, nothing is kept, and it is named.
pub(super) fn reserve(plan: &mut Plan, claims: &[Claim], cell_worth: u32) -> Result<(), usize> {
    let mut floods: Vec<_> = claims.iter().map(|claim| Flood::new(plan, claim.start, cell_worth)).collect();
    let has =
        |flood: &Flood, claim: &Claim, worth| flood.worth >= worth && (flood.has_cell || !claim.needs_cell);
    let mut growing: Vec<usize> = (0..claims.len()).collect();
    loop {
        let share = |&index: &usize| {
            let most = u64::from(claims[index].most) + HEAD_START * u64::from(cell_worth);
            (u64::from(floods[index].worth) << 16) / most
        };
        let Some(index) = growing.iter().copied().min_by_key(share) else { break };
        let (flood, claim) = (&mut floods[index], &claims[index]);
        if !flood.is_stuck() && !has(flood, claim, claim.most) {
            flood.spread(plan, cell_worth);
        } else if has(flood, claim, claim.least) {
            growing.retain(|&other| other != index);
        } else {
            abandon(plan, &floods);
            return Err(index);
        }
    }
    for (claim, flood) in claims.iter().zip(floods) {
        plan.zones[claim.zone].reserved = flood.reached;
    }
    Ok(())
}

/// How much of the nearest `horizon` of free space lies behind each expander.
pub(super) fn space_behind(
    plan: &mut Plan,
    expanders: &[Expander],
    horizon: u32,
    cell_worth: u32,
) -> Vec<u32> {
    let mut floods: Vec<_> =
        expanders.iter().map(|expander| Flood::new(plan, expander.to, cell_worth)).collect();
    while floods.iter().map(|flood| flood.worth).sum::<u32>() < horizon && !floods.iter().all(Flood::is_stuck)
    {
        for flood in &mut floods {
            for _ in flood.spread..flood.reached.len() {
                flood.spread(plan, cell_worth);
            }
        }
    }
    abandon(plan, &floods);
    floods.iter().map(|flood| flood.worth).collect()
}
