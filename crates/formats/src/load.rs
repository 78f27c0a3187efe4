//! The one way in: a map folder or a world pack becomes content.

use std::path::{Path, PathBuf};

use crate::{
    Difficulty, Error, Loaded, Place, Warning,
    assets::{Assets, add_foreign},
    files,
    import::{Unknown, import},
    map::{LevelType, MapFolder},
    pack,
    settings::apply_server_config,
};

#[derive(Clone, Debug, Default)]
pub struct LoadOptions {
    /// Asset folders: the game's own first, then mods.
    pub assets: Vec<PathBuf>,
    /// A server's `Config.json` or `Config.txt`.
    pub server_config: Option<PathBuf>,
    pub difficulty: Difficulty,
    /// A pack whose boxes, items and settings are added last.
    pub extra_pack: Option<PathBuf>,
}

/// Loads a map folder or a world pack.
pub fn load(dir: &Path, options: &LoadOptions) -> Result<Loaded, Error> {
    Ok(load_with_source(dir, options)?.0)
}

/// Loads the island that is built into the binary, as if it were a pack on disk.
pub fn load_demo(options: &LoadOptions) -> Result<Loaded, Error> {
    let name = Path::new("the demo island");
    finish(with_assets(pack::demo(), name, options)?, name, options)
}

/// Also gives the map folder behind the content, if it is not a pack.
pub(crate) fn load_with_source(
    dir: &Path,
    options: &LoadOptions,
) -> Result<(Loaded, Option<(MapFolder, Unknown)>), Error> {
    let (loaded, source) = if pack::is_pack(dir) {
        (with_assets(pack::load(dir)?, dir, options)?, None)
    } else {
        let map = MapFolder::read(dir)?;
        let (loaded, unknown) = load_map(&map, options)?;
        (loaded, Some((map, unknown)))
    };
    Ok((finish(loaded, dir, options)?, source))
}

fn load_map(map: &MapFolder, options: &LoadOptions) -> Result<(Loaded, Unknown), Error> {
    let (mut settings, mut warnings) = (options.difficulty.settings(), Vec::new());
    if let Some(file) = &options.server_config {
        apply_server_config(&mut settings, file, options.difficulty, &mut warnings)?;
    }
    map.config.apply(&mut settings, options.difficulty, &mut warnings);
    settings.arena = map.level.is_some_and(|level| level.kind == LevelType::Arena);

    let mut roots = options.assets.clone();
    if let Some(own) = files::find(&map.dir, "Bundles")?.filter(|own| own.is_dir()) {
        roots.insert(roots.len().min(1), own);
    }
    let assets = Assets::load(&roots)?;
    let placeholders = options.assets.is_empty() || assets.catalogue.items.is_empty();
    let (mut loaded, unknown) = import(map, assets, settings, placeholders);
    loaded.content.picture = map.picture(&mut warnings);
    loaded.warnings.append(&mut warnings);
    if files::find(&map.dir, "world.toml")?.is_some() {
        pack::extend(&mut loaded, &map.dir)?;
    }
    Ok((loaded, unknown))
}

/// Adds the game's items to a pack, clear of its own, so that a save can be played on it.
fn with_assets(mut loaded: Loaded, dir: &Path, options: &LoadOptions) -> Result<Loaded, Error> {
    if options.server_config.is_some() || options.difficulty != Difficulty::default() {
        let cause = "is a world pack, with its own settings: --server-config and --difficulty do not apply";
        loaded.warnings.push(Warning::new(dir, Place::Whole, cause));
    }
    let Assets { catalogue, mut warnings, .. } = Assets::load(&options.assets)?;
    add_foreign(&mut loaded.content.catalogue, catalogue)
        .map_err(|cause| Error::new(dir, Place::Whole, cause))?;
    loaded.warnings.append(&mut warnings);
    Ok(loaded)
}

/// Lays the extra pack over what came from `dir`, and checks the whole.
fn finish(mut loaded: Loaded, dir: &Path, options: &LoadOptions) -> Result<Loaded, Error> {
    if let Some(extra) = options.extra_pack.as_ref().filter(|extra| !same_folder(extra, dir)) {
        pack::extend(&mut loaded, extra)?;
    }
    loaded.content.check().map_err(|fault| Error::new(dir, Place::Named(fault.place), fault.cause))?;
    Ok(loaded)
}

fn same_folder(one: &Path, other: &Path) -> bool {
    one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|other| one == other))
}
