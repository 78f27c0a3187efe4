//! Lists the files of `console/`, so that they are built into the binary.

use std::{
    env,
    error::Error,
    fs,
    hash::{DefaultHasher, Hasher},
    io,
    path::{Path, PathBuf},
};

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("console");
    let mut entries = Vec::new();
    println!("cargo::rerun-if-changed=console");
    list(&root, "", &mut entries)?;
    entries.sort();
    let table = format!("&[\n{}]\n", entries.concat());
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("console.rs"), table)?)
}

/// Adds a `File` expression for each file under `dir`, which is served at `prefix`.
fn list(dir: &Path, prefix: &str, entries: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') || name.ends_with(".d.ts") {
            continue;
        }
        let path = format!("{prefix}/{name}");
        if entry.path().is_dir() {
            list(&entry.path(), &path, entries)?;
        } else {
            let mut hasher = DefaultHasher::new();
            hasher.write(&fs::read(entry.path())?);
            let tag = format!("\"{:016x}\"", hasher.finish());
            let bytes =
                format!("include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/console\", {path:?}))");
            entries.push(format!("File {{ path: {path:?}, tag: {tag:?}, bytes: {bytes} }},\n"));
        }
    }
    Ok(())
}
