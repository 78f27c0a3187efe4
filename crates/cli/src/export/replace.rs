//! Replaces some files of a folder: all of them, or none.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tempfile::TempDir;
use worldkeep_formats::files;

/// Writes every file beside its goal first, and only then renames them.
pub fn replace_all(dir: &Path, files: &BTreeMap<String, Vec<u8>>) -> anyhow::Result<()> {
    let stage = |(path, bytes): (&String, &Vec<u8>)| Staged::new(dir, path, bytes).context(path.clone());
    fs::create_dir_all(dir)?;
    publish_all(&files.iter().map(stage).collect::<anyhow::Result<Vec<_>>>()?)
}

fn publish_all(staged: &[Staged]) -> anyhow::Result<()> {
    for (done, file) in staged.iter().enumerate() {
        if let Err(error) = fs::rename(file.folder.path().join(NEW), &file.goal) {
            staged[..done].iter().try_for_each(Staged::take_back)?;
            return Err(error).context(file.goal.display().to_string());
        }
    }
    Ok(())
}

const NEW: &str = "new";
const OLD: &str = "old";

/// A hidden folder with a file's new bytes, and a copy of its old ones. Dropping it leaves nothing.
struct Staged {
    goal: PathBuf,
    folder: TempDir,
    replaces: bool,
}

impl Staged {
    fn new(dir: &Path, path: &str, bytes: &[u8]) -> anyhow::Result<Self> {
        let goal = goal(dir, path)?;
        let parent = goal.parent().context("it has no folder")?;
        let folder = tempfile::Builder::new().prefix(".worldkeep-export-").tempdir_in(parent)?;
        let mut file = File::create_new(folder.path().join(NEW))?;
        let old = fs::metadata(&goal).ok();
        if let Some(old) = &old {
            ensure!(old.is_file(), "it is not a file");
            fs::copy(&goal, folder.path().join(OLD))?;
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()?;
        Ok(Self { goal, folder, replaces: old.is_some() })
    }

    fn take_back(&self) -> anyhow::Result<()> {
        let undone = match self.replaces {
            true => fs::rename(self.folder.path().join(OLD), &self.goal),
            false => fs::remove_file(&self.goal),
        };
        undone.with_context(|| format!("the export failed, and {} has its new bytes", self.goal.display()))
    }
}

/// The file that an import of `dir` would read as `path`: names match in any letter case, and links count.
fn goal(dir: &Path, path: &str) -> anyhow::Result<PathBuf> {
    let mut goal = dir.to_owned();
    for name in path.split('/') {
        fs::create_dir_all(&goal)?;
        goal = files::find(&goal, name)?.unwrap_or_else(|| goal.join(name));
    }
    Ok(goal.canonicalize().unwrap_or(goal))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(dir: &Path) -> Vec<String> {
        files::list(dir).unwrap().iter().map(|path| path.file_name().unwrap().display().to_string()).collect()
    }

    #[test]
    fn files_are_replaced_in_their_own_letter_case_and_others_stay() {
        let dir = tempfile::tempdir().unwrap();
        let level = dir.path().join("level");
        fs::create_dir(&level).unwrap();
        ["a.DAT", "other"].iter().for_each(|name| fs::write(level.join(name), "old").unwrap());
        let files = [("Level/A.dat".into(), b"1".to_vec()), ("Level/b.dat".into(), b"2".to_vec())].into();
        replace_all(dir.path(), &files).unwrap();
        assert_eq!(names(dir.path()), ["level"]);
        assert_eq!(names(&level), ["a.DAT", "b.dat", "other"]);
        let texts = names(&level).into_iter().map(|name| fs::read_to_string(level.join(name)).unwrap());
        assert_eq!(texts.collect::<Vec<_>>(), ["1", "2", "old"]);
    }

    #[test]
    fn when_the_last_rename_fails_the_earlier_ones_are_taken_back() {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("a"), "old").unwrap();
        let staged = ["a", "b", "c"].map(|name| Staged::new(dir.path(), name, b"new").unwrap());
        fs::create_dir(dir.path().join("c")).unwrap();
        publish_all(&staged).unwrap_err();
        drop(staged);
        assert_eq!(names(dir.path()), ["a", "c"]);
        assert_eq!(fs::read(dir.path().join("a")).unwrap(), b"old");
    }
}
