//! Turns the file into a [`Kit`]: looks names up, fills defaults in, and holds each value to its limits.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::ground::{covered, doorway};
use super::{
    Area, Checked, Custom, Floor, Gate, GateSize, Kit, Marker, MarkerClass, Plug, Point, Rect, Segment, Side,
    StandIn, Tile, file, outline, require, within,
};
use crate::layout::SubComplex;

const DEFAULT_WEIGHT: u32 = 10;

fn in_range(what: &str, value: impl Into<i64>, range: RangeInclusive<i64>) -> Checked {
    let value = value.into();
    require(range.contains(&value), || {
        format!("{what} is {value}, and must be from {} to {}", range.start(), range.end())
    })
}

/// A length with a middle that is a whole metre.
fn even(what: &str, value: i16, range: RangeInclusive<i64>) -> Checked {
    in_range(what, value, range)?;
    require(value % 2 == 0, || format!("{what} is {value}, and must be even"))
}

fn count(what: &str, count: usize, range: RangeInclusive<i64>) -> Checked {
    in_range(&format!("the number of {what}"), count as i64, range)
}

fn name(what: &str, name: &str) -> Checked {
    let fits = (1..=64).contains(&name.chars().count()) && !name.contains(char::is_control);
    require(fits, || format!("{what} must be 1 to 64 printable characters"))
}

fn ids<'a>(what: &str, ids: impl Iterator<Item = &'a String>) -> Checked {
    let mut seen = BTreeSet::new();
    for id in ids {
        name(&format!("the id of each of the {what}"), id)?;
        require(seen.insert(id), || format!("two {what} have the id `{id}`"))?;
    }
    Ok(())
}

fn quarter_turns(degrees: i16) -> Checked<u8> {
    let turns = [0, 90, 180, 270].iter().position(|&known| known == degrees);
    turns.map(|turns| turns as u8).ok_or_else(|| format!("the angle {degrees} is not 0, 90, 180 or 270"))
}

fn point(pair: [i16; 2]) -> Point {
    pair.map(i32::from).into()
}

pub fn kit(file: file::Kit) -> Checked<Kit> {
    name("the kit's name", &file.name)?;
    even("`cell_size`", file.cell_size, 16..=128)?;
    in_range("`height_step`", file.height_step, 1..=16)?;
    let pieces = &file.pieces;
    for size in [GateSize::Small, GateSize::Medium, GateSize::Large] {
        even("a gate's width", *file.gate_widths.get(size), 2..=12)?;
        [
            &pieces.weak_door,
            &pieces.security_door,
            &pieces.apex_door,
            &pieces.bulkhead_door,
            &pieces.wall_cap,
        ]
        .into_iter()
        .try_for_each(|piece| name("a piece's name", piece.get(size)))?;
    }
    pieces.plugs.iter().chain([&pieces.plug_cap]).try_for_each(|piece| name("a piece's name", piece))?;

    count("marker types", file.marker_types.0.len(), 1..=256)?;
    ids("marker types", file.marker_types.0.keys())?;
    for (id, written) in &file.marker_types.0 {
        marker_type(written).map_err(within("marker type", id))?;
    }
    count("tiles", file.tiles.len(), 1..=256)?;
    ids("tiles", file.tiles.iter().map(|tile| &tile.id))?;
    count("custom patterns", file.custom.len(), 0..=256)?;

    let tiles = file.tiles.iter().map(|written| tile(&file, written).map_err(within("tile", &written.id)));
    let tiles = tiles.collect::<Checked<Vec<_>>>()?;
    let custom = file
        .custom
        .iter()
        .map(|written| custom(written, &tiles).map_err(within("pattern", &written.pattern)));
    let custom = custom.collect::<Checked<_>>()?;
    Ok(Kit {
        name: file.name,
        cell_size: file.cell_size.into(),
        height_step: file.height_step.into(),
        pieces: file.pieces,
        custom,
        tiles,
        hash: 0,
    })
}

fn marker_type(written: &file::MarkerType) -> Checked {
    count("kinds that it holds", written.holds.len(), 0..=8)?;
    require(written.holds.is_empty() != (written.class == MarkerClass::Function), || {
        "a function marker needs `holds`, and no other may have it".into()
    })?;
    let range = if written.class == MarkerClass::Light { 0..=0 } else { 2..=8 };
    written.size.into_iter().try_for_each(|length| even("its size", length, range.clone()))
}

fn custom(written: &file::Custom, tiles: &[Tile]) -> Checked<Custom> {
    name("a pattern", &written.pattern)?;
    let stand_in = match (&written.tile, written.role) {
        (Some(id), None) => StandIn::Tile(
            tiles.iter().position(|tile| tile.id == *id).ok_or_else(|| format!("there is no tile `{id}`"))?,
        ),
        (None, Some(role)) => StandIn::Role(role),
        _ => return Err("give either `tile` or `role`".into()),
    };
    Ok(Custom { pattern: written.pattern.to_lowercase(), stand_in })
}

fn tile(kit: &file::Kit, written: &file::Tile) -> Checked<Tile> {
    let cells = written.cells.unwrap_or([1, 1]);
    cells.into_iter().try_for_each(|cells| in_range("the number of cells along a side", cells, 1..=2))?;
    let weight = written.weight.unwrap_or(DEFAULT_WEIGHT);
    in_range("`weight`", weight, 1..=1000)?;
    let rotations = written.rotations.as_deref().unwrap_or(&[0, 90, 180, 270]);
    count("rotations", rotations.len(), 1..=4)?;
    let turns = rotations.iter().copied().map(quarter_turns).collect::<Checked<BTreeSet<_>>>()?;
    let mut subcomplexes: BTreeSet<_> = written.subcomplexes.iter().copied().collect();
    if subcomplexes.contains(&SubComplex::All) {
        subcomplexes.clear();
    }
    // A custom tile goes to one zone whole, and a zone's areas are lettered.
    count("areas", written.areas.len(), 1..=26)?;
    ids("areas", written.areas.iter().map(|area| &area.id))?;
    count("gates", written.gates.len(), 0..=64)?;
    count("plugs", written.plugs.len(), 1..=8)?;

    let groups: BTreeSet<_> = written.areas.iter().filter_map(|area| area.selector.as_ref()).collect();
    count("selectors", groups.len(), 0..=4)?;
    let mut selectors = vec![Vec::new(); groups.len()];
    let mut areas = Vec::new();
    for (index, each) in written.areas.iter().enumerate() {
        let selector = groups.iter().position(|&group| Some(group) == each.selector.as_ref());
        if let Some(selector) = selector {
            selectors[selector].push(index);
        }
        areas.push(area(kit, each, selector).map_err(within("area", &each.id))?);
    }
    for (group, choices) in groups.iter().zip(&selectors) {
        count("areas", choices.len(), 2..=4).map_err(within("selector", group))?;
    }
    Ok(Tile {
        id: written.id.clone(),
        cells: point(cells),
        role: written.role,
        subcomplexes: subcomplexes.into_iter().collect(),
        weight,
        turns: turns.into_iter().collect(),
        selectors,
        gates: written.gates.iter().map(|each| gate(kit, each, &areas)).collect::<Checked<_>>()?,
        plugs: written
            .plugs
            .iter()
            .map(|each| plug(kit, each, &areas, point(cells)))
            .collect::<Checked<_>>()?,
        areas,
    })
}

fn area(kit: &file::Kit, written: &file::Area, selector: Option<usize>) -> Checked<Area> {
    count("floors", written.floors.len(), 1..=64)?;
    count("obstacles", written.obstacles.len(), 0..=64)?;
    count("walls", written.walls.len(), 0..=64)?;
    count("markers", written.markers.0.values().map(Vec::len).sum(), 0..=256)?;

    let floors = written.floors.iter().map(|numbers| floor(numbers)).collect::<Checked<Vec<_>>>()?;
    let mut walls = outline(&floors.iter().map(|floor| floor.rect).collect::<Vec<_>>());
    for ends in &written.walls {
        let wall = Segment::from(ends.map(i32::from));
        require((wall.from.x == wall.to.x) != (wall.from.z == wall.to.z), || {
            format!("the wall {ends:?} does not run along x or z")
        })?;
        let both_sides = beside(wall);
        require(covered(both_sides, floors.iter()), || {
            format!("the wall {ends:?} needs floor on both sides")
        })?;
        walls.push(wall);
    }
    let mut markers = Vec::new();
    for (name, places) in &written.markers.0 {
        let kind = kit.marker_types.0.get(name).ok_or_else(|| format!("there is no marker type `{name}`"))?;
        for place in places {
            markers.push(marker(name, kind, place, &floors)?);
        }
    }
    let obstacles = written.obstacles.iter().map(|corners| corners.map(i32::from).into()).collect();
    Ok(Area { id: written.id.clone(), size: written.size, selector, floors, walls, obstacles, markers })
}

/// The metre of ground on each side of a wall.
fn beside(wall: Segment) -> Rect {
    let across = if wall.from.x == wall.to.x { Side::Right } else { Side::Forward };
    Rect::between(wall.from.step(across, -1), wall.to.step(across, 1))
}

fn floor(numbers: &[i16]) -> Checked<Floor> {
    let (corners, height) = match *numbers {
        [x0, z0, x1, z1] => ([x0, z0, x1, z1], 0),
        [x0, z0, x1, z1, height] => ([x0, z0, x1, z1], height),
        _ => return Err(format!("a floor is [x, z, x, z] or [x, z, x, z, height], not {numbers:?}")),
    };
    in_range("a floor's height", height, -2..=2)?;
    Ok(Floor { rect: corners.map(i32::from).into(), height: height.into() })
}

fn marker(name: &str, kind: &file::MarkerType, place: &[i16], floors: &[Floor]) -> Checked<Marker> {
    let (at, yaw) = match *place {
        [x, z] => (point([x, z]), 0),
        [x, z, yaw] => (point([x, z]), yaw),
        _ => return Err(format!("a marker is [x, z] or [x, z, yaw], not {place:?}")),
    };
    let facing = Side::Forward.turned(quarter_turns(yaw)?);
    let [half_width, half_depth] = kind.size.map(|length| i32::from(length) / 2);
    let corner = |sign: i32| at.step(facing, sign * half_depth).step(facing.turned(1), sign * half_width);
    let footprint = Rect::between(corner(-1), corner(1));
    let stands_on = |floor: &&Floor| {
        floor.rect.contains(Rect::between(at, at))
            && covered(footprint, floors.iter().filter(|other| other.height == floor.height))
    };
    let floor = floors.iter().find(stands_on);
    let height = floor.ok_or_else(|| format!("the {name} at {at} does not stand on level floor"))?.height;
    Ok(Marker {
        name: name.into(),
        class: kind.class,
        holds: kind.holds.clone(),
        at,
        facing,
        footprint,
        height,
    })
}

fn find(areas: &[Area], id: &str) -> Checked<usize> {
    areas.iter().position(|area| area.id == id).ok_or_else(|| format!("there is no area `{id}`"))
}

/// Whether someone who leaves `area` this way has its floor underfoot, at height 0, up to the opening.
fn leads_out(area: &Area, at: Point, way: Side, width: i32) -> bool {
    covered(doorway(at, way, width), area.floors.iter().filter(|floor| floor.height == 0))
}

fn gate(kit: &file::Kit, written: &file::Gate, areas: &[Area]) -> Checked<Gate> {
    let [first, second] = &written.between;
    let (near, far) = (find(areas, first)?, find(areas, second)?);
    let (at, size) = (point(written.at), written.size.unwrap_or(GateSize::Medium));
    let width = i32::from(*kit.gate_widths.get(size));
    let alternatives = areas[near].selector.is_some() && areas[near].selector == areas[far].selector;
    require(near != far && !alternatives, || {
        format!(
            "the gate at {at} must join two areas that are built together, unlike `{first}` and `{second}`"
        )
    })?;
    let crosses = |&way: &Side| {
        leads_out(&areas[near], at, way, width) && leads_out(&areas[far], at, way.opposite(), width)
    };
    let facing = Side::ALL.into_iter().find(crosses).ok_or_else(|| {
        format!(
            "the gate at {at} does not lie on {width} m of edge between `{first}` and `{second}`, at height 0"
        )
    })?;
    Ok(Gate { areas: [near, far], at, facing, size, width, security: written.security.unwrap_or(true) })
}

fn plug(kit: &file::Kit, written: &file::Plug, areas: &[Area], cells: Point) -> Checked<Plug> {
    let area = find(areas, &written.area)?;
    let (cell, side, size) = (point(written.cell), written.side, written.size.unwrap_or(GateSize::Medium));
    let (half, width) = (i32::from(kit.cell_size) / 2, i32::from(*kit.gate_widths.get(size)));
    let at = Point::new((2 * cell.x + 1) * half, (2 * cell.z + 1) * half).step(side, half);
    let inside = |cell: Point| (0..cells.x).contains(&cell.x) && (0..cells.z).contains(&cell.z);
    let fault = if !inside(cell) || inside(cell.step(side, 1)) {
        format!("the plug of cell {cell} is not on the outside of the tile")
    } else if areas[area].selector.is_some() {
        "an area of a selector cannot have a plug".into()
    } else if !leads_out(&areas[area], at, side, width) {
        format!("the plug at {at} does not lie on {width} m of the area's edge, at height 0")
    } else {
        return Ok(Plug { area, cell, side, at, size, width });
    };
    Err(within("area", &written.area)(fault))
}
