//! One asset file: who it is, and what kind of asset it holds.

use std::path::Path;

use uuid::Uuid;
use worldkeep_world::content::ObjectKind;

use super::{discover::Found, item::Item, spawn::Table};
use crate::{
    Error, Place, Warning,
    files::{self, MIB},
    text::{
        Dict,
        dat::{self, Document},
    },
};

const MAX_BYTES: u64 = 4 * MIB;
const CULL_METRES: f32 = 64.0;

pub struct Asset {
    pub guid: Uuid,
    /// 0 is none.
    pub id: u16,
    pub body: Body,
}

pub enum Body {
    Item(Box<Item>),
    Table(Table),
    Object(ObjectKind),
    Palette { materials: u32 },
}

/// The keys of an asset, and where to tell of odd ones.
pub struct Fields<'a> {
    pub keys: &'a Dict,
    pub file: &'a Path,
    pub warnings: &'a mut Vec<Warning>,
}

impl Fields<'_> {
    pub fn warn(&mut self, key: &str, cause: impl ToString) {
        self.warnings.push(Warning::new(self.file, Place::Named(key.to_owned()), cause));
    }

    /// A distance, time or factor: never negative.
    pub fn measure(&mut self, key: &str, default: f32) -> f32 {
        let number = self.keys.float(key).filter(|&number| number >= 0.0);
        if let (None, Some(text)) = (number, self.keys.text(key)) {
            self.warn(key, format!("`{text:.80}` is not a number from 0 up, and is taken as {default}"));
        }
        number.unwrap_or(default)
    }

    /// The file's name without its ending, or its folder's where the file is `Asset.dat`.
    pub fn own_name(&self) -> String {
        let stem = self.file.file_stem().filter(|stem| !stem.eq_ignore_ascii_case("asset"));
        stem.or_else(|| self.file.parent()?.file_name()).unwrap_or_default().to_string_lossy().into_owned()
    }
}

pub fn parse(file: &Path) -> Result<Document, Error> {
    dat::parse(file, &files::decode(&files::read(file, MAX_BYTES)?).text)
}

impl Asset {
    /// Gives `None` for a kind that a world server has no use for.
    pub fn read(found: &Found, root: &Dict, warnings: &mut Vec<Warning>) -> Result<Option<Self>, Error> {
        let fault = |key: &str, cause: &str| Error::new(&found.file, Place::Named(key.to_owned()), cause);
        let header = root.dict("Metadata").unwrap_or(root);
        let guid = match header.guid("GUID") {
            Some(guid) => guid,
            None if header.has("GUID") => return Err(fault("GUID", "is malformed or zero")),
            None => invented_guid(&found.relative, root),
        };
        let keys = root.dict("Asset").unwrap_or(root);
        let class =
            header.class("Type").or_else(|| keys.class("Type")).ok_or_else(|| fault("Type", "is missing"))?;
        let mut fields = Fields { keys, file: &found.file, warnings };
        let body = match class.as_str() {
            "spawn" | "spawnasset" => Body::Table(Table::read(&mut fields)),
            "large" | "medium" | "small" | "decal" | "npc" | "objectasset" | "objectnpcasset" => {
                Body::Object(object(&mut fields, display_name(found)))
            }
            "materialpaletteasset" => {
                Body::Palette { materials: keys.list("Materials").unwrap_or_default().len() as u32 }
            }
            _ => match Item::category(&class, keys) {
                Some(category) => {
                    Body::Item(Box::new(Item::read(&mut fields, category, display_name(found))?))
                }
                None => return Ok(None),
            },
        };
        Ok(Some(Self { guid, id: keys.integer("ID").unwrap_or(0), body }))
    }
}

fn object(fields: &mut Fields<'_>, name: Option<String>) -> ObjectKind {
    let keys = fields.keys;
    ObjectKind {
        name: name.unwrap_or_else(|| fields.own_name()),
        needs_power: keys.word("Interactability_Power").is_some(),
        palette: keys.guid("Material_Palette"),
        cull_distance: keys
            .word("LOD")
            .map(|_| (CULL_METRES * fields.measure("LOD_Bias", 1.0)).min(f32::MAX)),
        skybox_quality: match keys.word("Landmark_Quality").as_deref() {
            Some("low") => 1,
            Some("medium") => 2,
            Some("high") => 3,
            Some("ultra") => 4,
            _ => 0,
        },
        ..ObjectKind::default()
    }
}

fn display_name(found: &Found) -> Option<String> {
    let english = parse(found.english.as_ref()?).ok()?;
    Some(english.root.text("Name")?.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The same on every import, unlike the game's random one: a 128-bit FNV-1a hash of the path and the id.
fn invented_guid(relative: &Path, root: &Dict) -> Uuid {
    let id: u16 = root.dict("Asset").unwrap_or(root).integer("ID").unwrap_or(0);
    let identity = format!("{}:{id}", relative.display()).to_lowercase().replace('\\', "/");
    let step = |hash: u128, byte| (hash ^ u128::from(byte)).wrapping_mul((1 << 88) + 0x13b);
    Uuid::from_u128(identity.bytes().fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, step))
}
