//! Generators and consumers, through the power service.

use worldkeep_client::{
    Mirror,
    v1::{self, entity, event, r#use::Verb},
};
use worldkeep_cluster_tests::{Role, eventually};

use crate::{base::*, yard::*};

/// Pours a new, full can into a generator and switches that on. Returns the can and the time.
async fn start(yard: &Yard, player: &mut Player, generator: v1::Target) -> (u64, u64) {
    let can = yard.grant("ada", CAN, 1).await;
    assert_eq!(player.apply(generator, Verb::PourFrom(can)).await, DONE);
    (can, player.act(using(generator, Verb::SetGeneratorOn(true))).await.time_ms)
}

async fn fuel(yard: &Yard, generator: v1::Target) -> v1::Generator {
    let Some(entity::Kind::Generator(generator)) = yard.inspect(generator).await.entity.unwrap().kind else {
        panic!()
    };
    generator
}

async fn watch(yard: &Yard, targets: &[v1::Target]) -> Watcher {
    let request = v1::WatchRequest {
        regions: targets.iter().flat_map(|target| target.region).collect(),
        ..Default::default()
    };
    let mut watcher = Watcher::open(&mut yard.server.clone(), request, Mirror::new()).await;
    watcher.until(|mirror| targets.iter().all(|target| entity(mirror, target.id).is_some())).await;
    watcher
}

#[tokio::test]
async fn r15_power_reaches_199_metres_across_a_shard_but_not_201_until_an_operator_says_so() {
    let mut yard = Yard::new().await;
    let [west, _] = yard.border().await;
    let generator = yard.build(GENERATOR, west).await;
    let (inside, outside) = (point(west.x + 199.0, west.z), point(west.x + 201.0, west.z));
    let (far, near) = (yard.build(LAMP, outside).await, yard.build(LAMP, inside).await);
    let mut watcher = watch(&yard, &[near, far]).await;
    let mut ada = yard.join("ada").await;
    ada.walk(west).await;
    start(&yard, &mut ada, generator).await;

    watcher.until(|mirror| is_lit(mirror, near)).await;
    assert!(!is_lit(&watcher.mirror, far));
    for (position, generators) in [(inside, vec![generator]), (outside, Vec::new())] {
        let power = yard
            .server
            .get_power(v1::GetPowerRequest { position: Some(position), map: String::new() })
            .await
            .unwrap()
            .into_inner();
        assert_eq!((power.powered, power.generators), (!generators.is_empty(), generators));
    }

    let force = v1::ActRequest {
        action: action(using(far, Verb::SetPowerOverride(v1::PowerOverride::On.into()))),
        ..Default::default()
    };
    assert!(ada.world.act(force.clone()).await.is_err());
    yard.cluster.client("root", Role::Operator).await.world().act(force).await.unwrap();
    watcher.until(|mirror| is_lit(mirror, far)).await;
    yard.act("", using(generator, Verb::Destroy(v1::Destroy {}))).await;
    watcher.until(|mirror| !is_lit(mirror, near)).await;
    assert!(is_lit(&watcher.mirror, far));
}

#[tokio::test]
async fn r17_fuel_follows_the_maps_time_across_a_restart_and_power_returns_with_it() {
    let mut yard = Yard::new().await;
    let (generator, lamp) =
        (yard.build(GENERATOR, nearby()).await, yard.build(LAMP, point(70.0, 64.0)).await);
    let mut ada = yard.join("ada").await;
    let twelve = v1::NewItem { asset: CAN, state: Some(vec![12, 0]), ..Default::default() };
    let can = yard
        .act("ada", transact([v1::step::Kind::Grant(v1::Grant { item: Some(twelve), ..Default::default() })]))
        .await
        .items[0];
    ada.apply(generator, Verb::PourFrom(can)).await;
    let started = ada.act(using(generator, Verb::SetGeneratorOn(true))).await.time_ms;
    watch(&yard, &[lamp]).await.until(|mirror| is_lit(mirror, lamp)).await;

    yard.crash().await;
    eventually("the tank to run dry", async || {
        let now = fuel(&yard, generator).await;
        assert_eq!(u64::from(now.fuel), 12u64.saturating_sub((now.as_of_ms - started) / 500));
        (now.fuel == 0).then_some(())
    })
    .await;
    let mut watcher = watch(&yard, &[lamp]).await;
    watcher.until(|mirror| !is_lit(mirror, lamp)).await;

    let mut ada = yard.join("ada").await;
    ada.apply(generator, Verb::SetGeneratorOn(false)).await;
    let (can, _) = start(&yard, &mut ada, generator).await;
    watcher.until(|mirror| is_lit(mirror, lamp)).await;
    let held = yard.join("ada").await.login.player.unwrap().items;
    let left = held.into_iter().flat_map(|held| held.item).find(|item| item.id == can).unwrap().state;
    assert_eq!(*left, 400u16.to_le_bytes());
}

#[tokio::test]
async fn nothing_flickers_when_the_power_service_or_a_shard_restarts() {
    let mut yard = Yard::new().await;
    let [west, east] = yard.border().await;
    let (generator, lamp) = (yard.build(GENERATOR, west).await, yard.build(LAMP, east).await);
    let mut ada = yard.join("ada").await;
    ada.walk(west).await;
    start(&yard, &mut ada, generator).await;
    let mut watcher = watch(&yard, &[lamp]).await;
    watcher.until(|mirror| is_lit(mirror, lamp)).await;
    watcher.events.clear();

    let power = yard.cluster.commands.iter().position(|command| command[0] == "power").unwrap();
    for process in [power, 1] {
        yard.cluster.restart(process).await;
        // A new lamp that lights shows that the service is at work again.
        let probe = yard.build(LAMP, east).await;
        watcher.until(|mirror| is_lit(mirror, probe)).await;
    }
    let changed = |event: &event::Kind| matches!(event, event::Kind::RegionChange(change) if change.entities.iter().any(|each| each.id == lamp.id));
    assert!(is_lit(&watcher.mirror, lamp) && !watcher.events.iter().any(changed));
}

#[tokio::test]
async fn loot_3_a_powered_radiator_keeps_loot_from_respawning_on_the_next_shard() {
    let yard = Yard::new().await;
    let [west, east] = yard.border().await;
    let (generator, radiator) = (yard.build(GENERATOR, west).await, yard.build(RADIATOR, west).await);
    let mut ada = yard.join("ada").await;
    ada.walk(west).await;
    start(&yard, &mut ada, generator).await;
    watch(&yard, &[radiator]).await.until(|mirror| is_lit(mirror, radiator)).await;

    let points = format!(
        "[{{ at = [{}, {z}], loot = \"medkit\" }}, {{ at = [{}, {z}], loot = \"pistol\" }}]",
        east.x,
        east.x + 40.0,
        z = east.z
    );
    yard.import(
        "yard",
        &format!(
            "settings.loot = {{ spawn_chance = 1, respawn_seconds = 1 }}\nlayout.loot_points = {points}"
        ),
    )
    .await;
    let assets = async || {
        yard.ground(east)
            .await
            .into_iter()
            .flat_map(|ground| ground.item)
            .map(|item| item.asset)
            .collect::<Vec<_>>()
    };
    // Several respawns, each of which picks its points at random.
    for _ in 0..4 {
        let found = eventually("loot", async || Some(assets().await).filter(|found| !found.is_empty())).await;
        assert_eq!(found, [PISTOL]);
        yard.server
            .clone()
            .clear(v1::ClearRequest {
                map: String::new(),
                area: Some(v1::clear_request::Area::Region(region(east))),
            })
            .await
            .unwrap();
    }
    ada.apply(generator, Verb::SetGeneratorOn(false)).await;
    eventually("the blocked point", async || assets().await.contains(&MEDKIT).then_some(())).await;
}
