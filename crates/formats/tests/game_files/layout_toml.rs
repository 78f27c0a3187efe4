//! The short form of a layout, and the check of an expedition that was sent.

use std::path::Path;

use serde_json::{Value, json};
use worldkeep_formats::layouts::{EXAMPLE, Layouts};
use worldkeep_levelgen::{
    layout::{Code, Expedition},
    locks::{Locks, Opens},
};

use crate::support::{Folder, assert_fails};

const START: &str = "format = 1\n[[main.zones]]\n[[main.zones]]\n";

fn example() -> Expedition {
    Layouts::read(&[] as &[&Path]).unwrap().entries.remove(0).expedition.unwrap()
}

#[test]
fn the_built_in_layout_is_clean_and_has_every_kind_of_lock() {
    assert_eq!(Layouts::example().findings, []);
    let level = example();
    let locks = [4, 7, 8].map(|zone| level.zones[zone].lock.puzzle_type());
    assert_eq!(locks, ["Keycard_SecurityBox", "PowerGenerator_And_PowerCell", "Locked_No_Key"]);
    assert_eq!((level.zones.len(), level.zones[9].alias, level.needs_bulkhead_key(9)), (12, 200, true));
    assert_eq!(Locks::new(&level, true).unwrap().opens, Opens::All);
}

#[test]
fn the_example_in_the_docs_is_clean() {
    let page = include_str!("../../../../docs/layouts.md");
    let text = page.split("```toml").nth(1).unwrap().split("```").next().unwrap();
    let folder = Folder::new();
    let layouts = Layouts::read(&[folder.write("depot.toml", text)]).unwrap();
    assert_eq!(layouts.findings, []);
    assert_eq!(Locks::new(layouts.buildable().next().unwrap(), true).unwrap().opens, Opens::All);
    assert!(Code::ALL.iter().all(|code| page.contains(&format!("`{}`", code.name()))));
}

#[test]
fn a_folder_holds_a_layout_in_each_file() {
    let folder = Folder::new();
    folder.write("pumpworks.toml", format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n")));
    folder.write("broken.toml", "format = 1\nmain = 3");
    folder.write("orphan.toml", format!("{START}parent = 7"));
    let layouts = Layouts::read(&[folder.path()]).unwrap();
    assert!(layouts.buildable().eq([&example()]));
    let fault = |id| layouts.get(id).unwrap().result().map_err(|fault| (fault.code, fault.line)).unwrap_err();
    assert_eq!(
        [fault("broken"), fault("orphan")],
        [(Code::BadFile, Some(2)), (Code::MissingParent, Some(3))]
    );
    assert_eq!(layouts.totals.counts.expeditions, 3);
}

#[test]
fn a_mistake_is_refused_with_its_line() {
    let folder = Folder::new();
    for (rest, words) in [
        ("", "line 3: zone main:1: it needs a `parent`"),
        ("parent = 0\ncovrage = 3", "line 5: unknown key `covrage`"),
        ("parent = 0\ncoverage = [1, 2, 3]", "line 5: `coverage` must be"),
        ("parent = 0\nlock = 'padlock'", "`keycard`"),
        ("parent = 0\nkey_in = [0]", "`key_in` needs lock"),
        ("parent = 0\nhealth = nan", "`health` must be 0 or more"),
        ("parent = 0\nterminals = 4000000000", "the limit is 64"),
        ("parent = 0\n[secondary]\nfrom = '1'", "line 6: `from` must be"),
        ("parent = 0\n[[third.zones]]", "needs a zone to start from"),
    ] {
        assert_fails(Layouts::read(&[folder.write("a.toml", format!("{START}{rest}"))]), "a.toml", words);
    }
    assert_fails(Layouts::read(&[folder.write("a.toml", "format = 2\nnew = 1")]), "a.toml", "newer");
    assert_fails(Layouts::read(&[folder.write("a.toml", "")]), "a.toml", "format = 1");
}

/// The pointer of every number and list within `value`.
fn places(value: &Value, pointer: String, found: &mut Vec<String>) {
    match value {
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| places(value, format!("{pointer}/{key}"), found))
        }
        Value::Array(items) => {
            items.iter().enumerate().for_each(|(at, value)| places(value, format!("{pointer}/{at}"), found));
            found.push(pointer);
        }
        Value::Number(_) => found.push(pointer),
        _ => {}
    }
}

#[test]
fn whatever_passes_the_check_can_be_solved() {
    let (sound, mut pointers, mut refused) = (json!(example()), Vec::new(), 0);
    places(&sound, String::new(), &mut pointers);
    for pointer in pointers.iter().filter(|pointer| !pointer.contains("/resources/")) {
        for wrong in [json!([]), json!(0), json!(11), json!(u32::MAX)] {
            let mut changed = sound.clone();
            *changed.pointer_mut(pointer).unwrap() = wrong;
            let Ok(level) = serde_json::from_value::<Expedition>(changed) else { continue };
            match level.check() {
                Ok(()) => assert!(!Locks::new(&level, false).unwrap().place(|_, _| 0).order.is_empty()),
                Err(fault) => refused += usize::from(fault.is_error()),
            }
        }
    }
    assert!(refused > 100, "{refused}");
}
