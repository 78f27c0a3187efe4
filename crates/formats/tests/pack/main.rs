//! World packs, read from real files through the public API.

mod definitions;
mod demo;
mod faults;
mod ground;
mod layout;
mod objects;
mod overlay;
mod saving;

use std::fs;

use tempfile::TempDir;
use worldkeep_formats::{Error, Loaded, Place, pack};
use worldkeep_world::{Vec3, content::Content};

/// A pack whose `world.toml` is the `format` line and then `body`.
fn folder(body: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("world.toml"), format!("format = 1\n{body}")).unwrap();
    dir
}

/// The place of the line of `body` that has the comment `# here`.
fn line(body: &str) -> Place {
    Place::Line(2 + body.lines().position(|line| line.ends_with("# here")).expect("a marked line"))
}

fn load(body: &str) -> Result<Loaded, Error> {
    pack::load(folder(body).path())
}

#[track_caller]
fn clean(body: &str) -> Content {
    let loaded = load(body).unwrap();
    assert_eq!(loaded.warnings, []);
    loaded.content
}

#[track_caller]
fn assert_refused(body: &str, cause: &str) {
    let error = load(body).map(|_| ()).expect_err(body);
    assert!(error.file.ends_with("world.toml"), "{error}");
    assert!(error.cause.contains(cause), "{error}");
    assert_eq!(error.place, line(body), "{error}");
}

#[track_caller]
fn assert_near(actual: Vec3, expected: [f32; 3]) {
    assert!(actual.distance(expected.into()) < 0.001, "{actual} is not {expected:?}");
}

#[test]
fn every_example_in_the_manual_loads_and_the_first_has_no_odd_record() {
    let manual = include_str!("../../../../docs/world-packs.md");
    let examples: Vec<_> =
        manual.split("```toml\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    assert!(examples.len() >= 2);
    let bodies: Vec<_> = examples.iter().map(|text| text.strip_prefix("format = 1\n").unwrap()).collect();
    let first = clean(bodies[0]);
    assert_eq!((first.catalogue.items.len(), first.loot_points.len(), first.buildables.len()), (4, 6, 1));
    for body in bodies {
        load(body).unwrap();
    }
}
