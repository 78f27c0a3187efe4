//! The kit as it is written. Its numbers are narrow, so that no sum of them can overflow.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use jsonc_parser::Scanner;
use jsonc_parser::tokens::Token;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};

use super::{
    AreaSize, BySize, Checked, GateSize, Holds, KIT_FORMAT, MAX_KIT_BYTES, MarkerClass, Pieces, Role, Side,
    require,
};
use crate::layout::SubComplex;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a kit")]
pub struct Kit {
    #[serde(rename = "format")]
    _format: u32,
    pub name: String,
    pub cell_size: i16,
    pub height_step: i16,
    pub gate_widths: BySize<i16>,
    pub pieces: Pieces,
    #[serde(default)]
    pub custom: Vec<Custom>,
    pub marker_types: Named<MarkerType>,
    pub tiles: Vec<Tile>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a pattern with a tile or a role")]
pub struct Custom {
    pub pattern: String,
    pub tile: Option<String>,
    pub role: Option<Role>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a marker type")]
pub struct MarkerType {
    pub class: MarkerClass,
    #[serde(default)]
    pub size: [i16; 2],
    #[serde(default)]
    pub holds: Vec<Holds>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a tile")]
pub struct Tile {
    pub id: String,
    pub role: Role,
    pub cells: Option<[i16; 2]>,
    #[serde(default)]
    pub subcomplexes: Vec<SubComplex>,
    pub weight: Option<u32>,
    pub rotations: Option<Vec<i16>>,
    pub areas: Vec<Area>,
    #[serde(default)]
    pub gates: Vec<Gate>,
    pub plugs: Vec<Plug>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an area")]
pub struct Area {
    pub id: String,
    pub size: AreaSize,
    pub selector: Option<String>,
    /// Two corners, and perhaps a height.
    pub floors: Vec<Vec<i16>>,
    #[serde(default)]
    pub obstacles: Vec<[i16; 4]>,
    #[serde(default)]
    pub walls: Vec<[i16; 4]>,
    /// By type: a point, and perhaps a yaw.
    #[serde(default)]
    pub markers: Named<Vec<Vec<i16>>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a gate")]
pub struct Gate {
    pub between: [String; 2],
    pub at: [i16; 2],
    pub size: Option<GateSize>,
    pub security: Option<bool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a plug")]
pub struct Plug {
    pub area: String,
    pub side: Side,
    #[serde(default)]
    pub cell: [i16; 2],
    pub size: Option<GateSize>,
}

/// An object whose keys the author chooses. Unlike a plain map, it refuses a key that comes twice.
#[derive(Default)]
pub struct Named<T>(pub BTreeMap<String, T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Entries<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
            type Value = Named<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Named<T>, A::Error> {
                let mut named = BTreeMap::new();
                while let Some(name) = entries.next_key::<String>()? {
                    if named.contains_key(&name) {
                        return Err(de::Error::custom(format!("duplicate key `{name}`")));
                    }
                    named.insert(name, entries.next_value()?);
                }
                Ok(Named(named))
            }
        }

        deserializer.deserialize_map(Entries(PhantomData))
    }
}

pub fn read(text: &str) -> Checked<Kit> {
    #[derive(Deserialize)]
    #[serde(expecting = "a kit")]
    struct Header {
        format: u32,
    }

    require(text.len() <= MAX_KIT_BYTES, || format!("the kit is larger than {} MiB", MAX_KIT_BYTES >> 20))?;
    let json = plain_json(text.trim_start_matches('\u{feff}'))?;
    // The version comes first, since a later format may have keys that this one refuses.
    let Header { format } = serde_json::from_slice(&json).map_err(|error| error.to_string())?;
    require(format == KIT_FORMAT, || format!("the kit has format {format}, and only {KIT_FORMAT} is known"))?;
    serde_json::from_slice(&json).map_err(|error| error.to_string())
}

/// Blanks out comments, trailing commas, odd spaces and the `.0` of whole numbers. All else stays in place,
/// so errors keep their lines.
fn plain_json(text: &str) -> Checked<Vec<u8>> {
    let mut json: Vec<u8> = text.bytes().map(|byte| if byte == b'\n' { byte } else { b' ' }).collect();
    let mut scanner = Scanner::new(text);
    let mut comma = None;
    while let Some(token) = scanner.scan().map_err(|error| error.to_string())? {
        let mut span = scanner.token_start()..scanner.token_end();
        match (&token, comma) {
            (Token::CommentLine(_) | Token::CommentBlock(_), _) => continue,
            (Token::CloseBrace | Token::CloseBracket, Some(comma)) => json[comma] = b' ',
            (Token::Number(number), _) => {
                let whole = number.trim_end_matches('0').strip_suffix('.').unwrap_or(number);
                span.end = span.start + whole.len();
            }
            _ => {}
        }
        comma = (token == Token::Comma).then_some(span.start);
        json[span.clone()].copy_from_slice(&text.as_bytes()[span]);
    }
    Ok(json)
}
