//! What edits of level objects do to a world that is being played.

use worldkeep_client::{
    EditorClient,
    v1::{self, CloseReason, Page, Refusal, edit::Kind, r#use::Verb},
};
use worldkeep_cluster_tests::{Role, eventually};

use crate::{base::*, yard::*};

const FENCE: u32 = 1;
const STREET_LAMP: u32 = 2;
const WALL: u32 = 30;

fn kinds(fences_need_power: bool) -> String {
    format!(
        r#"objects.fence = {{ id = 1, needs_power = {fences_need_power}, boxes = [{{ at = [0, 0, 0], size = [1, 3, 6] }}] }}
objects.street_lamp = {{ id = 2, needs_power = true }}"#
    )
}

struct Site {
    yard: Yard,
    editor: EditorClient,
}

impl Site {
    async fn new() -> Self {
        let yard = Yard::with(NO_LIMITS, &kinds(false)).await;
        Self { editor: yard.cluster.client("eve", Role::Editor).await.editor(), yard }
    }

    async fn edit(&self, kind: Kind) -> u64 {
        let request = v1::EditRequest { edits: vec![v1::Edit { kind: Some(kind) }], ..Default::default() };
        let result = self.editor.clone().edit(request).await.unwrap().into_inner().result.unwrap();
        assert_eq!(result.refusal, None);
        result.ids[0]
    }

    async fn add(&self, id: u32, buildable: bool, at: v1::Vector) -> u64 {
        let asset = Some(v1::ObjectAsset { id, buildable, ..Default::default() });
        self.edit(Kind::Add(v1::AddObject { asset, transform: transform(at), ..Default::default() })).await
    }

    async fn shift(&self, id: u64, to: v1::Vector) {
        self.edit(Kind::Change(v1::ChangeObject { id, position: Some(to), ..Default::default() })).await;
    }

    async fn remove(&self, id: u64) {
        self.edit(Kind::Remove(v1::RemoveObject { id, version: 0 })).await;
    }

    async fn undo(&self) {
        let reply = self.editor.clone().undo(v1::UndoRequest::default()).await.unwrap();
        assert_eq!(reply.into_inner().result.unwrap().refusal, None);
    }

    /// Waits for the one entity at a place to be as wanted.
    async fn entity_at(&self, at: v1::Vector, wanted: impl Fn(&v1::Entity) -> bool) -> v1::Target {
        let look = async || {
            let request = v1::LookRequest { position: Some(at), ..Default::default() };
            let mut seen = self.yard.server.clone().look(request).await.ok()?.into_inner().entities;
            seen.retain(|nearby| nearby.distance == 0.0);
            let [v1::NearbyEntity { entity: Some(entity), region, .. }] = &seen[..] else { return None };
            wanted(entity).then_some(v1::Target { region: *region, id: entity.id })
        };
        eventually("an entity to follow its object", look).await
    }

    async fn wait_for_entities(&self, count: i64) {
        let counted = async || self.yard.cluster.database.numbers("SELECT count(*) FROM entities").await;
        eventually("entities to come or go", async || (counted().await == [[count]]).then_some(())).await;
    }
}

#[tokio::test]
async fn store_4_item_5_a_fence_that_is_added_moved_and_removed_changes_sight_and_landing() {
    let site = Site::new().await;
    let (chest, between) = (site.yard.build(CRATE, point(68.0, 64.0)).await, point(66.0, 64.0));
    let mut ada = site.yard.join("ada").await;
    let mut expect = async |refusal, height: f32| {
        eventually("sight to change", async || (ada.apply(chest, OPEN).await == refusal).then_some(())).await;
        let item = Some(v1::NewItem { asset: MEDKIT, ..Default::default() });
        let spawn =
            v1::Spawn { item, position: Some(v1::Vector { y: 30.0, ..between }), ..Default::default() };
        let item = site.yard.act("", transact([v1::step::Kind::Spawn(spawn)])).await.items[0];
        let find = async || {
            let ground = site.yard.ground(between).await;
            ground.into_iter().find(|ground| ground.item.as_ref().unwrap().id == item)
        };
        assert_eq!(eventually("the item to land", find).await.position.unwrap().y, GROUND + height);
    };
    let fence = site.add(FENCE, false, between).await;
    expect(Refusal::NoLineOfSight, 3.0).await;
    site.shift(fence, point(66.0, 300.0)).await;
    expect(DONE, 0.0).await;
    site.undo().await;
    expect(Refusal::NoLineOfSight, 3.0).await;
    site.remove(fence).await;
    expect(DONE, 0.0).await;
}

#[tokio::test]
async fn power_12_a_lamp_object_has_power_while_it_stands_in_range_and_keeps_its_override() {
    let site = Site::new().await;
    let [west, east] = site.yard.border().await;
    let (generator, far) = (site.yard.build(GENERATOR, west).await, point(west.x - 201.0, west.z));
    let mut ada = site.yard.join("ada").await;
    ada.walk(west).await;
    ada.apply(generator, Verb::PourFrom(site.yard.grant("ada", CAN, 1).await)).await;
    ada.apply(generator, Verb::SetGeneratorOn(true)).await;
    let power = |powered, covered| {
        move |entity: &v1::Entity| {
            entity.power.is_some_and(|it| (it.powered, it.covered) == (powered, covered))
        }
    };

    let lamp = site.add(STREET_LAMP, false, east).await;
    let fixture = site.entity_at(east, power(true, true)).await;
    let kind = site.yard.inspect(fixture).await.entity.unwrap().kind;
    assert_eq!(kind, Some(v1::entity::Kind::Fixture(v1::Fixture { object: lamp })));
    site.shift(lamp, far).await;
    let moved = site.entity_at(far, power(false, false)).await;
    assert_eq!(moved.id, fixture.id);

    let action = action(using(moved, Verb::SetPowerOverride(v1::PowerOverride::Off.into())));
    let mut operator = site.yard.cluster.client("root", Role::Operator).await.world();
    operator.act(v1::ActRequest { action, ..Default::default() }).await.unwrap();
    site.shift(lamp, east).await;
    site.entity_at(east, power(false, true)).await;
    site.remove(lamp).await;
    site.wait_for_entities(1).await;

    site.add(FENCE, false, east).await;
    site.yard.import("yard", &kinds(true)).await;
    site.entity_at(east, power(true, true)).await;
    site.yard.import("yard", &kinds(false)).await;
    site.wait_for_entities(1).await;
}

#[tokio::test]
async fn obj_2_a_stocked_buildable_crosses_shards_through_kills_until_a_player_takes_from_it() {
    let mut site = Site::new().await;
    let sides = site.yard.border().await;
    let buildable = site.add(VAULT, true, sides[0]).await;
    let first = site.entity_at(sides[0], |entity| entity.buildable == buildable).await;
    let stock = site.yard.stored(first).await;
    for lap in 1..=3 {
        site.shift(buildable, sides[lap % 2]).await;
    }
    site.yard.crash().await;
    site.editor = site.yard.cluster.client("eve", Role::Editor).await.editor();
    let vault = site.entity_at(sides[1], |entity| entity.id == first.id).await;
    assert_eq!((site.yard.stored(vault).await, stock.len()), (stock, 200));
    site.yard.assert_items(200).await;

    let mut ada = site.yard.join("ada").await;
    ada.walk(sides[1]).await;
    let mut watcher = ada.watch().await;
    assert_eq!(ada.apply(vault, OPEN).await, DONE);
    site.remove(buildable).await;
    assert_eq!(closed(&mut watcher).await, CloseReason::Destroyed);
    site.yard.assert_items(0).await;

    site.undo().await;
    let vault = site.entity_at(sides[1], |entity| entity.id != first.id).await;
    assert_eq!(ada.apply(vault, OPEN).await, DONE);
    assert_eq!(ada.act_at(vault, put(site.yard.stored(vault).await[0], Page::Hands)).await, DONE);
    site.shift(buildable, sides[0]).await;
    site.remove(buildable).await;
    // Once this shows, the vault's shard has heard of the edits before it.
    let beside = point(sides[1].x + 1.0, sides[1].z);
    site.add(CRATE, true, beside).await;
    site.entity_at(beside, |_| true).await;
    assert_eq!(site.entity_at(sides[1], |_| true).await, vault);
    site.yard.assert_items(200).await;
}

#[tokio::test]
async fn obj_2_a_region_follows_a_step_of_many_turns_and_is_played_in_throughout() {
    let site = Site::new().await;
    let chest = site.yard.build(CRATE, nearby()).await;
    let mut ada = site.yard.join("ada").await;
    let add = |index: u16| {
        let asset = Some(v1::ObjectAsset { id: WALL, buildable: true, ..Default::default() });
        let transform = transform(point(80.0 + f32::from(index % 40), 80.0 + f32::from(index / 40)));
        v1::Edit { kind: Some(Kind::Add(v1::AddObject { asset, transform, ..Default::default() })) }
    };
    let request = v1::EditRequest { edits: (0..1600).map(add).collect(), ..Default::default() };
    site.editor.clone().edit(request).await.unwrap();
    assert_eq!(ada.apply(chest, OPEN).await, DONE);
    site.wait_for_entities(1601).await;
    site.undo().await;
    assert_eq!(ada.apply(chest, OPEN).await, DONE);
    site.wait_for_entities(1).await;
}

#[tokio::test]
async fn obj_2_a_converted_wall_is_nobody_s_and_undoing_that_gives_it_back() {
    let site = Site::new().await;
    let sides = site.yard.border().await;
    let ownership = Some(v1::Ownership { owner: "ada".into(), group: 7 });
    let create = v1::CreateBarricade {
        asset: WALL,
        transform: transform(sides[0]),
        ownership: ownership.clone(),
        vehicle: None,
    };
    let wall = target(site.yard.act("", v1::action::Kind::CreateBarricade(create)).await, sides[0]);
    let buildable = site.edit(Kind::Convert(v1::ConvertStructure { target: Some(wall) })).await;
    let is_the_maps = |entity: &v1::Entity| {
        (entity.id, entity.buildable) == (wall.id, buildable) && entity.ownership == Some(Default::default())
    };
    site.entity_at(sides[0], is_the_maps).await;
    site.shift(buildable, sides[1]).await;
    site.entity_at(sides[1], is_the_maps).await;

    site.undo().await;
    site.undo().await;
    let is_hers = |entity: &v1::Entity| entity.buildable == 0 && entity.ownership == ownership;
    assert_eq!(site.entity_at(sides[0], is_hers).await, wall);
    site.editor.clone().redo(v1::RedoRequest::default()).await.unwrap();
    site.entity_at(sides[0], is_the_maps).await;
    site.wait_for_entities(1).await;
}

#[tokio::test]
async fn a_wipe_keeps_edited_objects_with_their_history_and_builds_them_afresh() {
    let site = Site::new().await;
    let create = v1::CreateBarricade { asset: WALL, transform: transform(nearby()), ..Default::default() };
    let wall = target(site.yard.act("", v1::action::Kind::CreateBarricade(create)).await, nearby());
    let converted = site.edit(Kind::Convert(v1::ConvertStructure { target: Some(wall) })).await;
    site.entity_at(nearby(), |entity| entity.buildable == converted).await;
    // A wall that was given back goes with the old world.
    let aside = point(50.0, 50.0);
    let create = v1::CreateBarricade { asset: WALL, transform: transform(aside), ..Default::default() };
    let given_back = target(site.yard.act("", v1::action::Kind::CreateBarricade(create)).await, aside);
    site.edit(Kind::Convert(v1::ConvertStructure { target: Some(given_back) })).await;
    site.undo().await;
    let spot = point(60.0, 64.0);
    let vault = site.add(VAULT, true, spot).await;
    let old = site.entity_at(spot, |entity| entity.buildable == vault).await;

    assert_eq!(site.yard.json(&["map", "wipe", "yard", "--yes"]).await["destroyed_items"], 200);
    site.entity_at(nearby(), |entity| entity.buildable == converted && entity.id != wall.id).await;
    site.entity_at(spot, |entity| entity.buildable == vault && entity.id != old.id).await;
    site.yard.assert_gone(1).await;
    site.yard.assert_items(200).await;
    site.undo().await;
    site.wait_for_entities(1).await;

    site.yard.json(&["map", "delete", "yard", "--yes"]).await;
    site.yard.assert_gone(2).await;
    site.yard.assert_items(0).await;
}
