//! The words around the plan: its title, the opening order and the legend.

use super::{
    Scene,
    canvas::{Canvas, Font, Pixel, put},
    marks,
    style::{self, BODY, Badge, HEADING, Icon, NOTE, PAPER, RULE},
};
use crate::level::{Door, DoorKind, ItemKind, Layer, Level, Lock, Zone};

pub const ORDER_WIDTH: i32 = 350;
pub const LEGEND_HEIGHT: i32 = 5 * ROW - 4;
const ROW: i32 = 28;
/// A further line of a row.
const LINE: i32 = 18;

fn shortened(text: &str, limit: usize) -> String {
    let cut = text.char_indices().nth(limit).map(|(end, _)| format!("{}…", &text[..end]));
    cut.unwrap_or_else(|| text.into())
}

pub fn title(level: &Level) -> String {
    shortened(if level.name.trim().is_empty() { &level.expedition } else { &level.name }, 48)
}

pub fn header(canvas: &mut Canvas, level: &Level, at: Pixel) {
    canvas.text(at.moved(0, 12), Font { size: 28, bold: true, ..BODY }, &title(level));
    let count = |count: usize, what: &str| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
    let facts = [
        shortened(&level.expedition, 32),
        format!("build seed {}", level.seeds.build),
        format!("session seed {}", level.seeds.session),
        count(level.zones.len(), "zone"),
        count(level.areas.len(), "area"),
        count(level.tiles.len(), "tile"),
        format!("kit: {}", shortened(&level.kit_name, 32)),
    ];
    canvas.text(at.moved(0, 46), Font { size: 14, ..NOTE }, &facts.join(" · "));
}

/// A row of the opening order: a door, and a line for each thing that it takes.
struct Row<'a> {
    door: &'a Door,
    needs: Vec<(Option<Icon>, String)>,
}

impl Row<'_> {
    fn height(&self) -> i32 {
        ROW + LINE * (self.needs.len().max(1) as i32 - 1)
    }
}

/// The doors in the order of their opening, and then those that stay shut.
fn rows<'a>(scene: &Scene<'a>) -> Vec<Row<'a>> {
    let level = scene.level;
    let opened = level.opening_order.iter().map(|opening| {
        let door = &level.doors[opening.door as usize];
        let keys = opening.items.iter().map(|&item| &level.items[item as usize]).map(|item| {
            let what = match item.kind {
                ItemKind::Keycard => "keycard",
                ItemKind::Cell => "cell",
                _ => "bulkhead key",
            };
            (Icon::of_key(item.kind), format!("{what} from {}", level.zones[item.zone as usize].alias))
        });
        let event = (door.lock == Lock::Event).then(|| (None, "opens on an event".into()));
        Row { door, needs: keys.chain(event).collect() }
    });
    let shut = scene.zone_doors().filter(|door| scene.step(door).is_none());
    opened.chain(shut.map(|door| Row { door, needs: vec![(None, "shut in this run".into())] })).collect()
}

pub fn order_height(scene: &Scene<'_>) -> i32 {
    2 * ROW + rows(scene).iter().map(Row::height).sum::<i32>()
}

pub fn order(canvas: &mut Canvas, scene: &Scene<'_>, corner: Pixel) {
    let zones = &scene.level.zones;
    let Some(first) = zones.first() else { return };
    let half = zones.iter().map(|zone| marks::alias_half(zone).x).max().unwrap_or(0);
    let zone = |canvas: &mut Canvas, at: Pixel, zone: &Zone| {
        put!(canvas, r#"<path d="M{}h{ORDER_WIDTH}" stroke="{RULE}"/>"#, at.moved(0, -ROW / 2));
        marks::alias_pill(canvas, scene, zone, at.moved(38 + half, 0));
        canvas.text(at.moved(48 + 2 * half, 0), NOTE, &shortened(&zone.key, 13));
    };
    let needs = 138 + 2 * half;
    canvas.text(corner.moved(0, 6), HEADING, "OPENING ORDER");
    let mut at = corner.moved(0, ROW + 8);
    zone(canvas, at, first);
    Icon::Elevator.draw(canvas, at.moved(Badge::REACH, 0));
    canvas.text(at.moved(needs, 0), BODY, "elevator");
    at.y += ROW;
    for row in rows(scene) {
        zone(canvas, at, &zones[row.door.zones[1] as usize]);
        Badge::of(row.door).draw(canvas, at.moved(Badge::REACH, 0), &scene.label(row.door));
        for ((icon, text), line) in row.needs.iter().zip(0..) {
            let at = at.moved(needs, line * LINE);
            if let Some(icon) = icon {
                icon.draw(canvas, at.moved(7, 0));
            }
            canvas.text(at.moved(if icon.is_some() { 20 } else { 0 }, 0), BODY, text);
        }
        at.y += row.height();
    }
}

#[derive(Clone, Copy)]
enum Sample {
    Layer(Layer),
    Door(DoorKind, Lock, bool),
    /// A doorway, barred in this colour.
    Doorway(&'static str),
    Icon(Icon),
    Thread,
}

const LEGEND: [(&str, &[(Sample, &str)]); 6] = [
    (
        "ZONES",
        &[
            (Sample::Layer(Layer::Main), "main layer"),
            (Sample::Layer(Layer::Secondary), "secondary layer"),
            (Sample::Layer(Layer::Third), "third layer"),
            (Sample::Icon(Icon::Elevator), "elevator"),
        ],
    ),
    (
        "DOORS",
        &[
            (Sample::Door(DoorKind::Security, Lock::None, false), "security"),
            (Sample::Door(DoorKind::Apex, Lock::None, false), "apex"),
            (Sample::Door(DoorKind::Bulkhead, Lock::None, false), "bulkhead"),
            (Sample::Doorway(PAPER), "weak"),
        ],
    ),
    (
        "LOCKS",
        &[
            (Sample::Door(DoorKind::Security, Lock::Keycard, false), "takes its keycard"),
            (Sample::Door(DoorKind::Security, Lock::Cell, false), "takes a cell"),
            (Sample::Door(DoorKind::Bulkhead, Lock::None, true), "takes a bulkhead key"),
            (Sample::Door(DoorKind::Security, Lock::Event, false), "opens on an event"),
        ],
    ),
    (
        "KEYS",
        &[
            (Sample::Icon(Icon::Keycard), "keycard"),
            (Sample::Icon(Icon::Cell), "cell"),
            (Sample::Icon(Icon::BulkheadKey), "bulkhead key"),
            (Sample::Thread, "from a key to its door"),
        ],
    ),
    (
        "MACHINES",
        &[
            (Sample::Icon(Icon::Generator), "generator"),
            (Sample::Icon(Icon::Controller), "bulkhead controller"),
        ],
    ),
    (
        "OBJECTS",
        &[
            (Sample::Icon(Icon::Terminal), "terminal"),
            (Sample::Icon(Icon::Station), "disinfection station"),
            (Sample::Icon(Icon::Container), "container"),
            (Sample::Doorway(style::INK), "walled-up doorway"),
        ],
    ),
];

pub fn legend(canvas: &mut Canvas, corner: Pixel, width: i32) {
    let step = (width / LEGEND.len() as i32).min(220);
    for ((heading, entries), column) in LEGEND.into_iter().zip(0..) {
        let top = corner.moved(column * step, 6);
        canvas.text(top, HEADING, heading);
        for (&(what, text), row) in entries.iter().zip(1..) {
            sample(canvas, what, top.moved(Badge::REACH, row * ROW));
            canvas.text(top.moved(36, row * ROW), BODY, text);
        }
    }
}

fn sample(canvas: &mut Canvas, sample: Sample, at: Pixel) {
    match sample {
        Sample::Layer(layer) => {
            for (colour, x) in style::palette(layer).zip([-13, -4, 5]) {
                let (at, style::Colour { floor, wall }) = (at.moved(x, -8), colour);
                put!(canvas, r#"<path d="M{at}h8v16h-8z" fill="{floor}" stroke="{wall}"/>"#);
            }
        }
        Sample::Door(kind, lock, bulkhead_key) => Badge { kind, lock, bulkhead_key }.draw(canvas, at, ""),
        Sample::Doorway(bar) => {
            for style::Colour { floor, wall } in style::palette(Layer::Main).take(1) {
                put!(canvas, r#"<path d="M{at}m-12-8h24v16h-24z" fill="{floor}"/>"#);
                put!(canvas, r#"<path d="M{at}m-12 0h24" stroke="{wall}" stroke-width="2"/>"#);
                put!(canvas, r#"<path d="M{at}m-6 0h12" stroke="{bar}" stroke-width="3"/>"#);
            }
        }
        Sample::Icon(icon) => icon.draw(canvas, at),
        Sample::Thread => marks::thread(canvas, at.moved(-12, 0), at.moved(13, 0), Icon::Keycard.colour()),
    }
}
