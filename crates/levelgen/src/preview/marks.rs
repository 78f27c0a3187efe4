//! Symbols and labels on the plan. They keep their size at any scale, and step aside for each other.

use super::{
    Scene,
    canvas::{Canvas, Font, Pixel, Text, put},
    plan::View,
    style::{Badge, INK, Icon, PAPER},
};
use crate::level::{Item, ThingKind, Zone};

/// The boxes that marks have taken, as middles and half sizes.
#[derive(Default)]
struct Crowd(Vec<(Pixel, Pixel)>);

impl Crowd {
    fn add(&mut self, at: Pixel, reach: i32) {
        self.0.push((at, Pixel { x: reach, y: reach }));
    }

    fn is_free(&self, at: Pixel, half: Pixel) -> bool {
        self.0.iter().all(|(other, size)| {
            (at.x - other.x).abs() > half.x + size.x + 1 || (at.y - other.y).abs() > half.y + size.y + 1
        })
    }

    /// Takes the first of the places where a box of this half size is free, or else the first of all.
    fn take(&mut self, places: &[Pixel], half: Pixel) -> Pixel {
        let at = *places.iter().find(|&&at| self.is_free(at, half)).unwrap_or(&places[0]);
        self.0.push((at, half));
        at
    }
}

/// Places in rings around a point, the nearest first.
fn around(at: Pixel, distances: &[i32]) -> impl Iterator<Item = Pixel> {
    const WAYS: [(i32, i32); 8] = [(0, -4), (0, 4), (5, 0), (-5, 0), (4, -3), (-4, -3), (4, 3), (-4, 3)];
    distances.iter().flat_map(move |far| WAYS.map(|(x, y)| at.moved(x * far / 4, y * far / 4)))
}

pub fn draw(canvas: &mut Canvas, scene: &Scene<'_>, view: &View) {
    let level = scene.level;
    let keys = || level.items.iter().filter_map(|item| Some((item, Icon::of_key(item.kind)?)));
    let mut crowd = Crowd::default();
    for (item, icon) in keys() {
        crowd.add(view.pixel(item.position), 3);
        if let Some(door) = scene.item_doors[item.id as usize] {
            thread(canvas, view.pixel(item.position), view.pixel(door.bounds.base()), icon.colour());
        }
    }
    for thing in &level.things {
        if let Some(icon) = Icon::of_thing(&thing.kind) {
            let at = view.pixel(thing.position);
            crowd.add(at, 6);
            named(canvas, thing.name.as_deref(), |canvas| icon.draw(canvas, at));
        }
    }
    let starts = level.things.iter().filter(|thing| thing.kind == ThingKind::PlayerStart);
    let starts: Vec<_> = starts.map(|start| view.pixel(start.position)).collect();
    if let count @ 1.. = starts.len() as i32 {
        let sum = starts.iter().fold(Pixel { x: 0, y: 0 }, |sum, at| sum.moved(at.x, at.y));
        let at = Pixel { x: sum.x / count, y: sum.y / count };
        crowd.add(at, 10);
        named(canvas, Some("Elevator"), |canvas| Icon::Elevator.draw(canvas, at));
    }
    for door in scene.zone_doors() {
        let spot = view.pixel(door.bounds.base());
        let places: Vec<_> = around(spot, &[0, 6, 12, 20]).collect();
        let at = crowd.take(&places, Pixel { x: Badge::REACH - 3, y: Badge::REACH - 3 });
        let step = scene.label(door);
        named(canvas, door.name.as_deref(), |canvas| Badge::of(door).draw(canvas, at, &step));
    }
    for zone in &level.zones {
        alias(canvas, scene, view, &mut crowd, zone);
    }
    for (item, icon) in keys() {
        key(canvas, scene, view, &mut crowd, item, icon);
    }
    for area in &level.areas {
        let at = view.pixel(area.position);
        if crowd.is_free(at, Pixel { x: 3, y: 4 }) {
            let colour = scene.colours[area.zone as usize].wall;
            canvas.text(at, Font { size: 9, colour, bold: false, centred: true }, &area.letter.to_string());
        }
    }
}

/// Gives a symbol a tooltip.
fn named(canvas: &mut Canvas, name: Option<&str>, draw: impl FnOnce(&mut Canvas)) {
    put!(canvas, "<g><title>{}</title>", Text(name.unwrap_or_default()));
    draw(canvas);
    put!(canvas, "</g>");
}

/// A dotted arc from a key to its door.
pub fn thread(canvas: &mut Canvas, from: Pixel, to: Pixel, colour: &str) {
    let (x, y) = (to.x - from.x, to.y - from.y);
    let bend = from.moved(x / 2 - y / 8, y / 2 + x / 8);
    put!(
        canvas,
        r#"<path d="M{from}Q{bend} {to}" fill="none" stroke="{colour}" stroke-width="1.5" stroke-dasharray="1 5" stroke-linecap="round" opacity=".8"/>"#
    );
}

/// A zone's number, in the largest of its rooms that has space for it.
fn alias(canvas: &mut Canvas, scene: &Scene<'_>, view: &View, crowd: &mut Crowd, zone: &Zone) {
    let mut areas: Vec<_> = scene.level.areas.iter().filter(|area| area.zone == zone.id).collect();
    areas.sort_by_key(|area| std::cmp::Reverse(area.coverage));
    let middles = || areas.iter().map(|area| view.pixel(area.position));
    let inside = middles().flat_map(|at| around(at, &[0, 8, 16]));
    let places: Vec<_> = inside.chain(middles().flat_map(|at| around(at, &[24, 32]))).collect();
    if !places.is_empty() {
        let at = crowd.take(&places, alias_half(zone));
        named(canvas, Some(&format!("{}, coverage {}", zone.key, zone.coverage)), |canvas| {
            alias_pill(canvas, scene, zone, at);
        });
    }
}

pub fn alias_half(zone: &Zone) -> Pixel {
    Pixel { x: 6 + 4 * zone.alias.to_string().len() as i32, y: 9 }
}

pub fn alias_pill(canvas: &mut Canvas, scene: &Scene<'_>, zone: &Zone, at: Pixel) {
    let colour = scene.colours[zone.id as usize].wall;
    canvas.pill(at, alias_half(zone), PAPER, colour);
    canvas.text(at, Font { size: 13, colour, bold: true, centred: true }, &zone.alias.to_string());
}

/// A dot where a key lies, and a tag beside it with the number of its door.
fn key(canvas: &mut Canvas, scene: &Scene<'_>, view: &View, crowd: &mut Crowd, item: &Item, icon: Icon) {
    let step = scene.item_doors[item.id as usize].and_then(|door| scene.step(door));
    let step = step.map(|step| step.to_string()).unwrap_or_default();
    let half = Pixel { x: 11 + 4 * step.len() as i32 + i32::from(!step.is_empty()), y: 10 };
    let (spot, colour) = (view.pixel(item.position), icon.colour());
    let at = crowd.take(&around(spot, &[20, 30, 42, 56]).collect::<Vec<_>>(), half);
    named(canvas, Some(&item.name), |canvas| {
        put!(canvas, r#"<path d="M{spot}L{at}" stroke="{colour}" stroke-width="1.5"/>"#);
        put!(canvas, r#"<circle cx="{}" cy="{}" r="3.5" fill="{colour}" stroke="{PAPER}"/>"#, spot.x, spot.y);
        canvas.pill(at, half, PAPER, colour);
        icon.draw(canvas, at.moved(11 - half.x, 0));
        canvas.text(
            at.moved(21 - half.x, 0),
            Font { size: 11, colour: INK, bold: true, centred: false },
            &step,
        );
    });
}
