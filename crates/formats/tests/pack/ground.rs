//! Heightmaps.

use std::fs;

use png::{BitDepth, ColorType};
use worldkeep_formats::{Error, Loaded, pack};

use crate::{assert_refused, folder};

const GROUND: &str =
    "ground = { heightmap = 'h.png', width = 20, centre = [100, 0], heights = [-10, 245] }\n";

fn picture(size: [u32; 2], colour: ColorType, depth: BitDepth, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
    encoder.set_color(colour);
    encoder.set_depth(depth);
    encoder.write_header().unwrap().write_image_data(pixels).unwrap();
    bytes
}

fn grey(size: [u32; 2], pixels: &[u8]) -> Vec<u8> {
    picture(size, ColorType::Grayscale, BitDepth::Eight, pixels)
}

fn load_with(png: &[u8], more: &str) -> Result<Loaded, Error> {
    let dir = folder(&format!("{GROUND}{more}"));
    fs::write(dir.path().join("h.png"), png).unwrap();
    pack::load(dir.path())
}

#[test]
fn the_top_of_the_picture_is_north_however_it_was_saved() {
    let levels = [0, 10, 20, 30, 40, 255];
    let repeated = |times| levels.iter().flat_map(|&level| vec![level; times]).collect::<Vec<u8>>();
    for png in [
        grey([3, 2], &levels),
        picture([3, 2], ColorType::Grayscale, BitDepth::Sixteen, &repeated(2)),
        picture([3, 2], ColorType::GrayscaleAlpha, BitDepth::Eight, &repeated(2)),
        picture([3, 2], ColorType::Rgb, BitDepth::Eight, &repeated(3)),
    ] {
        let terrain = load_with(&png, "").unwrap().content.terrain;
        for (x, z, height) in
            [(90.0, 5.0, -10.0), (110.0, 5.0, 10.0), (90.0, -5.0, 20.0), (110.0, -5.0, 245.0)]
        {
            assert!((terrain.height_at(x, z).unwrap() - height).abs() < 0.001, "at {x}, {z}");
        }
        assert_eq!(terrain.height_at(100.0, 6.0), None);
    }
}

#[test]
fn sixteen_bits_keep_their_precision() {
    let png = picture([2, 2], ColorType::Grayscale, BitDepth::Sixteen, &[0, 128].repeat(4));
    let height = load_with(&png, "").unwrap().content.terrain.height_at(100.0, 0.0).unwrap();
    assert!((height - (-10.0 + 255.0 * 128.0 / 65535.0)).abs() < 0.0001, "{height}");
}

#[test]
fn a_record_that_needs_ground_beyond_the_heightmap_is_set_aside() {
    let spawns = "layout.player_spawns = [{ at = [0, 0] }, { at = [0, 1, 0] }]";
    let content = load_with(&grey([2, 2], &[0; 4]), spawns).unwrap().content;
    assert_eq!(content.player_spawns.len(), 1);
    assert_eq!(content.set_aside[0].cause, "there is no ground under it");
}

#[test]
fn a_picture_that_is_no_heightmap_is_refused_by_name() {
    let sound = grey([2, 2], &[0; 4]);
    for (png, cause) in [
        (b"GIF89a and so on".to_vec(), "not a sound PNG"),
        (sound[..sound.len() - 24].to_vec(), "not a sound PNG"),
        (grey([1, 2], &[0; 2]), "1 by 2 pixels"),
        (grey([4098, 2], &[0; 8196]), "4097 a side"),
        (picture([2, 2], ColorType::Rgb, BitDepth::Eight, &[0, 0, 9].repeat(4)), "must be greyscale"),
    ] {
        let error = load_with(&png, "").unwrap_err();
        assert!(error.file.ends_with("h.png") && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn a_heightmap_path_cannot_leave_the_folder() {
    let stating = |path: &str| format!("[ground]\nwidth = 9\nheights = [0, 1]\nheightmap = '{path}' # here");
    for path in ["../h.png", r"..\h.png", "maps/../../h.png", "/h.png"] {
        assert_refused(&stating(path), "leads out of the pack's folder");
    }
    assert_refused(&stating("h.png"), "is not in the pack's folder");
}

#[cfg(unix)]
#[test]
fn a_symbolic_link_cannot_leave_the_folder() {
    let (dir, elsewhere) = (folder(GROUND), tempfile::tempdir().unwrap());
    fs::write(elsewhere.path().join("h.png"), grey([2, 2], &[0; 4])).unwrap();
    std::os::unix::fs::symlink(elsewhere.path().join("h.png"), dir.path().join("h.png")).unwrap();
    assert!(pack::load(dir.path()).unwrap_err().cause.contains("leads out"));
}
