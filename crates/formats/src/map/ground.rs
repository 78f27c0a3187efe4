//! The two kinds of terrain: landscape tiles, and the legacy pair of pictures.

use std::{collections::BTreeSet, io, path::Path};

use serde::Serialize;
use worldkeep_world::content::HeightGrid;

use super::{HIERARCHY, LevelSize, MapConfig, read_binary};
use crate::{
    Error, Place, Warning,
    files::{self, MIB},
};

const TILE_METRES: f32 = 1024.0;
const TILE_SAMPLES: u32 = 257;
const MAX_TILES: usize = 1024;
const MAX_PICTURE_PIXELS: u32 = 1025;
const MAX_PICTURE_BYTES: u64 = 16 * MIB;
/// The game's own heights stay within a quarter of this.
const MAX_HEIGHT_METRES: f32 = 4096.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Ground {
    pub kind: GroundKind,
    /// Read from files.
    pub grids: Vec<HeightGrid>,
    /// Flat ground in place of files that are missing.
    pub stand_ins: Vec<HeightGrid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum GroundKind {
    Landscape,
    Legacy,
}

/// One picture of the legacy terrain.
struct Layer {
    name: &'static str,
    /// How many times the map's side it covers.
    coverage: u32,
    spacing: u32,
    height_if_missing: f32,
}

const LAYERS: [Layer; 2] = [
    Layer { name: "Terrain/Heightmap.png", coverage: 1, spacing: 8, height_if_missing: 7.68 },
    Layer { name: "Terrain/Heightmap2.png", coverage: 2, spacing: 32, height_if_missing: 0.0 },
];

impl Ground {
    pub(super) fn read(
        dir: &Path,
        size: Option<LevelSize>,
        config: &MapConfig,
        tiles: &BTreeSet<(i32, i32)>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self, Error> {
        if config.use_legacy_ground && files::find(dir, "Terrain/TerrainWasAutoConverted.txt")?.is_none() {
            Self::legacy(dir, size, warnings)
        } else {
            Self::landscape(dir, tiles, warnings)
        }
    }

    fn landscape(
        dir: &Path,
        tiles: &BTreeSet<(i32, i32)>,
        warnings: &mut Vec<Warning>,
    ) -> Result<Self, Error> {
        let mut ground = Self { kind: GroundKind::Landscape, grids: Vec::new(), stand_ins: Vec::new() };
        if tiles.is_empty() {
            warnings.push(Warning::new(
                dir.join(HIERARCHY),
                Place::Whole,
                "lists no tiles, so the map has no ground",
            ));
        }
        if tiles.len() > MAX_TILES {
            let cause = format!("lists {} tiles, more than the limit of {MAX_TILES}", tiles.len());
            return Err(Error::new(dir.join(HIERARCHY), Place::Named("Tiles".into()), cause));
        }
        for &(x, z) in tiles {
            let name = format!("Landscape/Heightmaps/Tile_{x}_{z}_Source.heightmap");
            let (min_x, min_z) = (x as f32 * TILE_METRES, z as f32 * TILE_METRES);
            let heights = read_binary(dir, &name, |cursor| {
                let (samples, _) =
                    cursor.bytes((TILE_SAMPLES * TILE_SAMPLES * 2) as usize, "the tile")?.as_chunks();
                Ok(samples
                    .iter()
                    .map(|&sample| (f64::from(u16::from_be_bytes(sample)) / 65535.0 * 2048.0 - 1024.0) as f32)
                    .collect())
            })?;
            match heights {
                Some(heights) => ground.grids.push(square(min_x, min_z, 4.0, TILE_SAMPLES, heights)),
                None => {
                    warnings.push(Warning::new(
                        dir.join(name),
                        Place::Whole,
                        "is missing, so the tile is flat at 0 m",
                    ));
                    ground.stand_ins.push(square(min_x, min_z, TILE_METRES, 2, vec![0.0; 4]));
                }
            }
        }
        Ok(ground)
    }

    fn legacy(dir: &Path, size: Option<LevelSize>, warnings: &mut Vec<Warning>) -> Result<Self, Error> {
        let mut ground = Self { kind: GroundKind::Legacy, grids: Vec::new(), stand_ins: Vec::new() };
        let encodings =
            read_binary(dir, "Terrain/Heights.dat", |cursor| cursor.array::<2>("the two encodings"))?;
        for (layer, encoding) in LAYERS.iter().zip(encodings.unwrap_or_default()) {
            let stated_metres = size.map(|size| size.metres() * layer.coverage);
            let Some(file) = files::find(dir, layer.name)? else {
                let (metres, height) =
                    (stated_metres.unwrap_or(LevelSize::Insane.metres()) as f32, layer.height_if_missing);
                if layer.coverage == 1 {
                    let cause = format!("is missing, so the ground is flat at {height} m");
                    warnings.push(Warning::new(dir.join(layer.name), Place::Whole, cause));
                }
                ground.stand_ins.push(square(-metres / 2.0, -metres / 2.0, metres, 2, vec![height; 4]));
                continue;
            };
            let (pixels, mut heights) = read_picture(&file, encoding != 0)?;
            flatten_odd_heights(&file, &mut heights, warnings);
            // Without a `Level.dat`, the picture itself tells the size.
            let drawn_metres = (pixels - 1) * layer.spacing;
            let metres = stated_metres.unwrap_or(drawn_metres);
            if metres != drawn_metres {
                let cause = format!("covers {drawn_metres} m, where the map's size calls for {metres} m");
                warnings.push(Warning::new(&file, Place::Whole, cause));
            }
            let min = -(metres as f32) / 2.0;
            ground.grids.push(square(min, min, layer.spacing as f32, pixels, heights));
        }
        Ok(ground)
    }
}

fn square(min_x: f32, min_z: f32, spacing: f32, samples: u32, heights: Vec<f32>) -> HeightGrid {
    HeightGrid { min_x, min_z, spacing, columns: samples, rows: samples, heights }
}

/// The pixels a side, and the heights in the order of a [`HeightGrid`].
fn read_picture(file: &Path, pixels_are_floats: bool) -> Result<(u32, Vec<f32>), Error> {
    let bytes = files::read(file, MAX_PICTURE_BYTES)?;
    let mut input = io::Cursor::new(bytes.as_slice());
    let decoded = decode_picture(&mut input, pixels_are_floats);
    let (side, channels, data) =
        decoded.map_err(|cause| Error::new(file, Place::Offset(input.position() as usize), cause))?;
    let height = |x: usize, z: usize| {
        // The picture is on its side: x runs up it and z runs across.
        let pixel = &data[((side - 1 - x) * side + z) * channels..][..channels];
        256.0
            * match pixel.try_into() {
                Ok(float) if pixels_are_floats => f32::from_le_bytes(float),
                _ => f32::from(pixel[0]) / 255.0,
            }
    };
    Ok((side as u32, (0..side * side).map(|sample| height(sample % side, sample / side)).collect()))
}

/// The pixels a side, the bytes a pixel, and the pixels.
fn decode_picture(
    input: &mut io::Cursor<&[u8]>,
    needs_rgba: bool,
) -> Result<(usize, usize, Vec<u8>), String> {
    let garbled = |error: png::DecodingError| format!("the picture is truncated or garbled: {error}");
    let mut decoder = png::Decoder::new(input);
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(garbled)?.size();
    if width != height || !(2..=MAX_PICTURE_PIXELS).contains(&width) {
        return Err(format!(
            "the picture is {width} x {height}; it must be square, from 2 up to the limit of {MAX_PICTURE_PIXELS} pixels a side"
        ));
    }
    let mut reader = decoder.read_info().map_err(garbled)?;
    let (side, channels) = (width as usize, reader.output_color_type().0.samples());
    if needs_rgba && channels != 4 {
        return Err("the picture must be RGBA, since Heights.dat says that each pixel is a float".to_owned());
    }
    let mut data = vec![0; side * side * channels];
    reader.next_frame(&mut data).and_then(|_| reader.finish()).map_err(garbled)?;
    Ok((side, channels, data))
}

fn flatten_odd_heights(file: &Path, heights: &mut [f32], warnings: &mut Vec<Warning>) {
    let mut count = 0;
    for height in heights.iter_mut().filter(|height| height.is_nan() || height.abs() > MAX_HEIGHT_METRES) {
        *height = 0.0;
        count += 1;
    }
    if count > 0 {
        let cause =
            format!("{count} heights are not numbers within {MAX_HEIGHT_METRES} m of 0, and are taken as 0");
        warnings.push(Warning::new(file, Place::Whole, cause));
    }
}
