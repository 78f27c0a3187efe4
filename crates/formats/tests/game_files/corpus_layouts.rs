//! Real layout folders against their `expected.json`.

use std::{collections::BTreeMap, fs};

use serde_json::{Value, json};
use worldkeep_formats::layouts::Layouts;
use worldkeep_levelgen::{
    layout::{Code, Expedition, Finding},
    locks::{Locks, Opens},
};

use crate::support::{Folder, corpus, expected};

const FOLDERS: [&str; 3] = ["layouts/anarchy", "layouts/base-game-2023", "layouts/newbie-guide"];

/// A finding as `expected.json` has it, which lists only faults of the zone graph.
fn as_listed(layouts: &Layouts, finding: &Finding) -> Option<Value> {
    let id = |text: &str| text.parse::<u64>().map_or(json!(text), Value::from);
    let code = finding.code.name();
    match finding.code {
        Code::MissingBlock | Code::MissingTable | Code::DimensionSkipped => None,
        Code::MissingLayout => {
            let entry = layouts.get(finding.expedition.as_ref().unwrap()).unwrap();
            let layer = format!("{:?}Layer", finding.layer.unwrap());
            let reference = id(finding.message.rsplit(' ').next().unwrap());
            Some(
                json!({"code": code, "expedition": entry.id, "enabled": entry.enabled, "layer": layer, "ref": reference}),
            )
        }
        _ => Some(json!({"code": code, "layout": id(finding.block.as_ref().unwrap()), "zone": finding.zone})),
    }
}

fn tree(expedition: &Expedition) -> Value {
    let zones = expedition.zones.iter().enumerate().map(|(id, zone)| {
        json!({
            "zone": zone.label(),
            "parent": zone.parent.map(|parent| expedition.zones[parent].label()),
            "alias": zone.alias,
            "door": zone.parent.map(|_| zone.door.name()),
            "lock": zone.lock.puzzle_type(),
            "bulkhead_key": expedition.needs_bulkhead_key(id),
        })
    });
    let seeds = json!({
        "BuildSeed": expedition.seeds.build,
        "FunctionMarkerOffset": expedition.seeds.function_markers,
        "StandardMarkerOffset": expedition.seeds.standard_markers,
        "LightJobSeedOffset": expedition.seeds.lights,
    });
    json!({"seeds": seeds, "zones": zones.collect::<Vec<_>>()})
}

#[test]
#[ignore = "needs the corpus"]
fn each_folder_reads_as_expected() {
    for folder in FOLDERS {
        let (layouts, expected) = (Layouts::read(&[corpus(folder)]).unwrap(), expected(folder));
        let findings: Vec<_> =
            layouts.findings.iter().filter_map(|finding| as_listed(&layouts, finding)).collect();
        assert_eq!(json!(findings), expected["findings"], "{folder}");
        assert_eq!(json!(layouts.totals), expected["totals"], "{folder}");
        let files: BTreeMap<_, _> = layouts.files.iter().map(|file| (&file.name, file)).collect();
        assert_eq!(json!(files), expected["files"], "{folder}");
        for (id, wanted) in expected["trees"].as_object().unwrap() {
            assert_eq!(&tree(layouts.get(id).unwrap().result().unwrap()), wanted, "{id}");
        }

        // The guide's only power cell comes from a table of the game that it lies over.
        let layouts = match folder {
            "layouts/newbie-guide" => {
                Layouts::read(&[corpus("layouts/base-game-2023"), corpus(folder)]).unwrap()
            }
            _ => layouts,
        };
        assert_eq!(json!(layouts.totals), expected["totals"], "{folder}");
        let mut buildable = Vec::new();
        for level in layouts.buildable() {
            let sent: Expedition = serde_json::from_str(&json!(level).to_string()).unwrap();
            assert_eq!(&sent, level);
            let locks = Locks::new(level, false).unwrap();
            assert_eq!(Locks::new(level, true).is_err(), locks.opens == Opens::Short, "{}", level.id);
            for seed in 0..8 {
                let placement = locks.place(|key, attempt| (seed + attempt + key.position) as usize);
                assert_eq!(placement.shut.is_empty(), locks.opens != Opens::Choice, "{}", level.id);
            }
            let (layers, zones) = (level.layers.len(), level.zones.len());
            buildable.push(json!({"id": level.id, "layers": layers, "zones": zones, "opens": locks.opens}));
        }
        assert_eq!(json!(buildable), expected["buildable"], "{folder}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn a_real_folder_reads_the_same_however_it_was_saved() {
    let original = corpus("layouts/newbie-guide");
    let clean = Layouts::read(&[&original]).unwrap();
    let utf16 = |text: &str| -> Vec<u8> {
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
    };
    let edited = |text: &str| -> Vec<u8> {
        let text = text.replace("\"PuzzleType\": 1", "\"PuzzleType\": \"Keycard_SecurityBox\"");
        let text =
            text.replace("\"BuildFromLocalIndex\": 4,", "/* moved */ \"BuildFromLocalIndex\": \"Zone_4\",");
        format!("\u{feff}// saved by hand\n{}", text.replace("]\r\n", "],\n")).into()
    };
    for save in [&utf16 as &dyn Fn(&str) -> Vec<u8>, &edited] {
        let folder = Folder::new();
        for file in &clean.files {
            folder.write(&file.name, save(&fs::read_to_string(original.join(&file.name)).unwrap()));
        }
        let saved = Layouts::read(&[folder.path()]).unwrap();
        assert_eq!(saved.totals, clean.totals);
        assert!(saved.buildable().eq(clean.buildable()));
    }
}
