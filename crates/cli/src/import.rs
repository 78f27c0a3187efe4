//! `worldkeep import`.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use bytes::Bytes;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use worldkeep_api::{
    content::{self, CHUNK_BYTES, MAX_CONTENT_BYTES},
    names, v1,
};
use worldkeep_client::Client;
use worldkeep_runtime::logging::printable;
use worldkeep_world::content::Content;

use crate::{
    content::{ContentArgs, print_warnings},
    output,
    remote::Remote,
    saves::ImportSave,
};

const MAX_NAME_BYTES: usize = 64;

#[derive(clap::Subcommand)]
pub enum Import {
    /// Upload a map folder or a world pack, all or nothing. Importing a name again keeps what players have
    Map(ImportMap),
    Save(ImportSave),
}

impl Import {
    pub async fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Map(command) => command.run().await,
            Self::Save(command) => command.run().await,
        }
    }
}

#[derive(clap::Args)]
pub struct ImportMap {
    /// The map folder or world pack
    dir: PathBuf,
    #[command(flatten)]
    content: ContentArgs,
    /// The map's name in the cluster [default: the folder's name]
    #[arg(long, value_parser = map_name)]
    name: Option<String>,
    /// Take the imported objects and buildables even if the map's were edited, and lose those edits
    #[arg(long)]
    replace_objects: bool,
    #[command(flatten)]
    remote: Remote,
}

impl ImportMap {
    async fn run(self) -> anyhow::Result<()> {
        let Self { dir, content, name, replace_objects, remote } = self;
        let upload = Upload::new(name.unwrap_or_else(|| name_of(&dir)), &content.load(&dir)?)?;
        let map = upload.send(&remote.connect().await?, replace_objects).await?;
        output::print(format_args!("imported {} (version {})", printable(&map.name), map.content_version))
    }
}

/// A map's content, ready to send.
pub struct Upload {
    name: String,
    bytes: Bytes,
}

impl Upload {
    pub fn new(name: String, content: &Content) -> anyhow::Result<Self> {
        let bytes = Bytes::from(content::encode(content));
        ensure!(
            bytes.len() <= MAX_CONTENT_BYTES,
            "the map has {} bytes, and the limit is {MAX_CONTENT_BYTES}",
            bytes.len()
        );
        Ok(Self { name, bytes })
    }

    /// The progress bar draws itself only where standard error is a terminal.
    pub async fn send(&self, operator: &Client, replace_objects: bool) -> anyhow::Result<v1::MapInfo> {
        let (mut name, bytes) = (self.name.clone(), self.bytes.clone());
        let mut total_bytes = bytes.len() as u64;
        let style = ProgressStyle::with_template("uploading {wide_bar} {bytes}/{total_bytes}")?;
        let bar = ProgressBar::new(total_bytes).with_style(style).with_finish(ProgressFinish::AndClear);
        let progress = bar.clone();
        let pieces = (0..bytes.len()).step_by(CHUNK_BYTES).map(move |start| {
            let chunk = bytes.slice(start..bytes.len().min(start + CHUNK_BYTES));
            progress.inc(chunk.len() as u64);
            v1::ImportMapRequest {
                name: std::mem::take(&mut name),
                total_bytes: std::mem::take(&mut total_bytes),
                chunk,
                replace_objects,
            }
        });
        let imported = operator.admin().import_map(tokio_stream::iter(pieces)).await;
        bar.finish_and_clear();
        let imported = imported.with_context(|| format!("cannot import {}", self.name))?.into_inner();
        print_warnings(&imported.warnings);
        Ok(imported.map.unwrap_or_default())
    }
}

pub fn map_name(name: &str) -> Result<String, String> {
    names::check_map(name).map(|()| name.to_owned()).map_err(|invalid| invalid.to_string())
}

/// The name of a map's folder, or of a pack's file, made into a valid map name.
pub fn name_of(path: &Path) -> String {
    let is_manifest =
        |path: &Path| path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("world.toml"));
    let folder = if is_manifest(path) { path.with_file_name(".") } else { path.to_owned() };
    // A link keeps its own name, so only a path such as `..` is resolved.
    let named = if folder.file_name().is_some() { folder } else { folder.canonicalize().unwrap_or(folder) };
    let name = if named.is_file() { named.file_stem() } else { named.file_name() };
    let name = name.unwrap_or_default().to_string_lossy().replace(['\'', '’'], "");
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
    let mut valid = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    // Names in other scripts must not all become the same map, since an import replaces its namesake.
    if valid.is_empty() || valid.len() > MAX_NAME_BYTES || !name.is_ascii() {
        let hash = name
            .bytes()
            .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
        let suffix = format!("-{hash:08x}");
        valid.truncate(MAX_NAME_BYTES - suffix.len());
        valid = format!("{}{suffix}", if valid.is_empty() { "map" } else { &valid });
    }
    valid
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_map_is_named_for_its_folder() {
        for (path, name) in
            [("maps/wmod/", "wmod"), ("Devon's City (v2)", "Devons-City-v2"), ("isle/World.toml", "isle")]
        {
            assert_eq!(name_of(Path::new(path)), name);
        }
        assert_eq!(name_of(Path::new(".")), "cli");
    }

    #[test]
    fn folders_whose_names_cannot_be_kept_get_valid_names_that_differ() {
        let long = "a".repeat(70);
        let folders = ["Остров", "Город", "???", "/", &long, &format!("{long}b")];
        let names: std::collections::BTreeSet<_> =
            folders.iter().map(|folder| name_of(Path::new(folder))).collect();
        assert_eq!(names.len(), folders.len());
        names.iter().for_each(|name| names::check_map(name).unwrap());
    }
}
