//! What is drawn to scale: the grid, floors, walls, doors and furniture.

use std::{collections::BTreeMap, fmt::Write};

use super::{
    Scene,
    canvas::{Canvas, Pixel, put},
    style::{self, GROUND, INK, Icon, PAPER, RULE},
};
use crate::level::{Bounds, DoorKind, Level, METRE, Point, ThingKind, WallKind};

/// Pixels of empty ground around the level.
const PADDING: i32 = 56;
const LEAST_WIDTH: i32 = 760;
/// A level is drawn about this many pixels long, unless that would make its rooms too small to see.
const LENGTH: i32 = 1100;

/// The part of the picture that shows the level.
pub struct View {
    pub corner: Pixel,
    pub size: Pixel,
    /// Where the level's origin is.
    origin: Pixel,
    /// Centimetres in a pixel.
    grain: i32,
}

impl View {
    pub fn fit(level: &Level, corner: Pixel, least_height: i32) -> Self {
        let span = |along: fn(Point) -> i32| {
            let ends = level.floors.iter().flat_map(|floor| [floor.bounds.min, floor.bounds.max]).map(along);
            (ends.clone().min().unwrap_or(0), ends.max().unwrap_or(0))
        };
        let ((left, right), (back, front)) = (span(|point| point.x), span(|point| point.z));
        let grain = ((right - left).max(front - back) / LENGTH).clamp(16, 45);
        let size = Pixel {
            x: ((right - left) / grain + 2 * PADDING).max(LEAST_WIDTH),
            y: ((front - back) / grain + 2 * PADDING).max(least_height),
        };
        let origin =
            corner.moved(size.x / 2 - (left + right) / 2 / grain, size.y / 2 + (back + front) / 2 / grain);
        Self { corner, size, origin, grain }
    }

    pub fn pixel(&self, point: Point) -> Pixel {
        let round = |length: i32| (length + self.grain / 2).div_euclid(self.grain);
        self.origin.moved(round(point.x), -round(point.z))
    }
}

pub fn draw(canvas: &mut Canvas, scene: &Scene<'_>, view: &View) {
    let level = scene.level;
    ground(canvas, level, view);
    // From here on, coordinates are the level's own.
    let scale = format!("0.{:07}", 10_000_000 / view.grain);
    put!(canvas, r#"<g transform="translate({}) scale({scale} -{scale})">"#, view.origin);
    let zone_of = |area: u32| level.areas[area as usize].zone as usize;
    let (mut floors, mut walls) = (vec![Vec::new(); level.zones.len()], vec![Vec::new(); level.zones.len()]);
    for floor in &level.floors {
        floors[zone_of(floor.area)].push(floor.bounds);
    }
    for wall in level.walls.iter().filter(|wall| wall.kind != WallKind::Obstacle) {
        walls[zone_of(wall.area)].push(wall.bounds);
    }
    for (floors, colour) in floors.into_iter().zip(&scene.colours) {
        boxes(canvas, floors.into_iter(), &format!(r#"fill="{}""#, colour.floor));
    }
    relief(canvas, level);
    furniture(canvas, level, view.grain);
    for (walls, colour) in walls.into_iter().zip(&scene.colours) {
        boxes(canvas, walls.into_iter(), &solid(colour.wall, view.grain * 2 / 3));
    }
    boxes(canvas, dead_ends(level), &solid(INK, view.grain * 2));
    let weak = level.doors.iter().filter(|door| door.kind == DoorKind::Weak).map(|door| door.bounds);
    boxes(canvas, weak, &format!(r#"fill="{PAPER}" stroke="{PAPER}" stroke-width="{}""#, view.grain));
    for door in scene.zone_doors() {
        boxes(canvas, [door.bounds].into_iter(), &solid(style::lock_colour(door.lock), view.grain * 3));
    }
    put!(canvas, "</g>");
    scale_bar(canvas, view);
}

/// Caps that stand back to back. They are drawn heavily, since the rooms that they part look joined.
fn dead_ends(level: &Level) -> impl Iterator<Item = Bounds> {
    let mut caps = BTreeMap::<_, Vec<Bounds>>::new();
    for cap in level.walls.iter().filter(|wall| wall.kind == WallKind::Cap) {
        let Point { x, z, .. } = cap.bounds.base();
        caps.entry([x, z].map(|at| (at + METRE / 4).div_euclid(METRE / 2))).or_default().push(cap.bounds);
    }
    caps.into_values().filter(|caps| caps.len() > 1).flatten()
}

fn solid(colour: &str, swell: i32) -> String {
    format!(r#"fill="{colour}" stroke="{colour}" stroke-width="{swell}""#)
}

/// One path for them all, so that no seam shows where two meet.
fn boxes(canvas: &mut Canvas, boxes: impl Iterator<Item = Bounds>, paint: &str) {
    let path = boxes.fold(String::new(), |mut path, Bounds { min, max }| {
        let _ = write!(path, "M{} {}H{}V{}H{}z", min.x, min.z, max.x, max.z, min.x);
        path
    });
    if !path.is_empty() {
        put!(canvas, r#"<path d="{path}" {paint}/>"#);
    }
}

fn ground(canvas: &mut Canvas, level: &Level, view: &View) {
    let View { corner, size, origin, grain } = *view;
    put!(
        canvas,
        r#"<path d="M{corner}h{}v{}H{}z" fill="{GROUND}" stroke="{RULE}"/>"#,
        size.x,
        size.y,
        corner.x
    );
    let cell = level.cell_size.max(METRE);
    let lines = |from: i32, length: i32, origin: i32| {
        let cells = (from - origin) * grain / cell - 1..=(from + length - origin) * grain / cell;
        let edges = cells.map(move |index| origin + (index * cell + cell / 2) / grain);
        edges.filter(move |at| (from..from + length).contains(at))
    };
    let upright = lines(corner.x, size.x, origin.x).map(|x| format!("M{x} {}v{}", corner.y, size.y));
    let across = lines(corner.y, size.y, origin.y).map(|y| format!("M{} {y}h{}", corner.x, size.x));
    put!(canvas, r#"<path d="{}" stroke="{RULE}" opacity=".6"/>"#, upright.chain(across).collect::<String>());
}

/// Raised floors and stairs are lighter, and sunken floors darker.
fn relief(canvas: &mut Canvas, level: &Level) {
    let base = |area: u32| level.tiles[level.areas[area as usize].tile as usize].position.y;
    for (rise, paint) in [
        (-2, r##"fill="#000" opacity=".3""##),
        (-1, r##"fill="#000" opacity=".18""##),
        (1, r##"fill="#fff" opacity=".1""##),
        (2, r##"fill="#fff" opacity=".18""##),
    ] {
        let floors =
            level.floors.iter().filter(|floor| floor.bounds.max.y - base(floor.area) == rise * METRE);
        boxes(canvas, floors.map(|floor| floor.bounds), paint);
    }
    boxes(canvas, level.stairs.iter().map(|stairs| stairs.bounds), r##"fill="#fff" opacity=".3""##);
}

fn furniture(canvas: &mut Canvas, level: &Level, grain: i32) {
    let obstacles = level.walls.iter().filter(|wall| wall.kind == WallKind::Obstacle).map(|wall| wall.bounds);
    let paint =
        format!(r#"fill="{GROUND}" stroke="{INK}" stroke-opacity=".45" stroke-width="{}""#, grain * 3 / 4);
    boxes(canvas, obstacles, &paint);
    let things = |wanted: fn(&ThingKind) -> bool| {
        level.things.iter().filter(move |thing| wanted(&thing.kind)).map(|thing| thing.bounds())
    };
    boxes(canvas, things(|kind| *kind == ThingKind::Prop), r##"fill="#000" opacity=".25""##);
    let paint = format!(r#"fill="{}""#, Icon::Container.colour());
    boxes(canvas, things(|kind| matches!(kind, ThingKind::Container { .. })), &paint);
}

fn scale_bar(canvas: &mut Canvas, view: &View) {
    let start = view.corner.moved(20, view.size.y - 18);
    let length = 50 * METRE / view.grain;
    put!(
        canvas,
        r#"<path d="M{start}m0-6v6h{length}v-6" fill="none" stroke="{}" stroke-width="1.5"/>"#,
        style::FAINT
    );
    canvas.text(start.moved(length + 8, -4), style::NOTE, "50 m");
    let arrow = view.corner.moved(24, 14);
    put!(canvas, r#"<path d="M{arrow}l6 14-6-4-6 4z" fill="{}"/>"#, style::FAINT);
    canvas.text(arrow.moved(14, 7), style::NOTE, "forward");
}
