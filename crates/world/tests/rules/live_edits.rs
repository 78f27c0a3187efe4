use crate::editing::*;

const FURTHER: Vec3 = Vec3::new(66.0, 0.0, 67.0);

fn with_crate() -> (Game, Editor, EntityId) {
    let (mut game, mut editor) = (site(), Editor::default());
    editor.add(buildable(FIRST, CRATE, NEAR));
    assert_eq!(game.catch_up(&editor).moves.len(), 2);
    let id = game.only_entity().id;
    (game, editor, id)
}

#[test]
fn store_4_item_5_sight_and_landing_follow_an_object_of_any_size() {
    for width in [1.0, 1e6] {
        let (mut game, mut editor, chest) = with_crate();
        let between = Vec3::new(64.0, 1.0, 65.5);
        let mut probe = |editor: &Editor| {
            game.hear(editor, u64::MAX);
            let seen = game.try_use(chest, OPEN).is_ok();
            game.act(Action::Close);
            let item = game.act(step(spawn(new(CAN), between.with_y(9.0), Placement::Narrow))).subjects[0];
            (seen, game.region.get(item).unwrap().position.y)
        };
        let scale = Vec3::new(width, 1.0, 2.0);
        let fence = LevelObject { legacy_id: FENCE, position: between, scale, ..LevelObject::default() };
        editor.add(MapObject::Object(fence));
        assert_eq!(probe(&editor), (false, 3.0));
        editor.shift(0, between + Vec3::Z * 200.0);
        assert_eq!(probe(&editor), (true, 9.0));
        editor.shift(0, between + Vec3::Y * 0.5);
        assert_eq!(probe(&editor), (false, 3.5));
        editor.remove(0);
        assert_eq!(probe(&editor), (true, 9.0));
    }
}

#[test]
fn obj_2_a_barricade_moves_with_its_buildable_and_goes_with_it_leaving_no_items() {
    let (mut game, mut editor, chest) = with_crate();
    let cans = game.inside(chest);
    game.apply(chest, OPEN);
    editor.shift(FIRST, FURTHER);
    let effects = game.catch_up(&editor);
    assert_eq!(effects.entities, [changed(chest, true)]);
    assert_eq!(effects.closed, [closed(chest, "ann", CloseReason::Lapsed)]);
    assert_eq!((game.entity(chest).transform.position, game.inside(chest)), (FURTHER, cans.clone()));

    game.act(Action::Close);
    game.apply(chest, OPEN);
    editor.remove(FIRST);
    let effects = game.catch_up(&editor);
    let ends: Vec<_> = effects.moves.iter().map(|moved| (moved.item, moved.to)).collect();
    assert_eq!(ends, [(cans[0], Place::Nowhere), (cans[1], Place::Nowhere)]);
    assert_eq!(effects.closed, [closed(chest, "ann", CloseReason::Destroyed)]);
    assert!(game.on_ground().is_empty() && game.all_entities().next().is_none());

    editor.put_back(FIRST);
    game.catch_up(&editor);
    assert_ne!(game.only_entity().id, chest);
}

#[test]
fn obj_2_a_barricade_that_was_changed_stays_as_it_is_and_is_not_doubled() {
    let changes: [fn(&mut Game, EntityId); 4] = [
        |game, id| drop(game.apply(id, Verb::Damage { amount: 1 })),
        |game, id| drop(game.apply(id, Verb::SetOwner { owner: "bob".into(), group: 0 })),
        |game, id| drop(game.act_at(id, move_to(game.inside(id)[0], Destination::Page(Hands)))),
        |game, id| {
            game.apply(id, Verb::Damage { amount: 1 });
            game.apply(id, Verb::Repair { amount: 1 });
        },
    ];
    for change in changes {
        let (mut game, mut editor, chest) = with_crate();
        game.apply(chest, OPEN);
        change(&mut game, chest);
        let before = Entity { link: None, ..game.entity(chest).clone() };
        let edits: [fn(&mut Editor); 3] = [
            |editor| editor.shift(FIRST, FURTHER),
            |editor| editor.remove(FIRST),
            |editor| editor.put_back(FIRST),
        ];
        for edit in edits {
            edit(&mut editor);
            game.catch_up(&editor);
            assert_eq!(Entity { link: None, ..game.only_entity().clone() }, before);
        }
    }
}

#[test]
fn obj_2_power_does_not_count_as_a_change() {
    let (mut game, mut editor) = (site(), Editor::default());
    editor.add(buildable(FIRST, LAMP, NEAR));
    game.catch_up(&editor);
    let lamp = game.only_entity().id;
    game.apply(lamp, Verb::SetPowerOverride { powered: Some(true) });
    game.entities.set_covered(&game.map, lamp, true).unwrap();
    editor.shift(FIRST, WEST);
    let moved = EntityChange { to: Some(game.west.id()), ..changed(lamp, true) };
    assert_eq!(game.catch_up(&editor).entities, [moved]);
}

#[test]
fn obj_2_a_barricade_that_players_destroyed_stays_destroyed() {
    let (mut game, mut editor, chest) = with_crate();
    game.apply(chest, Verb::Destroy);
    editor.shift(FIRST, FURTHER);
    game.region = Region::new(game.region.id(), game.region.timers(), []);
    assert_eq!(game.catch_up(&editor).entities, []);
}

#[test]
fn obj_2_placing_waits_for_ids_and_goes_on_where_it_stopped() {
    let mut game = site();
    let pieces = (0..5).filter_map(|index| born(buildable(FIRST + index, CRATE, NEAR), 2)).collect();
    let editor = Editor(vec![Revision { number: 2, pieces, removed: Vec::new() }]);
    game.hear(&editor, 2);
    game.ids = IdPool::default();
    game.ids.add_block(1..game.map.ids_needed_in(game.region.id()) + 4);
    let placed = game.advance(0, 0).entities;
    assert_eq!(placed.len(), 2);
    game.apply(placed[0].id, Verb::Destroy);
    game.region = Region::new(game.region.id(), game.region.timers(), []);
    game.ids.add_block(1 << 20..1 << 21);
    assert_eq!(game.catch_up(&editor).entities.len(), 3);
}

#[test]
fn obj_2_a_large_edit_is_followed_in_turns_that_outlast_a_restart() {
    let ids = Vec::from_iter(FIRST..FIRST + 1200);
    let placed = |at| Vec::from_iter(ids.iter().filter_map(|&id| born(buildable(id, CRATE, at), 2)));
    let moved = placed(FURTHER).into_iter().map(|piece| Piece { version: 3, ..piece }).collect();
    let editor = Editor(vec![
        Revision { number: 2, pieces: placed(NEAR), removed: Vec::new() },
        Revision { number: 3, pieces: moved, removed: Vec::new() },
        Revision { number: 4, pieces: Vec::new(), removed: ids.clone() },
    ]);
    let mut game = site();
    for (revision, expected) in [(2, vec![NEAR; 1200]), (3, vec![FURTHER; 1200]), (4, Vec::new())] {
        game.hear(&editor, revision);
        for (changes, has_more) in [(512, true), (512, true), (176, false)] {
            assert_eq!(game.advance(0, 0).entities.len(), changes);
            assert_eq!(game.region.is_catching_up(&game.map, &game.entities), has_more);
            game.region = Region::new(game.region.id(), game.region.timers(), []);
            game.entities.reindex(&game.map);
        }
        assert_eq!(Vec::from_iter(game.all_entities().map(|(_, it)| it.transform.position)), expected);
    }
}

#[test]
fn obj_2_a_converted_structure_is_the_map_s_until_that_is_undone() {
    let (mut game, mut editor) = (site(), Editor::default());
    let wall = game.build(WALL, NEAR);
    editor.convert(FIRST, wall, NEAR);
    // Two editors may convert it at once. The second gets nothing.
    editor.convert(FIRST + 1, wall, NEAR);
    assert_eq!(game.catch_up(&editor).entities, [changed(wall, true)]);
    let adopted = game.only_entity();
    assert_eq!((&*adopted.owner, adopted.active, adopted.buildable()), ("", None, Some(FIRST)));
    assert_eq!(game.denied(wall, Verb::Salvage), Refusal::NoAccess);

    game.apply(wall, Verb::Damage { amount: 5 });
    editor.undo_conversion(FIRST);
    game.now = MapTime(9);
    game.catch_up(&editor);
    let Entity { owner, group, active, link, health, .. } = game.only_entity();
    assert_eq!((&**owner, *group, *active, *link, *health), ("ann", 7, Some(MapTime(9)), None, 195));
}

#[test]
fn obj_2_a_redone_conversion_takes_the_structure_that_stands_for_the_first() {
    let (mut game, mut editor) = (site(), Editor::default());
    let wall = game.build(WALL, NEAR);
    editor.convert(FIRST, wall, NEAR);
    game.catch_up(&editor);
    let converted = editor.piece(FIRST);
    editor.remove(FIRST);
    game.catch_up(&editor);
    let mut put_back = Piece { born_revision: editor.next(), ..converted.clone() };
    put_back.conversion.as_mut().unwrap().adopt_only = false;
    editor.put(put_back);
    editor.undo_conversion(FIRST);
    game.catch_up(&editor);
    let second = game.only_entity().id;
    assert!(second != wall && game.only_entity().link.is_none());

    let redone = Piece { born_revision: editor.next(), ..converted };
    editor.put(redone);
    game.catch_up(&editor);
    assert_eq!((game.only_entity().id, game.only_entity().buildable()), (second, Some(FIRST)));
}

#[test]
fn obj_2_converting_a_structure_that_was_salvaged_meanwhile_makes_no_second_one() {
    let (mut game, mut editor) = (site(), Editor::default());
    let wall = game.build(WALL, NEAR);
    editor.convert(FIRST, wall, NEAR);
    game.apply(wall, Verb::Salvage);
    assert_eq!(game.catch_up(&editor).entities, []);
    editor.undo_conversion(FIRST);
    assert_eq!(game.catch_up(&editor).entities, []);
}

#[test]
fn obj_2_a_conversion_that_is_undone_before_the_shard_hears_of_it_changes_nothing() {
    // It no longer adopts only once it has been removed and put back.
    for adopt_only in [true, false] {
        let (mut game, mut editor) = (site(), Editor::default());
        editor.convert(FIRST, game.build(WALL, NEAR), NEAR);
        editor.0[0].pieces[0].conversion.as_mut().unwrap().adopt_only = adopt_only;
        editor.undo_conversion(FIRST);
        assert_eq!(game.catch_up(&editor).entities, []);
    }
}

#[test]
fn obj_2_a_save_s_copy_takes_the_link_and_follows_edits_only_if_it_is_as_new() {
    for (health, place) in [(200, FURTHER), (150, NEAR)] {
        let (mut game, mut editor) = (site(), Editor::default());
        editor.add(buildable(FIRST, WALL, NEAR));
        game.catch_up(&editor);
        let original = game.only_entity().id;
        let mut copy =
            Entity { health, ..Entity::new(EntityId(1 << 40), WALL, upright(NEAR), Body::Structure) };
        let Game { map, now, rng, ids, entities, script, region, .. } = &mut game;
        let mut context = Context { map, now: *now, rng, ids, entities, hooks: script };
        region.supersede(&mut context, original, &mut copy);
        entities.insert(map, region.id(), copy);
        editor.shift(FIRST, FURTHER);
        game.catch_up(&editor);
        assert_eq!((game.only_entity().health, game.only_entity().transform.position), (health, place));
    }
}

#[test]
fn power_12_an_object_that_needs_power_has_a_fixture_that_only_takes_power() {
    let (mut game, mut editor) = (site(), Editor::default());
    editor.add(object(0, STREET_LAMP, NEAR));
    editor.add(object(1, FENCE, WEST));
    game.catch_up(&editor);
    let fixture = game.only_entity().id;
    for verb in [Verb::Damage { amount: 999 }, Verb::Destroy, Verb::Salvage, OPEN] {
        assert_eq!(game.denied(fixture, verb), Refusal::WrongKind);
    }
    game.entities.set_covered(&game.map, fixture, true).unwrap();
    assert!(game.entity(fixture).is_powered());
    game.apply(fixture, Verb::SetPowerOverride { powered: Some(false) });
    editor.shift(0, FURTHER);
    game.catch_up(&editor);
    assert_eq!(
        (game.entity(fixture).transform.position, game.entity(fixture).is_powered()),
        (FURTHER, false)
    );
    editor.remove(0);
    assert_eq!(game.catch_up(&editor).entities, [EntityChange { to: None, ..changed(fixture, true) }]);
}

#[test]
fn power_12_fixtures_follow_an_import_that_changes_which_kinds_need_power() {
    let (mut game, mut editor) = (site(), Editor::default());
    editor.add(object(0, STREET_LAMP, NEAR));
    editor.add(object(1, FENCE, FURTHER));
    game.catch_up(&editor);
    let mut content = game.map.content().clone();
    content.catalogue.objects.iter_mut().for_each(|kind| kind.needs_power ^= true);
    game.map = Map::new(content).unwrap();
    editor.0.iter().for_each(|revision| game.map.apply(revision));
    game.entities.reindex(&game.map);
    game.region.recheck_fixtures(&game.map);
    game.catch_up(&editor);
    assert_eq!(game.only_entity().link.unwrap().object, 1);
}

#[test]
fn obj_6_nothing_is_added_or_moved_beyond_the_regions_of_an_instance() {
    use worldkeep_world::{editing as rules, space};

    let extent = space::Extent::covering(space::RegionId::containing(NEAR)).unwrap();
    let facts = rules::Facts { extent, ..rules::Facts::default() };
    let properties = rules::Properties::default();
    let asset = rules::Asset::Object { guid: Default::default(), legacy_id: FENCE };
    let add = |position: Vec3| rules::Edit::Add { asset, position, origin: Default::default(), properties };
    let object = rules::Expected { id: 0, version: None };
    let shift = rules::Edit::Change { object, position: Some(WEST), properties };
    for beyond in [add(WEST), shift] {
        let refusal = rules::apply(&facts, "eve", &[add(NEAR), beyond]).unwrap_err();
        assert_eq!((refusal.fault, refusal.edit), (rules::Fault::OutsideInstance(WEST), Some(1)));
    }
}
