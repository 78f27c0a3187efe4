//! A level from above, as an SVG picture that needs no server (GEN-35). Forward is up.
//!
//! Only integers are used, so equal levels give equal bytes everywhere.

mod canvas;
mod marks;
mod panels;
mod plan;
mod style;

use self::{
    canvas::{Canvas, Pixel, Text, put},
    plan::View,
};
use crate::level::{Door, Level};

const MARGIN: i32 = 32;
const HEADER: i32 = 104;

/// Draws the zones, doors, locks and keys of a level, with its opening order and a legend.
pub fn svg(level: &Level) -> String {
    let scene = Scene::new(level);
    let view = View::fit(level, Pixel { x: MARGIN, y: HEADER }, panels::order_height(&scene));
    let panel = Pixel { x: view.corner.x + view.size.x + MARGIN, y: HEADER };
    let legend = Pixel { x: MARGIN, y: HEADER + view.size.y + MARGIN };
    let (width, height) = (panel.x + panels::ORDER_WIDTH + MARGIN, legend.y + panels::LEGEND_HEIGHT + MARGIN);

    let mut canvas = Canvas::default();
    put!(
        canvas,
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="{}" role="img">"#,
        style::FONTS
    );
    put!(canvas, "<title>{}</title>", Text(&panels::title(level)));
    put!(canvas, r#"<rect width="{width}" height="{height}" fill="{}"/>"#, style::PAPER);
    panels::header(&mut canvas, level, Pixel { x: MARGIN, y: MARGIN });
    plan::draw(&mut canvas, &scene, &view);
    marks::draw(&mut canvas, &scene, &view);
    panels::order(&mut canvas, &scene, panel);
    panels::legend(&mut canvas, legend, width - 2 * MARGIN);
    put!(canvas, "</svg>");
    canvas.finish()
}

/// A level, and what several parts of its picture must agree on.
struct Scene<'a> {
    level: &'a Level,
    /// By zone.
    colours: Vec<style::Colour>,
    /// Each door's place in the opening order, from 1.
    door_steps: Vec<Option<usize>>,
    /// The door that each item is for: a keycard's own, or the one that the opening order spends it on.
    item_doors: Vec<Option<&'a Door>>,
}

impl<'a> Scene<'a> {
    fn new(level: &'a Level) -> Self {
        let door = |id: u32| &level.doors[id as usize];
        let mut door_steps = vec![None; level.doors.len()];
        let mut item_doors: Vec<_> = level.items.iter().map(|item| item.opens.map(door)).collect();
        for (opening, step) in level.opening_order.iter().zip(1..) {
            door_steps[opening.door as usize] = Some(step);
            for &item in &opening.items {
                item_doors[item as usize] = Some(door(opening.door));
            }
        }
        Self { level, colours: style::zone_colours(level), door_steps, item_doors }
    }

    fn step(&self, door: &Door) -> Option<usize> {
        self.door_steps[door.id as usize]
    }

    /// What a door's badge says: its step, or that it stays shut.
    fn label(&self, door: &Door) -> String {
        self.step(door).map_or("×".into(), |step| step.to_string())
    }

    fn zone_doors(&self) -> impl Iterator<Item = &'a Door> + use<'a> {
        self.level.doors.iter().filter(|door| door.kind.separates_zones())
    }
}
