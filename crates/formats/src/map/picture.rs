//! `Map.png` and `Chart.png`: the map from above. Play needs neither, so their faults are only warnings.

use std::{io::Cursor, path::Path};

use glam::Vec3;
use worldkeep_world::content::{MAX_PICTURE_BYTES, Picture, UprightBox};

use super::MapFolder;
use crate::{
    Error, Place, Warning,
    files::{self, MIB},
};

/// The better one first.
const NAMES: [&str; 2] = ["Map.png", "Chart.png"];
const MAX_FILE_BYTES: u64 = 128 * MIB;
const MAX_READ_SIDE: u32 = 16_384;
const MAX_KEPT_SIDE: u32 = 4096;
/// Tried in turn. The last fits whatever the picture shows.
const SCALED_SIDES: [u32; 3] = [2048, 1024, 512];

type Reader<'a> = png::Reader<Cursor<&'a [u8]>>;

impl MapFolder {
    /// The first of its pictures that can be used.
    pub(crate) fn picture(&self, warnings: &mut Vec<Warning>) -> Option<Picture> {
        NAMES.into_iter().find_map(|name| {
            self.read_picture(name, warnings).unwrap_or_else(|Error { file, place, cause }| {
                warnings.push(Warning::new(file, place, format!("{cause}; the picture is left out")));
                None
            })
        })
    }

    fn read_picture(&self, name: &str, warnings: &mut Vec<Warning>) -> Result<Option<Picture>, Error> {
        let Some(file) = files::find(&self.dir, name)? else { return Ok(None) };
        let fault = |cause: String| Error::new(&file, Place::Whole, cause);
        let area = self.pictured_area().map_err(fault)?;
        let png = fit(&file, files::read(&file, MAX_FILE_BYTES)?, warnings).map_err(fault)?;
        Ok(Some(Picture { png, area }))
    }

    fn pictured_area(&self) -> Result<UprightBox, String> {
        if let Some(volume) = &self.hierarchy.cartography {
            let area = UprightBox::from(volume);
            let is_sound = area.is_finite() && area.size.x.min(area.size.z) >= 1.0;
            return is_sound.then_some(area).ok_or_else(|| "its cartography volume has no area".to_owned());
        }
        let size = self.level.ok_or("without Level.dat, nothing says what it shows")?.size;
        let side = (size.metres() - 2 * size.border_metres()) as f32;
        Ok(UprightBox { centre: Vec3::ZERO, size: Vec3::new(side, 0.0, side), yaw: 0.0 })
    }
}

/// The file itself if it is sound and within the limits, or else a smaller picture of the same.
fn fit(file: &Path, bytes: Vec<u8>, warnings: &mut Vec<Warning>) -> Result<Vec<u8>, String> {
    let mut reader = open(&bytes)?;
    let (width, height) = reader.info().size();
    let side = width.max(height);
    if side <= MAX_KEPT_SIDE && bytes.len() <= MAX_PICTURE_BYTES {
        while reader.next_row().map_err(garbled)?.is_some() {}
        drop(reader);
        return Ok(bytes);
    }
    let excess = format!("is over {MAX_KEPT_SIDE} pixels a side or {MAX_PICTURE_BYTES} bytes");
    if reader.info().interlaced {
        return Err(format!("{excess}, and cannot be scaled down because it is interlaced"));
    }
    for target in SCALED_SIDES {
        let [columns, rows] = [width, height].map(|pixels| (pixels * target.min(side) / side).max(1));
        let png = scaled(open(&bytes)?, columns, rows)?;
        if png.len() <= MAX_PICTURE_BYTES {
            let cause = format!("{excess}; it is scaled to {columns} x {rows}");
            warnings.push(Warning::new(file, Place::Whole, cause));
            return Ok(png);
        }
    }
    Err(excess)
}

fn open(bytes: &[u8]) -> Result<Reader<'_>, String> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(garbled)?.size();
    if width.max(height) > MAX_READ_SIDE {
        return Err(format!("is {width} x {height}, over the limit of {MAX_READ_SIDE} pixels a side"));
    }
    decoder.read_info().map_err(garbled)
}

/// Each new pixel is the mean of those that it covers. Only one row of the original is in memory at a time.
fn scaled(mut reader: Reader<'_>, columns: u32, rows: u32) -> Result<Vec<u8>, String> {
    let ((width, height), colours) = (reader.info().size(), reader.output_color_type().0);
    let channels = colours.samples();
    let starts: Vec<_> = (0..=columns).map(|column| (column * width / columns) as usize).collect();
    let mut pixels = Vec::new();
    for row in 0..rows {
        let lines = (row + 1) * height / rows - row * height / rows;
        let mut sums = vec![0_u32; width as usize * channels];
        for _ in 0..lines {
            let line = reader.next_row().map_err(garbled)?.ok_or("is truncated")?;
            sums.iter_mut().zip(line.data()).for_each(|(sum, &sample)| *sum += u32::from(sample));
        }
        for span in starts.windows(2) {
            let covered = &sums[span[0] * channels..span[1] * channels];
            let count = (span[1] - span[0]) as u32 * lines;
            let mean = |channel: usize| covered[channel..].iter().step_by(channels).sum::<u32>() / count;
            pixels.extend((0..channels).map(|channel| mean(channel) as u8));
        }
    }
    encode(&pixels, columns, rows, colours).map_err(|error| format!("cannot be scaled down: {error}"))
}

fn encode(
    pixels: &[u8],
    width: u32,
    height: u32,
    colours: png::ColorType,
) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(colours);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels)?;
    writer.finish()?;
    Ok(bytes)
}

fn garbled(error: png::DecodingError) -> String {
    format!("is truncated or garbled: {error}")
}
