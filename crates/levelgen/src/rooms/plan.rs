//! The floor plan while it grows: which tile fills a cell, who owns each room, and how to undo a zone.

use crate::{
    kit::{self, Frame, GateSize, Kit, Point, Segment, Side},
    layout::ZoneId,
    level::{METRE, WORLD_REACH},
    random::Stream,
};

/// A position in [`Plan::rooms`].
pub(crate) type RoomId = usize;

/// Something that a zone can grow into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Space {
    /// An area of a placed tile.
    Room(RoomId),
    /// A cell of the grid. The elevator's is `[0, 0]`.
    Cell(Point),
}

/// A gate or a plug, as seen from one of its rooms (GEN-3, GEN-19).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Expander {
    pub from: RoomId,
    pub to: Space,
    /// Its middle, in metres from the origin.
    pub at: Point,
    pub facing: Side,
    pub size: GateSize,
    pub width: i32,
    /// Whether it can hold a door between zones.
    pub security: bool,
}

impl Expander {
    pub fn opening(&self) -> Segment {
        Segment::across(self.at, self.facing, self.width)
    }

    /// The link that this plug makes with one of that size, which leads into `room`.
    pub fn meeting(self, room: RoomId, size: GateSize, width: i32) -> Self {
        let (width, size) = (width, size).min((self.width, self.size));
        Self { to: Space::Room(room), size, width, ..self }
    }
}

/// Where a tile of the kit could go.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pose {
    pub tile: usize,
    /// Takes the tile's cells to the grid's.
    pub cells: Frame,
}

impl Pose {
    pub fn covered(self) -> impl Iterator<Item = Point> {
        self.cells.rect(kit::Rect { min: Point::default(), max: self.cells.extent }).squares()
    }
}

pub(crate) struct PlacedTile {
    pub pose: Pose,
    /// Takes the tile's metres to the level's.
    pub frame: Frame,
    /// -1, 0 or 1.
    pub height: i32,
    /// The tile's areas are the rooms from here on.
    pub first_room: RoomId,
}

pub(crate) struct Room {
    /// A position in [`Plan::tiles`].
    pub tile: usize,
    /// Which of the kit tile's areas it is.
    pub area: usize,
    pub expanders: Vec<Expander>,
    pub owner: Option<ZoneId>,
    /// Neither owned, reserved, nor switched off by a selector.
    free: bool,
}

#[derive(Clone, Copy, Default)]
struct Cell {
    tile: Option<usize>,
    reserved: bool,
}

/// A room in its zone.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Owned {
    pub room: RoomId,
    /// The link by which the zone grew into it. Only the elevator's room has none.
    pub via: Option<Expander>,
    pub coverage: u32,
    /// How many links lie between it and the zone's first room.
    pub depth: u32,
}

/// All that was done for one zone, which is also its undo log (GEN-28).
#[derive(Clone, Default)]
pub(crate) struct ZonePlan {
    /// The parent's expander that is kept for it.
    pub entrance: Option<Expander>,
    /// The space that is kept for it and the zones behind it, until it is begun.
    pub reserved: Vec<Space>,
    pub tiles: Vec<usize>,
    pub rooms: Vec<Owned>,
}

impl ZonePlan {
    pub fn coverage(&self) -> u32 {
        self.rooms.iter().map(|owned| owned.coverage).sum()
    }

    pub fn depth_of(&self, room: RoomId) -> Option<u32> {
        self.rooms.iter().find(|owned| owned.room == room).map(|owned| owned.depth)
    }
}

/// Tiles and rooms that were undone stay in their lists, where nothing refers to them.
pub(crate) struct Plan<'a> {
    kit: &'a Kit,
    /// Cells along a side.
    pub size: i32,
    cells: Vec<Cell>,
    pub tiles: Vec<PlacedTile>,
    pub rooms: Vec<Room>,
    pub zones: Vec<ZonePlan>,
}

impl<'a> Plan<'a> {
    /// An empty grid, cut down to what fits in a world.
    pub fn new(kit: &'a Kit, size: u32, zones: usize) -> Self {
        let most = (WORLD_REACH / METRE - kit.cell_size / 2 - 1) / kit.cell_size * 2 + 1;
        let size = most.min(size.cast_signed());
        Self {
            kit,
            size,
            cells: vec![Cell::default(); (size * size) as usize],
            tiles: Vec::new(),
            rooms: Vec::new(),
            zones: vec![ZonePlan::default(); zones],
        }
    }

    fn index(&self, cell: Point) -> Option<usize> {
        let (x, z) = (cell.x + self.size / 2, cell.z + self.size / 2);
        ((0..self.size).contains(&x) && (0..self.size).contains(&z)).then(|| (z * self.size + x) as usize)
    }

    fn cell_mut(&mut self, cell: Point) -> &mut Cell {
        let index = self.index(cell).expect("only free cells are taken, and those are on the grid");
        &mut self.cells[index]
    }

    pub fn tile_at(&self, cell: Point) -> Option<&PlacedTile> {
        Some(&self.tiles[self.cells[self.index(cell)?].tile?])
    }

    pub fn tile_of(&self, room: RoomId) -> &PlacedTile {
        &self.tiles[self.rooms[room].tile]
    }

    pub fn kit_tile(&self, room: RoomId) -> &'a kit::Tile {
        &self.kit.tiles[self.tile_of(room).pose.tile]
    }

    pub fn kit_area(&self, room: RoomId) -> &'a kit::Area {
        &self.kit_tile(room).areas[self.rooms[room].area]
    }

    /// A room's largest floor, as it is placed.
    pub fn main_floor(&self, room: RoomId) -> kit::Floor {
        let floors = self.kit_area(room).floors.iter();
        let floor = floors.max_by_key(|floor| floor.rect.width() * floor.rect.depth());
        let floor = floor.expect("a kit's areas have floors");
        kit::Floor { rect: self.tile_of(room).frame.rect(floor.rect), ..*floor }
    }

    pub fn is_free(&self, space: Space) -> bool {
        match space {
            Space::Room(room) => self.rooms[room].free,
            Space::Cell(cell) => {
                self.index(cell).is_some_and(|at| self.cells[at].tile.is_none() && !self.cells[at].reserved)
            }
        }
    }

    pub fn fits(&self, pose: Pose) -> bool {
        pose.covered().all(|cell| self.is_free(Space::Cell(cell)))
    }

    /// The expanders of a zone that lead to free space.
    pub fn frontier(&self, zone: ZoneId) -> Vec<Expander> {
        let expanders = self.zones[zone].rooms.iter().flat_map(|owned| &self.rooms[owned.room].expanders);
        expanders.filter(|expander| self.is_free(expander.to)).copied().collect()
    }

    /// Sets a free space aside, or frees one that was.
    pub fn set_reserved(&mut self, space: Space, reserved: bool) {
        match space {
            Space::Room(room) => self.rooms[room].free = !reserved,
            Space::Cell(cell) => self.cell_mut(cell).reserved = reserved,
        }
    }

    /// Frees the space that was kept for a zone.
    pub fn release(&mut self, zone: ZoneId) {
        for space in std::mem::take(&mut self.zones[zone].reserved) {
            self.set_reserved(space, false);
        }
    }

    /// Places a tile that fits, with one area of each selector (GEN-18), and gives its first room.
    pub fn place(&mut self, zone: ZoneId, pose: Pose, height: i32, stream: &mut Stream) -> RoomId {
        let (tile, side) = (&self.kit.tiles[pose.tile], self.kit.cell_size);
        let (index, first_room) = (self.tiles.len(), self.rooms.len());
        let Frame { origin, extent, turns } = pose.cells;
        let frame = Frame {
            origin: Point::new(origin.x * side - side / 2, origin.z * side - side / 2),
            extent: Point::new(extent.x * side, extent.z * side),
            turns,
        };
        let chosen: Vec<_> = tile.selectors.iter().map(|areas| stream.pick(areas)).collect();
        self.rooms.extend(tile.areas.iter().enumerate().map(|(area, kit::Area { selector, .. })| Room {
            tile: index,
            area,
            expanders: Vec::new(),
            owner: None,
            free: selector.is_none_or(|selector| chosen[selector] == Some(area)),
        }));
        for gate in &tile.gates {
            let [near, far] = gate.areas.map(|area| first_room + area);
            let &kit::Gate { size, width, security, .. } = gate;
            for (from, to, facing) in [(near, far, gate.facing), (far, near, gate.facing.opposite())] {
                let (to, at, facing) = (Space::Room(to), frame.point(gate.at), frame.side(facing));
                self.rooms[from].expanders.push(Expander { from, to, at, facing, size, width, security });
            }
        }
        for plug in &tile.plugs {
            let (from, at, facing) = (first_room + plug.area, frame.point(plug.at), frame.side(plug.side));
            let to = Space::Cell(pose.cells.cell(plug.cell).step(facing, 1));
            let &kit::Plug { size, width, .. } = plug;
            self.rooms[from].expanders.push(Expander { from, to, at, facing, size, width, security: true });
        }
        for cell in pose.covered() {
            self.cell_mut(cell).tile = Some(index);
        }
        self.tiles.push(PlacedTile { pose, frame, height, first_room });
        self.zones[zone].tiles.push(index);
        first_room
    }

    /// Adds a free room to a zone.
    pub fn own(&mut self, zone: ZoneId, room: RoomId, via: Option<Expander>, coverage: u32) {
        let depth = via.and_then(|via| self.zones[zone].depth_of(via.from)).map_or(0, |depth| depth + 1);
        self.zones[zone].rooms.push(Owned { room, via, coverage, depth });
        (self.rooms[room].owner, self.rooms[room].free) = (Some(zone), false);
    }

    /// Takes back all of a zone but its entrance. The zones behind it must be undone with it: they, and no
    /// others, may have rooms in its tiles.
    pub fn undo(&mut self, zone: ZoneId) {
        self.release(zone);
        for Owned { room, .. } in std::mem::take(&mut self.zones[zone].rooms) {
            (self.rooms[room].owner, self.rooms[room].free) = (None, true);
        }
        for tile in std::mem::take(&mut self.zones[zone].tiles) {
            for cell in self.tiles[tile].pose.covered() {
                self.cell_mut(cell).tile = None;
            }
        }
    }
}
