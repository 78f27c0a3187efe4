//! Writing `Objects.dat` and `Buildables.dat`, in every version.

use std::fs;

use glam::Vec3;
use uuid::Uuid;
use worldkeep_formats::{
    export::{self, Export, Level, Options, Unfit},
    map::{self, MapFolder},
};
use worldkeep_world::{content::*, ids::AssetId};

use crate::support::*;

const NEWEST: Options = Options { newest_version: true, drop_missing: false, keep_going: false };
const KEEP_GOING: Options = Options { newest_version: false, drop_missing: false, keep_going: true };

type Edit<T> = fn(&mut T);

fn write(content: &Content, options: Options) -> Result<Export, Unfit> {
    let mut objects: Vec<_> = content.map_objects().collect();
    objects.reverse();
    let (files, catalogue) = (&content.level_files, &content.catalogue);
    export::write(Level { files, catalogue, counter: None, objects: &objects }, options)
}

fn exported(content: &Content, options: Options) -> Folder {
    let folder = Folder::new();
    write(content, options)
        .unwrap()
        .files
        .into_iter()
        .for_each(|file| drop(folder.write(file.path, file.bytes)));
    folder
}

fn imported(files: &[(&str, &[u8])]) -> Content {
    let folder = Folder::new();
    files.iter().for_each(|(name, bytes)| drop(folder.write(name, bytes)));
    folder.load().unwrap().content
}

/// One object, in a cell that is not its region, and with nothing that version 1 lacks.
fn plain(version: u8) -> Content {
    let mut content = imported(&[(map::OBJECTS, &objects(version, &[object(version, HERE, 224, 7)]))]);
    let LevelObject { id, position, slot, .. } = content.objects[0];
    content.objects[0] = LevelObject { id, position, slot, legacy_id: 224, ..LevelObject::default() };
    content
}

/// A blank, a repeated id, a signalling NaN and a place outside the world, between sound objects.
fn odd_objects(version: u8) -> Vec<u8> {
    let nan = [f32::from_bits(0xff80_0123), -0.0, 0.0];
    let records =
        [(HERE, 224, 7), (HERE, 0, 0), (nan, 5, 90), (HERE, 225, 7), ([9e3; 3], 6, 3), (HERE, 9, 0)];
    objects(version, &records.map(|(position, asset, id)| object(version, position, asset, id)))
}

#[test]
fn obj_13_every_version_is_written_back_byte_for_byte() {
    for version in 0..=12 {
        let objects = if version == 0 { vec![0, 1, 2] } else { odd_objects(version) };
        let records =
            [buildable(HERE, 328), buildable([0.0; 3], 0), buildable([f32::NAN; 3], 4), buildable(HERE, 9)];
        let buildables = [vec![version.max(1)], grid(&records)].concat();
        let content = imported(&[(map::OBJECTS, &objects), (map::BUILDABLES, &buildables)]);
        let export = write(&content, Options::default()).unwrap();
        let files: Vec<_> = export.files.into_iter().map(|file| (file.path, file.bytes)).collect();
        assert!(files == [(map::OBJECTS, objects), (map::BUILDABLES, buildables)], "version {version}");
        assert_eq!((export.objects, export.buildables), (if version == 0 { 0 } else { 3 }, 2));
        assert_eq!(export.warnings, [""; 0]);
    }
}

#[test]
fn obj_13_version_12_on_request_keeps_every_id_field_and_odd_record() {
    for version in 1..=12 {
        let before = imported(&[(map::OBJECTS, &odd_objects(version))]);
        let folder = exported(&before, NEWEST);
        let file = MapFolder::read(folder.path()).unwrap().objects.unwrap();
        assert_eq!((file.version, file.next_instance_id), (12, Some(if version < 9 { 7 } else { 50 })));
        let odd = &file.records[2].record;
        assert_eq!(
            (odd.position.x.to_bits(), odd.instance_id),
            (0xff80_0123, Some(if version < 9 { 3 } else { 90 }))
        );
        let mut expected = before.objects;
        expected.iter_mut().for_each(|object| object.as_read.name.clear());
        assert_eq!(folder.load().unwrap().content.objects, expected, "version {version}");
    }
}

#[test]
fn obj_13_a_field_that_the_imported_version_lacks_brings_version_12() {
    let edits: [(u8, Edit<LevelObject>); 8] = [
        (1, |object| object.position.y = -3.0),
        (4, |object| object.scale.x = 2.0),
        (7, |object| object.origin = ObjectOrigin::Paint),
        (8, |object| (object.guid, object.legacy_id) = (Uuid::from_u128(5), 0)),
        (8, |object| object.guid = Uuid::from_u128(5)),
        (11, |object| object.material.index = 0),
        (11, |object| object.material.palette = Uuid::from_u128(6)),
        (12, |object| object.culling.ignore_asset = true),
    ];
    for (version, (first, edit)) in (1..=12).flat_map(|version| edits.map(|edit| (version, edit))) {
        let mut content = plain(version);
        edit(&mut content.objects[0]);
        let Export { files, warnings, .. } = write(&content, Options::default()).unwrap();
        let expected = if version < first { (12, 1) } else { (version, 0) };
        assert_eq!((files[0].bytes[0], warnings.len()), expected, "{warnings:?}");
        assert_eq!(imported(&[(map::OBJECTS, &files[0].bytes)]).objects, content.objects);
    }
}

#[test]
fn an_old_version_holds_an_asset_whose_number_names_it_too_and_warns_when_ids_shift() {
    let mut content = plain(6);
    let guid = Uuid::from_u128(5);
    content.catalogue.objects.push(ObjectKind { guid, legacy_id: 8, ..ObjectKind::default() });
    let added = LevelObject { id: 2, guid, legacy_id: 8, slot: FileSlot::last(0), ..LevelObject::default() };
    content.objects.push(added);
    let export = write(&content, Options::default()).unwrap();
    assert_eq!((export.files[0].bytes[0], export.objects, export.warnings.len()), (6, 2, 0));
    content.objects.remove(0);
    assert!(write(&content, Options::default()).unwrap().warnings[0].contains("stores no ids"));
}

#[test]
fn obj_3_five_origins_map_onto_the_files_three() {
    use ObjectOrigin::*;
    for (origin, byte, read) in [
        (Manual, 0, Manual),
        (Automatic, 1, Automatic),
        (Paint, 2, Paint),
        (Buildable, 0, Manual),
        (Migration, 1, Automatic),
    ] {
        let mut content = plain(12);
        content.objects[0].origin = origin;
        let folder = exported(&content, Options::default());
        assert_eq!(MapFolder::read(folder.path()).unwrap().object_records()[0].record.origin, Some(byte));
        assert_eq!(folder.load().unwrap().content.objects[0].origin, read);
    }
    let mut record = object(8, HERE, 224, 0);
    *record.last_mut().unwrap() = 77;
    let bytes = objects(8, &[record]);
    assert!(write(&imported(&[(map::OBJECTS, &bytes)]), Options::default()).unwrap().files[0].bytes == bytes);
}

#[test]
fn a_file_that_the_map_lacked_stays_absent_unless_needed() {
    let versions = |content: &Content| -> Vec<_> {
        write(content, NEWEST).unwrap().files.iter().map(|file| (file.path, file.bytes[0])).collect()
    };
    let mut content = imported(&[(map::LEVEL, &level(0, 0))]);
    assert_eq!(versions(&content), []);
    content.buildables.push(Buildable::new(AssetId(328), Vec3::ZERO, Vec3::ZERO));
    assert_eq!(versions(&content), [(map::BUILDABLES, 12)]);
    let mut content = imported(&[(map::OBJECTS, &[0])]);
    content.objects = plain(1).objects;
    assert_eq!(exported(&content, Options::default()).load().unwrap().content.objects, content.objects);
}

#[test]
fn obj_14_objects_of_missing_assets_are_blanked_only_on_request_and_each_is_named() {
    let records = [224, 225, 226].map(|asset| object(7, HERE, asset, 0));
    let built = [vec![7], grid(&[buildable(HERE, 328)])].concat();
    let mut content = imported(&[(map::OBJECTS, &objects(7, &records)), (map::BUILDABLES, &built)]);
    content.catalogue.objects.push(ObjectKind { legacy_id: 225, ..ObjectKind::default() });
    assert_eq!(write(&content, Options::default()).unwrap().objects, 3);
    let options = Options { drop_missing: true, ..Options::default() };
    let Export { mut warnings, objects, buildables, .. } = write(&content, options).unwrap();
    warnings.sort();
    let expected = [
        "dropped buildable 4294967296 in region (3, 5): item 328 is missing",
        "dropped object 1 in region (3, 5): asset 224 is missing",
        "dropped object 3 in region (3, 5): asset 226 is missing",
    ];
    assert_eq!((warnings, objects, buildables), (expected.map(String::from).into(), 1, 0));
    let after = MapFolder::read(exported(&content, options).path()).unwrap();
    let blanks: Vec<_> = after.object_records().iter().map(|placed| placed.record.is_blank()).collect();
    assert_eq!((blanks, after.buildable_records()[0].record.is_blank()), (vec![true, false, true], true));
}

#[test]
fn what_the_files_cannot_hold_is_named_with_its_region_and_fails_unless_told_to_keep_going() {
    let folder = Folder::map();
    folder.write(map::HIERARCHY, hierarchy(&[("DevkitHierarchyWorldObject", &format!("'GUID' '{GUID}'"))]));
    let sound = folder.load().unwrap().content;
    let unedited = write(&sound, Options::default()).unwrap();
    assert!(unedited.files[0].bytes == fs::read(folder.path().join(map::OBJECTS)).unwrap());
    let faults: [(&str, u64, Edit<Content>); 5] = [
        ("the culling volume of object 7 in region (3, 5)", 1, |content| {
            content.objects[0].culling.volume = Some(CullingVolume::default());
        }),
        ("buildable 4294967296 in region (3, 5)", 1, |content| content.buildables[0].asset = AssetId(65_536)),
        ("the change to object 51 in region (32, 32)", 1, |content| content.objects[1].position.y = 1.0),
        ("the removal of object 51 in region (32, 32)", 1, |content| content.objects.truncate(1)),
        ("object 65635 in region (32, 32)", 65_536, |content| {
            let crowd = (100..100 + 65_536).map(|id| LevelObject { id, legacy_id: 1, ..Default::default() });
            content.objects.extend(crowd);
        }),
    ];
    for (words, objects, spoil) in faults {
        let mut content = sound.clone();
        spoil(&mut content);
        let error = write(&content, Options::default()).unwrap_err();
        assert!(error.0.len() == 1 && error.to_string().contains(words), "{error}");
        let export = write(&content, KEEP_GOING).unwrap();
        assert!(export.warnings.len() == 1 && export.warnings[0].contains(words), "{:?}", export.warnings);
        let after = imported(&[(map::OBJECTS, &export.files[0].bytes)]);
        assert_eq!((export.objects, after.objects.len() as u64), (objects, objects));
    }
}
