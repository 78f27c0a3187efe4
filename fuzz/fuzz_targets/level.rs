//! Layouts, as tables or TOML, and a tile kit. What is accepted is built, as far as a few steps go.

#![no_main]

use libfuzzer_sys::fuzz_target;
use serde_json::json;
use worldkeep_formats::layouts::{EXAMPLE, Layouts};
use worldkeep_fuzz::{
    bundle::{self, Files},
    seeds::{self, folder},
};
use worldkeep_levelgen::{Builder, Options, kit::Kit};

const MANUAL: &str = include_str!("../../docs/tile-kits.md");
const KIT: &str = "kit.jsonc";
const TABLE: &str = "GameData_LevelLayoutDataBlock_bin.json";
const MAX_STEPS: usize = 40;

fuzz_target!(init: seeds::plant_folders(samples()), |input: &[u8]| {
    let mut files = bundle::unpack(input);
    let Ok(kit) = files.remove(KIT).map(|kit| Kit::parse(&String::from_utf8_lossy(&kit))).transpose() else {
        return;
    };
    let Ok(layouts) = Layouts::read(&[bundle::write(&files).path()]) else { return };
    layouts.buildable().for_each(|expedition| expedition.check().expect("what is buildable is sound"));
    let Some(expedition) = layouts.buildable().next() else { return };
    let kit = kit.as_ref().unwrap_or_else(|| Kit::built_in());
    let Ok(mut builder) = Builder::new(expedition, kit, Options::of(expedition)) else { return };
    for _ in 0..MAX_STEPS {
        match builder.step() {
            Ok(true) => {}
            Ok(false) => return drop(builder.finish()),
            Err(_) => return,
        }
    }
});

fn samples() -> Vec<Files> {
    let lock = json!({"PuzzleType": 1, "PlacementCount": 1, "ZonePlacementData": [{"LocalIndex": 0}]});
    let zones = json!([
        {"LocalIndex": 0, "CoverageMinMax": {"x": 3, "y": 5.0}, "SubComplex": "DigSite", "SubSeed": 1},
        {"LocalIndex": 1, "BuildFromLocalIndex": 0, "StartExpansion": 1, "ProgressionPuzzleToEnter": lock},
    ]);
    let layout = json!({"Blocks": [{"persistentID": 7, "ZoneAliasStart": 50, "Zones": zones}]}).to_string();
    let expedition = json!({
        "Enabled": true, "LevelLayoutData": 7, "Seeds": {"BuildSeed": 4}, "SecondaryLayerEnabled": false,
        "SecondaryLayout": 7, "BuildSecondaryFrom": {"LayerType": "MainLayer", "Zone": 1},
    });
    let rundown = json!({"Blocks": [{"persistentID": 1, "TierA": [expedition]}]}).to_string();
    let tables = folder([(TABLE, layout.as_bytes()), ("RundownDataBlock.json", rundown.as_bytes())]);
    let with = |mut more: Files| {
        more.extend(tables.clone());
        more
    };
    // The built-in kit is longer than an input may be.
    let kit = MANUAL.split("```json\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let partial = br#"[{"persistentID": "own", "datablock": "LevelLayout", "Zones": [{"LocalIndex": 0}]}]"#;
    let mut all = vec![
        tables.clone(),
        folder([("pumpworks.toml", EXAMPLE.as_bytes())]),
        with(folder([(KIT, kit.as_bytes())])),
        with(folder([("PartialData/own.json", partial), ("PartialData/_persistentID.json", b"[]")])),
    ];
    all.extend(seeds::real("layouts", |path| Some(path.to_owned())).into_iter().map(with));
    all
}
