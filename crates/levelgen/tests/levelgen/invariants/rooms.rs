//! GEN-38: tiles and areas keep to their own ground, and the level is sealed.

use std::collections::BTreeSet;

use worldkeep_levelgen::{
    kit::{self, Kit, Side},
    level::{Area, Level},
};

use super::{Verdict, ensure, raster::Raster};

pub fn check(level: &Level, raster: &Raster, kit: &Kit, grid: u32) -> Verdict {
    let mut cells = BTreeSet::new();
    for cell in level.tiles.iter().flat_map(|tile| &tile.cells) {
        ensure!(cells.insert(cell), "two tiles share the cell {cell:?}");
        ensure!(cell.iter().all(|at| at.unsigned_abs() <= grid / 2), "the cell {cell:?} is off the grid");
    }
    let mut rooms = BTreeSet::new();
    for area in &level.areas {
        ensure!(
            rooms.insert((area.tile, &area.kit_area)),
            "{} of tile {} is built twice",
            area.kit_area,
            area.tile
        );
    }
    let cell_of = |at: i32| (at + level.cell_size / 2).div_euclid(level.cell_size);
    for floor in &level.floors {
        let tile = &level.tiles[level.areas[floor.area as usize].tile as usize];
        let (min, max) = (floor.bounds.min, floor.bounds.max);
        let corners = [[min.x, min.z], [max.x - 1, max.z - 1]];
        let inside = corners.iter().all(|corner| tile.cells.contains(&corner.map(cell_of)));
        ensure!(inside, "a floor of area {} leaves its tile", floor.area);
    }
    sealed(level, raster)?;
    level.areas.iter().try_for_each(|area| expanders(level, raster, kit, area))
}

/// No step leaves the floor, and the steps between areas are exactly those through their doors.
fn sealed(level: &Level, raster: &Raster) -> Verdict {
    let mut passable = BTreeSet::new();
    for &at in &raster.open {
        let here = raster.square(at);
        ensure!(here.floors == 1, "floors overlap at {}", raster.place(at));
        for (next, step) in raster.around(at) {
            let there = raster.square(next);
            ensure!(step.walled || there.floors > 0, "one can leave the map at {}", raster.place(at));
            if !step.walled && there.area != here.area {
                let door = step.door.map(|door| &level.doors[door as usize]);
                let joins =
                    door.is_some_and(|door| [here.area, there.area].iter().all(|it| door.areas.contains(it)));
                ensure!(joins, "two areas meet without their door at {}", raster.place(at));
                passable.extend(step.door);
            }
        }
    }
    let blind = level.doors.iter().find(|door| !passable.contains(&door.id));
    blind.map_or(Ok(()), |door| Err(format!("door {} leads nowhere", door.id)))
}

/// Every metre of each of the area's gates and plugs, as the kit has them, is a door or a cap.
fn expanders(level: &Level, raster: &Raster, kit: &Kit, area: &Area) -> Verdict {
    let placed = &level.tiles[area.tile as usize];
    let tile = kit.tiles.iter().find(|tile| tile.id == placed.kit_tile).ok_or("a tile is not of the kit")?;
    let own = tile.areas.iter().position(|it| it.id == area.kit_area).ok_or("an area is not of its tile")?;
    // From centimetres in the kit's tile to a point of the raster.
    let locate = |x: i32, z: i32| {
        let (x, z) = (x - tile.cells.x * level.cell_size / 2, z - tile.cells.z * level.cell_size / 2);
        let (x, z) = (0..placed.yaw / 90).fold((x, z), |(x, z), _| (z, -x));
        raster.point(placed.position.x + x, placed.position.z + z)
    };
    let gates = tile.gates.iter().filter(|gate| gate.areas.contains(&own));
    let plugs = tile.plugs.iter().filter(|plug| plug.area == own);
    let ways = gates.map(|it| (it.at, it.facing, it.width)).chain(plugs.map(|it| (it.at, it.side, it.width)));
    for (kit::Point { x, z }, facing, width) in ways {
        for along in (-width / 2..width / 2).map(|metre| metre * 100 + 50) {
            let [a, b] = [-50, 50].map(|across| match facing {
                Side::Forward | Side::Back => locate(x * 100 + along, z * 100 + across),
                Side::Left | Side::Right => locate(x * 100 + across, z * 100 + along),
            });
            let step = a.and_then(|a| raster.around(a).into_iter().find(|(next, _)| Some(*next) == b));
            let closed = step.is_some_and(|(_, step)| step.capped || (step.door.is_some() && !step.walled));
            ensure!(closed, "an expander of area {} is neither a link nor a cap", area.id);
        }
    }
    Ok(())
}
