//! Vehicles, and all that they carry, across shards.

use worldkeep_client::v1::{self, CloseReason, Page, Refusal, action::Kind, r#use::Verb};

use crate::{base::*, yard::*};

pub async fn park(yard: &Yard, at: v1::Vector) -> v1::Target {
    let trunk = Some(v1::Size { width: 4, height: 4 });
    let create =
        v1::CreateVehicle { asset: 1, transform: transform(at), health: 100, trunk, ..Default::default() };
    target(yard.act("", Kind::CreateVehicle(create)).await, at)
}

async fn mount(yard: &Yard, vehicle: v1::Target, asset: u32) -> u64 {
    let transform = transform(v1::Vector { x: 0.0, y: 1.0, z: 0.0 });
    yard.act(
        "",
        Kind::CreateBarricade(v1::CreateBarricade {
            asset,
            transform,
            vehicle: Some(vehicle),
            ownership: None,
        }),
    )
    .await
    .entity
}

async fn drive(yard: &Yard, vehicle: v1::Target, to: v1::Vector) -> v1::Target {
    target(yard.act("", using(vehicle, Verb::MoveVehicle(transform(to).unwrap()))).await, to)
}

#[tokio::test]
async fn power_8_a_vehicle_crosses_shards_with_its_trunk_its_crate_and_its_own_power() {
    let mut yard = Yard::new().await;
    let sides = yard.border().await;
    let mut car = park(&yard, sides[0]).await;
    let (chest, generator, lamp) =
        (mount(&yard, car, CRATE).await, mount(&yard, car, GENERATOR).await, mount(&yard, car, LAMP).await);
    let street_lamp = yard.build(LAMP, sides[0]).await;
    let on = |car: v1::Target, id| v1::Target { id, ..car };
    let mut ada = yard.join("ada").await;
    ada.walk(sides[0]).await;
    let mut watcher = ada.watch().await;
    ada.apply(on(car, generator), Verb::PourFrom(yard.grant("ada", CAN, 1).await)).await;
    ada.apply(on(car, generator), Verb::SetGeneratorOn(true)).await;
    ada.apply(on(car, chest), OPEN).await;
    let in_chest = yard.stock(&mut ada, on(car, chest), MEDKIT, 2).await;
    ada.apply(car, OPEN).await;
    let in_trunk = yard.stock(&mut ada, car, NAILS, 3).await;
    assert_eq!(ada.apply(on(car, chest), OPEN).await, Refusal::UsingTrunk);
    watcher.until(|mirror| mirror.container("ada").is_some_and(|trunk| ids(trunk) == in_trunk)).await;

    // Each move is sent the moment that the one before it is answered.
    for lap in 1..=9 {
        car = drive(&yard, car, sides[lap % 2]).await;
    }
    assert_eq!(closed(&mut watcher).await, CloseReason::Lapsed);
    let only_there = |mirror: &worldkeep_client::Mirror, id| {
        mirror
            .entity_regions()
            .filter(|region| region.entity(id).is_some())
            .map(|region| region.at().region)
            .eq([car.region])
    };
    watcher
        .until(|mirror| [car.id, chest, generator, lamp].into_iter().all(|id| only_there(mirror, id)))
        .await;
    assert!(is_lit(&watcher.mirror, on(car, lamp)) && !is_lit(&watcher.mirror, street_lamp));
    assert_eq!(ada.apply(on(car, chest), OPEN).await, DONE);
    assert_eq!(ada.act_at(on(car, chest), put(in_chest[0], Page::Hands)).await, DONE);

    // The crash comes while the vehicle may still be between shards.
    car = drive(&yard, car, sides[0]).await;
    yard.crash().await;
    assert_eq!(
        (yard.stored(car).await, yard.stored(on(car, chest)).await),
        (in_trunk, in_chest[1..].to_vec())
    );
    yard.act("", using(car, Verb::Destroy(v1::Destroy {}))).await;
    assert_eq!(yard.ground(sides[0]).await.len(), 4);
    assert_eq!(yard.cluster.database.numbers("SELECT id FROM entities").await, [[street_lamp.id as i64]]);
    yard.assert_items(6).await;
}

#[tokio::test]
async fn a_trunk_stays_open_while_its_vehicle_changes_region_within_a_shard() {
    let yard = Yard::new().await;
    let (here, there) = (point(1000.0, 1023.0), point(1000.0, 1025.0));
    let car = park(&yard, here).await;
    let mut ada = yard.join("ada").await;
    ada.walk(here).await;
    ada.apply(car, OPEN).await;
    let nails = yard.stock(&mut ada, car, NAILS, 1).await[0];
    assert_ne!(drive(&yard, car, there).await.region, car.region);
    assert_eq!(ada.act_at(car, put(nails, Page::Hands)).await, DONE);
}
