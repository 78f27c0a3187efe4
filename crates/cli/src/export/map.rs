//! `worldkeep export map`.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, ensure};
use serde_json::json;
use worldkeep_api::v1;
use worldkeep_formats::{
    files,
    map::{BUILDABLES, OBJECTS},
};

use super::replace::replace_all;
use crate::{content::print_warnings, import::map_name, output, remote::Remote, saves::map_or_only};

const PATHS: [&str; 2] = [OBJECTS, BUILDABLES];

/// Write a map's objects and buildables as the game's Level/Objects.dat and Level/Buildables.dat
#[derive(clap::Args)]
pub struct ExportMap {
    /// The folder to write in, such as the map's own. Its other files stay
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The map [default: the only one]
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    /// Write version 12, even if the imported version can hold everything
    #[arg(long)]
    newest_version: bool,
    /// Write a blank in place of each object whose asset is missing, and name it
    #[arg(long)]
    drop_missing: bool,
    /// Leave out what the files cannot hold, instead of failing
    #[arg(long)]
    keep_going: bool,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl ExportMap {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self { out, map, newest_version, drop_missing, keep_going, json, remote } = self;
        let client = remote.connect().await?;
        let map = map_or_only(map, &client).await?;
        let request = v1::ExportMapRequest { map, newest_version, drop_missing, keep_going };
        let mut pieces = client.editor().export_map(request).await.context("cannot export")?.into_inner();
        let (mut files, mut warnings, mut counts) = (BTreeMap::<_, Vec<u8>>::new(), Vec::new(), None);
        while let Some(response) = pieces.message().await.context("cannot export")? {
            warnings.extend(response.warnings);
            counts = response.piece.is_none().then_some((response.objects, response.buildables));
            if let Some(v1::FilePiece { path, chunk }) = response.piece {
                ensure!(PATHS.contains(&path.as_str()), "the server sent the unknown file {path:?}");
                files.entry(path).or_default().extend(chunk);
            }
        }
        let (objects, buildables) = counts.context("the export was cut short")?;
        replace_all(&out, &files).with_context(|| format!("cannot write {}", out.display()))?;
        for path in PATHS.into_iter().filter(|&path| !files.contains_key(path)) {
            if let Ok(Some(stale)) = files::find(&out, path) {
                warnings.push(format!("{} is not of this map, which needs no such file", stale.display()));
            }
        }
        print_warnings(&warnings);
        let written: Vec<_> = files.keys().collect();
        let report =
            json!({ "objects": objects, "buildables": buildables, "files": written, "warnings": warnings });
        output::report(&report, json, &["objects", "buildables"])
    }
}
