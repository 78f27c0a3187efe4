//! A map's own `Config.json`.

use std::path::{Path, PathBuf};

use worldkeep_world::content::Settings;

use super::CONFIG;
use crate::{
    Difficulty, Error, Warning, files,
    settings::{self, MAX_CONFIG_BYTES, Source},
    text::{Dict, json},
};

#[derive(Clone, Debug, PartialEq)]
pub struct MapConfig {
    pub has_global_electricity: bool,
    pub use_legacy_ground: bool,
    file: PathBuf,
    root: Dict,
}

impl MapConfig {
    /// Published maps have configs that are not JSON, and the game plays them with the defaults. So do we.
    pub(super) fn read(dir: &Path, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        let (mut file, mut root) = (dir.join(CONFIG), Dict::default());
        if let Some(found) = files::find(dir, CONFIG)? {
            match json::parse(&found, &files::decode(&files::read(&found, MAX_CONFIG_BYTES)?).text) {
                Ok(parsed) => root = parsed,
                Err(Error { file, place, cause }) => {
                    warnings.push(Warning::new(
                        file,
                        place,
                        format!("{cause}; all of its settings take their defaults"),
                    ));
                }
            }
            file = found;
        }
        let mut source = Source { file: &file, warnings };
        Ok(Self {
            has_global_electricity: source
                .flag("Has_Global_Electricity", root.get("Has_Global_Electricity"))
                .unwrap_or(false),
            use_legacy_ground: source
                .flag("Use_Legacy_Ground", root.get("Use_Legacy_Ground"))
                .unwrap_or(true),
            file,
            root,
        })
    }

    /// Applies the overrides for every difficulty, then those for this one.
    pub(crate) fn apply(&self, settings: &mut Settings, difficulty: Difficulty, warnings: &mut Vec<Warning>) {
        settings.global_electricity = self.has_global_electricity;
        let keys = ["Mode_Config_Overrides".to_owned(), format!("{difficulty}Difficulty_Config_Overrides")];
        for overrides in keys.iter().filter_map(|key| self.root.dict(key)) {
            settings::apply(settings, Source { file: &self.file, warnings }, |key| overrides.get(key));
        }
    }
}
