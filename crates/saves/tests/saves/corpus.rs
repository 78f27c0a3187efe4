//! Every real save, in and out again.

use std::{env, fs, path::PathBuf};

use worldkeep_formats::{LoadOptions, load, load_demo, save::find_files};
use worldkeep_saves::{File, read, write};

use crate::{facts::Facts, support::*};

/// Each save, and the version of its exported barricades with no assets and with them.
const SAVES: [(&str, [u8; 2]); 10] = [
    ("v08-backup", [8, 13]),
    ("v11-russia", [16, 19]),
    ("v13-pei", [16, 19]),
    ("v14-single", [16, 16]),
    ("v15-russia", [16, 16]),
    ("v16-russia", [16, 16]),
    ("v17-polaris", [17, 19]),
    ("v17-russia", [17, 19]),
    ("v18-arid", [19, 19]),
    ("v19-polaris", [19, 19]),
];

#[test]
#[ignore = "needs the corpus"]
fn an_export_keeps_every_barricade_item_and_unit_of_fuel() {
    let corpus =
        PathBuf::from(env::var_os("WORLDKEEP_TEST_CORPUS").expect("WORLDKEEP_TEST_CORPUS names the corpus"));
    let assets = ["vanilla", "mod-polaris", "mod-polaris-addon"].map(|root| corpus.join("assets").join(root));
    let worlds = [Vec::new(), assets.to_vec()].map(|assets| {
        let options = LoadOptions { assets, ..LoadOptions::default() };
        [load(&corpus.join("maps/wmod"), &options), load_demo(&options)].map(|loaded| loaded.unwrap().content)
    });
    let mut game = worlds[1][0].catalogue.clone();
    game.items.retain(|_, kind| kind.barricade.is_some());
    for (name, versions) in SAVES {
        let found = find_files(&corpus.join("saves").join(name), None, "isle", &mut Vec::new()).unwrap();
        let files: Vec<_> = found
            .into_iter()
            .map(|file| File { bytes: fs::read(file.path).unwrap(), path: file.name })
            .collect();
        let before = Facts::of(&files, &game);
        for (with_assets, content) in
            [0, 1].into_iter().flat_map(|at| worlds[at].iter().map(move |it| (at, it)))
        {
            let rows = read(files.clone(), content, false).unwrap().into_rows(1, FIRST_ID, NOW);
            let export = write(content, "isle", &rows.entities, &rows.records, NOW, UNIX, false).unwrap();
            assert_eq!(export.files[0].bytes[0], versions[with_assets], "{name}: {:?}", export.warnings);
            assert_eq!((export.counts, rows.counts.barricades), (rows.counts, before.barricades), "{name}");
            if with_assets == 1 {
                assert_eq!((rows.counts.items, rows.counts.fuel), (before.items, before.fuel), "{name}");
            }
            let after = Facts::of(&export.files, &game);
            assert_eq!(before.lines.len(), after.lines.len(), "{name}");
            for ((line, rotation), (line_after, rotation_after)) in before.lines.iter().zip(&after.lines) {
                assert_eq!(line, line_after, "{name}");
                // Three angles may each be rounded by 1°.
                assert!(rotation.angle_between(*rotation_after).to_degrees() < 2.0, "{name}: {line}");
            }
        }
    }
}
