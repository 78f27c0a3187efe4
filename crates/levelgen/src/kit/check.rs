//! Checks that a kit's tiles make sense as places, so that the generator need not doubt them.

use super::ground::{Ground, covered, doorway};
use super::{Area, Checked, Holds, Kit, MarkerClass, Point, Rect, Role, Tile, require, within};
use crate::layout::SubComplex;

const THEMES: [SubComplex; 12] = {
    use SubComplex::*;
    [
        DigSite,
        Refinery,
        Storage,
        DataCenter,
        Lab,
        Floodways,
        MiningReactor,
        Transition,
        TechReactor,
        TechPortal,
        Gardens,
        MiningPortal,
    ]
};

pub fn kit(kit: &Kit) -> Checked {
    for each in &kit.tiles {
        tile(each, kit.cell_size).map_err(within("tile", &each.id))?;
    }
    let with = |role| kit.tiles.iter().filter(move |tile| tile.role == role);
    for (role, what) in [(Role::Elevator, "elevator"), (Role::Exit, "exit"), (Role::Objective, "objective")] {
        require(with(role).next().is_some(), || format!("the kit has no {what} tile"))?;
    }
    let crossing = |tile: &Tile| tile.cells == Point::new(1, 1) && tile.plugs.len() == 4;
    require(with(Role::Connector).any(crossing), || {
        "the kit has no connector of one cell with four plugs".into()
    })?;
    THEMES.into_iter().try_for_each(|theme| {
        require(with(Role::Room).any(|tile| tile.suits(theme)), || {
            let theme = serde_json::to_string(&theme).unwrap_or_default();
            format!("no room suits {theme}: add one, or a room without `subcomplexes`")
        })
    })
}

fn tile(tile: &Tile, cell_size: i32) -> Checked {
    let bounds =
        Rect::between(Point::default(), Point::new(tile.cells.x * cell_size, tile.cells.z * cell_size));
    for (index, area) in tile.areas.iter().enumerate() {
        floors(area, &tile.areas[..index], bounds).map_err(within("area", &area.id))?;
    }
    connected(tile)?;
    for (index, area) in tile.areas.iter().enumerate() {
        let doorways = doorways(tile, index);
        doorways.and_then(|doorways| furnishing(area, &doorways)).map_err(within("area", &area.id))?;
    }
    let starts =
        |area: &Area| area.markers.iter().filter(|at| at.holds.contains(&Holds::PlayerStart)).count();
    let has_starts = tile.areas.iter().any(|area| area.selector.is_none() && starts(area) >= 4);
    require(tile.role != Role::Elevator || has_starts, || {
        "an elevator needs 4 player starts in one area that is always built".into()
    })
}

/// Whether at most one of two areas is ever built.
fn alternatives(a: &Area, b: &Area) -> bool {
    a.id != b.id && a.selector.is_some() && a.selector == b.selector
}

fn floors(area: &Area, earlier: &[Area], bounds: Rect) -> Checked {
    for (index, floor) in area.floors.iter().enumerate() {
        let rect = floor.rect;
        require(rect.width() > 0 && rect.depth() > 0, || format!("the floor {rect} is empty"))?;
        require(bounds.contains(rect), || format!("the floor {rect} leaves the tile, which is {bounds}"))?;
        if let Some(other) = area.floors[..index].iter().find(|other| other.rect.overlaps(rect)) {
            return Err(format!("the floors {} and {rect} overlap", other.rect));
        }
        for other in earlier.iter().filter(|other| !alternatives(area, other)) {
            let apart = !other.floors.iter().any(|floor| floor.rect.overlaps(rect));
            require(apart, || format!("the floor {rect} overlaps area `{}`", other.id))?;
        }
    }
    Ok(())
}

/// Under every choice of the selectors, the gates must join all the areas that are built.
fn connected(tile: &Tile) -> Checked {
    for choice in 0..tile.selectors.iter().map(Vec::len).product() {
        let mut rest: usize = choice;
        let mut chosen = Vec::new();
        for areas in &tile.selectors {
            chosen.push(areas[rest % areas.len()]);
            rest /= areas.len();
        }
        let built = |area: usize| tile.areas[area].selector.is_none() || chosen.contains(&area);
        let first = tile.plugs[0].area;
        let (mut reached, mut frontier) = (vec![false; tile.areas.len()], vec![first]);
        while let Some(area) = frontier.pop() {
            if built(area) && !std::mem::replace(&mut reached[area], true) {
                frontier.extend(
                    tile.gates.iter().filter(|gate| gate.areas.contains(&area)).flat_map(|gate| gate.areas),
                );
            }
        }
        if let Some(area) = (0..tile.areas.len()).find(|&area| built(area) && !reached[area]) {
            let chosen: Vec<_> = chosen.iter().map(|&area| format!("`{}`", tile.areas[area].id)).collect();
            let when = if chosen.is_empty() {
                String::new()
            } else {
                format!(" if {} is chosen", chosen.join(" with "))
            };
            let fault = format!("no gates lead to it from `{}`{when}", tile.areas[first].id);
            return Err(within("area", &tile.areas[area].id)(fault));
        }
    }
    Ok(())
}

struct Doorway<'a> {
    at: Point,
    floor: Rect,
    /// Nothing, for a plug.
    behind: Option<&'a Area>,
}

fn doorways(tile: &Tile, area: usize) -> Checked<Vec<Doorway<'_>>> {
    let mut all = Vec::new();
    for gate in &tile.gates {
        let [near, far] = gate.areas;
        for (from, to, way) in [(near, far, gate.facing), (far, near, gate.facing.opposite())] {
            if from == area {
                let floor = doorway(gate.at, way, gate.width);
                all.push(Doorway { at: gate.at, floor, behind: Some(&tile.areas[to]) });
            }
        }
    }
    for plug in tile.plugs.iter().filter(|plug| plug.area == area) {
        all.push(Doorway { at: plug.at, floor: doorway(plug.at, plug.side, plug.width), behind: None });
    }
    for (index, a) in all.iter().enumerate() {
        for b in &all[..index] {
            let either = a.behind.zip(b.behind).is_some_and(|(a, b)| alternatives(a, b));
            require(either || !a.floor.overlaps(b.floor), || {
                format!("the doorways at {} and {} overlap", b.at, a.at)
            })?;
        }
    }
    Ok(all)
}

/// Obstacles, inner walls and markers must leave the area's doorways, and each other, within reach.
fn furnishing(area: &Area, doorways: &[Doorway<'_>]) -> Checked {
    let mut ground = Ground::new(&area.floors, &area.walls);
    for &obstacle in &area.obstacles {
        let solid = obstacle.width() > 0 && obstacle.depth() > 0;
        require(solid && covered(obstacle, area.floors.iter()) && ground.is_clear(obstacle), || {
            format!("the obstacle {obstacle} does not stand on clear floor")
        })?;
        ground.block(obstacle);
    }
    for Doorway { at, floor, .. } in doorways {
        require(ground.is_clear(*floor), || format!("a wall or an obstacle blocks the doorway at {at}"))?;
    }
    // A connected tile has a plug, so each of its areas has a doorway.
    let entrance = &doorways[0];
    if let Some(square) = ground.clone().flooded(entrance.floor.min).cut_off() {
        return Err(format!("the floor at {square} cannot be reached from the doorway at {}", entrance.at));
    }

    let standing = || area.markers.iter().filter(|marker| marker.class != MarkerClass::Light);
    for marker in standing() {
        let (name, at) = (&marker.name, marker.at);
        if let Some(doorway) = doorways.iter().find(|doorway| doorway.floor.overlaps(marker.footprint)) {
            return Err(format!("the {name} at {at} blocks the doorway at {}", doorway.at));
        }
        require(ground.is_clear(marker.footprint), || {
            format!("the {name} at {at} overlaps a wall, an obstacle or another marker")
        })?;
        ground.block(marker.footprint);
    }
    let ground = ground.flooded(entrance.floor.min);
    for Doorway { at, floor, .. } in doorways {
        require(ground.reaches(*floor), || {
            format!("markers cut the doorway at {at} off from that at {}", entrance.at)
        })?;
    }
    standing().try_for_each(|marker| {
        require(ground.reaches(marker.footprint), || {
            format!("other markers shut the {} at {} in", marker.name, marker.at)
        })
    })
}
