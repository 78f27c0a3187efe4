//! `worldkeep import save` and `worldkeep export save`.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use bytes::Bytes;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;
use tempfile::TempDir;
use worldkeep_api::{content::CHUNK_BYTES, v1};
use worldkeep_formats::{files, save};

use crate::{content::print_warnings, import::map_name, output, remote::Remote};

/// Add a game server's barricades, structures and inventories to a map, all or nothing
#[derive(clap::Args)]
pub struct ImportSave {
    /// A server's folder, with Level and Players in it, or a folder with a Barricades.dat
    dir: PathBuf,
    /// The map to add it to [default: the only one]
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    /// Which of the folder's levels to read [default: the only one, or the one named like the map]
    #[arg(long, value_name = "NAME")]
    level: Option<String>,
    /// Set damaged parts aside, instead of refusing the save
    #[arg(long)]
    keep_going: bool,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

/// Write a map's barricades, structures and inventories as a game server's save
#[derive(clap::Args)]
pub struct ExportSave {
    /// The folder to make. If it exists, it must be empty
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The map [default: the only one]
    #[arg(long, value_name = "NAME", value_parser = map_name)]
    map: Option<String>,
    /// Leave out what the files cannot hold, instead of failing
    #[arg(long)]
    keep_going: bool,
    /// Print JSON instead of a summary
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    remote: Remote,
}

impl ImportSave {
    pub async fn run(self) -> anyhow::Result<()> {
        let operator = self.remote.connect().await?;
        let map = map_or_only(self.map, &operator).await?;
        let mut warnings = Vec::new();
        let found = save::find_files(&self.dir, self.level.as_deref(), &map, &mut warnings);
        print_warnings(&warnings);
        let pieces = read_pieces(found?)?;
        let total_bytes = pieces.iter().map(|piece| piece.chunk.len() as u64).sum();
        let style = ProgressStyle::with_template("uploading {wide_bar} {bytes}/{total_bytes}")?;
        let bar = ProgressBar::new(total_bytes).with_style(style).with_finish(ProgressFinish::AndClear);
        let mut header = v1::ImportSaveRequest { map, total_bytes, keep_going: self.keep_going, piece: None };
        let progress = bar.clone();
        let requests = pieces.into_iter().map(move |piece| {
            progress.inc(piece.chunk.len() as u64);
            v1::ImportSaveRequest { piece: Some(piece), ..std::mem::take(&mut header) }
        });
        let imported = operator.admin().import_save(tokio_stream::iter(requests)).await;
        bar.finish_and_clear();
        let imported =
            imported.with_context(|| format!("cannot import {}", self.dir.display()))?.into_inner();
        print_warnings(&imported.warnings);
        let warnings = warnings.iter().map(ToString::to_string).chain(imported.warnings).collect();
        report(imported.counts.unwrap_or_default(), warnings, self.json)
    }
}

impl ExportSave {
    pub async fn run(self) -> anyhow::Result<()> {
        let unwritable = || format!("cannot write {}", self.out.display());
        let mut draft = Draft::new(&self.out).with_context(unwritable)?;
        let operator = self.remote.connect().await?;
        let map = map_or_only(self.map, &operator).await?;
        let request = v1::ExportSaveRequest { map, keep_going: self.keep_going };
        let mut pieces = operator.admin().export_save(request).await.context("cannot export")?.into_inner();
        let (counts, warnings) = loop {
            let response =
                pieces.message().await.context("cannot export")?.context("the export was cut short")?;
            if let Some(piece) = &response.piece {
                draft.add(piece).with_context(unwritable)?;
            }
            if let Some(counts) = response.counts {
                break (counts, response.warnings);
            }
        };
        draft.publish().with_context(unwritable)?;
        print_warnings(&warnings);
        report(counts, warnings, self.json)
    }
}

pub async fn map_or_only(map: Option<String>, operator: &worldkeep_client::Client) -> anyhow::Result<String> {
    if let Some(map) = map {
        return Ok(map);
    }
    let maps = operator.world().list_maps(v1::ListMapsRequest {}).await.context("cannot list the maps")?;
    let worlds = maps.into_inner().maps.into_iter().filter(|map| !map.is_instance());
    match &worlds.map(|map| map.name).collect::<Vec<_>>()[..] {
        [] => bail!("the cluster has no map yet: run `worldkeep import map` first"),
        [only] => Ok(only.clone()),
        names => bail!("the cluster has several maps ({}): choose one with --map", names.join(", ")),
    }
}

fn read_pieces(found: Vec<save::SaveFile>) -> anyhow::Result<Vec<v1::FilePiece>> {
    let (mut pieces, mut room) = (Vec::new(), save::MAX_SAVE_BYTES);
    for file in found {
        let bytes = Bytes::from(files::read(&file.path, room)?);
        room -= bytes.len() as u64;
        // An empty file is sent too, to be reported as damaged.
        pieces.extend((0..bytes.len().max(1)).step_by(CHUNK_BYTES).map(|start| v1::FilePiece {
            path: file.name.clone(),
            chunk: bytes.slice(start..bytes.len().min(start + CHUNK_BYTES)),
        }));
    }
    Ok(pieces)
}

fn report(counts: v1::SaveCounts, warnings: Vec<String>, json: bool) -> anyhow::Result<()> {
    let v1::SaveCounts { barricades, structures, vehicles, players, items, fuel } = counts;
    let report = json!({
        "barricades": barricades, "structures": structures, "vehicles": vehicles, "players": players,
        "items": items, "fuel": fuel, "warnings": warnings,
    });
    output::report(&report, json, &["barricades", "structures", "vehicles", "players", "items", "fuel"])
}

/// An export in a hidden folder beside its goal, which one rename makes whole. Dropping it leaves nothing.
struct Draft {
    goal: PathBuf,
    folder: TempDir,
    /// The file whose pieces are arriving.
    open: Option<(String, File)>,
}

impl Draft {
    fn new(out: &Path) -> anyhow::Result<Self> {
        let goal = match fs::read_dir(out).map(|mut entries| entries.next()) {
            Ok(None) => out.canonicalize()?,
            Ok(Some(_)) => bail!("it is not empty, and an export never overwrites"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => std::path::absolute(out)?,
            Err(error) => return Err(error.into()),
        };
        let parent = goal.parent().context("it has no parent folder")?;
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new().prefix(".worldkeep-export-").tempdir_in(parent)?;
        Ok(Self { goal, folder, open: None })
    }

    fn add(&mut self, v1::FilePiece { path, chunk }: &v1::FilePiece) -> anyhow::Result<()> {
        let mut file = match self.open.take() {
            Some((open, file)) if open == *path => file,
            finished => {
                finished.map(|(_, file)| file.sync_all()).transpose()?;
                self.create(path)?
            }
        };
        file.write_all(chunk)?;
        self.open = Some((path.clone(), file));
        Ok(())
    }

    fn create(&self, path: &str) -> anyhow::Result<File> {
        let is_name = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', ':']);
        ensure!(
            path.split('/').all(is_name),
            "the server sent the path {path:?}, which is not inside the folder"
        );
        let file = self.folder.path().join(path);
        file.parent().map(fs::create_dir_all).transpose()?;
        File::create_new(file).with_context(|| format!("{path:?}"))
    }

    fn publish(mut self) -> io::Result<()> {
        self.open.take().map(|(_, file)| file.sync_all()).transpose()?;
        // This replaces an empty folder, and fails on anything else.
        fs::rename(self.folder.path(), &self.goal)?;
        self.folder.disable_cleanup(true);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn piece(path: &str, chunk: &'static [u8]) -> v1::FilePiece {
        v1::FilePiece { path: path.to_owned(), chunk: Bytes::from_static(chunk) }
    }

    #[test]
    fn an_export_appears_whole_and_is_never_overwritten() {
        let dir = tempfile::tempdir().unwrap();
        let out = dir.path().join("out");
        let (mut draft, mut late) = (Draft::new(&out).unwrap(), Draft::new(&out).unwrap());
        for piece in [piece("Level/a", b"1"), piece("Level/a", b"2"), piece("b", b"3")] {
            draft.add(&piece).unwrap();
        }
        assert!(!out.exists());
        draft.publish().unwrap();
        late.add(&piece("Level/a", b"9")).unwrap();
        late.publish().unwrap_err();
        assert!(Draft::new(&out).is_err());
        assert_eq!(fs::read(out.join("Level/a")).unwrap(), b"12");
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
    }

    #[test]
    fn a_path_that_leaves_the_folder_is_refused_and_nothing_remains() {
        let dir = tempfile::tempdir().unwrap();
        let mut draft = Draft::new(&dir.path().join("out")).unwrap();
        for path in ["../x", "a/../../x", "", "a\\b", dir.path().join("x").to_str().unwrap()] {
            assert!(draft.add(&piece(path, b"1")).unwrap_err().to_string().contains("not inside"), "{path}");
        }
        drop(draft);
        assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 0);
    }
}
