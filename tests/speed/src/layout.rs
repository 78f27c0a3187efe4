//! Where players and items are. Each group of players stands within reach of its own items, and sees no other group.

use worldkeep_client::v1;

/// How many players see each action.
pub const WATCHERS: usize = 10;
pub const CRATES: usize = 10;
/// As the pack has it.
const GROUND_HEIGHT: f32 = 10.0;
const REGION_METRES: f32 = 128.0;
const REGIONS_PER_SIDE: usize = 64;
const WORLD_EDGE: f32 = -4096.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Each group is in one region.
    Spread,
    /// Each group stands on both sides of a border between regions.
    OnBorders,
    /// One group has everybody, a pile and crates.
    Contended,
}

#[derive(Clone, Copy)]
pub struct Layout {
    pub kind: Kind,
    pub players: usize,
    pub items: usize,
    /// How many items a player keeps, besides the one that they are about to drop.
    pub carried: usize,
}

impl Layout {
    pub fn groups(self) -> usize {
        if self.kind == Kind::Contended { 1 } else { self.players.div_ceil(WATCHERS) }
    }

    pub fn sides(self) -> usize {
        if self.kind == Kind::OnBorders { 2 } else { 1 }
    }

    /// A plot is one side of one group.
    pub fn plots(self) -> usize {
        self.groups() * self.sides()
    }

    pub fn plot_of_player(self, player: usize) -> usize {
        let group = if self.kind == Kind::Contended { 0 } else { player / WATCHERS };
        group * self.sides() + player % self.sides()
    }

    /// The items that start on a plot, counted from 0.
    pub fn items_of(self, plot: usize) -> std::ops::Range<usize> {
        plot * self.items / self.plots()..(plot + 1) * self.items / self.plots()
    }

    pub fn watches(self, player: usize) -> bool {
        self.kind != Kind::Contended || player < WATCHERS
    }

    pub fn region(self, plot: usize) -> v1::Region {
        let (group, side, stride) = (plot / self.sides(), plot % self.sides(), self.sides() + 1);
        let per_row = REGIONS_PER_SIDE / stride;
        v1::Region { x: (group % per_row * stride + side) as u32, z: (group / per_row * 2) as u32 }
    }

    /// A plot's points lie within 8 m of each other, and beside those of the group's other side.
    pub fn point(self, plot: usize, number: usize) -> v1::Vector {
        let region = self.region(plot);
        let inset = if plot.is_multiple_of(self.sides()) { REGION_METRES - 6.0 } else { 1.0 };
        let scatter = |step: usize| (number * step % 1000) as f32 / 200.0;
        v1::Vector {
            x: WORLD_EDGE + region.x as f32 * REGION_METRES + inset + scatter(617),
            y: GROUND_HEIGHT,
            z: WORLD_EDGE + (region.z as f32 + 0.5) * REGION_METRES + scatter(383),
        }
    }

    pub fn pose(self, player: usize) -> v1::Pose {
        v1::Pose { position: Some(self.point(self.plot_of_player(player), player)), yaw: 0.0 }
    }
}

/// How the baselines number a region.
pub fn region_number(region: v1::Region) -> i32 {
    (region.x * REGIONS_PER_SIDE as u32 + region.z) as i32
}
