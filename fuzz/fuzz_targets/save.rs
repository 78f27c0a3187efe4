//! A server's save: each file is read and written again, and the whole is imported and exported.

#![no_main]

#[allow(dead_code)]
#[path = "../../crates/saves/tests/saves/support.rs"]
mod made_up;

use libfuzzer_sys::fuzz_target;
use made_up::{FIRST_ID, GENERATOR, NOW, PLANK, UNIX, UNKNOWN, by_guid, crate_of, item, record};
use worldkeep_formats::save::{Buildings, INVENTORY_FILE, Inventory, Layer, VehicleEntry};
use worldkeep_fuzz::{
    bundle::{self, Files},
    seeds::{self, folder},
};
use worldkeep_saves::{File, read, write};

fuzz_target!(init: seeds::plant_folders(samples()), |input: &[u8]| {
    let files: Vec<_> = bundle::unpack(input).into_iter().map(|(path, bytes)| File { path, bytes }).collect();
    files.iter().for_each(write_again);
    let game = made_up::game();
    let Ok(save) = read(files, &game, true) else { return };
    let rows = save.into_rows(1, FIRST_ID, NOW);
    let export = write(&game, "isle", &rows.entities, &rows.records, NOW, UNIX, true);
    let mut files = export.expect("what was imported can be exported").files;
    for file in &mut files {
        file.path = file.path.replace("Level/isle/", "").replace("isle/Player/", "");
    }
    files.retain(|file| !file.path.starts_with("Players/") || file.path.ends_with(INVENTORY_FILE));
    if !files.is_empty() {
        read(files, &game, false).expect("what was exported can be imported");
    }
});

fn write_again(File { path, bytes }: &File) {
    let written = match Layer::BOTH.into_iter().find(|layer| layer.file_name() == path) {
        Some(layer) => Buildings::read(layer, bytes).map(|file| file.write()),
        None => Inventory::read(bytes).map(|file| file.write()),
    };
    if let Ok(written) = written {
        assert!(
            written.expect("what was read can be written") == *bytes,
            "{path} is not written as it was read"
        );
    }
}

fn samples() -> Vec<Files> {
    let inventory = made_up::inventory("76561198000000001_0", vec![item(PLANK, 0), item(UNKNOWN, 3)]);
    let mut all = vec![folder([(&inventory.path, &inventory.bytes)])];
    for (layer, version) in Layer::BOTH.into_iter().flat_map(|it| (1..=it.newest()).map(move |n| (it, n))) {
        let (layout, mut file) = (layer.layout(version), Buildings::new(layer, version));
        let records =
            [crate_of(vec![item(PLANK, 0)]), record(GENERATOR, vec![1, 9, 0]), record(UNKNOWN, vec![])];
        let records = match layout.guids {
            true => records.into_iter().zip([2, 3, 99]).map(|(record, guid)| by_guid(guid, record)).collect(),
            false => records.to_vec(),
        };
        if layout.vehicles {
            file.vehicles.push(VehicleEntry { instance_id: Some(5), part: 0, records: records.clone() });
        }
        if let Some(region) = file.regions.get_mut(32 * 64 + 32) {
            *region = records;
        }
        all.extend(file.write().map(|bytes| folder([(layer.file_name(), &bytes)])));
    }
    all.extend(seeds::real("saves", |path| match path.rsplit('/').next()? {
        INVENTORY_FILE => Some(inventory.path.clone()),
        name => Some(name.to_owned()),
    }));
    all
}
