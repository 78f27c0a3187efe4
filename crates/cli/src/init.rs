//! `worldkeep init`: writes the demo pack out, to edit.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail};
use worldkeep_formats::{files, pack};

/// Write the demo world pack into a folder, as the start of your own world.
#[derive(Debug, clap::Args)]
pub struct Init {
    /// The folder to write into. It is made if it is missing, and no file in it is overwritten.
    #[arg(value_name = "DIR")]
    dir: PathBuf,
}

impl Init {
    pub fn run(self) -> anyhow::Result<()> {
        write_demo(&self.dir)?;
        let mut out = std::io::stdout().lock();
        for (name, _) in pack::demo_files() {
            writeln!(out, "wrote {}", shown(&self.dir.join(name)))?;
        }
        writeln!(
            out,
            "\nEdit world.toml, then serve your world:\n\n  worldkeep dev --map {}",
            shown(&self.dir)
        )?;
        Ok(())
    }
}

/// Writes every file, or none.
fn write_demo(dir: &Path) -> anyhow::Result<()> {
    fs::create_dir_all(dir).with_context(|| format!("cannot make the folder {}", shown(dir)))?;
    for (name, _) in pack::demo_files() {
        // In any letter case, since ours would hide a pack's `World.toml`.
        if let Some(existing) = files::find(dir, name)? {
            bail!("{} exists already, so nothing was written; choose another folder", shown(&existing));
        }
    }
    let mut created = Vec::new();
    let outcome = pack::demo_files().iter().try_for_each(|(name, bytes)| {
        let path = dir.join(name);
        let written = File::create_new(&path).and_then(|mut file| {
            created.push(path.clone());
            file.write_all(bytes)
        });
        written.with_context(|| format!("cannot write {}", shown(&path)))
    });
    if outcome.is_err() {
        for path in created {
            // The error to report is the first one.
            let _ = fs::remove_file(path);
        }
    }
    outcome
}

/// The path as one word of a shell command, with control characters escaped.
fn shown(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        return text.into_owned();
    }
    let escaped = text.chars().map(|c| match c {
        '\'' => r"'\''".to_owned(),
        c if c.is_control() => c.escape_default().to_string(),
        c => c.to_string(),
    });
    format!("'{}'", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_folder_gets_a_pack_that_loads_as_the_demo() {
        let parent = tempfile::tempdir().unwrap();
        let dir = parent.path().join("worlds/mine");
        Init { dir: dir.clone() }.run().unwrap();
        assert!(pack::load(&dir).unwrap() == pack::demo());
    }

    #[test]
    fn an_existing_file_in_any_letter_case_stops_every_write() {
        for name in ["world.toml", "heightmap.png", "World.TOML"] {
            let dir = tempfile::tempdir().unwrap();
            fs::write(dir.path().join(name), "mine").unwrap();
            let error = write_demo(dir.path()).unwrap_err().to_string();
            assert!(error.contains("exists already"), "{error}");
            assert_eq!(fs::read_to_string(dir.path().join(name)).unwrap(), "mine");
            assert_eq!(fs::read_dir(dir.path()).unwrap().count(), 1);
        }
    }

    #[test]
    fn the_next_command_can_be_pasted_whatever_the_folder_is_called() {
        assert_eq!(shown(Path::new("worlds/my-isle")), "worlds/my-isle");
        assert_eq!(shown(Path::new("Ann's isle")), r"'Ann'\''s isle'");
        assert_eq!(shown(Path::new("a\x1b[2J")), r"'a\u{1b}[2J'");
    }
}
