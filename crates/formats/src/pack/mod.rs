//! World packs: a world written by hand in TOML. `docs/world-packs.md` describes the format.

mod barricades;
mod document;
mod ground;
mod items;
mod layout;
mod loot;
mod names;
mod nesting;
mod objects;
mod overlay;
mod placer;
mod settings;
mod source;
mod values;

use std::path::{Path, PathBuf};

use worldkeep_world::content::Content;

use self::{document::Document, ground::Folder, names::Names, objects::Objects, source::Source};
use crate::{
    Error, Loaded, Place,
    files::{self, MIB},
};

const MANIFEST: &str = "world.toml";
const MAX_MANIFEST_BYTES: u64 = 16 * MIB;
/// A folder with any of these is a map of the game, whatever else it holds.
const MAP_FILES: [&str; 5] =
    ["Level.dat", "Level.hierarchy", "Level/Objects.dat", "Spawns/Items.dat", "Spawns/Jars.dat"];

const DEMO_MANIFEST: &str = include_str!("../../demo/world.toml");
const DEMO_FILES: &[(&str, &[u8])] =
    &[(MANIFEST, DEMO_MANIFEST.as_bytes()), ("heightmap.png", include_bytes!("../../demo/heightmap.png"))];

/// Whether `path` is a `.toml` file, or a folder with a `world.toml` and none of the game's map files.
pub fn is_pack(path: &Path) -> bool {
    if !path.is_dir() {
        return path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    }
    let holds = |name| matches!(files::find(path, name), Ok(Some(_)));
    holds(MANIFEST) && !MAP_FILES.into_iter().any(holds)
}

/// Reads the pack at `path`: its folder, or its TOML file.
pub fn load(path: &Path) -> Result<Loaded, Error> {
    let mut loaded = blank();
    extend(&mut loaded, path)?;
    Ok(loaded)
}

/// Lays the pack at `path` over what is loaded. After an error, `loaded` is as it was.
pub fn extend(loaded: &mut Loaded, path: &Path) -> Result<(), Error> {
    let manifest = manifest_of(path)?;
    let text = files::read_text(&manifest, MAX_MANIFEST_BYTES)?;
    let folder = manifest.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    *loaded = lay_over(loaded.clone(), Source::new(&manifest, &text), Folder::Disk(folder))?;
    Ok(())
}

/// The island that is built into the binary.
pub fn demo() -> Loaded {
    lay_over(blank(), Source::new(Path::new(MANIFEST), DEMO_MANIFEST), Folder::Memory(DEMO_FILES))
        .expect("the demo is a sound pack")
}

/// The name and bytes of each of the demo's files.
pub fn demo_files() -> &'static [(&'static str, &'static [u8])] {
    DEMO_FILES
}

fn blank() -> Loaded {
    Loaded { content: Content { terrain: ground::flat(0.0), ..Content::default() }, warnings: Vec::new() }
}

fn manifest_of(path: &Path) -> Result<PathBuf, Error> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    files::find(path, MANIFEST)?.ok_or_else(|| Error::new(path, Place::Whole, format!("has no {MANIFEST}")))
}

fn lay_over(mut loaded: Loaded, mut source: Source, folder: Folder) -> Result<Loaded, Error> {
    let document = Document::parse(&source)?;
    let content = &mut loaded.content;
    document.settings.apply(&mut content.settings);
    if let Some(ground) = &document.ground {
        content.terrain = ground::build(ground, folder, &source)?;
    }
    let names = Names::declare(&document, &content.catalogue, &source)?;
    loot::add_tables(&document.loot, &names, &mut content.catalogue, &mut source)?;
    items::add(&document.items, &names, &mut content.catalogue, &mut source)?;
    let objects = Objects::declare(&document, content, &mut source)?;
    overlay::give_boxes(&document, content, &mut source)?;
    placer::place(&document, &names, objects, content, &mut source)?;
    content.check().map_err(|fault| source.error_at(None, fault))?;
    source.report(&mut loaded);
    Ok(loaded)
}
