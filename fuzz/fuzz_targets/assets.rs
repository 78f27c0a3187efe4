//! Folders of text assets, and a server's settings, loaded for a small map that uses them.

#![no_main]

use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use worldkeep_formats::{LoadOptions, load, map};
use worldkeep_fuzz::{
    accepted,
    bundle::{self, Files},
    made_up::{self, GUID},
    seeds::{self, folder},
};

const SETTINGS: [&str; 2] = ["Config.json", "Config.txt"];
const ASSETS: [&str; 7] = [
    "Type Supply;ID 107;Size_X 1;Size_Y 2;Amount 5;Quality_Min 10;Quality_Max 90",
    "Type Gun;ID 108;Size_X 4;Size_Y 2;Slot Primary;Magazine 109;Ammo_Min 1;Ammo_Max 9",
    "Type Magazine;ID 109;Amount 30;Count_Min 2;Count_Max 20",
    "Type Storage;ID 328;Build Storage;Health 200;Storage_X 5;Storage_Y 4;Locked",
    "Type Generator;ID 458;Build Generator;Capacity 2000;Wirerange 16;Burn 2.5",
    "Type Backpack;ID 253;Width 8;Height 7",
    "Type Spawn;ID 3;Tables;[;{;LegacyAssetId 107;Weight 5;};{;LegacySpawnId 3;Weight 1;};]",
];

static MAP: LazyLock<Files> = LazyLock::new(|| {
    let tables = made_up::tables(4, &[(3, &[]), (0, &[(1.0, &[107, 108])])]);
    let object = made_up::objects(12, &[made_up::object(12, made_up::HERE, 224, 7)]);
    folder([(map::TABLES, &tables), (map::OBJECTS, &object)])
});

fuzz_target!(init: seeds::plant_folders(samples()), |input: &[u8]| {
    let files = bundle::unpack(input);
    let (assets, map) = (bundle::write(&files), bundle::write(&MAP));
    let settings = SETTINGS.into_iter().find(|name| files.contains_key(*name));
    let server_config = settings.map(|name| assets.path().join(name));
    let options = LoadOptions { assets: vec![assets.path().into()], server_config, ..Default::default() };
    accepted(load(map.path(), &options));
});

fn samples() -> Vec<Files> {
    let asset = |(keys, number): (&str, u32)| {
        (format!("{number}/Asset.dat"), format!("GUID {number:032x};{keys}").replace(';', "\n").into_bytes())
    };
    let linked: Files = ASSETS.into_iter().zip(1..).map(asset).collect();
    let object = format!("Metadata\n{{\nGUID {GUID}\nType Large\n}}\nAsset\n{{\nID 224\nLOD Mesh\n}}\n");
    let json = br#"{"Normal": {"Items": {"Spawn_Chance": 0.5}, "Barricades": {"Decay_Time": 60}}}"#;
    let mut all = vec![
        linked,
        folder([("Shed/Shed.asset", object.as_bytes()), ("Shed/English.dat", b"\xff\xfeN\0a\0m\0e\0 \0A\0")]),
        folder([(SETTINGS[0], json)]),
        folder([(SETTINGS[1], b"Items\n{\nRespawn_Time 5 // soon\nHas_Durability \"False\"\n}\n")]),
    ];
    all.extend(seeds::real("assets", |path| (!path.ends_with("English.dat")).then(|| "A/A.dat".to_owned())));
    all
}
