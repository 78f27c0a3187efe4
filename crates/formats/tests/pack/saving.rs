//! Packs as editors and other systems save them.

use std::fs;

use worldkeep_formats::pack;

use crate::{assert_refused, clean, folder};

#[test]
fn marks_line_ends_encodings_and_letter_case_read_like_the_clean_form() {
    let [(_, manifest), (_, heightmap)] = pack::demo_files() else { panic!("the demo has two files") };
    let marked = format!("\u{feff}{}", str::from_utf8(manifest).unwrap().replace('\n', "\r\n"));
    let demo = pack::demo();
    for bytes in [
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        let dir = tempfile::tempdir().unwrap();
        fs::write(dir.path().join("World.TOML"), bytes).unwrap();
        fs::write(dir.path().join("HeightMap.PNG"), heightmap).unwrap();
        assert!(pack::is_pack(dir.path()));
        assert!(pack::load(dir.path()).unwrap() == demo);
    }
}

#[test]
fn an_inline_table_may_span_lines_and_end_with_a_comma() {
    assert_eq!(clean("items.a = {\n  id = 1,\n}"), clean("items.a.id = 1"));
}

#[test]
fn pasted_characters_that_look_like_toml_are_named() {
    assert_refused("items.a.id =\u{a0}1 # here", "non-breaking");
    assert_refused("items.a.name = “Axe” # here", "curly quotes");
}

#[test]
fn a_pack_is_a_toml_file_or_a_folder_that_is_no_map() {
    let dir = folder("items.bean.id = 1");
    let file = dir.path().join("world.toml");
    assert!(pack::is_pack(dir.path()) && pack::is_pack(&file));
    assert_eq!(pack::load(&file), pack::load(dir.path()));

    fs::write(dir.path().join("level.DAT"), "").unwrap();
    assert!(!pack::is_pack(dir.path()) && pack::is_pack(&file));

    let empty = tempfile::tempdir().unwrap();
    assert!(!pack::is_pack(empty.path()));
    assert_eq!(pack::load(empty.path()).unwrap_err().cause, "has no world.toml");
}
