//! Kinds of level object, their placing, and how they are drawn.

use worldkeep_world::{Uuid, Vec3, content::*};

use crate::{assert_near, assert_refused, clean, load};

const PAINT: Uuid = Uuid::from_u128(0xa);
const KINDS: &str = "
    palettes.0000000000000000000000000000000a = 4
    palettes.0000000000000000000000000000000b = 2
    objects.rock = { guid = '00000000-0000-0000-0000-00000000000C' }
    [objects.shed]
    id = 7
    name = 'Garden Shed'
    needs_power = true
    palette = '0000000000000000000000000000000a'
    cull_distance = 80
    skybox = 'high'
    boxes = [{ at = [0, 0, 0], size = [2, 2, 2] }]
";

#[test]
fn obj_1_objects_are_placed_by_key_id_or_guid_and_turn_with_their_prefab() {
    let content = clean(&format!(
        "{KINDS}
        [prefabs.yard]
        objects = [{{ object = 'shed', at = [0, 1, 10], yaw = 10, scale = [1, 2, 3], material = 2 }}]
        [layout]
        objects = [{{ object = 7, at = [0, 0] }}, {{ object = '0000000000000000000000000000000C', at = [1, 1] }}]
        prefabs = [{{ prefab = 'yard', at = [100, 0], yaw = 90 }}]"
    ));
    let named: Vec<_> = content.objects.iter().map(|it| (it.id, it.guid.as_u128(), it.legacy_id)).collect();
    assert_eq!((named, content.level_files.counter()), (vec![(1, 0, 7), (2, 0xc, 0), (3, 0, 7)], 4));
    let shed = &content.objects[2];
    assert_near(shed.position, [110.0, 1.0, 0.0]);
    assert_eq!((shed.rotation.y, shed.scale, shed.material.index), (100.0, Vec3::new(1.0, 2.0, 3.0), 2));
    let kind = ObjectIndex::new(&content.catalogue).kind_of(&content.catalogue, shed).unwrap();
    assert!(kind.needs_power && kind.boxes.len() == 1);
}

#[test]
fn faulty_kinds_are_refused_and_faulty_objects_are_set_aside() {
    assert_refused("objects.a = { name = 'A' } # here", "needs an `id` or a `guid`");
    assert_refused("objects.a.id = 1\nobjects.b.id = 1 # here", "so is another kind");
    assert_refused("objects.a.guid = 'abc' # here", "expected a GUID");
    assert_refused("objects.5.id = 1 # here", "must start with a letter");
    assert_refused(&format!("objects.a = {{ id = 1, palette = '{PAINT}' }} # here"), "no such palette");
    assert!(load("settings.undo_steps = 0").unwrap_err().cause.contains("undo_steps is not 1 to"));
    let odd =
        "objects.a.id = 1\nlayout.objects = [{ object = 'b', at = [0, 0] }, { object = 'a', at = [5000, 0] },
        { object = 'a', at = [0, 0], scale = [nan, 1, 1] }]";
    let content = load(odd).unwrap().content;
    assert_eq!((content.objects.len(), content.set_aside.len()), (0, 3));
}

#[test]
fn obj_12_an_index_is_clamped_minus_one_picks_by_id_and_no_override_is_the_assets_palette() {
    let catalogue = clean(KINDS).catalogue;
    let index = ObjectIndex::new(&catalogue);
    let material = |id, palette, at| {
        let material = Material { palette: Uuid::from_u128(palette), index: at };
        let object = LevelObject { id, legacy_id: 7, material, ..LevelObject::default() };
        index.appearance_of(&catalogue, &object).material.map(|it| (it.palette.as_u128(), it.index))
    };
    let stated =
        [(0, 2), (0, 4), (0, -9), (0xb, 3), (0xdead, 0)].map(|(palette, at)| material(1, palette, at));
    assert_eq!(stated, [Some((0xa, 2)), Some((0xa, 3)), Some((0xa, 0)), Some((0xb, 1)), None]);
    let mut picks = [0; 4];
    (0..400).chain([u32::MAX]).for_each(|id| picks[material(id, 0, -1).unwrap().1 as usize] += 1);
    assert!(picks.iter().all(|count| (90..110).contains(count)), "{picks:?}");
}

#[test]
fn a_guid_beats_a_legacy_id_and_an_objects_culling_beats_its_assets() {
    let catalogue = clean(KINDS).catalogue;
    let index = ObjectIndex::new(&catalogue);
    let look = |guid, legacy_id, culling| {
        let object =
            LevelObject { guid: Uuid::from_u128(guid), legacy_id, culling, ..LevelObject::default() };
        let seen = index.appearance_of(&catalogue, &object);
        (seen.name, seen.culling.map(|volume| volume.distance), seen.skybox_quality)
    };
    let (none, off) = (Culling::default(), Culling { ignore_asset: true, volume: None });
    let own = Culling { volume: Some(CullingVolume { distance: 5.0, ..Default::default() }), ..off };
    assert_eq!(look(0xc, 7, none), (Some("rock"), None, 0));
    assert_eq!(look(0xd, 7, none), (Some("Garden Shed"), Some(80.0), 3));
    assert_eq!([look(0, 7, off).1, look(0, 7, own).1], [None, Some(5.0)]);
    assert_eq!(look(0, 0, none), (None, None, 0));
}
