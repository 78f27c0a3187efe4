//! A world pack: its TOML and its heightmap.

#![no_main]

use libfuzzer_sys::fuzz_target;
use worldkeep_formats::pack::demo_files;
use worldkeep_fuzz::{
    accepted,
    bundle::{self, Files},
    seeds::{self, folder},
};

const MANUAL: &str = include_str!("../../docs/world-packs.md");
const GROUND: &str = "[ground]\nheightmap = \"heightmap.png\"\nwidth = 64\nheights = [-5, 20]\n\n\
                      [layout]\nplayer_spawns = [{ at = [0, 0] }]\n";

fuzz_target!(init: seeds::plant_folders(samples()), |input: &[u8]| {
    accepted(bundle::write(&bundle::unpack(input)).load());
});

/// The demo on a small heightmap, that ground alone in each kind of picture, and the manual's examples.
fn samples() -> Vec<Files> {
    let pack = |text: &[u8], picture: &[u8]| folder([("world.toml", text), ("heightmap.png", picture)]);
    let pictures = seeds::pictures();
    let demo = str::from_utf8(demo_files()[0].1).unwrap().lines().filter(|line| !line.starts_with('#'));
    let mut all = vec![pack(Vec::from_iter(demo).join("\n").as_bytes(), &pictures[1])];
    all.extend(pictures.iter().map(|picture| pack(GROUND.as_bytes(), picture)));
    let examples = MANUAL.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next());
    all.extend(examples.map(|example| pack(example.as_bytes(), &pictures[2])));
    all
}
