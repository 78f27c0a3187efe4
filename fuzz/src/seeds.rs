//! The inputs that a target starts from. It writes them as it starts, into `WORLDKEEP_FUZZ_SEEDS`.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use crate::bundle::{self, Files};

const MAX_REAL_BYTES: usize = 24 << 10;
const MAX_REAL_SEEDS: usize = 150;

pub fn plant(inputs: impl IntoIterator<Item = Vec<u8>>) {
    let Some(folder) = env::var_os("WORLDKEEP_FUZZ_SEEDS").map(PathBuf::from) else { return };
    for (number, input) in inputs.into_iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), input).expect("the seeds' folder can be written");
    }
}

pub fn plant_folders(folders: impl IntoIterator<Item = Files>) {
    plant(folders.into_iter().map(|files| bundle::pack(&files)));
}

pub fn folder<const N: usize>(files: [(&str, &[u8]); N]) -> Files {
    files.into_iter().map(|(path, bytes)| (path.to_owned(), bytes.to_vec())).collect()
}

/// An even choice of the small files in one part of `WORLDKEEP_TEST_CORPUS`, each alone in a folder.
/// `place` is given a file's path below its sample's folder, and says where it goes, if anywhere.
pub fn real(part: &str, place: impl Fn(&str) -> Option<String>) -> Vec<Files> {
    let Some(corpus) = env::var_os("WORLDKEEP_TEST_CORPUS") else { return Vec::new() };
    let root = Path::new(&corpus).join(part);
    let seed = |file: PathBuf| {
        let path = place(file.strip_prefix(&root).ok()?.to_str()?.split_once('/')?.1)?;
        let bytes = fs::read(file).ok().filter(|bytes| bytes.len() <= MAX_REAL_BYTES)?;
        Some(Files::from([(path, bytes)]))
    };
    let all: Vec<_> = files_under(&root).into_iter().filter_map(seed).collect();
    let step = all.len().div_ceil(MAX_REAL_SEEDS).max(1);
    all.into_iter().step_by(step).collect()
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match worldkeep_formats::files::list(path) {
        Ok(entries) => entries.iter().flat_map(|entry| files_under(entry)).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// A slope that is not compressed, so that a mutation changes a pixel. A fuzzing build checks no PNG checksums.
pub fn picture(size: [u32; 2], colours: png::ColorType, depth: png::BitDepth) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, size[0], size[1]);
    encoder.set_color(colours);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::NoCompression);
    if colours == png::ColorType::Indexed {
        encoder.set_palette(vec![7; 12]);
    }
    let row_bytes = (size[0] as usize * colours.samples() * depth as usize).div_ceil(8);
    let data: Vec<u8> = (0..row_bytes * size[1] as usize).map(|index| (index % 60) as u8).collect();
    encoder.write_header().unwrap().write_image_data(&data).unwrap();
    bytes
}

pub fn pictures() -> [Vec<u8>; 4] {
    use png::{BitDepth::*, ColorType::*};
    [(Rgba, Eight), (Grayscale, Sixteen), (Grayscale, Eight), (Indexed, Two)]
        .map(|(colours, depth)| picture([5, 5], colours, depth))
}
