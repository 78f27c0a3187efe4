//! Difficulty, then the server's config, then the map's overrides.

use worldkeep_formats::{Difficulty, Error, LoadOptions, Loaded, load, map};

use crate::support::*;

fn with_config(folder: &Folder, name: &str, text: &str, difficulty: Difficulty) -> Result<Loaded, Error> {
    let server = Folder::new();
    load(
        folder.path(),
        &LoadOptions { server_config: Some(server.write(name, text)), difficulty, ..LoadOptions::default() },
    )
}

#[test]
fn each_layer_replaces_only_what_it_states() {
    let folder = Folder::map();
    let overrides = r#"{
        "HardDifficulty_Config_Overrides": { "Items.Quality_Multiplier": 3 },
        "EasyDifficulty_Config_Overrides": { "Items.Respawn_Time": 1 },
        "Mode_Config_Overrides": { "Items.Quality_Multiplier": 2, "items.despawn_natural_time": 20, "Retired.Key": [] }
    }"#;
    folder.write(map::CONFIG, overrides);
    let json = r#"{"Easy": {"Items": {"Spawn_Chance": 1}}, "Hard": {
        "Items": {"Despawn_Natural_Time": 5, "Despawn_Dropped_Time": 7.0, "Respawn_Time": null},
        "Players": {"Lose_Clothes_PvE": false}, "Barricades": {"Decay_Time": 604800}}}"#;
    let txt = "Version 1\nItems\n{\nDespawn_Natural_Time 5\nDespawn_Dropped_Time 7\nRespawn_Time\n}\n\
        Players\n{\nLose_Clothes_PvE False\n}\nBarricades\n{\nDecay_Time 604800\n}\nStructures\n{\nDecay_Time\n}";
    for (name, text) in [("Config.json", json), ("Config.txt", txt)] {
        let settings = with_config(&folder, name, text, Difficulty::Hard).unwrap().content.settings;
        let loot = &settings.loot;
        assert_eq!((loot.spawn_chance, loot.respawn_seconds), (0.15, 150.0));
        assert_eq!(
            (loot.despawn_dropped_seconds, loot.despawn_natural_seconds, loot.quality.multiplier),
            (7.0, 20.0, 3.0)
        );
        assert_eq!((settings.death_pve.clothes, settings.death_pvp.clothes), (false, true));
        assert_eq!((settings.barricade_decay_seconds, settings.structure_decay_seconds), (604_800.0, 0.0));
    }
}

#[test]
fn an_unusable_value_warns_and_keeps_the_default() {
    let text = "Items\n{\nRespawn_Time -5\nQuality_Multiplier NaN\nHas_Durability maybe\nSpawn_Chance 35\n}";
    let loaded = with_config(&Folder::map(), "Config.txt", text, Difficulty::Easy).unwrap();
    let mut wanted = Difficulty::Easy.settings();
    wanted.loot.spawn_chance = 1.0;
    assert_eq!(loaded.content.settings, wanted);
    for words in ["Items.Respawn_Time: `-5`", "`NaN`", "`maybe`", "35 is above the limit"] {
        assert_warns(&loaded.warnings, words);
    }
}

#[test]
fn a_broken_server_config_is_an_error() {
    for (name, text, words) in [
        ("Config.json", "{\n\"Normal\": {", "is not valid JSON"),
        ("Config.json", r#"{"Easy": {}}"#, "no section for the difficulty `normal`"),
        ("Config.json", &"[".repeat(100_000), "limit of 64"),
        ("Config.txt", "Version 2", "version 2 is newer"),
        ("Config.txt", "Items\n{\nSpawn_Chance 0.", "line 2: this `{` is never closed"),
        ("Config.txt", "Items {\nSpawn_Chance 1\n}", "alone on the next line"),
        ("Config.txt", "a shopping list", "not a server config"),
    ] {
        assert_fails(with_config(&Folder::map(), name, text, Difficulty::Normal), name, words);
    }
}

#[test]
fn a_map_whose_config_is_not_json_plays_with_the_defaults() {
    let folder = Folder::map();
    folder.write(map::CONFIG, "{\n\"Has_Global_Electricity\": true;\n}");
    let loaded = folder.load().unwrap();
    assert_eq!(loaded.content.settings, Difficulty::Normal.settings());
    assert_warns(&loaded.warnings, "Config.json: line 2: is not valid JSON");
}
