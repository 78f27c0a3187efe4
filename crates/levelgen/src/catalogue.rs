//! The kit, sorted for drawing from (GEN-16).

use std::sync::OnceLock;

use crate::{
    kit::{self, DOORWAY_DEPTH, Holds, Kit, MarkerClass, Point, Rect, Role, Segment, StandIn},
    layout::{CustomTile, TileRole},
};

pub(crate) struct Catalogue<'a> {
    pub kit: &'a Kit,
    pub elevators: Vec<usize>,
    pub connectors: Vec<usize>,
    /// What zones grow from: rooms and connectors.
    pub ordinary: Vec<usize>,
    /// About how much coverage a zone gets out of one cell.
    pub cell_worth: u32,
    /// By tile and area, worked out when first asked for.
    free_floor: Vec<Vec<OnceLock<Vec<FloorSpot>>>>,
}

/// A square metre on which something can stand without being in the way.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloorSpot {
    pub square: Rect,
    pub height: i32,
}

impl<'a> Catalogue<'a> {
    pub fn new(kit: &'a Kit) -> Self {
        let ordinary = of_roles(kit, &[Role::Room, Role::Connector]);
        let tiles = || ordinary.iter().map(|&tile| &kit.tiles[tile]);
        let coverage: u64 = tiles().map(|tile| u64::from(tile.weight) * u64::from(coverage(tile))).sum();
        let cells: u64 = tiles().map(|tile| u64::from(tile.weight) * u64::from(cells(tile))).sum();
        let unknown = |tile: &kit::Tile| tile.areas.iter().map(|_| OnceLock::new()).collect();
        Self {
            kit,
            elevators: of_roles(kit, &[Role::Elevator]),
            connectors: of_roles(kit, &[Role::Connector]),
            // Zones leave about a third of their tiles unbuilt.
            cell_worth: (coverage * 2 / 3 / cells.max(1)).clamp(3, 64) as u32,
            ordinary,
            free_floor: kit.tiles.iter().map(unknown).collect(),
        }
    }

    /// The tiles that may stand in for a custom one (GEN-26).
    pub fn stand_ins(&self, custom: &CustomTile) -> Vec<usize> {
        let role = match (self.kit.stand_in(&custom.path), custom.role) {
            (Some(StandIn::Tile(tile)), _) => return vec![tile],
            (_, Some(TileRole::Exit)) => Role::Exit,
            (_, Some(TileRole::Objective)) => Role::Objective,
            (Some(StandIn::Role(role)), None) => role,
            (None, None) if custom.path.to_lowercase().contains("exit") => Role::Exit,
            (None, None) => Role::Objective,
        };
        of_roles(self.kit, &[role])
    }

    /// The spots of an area that no marker, obstacle, wall or doorway is next to. Each keeps a free metre all
    /// round even when all are taken, so nothing on them can block a way.
    pub fn free_floor(&self, tile: usize, area: usize) -> &[FloorSpot] {
        self.free_floor[tile][area].get_or_init(|| free_floor(&self.kit.tiles[tile], area))
    }

    /// How many function objects an area can take at the most.
    pub fn capacity(&self, tile: usize, area: usize) -> usize {
        let markers = self.kit.tiles[tile].areas[area].markers.iter();
        markers.filter(|marker| marker.class == MarkerClass::Function).count()
            + self.free_floor(tile, area).len()
    }
}

fn of_roles(kit: &Kit, roles: &[Role]) -> Vec<usize> {
    (0..kit.tiles.len()).filter(|&tile| roles.contains(&kit.tiles[tile].role)).collect()
}

pub(crate) fn cells(tile: &kit::Tile) -> u32 {
    (tile.cells.x * tile.cells.z).unsigned_abs()
}

/// The coverage of a whole tile, with the first area of each selector.
fn coverage(tile: &kit::Tile) -> u32 {
    let fixed = tile.areas.iter().filter(|area| area.selector.is_none());
    let chosen = tile.selectors.iter().map(|areas| &tile.areas[areas[0]]);
    fixed.chain(chosen).map(|area| area.size.coverage()).sum()
}

pub(crate) fn player_starts(area: &kit::Area) -> usize {
    area.markers.iter().filter(|marker| marker.holds.contains(&Holds::PlayerStart)).count()
}

/// Every gate and plug of an area, whether used or not.
pub(crate) fn doorways(tile: &kit::Tile, area: usize) -> impl Iterator<Item = Segment> {
    let gates = tile.gates.iter().filter(move |gate| gate.areas.contains(&area)).map(kit::Gate::opening);
    gates.chain(tile.plugs.iter().filter(move |plug| plug.area == area).map(kit::Plug::opening))
}

fn free_floor(tile: &kit::Tile, index: usize) -> Vec<FloorSpot> {
    let area = &tile.areas[index];
    let widened = |rect: Rect, by: i32| Rect {
        min: Point::new(rect.min.x - by, rect.min.z - by),
        max: Point::new(rect.max.x + by, rect.max.z + by),
    };
    let line = |segment: Segment| Rect::between(segment.from, segment.to);
    let markers = area.markers.iter().filter(|marker| marker.class != MarkerClass::Light);
    let taken: Vec<Rect> = (markers.map(|marker| marker.footprint))
        .chain(area.obstacles.iter().copied())
        .chain(area.walls.iter().copied().map(line))
        .chain(doorways(tile, index).map(|doorway| widened(line(doorway), DOORWAY_DEPTH)))
        .map(|rect| widened(rect, 1))
        .collect();
    let mut spots = Vec::new();
    for floor in &area.floors {
        let Rect { min, max } = widened(floor.rect, -1);
        for z in (min.z..max.z).step_by(2) {
            let in_row: Vec<_> = taken.iter().filter(|rect| (rect.min.z..rect.max.z).contains(&z)).collect();
            for x in (min.x..max.x).step_by(2) {
                if !in_row.iter().any(|rect| (rect.min.x..rect.max.x).contains(&x)) {
                    let square = Rect { min: Point::new(x, z), max: Point::new(x + 1, z + 1) };
                    spots.push(FloorSpot { square, height: floor.height });
                }
            }
        }
    }
    spots
}
