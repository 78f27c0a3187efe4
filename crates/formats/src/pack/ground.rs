//! `[ground]`: flat, or from a greyscale PNG.

use std::{
    io::Cursor,
    path::{Component, Path, PathBuf},
};

use png::{BitDepth, ColorType};
use serde::Deserialize;
use toml::Spanned;
use worldkeep_world::{
    content::{HeightGrid, Terrain},
    space::WORLD_HALF_METRES,
};

use super::{
    source::Source,
    values::{MAX_METRES, Numbers, Text},
};
use crate::{
    Error, Place,
    files::{self, MIB},
};

const MAX_PNG_BYTES: u64 = 64 * MIB;
const MAX_PIXELS_A_SIDE: u32 = 4097;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that describes the ground")]
pub struct Ground {
    height: Option<f32>,
    heightmap: Option<Spanned<Text>>,
    width: Option<f32>,
    centre: Option<Numbers<2>>,
    heights: Option<Numbers<2>>,
}

/// Where a pack's other files are.
#[derive(Clone, Copy)]
pub enum Folder<'a> {
    Disk(&'a Path),
    Memory(&'a [(&'a str, &'a [u8])]),
}

pub fn flat(height: f32) -> Terrain {
    let (min, spacing) = (-WORLD_HALF_METRES, 2.0 * WORLD_HALF_METRES);
    let grid = HeightGrid { min_x: min, min_z: min, spacing, columns: 2, rows: 2, heights: vec![height; 4] };
    Terrain { grids: vec![grid] }
}

pub fn build(ground: &Spanned<Ground>, folder: Folder, source: &Source) -> Result<Terrain, Error> {
    let require = |holds: bool, cause: String| if holds { Ok(()) } else { Err(source.error(ground, cause)) };
    let in_range = |key: &str, numbers: &[f32]| {
        let holds = numbers.iter().all(|metres| metres.abs() <= MAX_METRES);
        require(holds, format!("the ground's `{key}` must be from -{MAX_METRES} to {MAX_METRES}"))
    };
    match *ground.get_ref() {
        Ground { height: Some(height), heightmap: None, width: None, centre: None, heights: None } => {
            in_range("height", &[height])?;
            Ok(flat(height))
        }
        Ground {
            height: None,
            heightmap: Some(ref name),
            width: Some(width),
            centre,
            heights: Some(range),
        } => {
            let (Numbers([black, white]), Numbers([x, z])) = (range, centre.unwrap_or(Numbers([0.0; 2])));
            in_range("heights", &[black, white])?;
            in_range("centre", &[x, z])?;
            let fits = (1.0..=MAX_METRES).contains(&width);
            require(fits, format!("the ground's `width` must be from 1 to {MAX_METRES}"))?;
            let (path, bytes) = folder.read(name, source)?;
            let picture = Picture::decode(&bytes).map_err(|cause| Error::new(path, Place::Whole, cause))?;
            let Picture { columns, rows, shades: mut heights } = picture;
            heights.iter_mut().for_each(|shade| *shade = black + (white - black) * *shade);
            let spacing = width / (columns - 1) as f32;
            let (min_x, min_z) = (x - width / 2.0, z - spacing * (rows - 1) as f32 / 2.0);
            Ok(Terrain { grids: vec![HeightGrid { min_x, min_z, spacing, columns, rows, heights }] })
        }
        _ => {
            Err(source
                .error(ground, "the ground needs `height` alone, or `heightmap`, `width` and `heights`"))
        }
    }
}

impl Folder<'_> {
    fn read(self, name: &Spanned<Text>, source: &Source) -> Result<(PathBuf, Vec<u8>), Error> {
        let missing = || source.error(name, format!("the heightmap `{name}` is not in the pack's folder"));
        let outside = || source.error(name, format!("the heightmap `{name}` leads out of the pack's folder"));
        let relative = PathBuf::from(name.get_ref().replace('\\', "/"));
        if !relative.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(outside());
        }
        match self {
            Self::Memory(files) => {
                let (_, bytes) =
                    files.iter().find(|(own, _)| Path::new(own) == relative).ok_or_else(missing)?;
                Ok((relative, bytes.to_vec()))
            }
            Self::Disk(folder) => {
                let path = files::find(folder, &relative)?.ok_or_else(missing)?;
                // A symbolic link can lead out too.
                let real = |path: &Path| path.canonicalize().map_err(|_| missing());
                if !real(&path)?.starts_with(real(folder)?) {
                    return Err(outside());
                }
                files::read(&path, MAX_PNG_BYTES).map(|bytes| (path, bytes))
            }
        }
    }
}

struct Picture {
    columns: u32,
    rows: u32,
    /// From 0 for black to 1 for white, with the bottom (southern) row first.
    shades: Vec<f32>,
}

impl Picture {
    fn decode(bytes: &[u8]) -> Result<Self, String> {
        let damaged = |error: png::DecodingError| format!("is not a sound PNG: {error}");
        let mut decoder = png::Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(png::Transformations::EXPAND);
        let (columns, rows) = decoder.read_header_info().map_err(damaged)?.size();
        if ![columns, rows].iter().all(|side| (2..=MAX_PIXELS_A_SIDE).contains(side)) {
            return Err(format!(
                "is {columns} by {rows} pixels; the limits are 2 and {MAX_PIXELS_A_SIDE} a side"
            ));
        }
        let mut reader = decoder.read_info().map_err(damaged)?;
        let mut pixels = vec![0; reader.output_buffer_size().unwrap_or_default()];
        let frame = reader.next_frame(&mut pixels).map_err(damaged)?;
        if (frame.width, frame.height) != (columns, rows) {
            return Err("is an animation; a heightmap is one picture".into());
        }
        let sample_bytes = if frame.bit_depth == BitDepth::Sixteen { 2 } else { 1 };
        let has_colour = matches!(frame.color_type, ColorType::Rgb | ColorType::Rgba);
        let mut shades = Vec::with_capacity(columns as usize * rows as usize);
        for (y, row) in pixels.chunks_exact(frame.line_size).enumerate().rev() {
            for (x, pixel) in row.chunks_exact(frame.color_type.samples() * sample_bytes).enumerate() {
                let grey = &pixel[..sample_bytes];
                // Editors often save a grey picture with colour channels, which are then all alike.
                if has_colour && pixel.chunks(sample_bytes).take(3).any(|channel| channel != grey) {
                    return Err(format!("must be greyscale, but pixel ({x}, {y}) has a colour"));
                }
                // Repeating a single byte scales it exactly to 16 bits.
                let level = u16::from_be_bytes([grey[0], grey[sample_bytes - 1]]);
                shades.push(f32::from(level) / f32::from(u16::MAX));
            }
        }
        Ok(Self { columns, rows, shades })
    }
}
