//! What a save's files say, whatever their versions. It shares no code with the readers under test.

use worldkeep_saves::File;
use worldkeep_world::{
    Quat, Vec3,
    content::{Catalogue, Role},
    space::rotation_of,
};

#[derive(Debug, Default)]
pub struct Facts {
    /// In file order, each with its rotation.
    pub lines: Vec<(String, Quat)>,
    pub barricades: u64,
    pub items: u64,
    pub fuel: u64,
}

struct Bytes<'a>(&'a [u8]);

impl Bytes<'_> {
    /// Pads with zeros.
    fn take(&mut self, length: u64) -> Vec<u8> {
        (0..length).map(|_| self.0.split_off_first().copied().unwrap_or(0)).collect()
    }

    fn number(&mut self, length: u64) -> u64 {
        self.take(length).iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }

    fn when(&mut self, present: bool, length: u64) -> u64 {
        self.number(if present { length } else { 0 })
    }

    fn blob(&mut self, length: u64) -> Vec<u8> {
        let length = self.number(length);
        self.take(length)
    }
}

impl Facts {
    /// `game` has every asset that is at hand.
    pub fn of(files: &[File], game: &Catalogue) -> Self {
        let (mut facts, mut files) = (Self::default(), files.to_vec());
        files.sort_by_key(|file| (file.path.starts_with("Players/"), file.path.clone()));
        for File { path, bytes } in &files {
            let mut bytes = Bytes(bytes);
            let version = bytes.number(1);
            match path.strip_prefix("Players/") {
                Some(rest) => (0..7).for_each(|page| {
                    let (size, items) = (bytes.take(2), facts.grid(&mut bytes));
                    let player = rest.split('/').next().unwrap();
                    facts.lines.push((format!("{player} {page} {size:?} {items:?}"), Quat::IDENTITY));
                }),
                None => facts.buildings(&mut bytes, path.ends_with("Barricades.dat"), version, game),
            }
            assert!(bytes.0.is_empty(), "{path}");
        }
        facts
    }

    fn grid(&mut self, bytes: &mut Bytes<'_>) -> Vec<[Vec<u8>; 2]> {
        let count = bytes.number(1);
        self.items += count;
        (0..count).map(|_| [bytes.take(7), bytes.blob(1)]).collect()
    }

    fn buildings(&mut self, bytes: &mut Bytes<'_>, barricades: bool, version: u64, game: &Catalogue) {
        bytes.take(if version >= if barricades { 15 } else { 7 } { 8 } else { 4 });
        let mut list = |bytes: &mut Bytes<'_>, name: String| {
            for _ in 0..bytes.number(2) {
                let (line, rotation) = self.record(bytes, barricades, version, game);
                self.lines.push((format!("{name}: {line}"), rotation));
            }
        };
        (0..4096).for_each(|region| list(bytes, format!("region {region}")));
        for index in 0..bytes.when(barricades, 2) {
            let id = if version >= 14 { format!("id {}", bytes.number(4)) } else { format!("at {index}") };
            let part = bytes.when(version >= 16, 1);
            list(bytes, format!("vehicle {id} part {part}"));
        }
    }

    fn record(
        &mut self,
        bytes: &mut Bytes<'_>,
        barricade: bool,
        version: u64,
        game: &Catalogue,
    ) -> (String, Quat) {
        let since = |barricades, structures| version >= if barricade { barricades } else { structures };
        let named = if since(17, 8) { bytes.blob(2) } else { bytes.take(2) };
        let kind = game.items.values().find(|kind| {
            kind.barricade.is_some()
                && (named == kind.legacy_id.to_le_bytes() || named == kind.guid.to_bytes_le())
        });
        let asset = kind.map_or(format!("{named:?}"), |kind| kind.guid.to_string());
        let role = kind.map(|kind| &kind.barricade.as_ref().unwrap().role);
        bytes.when(since(15, 7), 4);
        let health = bytes.number(2);
        let state = if barricade { self.state(&bytes.blob(2), role, version) } else { String::new() };
        let position = bytes.take(12);
        let mut angle = |present| match (present, since(19, 9)) {
            (false, _) => 0.0,
            (_, true) => f32::from_bits(bytes.number(4) as u32),
            (_, false) => bytes.number(1) as f32 * 2.0,
        };
        let [x, y, z] = [angle(since(3, 5)), angle(true), angle(since(4, 5))];
        let rotation = match (barricade, since(10, 5)) {
            (_, true) => rotation_of(Vec3::new(x, y, z)),
            (false, _) => rotation_of(Vec3::new(270.0, y, 0.0)),
            (true, _) => {
                let x = if role == Some(&Role::Door) { x } else { x - 90.0 };
                let about_y = |degrees: f32| Quat::from_rotation_y(degrees.to_radians());
                about_y(y) * Quat::from_rotation_x(x.to_radians()) * about_y(z)
            }
        };
        let (owners, lasts) = (bytes.take(16), bytes.take(4) == [255; 4]);
        bytes.when(since(18, 99), 1);
        self.barricades += u64::from(barricade);
        (format!("{asset} {health} {state} {position:?} {owners:?} {lasts}"), rotation)
    }

    fn state(&mut self, state: &[u8], role: Option<&Role>, version: u64) -> String {
        let mut bytes = Bytes(state);
        let known = match role {
            Some(Role::Storage(kind)) => {
                let (lock, items) = (bytes.take(16), self.grid(&mut bytes));
                let skin = bytes.when(kind.display, 4);
                let texts = [(); 2].map(|()| bytes.blob((kind.display && version >= 13).into()));
                format!("{lock:?} {items:?} {skin} {texts:?} {}", bytes.when(kind.display && version >= 9, 1))
            }
            Some(Role::Generator(_)) => {
                let (on, fuel) = (bytes.number(1), bytes.number(2));
                self.fuel += fuel;
                format!("{on} {fuel}")
            }
            _ => String::new(),
        };
        format!("{known} {:?}", bytes.0)
    }
}
