//! Real maps, through Postgres and back.

use std::fs;

use worldkeep_cluster_tests::{Cluster, corpus};

use super::{level_files, list, sh};

/// The header of an `Objects.dat` and the records of each cell, cut by the format's lengths alone.
fn cut(file: &[u8]) -> (&[u8], Vec<Vec<&[u8]>>) {
    let version = usize::from(file[0]);
    let (header, mut rest) = file.split_at(if version == 2 {
        9
    } else if version >= 9 {
        5
    } else {
        1
    });
    let mut cell = |_| {
        let count = u16::from_le_bytes(rest.split_off(..2).unwrap().try_into().unwrap());
        let record = |_| {
            let name = if (6..=9).contains(&version) { usize::from(rest[38]) } else { 0 };
            rest.split_off(..[0, 26, 26, 26, 38, 38, 39, 40, 58, 62, 61, 83, 84][version] + name).unwrap()
        };
        (0..count).map(record).collect()
    };
    let cells = (0..4096).map(&mut cell).collect();
    assert!(rest.is_empty());
    (header, cells)
}

#[tokio::test]
#[ignore = "needs the corpus"]
async fn corpus_maps_come_back_byte_for_byte_and_a_move_changes_only_its_record() {
    let cluster = Cluster::apart(0).await;
    let folders = fs::read_dir(corpus("maps")).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    assert!(folders.len() >= 9);
    for folder in folders {
        let (dir, name) = (folder.to_str().unwrap(), folder.file_name().unwrap().to_str().unwrap());
        cluster.import(&[dir]).await;
        let (original, out) = (level_files(dir), cluster.path(name));
        let export = async || {
            cluster.run(&["export", "map", "--map", name, "--out", &out]).await.success();
            level_files(&out)
        };
        assert!(export().await == original, "{name} differs");

        let object = list(&cluster, &format!("--map {name} --limit 3")).await.remove(2);
        let position = |x: f32, y: f32, z: f32| [x, y, z].map(f32::to_le_bytes).concat();
        let old = |axis: usize| object["position"][axis].as_f64().unwrap() as f32;
        sh(&cluster, &format!("objects move {} --map {name} --to -4000,5,-3900", object["id"]))
            .await
            .success();
        let [objects, buildables] = export().await;
        let ((header, mut before), after) = (cut(original[0].as_ref().unwrap()), objects.unwrap());
        let (new_header, mut after) = cut(&after);
        // The place is in region (0, 1), whose list it ends (OBJ-8).
        let moved = after[1].pop().unwrap();
        assert_eq!(moved[..12], position(-4000.0, 5.0, -3900.0));
        let cell = (0..4096).find(|&cell| before[cell] != after[cell]).unwrap();
        let place = (0..).find(|&place| before[cell].get(place) != after[cell].get(place)).unwrap();
        assert_eq!(before[cell].remove(place), [&position(old(0), old(1), old(2)), &moved[12..]].concat());
        assert!(
            (header, before, &original[1]) == (new_header, after, &buildables),
            "{name} differs elsewhere"
        );

        sh(&cluster, &format!("objects undo --map {name}")).await.success();
        assert!(export().await == original, "{name} differs after the undo");
    }
}
