//! The game's server settings: each difficulty's defaults, a server's config file, and a map's overrides.

use std::{fmt, path::Path, str::FromStr};

use worldkeep_world::content::{FullQuality, LootSettings, Roll, Settings};

use crate::{
    Error, Place, Warning,
    files::{self, MIB},
    text::{
        Dict, Node,
        dat::{self, Slip},
        json, parse_bool, parse_float,
    },
};

pub(crate) const MAX_CONFIG_BYTES: u64 = MIB;
const SECTIONS: [&str; 4] = ["Items", "Players", "Barricades", "Structures"];
const MAX_MULTIPLIER: f32 = 1e6;
const MAX_SECONDS: f32 = 1e9;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Difficulty {
    Easy,
    #[default]
    Normal,
    Hard,
}

impl fmt::Display for Difficulty {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Easy => "easy",
            Self::Normal => "normal",
            Self::Hard => "hard",
        })
    }
}

impl FromStr for Difficulty {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        let is_named = |difficulty: &Self| word.eq_ignore_ascii_case(&difficulty.to_string());
        [Self::Easy, Self::Normal, Self::Hard]
            .into_iter()
            .find(is_named)
            .ok_or("expected easy, normal or hard")
    }
}

impl Difficulty {
    pub fn settings(self) -> Settings {
        let roll = |full_chance, multiplier| Roll { full_chance, multiplier };
        let normal = LootSettings::default();
        let loot = match self {
            Self::Easy => LootSettings {
                respawn_seconds: 50.0,
                gun_rounds: roll(0.1, 1.0),
                magazine_amount: roll(0.1, 1.0),
                other_amount: roll(0.1, 1.0),
                durability: false,
                full_quality: FullQuality {
                    food: true,
                    water: true,
                    clothing: true,
                    weapons: true,
                    other: true,
                },
                ..normal
            },
            Self::Normal => normal,
            Self::Hard => LootSettings {
                spawn_chance: 0.15,
                respawn_seconds: 150.0,
                quality: roll(0.01, 1.0),
                gun_rounds: roll(0.025, 0.1),
                magazine_amount: roll(0.025, 0.25),
                other_amount: roll(0.025, 0.75),
                ..normal
            },
        };
        Settings { loot, ..Settings::default() }
    }
}

/// Applies a server's `Config.json` or `Config.txt`.
pub(crate) fn apply_server_config(
    settings: &mut Settings,
    file: &Path,
    difficulty: Difficulty,
    warnings: &mut Vec<Warning>,
) -> Result<(), Error> {
    let text = files::decode(&files::read(file, MAX_CONFIG_BYTES)?).text;
    let is_json = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
        || text.trim_start().starts_with('{');
    let sections = if is_json {
        let missing =
            || Error::new(file, Place::Whole, format!("has no section for the difficulty `{difficulty}`"));
        json::parse(file, &text)?.dict(&difficulty.to_string()).ok_or_else(missing)?.clone()
    } else {
        parse_config_txt(file, &text, warnings)?
    };
    apply(settings, Source { file, warnings }, |key| {
        let (section, key) = key.split_once('.')?;
        sections.dict(section)?.get(key)
    });
    Ok(())
}

fn parse_config_txt(file: &Path, text: &str, warnings: &mut Vec<Warning>) -> Result<Dict, Error> {
    let dat::Document { root, slips } = dat::parse(file, text)?;
    for (slip, warning) in slips {
        // Going past these two would drop settings that the operator wrote down.
        if matches!(slip, Slip::Unclosed | Slip::DetachedBlock) {
            return Err(Error::new(file, warning.place, warning.cause));
        }
        warnings.push(warning);
    }
    if let Some(version) = root.integer::<i64>("Version").filter(|&version| version > 1) {
        let cause = format!("version {version} is newer than the supported version, 1");
        return Err(Error::new(file, Place::Named("Version".into()), cause));
    }
    if let Some(section) = SECTIONS.iter().find(|section| root.has(section) && root.dict(section).is_none()) {
        return Err(Error::new(
            file,
            Place::Named(section.to_string()),
            "needs a `{` alone on the next line",
        ));
    }
    if !root.has("Version") && !SECTIONS.iter().any(|section| root.has(section)) {
        return Err(Error::new(
            file,
            Place::Whole,
            "is not a server config: it has neither `Version` nor `Items`",
        ));
    }
    Ok(root)
}

/// Sets whatever `lookup` finds under a `Section.Key`.
pub(crate) fn apply<'a>(
    settings: &mut Settings,
    mut source: Source<'_>,
    lookup: impl Fn(&str) -> Option<&'a Node>,
) {
    let Settings { loot, death_pvp, death_pve, .. } = settings;
    for (key, value, max) in [
        ("Items.Spawn_Chance", &mut loot.spawn_chance, 1.0),
        ("Items.Respawn_Time", &mut loot.respawn_seconds, MAX_SECONDS),
        ("Items.Despawn_Dropped_Time", &mut loot.despawn_dropped_seconds, MAX_SECONDS),
        ("Items.Despawn_Natural_Time", &mut loot.despawn_natural_seconds, MAX_SECONDS),
        ("Items.Quality_Full_Chance", &mut loot.quality.full_chance, 1.0),
        ("Items.Quality_Multiplier", &mut loot.quality.multiplier, MAX_MULTIPLIER),
        ("Items.Gun_Bullets_Full_Chance", &mut loot.gun_rounds.full_chance, 1.0),
        ("Items.Gun_Bullets_Multiplier", &mut loot.gun_rounds.multiplier, MAX_MULTIPLIER),
        ("Items.Magazine_Bullets_Full_Chance", &mut loot.magazine_amount.full_chance, 1.0),
        ("Items.Magazine_Bullets_Multiplier", &mut loot.magazine_amount.multiplier, MAX_MULTIPLIER),
        ("Items.Crate_Bullets_Full_Chance", &mut loot.other_amount.full_chance, 1.0),
        ("Items.Crate_Bullets_Multiplier", &mut loot.other_amount.multiplier, MAX_MULTIPLIER),
        ("Players.Lose_Items_PvP", &mut death_pvp.item_chance, 1.0),
        ("Players.Lose_Items_PvE", &mut death_pve.item_chance, 1.0),
        ("Barricades.Decay_Time", &mut settings.barricade_decay_seconds, MAX_SECONDS),
        ("Structures.Decay_Time", &mut settings.structure_decay_seconds, MAX_SECONDS),
    ] {
        *value = source.number(key, lookup(key), max).unwrap_or(*value);
    }
    for (key, value) in [
        ("Items.Has_Durability", &mut loot.durability),
        ("Items.Food_Spawns_At_Full_Quality", &mut loot.full_quality.food),
        ("Items.Water_Spawns_At_Full_Quality", &mut loot.full_quality.water),
        ("Items.Clothing_Spawns_At_Full_Quality", &mut loot.full_quality.clothing),
        ("Items.Weapons_Spawn_At_Full_Quality", &mut loot.full_quality.weapons),
        ("Items.Default_Spawns_At_Full_Quality", &mut loot.full_quality.other),
        ("Players.Lose_Clothes_PvP", &mut death_pvp.clothes),
        ("Players.Lose_Clothes_PvE", &mut death_pve.clothes),
        ("Players.Lose_Weapons_PvP", &mut death_pvp.weapons),
        ("Players.Lose_Weapons_PvE", &mut death_pve.weapons),
    ] {
        *value = source.flag(key, lookup(key)).unwrap_or(*value);
    }
}

/// Reads the values of one config file, and warns of those it cannot use.
pub(crate) struct Source<'a> {
    pub file: &'a Path,
    pub warnings: &'a mut Vec<Warning>,
}

impl Source<'_> {
    pub fn flag(&mut self, key: &str, node: Option<&Node>) -> Option<bool> {
        self.value(key, node, "true or false", parse_bool)
    }

    fn number(&mut self, key: &str, node: Option<&Node>, max: f32) -> Option<f32> {
        let number =
            self.value(key, node, "a number from 0 up", |text| parse_float(text).filter(|&n| n >= 0.0))?;
        if number > max {
            self.warn(key, format!("{number} is above the limit, and is taken as {max}"));
        }
        Some(number.min(max))
    }

    fn value<T>(
        &mut self,
        key: &str,
        node: Option<&Node>,
        wanted: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Option<T> {
        let (value, shown) = match node? {
            Node::Empty => return None,
            Node::Text(text) => (parse(text), format!("`{text:.80}`")),
            Node::Dict(_) | Node::List(_) => (None, "a block".to_owned()),
        };
        if value.is_none() {
            self.warn(key, format!("{shown} is not {wanted}, and is ignored"));
        }
        value
    }

    fn warn(&mut self, key: &str, cause: String) {
        self.warnings.push(Warning::new(self.file, Place::Named(key.to_owned()), cause));
    }
}
