//! Colours and symbols, which the plan and its legend share.

use super::canvas::{Canvas, Font, Pixel, put};
use crate::level::{Door, DoorKind, ItemKind, Layer, Level, Lock, ThingKind};

pub const FONTS: &str = "Inter, 'Segoe UI', Helvetica, Arial, sans-serif";
pub const PAPER: &str = "#0d1219";
pub const GROUND: &str = "#131a24";
pub const RULE: &str = "#222d3c";
pub const INK: &str = "#eef2f7";
pub const FAINT: &str = "#93a1b5";

const KEYCARD: &str = "#ffd84d";
const CELL: &str = "#5cf0a0";
const EVENT: &str = "#ff7a70";
const BULKHEAD_KEY: &str = "#ff9bf0";

pub const BODY: Font = Font { size: 13, colour: INK, bold: false, centred: false };
pub const NOTE: Font = Font { size: 12, colour: FAINT, ..BODY };
pub const HEADING: Font = Font { size: 11, bold: true, ..NOTE };

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Colour {
    pub floor: &'static str,
    pub wall: &'static str,
}

/// Cool colours for the main layer, earth for the secondary, and reds and purples for the third.
pub fn palette(layer: Layer) -> impl Iterator<Item = Colour> + Clone {
    let pairs: &[_] = match layer {
        Layer::Main => &[
            ("#2b5c94", "#9cc8ff"),
            ("#1f7166", "#8be6d6"),
            ("#51509f", "#bdbbff"),
            ("#3d6f3a", "#aee5a2"),
            ("#17708f", "#8fdfff"),
            ("#546377", "#cbd7e8"),
        ],
        Layer::Secondary => {
            &[("#96591f", "#ffc48a"), ("#7c7024", "#f0e391"), ("#984427", "#ffb394"), ("#6e5641", "#e5c9ab")]
        }
        Layer::Third => {
            &[("#932f55", "#ffa3c4"), ("#71379a", "#dcaeff"), ("#8f2b33", "#ffa5a8"), ("#85507f", "#f3c0ec")]
        }
    };
    pairs.iter().map(|&(floor, wall)| Colour { floor, wall })
}

/// Gives each zone the colour of its layer that is furthest from any earlier zone of that colour, and
/// is not its parent's.
pub fn zone_colours(level: &Level) -> Vec<Colour> {
    let mut rooms = vec![Vec::new(); level.zones.len()];
    for area in &level.areas {
        rooms[area.zone as usize].push(area.position);
    }
    let mut colours: Vec<Colour> = Vec::new();
    for (zone, own) in level.zones.iter().zip(&rooms) {
        let entrance =
            level.doors.iter().find(|door| door.kind.separates_zones() && door.zones[1] == zone.id);
        let parent = entrance.and_then(|door| colours.get(door.zones[0] as usize));
        let distance = |colour: &Colour| {
            let alike =
                colours.iter().zip(&rooms).filter(|(other, _)| *other == colour).flat_map(|(_, at)| at);
            let gaps = alike.flat_map(|a| own.iter().map(move |b| (a.x - b.x).abs() + (a.z - b.z).abs()));
            gaps.min().unwrap_or(i32::MAX)
        };
        let best = palette(zone.layer).min_by_key(|colour| (Some(colour) == parent, -distance(colour)));
        colours.extend(best);
    }
    colours
}

pub fn lock_colour(lock: Lock) -> &'static str {
    match lock {
        Lock::None => INK,
        Lock::Keycard => KEYCARD,
        Lock::Cell => CELL,
        Lock::Event => EVENT,
    }
}

/// A door between zones. Its shape says the kind, its fill the lock, and its rim that it takes a bulkhead key.
#[derive(Clone, Copy)]
pub struct Badge {
    pub kind: DoorKind,
    pub lock: Lock,
    pub bulkhead_key: bool,
}

impl Badge {
    pub const REACH: i32 = 13;

    pub fn of(door: &Door) -> Self {
        Self { kind: door.kind, lock: door.lock, bulkhead_key: door.bulkhead_key }
    }

    pub fn draw(self, canvas: &mut Canvas, at: Pixel, label: &str) {
        let shape = match self.kind {
            DoorKind::Apex => "m0-13l13 13-13 13-13-13z",
            DoorKind::Bulkhead => "m-9-9h18v18h-18z",
            _ => "m-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0z",
        };
        if self.bulkhead_key {
            put!(canvas, r#"<path d="M{at}{shape}" stroke="{BULKHEAD_KEY}" stroke-width="8"/>"#);
        }
        let fill = lock_colour(self.lock);
        put!(canvas, r#"<path d="M{at}{shape}" fill="{fill}" stroke="{PAPER}" stroke-width="2"/>"#);
        let size = if label.len() > 2 { 9 } else { 11 };
        canvas.text(at, Font { size, colour: PAPER, bold: true, centred: true }, label);
    }
}

/// A picture of about 14 pixels.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Icon {
    Elevator,
    Keycard,
    Cell,
    BulkheadKey,
    Generator,
    Controller,
    Terminal,
    Station,
    Container,
}

impl Icon {
    pub fn of_key(kind: ItemKind) -> Option<Self> {
        match kind {
            ItemKind::Keycard => Some(Self::Keycard),
            ItemKind::Cell => Some(Self::Cell),
            ItemKind::BulkheadKey => Some(Self::BulkheadKey),
            _ => None,
        }
    }

    pub fn of_thing(kind: &ThingKind) -> Option<Self> {
        match kind {
            ThingKind::Generator | ThingKind::GeneratorCluster => Some(Self::Generator),
            ThingKind::Controller => Some(Self::Controller),
            ThingKind::Terminal { .. } => Some(Self::Terminal),
            ThingKind::Station => Some(Self::Station),
            _ => None,
        }
    }

    pub fn colour(self) -> &'static str {
        match self {
            Self::Keycard => KEYCARD,
            Self::Cell | Self::Generator => CELL,
            Self::BulkheadKey | Self::Controller => BULKHEAD_KEY,
            Self::Elevator | Self::Terminal | Self::Station => INK,
            Self::Container => "#e9d3a8",
        }
    }

    pub fn draw(self, canvas: &mut Canvas, at: Pixel) {
        let shape = match self {
            Self::Elevator => "m-8-9h16v18h-16zm8 2.5l-4.5 5.5h9zm0 13l-4.5-5.5h9z",
            Self::Keycard => "m-7-5h14v10h-14zm2 3v3h4v-3z",
            Self::Cell => "m-2-7h4v2h2v12h-8v-12h2zm0 4v3h4v-3z",
            Self::BulkheadKey => "m-7-4h7v2.5h7v6h-2.5v-3h-4.5v2.5h-7zm2.2 2.5v3h2.6v-3z",
            Self::Generator => "m2-8l-7 9h4l-1 7 7-9h-4z",
            Self::Controller => "m-3.5-6h7l3.5 6-3.5 6h-7l-3.5-6zm1.5 4v4h4v-4z",
            Self::Terminal => "m-4.5-4h9v6h-3v2h-3v-2h-3zm1.5 1.5v3h6v-3z",
            Self::Station => "m-1.5-5h3v3.5h3.5v3h-3.5v3.5h-3v-3.5h-3.5v-3h3.5z",
            Self::Container => "m-2.5-2.5h5v5h-5z",
        };
        put!(
            canvas,
            r#"<path d="M{at}{shape}" fill="{}" fill-rule="evenodd" stroke="{PAPER}" stroke-width="2" stroke-linejoin="round" paint-order="stroke"/>"#,
            self.colour()
        );
    }
}
