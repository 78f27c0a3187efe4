//! Settings, items, barricades and loot tables.

use worldkeep_world::{content::*, ids::AssetId};

use crate::{assert_near, clean};

fn item(content: &Content, id: u32) -> &ItemKind {
    &content.catalogue.items[&AssetId(id)]
}

#[test]
fn a_pack_that_states_nothing_has_default_settings_and_flat_ground() {
    let content = clean("");
    assert_eq!(content.settings, Settings::default());
    assert_eq!(content.terrain.height_at(-4096.0, 4095.0), Some(0.0));
}

#[test]
fn every_setting_can_be_stated() {
    let content = clean(
        "[settings]
        arena = true
        indoors = true
        global_electricity = true
        safezones_block_loot = true
        barricade_decay_seconds = 1
        structure_decay_seconds = 2
        reuse_object_ids = true
        undo_steps = 7
        death_pvp = { weapons = false, clothes = true, item_chance = 0.5 }
        death_pve = { weapons = true, clothes = false, item_chance = 0 }
        [settings.loot]
        spawn_chance = 1
        respawn_seconds = 3
        despawn_dropped_seconds = 4
        despawn_natural_seconds = 5.5
        durability = false
        quality = { full_chance = 0.6, multiplier = 6 }
        gun_rounds = { full_chance = 0.7, multiplier = 7 }
        magazine_amount = { full_chance = 0.8, multiplier = 8 }
        other_amount = { full_chance = 0.9, multiplier = 9 }
        full_quality = { food = true, water = true, clothing = true, weapons = true, other = true }",
    );
    let roll = |full_chance, multiplier| Roll { full_chance, multiplier };
    let expected = Settings {
        arena: true,
        indoors: true,
        global_electricity: true,
        safezones_block_loot: true,
        barricade_decay_seconds: 1.0,
        structure_decay_seconds: 2.0,
        reuse_object_ids: true,
        undo_steps: 7,
        death_pvp: DeathLoss { weapons: false, clothes: true, item_chance: 0.5 },
        death_pve: DeathLoss { weapons: true, clothes: false, item_chance: 0.0 },
        loot: LootSettings {
            spawn_chance: 1.0,
            respawn_seconds: 3.0,
            despawn_dropped_seconds: 4.0,
            despawn_natural_seconds: 5.5,
            durability: false,
            quality: roll(0.6, 6.0),
            gun_rounds: roll(0.7, 7.0),
            magazine_amount: roll(0.8, 8.0),
            other_amount: roll(0.9, 9.0),
            full_quality: FullQuality { food: true, water: true, clothing: true, weapons: true, other: true },
        },
    };
    assert_eq!(content.settings, expected);
}

#[test]
fn an_item_needs_only_an_id() {
    let expected = ItemKind { name: "stone".into(), skin_lookup: AssetId(7), ..ItemKind::default() };
    assert_eq!(item(&clean("items.stone.id = 7"), 7), &expected);
}

#[test]
fn inv_3_a_pack_can_make_an_item_stackable() {
    let content = clean("items.nails = { id = 1, stackable = true, amount = 100, size = [2, 1] }");
    let nails = item(&content, 1);
    assert!(nails.stackable);
    assert_eq!((nails.amount, nails.loot_amount), (100, Span { min: 1, max: 100 }));
    assert_eq!(nails.size, Size { width: 2, height: 1 });
}

#[test]
fn guns_and_cans_keep_their_load_where_the_rules_look_for_it() {
    let content = clean(
        "items.pistol = { id = 1, slot = 'secondary', gun.rounds = [2, 12], state = [9] }
        items.full = { id = 2, fuel_can.capacity = 500 }
        items.dry = { id = 3, fuel_can = { capacity = 500, fuel = 0 }, state = [1, 1, 7] }",
    );
    let [pistol, full, dry] = [1, 2, 3].map(|id| item(&content, id));
    assert_eq!((pistol.state[0], pistol.state[Gun::ROUNDS_OFFSET]), (9, 12));
    assert_eq!(
        (pistol.slot, pistol.equippable, pistol.loot_class),
        (Slot::Secondary, true, LootClass::Weapon)
    );
    assert_eq!((&full.state, &full.admin_state), (&vec![0xf4, 1], &None));
    assert_eq!((&dry.state, &dry.admin_state), (&vec![0, 0, 7], &Some(vec![0xf4, 1, 7])));
}

#[test]
fn a_container_has_its_grid_default_items_and_boxes() {
    let content = clean(
        "items.bean.id = 1
        loot.food.bean = 1
        [items.chest]
        id = 2
        [items.chest.barricade]
        locked = true
        boxes = [{ at = [0, 0], size = [2, 1, 1] }]
        role.storage.size = [6, 4]
        role.storage.default_items = [{ loot = 1, full = true }, { loot = 'food', copies = 3 }]",
    );
    let chest = item(&content, 2).barricade.as_ref().unwrap();
    let Role::Storage(storage) = &chest.role else { panic!("{chest:?}") };
    assert!(chest.locked && storage.players_can_open && !storage.display);
    assert_eq!(storage.size, Size { width: 6, height: 4 });
    let expected = [
        DefaultItem { source: SpawnTarget::Item(AssetId(1)), copies: 1, origin: Origin::Admin },
        DefaultItem { source: SpawnTarget::Table(0), copies: 3, origin: Origin::World },
    ];
    assert_eq!(storage.default_items, expected);
    assert_near(chest.boxes[0].centre, [0.0, 0.5, 0.0]);
}

#[test]
fn loot_9_tables_nest_and_keep_their_weights() {
    let content = clean(
        "items = { apple.id = 1, axe.id = 2 }
        loot.any = { axe = 1, food = 6, nothing = 3, apple = 0 }
        loot.food = { 1 = 2 }",
    );
    let entries = |table: usize| -> Vec<_> {
        content.catalogue.spawn_tables[table]
            .entries
            .iter()
            .map(|entry| (entry.target, entry.weight))
            .collect()
    };
    let item = |id| SpawnTarget::Item(AssetId(id));
    assert_eq!(entries(0), [(item(2), 1), (SpawnTarget::Table(1), 6), (SpawnTarget::Nothing, 3)]);
    assert_eq!(entries(1), [(item(1), 2)]);
}
