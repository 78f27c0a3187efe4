//! A map's own picture, and the rectangle that it shows.

use std::{fs, io::Cursor};

use glam::Vec3;
use worldkeep_formats::{LoadOptions, load, map};
use worldkeep_world::content::MAX_PICTURE_BYTES;

use crate::support::{Folder, assert_warns, corpus, hierarchy, picture};

#[test]
fn a_damaged_picture_gives_way_to_the_chart_and_never_stops_a_load() {
    let (folder, good) = (Folder::map(), picture(64, |x, y| [x as u8, (x * y) as u8, 0, 255]));
    folder.write("Map.png", &good[..good.len() / 2]);
    folder.write("chart.PNG", &good);
    let loaded = folder.load().unwrap();
    assert_warns(&loaded.warnings, "Map.png: is truncated or garbled");
    let kept = loaded.content.picture.unwrap();
    assert_eq!((kept.png, kept.area.size), (good, Vec3::new(480.0, 0.0, 480.0)));

    folder.write("chart.PNG", "no picture");
    assert_eq!(folder.load().unwrap().content.picture, None);
    fs::remove_file(folder.path().join(map::LEVEL)).unwrap();
    assert_warns(&folder.load().unwrap().warnings, "Map.png: without Level.dat");
}

#[test]
fn the_first_cartography_volume_says_what_is_shown() {
    let folder = Folder::map();
    folder.write("Map.png", picture(2, |_, _| [9; 4]));
    let keys = "'Position' { 'X' '100' 'Z' '-50' } 'Scale' { 'X' '600' 'Y' '9' 'Z' '300' } 'Rotation' { 'Y' '1' 'W' '1' }";
    folder.write(map::HIERARCHY, hierarchy(&[("CartographyVolume", keys), ("CartographyVolume", "")]));
    let area = folder.load().unwrap().content.picture.unwrap().area;
    assert_eq!(
        (area.centre, area.size.round(), area.yaw.round()),
        (Vec3::new(100.0, 0.0, -50.0), Vec3::new(600.0, 9.0, 300.0), 90.0)
    );

    folder.write(map::HIERARCHY, hierarchy(&[("CartographyVolume", "'Scale' { 'X' 'wide' }")]));
    assert_warns(&folder.load().unwrap().warnings, "its cartography volume has no area");
}

#[test]
fn a_picture_that_is_too_large_is_scaled_down_or_left_out() {
    let stripes = |width: u32| {
        let mut bytes = Vec::new();
        let row = (0..width).map(|x| if x < width / 2 { [0, 100][x as usize % 2] } else { 200 });
        let pixels = row.collect::<Vec<u8>>().repeat(8);
        png::Encoder::new(&mut bytes, width, 8).write_header().unwrap().write_image_data(&pixels).unwrap();
        bytes
    };
    let folder = Folder::map();
    folder.write("Map.png", stripes(8192));
    let loaded = folder.load().unwrap();
    assert_warns(&loaded.warnings, "scaled to 2048 x 2");
    let mut reader = png::Decoder::new(Cursor::new(loaded.content.picture.unwrap().png)).read_info().unwrap();
    assert_eq!(reader.next_row().unwrap().unwrap().data(), [[50; 1024], [200; 1024]].concat());

    folder.write("Map.png", [stripes(100), vec![0; MAX_PICTURE_BYTES]].concat());
    assert!(folder.load().unwrap().content.picture.unwrap().png.len() < 1000);
    folder.write("Map.png", stripes(16_385));
    assert_warns(
        &folder.load().unwrap().warnings,
        "over the limit of 16384 pixels a side; the picture is left out",
    );
}

#[test]
#[ignore = "needs the corpus"]
fn real_maps_keep_their_pictures_which_show_their_spawns() {
    for (name, file, metres) in
        [("devons-city", "Map.png", 896.0), ("wmod", "Chart.png", 1920.0), ("fallden", "Chart.png", 3968.0)]
    {
        let dir = corpus("maps").join(name);
        let content = load(&dir, &LoadOptions::default()).unwrap().content;
        let kept = content.picture.unwrap();
        assert!(kept.png == fs::read(dir.join(file)).unwrap(), "{name}");
        assert_eq!(
            (kept.area.centre, kept.area.size),
            (Vec3::ZERO, Vec3::new(metres, 0.0, metres)),
            "{name}"
        );
        let reach = content.player_spawns.iter().map(|spawn| spawn.position.with_y(0.0).abs().max_element());
        assert!(reach.reduce(f32::max).unwrap() < metres / 2.0, "{name}");
    }
}
